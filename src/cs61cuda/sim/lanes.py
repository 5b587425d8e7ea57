"""Values and thread masks over a batch of blocks.

A batch is a table with one row per block and one column per thread. A value is kept in the smallest shape
that broadcasts to that table: a loop counter is a scalar, `threadIdx.x` is one row, `blockIdx.x` is one
column. Most of the simulator's speed comes from this. Values are never changed in place.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

WARP = 32

#: A NumPy scalar, or a 2D array that broadcasts to (blocks, threads).
Value = Any
Shape = tuple[int, int]


def spread(value: Value, shape: Shape) -> NDArray[Any]:
    """The value with one entry for every place in `shape`."""
    if value.shape == shape:
        return value
    full = np.empty(shape, value.dtype)
    full[...] = value
    return full


def rows_of(*values: Value) -> int:
    """1 if every block has the same values, else the number of blocks."""
    return max(value.shape[0] if value is not None and value.ndim else 1 for value in values)


def by_warp(value: Value, shape: Shape, fill: Any = 0) -> NDArray[Any]:
    """The value with one row per warp. Lanes past the end of a block hold `fill`."""
    rows, threads = shape
    if threads % WARP == 0:
        return spread(value, shape).reshape(-1, WARP)
    padded = np.full((rows, threads + -threads % WARP), fill, value.dtype)
    padded[:, :threads] = value
    return padded.reshape(-1, WARP)


def from_warps(table: NDArray[Any], shape: Shape) -> Value:
    """Undoes `by_warp`. A table of one column gives each lane its warp's entry."""
    return spread(table, (len(table), WARP)).reshape(shape[0], -1)[:, : shape[1]]


def ballot(condition: Value, shape: Shape) -> NDArray[np.uint32]:
    """One column: for each warp, the bits of the lanes where the condition holds."""
    bits = np.packbits(by_warp(condition, shape, False).ravel(), bitorder="little")
    return bits.view(np.uint32).reshape(-1, 1)


def _any(mask: NDArray[np.bool_]) -> bool:
    """`mask.any()`, at a fifth of its fixed cost."""
    return mask.item(mask.argmax())


class Lanes:
    """A set of the batch's threads, never empty. `mask` is None when it holds them all."""

    def __init__(self, shape: Shape, mask: NDArray[np.bool_] | None = None) -> None:
        self.shape = shape
        self.mask = mask

    @cached_property
    def dense(self) -> NDArray[np.bool_]:
        return spread(np.True_ if self.mask is None else self.mask, self.shape)

    @cached_property
    def numbers(self) -> NDArray[np.intp]:
        """Each member's place in the batch, counting row by row."""
        return np.flatnonzero(self.dense)

    @cached_property
    def first(self) -> tuple[int, int]:
        return (0, 0) if self.mask is None else divmod(int(self.mask.argmax()), self.mask.shape[1])

    @cached_property
    def count(self) -> int:
        return self.shape[0] * self.shape[1] if self.mask is None else int(np.count_nonzero(self.dense))

    @cached_property
    def bits(self) -> NDArray[np.uint32]:
        return ballot(self.dense, self.shape)

    @cached_property
    def warps(self) -> int:
        """How many warps have a member."""
        return int(np.count_nonzero(self.bits))

    def split(self, condition: Value) -> tuple[Lanes | None, Lanes | None]:
        """The members for which the condition holds, and the others."""
        if not condition.ndim:
            return (self, None) if condition else (None, self)
        yes = condition if self.mask is None else condition & self.mask
        if not _any(yes):
            return None, self
        no = ~condition if self.mask is None else self.mask & ~condition
        return (Lanes(self.shape, yes), Lanes(self.shape, no)) if _any(no) else (self, None)

    def where(self, condition: Value) -> Lanes | None:
        return self.split(condition)[0]

    def union(self, other: Lanes) -> Lanes:
        if self.mask is None or other.mask is None:
            return Lanes(self.shape)
        mask = self.mask | other.mask
        return Lanes(self.shape, None if mask.all() else mask)

    def pick(self, value: Value) -> NDArray[Any]:
        """The value of each member, in order."""
        flat = spread(value, self.shape).reshape(-1)
        return flat if self.mask is None else flat.take(self.numbers)

    def scatter(self, picked: NDArray[Any]) -> Value:
        """Undoes `pick`. Other lanes get zero."""
        table = np.zeros(self.shape, picked.dtype)
        table.reshape(-1)[self.numbers] = picked
        return table

    def of_first(self, value: Value) -> Any:
        """The first member's value, as a Python number."""
        if not value.ndim:
            return value.item()
        row, column = self.first
        return value.item(row % value.shape[0], column % value.shape[1])
