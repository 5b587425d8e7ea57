"""Consecutive blocks of a launch that run together, and the state that their instructions share."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from cs61cuda.errors import TooLargeError
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.headway import Headway
from cs61cuda.sim.job import MAX_STEPS
from cs61cuda.sim.memory import (
    GLOBAL_SLOTS,
    LOCAL_SLOTS,
    LOCALS_PER_DEPTH,
    PARAM_SLOTS,
    UNSET_WORD,
    Layout,
    Region,
    origin_of,
    padded,
)
from cs61cuda.sim.state import RunState

MAX_LOCAL_BYTES = 512 << 20


class Batch(Cursor):
    def __init__(self, run: RunState, first_block: int, blocks: int) -> None:
        super().__init__(run.job, first_block, blocks)
        self.run = run
        self.races = run.races
        self.observers = run.observers
        #: For the cost model: memory instructions, and the multiply-adds of tensor cores.
        self.accesses = self.uniform_accesses = self.tensor_terms = 0
        #: Set once the batch has run for a while, unless the job has an instruction limit of its own.
        self.headway: Headway | None = None
        #: The step at which the batch is taken to be in an endless loop, unless it makes headway first.
        self.step_limit = run.job.max_steps if run.job.max_steps is not None else MAX_STEPS
        self.overdue = self.finished = False
        #: Reads that wait for another thread, and writes. A loop with only the first is spinning.
        self.polls = 0
        self.changes = 0
        self._regions: dict[int, Region] = {}

    def region(self, slot: int) -> Region | None:
        """The array in a slot, or None if there is none."""
        if slot in PARAM_SLOTS or slot in GLOBAL_SLOTS:
            return self.run.region(slot)
        region = self._regions.get(slot)
        if region is None and (region := self._create(slot)):
            self._regions[slot] = region
        return region

    def _create(self, slot: int) -> Region | None:
        arrays = self.run.arrays
        if layout := arrays.shared.get(slot):
            if not layout.size:
                layout = replace(layout, size=self.job.shared, shape=())
            return self._unset_region(slot, layout, self.shape[0])
        number = slot % LOCALS_PER_DEPTH
        if slot in LOCAL_SLOTS and number < len(arrays.local):
            return self._unset_region(slot, arrays.local[number], self.shape[0] * self.shape[1])
        return self.run.region(slot)

    def _unset_region(self, slot: int, layout: Layout, rows: int) -> Region:
        in_use = sum(
            region.data.nbytes for region in self._regions.values() if region.layout.space == "local"
        )
        if in_use + rows * layout.size > MAX_LOCAL_BYTES:
            raise TooLargeError(
                f"The threads' own arrays need more than the simulator's {MAX_LOCAL_BYTES >> 20} MiB. "
                f"Make {layout.name} smaller, or use smaller blocks."
            )
        words = np.full((rows, padded(layout.size) // 4), self.run.unset_word(layout.name), np.uint32)
        words[:, -(-layout.size // 4) :] = 0
        return Region(
            layout,
            origin_of(slot),
            words.view(np.uint8),
            may_hold_unset=self.run.looks_for_unset(layout.name),
        )

    def pass_barrier(self) -> None:
        if self.races:
            self.races.block_barrier(self.lanes)
        for region in self._regions.values():
            if region.may_hold_unset and region.layout.space == "shared":
                region.may_hold_unset = bool((region.data.view(np.uint16) == UNSET_WORD & 0xFFFF).any())
