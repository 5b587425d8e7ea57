"""The simulated address space.

Every array has a slot of 2^40 addresses to itself and starts in the middle of it. However wrong an index
is, the address still says which array it was meant for.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from cs61cuda.sim.affine import Affine
from cs61cuda.sim.lanes import Lanes, Value, spread

SLOT_BITS = 40
#: Shared memory also has 32-bit addresses, with slots of 2^24. They are the low half of the long address.
SHORT_SLOT_BITS = 24

SHARED_SLOTS = range(1, 127)
FUNCTION_SLOT = 127
PARAM_SLOTS = range(1 << 8, 1 << 14)
GLOBAL_SLOTS = range(1 << 14, 1 << 22)
#: A local array's slot is the first of these, plus its number, plus LOCALS_PER_DEPTH for each enclosing call.
LOCAL_SLOTS = range(1 << 22, 1 << 23)
#: For arrays that have a size and no values, which is all that most estimates need.
HOLLOW_SLOTS = range(1 << 23, 1 << 24)
LOCALS_PER_DEPTH = 1 << 14
MAX_CALL_DEPTH = len(LOCAL_SLOTS) // LOCALS_PER_DEPTH - 1

#: The word that fills memory that was never written: a NaN at every width.
UNSET_WORD = 0x7FF57FF5
UNWRITTEN_BYTE = 0xFF
BYTE: np.dtype[Any] = np.dtype(np.uint8)
_LOG2 = {1 << bits: bits for bits in range(5)}
#: The fastest mode of `take`, for indices that have been checked already.
_IN_BOUNDS: Final = "wrap"


def origin_of(slot: int) -> int:
    """The address of the first byte of the array in a slot."""
    middle = (2 * slot + 1) << (SLOT_BITS - 1)
    if slot in SHARED_SLOTS:
        return middle + ((2 * slot + 1) << (SHORT_SLOT_BITS - 1))
    return middle


def padded(size: int) -> int:
    """Arrays are stored in whole 16-byte units, so that they can be viewed at any width."""
    return size + -size % 16 if size else 16


def filler(word: int, dtype: np.dtype[Any]) -> Value:
    """What a read of `dtype` finds in memory that is filled with a word."""
    return np.bool_(word & 1) if dtype.kind == "b" else np.array([word, word], np.uint32).view(dtype)[0]


def _read_affine(memory: NDArray[Any], offset: Affine, count: int) -> list[Value]:
    """The shift only moves the start of the array, so each trip of a loop uses the same indices."""
    pattern, first, stride = (
        offset.pattern,
        offset.ends()[0] // memory.itemsize,
        offset.scale // memory.itemsize,
    )
    if stride == count == 1 and pattern.is_consecutive():
        return [memory[first : first + pattern.values.size].reshape(pattern.values.shape).copy()]
    steps = pattern.steps(stride)
    return [memory[first + k :].take(steps, mode=_IN_BOUNDS) for k in range(count)]


@dataclass(frozen=True)
class Layout:
    """An array as the source sees it."""

    name: str
    #: "global", "constant", "shared", "local" or "param".
    space: str
    size: int
    dtype: np.dtype[Any] = BYTE
    shape: tuple[int, ...] = ()
    #: Bytes, counted in `size`, between the aligned start of its storage and its first element.
    skew: int = 0

    @property
    def elements(self) -> int:
        return (self.size - self.skew) // self.dtype.itemsize


#: Makes a Layout, or finds an equal one. Each launch needs two for each array that it is given.
shared_layout = lru_cache(maxsize=256)(Layout)


@dataclass
class PrivateArrays:
    """A program's shared and local arrays. More are added as its functions are first called."""

    #: By slot. A size of 0 stands for the launch's dynamic shared memory.
    shared: dict[int, Layout] = field(default_factory=dict)
    local: list[Layout] = field(default_factory=list)


