"""Decodes a basic block. An instruction that is not implemented is refused only if it is reached."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from cs61cuda.errors import CourseError
from cs61cuda.ptx import Instruction, Reg, Sym, items_of
from cs61cuda.sim import faults
from cs61cuda.sim.affine import values_of
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.flow import SYNCHRONISING, Node, writes_and_reads
from cs61cuda.sim.isa.decoder import (
    FLOAT_TYPES,
    HANDLERS,
    PRED,
    U32,
    U64,
    Decoder,
    Frame,
    NotImplementedFormError,
    Op,
    Reader,
    Scope,
    Writer,
    bits_of,
)
from cs61cuda.sim.isa.library import external_call
from cs61cuda.sim.memory import UNSET_WORD, filler

#: Types that PTX has and the simulator lacks, such as e4m3x2 and b128.
_OTHER_TYPE = re.compile(r"(?:[bsuf]|bf)\d+(?:x\d)?|u?e\dm\d(?:x\d)?")


@dataclass
class Code:
    ops: list[Op] = field(default_factory=list)
    #: "block" or "warp" if the block starts with an instruction that waits for other threads.
    waits_for: str | None = None
    #: For "warp": the lanes that the instruction names.
    members: Reader | None = None
    #: "fall", "bra", "brx", "call", "ret" or "exit".
    ending: str = "fall"
    #: The condition of "bra", the index of "brx", or the function's address for "call".
    selector: Reader | None = None
    #: What "call" passes or "ret" gives back, and where the results of "call" go.
    values: list[Reader] = field(default_factory=list)
    results: list[Writer] = field(default_factory=list)


def _refusal(instruction: Instruction, error: Exception) -> Op:
    """A handler raises NotImplementedFormError on purpose. Anything else that it raises is our own bug."""
    name = f"the instruction {instruction.mnemonic}"

    def refuse(frame: Frame, batch: Batch) -> None:
        if isinstance(error, NotImplementedFormError):
            raise faults.unsupported(batch, instruction.line, str(error) or name)
        raise faults.our_bug(batch, instruction.line, name, error) from error

    return refuse


def _unset_check(d: Decoder, name: str) -> Op:
    bits = bits_of(d.register_dtype(Reg(name)))
    slot, unset, line = d.scope.slots[name], filler(UNSET_WORD, bits), d.line

    def check(frame: Frame, batch: Batch) -> None:
        if batch.run.looks_for_unset("variables") and (
            lanes := batch.lanes.where(values_of(frame[slot]).view(bits) == unset)
        ):
            batch.run.note_unset_read("variables", lambda: faults.unset_variable(batch, line, lanes))

    return check


def _decode(d: Decoder) -> Op:
    family = "float" if FLOAT_TYPES.intersection(d.types) else "int"
    handler = HANDLERS.get((d.opcode, family)) or HANDLERS.get((d.opcode, "any"))
    if handler is None or any(map(_OTHER_TYPE.fullmatch, d.modifiers)):
        raise NotImplementedFormError
    op = handler(d)
    if d.modifiers:
        raise NotImplementedFormError
    return op


def _decode_ending(d: Decoder, guard: Reg | None, code: Code) -> None:
    if d.opcode == "bra" and guard:
        code.selector = d.reader(guard, PRED)
    elif d.opcode == "brx":
        code.selector = d.reader(d.operands[0], U32)
    elif d.opcode == "ret":
        code.values = [d.reader(item, d.register_dtype(item)) for item in d.operands]
    elif d.opcode == "call":
        results, target, arguments = d.operands
        if isinstance(target, Sym) and d.scope.functions[target.name].text is None:
            code.ops.append(external_call(d, target.name))
            return
        code.selector = d.reader(target, U64)
        code.values = [d.reader(item, d.register_dtype(item)) for item in items_of(arguments)]
        code.results = [d.writer(item, d.register_dtype(item)) for item in items_of(results)]
    code.ending = d.opcode


def _show(instruction: Instruction, written: list[str], scope: Scope) -> Op:
    slots = [scope.slots[name] for name in written]

    def show(frame: Frame, batch: Batch) -> None:
        results = [frame[slot] for slot in slots]
        for observer in batch.observers:
            observer.computed(batch, instruction, results)

    return show


def decode_block(node: Node, scope: Scope) -> Code:
    code = Code()
    for instruction in node.instructions:
        d = Decoder(instruction, scope)
        try:
            if scope.maybe_unset and instruction.opcode not in ("mov", "insert field"):
                unset = scope.maybe_unset.intersection(writes_and_reads(instruction)[1])
                code.ops += [_unset_check(d, name) for name in sorted(unset)]
            if instruction is node.ending:
                _decode_ending(d, instruction.guard, code)
            else:
                code.ops.append(_decode(d))
            if scope.for_replay:
                written = writes_and_reads(instruction)[0] if code.ending == "fall" else []
                code.ops.append(_show(instruction, written, scope))
            if instruction.opcode in SYNCHRONISING:
                whole_block = instruction.opcode in ("bar", "barrier") and "warp" not in instruction.modifiers
                code.members = None if whole_block else d.reader(instruction.operands[-1], U32)
                code.waits_for = "block" if whole_block else "warp"
        except CourseError:
            raise
        except Exception as error:
            code.ops.append(_refusal(instruction, error))
            break
    return code
