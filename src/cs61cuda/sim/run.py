"""Runs one build of a kernel over the blocks of a launch, a batch at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from cs61cuda.errors import CourseError, KernelFault
from cs61cuda.sim import faults
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.job import Job
from cs61cuda.sim.program import Program
from cs61cuda.sim.races import UnwatchedWriteError
from cs61cuda.sim.scheduler import Scheduler
from cs61cuda.sim.state import RunState

#: Called between batches and every few thousand instructions. It may raise to stop the run.
Watch = Callable[[Batch], None]

#: Enough to hide Python's overhead, and few enough for a register's values to stay in the processor's cache.
_LANES_PER_BATCH = 32768
#: A compare-and-swap loop lets one lane through at a time, so its cost is quadratic in the batch.
_LANES_WITH_SWAP = 512
_PRIVATE_BYTES_PER_BATCH = 8 << 20

# glibc keeps twice as much free memory as the largest block that was freed. Without this one, it would hand
# each batch's registers back to the system, and a kernel that streams would take twice as long.
np.empty(8 << 20, np.uint8)


def _blocks_per_batch(job: Job, program: Program) -> int:
    lanes = _LANES_WITH_SWAP if program.has_swap else _LANES_PER_BATCH
    declared = program.declared_bytes
    private_bytes = job.shared + declared["shared"] + declared["local"] * job.threads
    return max(1, min(lanes // job.threads, _PRIVATE_BYTES_PER_BATCH // max(private_bytes, 1)))


def _run_batch(program: Program, batch: Batch, watch: Watch) -> None:
    if batch.races:
        batch.races.begin(batch)
    try:
        Scheduler(program, batch, watch).run()
    except (CourseError, UnwatchedWriteError, MemoryError):
        raise
    except Exception as error:
        raise faults.our_bug(batch, 0, "this kernel", error) from error
    batch.finished = True
    watch(batch)


def execute(program: Program, state: RunState, watch: Watch, blocks: range | None = None) -> RunState:
    """Runs the blocks, all by default, up to the first fault, which is kept in `state.fault`."""
    blocks, size = blocks or range(state.job.blocks), _blocks_per_batch(state.job, program)
    try:
        with np.errstate(all="ignore"):
            for first in blocks[::size]:
                _run_batch(program, Batch(state, first, min(size, blocks.stop - first)), watch)
    except KernelFault as fault:
        state.fault = fault.with_traceback(None)
    finally:
        if state.races:
            state.races.end()
    return state
