"""What two texts share but for names, comments and layout. copydetect does the reading and the hashing."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cs61cuda.listings import course_root
from cs61cuda.toolchain.source_text import code_only, plain_text

#: A run is this many characters of a text in which each name is one letter, and nothing is a space.
RUN = 25
#: What can be added to C++ or taken from it with no thought.
_ORNAMENTS = {"const", "__restrict__", "{", "}"}
_LEXERS = {"cuda": "cuda", "cpp": "cuda", "launcher": "python"}
_BOOK_SHARE = 0.85
#: A listing with fewer runs is an idiom, not a kernel to copy.
_SMALLEST_LISTING = 120

Hashes = NDArray[np.int64]


@dataclass(frozen=True)
class Runs:
    """Every run of one text, in order. A hash means nothing outside this process."""

    hashes: Hashes
    #: For each character that was kept, its line in the text, from 0.
    lines: NDArray[np.int64]

    def lines_with(self, wanted: Hashes) -> set[int]:
        """The lines that have a part in any of these runs."""
        starts = np.flatnonzero(np.isin(self.hashes, wanted))
        return set(self.lines[starts[:, None] + np.arange(RUN)].flat)


def _reduced_code(text: str, kind: str) -> tuple[str, NDArray[np.int64]]:
    """Code with each name cut to a letter, and for each character of that, where it is in `text`."""
    from copydetect.utils import filter_code  # It imports Matplotlib, which no other command should wait for.

    if kind != "launcher":
        text = code_only(text, without=_ORNAMENTS)
    # The lexer would drop blank lines at the start, and copydetect would not count them.
    body = text.lstrip()
    reduced, offsets = filter_code(body, "", _LEXERS[kind])
    places = np.arange(len(reduced))
    # A row of `offsets` says how much had been taken out before that place.
    following = np.searchsorted(offsets[:, 0], places).clip(max=len(offsets) - 1)
    taken_out = np.maximum.accumulate(offsets[:, 1])[following]
    return reduced, places + taken_out + len(text) - len(body)


def _reduced_prose(text: str) -> tuple[str, NDArray[np.int64]]:
    places = [place for place, letter in enumerate(text) if letter.isalnum()]
    return "".join(text[place].lower()[0] for place in places), np.array(places, dtype=np.int64)


def runs_of(text: str, kind: str = "cuda") -> Runs:
    """`kind` is an answer's: "cuda", "cpp", "launcher" or "text"."""
    from copydetect.utils import hashed_kgrams

    text = plain_text(text)
    reduced, places = _reduced_prose(text) if kind == "text" else _reduced_code(text, kind)
    line_ends = [found.start() for found in re.finditer("\n", text)]
    return Runs(hashed_kgrams(reduced, RUN).astype(np.int64), np.searchsorted(line_ends, places))


@cache
def book_listings() -> dict[str, Hashes]:
    """The distinct runs of each file under kernels/, by its path."""
    root = course_root()
    return {
        path.relative_to(root).as_posix(): np.unique(runs_of(path.read_text(encoding="utf-8")).hashes)
        for path in sorted((root / "kernels").rglob("*.cu*"))
    }


def copied_from(source: str) -> str | None:
    """The listing that makes up nearly all of `source`, or that `source` holds nearly all of."""
    ours, close = np.unique(runs_of(source).hashes), []
    for name, theirs in book_listings().items():
        smaller = min(len(ours), len(theirs))
        shared = len(np.intersect1d(ours, theirs, assume_unique=True))
        if smaller >= _SMALLEST_LISTING and shared >= _BOOK_SHARE * smaller:
            close.append((shared, -len(theirs), name))
    return max(close)[2] if close else None
