"""Sets host code aside, so that a compiler of device code can take the rest.

The compiler says which code that is. Each declaration in which it finds an error, and which is not marked for
the device, is blanked, and the compiler is asked again. Every line keeps its number. So host code may use any
library, and a source that has none is compiled once.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from cs61cuda.cpp_tokens import names_in
from cs61cuda.ptx.module import SOURCE_NAME
from cs61cuda.toolchain.declarations import Declaration, declarations
from cs61cuda.toolchain.diagnostics import Message, read_messages
from cs61cuda.toolchain.headers import without_host_headers
from cs61cuda.toolchain.includes import include_folders, own_headers, seen_as
from cs61cuda.toolchain.source_text import blanked, macros, plain_text

Made = TypeVar("Made")

_QUALIFIERS = {"__global__", "__device__", "__constant__", "__shared__", "__managed__"}
#: Lets device code call a function, which is still set aside if it then has an error.
_ANYWHERE = "CS61CUDA_ANYWHERE"
_NOT_IN_AN_OBJECT = {"static", "using", "typedef", "friend", "static_assert"}
#: A compiler stops after some errors, and one declaration may need another that was set aside.
_MAX_ROUNDS = 30
_MARK_IT = "Write __device__ or __global__ before it to run it on the GPU."
_PASS_IT = "Pass it as an argument, or declare it __device__ or constexpr."


def words_for(qualifiers: set[str], texts: Sequence[str]) -> set[str]:
    """The qualifiers, and the macros that expand to one."""
    words, defined = set(qualifiers), [macro for text in texts for macro in macros(text)]
    while more := {name for name, expansion in defined if words & expansion} - words:
        words |= more
    return words


def _offset(text: str, message: Message) -> int:
    lines = text.split("\n")
    before = sum(len(line) + 1 for line in lines[: message.line - 1])
    line = lines[message.line - 1] if message.line <= len(lines) else ""
    column = len(line.encode("utf-8", "replace")[: message.column].decode("utf-8", "ignore"))
    return before + max(column, len(line) - len(line.lstrip()))


def _takes_room(member: Declaration) -> bool:
    """Whether its class would be laid out differently without it."""
    return "virtual" in member.words or not (member.is_function or member.words & _NOT_IN_AN_OBJECT)


def _host_declaration(
    among: Sequence[Declaration], offset: int, device_words: set[str]
) -> tuple[Declaration, str] | None:
    """The smallest declaration at `offset` that can be set aside, and the name of its class."""
    found = next((each for each in among if each.start <= offset < each.end), None)
    if found is None or found.words & device_words:
        return None
    if found.is_class:
        inner = _host_declaration(found.members, offset, device_words)
        if inner and (inner[1] or not _takes_room(inner[0])):
            return inner[0], inner[1] or found.name
        if device_words.intersection(names_in(found.tokens)):
            return None
    return found, ""


def _replacement(text: str, found: Declaration, class_name: str) -> str:
    """What takes the place of a declaration in `text`."""
    blank, head = blanked(text, found.start, found.end), [token.text for token in found.head]
    if _ANYWHERE not in found.words and found.is_function:
        if "constexpr" in found.words:
            at = found.head[head.index("constexpr")].start
            return f"{text[found.start : at]}{_ANYWHERE} {text[at : found.end]}"
        # Without this one, a kernel could make an object and silently skip its constructor.
        if head[:3] == [class_name, "(", ")"]:
            return f"{_ANYWHERE} {class_name}() = delete;{blank}"
    return blank


@dataclass
class DeviceCode:
    """A source and its own headers, as far as they have been cut down."""

    #: By the name that a compiler's messages give each.
    files: dict[str, str]
    options: Sequence[str]
    #: What was set aside, with the errors that it had.
    set_aside: list[tuple[Declaration, list[Message]]] = field(default_factory=list)
    _headers: dict[str, str] | None = None

    def compile(
        self, run: Callable[[str, Sequence[str]], tuple[Made | None, str]]
    ) -> tuple[Made | None, str]:
        """`run(source, options)` gives what a compiler makes, or None; and its log."""
        for _ in range(_MAX_ROUNDS):
            made, log = self._run(run)
            if made is not None or not self._cut_down(log):
                break
        return made, log

    def _run(self, run: Callable[[str, Sequence[str]], tuple[Made | None, str]]) -> tuple[Made | None, str]:
        """Headers that were cut down are read from a copy of their folders."""
        if all(self.files[name] == text for name, text in (self._headers or {}).items()):
            return run(self.files[SOURCE_NAME], self.options)
        with tempfile.TemporaryDirectory(prefix="cs61cuda-", ignore_cleanup_errors=True) as temporary:
            root = Path(temporary).resolve()
            for name in self._headers or {}:
                copy = root / name.lstrip("/").replace(":", "")
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(f'#line 1 "{name}"\n{self.files[name]}', "utf-8")
            copies = [root / seen_as(each)[1:].replace(":", "") for each in include_folders(self.options)]
            for folder in copies:  # A header may be named by a path that leaves one.
                folder.mkdir(parents=True, exist_ok=True)
            return run(self.files[SOURCE_NAME], [*(f"-I{folder}" for folder in copies), *self.options])

    def _cut_down(self, log: str) -> bool:
        """False if nothing that the compiler refused is host code."""
        if self._headers is None:
            found = own_headers(self.files[SOURCE_NAME], include_folders(self.options))
            self._headers = {f"/{name}": plain_text(found[name].decode("utf-8", "replace")) for name in found}
            self.files |= self._headers
        before = dict(self.files)
        errors = [message for message in read_messages(log) if message.severity == "error"]
        device_words = words_for(_QUALIFIERS, list(before.values()))
        for name, text in before.items():
            inside = [error for error in errors if name in (error.file, seen_as(Path(error.file)))]
            self.files[name] = without_host_headers("".join(self._pieces(text, inside, device_words)))
        return self.files != before

    def _pieces(self, text: str, errors: list[Message], device_words: set[str]) -> Iterator[str]:
        refused: dict[tuple[Declaration, str], list[Message]] = {}
        for error in errors:
            if found := _host_declaration(declarations(text), _offset(text, error), device_words):
                refused.setdefault(found, []).append(error)
        copied = 0
        for declaration, class_name in sorted(refused, key=lambda found: found[0].start):
            if declaration.start >= copied:  # else its class has gone already
                yield text[copied : declaration.start]
                yield _replacement(text, declaration, class_name)
                copied = declaration.end
                self.set_aside.append((declaration, refused[declaration, class_name]))
        yield text[copied:]

    def explain(self, name: str) -> tuple[list[Message], str]:
        """For a name that device code could not use: the errors in its declaration, or else a sentence."""
        device_words = words_for(_QUALIFIERS, list(self.files.values()))
        kept: list[tuple[Declaration, list[Message]]] = [
            (each, []) for text in self.files.values() for each in declarations(text)
        ]
        for declaration, errors in [*self.set_aside, *kept]:
            if declaration.name != name or declaration.words & device_words:
                continue
            mistakes = [error for error in errors if not error.is_about_host_code]
            if declaration.is_function and "constexpr" not in declaration.words:
                return [], f"{name} is a host function. {_MARK_IT}"
            if mistakes:
                return mistakes, ""
            if not declaration.is_class and (
                errors or not declaration.words & {"const", "constexpr", "typedef", "using"}
            ):
                return [], f"{name} is a host variable. {_PASS_IT}"
        return [], ""
