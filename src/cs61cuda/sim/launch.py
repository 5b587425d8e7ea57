"""Simulates a launch: the debug build to find faults, then the optimised build for results and counters."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cs61cuda.errors import CourseError, KernelFault
from cs61cuda.sim.accesses import AccessLog
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.budget import Budget, share_done, watch_one_block
from cs61cuda.sim.job import Job
from cs61cuda.sim.module import SimModule
from cs61cuda.sim.observer import Observer
from cs61cuda.sim.printing import capped
from cs61cuda.sim.races import Races, UnwatchedWriteError
from cs61cuda.sim.replay.blame import add_variables, unset_read_behind
from cs61cuda.sim.replay.runner import Replay
from cs61cuda.sim.run import Watch, execute
from cs61cuda.sim.state import RunState

#: With UNSET_WORD, a NaN, these are zero and a huge positive and negative number, as floats and as integers.
_OTHER_FILLERS = (0, 0x7B7B7B7B, 0xFAFAFAFA)
#: The debug run's share of the time.
_DEBUG_SHARE = 0.7


@dataclass
class Outcome:
    output: str
    fault: KernelFault | None
    log: AccessLog | None
    replay: Replay | None = None


class _SampledEnoughError(CourseError):
    """Ends the sample of a block whose length is known by now."""


class _Simulation:
    def __init__(self, module: SimModule, job: Job) -> None:
        self.module, self.job = module, job
        self.debug = module.program(job.kernel.symbol, debug=True)
        self.log: AccessLog | None = None
        self.replay: Replay | None = None
        self._watched: set[int] = set()
        #: What the debug build was allowed. The optimiser may hide the comparison that earned it.
        self._longest_limit = 0

    def _run_checked(
        self,
        new_watch: Callable[[], Watch],
        fillers: Mapping[str, int] | None = None,
        blocks: range | None = None,
    ) -> RunState:
        """A run of the debug build with every check on. Only a run of the launch as it is keeps a log."""
        job = self.job
        while True:
            races = Races(set(self._watched), self.debug.has_fence)
            state = RunState(job, self.module.heap, self.debug.arrays, races, fillers=fillers or {})
            if job.max_accesses and not (fillers or blocks):
                self.log = AccessLog(list(job.layouts.values()), job.blocks, job.threads, job.max_accesses)
                state.observers = [self.log]
            try:
                return execute(self.debug, state, new_watch(), blocks)
            except UnwatchedWriteError as write:
                self._watched.add(write.origin)

    def _sample(self, block: int) -> int:
        steps = [0]

        def watch(batch: Batch) -> None:
            forecast = watch_one_block(batch)
            steps.append(int(forecast or batch.steps))
            self.job.progress(0)
            if forecast:
                raise _SampledEnoughError

        with suppress(_SampledEnoughError):
            state = self._run_checked(lambda: watch, blocks=range(block, block + 1))
            if state.fault and state.fault.kind == "timeout":
                raise state.fault
        return steps[-1]

    def _budgeted(self) -> Watch:
        budget = Budget(self.job, self._sample)

        def watch(batch: Batch) -> None:
            self._longest_limit = max(self._longest_limit, batch.step_limit)
            self.job.progress(_DEBUG_SHARE * budget.check(batch))

        return watch

    def _unset_read_that_matters(self, state: RunState) -> KernelFault | None:
        """The unset value, if any, that the launch's result depends on.

        A right kernel may read a value that was never set and then discard it, as a thread past the matrix's
        edge does with a tile. So the launch is run again with other fillers, to see if anything changes.
        """
        if not state.unset_reads or (state.fault and state.fault.kind == "race"):
            return None
        result = _fingerprint(state)

        def changed_run(sources: Sequence[str], word: int) -> RunState | None:
            other = self._run_checked(self._budgeted, dict.fromkeys(sources, word))
            return other if _fingerprint(other) != result else None

        *earlier, last = state.unset_reads
        for word in _OTHER_FILLERS:
            if other := changed_run([*earlier, last], word):
                # The first thread to read an unset element may be one that discards it.
                replay = Replay(self.module, self.job, self.module.heap, None)
                behind = None if state.fault or other.fault else unset_read_behind(replay, state, other)
                return behind or state.unset_reads[next((s for s in earlier if changed_run([s], word)), last)]
        return None

    def find_fault(self) -> Outcome | None:
        state = self._run_checked(self._budgeted)
        fault = self._unset_read_that_matters(state) or state.fault
        if self.job.replayable:
            self.replay = Replay.keeping(self.module, state, fault)
        if not fault:
            return None
        add_variables(Replay(self.module, self.job, self.module.heap, fault), fault)
        return Outcome(capped(state.output), fault, self.log, self.replay)

    def run_optimised(self, observers: Sequence[Observer]) -> Outcome:
        job, heap = self.job, self.module.heap
        budget = Budget(job, sample=lambda block: 0)

        def watch(batch: Batch) -> None:
            if not job.checked:  # Otherwise the debug run has been held to it.
                budget.check(batch)
            batch.step_limit = max(batch.step_limit, self._longest_limit)
            done = batch.first_block + batch.shape[0] * share_done(batch)
            job.progress(_DEBUG_SHARE + (1 - _DEBUG_SHARE) * done / job.blocks)

        program = self.module.program(job.kernel.symbol, debug=False)
        state = execute(program, RunState(job, heap, program.arrays, observers=observers), watch)
        if not state.fault:
            for region in state.written:
                heap.commit(region)
        return Outcome(capped(state.output), state.fault, self.log, self.replay)


def _fingerprint(state: RunState) -> Any:
    if state.fault:
        return state.fault.kind, state.fault.line, state.fault.index
    return state.output, {
        region.origin: hashlib.sha256(region.data.data).digest() for region in state.written
    }


def simulate(module: SimModule, job: Job, observers: Sequence[Observer] = ()) -> Outcome:
    """`observers` watch the optimised build. Device memory changes only if there is no fault.

    Raises UnsupportedError and TooLargeError.
    """
    simulation = _Simulation(module, job)
    fault = simulation.find_fault() if job.checked else None
    return fault or simulation.run_optimised(observers)
