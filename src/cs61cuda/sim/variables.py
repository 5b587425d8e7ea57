"""Prepares a function for replay, so that an observer can follow the source's variables and its calls.

clang keeps each variable in the stack frame, which `lowering` has cut into registers and local arrays. NVRTC
moves a scalar from register to register, and says between which labels it is in each. That holds only in
straight-line code, so here each of those moves is copied into a register that stands for the variable alone.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from cs61cuda.ptx import Function, Imm, Instruction, Module, Reg, Sym, Vec
from cs61cuda.ptx.dwarf import Location, Span
from cs61cuda.ptx.locals import Local, Locals
from cs61cuda.sim.flow import writes_and_reads
from cs61cuda.sim.lowering import FRAME, FRAME_CELL, Lowered
from cs61cuda.sim.spelling import code_on, flags_assigned, words_in

_JUMPS = {"return", "break", "continue", "goto"}
_OWN_REGISTER = re.compile(r"variable (\d+) ")


@dataclass
class FunctionVariables:
    locals: list[Local]
    #: As in Lowered.
    frame_parts: dict[int, int]

    def in_frame(self, start: int, size: int) -> Iterator[tuple[Local, int]]:
        """The variables that overlap those bytes of the frame, each with where the bytes start in it."""
        for local in self.locals:
            place = local.spans[0].place if local.spans else None
            if not isinstance(place, Location) or not place.symbol.startswith(FRAME):
                continue
            if -size < start - place.offset < local.type.size:
                yield local, start - place.offset

    def in_register(self, name: str, size: int) -> list[tuple[Local, int]]:
        """The same for a register of so many bytes."""
        if own := _OWN_REGISTER.match(name):
            return [(self.locals[int(own[1])], 0)]
        cell, _, offset = name.partition("+")
        return list(self.in_frame(int(offset), size)) if cell == FRAME_CELL and offset else []


class SourceVariables:
    """`functions` is by the number that each function's first instruction, "take arguments", gives."""

    def __init__(self, module: Module, source: str) -> None:
        self._module, self._source, self._locals = module, source, Locals(module)
        self.functions: list[FunctionVariables] = []

    def add(self, function: Function, lowered: Lowered) -> None:
        """Rewrites `lowered`. The instructions that it adds change nothing that the kernel can see."""
        variables = self._locals.of(function)
        copies = _Copies(variables, lowered, self._source)
        params = Vec(tuple(lowered.params))
        code = [Instruction("take arguments", (), (params, params, Imm(len(self.functions))))]
        code += copies.constants()
        for instruction in lowered.code:
            code += [*self._before(instruction), instruction, *self._after(instruction)]
            code += copies.after(instruction)
        lowered.code = code
        self.functions.append(FunctionVariables(variables, lowered.frame_parts))

    def _before(self, instruction: Instruction) -> Iterator[Instruction]:
        """A line that only jumps leaves no instruction behind, but is a step all the same."""
        jumps = instruction.opcode in ("bra", "ret") and not instruction.guard
        if jumps and _JUMPS.intersection(words_in(code_on(self._source, instruction.line))):
            yield Instruction("begin line", line=instruction.line)

    def _after(self, instruction: Instruction) -> Iterator[Instruction]:
        match instruction.opcode, instruction.operands:
            case "call", (Vec() as results, target, *_):
                called = self._module.functions.get(target.name) if isinstance(target, Sym) else None
                if called is None or called.text is not None:
                    yield Instruction("take results", (), (results, results), guard=instruction.guard)


class _Copies:
    """Goes through a function in the order of its text, and says what to copy after each instruction."""

    def __init__(self, variables: list[Local], lowered: Lowered, source: str) -> None:
        self._registers = lowered.registers
        #: Each as a variable's number and one of its spans.
        self._spans = [(number, span) for number, each in enumerate(variables) for span in each.spans]
        self._spans += _unplaced_flags(variables, lowered.code, source)
        self._open = [(number, span) for number, span in self._spans if span.start is None]

    def constants(self) -> list[Instruction]:
        return [self._copy(number, span.place) for number, span in self._open if isinstance(span.place, int)]

    def after(self, instruction: Instruction) -> list[Instruction]:
        if instruction.opcode == "label":
            due = [(number, span) for number, span in self._spans if span.start == instruction.label]
            self._open = [(number, span) for number, span in self._open if span.end != instruction.label]
            self._open += due
        else:
            written = writes_and_reads(instruction)[0]
            due = [(number, span) for number, span in self._open if span.place in written]
        return [
            replace(self._copy(number, span.place), guard=instruction.guard)
            for number, span in due
            if isinstance(span.place, int) or (isinstance(span.place, str) and span.place in self._registers)
        ]

    def _copy(self, number: int, place: str | int) -> Instruction:
        kind = "b64" if isinstance(place, int) else self._registers[place]
        own = Reg(f"variable {number} {kind}")
        self._registers[own.name] = kind
        return Instruction("mov", (kind,), (own, Imm(place) if isinstance(place, int) else Reg(place)))


def _unplaced_flags(variables: list[Local], code: list[Instruction], source: str) -> list[tuple[int, Span]]:
    """NVRTC gives no place for a bool that is set from a comparison. It is the line's `selp d, 1, 0, p`."""
    selected = defaultdict(list)
    for instruction in code:
        match instruction.mnemonic, instruction.operands:
            case "selp.u16", (Reg(name=name), Imm(value=1), Imm(value=0), _):
                selected[instruction.line].append(name)
    flags = {
        number: local
        for number, local in enumerate(variables)
        if not local.spans and local.type.name.endswith("bool")
    }
    spans, unsure = [], set()
    for line in sorted({line for local in flags.values() for line in local.lines}):
        names = flags_assigned(code_on(source, line))
        assigned = [
            n for name in names for n, flag in flags.items() if flag.name == name and line in flag.lines
        ]
        if len(assigned) == len(selected[line]):
            spans += [(number, Span(name)) for number, name in zip(assigned, selected[line], strict=True)]
        else:
            unsure.update(assigned)
    return [(number, span) for number, span in spans if number not in unsure]
