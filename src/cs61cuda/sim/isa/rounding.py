"""IEEE 754 results to the last bit, in every rounding mode, out of NumPy's round-to-nearest arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from cs61cuda.sim.isa.decoder import U32, U64, dtype_of
from cs61cuda.sim.lanes import Value

MODES = ("rn", "rz", "rm", "rp")
F32, F64 = dtype_of("f32"), dtype_of("f64")


def two_sum(a: Value, b: Value) -> tuple[Value, Value]:
    """The rounded sum and its exact error (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def directed(nearest: Value, error: Value, mode: str) -> Value:
    """The result in `mode`, given the nearest result and the sign of (exact - nearest)."""
    if mode == "rn":
        return nearest
    infinity = nearest.dtype.type(np.inf)
    up = {"rp": np.True_, "rm": np.False_, "rz": np.signbit(nearest)}[mode]
    moves = np.where(up, error > 0, error < 0)
    return np.where(moves, np.nextafter(nearest, np.where(up, infinity, -infinity)), nearest)


def to_odd(nearest: Value, error: Value) -> Value:
    """Rounds to the neighbour with an odd last bit, which makes a second, coarser rounding exact."""
    bits, inexact = nearest.view(U64 if nearest.itemsize == 8 else U32), np.abs(error) > 0
    towards_zero = bits - (inexact & (np.signbit(error) != np.signbit(nearest)))
    return (towards_zero | inexact).view(nearest.dtype)


def widen(value: Value, kind: str) -> Value:
    """A value of a PTX float type as one that NumPy can compute with."""
    return (value.astype(U32) << 16).view(F32) if kind == "bf16" else value


def round_to(value: Value, kind: str, mode: str = "rn") -> Value:
    """Rounds a float to a PTX float type."""
    if kind != "bf16":
        nearest = value.astype(dtype_of(kind), copy=False)
        return nearest if mode == "rn" else directed(nearest, value.astype(F64) - nearest, mode)
    single = value.astype(F32)
    bits = to_odd(single, value.astype(F64) - single).view(U32)
    if mode == "rn":
        bias = 0x7FFF + (bits >> 16 & 1)
    else:
        away = {"rz": np.False_, "rm": np.signbit(single), "rp": ~np.signbit(single)}[mode]
        bias = away.astype(U32) * 0xFFFF
    return np.where(np.isnan(single), 0x7FFF, bits + bias >> 16).astype(np.uint16)


def flush(value: Value) -> Value:
    """Subnormal numbers become zeros of the same sign."""
    return np.where(np.abs(value) < np.finfo(value.dtype).tiny, value * 0, value)


def per_lane(function: Callable[..., float], *values: Value) -> Value:
    """Applies a Python function of floats, for what NumPy has no exact form of."""
    return np.asarray(np.frompyfunc(function, len(values), 1)(*values), F64)


def directed_double(nearest: Value, mode: str, residual: Callable[..., Fraction], *operands: Value) -> Value:
    """For float64, which has no wider type. `residual(result, *operands)` has the sign of the error."""

    def error(result: float, *values: float) -> float:
        if math.isnan(result) or not all(map(math.isfinite, values)):
            return 0.0
        try:
            exact = residual(Fraction(result if math.isfinite(result) else 0), *map(Fraction, values))
        except ZeroDivisionError:
            return 0.0
        return (exact > 0) - (exact < 0) if math.isfinite(result) else -result

    return directed(nearest, per_lane(error, nearest, *operands), mode)


def fused_narrow(a: Value, b: Value, c: Value) -> Value:
    """a * b + c as a float64 that rounds to any narrower type as the exact result would."""
    product = np.multiply(a, b, dtype=F64)
    total = product + c
    # Only a sum whose low 28 bits are all zero can lie on a tie or a boundary of the narrower type.
    if (total.view(U64) << 36).min():
        return total
    total, error = two_sum(product, c.astype(F64))
    return to_odd(total, error) if error.any() else total


def _exact_fused(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact) if exact else a * b + c
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _halves(value: Value) -> tuple[Value, Value]:
    scaled = value * (2.0**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high


def fused_double(a: Value, b: Value, c: Value) -> Value:
    """a * b + c in float64 with one rounding (Boldo and Melquiond's method)."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product_error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    total, total_error = two_sum(c, product)
    correction = to_odd(*two_sum(total_error, product_error))
    result = np.where(correction == 0, total, total + correction)
    # The method fails where a step overflows or underflows.
    extreme = ~np.isfinite(result) | (np.abs(product) < 1e-250) & (a != 0) & (b != 0)
    extreme &= ~(np.isnan(a) | np.isnan(b) | np.isnan(c))
    if extreme.any():
        result[extreme] = per_lane(
            _exact_fused, *(np.broadcast_to(x, result.shape)[extreme] for x in (a, b, c))
        )
    return result
