"""Read answers out of notebooks and source files, without running anything in them.

An answer is found by the name on its first line, so a file's name and metadata do not matter.
"""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from cs61cuda.checking.answers import Answers, Part, UnreadableError
from cs61cuda.checking.problem import Problem
from cs61cuda.cpp_tokens import lex, names_in
from cs61cuda.notebook.cells import parse_cell, without_magic
from cs61cuda.problems.catalogue import TASKS

MAX_FILE_BYTES = 256 << 20
SUFFIXES = (".ipynb", ".cu", ".cpp", ".cc", ".py", ".md")

_QUESTION = re.compile(r"\A\s*#+ *(?:Question (\d+)|(Your analysis))", re.IGNORECASE)
_WRITTEN = re.compile(r"answer\d+|analysis")
_LAUNCH = re.compile(r"^def launch\(", re.MULTILINE)
DECLARES = re.compile(r"^declare\(problem\)", re.MULTILINE)


def read_text(path: Path) -> str:
    """A text file as editors and spreadsheets save it, with plain newlines."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UnreadableError(f"{path.name} is larger than {MAX_FILE_BYTES >> 20} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise UnreadableError(f"{path.name} cannot be read: {error.strerror}.") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _tidy(data.decode("utf-16", errors="replace"))
    try:
        return _tidy(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return _tidy(data.decode("cp1252", errors="replace"))


def _tidy(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").lstrip("\ufeff")
    return text.encode("utf-8", errors="replace").decode("utf-8")


def problems_answered(source: str, problems: Iterable[Problem]) -> list[Problem]:
    """Those whose function appears in C++ or CUDA source."""
    words = set(names_in(lex(source).code))
    return [problem for problem in problems if problem.kernel in words]


def read_answers(
    path: Path, problems: Iterable[Problem] = TASKS.values(), wanted: Problem | None = None
) -> Answers:
    """The answers in one file. Source that has the function of no other problem answers `wanted`."""
    suffix, known = path.suffix.lower(), list(problems)
    if suffix not in SUFFIXES:
        raise UnreadableError(f"{path.name} is not a notebook (.ipynb) or a source file (.cu, .cpp).")
    if suffix == ".ipynb":
        return _read_notebook(path, known)
    text, answers = read_text(path), Answers()
    if suffix == ".md":
        if re.search("perf|analysis", path.stem, re.IGNORECASE):
            answers.add(Part("text analysis", text))
    elif named := parse_cell(text):
        answers.add(named)
    elif suffix == ".py":
        if wanted and _LAUNCH.search(text):
            answers.add(Part(wanted.launcher_key, text))
    else:
        answered = problems_answered(text, known)
        if wanted and not (wanted.kernel and answered):
            answered = [wanted]
        for problem in answered:
            answers.add(Part(problem.code_key, text))
    answers.bare = set(answers.parts)
    return answers


def declaration_in(path: Path) -> str | None:
    """The cell of a notebook that declares its problem, if it has one."""
    return next((cell.source for cell in _cells(path) if cell.is_code and DECLARES.search(cell.source)), None)


@dataclass(frozen=True)
class _Cell:
    source: str
    is_code: bool
    grade_id: str


def _cells(path: Path) -> list[_Cell]:
    text, name = read_text(path), path.name
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"{name} is not valid JSON: {error}.") from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list):
        raise UnreadableError(f"{name} is not a notebook of format 4: it has no list of cells.")
    return [_cell(cell) for cell in cells if isinstance(cell, dict)]


def _cell(cell: dict[str, Any]) -> _Cell:
    source = cell.get("source", "")
    source = "".join(map(str, source)) if isinstance(source, list) else str(source)
    try:
        grade_id = str(cell["metadata"]["nbgrader"]["grade_id"])
    except (KeyError, TypeError):
        grade_id = ""
    return _Cell(_tidy(source), cell.get("cell_type") == "code", grade_id)


def _read_notebook(path: Path, problems: Sequence[Problem]) -> Answers:
    cells = _cells(path)
    answers = Answers()
    for cell in cells:
        part = parse_cell(cell.source)
        if part and (cell.is_code or part.kind == "text"):
            answers.add(part)
    # What follows finds answers whose first line was lost, and never replaces one that is named.
    for part in [*_unnamed_code(cells, problems), *_unnamed_text(cells)]:
        if not answers.has_work(part.key):
            answers.add(part)
    return answers


def _unnamed_code(cells: list[_Cell], problems: Sequence[Problem]) -> list[Part]:
    """Cells that hold a problem's function or launcher but do not say so, the last one first."""
    by_name = {problem.name: problem for problem in problems}
    parts, latest = [], None
    for cell in cells:
        named, body = parse_cell(cell.source), without_magic(cell.source)
        if named and named.name in by_name:
            latest = by_name[named.name]
            if not cell.is_code:
                parts.append(named)
        elif cell.is_code and _LAUNCH.search(body):
            if latest:
                parts.append(Part(latest.launcher_key, body))
        elif cell.is_code:
            void = {after.text for before, after in pairwise(lex(body).code) if before.text == "void"}
            for problem in problems:
                if problem.kernel in void:
                    latest = problem
                    parts.append(Part(problem.code_key, body))
    return parts[::-1]


def _unnamed_text(cells: list[_Cell]) -> list[Part]:
    """Written answers known by their cell's metadata, or by lying between a question and the next heading."""
    found: dict[str, list[str]] = {}
    current = ""
    for cell in cells:
        named = parse_cell(cell.source)
        if question := _QUESTION.match(cell.source):
            current = f"answer{question[1]}" if question[1] else "analysis"
        elif named or cell.is_code:
            current = named.key.removeprefix("text ") if named and named.kind == "text" else ""
        elif _WRITTEN.fullmatch(cell.grade_id):
            found.setdefault(cell.grade_id, []).append(cell.source)
        elif cell.grade_id or _is_handout(cell.source):
            current = ""
        elif current:
            found.setdefault(current, []).append(cell.source)
    return [Part(f"text {name}", "\n\n".join(texts)) for name, texts in found.items()]


def _is_handout(markdown: str) -> bool:
    """The notebooks' own Markdown cells all start with one of these headings."""
    return bool(
        re.match(
            r"\s*#+ *(Task \d|Reflection|Set-up|Data flow|Your \w+|See it|Hints|Rubric|Check|Hand in)",
            markdown,
        )
    )
