"""What one block did, as a list of visits to basic blocks. Nothing here depends on the card."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.sim.counters import BANKS, IDLE, SECTOR_BYTES, as_counted, firsts, lane_offsets, shared_passes
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.flow import Node
from cs61cuda.sim.memory import Access
from cs61cuda.sim.observer import Observer
from cs61cuda.sim.report import ATOMIC, READ

LINE_BYTES = 128
#: L1 looks up this many cache lines in one pass.
_LINES_PER_PASS = 2
#: An atomic on shared memory reads, then writes.
_PASSES_PER_SHARED_ATOMIC = 2

Offsets = NDArray[np.int64]
#: An array's address, and whether it is being read.
Stream = tuple[int, bool]


@dataclass
class Transfer:
    """One memory instruction, added up over the block's warps."""

    line: int
    #: Through L1, or through shared memory, which is the same hardware.
    passes: float
    #: The rest are for global memory alone.
    stream: Stream | None = None
    requests: int = 0
    #: Those that this block has not touched in this way before.
    new_sectors: int = 0
    #: Those that it last read before a long loop, or much earlier in one. A cache may have lost them.
    old_sectors: int = 0
    #: L1 passes every write on to L2, a cache line at a time.
    lines_written: int = 0
    #: For an atomic, by sector: how many updates must take turns there.
    turns: dict[int, int] = field(default_factory=dict)


@dataclass
class Visit:
    node: Node
    calling_line: int
    warps: int
    threads: int
    transfers: list[Transfer]
    #: How many visits of the whole run this one stands for.
    weight: float = 1.0


def _distinct(offsets: Offsets, unit: int) -> NDArray[Any]:
    """For each warp, how many units of so many bytes it touches."""
    return np.count_nonzero(firsts(np.sort(offsets // unit, axis=1)), axis=1)


def _busiest_bank(offsets: Offsets) -> int:
    """Over all warps: the lanes that meet in the fullest bank, even at one address."""
    warps, _ = np.nonzero(offsets != IDLE)
    places = warps * BANKS + offsets[offsets != IDLE] // 4 % BANKS
    return int(np.bincount(places, minlength=offsets.size).reshape(-1, BANKS).max(axis=1).sum())


def _turns(offsets: Offsets) -> dict[int, int]:
    """A warp updates different addresses of a sector at once, and the same address in turn."""
    turns: Counter[int] = Counter()
    for warp in offsets.tolist():
        most: dict[int, int] = {}
        for offset, lanes in Counter(warp).items():
            if offset != IDLE:
                most[offset // SECTOR_BYTES] = max(lanes, most.get(offset // SECTOR_BYTES, 0))
        turns.update(most)
    return turns


class Work(Observer):
    """Watches one block at a time."""

    def __init__(self) -> None:
        self.visits: list[Visit] = []
        self.sectors: defaultdict[Stream, set[int]] = defaultdict(set)
        self.array_bytes: dict[int, int] = {}
        self._transfers: list[Transfer] = []
        #: The sectors touched since trips were last skipped.
        self._recent: defaultdict[Stream, set[int]] = defaultdict(set)

    def begin(self) -> None:
        self.visits, self.sectors, self._transfers = [], defaultdict(set), []
        self._recent.clear()

    def repeat(self, start: int, times: float) -> None:
        """Counts each visit from number `start` on so many times."""
        for visit in self.visits[start:]:
            visit.weight *= times
        self._recent.clear()

    def steps_since(self, start: int) -> float:
        return sum(visit.weight * len(visit.node.code) for visit in self.visits[start:])

    def executed(self, at: Cursor, node: Node) -> None:
        self.visits.append(Visit(node, at.calling_line, at.lanes.warps, at.lanes.count, self._transfers))
        self._transfers = []

    def attempted(self, at: Cursor, access: Access, kind: int) -> None:
        counted, space = as_counted(access), access.region.layout.space
        if counted is None or space == "param":
            return
        offsets, line = lane_offsets(counted, np.int64)[0], counted.line
        if space == "global":
            transfer = self._global(counted, offsets, kind)
        elif space == "shared" and kind == ATOMIC:
            transfer = Transfer(line, _PASSES_PER_SHARED_ATOMIC * _busiest_bank(offsets))
        elif space == "shared":
            transfer = Transfer(line, shared_passes(offsets, counted.width, kind))
        elif space == "local":
            transfer = Transfer(line, int(_distinct(offsets, 4).sum()) * max(1, counted.width // 4))
        else:  # Constant memory gives a warp one address for nothing, and any others in turn.
            transfer = Transfer(line, int(_distinct(offsets, counted.width).sum()) - counted.lanes.warps)
        self._transfers.append(transfer)

    def _global(self, access: Access, offsets: Offsets, kind: int) -> Transfer:
        stream = (access.region.origin, kind == READ)
        self.array_bytes[access.region.origin] = access.region.layout.size
        seen, lines = self.sectors[stream], int(_distinct(offsets, LINE_BYTES).sum())
        not_recent = set((offsets[offsets != IDLE] // SECTOR_BYTES).tolist()) - self._recent[stream]
        new = not_recent - seen
        seen |= new
        self._recent[stream] |= not_recent
        return Transfer(
            access.line,
            passes=max(shared_passes(offsets, access.width, kind), lines / _LINES_PER_PASS),
            stream=stream,
            requests=access.lanes.warps,
            new_sectors=len(new),
            old_sectors=len(not_recent) - len(new) if kind == READ else 0,
            lines_written=0 if kind == READ else lines,
            turns=_turns(offsets) if kind == ATOMIC else {},
        )
