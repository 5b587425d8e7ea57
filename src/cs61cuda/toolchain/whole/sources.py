"""A program's files, as the compiler of host code gets them."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cs61cuda.errors import CompileError, line_text
from cs61cuda.toolchain.declarations import Declaration, declarations
from cs61cuda.toolchain.diagnostics import error_from, read_messages
from cs61cuda.toolchain.host_code import words_for
from cs61cuda.toolchain.includes import own_headers, seen_as
from cs61cuda.toolchain.source_text import blanked, plain_text


@dataclass(frozen=True)
class Source:
    #: What messages call it.
    name: str
    text: str
    #: Where it is, or would be. Its headers are looked for beside it.
    path: Path

    @property
    def is_cuda(self) -> bool:
        return self.path.suffix == ".cu"

    @property
    def copy_name(self) -> str:
        """Its place in a compiler's folder."""
        return copy_name(self.path)


@dataclass(frozen=True)
class Site:
    """A line of host code."""

    source: Source
    line: int

    @property
    def text(self) -> str:
        return line_text(self.source.text, self.line)


def copy_name(path: Path) -> str:
    return "own" + seen_as(path).replace(":", "")


def decoded(data: bytes) -> str:
    return plain_text(data.decode("utf-8", "replace"))


def headers_of(source: Source, folders: Sequence[Path]) -> list[Source]:
    found = own_headers(source.text, [source.path.parent, *folders])
    paths = {Path(name if os.name == "nt" else f"/{name}"): data for name, data in found.items()}
    return [Source(path.name, decoded(data), path) for path, data in paths.items() if path != source.path]


def _device_functions(
    among: Sequence[Declaration], on_device: set[str], on_host: set[str]
) -> Iterator[Declaration]:
    for each in among:
        if each.opened is None:
            continue
        if each.is_class:
            yield from _device_functions(each.members, on_device, on_host)
        # Host code may need the value of a constexpr function, and the type of one that returns auto.
        elif each.is_function and each.words & on_device and not each.words & {"constexpr", "auto", *on_host}:
            yield each


def without_device_bodies(sources: Sequence[Source]) -> dict[str, str]:
    """Each file's text by `copy_name`, with nothing inside its device functions.

    Those are another compiler's work, and may use headers and intrinsics that this one lacks.
    """
    texts = [source.text for source in sources]
    on_device, on_host = words_for({"__global__", "__device__"}, texts), words_for({"__host__"}, texts)
    files = {}
    for source in sources:
        text = source.text
        for function in _device_functions(declarations(source.text), on_device, on_host):
            start, end = function.body
            text = text[:start] + blanked(source.text, start, end) + text[end:]
        files[source.copy_name] = text
    return files


def error_in(log: str, sources: Sequence[Source]) -> CompileError:
    """A compiler's errors, under the files' own names."""
    names = {source.copy_name: source.name for source in sources}
    messages = [
        replace(message, file=names.get(posixpath.normpath(Path(message.file).as_posix()), message.file))
        for message in read_messages(log)
        if message.severity == "error"
    ]
    return error_from(messages, log, {source.name: source.text for source in sources})
