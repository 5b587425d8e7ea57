"""Follows one thread from line to line, with its variables and those of the rest of its warp."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.errors import KernelFault
from cs61cuda.ptx import Imm, Instruction
from cs61cuda.ptx.locals import Local
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.flow import writes_and_reads
from cs61cuda.sim.job import number_of
from cs61cuda.sim.lanes import WARP, Lanes, Value, spread
from cs61cuda.sim.memory import LOCAL_SLOTS, LOCALS_PER_DEPTH, SLOT_BITS, Access
from cs61cuda.sim.observer import Observer
from cs61cuda.sim.replay.runner import FULL_EFFORT, Replay
from cs61cuda.sim.replay.values import UNKNOWN, Bytes, decode, scalar, spell
from cs61cuda.sim.report import WRITE
from cs61cuda.sim.spelling import code_on, loop_increment, words_in

#: Past this many steps, those in the middle are dropped.
MAX_STEPS_KEPT = 20_000
#: A larger variable is followed for the one thread only, and past the second size not at all.
MAX_BYTES_ACROSS_WARP, MAX_VARIABLE_BYTES = 16, 1024
_MAX_ACCESSES_PER_STEP = 64

Mask = NDArray[np.bool_]
#: One call's variables, each with a row for every lane, or else one row. Neither is ever changed in place.
Frame = dict[Local, Bytes]


@dataclass(frozen=True)
class Moved:
    """An element that a step read or wrote. For an atomic, `value` is what it found there."""

    array: str
    index: int
    kind: int
    #: None if the access faulted, or the element was not set.
    value: Any


@dataclass(eq=False, repr=False)
class Step:
    """One visit of one thread to one line."""

    #: Counted from 1.
    number: int
    line: int
    _replay: Replay
    _lane: int
    #: For each lane of the warp: whether it ran the line together with this thread.
    active: Mask
    frame: Frame
    #: In global, shared and constant memory.
    accesses: list[Moved] = field(default_factory=list)
    #: Whether the line has a test that chooses which way the thread goes.
    branches: bool = False
    faulted: bool = False

    @property
    def in_scope(self) -> dict[str, Local]:
        """Of two with one name, the later declaration hides the other."""
        declared = sorted(self.frame, key=lambda local: local.lines.start)
        return {local.name: local for local in declared if self.line in local.lines}

    def value(self, local: Local, lane: int | None = None) -> Any:
        rows = self.frame[local]
        row = rows[0] if len(rows) == 1 else rows[self._lane if lane is None else lane]
        return decode(row, local.type, self._replay.layout_at)

    @cached_property
    def variables(self) -> dict[str, Any]:
        """By name, as they are once the line has run. One that has no value yet is left out."""
        values = {name: self.value(local) for name, local in self.in_scope.items()}
        return {name: value for name, value in values.items() if value is not None}

    def across_warp(self, name: str) -> list[Any]:
        """A variable in each lane of the warp, with None for a lane that is not active."""
        local = self.in_scope.get(name)
        if local is None or local.type.size > MAX_BYTES_ACROSS_WARP:
            small = [
                each for each, local in self.in_scope.items() if local.type.size <= MAX_BYTES_ACROSS_WARP
            ]
            raise KeyError(
                f"Line {self.line} can show these across the warp: {', '.join(small)}. Not {name}."
            )
        return [self.value(local, lane) if active else None for lane, active in enumerate(self.active)]

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {spell(value)}" for name, value in self.variables.items())
        return f"<step {self.number}, line {self.line}: {values}>"


class _Variables:
    """The frames of one warp. `lane` is the thread whose large variables are followed."""

    def __init__(self, replay: Replay, lane: int, width: int) -> None:
        self._known, self._lane, self._width = replay.program.variables.functions, lane, width
        #: By depth of calls: the number of the function that each lane is in.
        self._functions: dict[int, NDArray[np.intp]] = {}
        self._frames: dict[tuple[int, int], Frame] = {}
        self._targets: dict[int, list[tuple[int, Local, int]]] = {}

    def _key(self, depth: int, mask: Mask) -> tuple[int, int]:
        return depth, int(self._functions[depth][mask.argmax()])

    def frame(self, depth: int) -> Frame:
        return self._frames.get((depth, int(self._functions[depth][self._lane])), {})

    def enter(self, depth: int, function: int, mask: Mask) -> None:
        """A call starts with nothing set."""
        self._functions.setdefault(depth, np.zeros(self._width, np.intp))[mask] = function
        for local in self._frames.setdefault((depth, function), {}):
            self._write((depth, function), local, 0, np.full((self._width, local.type.size), UNKNOWN), mask)

    def targets(
        self, instruction: Instruction, results: Sequence[Value], depth: int, mask: Mask
    ) -> list[tuple[int, Local, int]]:
        """Which of an instruction's results go into variables, and at which offsets."""
        if id(instruction) not in self._targets:
            function = self._known[self._key(depth, mask)[1]]
            names = writes_and_reads(instruction)[0]
            self._targets[id(instruction)] = [
                (position, local, offset)
                for position, (name, result) in enumerate(zip(names, results, strict=True))
                for local, offset in function.in_register(name, result.itemsize)
            ]
        return self._targets[id(instruction)]

    def assign(self, depth: int, local: Local, offset: int, values: NDArray[Any], mask: Mask) -> None:
        self._write(self._key(depth, mask), local, offset, _bytes(values), mask)

    def store(self, slot: int, offsets: NDArray[Any], values: NDArray[Any], mask: Mask) -> None:
        """A store to a local array, which may be a part of the frame of any call that has yet to return."""
        depth, number = divmod(slot - LOCAL_SLOTS.start, LOCALS_PER_DEPTH)
        key = self._key(depth, mask)
        function = self._known[key[1]]
        if number in function.frame_parts:
            for offset in set(offsets[mask].tolist()):
                for local, start in function.in_frame(function.frame_parts[number] + offset, values.itemsize):
                    self._write(key, local, start, _bytes(values), mask & (offsets == offset))

    def _write(self, key: tuple[int, int], local: Local, start: int, data: NDArray[Any], mask: Mask) -> None:
        size, frame = local.type.size, self._frames[key]
        if size > MAX_BYTES_ACROSS_WARP:
            if size > MAX_VARIABLE_BYTES or not mask[self._lane]:
                return
            data, mask = data[self._lane][None], mask[self._lane][None]
        rows = frame[local].copy() if local in frame else np.full((len(mask), size), UNKNOWN, np.int16)
        first, end = max(start, 0), min(start + data.shape[1], size)
        np.copyto(rows[:, first:end], data[:, first - start : end - start], where=mask[:, None])
        self._frames[key] = {**frame, local: rows}


