"""Follows a value back along a tape, to the input elements that it was made from.

Only values are followed: not addresses, and not the tests that chose a way through the code. Chains are far
longer than Python's stack is deep, so methods are generators: each yields a question, and is sent the answer.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cs61cuda.ptx import TYPE_BYTES, Imm, Instruction, Operand, Reg, Vec, items_of
from cs61cuda.sim.flow import writes_and_reads
from cs61cuda.sim.heap import Heap
from cs61cuda.sim.isa.decoder import U32, DType, constant, dtype_of
from cs61cuda.sim.isa.warp import shuffle_sources
from cs61cuda.sim.lanes import WARP
from cs61cuda.sim.memory import Layout, Region
from cs61cuda.sim.replay import expression
from cs61cuda.sim.replay.expression import Element, Expression, function_of, product, weighted_sum
from cs61cuda.sim.replay.search import Answer, Question, Search, as_number, halves_of, joined
from cs61cuda.sim.replay.tape import Event, Tape, too_large
from cs61cuda.sim.replay.tensor_origins import TENSOR_OPCODES, TensorOrigins
from cs61cuda.sim.report import ATOMIC

MAX_QUESTIONS = 200_000

#: The bytes of a register that matter. Compilers move two floats in one register of 8 bytes.
_WHOLE = range(8)
_MOVES = frozenset({"mov", "extract field", "insert field", "take arguments", "take results", "ld", "ldu"})
_ALSO_BY_BYTE = frozenset({"shfl", "selp", "cvt", "shl", "shr", "or", *TENSOR_OPCODES})
_ARITHMETIC = frozenset({"add", "sub", "neg", "mul", "fma", "mad", "div"})


@dataclass(frozen=True)
class Loss:
    """A conversion that changed a value by more than a float's rounding."""

    event: Event
    line: int
    before: float
    after: float


@dataclass(frozen=True)
class PrivateRead:
    """A read of a shared or local array. `store` is None if nothing had written the element."""

    event: Event
    layout: Layout
    offset: int
    store: Event | None


def _types(instruction: Instruction) -> list[str]:
    return [name for name in instruction.modifiers if name in TYPE_BYTES]


def _within(wanted: range, start: int, size: int) -> range:
    """The wanted bytes that lie in a part of that size, counted from the part's start."""
    return range(max(wanted.start - start, 0), min(wanted.stop - start, size))


