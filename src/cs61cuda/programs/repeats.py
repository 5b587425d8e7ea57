"""Spares the simulator a launch that it has run before on the very same memory, as a timing loop asks.

A launch is deterministic. So if its kernel, sizes and arguments, and every byte of the device's memory, are
as they were then, its result is too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache

import numpy as np

from cs61cuda.errors import KernelFault
from cs61cuda.runtime.backends import simulator
from cs61cuda.runtime.tracing import Trace
from cs61cuda.sim.heap import Heap
from cs61cuda.sim.memory import Region

#: A launch that has met new memory this many times in a row is a step of a computation, and is not kept.
_MAX_MISSES = 5
_MAX_KEPT = 16
#: For arrays that the device itself no longer holds.
_MAX_BYTES = 512 << 20


@dataclass(frozen=True)
class Result:
    #: What the kernel printed.
    output: str
    fault: KernelFault | None
    trace: Trace | None = None


@dataclass(frozen=True)
class _Kept:
    before: Heap
    #: The arrays that it changed, as it left them.
    changed: Heap
    result: Result
    seconds: Callable[[], float]


def _same_array(one: Region, other: Region) -> bool:
    return all(
        a is b or (a is not None and b is not None and np.array_equal(a, b))
        for a, b in ((one.data, other.data), (one.defined, other.defined))
    )


class Repeats:
    def __init__(self) -> None:
        heap = simulator()
        assert isinstance(heap, Heap)
        self._heap = heap
        self._misses: Counter[Hashable] = Counter()
        self._kept: dict[Hashable, _Kept] = {}

    def _matches(self, kept: _Kept) -> bool:
        then, now = kept.before.regions, self._heap.regions
        return then.keys() == now.keys() and all(_same_array(then[slot], now[slot]) for slot in then)

    def prepare(
        self, key: Hashable, seconds: Callable[[], float], simulate: Callable[[], Result]
    ) -> tuple[Callable[[], float], Callable[[], Result]]:
        """Stand-ins for a launch's estimate and simulation. `key` has all that it depends on but memory."""
        kept = self._kept.pop(key, None)
        if kept and self._matches(kept):
            self._kept[key], self._misses[key] = kept, 1
            return kept.seconds, lambda: self._repeat(kept)
        self._misses[key] += 1
        if not 1 < self._misses[key] <= _MAX_MISSES:  # Most launches come only once.
            return seconds, simulate
        seconds = cache(seconds)
        return seconds, lambda: self._keep(key, seconds, simulate)

    def _repeat(self, kept: _Kept) -> Result:
        for region in kept.changed.regions.values():
            self._heap.write(region.origin, region.data[0], region.defined)
        return kept.result

    def _keep(self, key: Hashable, seconds: Callable[[], float], simulate: Callable[[], Result]) -> Result:
        heap = self._heap
        before = heap.snapshot(heap.regions)
        result = simulate()
        if not result.fault and before.regions.keys() == heap.regions.keys():
            changed = [
                slot for slot, was in before.regions.items() if not _same_array(was, heap.regions[slot])
            ]
            self._kept[key] = _Kept(before, heap.snapshot(changed), result, seconds)
            while len(self._kept) > _MAX_KEPT or self._bytes_held() > _MAX_BYTES:
                del self._kept[next(iter(self._kept))]
        return result

    def _bytes_held(self) -> int:
        heaps = [heap for kept in self._kept.values() for heap in (kept.before, kept.changed)]
        sizes = {id(region.data): region.data.nbytes for heap in heaps for region in heap.regions.values()}
        live = {id(region.data) for region in self._heap.regions.values()}
        return sum(size for array, size in sizes.items() if array not in live)