def _bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    return np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1)


class Stepper(Observer):
    """Keeps at most `most` steps: the first half of that number, and the last."""

    def __init__(self, replay: Replay, block: int, thread: int, most: int) -> None:
        self._replay, self._block, self._lane = replay, block, thread % WARP
        first = thread - self._lane
        self._columns = slice(first, min(first + WARP, replay.job.threads))
        self._variables = _Variables(replay, self._lane, self._columns.stop - first)
        self._early: list[Step] = []
        self._late: deque[Step] = deque(maxlen=most - most // 2)
        self._most = most
        self._lanes: Lanes | None = None
        self._mask: Mask | None = None
        self._step: Step | None = None
        #: The present step's depth of calls, and the instructions that it has run.
        self._depth = 0
        self._ran: set[int] = set()
        #: No other lane of the warp has begun another line since this thread last ran.
        self._together = False
        #: The access that is being checked.
        self._attempt: Moved | None = None
        self._fault = replay.fault if fault_place(replay) == (block, thread) else None
        #: The first step to make the access that the fault names, and its variables just then.
        self._first_match: tuple[Step, Frame] | None = None
        self.at_fault: Step | None = None

    @property
    def steps(self) -> list[Step]:
        return [*self._early, *self._late]

    def _warp(self, at: Cursor, value: Value) -> NDArray[Any]:
        if not value.ndim:
            return np.full(self._columns.stop - self._columns.start, value)
        row = value[(self._block - at.first_block) % len(value)]
        return spread(row[None], (1, at.shape[1]))[0, self._columns]

    def _active(self, at: Cursor, lanes: Lanes) -> Mask | None:
        """The warp's members of `lanes`, or None if it has none."""
        if lanes is not self._lanes:
            self._lanes, self._mask = lanes, None
            if 0 <= self._block - at.first_block < at.shape[0]:
                mask = self._warp(at, np.True_ if lanes.mask is None else lanes.mask)
                self._mask = mask if mask.any() else None
        return self._mask

    def _begin(self, line: int, depth: int, mask: Mask) -> Step:
        number = self._step.number + 1 if self._step else 1
        step = self._step = Step(number, line, self._replay, self._lane, mask, self._variables.frame(depth))
        (self._early if number <= self._most // 2 else self._late).append(step)
        self._depth, self._ran = depth, set()
        return step

    def _reach(self, line: int, depth: int, mask: Mask, instruction: Instruction | None = None) -> None:
        """Begins a step on a new line, or when a loop within one line comes round."""
        step = self._step
        moved_on = step is None or (line, depth) != (step.line, self._depth)
        if not mask[self._lane]:
            self._together &= not (line and moved_on)
            return
        self._together = True
        if not line:
            return
        if step is None or moved_on or id(instruction) in self._ran:
            if not code_on(self._replay.job.source, line).strip("{} \t"):
                return
            step = self._begin(line, depth, mask)
        if mask is not step.active:
            step.active = step.active | mask
        if instruction:
            self._ran.add(id(instruction))
            step.branches |= instruction.opcode == "bra" and "predicate" not in instruction.modifiers

    def _catch_up(self) -> None:
        if self._step and self._together:
            self._step.frame = self._variables.frame(self._depth)

    def computed(self, at: Cursor, instruction: Instruction, results: Sequence[Value]) -> None:
        if (mask := self._active(at, at.lanes)) is None or instruction.opcode == "ret":
            return
        if instruction.opcode == "take arguments":
            function = instruction.operands[-1]
            assert isinstance(function, Imm)
            self._variables.enter(at.depth, int(function.value), mask)
        self._reach(instruction.line, at.depth, mask, instruction)
        if results:
            for position, local, offset in self._variables.targets(instruction, results, at.depth, mask):
                self._variables.assign(at.depth, local, offset, self._warp(at, results[position]), mask)
                if self._step and mask[self._lane] and self._comes_round(self._step, local):
                    self._begin(self._step.line, self._depth, mask)
                self._catch_up()

    def _comes_round(self, step: Step, local: Local) -> bool:
        """Whether a `for` that is all on one line has just moved its counter on, after a trip."""
        if not step.branches or local not in step.frame:
            return False
        if local.name not in words_in(loop_increment(code_on(self._replay.job.source, step.line))):
            return False
        before, after = step.frame[local], self._variables.frame(self._depth)[local]
        return bool((before != after)[self._lane % len(before)].any())

    def attempted(self, at: Cursor, access: Access, kind: int) -> None:
        if (mask := self._active(at, access.lanes)) is None:
            return
        in_library = access.line == at.calling_line
        self._reach(0 if in_library else access.line, at.depth, mask)
        layout, step, fault = access.region.layout, self._step, self._fault
        if step is None or not mask[self._lane]:
            return
        index = int(self._warp(at, access.offset)[self._lane]) // layout.dtype.itemsize
        touched = range(index, index + max(1, access.width // layout.dtype.itemsize))
        if fault and (fault.line, fault.array) == (access.line, layout.name) and fault.index in touched:
            self._first_match = self._first_match or (step, step.frame)
        is_listed = layout.name and layout.space not in ("local", "param")
        if is_listed and len(step.accesses) < _MAX_ACCESSES_PER_STEP:
            self._attempt = Moved(layout.name, index, kind, None)

    def moved(self, at: Cursor, access: Access, kind: int, values: Sequence[Value]) -> None:
        if (mask := self._active(at, access.lanes)) is None:
            return
        region, attempt = access.region, self._attempt
        if region.layout.space == "local" and kind == WRITE:
            offsets = self._warp(at, access.offset)
            for k, value in enumerate(values):
                slot, start = region.origin >> SLOT_BITS, offsets + k * value.itemsize
                self._variables.store(slot, start, self._warp(at, value), mask)
            self._catch_up()
        elif attempt and self._step:
            raw = b"".join(self._warp(at, value)[self._lane].tobytes() for value in values)
            self._step.accesses += _elements(attempt, raw, region.layout.dtype)
            self._attempt = None

    def finish(self, stopped_by: KernelFault | None) -> None:
        """Marks the step of the launch's fault, if it is this thread's, and goes back to that moment."""
        step, fault = self._step, self._fault
        if step and self._attempt:
            step.accesses.append(self._attempt)
        if step is None or fault is None:
            return
        if stopped_by and fault.line and (stopped_by.kind, stopped_by.line) == (fault.kind, fault.line):
            if step.line != fault.line:
                step = self._begin(fault.line, self._depth, step.active)
        elif self._first_match:
            step, frame = self._first_match
            step.frame = frame
        elif on_the_line := [each for each in self.steps if each.line == fault.line]:
            step = on_the_line[-1 if fault.kind == "timeout" else 0]
        else:
            return
        step.faulted, self.at_fault = True, step


def _elements(first: Moved, raw: bytes, dtype: np.dtype[Any]) -> list[Moved]:
    """What one access moved. Bytes that hold some other type, as in an array of structs, are shown in hex."""
    size = dtype.itemsize
    if len(raw) < size or size == 1 < len(raw):
        return [replace(first, value=f"0x{raw[::-1].hex()}")]
    return [
        replace(first, index=first.index + k, value=scalar(raw[k * size : (k + 1) * size], dtype))
        for k in range(len(raw) // size)
    ]


def fault_place(replay: Replay) -> tuple[int, int] | None:
    """The numbers of the block and the thread that the launch's fault names."""
    fault, job = replay.fault, replay.job
    if fault is None or fault.block is None or fault.thread is None:
        return None
    return number_of(fault.block, job.grid), number_of(fault.thread, job.block)


@dataclass
class Walk:
    """A thread's way through the kernel."""

    steps: list[Step]
    at_fault: Step | None
    #: Why it ends before the thread does: a fault in its block, or the limit on a replay's length.
    stopped_by: KernelFault | None
    cut_short: bool


def walk(
    replay: Replay, block: int, thread: int, most: int = MAX_STEPS_KEPT, effort: int = FULL_EFFORT
) -> Walk:
    replayed = replay.run(lambda: Stepper(replay, block, thread, most), block, effort)
    stepper = replayed.observer
    stepper.finish(replayed.fault)
    return Walk(stepper.steps, stepper.at_fault, replayed.fault, replayed.cut_short)
