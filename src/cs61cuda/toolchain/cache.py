"""What compilers made, kept on disk under a hash of all that went into it. Any entry may be lost."""

from __future__ import annotations

import hashlib
import json
import os
import secrets
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from cs61cuda.toolchain.headers import INCLUDE
from cs61cuda.toolchain.source_text import includes_own_files

MAX_BYTES = 512 << 20

_CHECKSUM_BYTES = 32
#: Options that make a compiler read files which the hash would not cover.
_READS_FILES = ("-I", "-L", "-l", "-i", "--include", "--pre-include", "--options-file", "@")


def folder() -> Path:
    return Path(os.environ.get("CS61CUDA_CACHE") or user_cache_path("cs61cuda") / "compiled")


@cache
def _our_files() -> str:
    """A hash of our own headers, and of the code that chooses each compiler's flags."""
    if sys.platform == "emscripten":  # A page's cache comes with the package, and goes with the page.
        return ""
    files = sorted(path for kind in ("*.*h", "*.cpp", "*.py") for path in INCLUDE.parent.rglob(kind))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def key_for(source: str, options: Sequence[str], *others: object) -> str | None:
    """None if the result may depend on a file of the learner's own, which could have changed."""
    if includes_own_files(source) or any(option.startswith(_READS_FILES) for option in options):
        return None
    return key_of(source, options, others)


def key_of(*inputs: object) -> str:
    """For inputs that hold the text of every file that is read."""
    return hashlib.sha256(json.dumps([_our_files(), inputs]).encode()).hexdigest()


def built_once(key: str | None, build: Callable[[], tuple[bytes | None, str]]) -> tuple[bytes | None, str]:
    """What `build` makes, or None; and its log. A failure is not kept, since its cause may pass."""
    if key is None:
        return build()
    if kept := _load(key):
        logged, _, product = kept.partition(b"\0")
        return product, logged.decode()
    made, log = build()
    if made is not None:
        store(key, log.replace("\0", "").encode() + b"\0" + made)
    return made, log


def _load(key: str) -> bytes | None:
    try:
        stored = (folder() / key).read_bytes()
        os.utime(folder() / key)
    except OSError:
        return None
    checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return data if hashlib.sha256(data).digest() == checksum else None


def store(key: str, data: bytes) -> None:
    """A full or read-only disk only makes the next compilation slower."""
    with suppress(OSError):
        folder().mkdir(0o700, parents=True, exist_ok=True)
        _trim(folder())
        draft = folder() / secrets.token_hex(32)
        draft.write_bytes(hashlib.sha256(data).digest() + data)
        draft.replace(folder() / key)


@cache
def _trim(place: Path) -> None:
    """Once per process: deletes the entries that were used longest ago, down to MAX_BYTES."""
    entries = {path: path.stat() for path in place.glob("[0-9a-f]" * 64)}
    total = 0
    for path in sorted(entries, key=lambda path: entries[path].st_mtime, reverse=True):
        total += entries[path].st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
