"""Refuses a launch that would take minutes, early, and by a count that is the same on every machine."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable

from cs61cuda.errors import TooLargeError, line_text
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.headway import MEASURE_EVERY, Forecast
from cs61cuda.sim.job import MAX_STEPS, Job

# The cost model: seconds for each event of the debug run, and for each of its lanes. It covers both runs.
_INSTRUCTION = (0.8e-6, 0.4e-9)
_ACCESS = (15e-6, 6e-9)
_STAMP = (50e-6, 25e-9)
_TENSOR_TERM = 15e-9
#: What short cuts save: for an access to one address, and for a stamp by one thread. A job with an
#: instruction limit of its own is not given these, so that making the simulator faster never changes a grade.
_UNIFORM_ACCESS_SAVES = 10e-6
_LONE_STAMP_SAVES = 48.5e-6
#: A batch that has cost this much without ending is sampled: one of its blocks runs alone.
_SAMPLE_AFTER = 1.5
#: One block that costs this much with no headway is taken to be in an endless loop, however few its steps.
_ONE_BLOCK = 10.0
#: One block that makes headway may cost this many times a job's `max_work`.
_LONG_LOOP = 2
#: The refusal suggests a size that costs about this much.
_COMFORTABLE = 10.0
#: An estimate of how much slower a browser is. It changes what a refusal says, and never what is refused.
_SLOWDOWN = 4 if sys.platform == "emscripten" else 1


def _cost(batch: Batch) -> float:
    lanes = math.prod(batch.shape)
    stamps, stamped_lanes = (batch.races.stamps, batch.races.stamped_lanes) if batch.races else (0, 0)
    cost = (
        batch.steps * (_INSTRUCTION[0] + lanes * _INSTRUCTION[1])
        + batch.accesses * (_ACCESS[0] + lanes * _ACCESS[1])
        + stamps * _STAMP[0]
        + stamped_lanes * _STAMP[1]
        + batch.tensor_terms * _TENSOR_TERM
    )
    if batch.job.max_steps is None and batch.races:
        cost -= batch.uniform_accesses * _UNIFORM_ACCESS_SAVES + batch.races.lone_stamps * _LONE_STAMP_SAVES
    return cost


def _patience(job: Job) -> float:
    """Raising the instruction limit raises the others with it."""
    return max(1.0, (job.max_steps or MAX_STEPS) / MAX_STEPS)


def share_done(batch: Batch) -> float:
    """How much of the batch has run, as far as that can be told."""
    if batch.finished:
        return 1.0
    forecast = batch.headway and batch.headway.forecast
    return min(1.0, batch.steps / forecast.end) if forecast else 0.0


def watch_one_block(batch: Batch) -> float | None:
    """Stops a loop that is endless or too long. For one that is long, gives the steps that it will take.

    Nothing is refused before it could have been called endless, since a loop may yet break out early.
    """
    job, cost, headway = batch.job, _cost(batch), batch.headway
    share_without_headway = 1 - headway.latest / batch.steps if headway else 1.0
    batch.overdue = cost * share_without_headway > _ONE_BLOCK * _patience(job)
    if not headway or batch.finished or (cost <= _ONE_BLOCK and batch.steps < MAX_STEPS):
        return None
    forecast, limit = headway.forecast, _LONG_LOOP * job.max_work
    is_fresh = forecast is not None and batch.steps - forecast.made <= 2 * MEASURE_EVERY
    work = cost * forecast.end / batch.steps if forecast and is_fresh else cost
    if max(work, cost) > limit:
        raise _too_long(job, max(work, cost), forecast if is_fresh else None)
    return forecast.end if forecast and is_fresh else None


def _whole_arguments(job: Job) -> list[tuple[int, str]]:
    return [
        (int.from_bytes(value, "little", signed=True), param.name)
        for value, param in zip(job.params, job.kernel.params, strict=True)
        if not param.pointer and param.dtype and param.dtype.kind in "iu"
    ]


def _too_long(job: Job, work: float, forecast: Forecast | None) -> TooLargeError:
    minutes = f"{max(1, round(work * _SLOWDOWN / 60)):,} min"
    share_out = "share the work among more threads. A small size shows the same bugs."
    if forecast is None:
        return TooLargeError(
            f"Too long. One block was still running after about {minutes}, which is the simulator's limit.\n"
            f"Give each thread fewer trips round its loops, or {share_out}"
        )
    divisor = 2 ** math.ceil(math.log2(work * _SLOWDOWN / min(_COMFORTABLE, job.max_work)))
    bounds = [(size, name) for size, name in _whole_arguments(job) if size in forecast.sides]
    size, name = max(bounds, default=(0, ""))
    example = f" ({name} = {size // divisor} in place of {size})" if size >= divisor else ""
    where = f", line {forecast.line}:   {line_text(job.source, forecast.line)}" if forecast.line else "."
    return TooLargeError(
        f"Too long{where}\n"
        f"This loop is making progress, but it would take the simulator about {minutes}, so it was stopped.\n"
        f"Divide its trips by {divisor:,}{example}, or {share_out}"
    )


def _too_large(job: Job, work: float) -> TooLargeError:
    seconds = work * _SLOWDOWN
    ratio = seconds / min(_COMFORTABLE, job.max_work)
    divisor = 2 ** math.ceil(math.log2(ratio) / 3)
    size, name = max(_whole_arguments(job), default=(0, ""))
    example = f" ({name} = {size // divisor} in place of {size})" if size >= divisor else ""
    advice = f"Launch at most {max(1, int(job.blocks / ratio)):,} blocks like these"
    if job.grid[1] > 1:
        advice += f", or for a matrix multiply divide every size by {divisor}{example}"
    return TooLargeError(
        f"This launch of {job.blocks:,} blocks would take the simulator about "
        f"{max(1, round(seconds / 60)):,} min, "
        f"so it was not run.\n{advice}. A small size shows the same bugs and the same counters per element."
    )


class Budget:
    """Watches a launch's first run. `sample(block)` gives the steps of one block, or raises its fault."""

    def __init__(self, job: Job, sample: Callable[[int], int]) -> None:
        self.job = job
        self._sample = sample
        self._spent = 0.0
        self._sampled_steps: int | None = None

    def check(self, batch: Batch) -> float:
        """Returns the fraction of the run that is done."""
        job, blocks = self.job, batch.shape[0]
        if job.blocks == 1:
            watch_one_block(batch)
            return share_done(batch)
        cost, covered, limit = _cost(batch), batch.first_block + blocks, job.max_work * _patience(job)
        work = (self._spent + cost) * job.blocks / covered
        if batch.finished:
            self._spent += cost
        elif self._sampled_steps is None and (cost > _SAMPLE_AFTER or work > limit):
            # One block alone soon tells an endless loop from a large launch, and how large.
            self._sampled_steps = self._sample(batch.first_block + batch.lanes.first[0])
        share = 1.0 if batch.finished else min(1.0, batch.steps / (self._sampled_steps or math.inf))
        if self._sampled_steps and not batch.finished:
            work = (self._spent + cost / share) * job.blocks / covered
        if work > limit:
            raise _too_large(job, work)
        return (batch.first_block + blocks * share) / job.blocks
