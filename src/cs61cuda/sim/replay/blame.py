"""Adds to a fault what only a replay can tell: its thread's variables, and the way that the thread came."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from cs61cuda.errors import KernelFault, TooLargeError
from cs61cuda.sim import faults
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.job import Job
from cs61cuda.sim.replay.explanation import record
from cs61cuda.sim.replay.origins import Origins
from cs61cuda.sim.replay.runner import FAULT_EFFORT, Replay
from cs61cuda.sim.replay.steps import Step, fault_place, walk
from cs61cuda.sim.replay.values import spell
from cs61cuda.sim.spelling import code_on, head_of, uses_of, words_after, words_in
from cs61cuda.sim.state import RunState

_STEPS_KEPT = 400


def _index_words(fault: KernelFault, step: Step, text: str) -> list[str]:
    """The names in the subscripts of the fault's array, or of a pointer into it."""
    pointers = [name for name, value in step.variables.items() if str(value).startswith(f"&{fault.array}[")]
    words = []
    for name in dict.fromkeys([str(fault.array), *pointers]):
        uses = uses_of(name, text)
        if uses and name in pointers and step.variables[name] != f"&{name}[0]":
            words.append(name)
        words += words_in(" ".join(subscript for use in uses for subscript in use.subscripts))
        if any(not use.subscripts for use in uses):  # as in ((float4*)in)[i], or *(in + i)
            words += words_after(name, text)
    return words


def _values(step: Step, words: list[str]) -> dict[str, str]:
    known = step.variables
    return {word: spell(known[word]) for word in words if not isinstance(known.get(word, []), list)}


def _guard(job: Job, way: list[Step], thread: int, index_words: list[str]) -> tuple[Step, str] | None:
    """The thread's latest test of a variable that is in its index, or that holds its place in the grid."""
    places = [at for at, side in zip(faults.grid_place(job, thread), job.block, strict=True) if side > 1]
    for step in reversed([step for step in way if step.branches]):
        condition = head_of("if", code_on(job.source, step.line))
        if any(word in index_words or step.variables.get(word) in places for word in words_in(condition)):
            return step, condition
    return None


def add_variables(replay: Replay, fault: KernelFault) -> None:
    """Changes the fault's wording, if it names an element and a short replay reaches it."""
    if fault.index is None or not (place := fault_place(replay)):
        return
    way = walk(replay, *place, most=_STEPS_KEPT, effort=FAULT_EFFORT)
    if way.at_fault is None:
        return
    words = _index_words(fault, way.at_fault, code_on(replay.job.source, fault.line))
    values = _values(way.at_fault, words)
    thread = place[0] * replay.job.threads + place[1]
    if fault.hint == faults.SPARE_THREAD and (guard := _guard(replay.job, way.steps, thread, words)):
        step, condition = guard
        own, following = (code_on(replay.job.source, step.line + k) for k in (0, 1))
        leaves = "return" in own or following.lstrip("{ ").startswith("return")
        fault.hint = faults.weak_guard(step.line, condition, leaves)
        values = _values(step, words_in(condition)) | values
    fault.detail += faults.values_in_thread(Cursor(replay.job, 0, 1), thread, values)


def unset_read_behind(replay: Replay, first: RunState, second: RunState) -> KernelFault | None:
    """The unset read behind an element that differs between two runs with other values in unset memory."""
    theirs = {region.origin: region for region in second.written}
    for region in first.written:
        if (
            region.origin not in theirs
            or not (differences := region.data != theirs[region.origin].data).any()
        ):
            continue
        index = int(differences.argmax()) // region.layout.dtype.itemsize
        with suppress(TooLargeError), np.errstate(all="ignore"):
            tape = record(replay, region.origin, index, effort=FAULT_EFFORT)
            origins = Origins(tape, replay.heap)
            if written := tape.written_region(region.origin):
                origins.of_element(written, index)
            if unset := [read for read in origins.private_reads if read.store is None]:
                read = min(unset, key=lambda read: read.event)
                line, cursor = tape.entries[read.event.time].line, Cursor(replay.job, 0, 1)
                result = faults.element_at(region.layout, index * region.layout.dtype.itemsize)[1]
                return faults.unset_element(
                    cursor, line, read.event.thread, read.layout, read.offset, f" It went into {result}."
                )
        break
    return None
