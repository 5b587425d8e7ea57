"""What every instruction's implementation is built from: modifiers, operand readers and result writers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from cs61cuda.ptx import TYPE_BYTES, Addr, Function, Imm, Instruction, Operand, Reg, Sym
from cs61cuda.sim.affine import Affine, is_linear, values_of
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.lanes import Value

Frame = list[Value]
#: Runs one instruction for the batch's active lanes. It may leave anything in the others' registers.
Op = Callable[[Frame, Batch], None]
Reader = Callable[[Frame], Value]
Writer = Callable[[Frame, Value], None]
Handler = Callable[["Decoder"], Op]
DType = np.dtype[Any]

FLOAT_TYPES = frozenset({"f16", "bf16", "f16x2", "bf16x2", "f32", "f64"})
#: By opcode and by family: "float", "int" or "any".
HANDLERS: dict[tuple[str, str], Handler] = {}


class NotImplementedFormError(Exception):
    """The opcode is known, but not with these modifiers or operands."""


def instruction(*opcodes: str, family: str = "any") -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update({(opcode, family): handler for opcode in opcodes})
        return handler

    return register


def dtype_of(kind: str) -> DType:
    """The NumPy type for a PTX type. Types that NumPy lacks are handled as their bits."""
    if kind == "pred":
        return np.dtype(bool)
    letter = "f" if kind in ("f16", "f32", "f64") else "i" if kind[0] == "s" else "u"
    return np.dtype(f"{letter}{TYPE_BYTES[kind]}")


def bits_of(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


def storage(kind: str) -> DType:
    """How a register of a declared type is kept."""
    dtype = dtype_of(kind)
    return bits_of(dtype) if dtype.kind == "i" else dtype


def constant(number: int, dtype: DType) -> Value:
    """A scalar with the number's low bits."""
    return bits_of(dtype).type(number % (1 << 8 * dtype.itemsize)).view(dtype)


def _reinterpreter(source: DType, target: DType) -> Callable[[Value], Value]:
    """`value.view(target)`. For a scalar, a trip through memory is several times as fast as that method."""
    as_source, scalar = np.empty(1, source), source.type
    as_target = as_source.view(target)

    def reinterpret(value: Value) -> Value:
        if type(value) is not scalar:
            return value.view(target)
        as_source[0] = value
        return as_target[0]

    return reinterpret


def integer_caster(source: DType, target: DType) -> Callable[[Value], Value]:
    """`value.astype(target)`. To widen a scalar, adding a wide zero is several times as fast."""
    if target.itemsize <= source.itemsize:
        return lambda value: value.astype(target)
    wide = np.dtype(f"{source.kind}{target.itemsize}")
    zero, scalar, reinterpret = wide.type(0), source.type, _reinterpreter(wide, target)
    return lambda value: reinterpret(zero + value) if type(value) is scalar else value.astype(target)


def converter(source: DType, target: DType) -> Callable[[Value], Value] | None:
    """Reinterprets bits, cutting them or extending them by the source's sign. None if the types match."""
    if source == target:
        return None
    if "b" in (source.kind, target.kind):
        raise NotImplementedFormError
    if source.itemsize == target.itemsize:
        return _reinterpreter(source, target)
    if "f" not in (source.kind, target.kind):
        return integer_caster(source, target)
    whole = bits_of(source) if source.kind == "f" else source
    return lambda value: value.view(whole).astype(bits_of(target)).view(target)


@dataclass(frozen=True)
class Scope:
    """What the names in one basic block stand for."""

    #: Where in a frame each register is kept, and as which type.
    slots: Mapping[str, int]
    dtypes: Mapping[str, DType]
    #: The registers that may hold a value which nothing ever set.
    maybe_unset: set[str]
    functions: Mapping[str, Function]
    #: Raises KeyError for a name that is no variable, parameter or function.
    address_of: Callable[[str], int]
    #: Whether observers are shown every instruction.
    for_replay: bool = False
    #: The registers that may hold an Affine in place of an array.
    affine: frozenset[str] = frozenset()


