"""Gathers the headers that a compilation may read."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cs61cuda.toolchain.headers import INCLUDE
from cs61cuda.toolchain.source_text import files_named, plain_text


def seen_as(path: Path) -> str:
    """Each file keeps its whole path, so that `..` and absolute names work. A drive becomes a folder."""
    return "/" + Path(os.path.abspath(path)).as_posix().lstrip("/")


@cache
def our_headers() -> dict[str, bytes]:
    return {seen_as(path)[1:]: path.read_bytes() for path in INCLUDE.rglob("*.*h")}


def include_folders(options: Sequence[str]) -> list[Path]:
    return [Path(option[2:]) for option in options if option.startswith("-I")]


def own_headers(source: str, folders: Sequence[Path]) -> dict[str, bytes]:
    """Every file that the source could reach, by any chain of includes, in its `-I` folders.

    With no folder, as in a graded answer, nothing is read.
    """
    found: dict[str, bytes] = {}
    unread = [(source, list(folders))] if folders else []
    while unread:
        text, places = unread.pop()
        for name in files_named(text):
            for path in [Path(name)] if os.path.isabs(name) else [place / name for place in places]:
                key = seen_as(path)[1:]
                if key not in found and os.path.isfile(path) and os.access(path, os.R_OK):
                    found[key] = path.read_bytes()
                    header = plain_text(found[key].decode("utf-8", "replace"))
                    unread.append((header, [path.parent, *folders]))
    return found
