"""Finds two threads that touch one element, one of them writing, with nothing to put them in order.

Each element of a written array keeps stamps (a time and a thread) of its last write, its last atomic, and
its lowest and highest recent reader. An earlier access is in order with the present one if the same thread
made it; if a barrier of their block or warp came between; or if its block has since run a fence and the
present block an atomic. Where that is inexact it misses a race rather than invent one.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.sim import faults
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.lanes import WARP, Lanes, Value, spread
from cs61cuda.sim.memory import Access, Region
from cs61cuda.sim.report import ATOMIC, READ, WRITE

Array = NDArray[Any]

#: Added to the time of an asynchronous copy until its thread waits for it.
_IN_FLIGHT = 1 << 30
_MAX_UNRECORDED_READS = 256
_KINDS = {"write": WRITE, "low reader": READ, "high reader": READ, "atomic": ATOMIC, "swap": ATOMIC}
_STAMPED_BY = {READ: ("low reader", "high reader"), WRITE: ("write",)}


def _pack(time: int, thread: Value) -> Value:
    """A stamp. Later ones are larger."""
    return (time << 32) + thread


def _time_of(stamps: Array) -> Array:
    return stamps >> 32


def _thread_of(stamps: Array) -> Array:
    return stamps & 0xFFFFFFFF


class UnwatchedWriteError(Exception):
    """An array that had only been read is being written. The run must start again, recording its reads."""

    def __init__(self, origin: int) -> None:
        self.origin = origin


@dataclass(frozen=True)
class _Sweep:
    """Consecutive threads have each written the next `span` cells. `stamp` is the first one's."""

    cells: range
    span: int
    stamp: int


@dataclass
class _Shadow:
    """The stamps of one array, by role. One stamp covers `cell` bytes: the narrowest access so far."""

    cell: int = 4
    stamps: dict[str, Array] = field(default_factory=dict)
    latest: dict[str, int] = field(default_factory=dict)
    #: Shared-memory reads are stamped only if a write comes before the next barrier.
    unrecorded: list[tuple[Access, int]] = field(default_factory=list)
    #: While a global array is only written, from front to back, these stand for its stamps.
    sweeps: list[_Sweep] = field(default_factory=list)


@dataclass
class _Touch:
    """An access as flat arrays with an entry for each cell of each active lane."""

    access: Access
    kind: int
    shadow: _Shadow
    cells: Array
    threads: Array
    time: int