class Decoder:
    """One instruction being decoded. A modifier that its handler does not take makes it unsupported."""

    def __init__(self, instruction: Instruction, scope: Scope) -> None:
        self.instruction = instruction
        self.opcode = instruction.opcode
        self.operands = instruction.operands
        self.line = instruction.line
        self.types = [name for name in instruction.modifiers if name in TYPE_BYTES]
        self.modifiers = [name for name in instruction.modifiers if name not in TYPE_BYTES]
        self.scope = scope
        self._passes_affine = is_linear(instruction) and any(map(self._holds_affine, self.operands[:1]))

    def _holds_affine(self, operand: Operand) -> bool:
        return isinstance(operand, Reg) and operand.name in self.scope.affine

    @property
    def dtype(self) -> DType:
        """The NumPy type for the instruction's only type."""
        if len(self.types) != 1:
            raise NotImplementedFormError
        return dtype_of(self.types[0])

    def take(self, *names: str) -> str | None:
        """The first of the instruction's modifiers that is among `names`, which is now accounted for."""
        found = next((name for name in self.modifiers if name in names), None)
        if found:
            self.modifiers.remove(found)
        return found

    def need(self, *names: str) -> str:
        if found := self.take(*names):
            return found
        raise NotImplementedFormError

    def register_dtype(self, operand: Operand) -> DType:
        if not isinstance(operand, Reg):
            raise NotImplementedFormError
        return self.scope.dtypes[operand.name]

    def literal(self, operand: Operand) -> int:
        if not isinstance(operand, Imm) or not isinstance(operand.value, int):
            raise NotImplementedFormError
        return operand.value

    def reader(self, operand: Operand, dtype: DType) -> Reader:
        return self._reader(operand, dtype, self._passes_affine)

    def _reader(self, operand: Operand, dtype: DType, takes_affine: bool) -> Reader:
        if isinstance(operand, Reg):
            slot = self.scope.slots[operand.name]
            if operand.negated:
                read = self._reader(Reg(operand.name), dtype, takes_affine=False)
                return (lambda frame: -read(frame)) if dtype.kind == "f" else lambda frame: ~read(frame)
            convert = converter(self.register_dtype(operand), dtype)
            if self._holds_affine(operand) and not takes_affine:
                if convert:
                    return lambda frame: convert(values_of(frame[slot]))
                return lambda frame: values_of(frame[slot])
            return (lambda frame: convert(frame[slot])) if convert else itemgetter(slot)
        value = self._constant(operand, dtype)
        return lambda frame: value

    def _constant(self, operand: Operand, dtype: DType) -> Value:
        if isinstance(operand, Sym):
            try:
                return constant(self.scope.address_of(operand.name) + operand.offset, dtype)
            except KeyError:
                raise NotImplementedFormError(operand.name) from None
        if not isinstance(operand, Imm):
            raise NotImplementedFormError
        if dtype.kind == "b":
            return np.bool_(operand.value)
        if dtype.kind == "f" and operand.float_bytes not in (0, dtype.itemsize):
            return constant(int(operand.value), np.dtype(f"f{operand.float_bytes}")).astype(dtype)
        if isinstance(operand.value, float):
            return np.dtype(f"f{dtype.itemsize}").type(operand.value).view(dtype)
        return constant(operand.value, dtype)

    def address(self, operand: Operand, takes_affine: bool = False) -> tuple[Reader, int]:
        """A reader of the base address, as uint64 or (for shared memory) uint32; and the offset to add."""
        if not isinstance(operand, Addr):
            raise NotImplementedFormError
        short = isinstance(operand.base, Reg) and self.register_dtype(operand.base).itemsize == 4
        return self._reader(operand.base, dtype_of("u32" if short else "u64"), takes_affine), operand.offset

    def writer(self, operand: Operand, dtype: DType) -> Writer:
        if operand == Sym("_"):
            return lambda frame, value: None
        convert = converter(dtype, self.register_dtype(operand))
        slot = self.slot(operand)

        def write(frame: Frame, value: Value) -> None:
            frame[slot] = convert(value) if convert else value

        def write_affine(frame: Frame, value: Value) -> None:
            value = convert(value) if convert else value
            frame[slot] = Affine.of(value) if type(value) is np.ndarray and value.ndim else value

        return write_affine if self._holds_affine(operand) else write

    def slot(self, operand: Operand) -> int:
        if not isinstance(operand, Reg):
            raise NotImplementedFormError
        return self.scope.slots[operand.name]

    def compute(self, function: Callable[..., Value], result: DType, *sources: DType) -> Op:
        """The op for `d = function(a, b, ...)`, where the operands have the given types."""
        target, *operands = self.operands
        if len(operands) != len(sources):
            raise NotImplementedFormError
        readers = [self.reader(operand, dtype) for operand, dtype in zip(operands, sources, strict=True)]
        write = self.writer(target, result)
        if len(readers) == 1:
            (first,) = readers
            return lambda frame, batch: write(frame, function(first(frame)))
        if len(readers) == 2:
            first, second = readers
            makes_affine = self._holds_affine(target) and not self._passes_affine
            if isinstance(target, Reg) and self.register_dtype(target) == result and not makes_affine:
                slot = self.slot(target)

                def commonest(frame: Frame, batch: Batch) -> None:
                    frame[slot] = function(first(frame), second(frame))

                return commonest
            return lambda frame, batch: write(frame, function(first(frame), second(frame)))
        return lambda frame, batch: write(frame, function(*[read(frame) for read in readers]))

    def uniform(self, function: Callable[..., Value], dtype: DType, arity: int) -> Op:
        """The same, where the result and all operands have one type."""
        return self.compute(function, dtype, *[dtype] * arity)


U32, U64, S32, S64, PRED = map(dtype_of, ("u32", "u64", "s32", "s64", "pred"))
