"""What lasts through one run of one build, from batch to batch: global memory, output and what was found."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cs61cuda.errors import KernelFault
from cs61cuda.sim.heap import Heap
from cs61cuda.sim.job import Job
from cs61cuda.sim.memory import (
    PARAM_SLOTS,
    UNSET_WORD,
    Layout,
    PrivateArrays,
    Region,
    origin_of,
    padded,
)
from cs61cuda.sim.observer import Observer
from cs61cuda.sim.races import Races


@dataclass(eq=False)
class RunState:
    """What the run writes stays in `written` until the caller commits it."""

    job: Job
    heap: Heap
    arrays: PrivateArrays
    #: Given for the run that looks for every kind of fault. Any run checks bounds and alignment.
    races: Races | None = None
    observers: Sequence[Observer] = ()
    #: What to fill unset memory with in place of UNSET_WORD, by the names in `unset_reads`.
    fillers: Mapping[str, int] = field(default_factory=dict)
    #: For each source of unset values that was read: the fault to report if the value mattered.
    unset_reads: dict[str, KernelFault] = field(default_factory=dict)
    output: str = ""
    fault: KernelFault | None = None

    def __post_init__(self) -> None:
        self._regions: dict[int, Region | None] = {}

    def region(self, slot: int) -> Region | None:
        if slot not in self._regions:
            if slot in PARAM_SLOTS:
                self._regions[slot] = self._parameter(slot)
            else:
                self._regions[slot] = self.heap.borrow(slot, self.job.layouts.get(origin_of(slot)))
        return self._regions[slot]

    def untouched_argument(self, slot: int) -> bytes | None:
        """The bytes of a kernel's argument, until they are made into a region, which could be written."""
        number = PARAM_SLOTS.index(slot)
        return None if slot in self._regions or number >= len(self.job.params) else self.job.params[number]

    def _parameter(self, slot: int) -> Region | None:
        if (value := self.untouched_argument(slot)) is None:
            return None
        data = np.frombuffer(value.ljust(padded(len(value)), b"\0"), np.uint8).reshape(1, -1)
        layout = Layout(self.job.kernel.params[PARAM_SLOTS.index(slot)].name, "param", len(value))
        return Region(layout, origin_of(slot), data, borrowed=True)

    @property
    def slots_used(self) -> list[int]:
        return list(self._regions)

    @property
    def written(self) -> list[Region]:
        return [region for region in self._regions.values() if region and not region.borrowed]

    def unset_word(self, source: str) -> int:
        return self.fillers.get(source, UNSET_WORD)

    def looks_for_unset(self, source: str) -> bool:
        return self.races is not None and not self.fillers and source not in self.unset_reads

    def note_unset_read(self, source: str, explain: Callable[[], KernelFault]) -> None:
        if self.looks_for_unset(source):
            self.unset_reads[source] = explain()
