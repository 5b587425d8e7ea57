"""Skips most trips of a long loop, and lets a few trips stand for them.

A loop's counters and pointers grow by the same amount on every trip, and so does the gap between the two
sides of each comparison of them. After a few trips it is known how many more will pass before a comparison
turns out differently. The counters jump that far ahead. Other registers keep their values, so a sampled
kernel's results are wrong, and are thrown away.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.ptx import Imm, Instruction, Operand, Reg
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.flow import writes_and_reads
from cs61cuda.sim.isa.decoder import FLOAT_TYPES, Frame, Op, constant, dtype_of
from cs61cuda.sim.lanes import Value
from cs61cuda.sim.program import Block
from cs61cuda.sim.speed.work import Work

_LOADS = frozenset({"ld", "ldu", "ldmatrix", "atom", "call"})
_LINEAR = frozenset({"mov", "add", "sub", "neg", "mul", "mad", "shl", "or", "cvt", "cvta"})
#: Eight trips cover a sector that is read one float at a time. Two cover both halves of a double buffer.
_SHORT_TRIPS_WATCHED, _LONG_TRIPS_WATCHED = 8, 2
_LONG_TRIP_STEPS = 150
#: Where trips differ in length, a jump is at most this share of the trips so far.
_UNEVEN_JUMP = 1 / 8

Gap = NDArray[np.int64]


@dataclass(frozen=True)
class _TripEnd:
    position: int
    steps: int
    threads: int
    counters: dict[int, Value]
    #: By comparison: its left side less its right, for each lane that made it.
    gaps: dict[int, Gap]


def _reads_parameter(instruction: Instruction) -> bool:
    return instruction.opcode == "ld" and "param" in instruction.modifiers


def _changing_registers(code: list[Instruction]) -> set[str]:
    """Those that a loop writes, but for any that it only works out again from values that stay the same."""
    uses = [(each, *writes_and_reads(each)) for each in code]
    times_written = Counter(name for _, writes, _ in uses for name in writes)
    changing = set(times_written)
    for each, writes, reads in uses:
        if not each.guard and changing.isdisjoint(reads):
            changing -= {name for name in writes if times_written[name] == 1}
    return changing


def _irregular_registers(code: list[Instruction]) -> set[str]:
    """The registers of a loop that cannot be counters, since more than sums and products go into them."""
    uses = [(each, *writes_and_reads(each)) for each in code]
    changing = _changing_registers(code)
    found: set[str] = set()
    size = -1
    while size != len(found):
        size = len(found)
        for each, writes, reads in uses:
            linear = each.opcode in _LINEAR and FLOAT_TYPES.isdisjoint(each.modifiers)
            from_memory = each.opcode in _LOADS and not _reads_parameter(each)
            if from_memory or found.intersection(reads) or (not linear and changing.intersection(reads)):
                found.update(writes)
    return found


def _deciding(predicate: str, code: list[Instruction]) -> Iterator[Instruction]:
    """The instructions of a loop, other than logic on predicates, that a predicate comes from."""
    names = [predicate]
    for name in names:
        for each in code:
            writes, reads = writes_and_reads(each)
            if name in writes and "pred" in each.modifiers:
                names += [read for read in reads if read not in names]
            elif name in writes:
                yield each


def _trips_to_cross(gap: Gap, growth: Gap) -> int | None:
    """How many more trips the gap keeps its sign in every lane. None if it always will."""
    if ((gap == 0) & (growth != 0)).any():
        return 0
    closing = np.sign(gap) * np.sign(growth) < 0
    if not closing.any():
        return None
    return int(((np.abs(gap[closing]) - 1) // np.abs(growth[closing])).min())


class _Loop:
    def __init__(self, body: list[Block], work: Work) -> None:
        self.body, self._work = body, work
        code = [each for block in body for each in block.node.instructions]
        self._irregular = _irregular_registers(code)
        routine, head = body[0].routine, body[0].node
        written = {name for each in code for name in writes_and_reads(each)[0]}
        self._counters = [
            routine.lasting[name]
            for name in sorted(head.live & written - self._irregular)
            if routine.dtypes[name].kind in "iu"
        ]
        ways_out = [block.node.ending for block in body if any(to not in body for to in block.successors)]
        self._exits = [
            each for way in ways_out if way and way.guard for each in _deciding(way.guard.name, code)
        ]
        self._gaps: dict[int, Gap] = {}
        self._ends: list[_TripEnd] = []
        self._trips = 0

    @property
    def is_counted(self) -> bool:
        """Whether only comparisons of counters can end it."""
        return bool(self._exits) and all(map(self.compares_counters, self._exits))

    def compares_counters(self, instruction: Instruction) -> bool:
        return (
            instruction.opcode == "setp"
            and FLOAT_TYPES.isdisjoint(instruction.modifiers)
            and all(isinstance(side, Reg | Imm) for side in instruction.operands[1:3])
            and self._irregular.isdisjoint(writes_and_reads(instruction)[1])
        )

    def gap_recorder(self, comparison: Instruction, block: Block) -> Op:
        dtype = dtype_of(comparison.modifiers[-1])

        def side(operand: Operand, frame: Frame) -> Any:
            if isinstance(operand, Reg):
                return frame[block.slots[operand.name]].view(dtype).astype(np.int64)
            assert isinstance(operand, Imm)
            return constant(int(operand.value), dtype).astype(np.int64)

        def record(frame: Frame, batch: Batch) -> None:
            left, right = comparison.operands[1:3]
            gap = side(left, frame) - side(right, frame)
            self._gaps[id(comparison)] = batch.lanes.pick(gap) if gap.ndim else gap.reshape(1)

        return record

    def enter(self, frame: Frame, batch: Batch) -> None:
        self._gaps, self._ends, self._trips = {}, [], 0

    def end_trip(self, frame: Frame, batch: Batch) -> None:
        counters = {slot: frame[slot] for slot in self._counters}
        self._ends.append(
            _TripEnd(len(self._work.visits), batch.steps, batch.lanes.count, counters, self._gaps)
        )
        self._gaps = {}
        self._trips += 1
        first, watched = self._ends[0], len(self._ends) - 1
        long_trips = batch.steps - first.steps > watched * _LONG_TRIP_STEPS
        if watched < (_LONG_TRIPS_WATCHED if long_trips else _SHORT_TRIPS_WATCHED):
            return
        if skipped := self._trips_to_skip(watched):
            self._jump(frame, batch, skipped)
            self._work.repeat(first.position, 1 + skipped / watched)
            self._trips += skipped
        self._ends = []

    def _trips_to_skip(self, watched: int) -> int:
        if self._ends[0].threads != self._ends[-1].threads:
            return 0
        exits = {id(each) for each in self._exits}
        limits: dict[int, int] = {}
        for key, gap in self._ends[-1].gaps.items():
            growth = self._steady_growth(key)
            if growth is None and key in exits:
                return 0
            if growth is not None and (trips := _trips_to_cross(gap, growth)) is not None:
                limits[key] = trips
        if exits.isdisjoint(limits):
            return 0
        if self._trips_differ(watched):
            return min(*limits.values(), int(self._trips * _UNEVEN_JUMP))
        return min(limits.values())

    def _steady_growth(self, key: int) -> Gap | None:
        gaps = [end.gaps[key] for end in self._ends[-3:] if key in end.gaps]
        if len(gaps) < 3 or len({gap.shape for gap in gaps}) > 1:
            return None
        growth = gaps[2] - gaps[1]
        return growth if np.array_equal(growth, gaps[1] - gaps[0]) else None

    def _trips_differ(self, watched: int) -> bool:
        whole = self._work.steps_since(self._ends[0].position) / watched
        later = self._work.steps_since(self._ends[watched // 2].position) / (watched - watched // 2)
        return not np.isclose(whole, later, rtol=1e-9)

    def _jump(self, frame: Frame, batch: Batch, trips: int) -> None:
        for slot in self._counters:
            first, second, third = (end.counters[slot] for end in self._ends[-3:])
            growth = third - second
            if batch.lanes.where(growth != second - first) is None:
                frame[slot] = third + growth * constant(trips, growth.dtype)


def skip_trips(blocks: list[Block], work: Work) -> None:
    """Adds the operations that do so to a function's basic blocks, which are given in running order."""
    loops = [
        _Loop(blocks[block.successors[0].number : block.number + 1], work)
        for block in blocks
        if block.node.loop_depth
    ]
    loops = [loop for loop in loops if loop.is_counted]
    for block in blocks:
        around = [loop for loop in loops if block in loop.body]
        for position, each in reversed(list(enumerate(block.node.code))):
            recorders = [loop.gap_recorder(each, block) for loop in around if loop.compares_counters(each)]
            if recorders:
                block.code.ops[position:position] = recorders
        for loop in loops:
            if block is loop.body[-1]:
                block.code.ops.append(loop.end_trip)
            elif loop not in around and any(to in loop.body for to in block.successors):
                block.code.ops.append(loop.enter)
