"""Keeps an address that differs from lane to lane as `scale * pattern + shift`.

In `A[i * n + k]` only `i` differs between lanes, and it is the same on every trip of the loop over `k`. So
the array of `i` is kept as it is, and adding or multiplying by a scalar changes only two Python numbers. The
lowest and highest `i` are found once. They give the bounds of every address that is made from it.

Only registers that addresses are made from hold an `Affine`, and only linear instructions, loads and stores
see it. Any other instruction reads its `values`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.ptx import Addr, Imm, Instruction, Reg, Vec
from cs61cuda.sim.flow import writes_and_reads
from cs61cuda.sim.lanes import Value

DType = np.dtype[Any]

_LINEAR_OPCODES = frozenset({"mov", "add", "sub", "mul", "mad", "shl", "cvt", "cvta"})
_LINEAR_MODIFIERS = frozenset({"b32", "s32", "u32", "b64", "s64", "u64", "lo", "wide", "to", "global"})
_SIGNED: dict[int, DType] = {4: np.dtype(np.int32), 8: np.dtype(np.int64)}
#: The range of each type that an Affine can have.
_RANGES: dict[DType, tuple[int, int]] = {
    np.dtype(name): (np.iinfo(name).min, np.iinfo(name).max) for name in ("i4", "u4", "i8", "u8")
}


def _wrapped(number: int, dtype: DType) -> int:
    """The value of that type with the number's low bits."""
    low, high = _RANGES[dtype]
    return number if low <= number <= high else (number - low) % (high - low + 1) + low


class Pattern:
    """Signed integers for the lanes, and what has been worked out about them."""

    __slots__ = ("_ends", "_is_consecutive", "_steps", "values")

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values.view(_SIGNED[values.itemsize])
        self._ends: tuple[int, int] | None = None
        self._is_consecutive: bool | None = None
        self._steps: tuple[int, NDArray[np.intp]] | None = None

    def ends(self) -> tuple[int, int]:
        """The lowest value and the highest. On a small array `argmin` is five times as fast as `min`."""
        if self._ends is None:
            values = self.values
            self._ends = values.item(values.argmin()), values.item(values.argmax())
        return self._ends

    def is_consecutive(self) -> bool:
        """Whether each value is one more than the last, counting row by row."""
        if self._is_consecutive is None:
            (low, high), flat = self.ends(), self.values.reshape(-1)
            self._is_consecutive = high - low == len(flat) - 1 and not np.count_nonzero(flat[1:] <= flat[:-1])
        return self._is_consecutive

    def times(self, scale: int, dtype: DType) -> NDArray[Any]:
        values = self.values
        values = values.view(dtype) if values.itemsize == dtype.itemsize else values.astype(dtype)
        return values if scale == 1 else values * _wrapped(scale, dtype)

    def steps(self, scale: int) -> NDArray[np.intp]:
        """How far each of `scale * values` lies above the lowest of them."""
        if self._steps is None or self._steps[0] != scale:
            index = np.dtype(np.intp)
            lowest = min(scale * end for end in self.ends())
            self._steps = scale, self.times(scale, index) - _wrapped(lowest, index)
        return self._steps[1]


@lru_cache(maxsize=8)
def _sum(first: Pattern, first_scale: int, second: Pattern, second_scale: int, dtype: DType) -> Pattern:
    """Each trip of a loop makes the same few sums, such as the `i * n + x` in `A[i * n + t + x]`."""
    return Pattern(first.times(first_scale, dtype) + second.times(second_scale, dtype))


