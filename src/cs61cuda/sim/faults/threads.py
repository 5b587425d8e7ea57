"""Threads that race, or that wait for each other in vain."""

from __future__ import annotations

from dataclasses import dataclass

from cs61cuda.errors import KernelFault, line_text
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.faults.wording import (
    NOUN,
    VERB,
    element_at,
    fault_at,
    first_thread,
    others,
    thread_name,
)
from cs61cuda.sim.lanes import WARP, Lanes
from cs61cuda.sim.memory import Layout
from cs61cuda.sim.report import READ
from cs61cuda.sim.spelling import folds_in_place


@dataclass(frozen=True)
class Toucher:
    """One side of a race. `thread` counts through the whole grid."""

    thread: int
    kind: int
    line: int


def _counts_on_lockstep(cursor: Cursor, layout: Layout, earlier: Toucher, later: Toucher) -> bool:
    """Whether a block's first warp, alone, folds a shared array in place, as in `s[t] += s[t + 8]`."""
    threads = cursor.shape[1]
    in_first_warp = max(earlier.thread % threads, later.thread % threads) < WARP
    alone = not cursor.lanes.dense[:, WARP:].any()
    in_place = folds_in_place(line_text(cursor.job.source, later.line))
    # In a tree with a barrier left out, half of the warp has stopped by now.
    is_warp_tail = "volatile" in cursor.job.source or cursor.lanes.dense[:, WARP - 1 : WARP].any()
    return bool(layout.space == "shared" and in_first_warp and alone and in_place and is_warp_tail)


def _race_hint(cursor: Cursor, layout: Layout, earlier: Toucher, later: Toucher) -> str:
    threads = cursor.shape[1]
    if earlier.thread // threads != later.thread // threads:
        return (
            "Blocks run in any order, and no barrier joins them. Give each element to one thread, "
            "use an atomic such as atomicAdd, or do the second step in a second launch."
        )
    if _counts_on_lockstep(cursor, layout, earlier, later):
        return (
            "This counts on the lanes of a warp running in lockstep, which no GPU since Volta promises. "
            "volatile does not bring that back. Keep each lane's sum in a variable, and add them up with "
            "shuffles: for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(0xffffffff, sum, d);"
        )
    if earlier.kind == later.kind or earlier.line == later.line:
        return (
            "Give each element to one thread, or use an atomic such as atomicAdd. "
            "If threads must read their neighbours first, "
            "put __syncthreads() between all the reads and the writes."
        )
    if layout.space == "global":
        return "Put __syncthreads() between the two, or write the results to a separate array."
    if later.kind == READ:
        return (
            "Put __syncthreads() between filling shared memory and reading it. "
            "Even one warp needs __syncwarp()."
        )
    return "Put __syncthreads() after the reads, so that no thread overwrites what another has yet to read."


def race(
    cursor: Cursor,
    layout: Layout,
    offset: int,
    width: int,
    earlier: Toucher,
    later: Toucher,
    threads: int,
    in_flight: bool,
) -> KernelFault:
    index, element = element_at(layout, offset, width)
    title = f"Race in {layout.space} memory ({NOUN[later.kind]} after {NOUN[earlier.kind]})"
    detail = f"{thread_name(cursor, later.thread)} {VERB[later.kind]} {element}, "
    if in_flight:
        detail += f"which {thread_name(cursor, earlier.thread)} was still copying in (line {earlier.line})."
        hint = "Commit the asynchronous copy and wait for it, then __syncthreads(), before the data is used."
    else:
        detail += f"which {thread_name(cursor, earlier.thread)} {VERB[earlier.kind]} on line {earlier.line}. "
        detail += "Nothing makes one wait for the other."
        hint = _race_hint(cursor, layout, earlier, later)
    known = {"array": layout.name, "index": index, "other_line": earlier.line}
    return fault_at(cursor, "race", later.line, later.thread, title, detail + others(threads), hint, **known)


def stuck_at_barrier(
    cursor: Cursor, line: int, waiting: int, missing: int, elsewhere: int | None, warp: bool
) -> KernelFault:
    """`waiting` and `missing` number two threads through the grid; `elsewhere` is where the second waits."""
    fate = "has already returned" if elsewhere is None else f"waits on line {elsewhere}"
    detail = f"{thread_name(cursor, waiting)} waits here for {thread_name(cursor, missing)}, which {fate}."
    if warp:
        title = "Warp operation that only some of its lanes reach"
        hint = "Every lane named in the mask must get here: move it out of the branch, or name fewer lanes."
    else:
        title = "Barrier that only some threads reach"
        hint = (
            "Every thread of a block must reach the same __syncthreads(), equally often. "
            "Guard the loads and stores, not the barrier, and do not return before it."
        )
    return fault_at(cursor, "barrier", line, waiting, title, detail, hint, other_line=elsewhere)


def absent_lane(cursor: Cursor, line: int, lanes: Lanes, source: int) -> KernelFault:
    thread = first_thread(cursor, lanes)
    detail = (
        f"{thread_name(cursor, thread)} took a value from lane {source} of its warp, "
        "which is not in this shuffle."
    )
    hint = (
        "Let the whole warp reach the shuffle, and give lanes past the data's edge a neutral value such as 0."
    )
    return fault_at(
        cursor, "barrier", line, thread, "Shuffle from an absent lane", detail + others(lanes.count), hint
    )
