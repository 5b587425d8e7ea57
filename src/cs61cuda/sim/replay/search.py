"""What the searches for a value's origins have in common: their questions and their answers."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from cs61cuda.sim.isa.decoder import dtype_of
from cs61cuda.sim.isa.rounding import widen
from cs61cuda.sim.replay.expression import Expression, function_of

#: None for a value that owes nothing to any input.
Answer = Expression | None
#: A method of Origins, and its arguments.
Question = tuple[Any, ...]
Search = Generator[Question, Answer, Answer]


def halves_of(wanted: range) -> range:
    """Which of a register's two 16-bit values those bytes are in."""
    return range(wanted.start // 2, (wanted.stop + 1) // 2)


def joined(parts: Iterable[Answer]) -> Answer:
    distinct = list(dict.fromkeys(filter(None, parts)))
    return function_of(np.nan, distinct) if len(distinct) > 1 else next(iter(distinct), None)


def as_number(bits: Any, kind: str) -> Any:
    dtype = dtype_of(kind)
    value = np.frombuffer(bits.tobytes().ljust(8, b"\0")[: dtype.itemsize], dtype)[0]
    return (widen(value, kind) if kind == "bf16" else value).item()
