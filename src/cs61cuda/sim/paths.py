"""A path is a set of threads that are at the same place in the code, with their registers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cs61cuda.sim.affine import values_of
from cs61cuda.sim.lanes import Lanes, Value
from cs61cuda.sim.program import Block

Position = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Caller:
    """A call that has yet to return. Its frame is copied before it is written again."""

    block: Block
    frame: list[Value]
    #: The learner's line that the call is made from, however many library functions lie between.
    line: int
    position: Position


@dataclass(slots=True)
class Path:
    block: Block
    frame: list[Value]
    lanes: Lanes
    callers: tuple[Caller, ...] = ()
    #: It has waited at the start of this block, and may go on.
    admitted: bool = False

    @property
    def position(self) -> Position:
        """Orders paths by how far they have come. Two with the same position can be merged."""
        outer = self.callers[-1].position if self.callers else ()
        return (*outer, self.block.routine.number, self.block.number)

    @property
    def calling_line(self) -> int:
        return self.callers[-1].line if self.callers else 0

    def fork(self, lanes: Lanes, block: Block) -> Path:
        return Path(block, self.frame.copy(), lanes, self.callers)

    def absorb(self, other: Path) -> None:
        """Takes in the threads of a path at the same position."""
        theirs = other.lanes.mask
        _blend(self.frame, other.frame, self.block.live, theirs)
        callers = []
        for mine, caller in zip(self.callers, other.callers, strict=True):
            if mine.frame is not caller.frame:
                mine = Caller(mine.block, mine.frame.copy(), mine.line, mine.position)
                _blend(mine.frame, caller.frame, mine.block.kept_across_call, theirs)
            callers.append(mine)
        self.callers = tuple(callers)
        self.lanes = self.lanes.union(other.lanes)
        self.admitted &= other.admitted


def _blend(frame: list[Value], other: list[Value], slots: list[int], theirs: Value) -> None:
    for slot in slots:
        a, b = frame[slot], other[slot]
        if a is not b and (a.ndim or b.ndim or a.tobytes() != b.tobytes()):
            frame[slot] = np.where(theirs, values_of(b), values_of(a))