class Affine:
    """`scale * pattern + shift`, wrapped round to `dtype`. It has the array methods that linear code uses."""

    __slots__ = ("_values", "dtype", "pattern", "scale", "shift")
    #: Makes NumPy leave `array + affine` to us.
    __array_ufunc__ = None
    ndim = 2

    def __init__(self, pattern: Pattern, scale: int, shift: int, dtype: DType) -> None:
        self.pattern = pattern
        self.scale = scale
        self.shift = shift
        self.dtype = dtype
        self._values: NDArray[Any] | None = None

    @classmethod
    def of(cls, values: NDArray[Any]) -> Affine:
        affine = cls(Pattern(values), 1, 0, values.dtype)
        affine._values = values
        return affine

    @property
    def values(self) -> NDArray[Any]:
        if self._values is None:
            scaled = self.pattern.times(self.scale, self.dtype)
            self._values = scaled + _wrapped(self.shift, self.dtype) if self.shift else scaled
        return self._values

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pattern.values.shape

    def item(self, row: int, column: int) -> int:
        return _wrapped(self.scale * self.pattern.values.item(row, column) + self.shift, self.dtype)

    def ends(self) -> tuple[int, int]:
        """The lowest value and the highest, before they wrap round."""
        low, high = self.pattern.ends()
        first, last = self.scale * low + self.shift, self.scale * high + self.shift
        return (first, last) if first <= last else (last, first)

    def view(self, dtype: DType) -> Affine:
        return Affine(self.pattern, self.scale, self.shift, dtype)

    def astype(self, dtype: DType) -> Affine | NDArray[Any]:
        """Widening keeps the form only if no lane wraps round unless all do."""
        if dtype.itemsize <= self.dtype.itemsize:
            return self.view(dtype)
        low, high = self.ends()
        moved = _wrapped(low, self.dtype) - low
        if high + moved > _RANGES[self.dtype][1]:
            return self.values.astype(dtype)
        return Affine(self.pattern, self.scale, self.shift + moved, dtype)

    def __add__(self, other: Value) -> Affine:
        if not other.ndim:
            return Affine(self.pattern, self.scale, self.shift + int(other), self.dtype)
        if not isinstance(other, Affine):
            other = Affine.of(other)
        # The common factor stays outside, where it shows that the sum is aligned.
        common = math.gcd(self.scale, other.scale) or 1
        pattern = _sum(self.pattern, self.scale // common, other.pattern, other.scale // common, self.dtype)
        return Affine(pattern, common, self.shift + other.shift, self.dtype)

    def __mul__(self, other: Value) -> Affine | NDArray[Any]:
        return self.values * values_of(other) if other.ndim else self._times(int(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Affine:
        return self._times(-1)

    def __sub__(self, other: Value) -> Affine:
        return self + -other

    def __rsub__(self, other: Value) -> Affine:
        return -self + other

    def __lshift__(self, bits: Value) -> Affine:
        return self._times(1 << int(bits))

    def _times(self, factor: int) -> Affine:
        signed = _SIGNED[self.dtype.itemsize]
        scale, shift = _wrapped(self.scale * factor, signed), _wrapped(self.shift * factor, signed)
        return Affine(self.pattern, scale, shift, self.dtype)


def values_of(held: Value | Affine) -> Value:
    return held.values if type(held) is Affine else held


def is_linear(instruction: Instruction) -> bool:
    """Whether the operators of Affine are all that the instruction applies to its operands."""
    operands = instruction.operands
    return (
        instruction.opcode in _LINEAR_OPCODES
        and _LINEAR_MODIFIERS.issuperset(instruction.modifiers)
        and not any(isinstance(each, Vec) for each in operands)
        and (instruction.opcode != "shl" or any(isinstance(amount, Imm) for amount in operands[2:]))
    )


def address_registers(code: list[Instruction], dtypes: Mapping[str, DType]) -> frozenset[str]:
    """The registers that hold the address of a load or store, and those that linear code makes them from."""
    sources: defaultdict[str, list[str]] = defaultdict(list)
    waiting: list[str] = []
    for instruction in code:
        if instruction.opcode in ("ld", "ldu", "st"):
            places = [each.base for each in instruction.operands if isinstance(each, Addr)]
            waiting += [place.name for place in places if isinstance(place, Reg)]
        elif is_linear(instruction):
            writes, reads = writes_and_reads(instruction)
            for name in writes:
                sources[name] += reads
    found: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name not in found and dtypes.get(name) in _RANGES:
            found.add(name)
            waiting += sources[name]
    return frozenset(found)