class Races:
    def __init__(self, watched: set[int], has_fence: bool) -> None:
        self.has_fence = has_fence
        #: The origins of the global arrays whose reads are recorded.
        self.watched = watched
        self._read_unwatched: set[int] = set()
        self._shadows: dict[int, _Shadow] = {}
        #: The source line at each time. Time 0 means never.
        self._lines = [0]
        self._released: Array | None = None

    def begin(self, batch: Cursor) -> None:
        self.batch = batch
        #: For the cost model: the work done on this batch.
        self.stamps = self.stamped_lanes = self.lone_stamps = 0
        blocks, threads = batch.shape
        self._first_thread = batch.first_block * threads
        self._barrier = np.zeros(blocks, np.int64)
        self._acquired = np.zeros(blocks, np.int64)
        self._warp_barrier = np.zeros(blocks * threads, np.int64)
        self._groups = np.zeros(blocks * threads, np.int64)
        self._copies: list[tuple[Access, Array]] = []
        self._shadows = {origin: shadow for origin, shadow in self._shadows.items() if origin in self.watched}
        #: Shared-memory accesses before this time are in order with everything.
        self._floor = self._tick(0)

    def end(self) -> None:
        """Lets memory go now. The batch refers back to this object, so both would wait for the collector."""
        self._shadows = {}
        vars(self).pop("batch", None)

    def _tick(self, line: int) -> int:
        self._lines.append(line)
        return len(self._lines) - 1

    def block_barrier(self, lanes: Lanes) -> None:
        time = self._tick(0)
        self._barrier[lanes.dense.any(axis=1)] = time
        if lanes.mask is None:
            self._floor = time
            for shadow in self._shadows.values():
                shadow.unrecorded.clear()

    def warp_barrier(self, lanes: Lanes) -> None:
        self._warp_barrier[lanes.numbers] = self._tick(0)

    def release(self, lanes: Lanes) -> None:
        if self._released is None:
            self._released = np.zeros(self.batch.job.blocks, np.int64)
        self._released[self.batch.first_block + np.flatnonzero(lanes.dense.any(axis=1))] = self._tick(0)

    def acquire(self, lanes: Lanes) -> None:
        self._acquired[lanes.dense.any(axis=1)] = self._tick(0)

    def read(self, access: Access) -> None:
        region = access.region
        if region.layout.space == "global" and region.origin not in self.watched:
            self._read_unwatched.add(region.origin)
            return
        if self._stamp_alone(access, READ):
            return
        time, shadow = self._tick(access.line), self._shadow(region)
        if roles := self._recent(shadow, region, ("write", "atomic")):
            self._check(self._touch(access, READ, time), roles)
        shadow.unrecorded.append((access, time))
        if region.layout.space == "global" or len(shadow.unrecorded) > _MAX_UNRECORDED_READS:
            self._record_reads(shadow)

    def write(self, access: Access, values: list[Value], in_flight: bool) -> None:
        """Called before the store. Threads that write the same value do not race with each other."""
        if not in_flight and (self._stamp_alone(access, WRITE) or self._sweep(access)):
            return
        touch = self._begin_write(access, WRITE, ("low reader", "high reader", "atomic", "swap"))
        per_lane = len(touch.cells) // access.lanes.count
        if self._recent(touch.shadow, access.region, ("write",)):
            old = touch.shadow.stamps["write"][touch.cells]
            if (at := self._unordered(old, touch)).size:
                before = access.region.read(access, values[0].dtype, len(values))
                changed = np.any(
                    [access.lanes.pick(a != b) for a, b in zip(before, values, strict=True)], axis=0
                )
                self._report(touch, old, "write", at[changed[at // per_lane]])
        winners = self._stamp(touch, "write", _IN_FLIGHT if in_flight else 0)[touch.cells]
        if (at := np.flatnonzero(_thread_of(winners) != touch.threads)).size:
            mine, theirs = (
                touch.threads[at] - self._first_thread,
                _thread_of(winners[at]) - self._first_thread,
            )
            flat = [spread(value, access.lanes.shape).reshape(-1) for value in values]
            self._report(
                touch, winners, "write", at[np.any([each[mine] != each[theirs] for each in flat], axis=0)]
            )
        if in_flight:
            self._copies.append((access, self._groups.reshape(access.lanes.shape).copy()))

    def atomic(self, access: Access, operation: str, order: str | None) -> None:
        """A plain read may run beside a compare-and-swap: that is how a retry loop starts."""
        if order in ("release", "acq_rel"):
            self.release(access.lanes)
        self.acquire(access.lanes)
        swap = operation == "cas"
        touch = self._begin_write(
            access, ATOMIC, ("write",) if swap else ("write", "low reader", "high reader")
        )
        self._stamp(touch, "swap" if swap else "atomic")

    def commit_copies(self, lanes: Lanes) -> None:
        self._groups[lanes.numbers] += 1

    def await_copies(self, lanes: Lanes, allowed: int) -> None:
        """All but each lane's latest `allowed` groups of copies become ordinary writes, made now."""
        copies, self._copies = self._copies, []
        for access, group in copies:
            due = lanes.dense & (group < self._groups.reshape(lanes.shape) - allowed)
            for part, landed in zip(access.lanes.split(due), (True, False), strict=True):
                if part:
                    piece = Access(access.region, access.offset, access.width, part, access.line)
                    if landed:
                        self._stamp(self._touch(piece, WRITE, self._tick(access.line)), "write")
                    else:
                        self._copies.append((piece, group))

    def _stamp_alone(self, access: Access, kind: int) -> bool:
        """A short cut for one thread at a global element that no other has touched. False if it is not that.

        The arrays that the usual way makes would take most of the time of a loop that one thread runs.
        """
        region, lanes = access.region, access.lanes
        shadow = self._shadows.get(region.origin)
        if access.place.ndim or lanes.count != 1 or shadow is None or region.layout.space != "global":
            return False
        roles = _STAMPED_BY[kind]
        if access.width < shadow.cell or roles[0] not in shadow.stamps:
            return False
        me, first = lanes.numbers.item(0) + self._first_thread, int(access.offset) // shadow.cell
        cells = range(first, first + access.width // shadow.cell)
        for stamps in shadow.stamps.values():
            for cell in cells:
                if (stamp := stamps.item(cell)) and _thread_of(stamp) != me:
                    return False
        time = self._tick(access.line)
        # The cost model counts what the usual way would do, since it sets the limit for a graded answer.
        touches = 2 if kind == READ and ("write" in shadow.latest or "atomic" in shadow.latest) else 1
        self.stamps += touches
        self.stamped_lanes += touches * len(cells)
        self.lone_stamps += touches
        for role in roles:
            shadow.latest[role] = time
            for cell in cells:
                shadow.stamps[role][cell] = _pack(time, me)
        return True

    def _sweep(self, access: Access) -> bool:
        """A short cut for a write that lies past all that was touched before. False if it is not that."""
        if access.start is None:
            return False
        self._watch(access.region)
        shadow = self._shadows.setdefault(access.region.origin, _Shadow())
        first, span = access.start // shadow.cell, access.width // shadow.cell
        if shadow.stamps or not span or (shadow.sweeps and first < shadow.sweeps[-1].cells.stop):
            return False
        time, cells = self._tick(access.line), range(first, first + span * access.lanes.count)
        shadow.sweeps.append(_Sweep(cells, span, _pack(time, self._first_thread)))
        shadow.latest["write"] = time
        self.stamps += 1
        self.stamped_lanes += len(cells)
        return True

    def _shadow(self, region: Region) -> _Shadow:
        shadow = self._shadows.get(region.origin) or self._shadows.setdefault(region.origin, _Shadow())
        if shadow.sweeps:
            stamps = shadow.stamps["write"] = np.zeros(region.data.size // shadow.cell, np.int64)
            for sweep in shadow.sweeps:
                threads = np.arange(len(sweep.cells), dtype=np.int64) // sweep.span
                stamps[sweep.cells.start : sweep.cells.stop] = sweep.stamp + threads
            shadow.sweeps.clear()
        return shadow

    def _oldest_relevant(self, region: Region) -> int:
        return self._floor if region.layout.space == "shared" else 1

    def _recent(self, shadow: _Shadow, region: Region, roles: tuple[str, ...]) -> list[str]:
        """The roles in which the array may have been touched out of order."""
        oldest = 1 if self._copies else self._oldest_relevant(region)
        return [role for role in roles if shadow.latest.get(role, 0) >= oldest]

    def _touch(self, access: Access, kind: int, time: int) -> _Touch:
        shadow = self._shadow(access.region)
        if access.width < shadow.cell:
            factor, shadow.cell = shadow.cell // access.width, access.width
            shadow.stamps = {role: stamps.repeat(factor) for role, stamps in shadow.stamps.items()}
        cells = access.lanes.pick(access.region.flat_index(access, shadow.cell))
        threads = access.lanes.numbers.astype(np.int64, copy=False) + self._first_thread
        if (span := access.width // shadow.cell) > 1:
            cells, threads = (cells[:, None] + np.arange(span)).reshape(-1), threads.repeat(span)
        self.stamps += 1
        self.stamped_lanes += len(cells)
        return _Touch(access, kind, shadow, cells, threads, time)

    def _watch(self, region: Region) -> None:
        """Called before a write, which makes the array's reads matter."""
        if region.layout.space == "global" and region.origin not in self.watched:
            if region.origin in self._read_unwatched:
                raise UnwatchedWriteError(region.origin)
            self.watched.add(region.origin)

    def _begin_write(self, access: Access, kind: int, against: tuple[str, ...]) -> _Touch:
        region = access.region
        self._watch(region)
        self._record_reads(self._shadow(region))
        touch = self._touch(access, kind, self._tick(access.line))
        self._check(touch, self._recent(touch.shadow, region, against))
        return touch

    def _stamps(self, touch: _Touch, role: str) -> Array:
        shadow = touch.shadow
        if role not in shadow.stamps:
            shadow.stamps[role] = np.zeros(touch.access.region.data.size // shadow.cell, np.int64)
        shadow.latest[role] = touch.time
        return shadow.stamps[role]

    def _stamp(self, touch: _Touch, role: str, delay: int = 0) -> Array:
        stamps = self._stamps(touch, role)
        stamps[touch.cells] = _pack(touch.time + delay, touch.threads)
        return stamps

    def _record_reads(self, shadow: _Shadow) -> None:
        for access, time in shadow.unrecorded:
            touch = self._touch(access, READ, time)
            # Where lanes share a cell, NumPy keeps the last assignment: hence the direction.
            for role, outranks, direction in (("low reader", np.less, -1), ("high reader", np.greater, 1)):
                stamps = self._stamps(touch, role)
                old, new = stamps[touch.cells], _pack(time, touch.threads)
                at = self._unordered(old, touch)
                kept = at[outranks(_thread_of(old[at]), touch.threads[at])]
                new[kept] = old[kept]
                stamps[touch.cells[::direction].copy()] = new[::direction].copy()
        shadow.unrecorded.clear()

    def _unordered(self, stamps: Array, touch: _Touch) -> Array:
        """The positions at which a stamp is not in order with the present access."""
        at = np.flatnonzero(stamps >= _pack(self._oldest_relevant(touch.access.region), 0))
        if at.size:
            at = at[(_thread_of(stamps[at]) != touch.threads[at]) | (stamps[at] >= _pack(_IN_FLIGHT, 0))]
        if not at.size:
            return at
        threads = self.batch.shape[1]
        time, me, other = _time_of(stamps[at]), touch.threads[at], _thread_of(stamps[at])
        block = me // threads - self.batch.first_block
        same_block = other // threads == me // threads
        ordered = same_block & (self._barrier[block] > time)
        if self._warp_barrier.any():
            places = [(thread - self._first_thread).astype(np.intp) for thread in (me, other)]
            both = np.minimum(*(self._warp_barrier.take(place, mode="clip") for place in places))
            ordered |= same_block & (other % threads // WARP == me % threads // WARP) & (both > time)
        if self._released is not None:
            ordered |= (self._released[other // threads] > time) & (self._acquired[block] > time)
        return at[~ordered]

    def _check(self, touch: _Touch, roles: list[str]) -> None:
        for role in roles:
            stamps = touch.shadow.stamps[role][touch.cells]
            self._report(touch, stamps, role, self._unordered(stamps, touch))

    def _report(self, touch: _Touch, stamps: Array, role: str, at: Array) -> None:
        if not at.size:
            return
        time, other = int(_time_of(stamps[at[0]])), int(_thread_of(stamps[at[0]]))
        row_bytes = touch.access.region.data.shape[1]
        raise faults.race(
            self.batch,
            touch.access.region.layout,
            offset=int(touch.cells[at[0]]) * touch.shadow.cell % row_bytes,
            width=touch.access.width,
            earlier=faults.Toucher(other, _KINDS[role], self._lines[time % _IN_FLIGHT]),
            later=faults.Toucher(int(touch.threads[at[0]]), touch.kind, touch.access.line),
            threads=len(np.unique(touch.threads[at])),
            in_flight=time >= _IN_FLIGHT,
        )