@dataclass(eq=False)
class Region:
    """An array's bytes: one row for global memory, a row per block for shared, a row per thread for local."""

    layout: Layout
    origin: int
    data: NDArray[np.uint8]
    #: Global memory only: which bytes have been written, or None if all have.
    defined: NDArray[np.bool_] | None = None
    #: `data` still belongs to the device. It is copied at the first write, so a fault changes nothing.
    borrowed: bool = False
    #: The device has no bytes for this array yet, so those that were made for the loan need no copying.
    is_sole_copy: bool = False
    #: Shared and local memory: whether reads still need checking for the filler.
    may_hold_unset: bool = False
    _starts: dict[int, Value] = field(default_factory=dict)

    def own(self) -> None:
        if self.borrowed and not self.is_sole_copy:
            self.data = self.data.copy()
            self.defined = None if self.defined is None else self.defined.copy()
        self.borrowed = False

    def flat_index(self, access: Access, unit: int) -> Value:
        """Each lane's position in `data`, counted in units of so many bytes."""
        index = access.offset >> _LOG2[unit]
        if len(self.data) == 1:
            return index
        rows, row_bytes = self.data.shape
        if unit not in self._starts:
            self._starts[unit] = (np.arange(rows) * (row_bytes // unit)).reshape(access.lanes.shape[0], -1)
        return index + self._starts[unit]

    def read(self, access: Access, dtype: np.dtype[Any], count: int) -> list[Value]:
        """`count` adjacent values for each lane."""
        table, place = self.data.view(dtype), access.place
        if count == len(table) == 1 and not place.ndim:
            return [table[0, self.flat_index(access, dtype.itemsize)]]
        if type(place) is Affine and len(table) == 1:
            return _read_affine(table[0], place, count)
        offset = access.offset
        if len(table) > 1 and not offset.ndim:
            column = int(offset) // dtype.itemsize
            return [table[:, column + k].reshape(access.lanes.shape[0], -1).copy() for k in range(count)]
        if len(table) > 1 and self.layout.space == "shared" and len(offset) == 1:
            columns = offset[0] >> _LOG2[dtype.itemsize]
            return [table.take(columns + k if k else columns, axis=1, mode=_IN_BOUNDS) for k in range(count)]
        flat, index = table.reshape(-1), self.flat_index(access, dtype.itemsize)
        return [flat[k:].take(index, mode=_IN_BOUNDS) for k in range(count)]

    def write(self, access: Access, values: list[Value]) -> None:
        """Stores adjacent values, all of one type, for each active lane."""
        self.own()
        lanes, dtype = access.lanes, values[0].dtype
        table = self.data.view(dtype)
        if len(values) == len(table) == 1 and not (access.place.ndim or values[0].ndim):
            column = int(self.flat_index(access, dtype.itemsize))
            table[0, column] = values[0]
            if self.defined is not None:
                self.defined[column * dtype.itemsize : (column + 1) * dtype.itemsize] = True
            return
        if access.start is not None:
            stretch = slice(access.start, access.start + lanes.count * access.width)
            for k, value in enumerate(values):
                self.data[0, stretch].view(dtype)[k :: len(values)] = lanes.pick(value)
            if self.defined is not None:
                self.defined[stretch] = True
            return
        if self.layout.space == "local" and not access.offset.ndim:
            column = int(access.offset) // dtype.itemsize
            active = True if lanes.mask is None else lanes.dense.reshape(-1)
            for k, value in enumerate(values):
                np.copyto(table[:, column + k], spread(value, lanes.shape).reshape(-1), where=active)
            return
        flat, index = table.reshape(-1), lanes.pick(self.flat_index(access, dtype.itemsize))
        for k, value in enumerate(values):
            flat[k:][index] = lanes.pick(value)
            if self.defined is not None:
                self.defined.view(dtype)[k:][index] = filler(0x01010101, dtype)


@dataclass(slots=True)
class Access:
    """One instruction's use of one array. Every offset is in bounds, those of inactive lanes too."""

    region: Region
    #: Bytes from the start of the array, as intp. Those of an access that faults are int64.
    #: An Affine one does not wrap round, and its scale is a multiple of the width.
    place: Value | Affine
    #: Bytes per lane.
    width: int
    lanes: Lanes
    line: int
    #: Where ptxas merges it with its neighbours: the shift and width to count it at. Width 0 is not at all.
    counted_as: tuple[int, int] | None = None
    #: Set for a global store in which the batch's first lanes fill one stretch of bytes in order: its start.
    start: int | None = None

    @property
    def offset(self) -> Value:
        """`place`, as a scalar or an array."""
        return self.place.values if type(self.place) is Affine else self.place

    def find_start(self) -> None:
        place, lanes, count = self.place, self.lanes, self.lanes.count
        if self.region.layout.space != "global" or place.shape != lanes.shape:
            return
        is_prefix = lanes.mask is None or lanes.numbers[-1] == count - 1
        if (
            is_prefix
            and type(place) is Affine
            and place.scale == self.width
            and place.pattern.is_consecutive()
        ):
            self.start = place.ends()[0]
            return
        offsets = self.offset.reshape(-1)[:count]
        spans_enough = offsets[-1] - offsets[0] == (count - 1) * self.width
        if is_prefix and spans_enough and (offsets[1:] - offsets[:-1] == self.width).all():
            self.start = int(offsets[0])