class Origins:
    """`heap` is memory before the launch. The other attributes gather what the searches came across."""

    def __init__(self, tape: Tape, heap: Heap) -> None:
        self.tape, self._heap = tape, heap
        self.losses: list[Loss] = []
        self.private_reads: list[PrivateRead] = []
        self.used_shuffles = False
        self.layouts: dict[str, Layout] = {}
        self._inputs: dict[Element, Expression] = {}
        self._answers: dict[Question, Answer] = {}

    def of_element(self, region: Region, index: int) -> Answer:
        """What an element of a global array holds at the tape's end."""
        size = region.layout.dtype.itemsize
        end = Event(len(self.tape.entries), 0)
        stack: list[tuple[Question, Search]] = [((), self._memory(end, region, index * size, size))]
        answer: Answer = None
        while stack:
            try:
                question = stack[-1][1].send(answer)
            except StopIteration as done:
                answer = self._answers[stack.pop()[0]] = done.value
                continue
            answer = self._answers.get(question)
            if question not in self._answers:
                if len(self._answers) + len(stack) > MAX_QUESTIONS:
                    raise too_large()
                method: Callable[..., Search] = question[0]
                stack.append((question, method(self, *question[1:])))
        return answer

    # Registers

    def _setting(self, event: Event, operand: Operand) -> tuple[Event, int] | None:
        """Where a register that `event` reads was set, and which of that instruction's results it was."""
        if not isinstance(operand, Reg):
            return None
        found = self.tape.latest(operand.name, self.tape.entries[event.time].depth, event)
        return found and (found, self.tape.written(self._instruction(found)).index(operand.name))

    def _instruction(self, event: Event) -> Instruction:
        return self.tape.entries[event.time].instruction

    def _bits(self, event: Event, operand: Operand, dtype: DType = U32) -> Any:
        if setting := self._setting(event, operand):
            return self._result_bits(*setting)
        if isinstance(operand, Imm) and isinstance(operand.value, float):
            return dtype.type(operand.value)
        return constant(int(operand.value) if isinstance(operand, Imm) else 0, dtype)

    def _result_bits(self, event: Event, position: int = 0) -> Any:
        return self.tape.of_thread(self.tape.entries[event.time].results[position], event)

    def _read(self, event: Event, operand: Operand, wanted: range = _WHOLE) -> Search:
        setting = self._setting(event, operand)
        if setting is None or not (wanted := _within(wanted, 0, self._result_bits(*setting).itemsize)):
            return None
        opcode = self._instruction(setting[0]).opcode
        by_byte = opcode in _MOVES or opcode in _ALSO_BY_BYTE
        return (yield (Origins._result, *setting, wanted if by_byte else _WHOLE))

    def _number(
        self, event: Event, operand: Operand, kind: str
    ) -> Generator[Question, Answer, expression.Operand]:
        found = yield from self._read(event, operand)
        return found or as_number(self._bits(event, operand, dtype_of(kind)), kind)

    def _result(self, event: Event, position: int, wanted: range) -> Search:
        instruction = self._instruction(event)
        opcode, operands = instruction.opcode, instruction.operands
        is_part = len(wanted) < self._result_bits(event, position).itemsize
        if opcode in ("ld", "ldu", "atom"):
            return (yield from self._load(event, position, wanted))
        if opcode in ("take arguments", "take results"):
            return (yield from self._passed(event, position, wanted))
        if opcode in _MOVES or (is_part and opcode in ("shl", "shr", "or")):
            parts = []
            for operand, its_bytes in self._parts(event, position, wanted):
                parts.append((yield from self._read(event, operand, its_bytes)))
            return joined(parts)
        if opcode == "shfl":
            return None if position else (yield from self._shuffled(event, wanted))
        if opcode in TENSOR_OPCODES:
            tensor = TensorOrigins(self.tape, self._read, self._memory, self._bits)
            return (yield from tensor.of_result(event, position, wanted))
        if opcode == "cvt" and len(operands) == 3 and _types(instruction)[-1] == "f32":  # to a pair
            halves = []
            for half in halves_of(wanted):
                halves.append((yield from self._read(event, operands[2 - half])))
            return joined(halves)
        if opcode == "selp" and not all(isinstance(each, Imm) for each in operands[1:3]):
            return (
                yield from self._read(event, operands[1 if self._bits(event, operands[3]) else 2], wanted)
            )
        if opcode == "cvt" and len(operands) == 2:
            return (yield from self._converted(event, wanted))
        if opcode in _ARITHMETIC and not {"hi", "cc", "sat", "f16x2", "bf16x2"} & {*instruction.modifiers}:
            return (yield from self._arithmetic(event))
        return (yield from self._other(event, position))

    def _parts(self, event: Event, position: int, wanted: range) -> list[tuple[Operand, range]]:
        """For an instruction that only moves bytes about: which of them it takes from each operand."""
        instruction = self._instruction(event)
        size = TYPE_BYTES[_types(instruction)[0]]
        match instruction.opcode, instruction.operands:
            case "mov", (_, Vec(items=items)):
                part = size // len(items)
                return [(item, _within(wanted, k * part, part)) for k, item in enumerate(items)]
            case "mov", (Vec(items=items), source):
                written = self.tape.written(instruction)[position]
                return [(source, _within(wanted, -items.index(Reg(written)) * (size // len(items)), size))]
            case "mov", (_, source):
                return [(source, _within(wanted, 0, size))]
            case "extract field", (_, cell, Imm(value=int(shift))):
                return [(cell, _within(_within(wanted, 0, size), -shift // 8, 8))]
            case "insert field", (_, cell, value, Imm(value=int(shift))):
                start = shift // 8
                below, above = _within(wanted, 0, start), range(max(wanted.start, start + size), wanted.stop)
                return [(cell, below), (value, _within(wanted, start, size)), (cell, above)]
            case "shl" | "shr" as opcode, (_, source, Imm(value=int(shift))) if shift % 8 == 0:
                return [(source, _within(wanted, shift // 8 if opcode == "shl" else -shift // 8, size))]
            case "or", (_, *sources):
                return [(source, wanted) for source in sources]
        return [(source, _WHOLE) for source in instruction.operands[1:]]

    def _passed(self, event: Event, position: int, wanted: range) -> Search:
        depth = self.tape.entries[event.time].depth
        is_argument = self._instruction(event).opcode == "take arguments"
        sender = self.tape.latest(*(("call", depth - 1) if is_argument else ("ret", depth + 1)), event)
        assert sender
        operands = self._instruction(sender).operands
        return (
            yield from self._read(
                sender, (items_of(operands[2]) if is_argument else operands)[position], wanted
            )
        )

    def _shuffled(self, event: Event, wanted: range) -> Search:
        entry, lane = self.tape.entries[event.time], event.thread % self.tape.threads % WARP
        _, value, step, control, *_ = entry.instruction.operands
        mode = next(name for name in entry.instruction.modifiers if name in ("up", "down", "bfly", "idx"))
        sources, _ = shuffle_sources(mode, self._bits(event, step), self._bits(event, control))
        partner = Event(event.time, event.thread - lane + int(sources[lane]))
        if partner.thread // self.tape.threads != event.thread // self.tape.threads:
            return None
        found = (yield from self._read(partner, value, wanted)) if self.tape.takes_part(partner) else None
        self.used_shuffles |= found is not None
        return found

    def _converted(self, event: Event, wanted: range) -> Search:
        entry = self.tape.entries[event.time]
        (target, source), operand = _types(entry.instruction), entry.instruction.operands[1]
        if target[0] in "us" and source[0] in "us":
            size = min(TYPE_BYTES[target], TYPE_BYTES[source])
            return (yield from self._read(event, operand, _within(wanted, 0, size)))
        if (found := (yield from self._read(event, operand))) is None:
            return None
        before = as_number(self._bits(event, operand, dtype_of(source)), source)
        after = as_number(self._result_bits(event), target)
        if target == source:  # floorf, a clamp and the like
            return function_of(after, [found])
        if abs(after - before) > abs(before) * np.finfo(np.float32).eps:
            self.losses.append(Loss(event, entry.line, before, after))
        return found

    def _arithmetic(self, event: Event) -> Search:
        instruction = self._instruction(event)
        opcode, kind = instruction.opcode, _types(instruction)[0]
        numbers = []
        for operand in instruction.operands[1:]:
            numbers.append((yield from self._number(event, operand, kind)))
        if not any(isinstance(number, Expression) for number in numbers):
            return None
        match opcode, numbers:
            case "add" | "sub", (a, b):
                return weighted_sum((1, a), (1 if opcode == "add" else -1, b))
            case "neg", (a,):
                return weighted_sum((-1, a))
            case "mul", (a, b):
                return product(a, b)
            case "fma" | "mad", (a, b, c):
                return weighted_sum((1, product(a, b)), (1, c))
            case "div", (a, float(b)) if b:
                return product(a, 1 / b)
        return function_of(as_number(self._result_bits(event), kind), numbers)

    def _other(self, event: Event, position: int) -> Search:
        """Any other instruction's result owes something to all that it reads, in each lane that it hears."""
        instruction, threads = self._instruction(event), self.tape.threads
        group = {"vote": WARP, "match": WARP, "redux": WARP, "bar": threads, "barrier": threads}
        size, within = group.get(instruction.opcode, 1), event.thread % threads
        first = event.thread - within % size
        parts = []
        for thread in range(first, min(first + size, event.thread - within + threads)):
            if self.tape.takes_part(member := Event(event.time, thread)):
                for name in writes_and_reads(instruction)[1]:
                    parts.append((yield from self._read(member, Reg(name))))
        if not (operands := list(filter(None, parts))):
            return None
        bits = self._result_bits(event, position)
        # A call with no body is to the maths library.
        kinds = ["f32", "f64"] if instruction.opcode == "call" else _types(instruction)
        kind = next((kind for kind in kinds if TYPE_BYTES[kind] == bits.itemsize), None)
        return function_of(as_number(bits, kind) if kind else bits.item(), operands)

    # Memory

    def _load(self, event: Event, position: int, wanted: range) -> Search:
        instruction = self._instruction(event)
        size = TYPE_BYTES[_types(instruction)[0]]
        move = self.tape.move_of(event, reading=instruction.opcode != "atom")
        if move is None or not (wanted := _within(wanted, 0, size)):
            return None
        item = items_of(instruction.operands[0]).index(Reg(self.tape.written(instruction)[position]))
        start = int(self.tape.of_thread(move.access.offset, event)) + item * size + wanted.start
        return (yield from self._memory(event, move.access.region, start, len(wanted)))

    def _memory(self, event: Event, region: Region, start: int, size: int) -> Search:
        """So many bytes of an array, as they were just before `event`."""
        layout, parts, end = region.layout, [], start + size
        while start < end and layout.space != "param":
            stop = min(end, start - start % layout.dtype.itemsize + layout.dtype.itemsize)
            store = self.tape.last_store(region, start, event)
            if layout.space in ("shared", "local"):
                self.private_reads.append(PrivateRead(event, layout, start, store))
            if store:
                parts.append((yield (Origins._stored, store, range(start, stop))))
            elif layout.space in ("global", "constant") and layout.name:
                parts.append(self._input(region, start // layout.dtype.itemsize))
            start = stop
        return joined(parts)

    def _input(self, region: Region, index: int) -> Expression:
        layout = self.layouts.setdefault(region.layout.name, region.layout)
        if (element := (layout.name, index)) not in self._inputs:
            value = self._heap.region_at(region.origin).data[0].view(layout.dtype)[index].item()
            self._inputs[element] = Expression("input", value, element=element)
        return self._inputs[element]

    def _stored(self, event: Event, offsets: range) -> Search:
        """What a store, an asynchronous copy or an atomic left in those bytes of its array."""
        instruction, move = self._instruction(event), self.tape.move_of(event, reading=False)
        assert move
        start = int(self.tape.of_thread(move.access.offset, event))
        wanted = _within(offsets, start, move.access.width)
        if move.kind == ATOMIC:
            return (yield (Origins._updated, event))
        if instruction.opcode == "cp":
            source = self.tape.move_of(event, reading=True)
            if source is None or not (wanted := _within(wanted, 0, source.access.width)):
                return None
            start = int(self.tape.of_thread(source.access.offset, event)) + wanted.start
            return (yield from self._memory(event, source.access.region, start, len(wanted)))
        size, parts = TYPE_BYTES[_types(instruction)[0]], []
        for k, item in enumerate(items_of(instruction.operands[1])):
            parts.append((yield from self._read(event, item, _within(wanted, k * size, size))))
        return joined(parts)

    def _updated(self, event: Event) -> Search:
        instruction, move = self._instruction(event), self.tape.move_of(event, reading=False)
        assert move
        kind, start = _types(instruction)[0], int(self.tape.of_thread(move.access.offset, event))
        given = yield from self._number(event, instruction.operands[-1], kind)
        found = as_number(self.tape.of_thread(move.values[0], event), kind)
        compares = "cas" in instruction.modifiers
        expected = as_number(self._bits(event, instruction.operands[-2], dtype_of(kind)), kind)
        if "exch" in instruction.modifiers or (compares and found == expected):
            return given if isinstance(given, Expression) else None
        old = yield from self._memory(event, move.access.region, start, move.access.width)
        if compares or not (old or isinstance(given, Expression)):
            return old
        if "add" in instruction.modifiers:
            return weighted_sum((1, old or found), (1, given))
        return function_of(np.nan, [old or found, given])
