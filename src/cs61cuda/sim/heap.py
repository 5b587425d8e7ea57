"""The simulated device's global memory, which outlives launches."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cs61cuda.errors import TooLargeError
from cs61cuda.sim.memory import (
    GLOBAL_SLOTS,
    SLOT_BITS,
    UNWRITTEN_BYTE,
    Layout,
    Region,
    origin_of,
    padded,
    shared_layout,
)

MAX_ARRAY_BYTES = 256 << 20
MAX_HEAP_BYTES = 1 << 30
#: The data of an allocation that nothing has touched yet, which takes no memory.
_UNTOUCHED = np.empty((1, 0), np.uint8)


def _unwritten_bytes(size: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """A new array's `data` and `defined`."""
    data, defined = np.empty((1, padded(size)), np.uint8), np.zeros(padded(size), bool)
    data.fill(UNWRITTEN_BYTE)
    defined[size:] = True
    return data, defined


class Heap:
    """Callers check that an address range lies within one allocation."""

    def __init__(self) -> None:
        self.regions: dict[int, Region] = {}
        self._slots = itertools.cycle(GLOBAL_SLOTS)

    @property
    def in_use(self) -> int:
        return sum(region.layout.size for region in list(self.regions.values()))

    def alloc(self, size: int, layout: Layout | None = None) -> int:
        """The address of `size` new bytes, none of them written yet."""
        in_use = self.in_use
        if size > MAX_ARRAY_BYTES or in_use + size > MAX_HEAP_BYTES:
            room = max(0, min(MAX_ARRAY_BYTES, MAX_HEAP_BYTES - in_use))
            advice = (
                f"Use at most {room // 4:,} floats" if room else "Free some memory, make the arrays smaller"
            )
            raise TooLargeError(
                f"An array of {size / 2**20:,.0f} MiB is too large for the simulator, which holds "
                f"{MAX_ARRAY_BYTES >> 20} MiB per array and {MAX_HEAP_BYTES >> 20} MiB in all "
                f"({in_use >> 20} MiB are in use).\n{advice}, or use a GPU. "
                "A 256 x 256 matrix, or a vector of a million, shows all that a larger one would."
            )
        slot = next(slot for slot in self._slots if slot not in self.regions)
        origin = origin_of(slot)
        self.regions[slot] = Region(layout or shared_layout("", "global", size), origin, _UNTOUCHED)
        return origin

    def free(self, address: int) -> None:
        self.regions.pop(address >> SLOT_BITS, None)

    def region_at(self, address: int) -> Region:
        """The allocation that an address lies in, with its bytes."""
        region = self.regions[address >> SLOT_BITS]
        if region.data is _UNTOUCHED:
            region.data, region.defined = _unwritten_bytes(region.layout.size)
            region.borrowed = False
        return region

    def _span(self, address: int, size: int) -> tuple[Region, slice]:
        region = self.region_at(address)
        start = address - region.origin
        return region, slice(start, start + size)

    def read(self, address: int, size: int) -> NDArray[np.uint8]:
        region, span = self._span(address, size)
        return region.data[0, span].copy()

    def unwritten(self, address: int, size: int) -> NDArray[np.bool_]:
        region, span = self._span(address, size)
        return np.zeros(size, bool) if region.defined is None else ~region.defined[span]

    def write(self, address: int, data: NDArray[np.uint8], defined: NDArray[np.bool_] | None = None) -> None:
        region = self.regions[address >> SLOT_BITS]
        if region.data is _UNTOUCHED and defined is None and len(data) == padded(region.layout.size):
            region.data, region.borrowed = data.reshape(1, -1).copy(), False
            return
        region, span = self._span(address, len(data))
        region.own()
        region.data[0, span] = data
        if defined is None and len(data) == region.layout.size:
            region.defined = None
        if defined is not None and region.defined is None:
            region.defined = np.ones(region.data.size, bool)
        if region.defined is not None:
            region.defined[span] = True if defined is None else defined
            if region.defined.all():
                region.defined = None

    def copy(self, to: int, source: int, size: int) -> None:
        region, span = self._span(source, size)
        self.write(
            to, self.read(source, size), None if region.defined is None else region.defined[span].copy()
        )

    def borrow(self, slot: int, layout: Layout | None) -> Region | None:
        """A launch's own view of an allocation. What it writes there stays apart until `commit`."""
        region = self.regions.get(slot)
        if region is None:
            return None
        is_untouched = region.data is _UNTOUCHED
        data, defined = (
            _unwritten_bytes(region.layout.size) if is_untouched else (region.data, region.defined)
        )
        return Region(
            layout or region.layout, region.origin, data, defined, borrowed=True, is_sole_copy=is_untouched
        )

    def snapshot(self, slots: Iterable[int]) -> Heap:
        """Those allocations as they are now. One is copied only if the host writes to it later."""
        kept = Heap()
        for slot in self.regions.keys() & slots:
            self.regions[slot].borrowed = True
            kept.regions[slot] = replace(self.regions[slot])
        return kept

    def commit(self, written: Region) -> None:
        if region := self.regions.get(written.origin >> SLOT_BITS):
            region.data, region.borrowed = written.data, False
            region.defined = None if written.defined is None or written.defined.all() else written.defined
