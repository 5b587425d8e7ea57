"""Adds a check to each access such as `tile[y][j]`, whose `j` may leave its row and stay in the array.

A debug build adds one scaled term to the array's address for each subscript, so they can be read back
from the code. Where the code or the source leaves any doubt, there is no check.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from cs61cuda.ptx import Addr, Imm, Instruction, Operand, Reg, Sym, Vec
from cs61cuda.sim.flow import writes_and_reads
from cs61cuda.sim.memory import Layout
from cs61cuda.sim.spelling import code_on, may_hold_constant, uses_of

#: Gives the layout of a local array by its number, or of any other by its PTX name.
Layouts = Callable[[str | int], Layout | None]

_KINDS = {"ld": "read", "st": "write"}


@dataclass
class _Address:
    layout: Layout
    constant: int = 0
    #: Each register, with the bytes that one step of it moves.
    terms: list[tuple[Operand, int]] = field(default_factory=list)


class _Reader:
    def __init__(self, code: list[Instruction], layouts: Layouts) -> None:
        written = [(name, each) for each in code for name in writes_and_reads(each)[0]]
        counts = Counter(name for name, _ in written)
        self._definitions = {Reg(name): each for name, each in written if counts[name] == 1}
        self._layouts = layouts

    def _definition(self, operand: Operand) -> Instruction:
        return (
            self._definitions.get(operand, Instruction("")) if isinstance(operand, Reg) else Instruction("")
        )

    def _term(self, operand: Operand) -> tuple[Operand, int]:
        made = self._definition(operand)
        match made.opcode, made.operands:
            case "shl", (_, index, Imm(value=int(shift))):
                return index, 1 << shift
            case "mul", (_, index, Imm(value=int(scale))):
                return index, scale
        return operand, 1

    def address(self, operand: Operand, line: int, sums_left: int = 8) -> _Address | None:
        """None unless it is an array's address, plus what was added to that on this line."""
        made = self._definition(operand)
        match made.opcode, made.operands:
            case ("mov", (_, Sym(name=key, offset=0))) | ("local address", (_, Imm(value=int(key)))):
                layout = self._layouts(key)
                return _Address(layout) if layout and len(layout.shape) > 1 else None
            case ("cvta", (_, base)) | ("add", (_, base, Imm(value=0))):
                return self.address(base, line, sums_left)
        if made.line != line or not sums_left:
            return None
        match made.opcode, made.operands:
            case "mad", (_, index, Imm(value=int(scale)), base):
                if found := self.address(base, line, sums_left - 1):
                    found.terms.append((index, scale))
                return found
            case "add" | "or", (_, first, second):
                for base, added in ((first, second), (second, first)):
                    if found := self.address(base, line, sums_left - 1):
                        if isinstance(added, Imm):
                            found.constant += int(added.value)
                        else:
                            found.terms.append(self._term(added))
                        return found
        return None


def _subscripts(address: _Address, text: str) -> tuple[list[Operand], list[int]] | None:
    """Each subscript, as a register (or 0) and a constant to add to it."""
    shape, uses = address.layout.shape, uses_of(address.layout.name, text)
    if (
        not uses
        or not all(shape)
        or any(use.address_taken or len(use.subscripts) != len(shape) for use in uses)
    ):
        return None
    strides = [address.layout.size // math.prod(shape[: at + 1]) for at in range(len(shape))]
    scaled = {scale: index for index, scale in address.terms}
    if (
        len(scaled) < len(address.terms)
        or not scaled.keys() <= set(strides)
        or len(set(strides)) < len(shape)
    ):
        return None
    constants = [0] * len(shape)
    if rest := address.constant - address.constant % strides[-1]:  # less a member's place in its struct
        # The compiler may have moved a part of one subscript into the address's constant.
        open_to_it = (
            at
            for at, stride in enumerate(strides)
            if stride not in scaled or any(may_hold_constant(use.subscripts[at]) for use in uses)
        )
        if (at := next(open_to_it, None)) is None or rest % strides[at]:
            return None
        constants[at] = rest // strides[at]
    if not any(constants[:-1]) and not scaled.keys() & strides[:-1]:
        return None  # `tile[0][i]` is a common way to go through a whole array
    return [scaled.get(stride, Imm(0)) for stride in strides], constants


def check_subscripts(code: list[Instruction], source: str, layouts: Layouts) -> list[Instruction]:
    """The code with "check subscripts" before each load and store that can have one."""
    reader, checked = _Reader(code, layouts), []
    for instruction in code:
        place = next((each for each in instruction.operands if isinstance(each, Addr)), None)
        address = place and instruction.opcode in _KINDS and reader.address(place.base, instruction.line)
        if place and address and not instruction.guard:
            address.constant += place.offset
            if found := _subscripts(address, code_on(source, instruction.line)):
                numbers = (Vec(tuple(map(Imm, each))) for each in (found[1], address.layout.shape))
                operands: tuple[Operand, ...] = (place, Vec(tuple(found[0])), *numbers)
                checked.append(
                    Instruction("check subscripts", (_KINDS[instruction.opcode],), operands, instruction.line)
                )
        checked.append(instruction)
    return checked
