"""Tensor cores: `mma`, `ldmatrix`, `movmatrix`, and the steps that `sim/wmma.py` adds to them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.ptx import Operand, items_of
from cs61cuda.sim import faults, traffic
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.fragments import (
    LANES_PER_ROW,
    TILE_ROWS,
    Fragment,
    product_of,
    tile_sources,
)
from cs61cuda.sim.isa.decoder import (
    U32,
    U64,
    Decoder,
    Frame,
    NotImplementedFormError,
    Op,
    instruction,
)
from cs61cuda.sim.isa.rounding import F32, F64, round_to, widen
from cs61cuda.sim.lanes import WARP, Value, by_warp, from_warps
from cs61cuda.sim.special import SPECIAL_REGISTERS
from cs61cuda.sim.traffic import Request

Table = NDArray[Any]

#: A row of a tile of 16-bit elements, which a GPU reads as one.
ROW_BYTES = 16
_WHOLE_WARP = 0xFFFFFFFF
_TF32_BITS = 0xFFFFE000
#: Below the largest term's leading bit, Hopper's adder keeps this many bits of every term.
_BITS_KEPT = 25
_LEAST_EXPONENT = {"f16": -14, "bf16": -126, "tf32": -126, "f32": -126}
#: By the type of the sums: the terms are never aligned to a smaller exponent.
_LEAST_ALIGNMENT = {"f16": -21, "f32": -133}
_EXPONENT_OF_ZERO = -1000

_lane_numbers = SPECIAL_REGISTERS["%laneid"]


def _exponents(matrix: Table, kind: str) -> Table:
    exponents = np.maximum(np.frexp(matrix)[1] - 1, _LEAST_EXPONENT[kind])
    return np.where(matrix == 0, _EXPONENT_OF_ZERO, exponents).astype(np.int16)


def multiply_add(a: Table, b: Table, c: Table, kinds: tuple[str, str, str]) -> Table:
    """For each warp, `a @ b.T + c` to the bit, with `kinds` those of the inputs, of C and of the result.

    The products are exact. Each term is cut off at the same bit, and their sum is rounded once. That is the
    behaviour that Khattak and Mikaitis measured, in "Accurate Models of NVIDIA Tensor Cores".
    """
    inputs, given, wanted = kinds
    a_exponents, b_exponents = _exponents(a, inputs), _exponents(b, inputs)
    largest = np.maximum(_exponents(c, given), _LEAST_ALIGNMENT[wanted])
    for k in range(a.shape[2]):
        largest = np.maximum(largest, a_exponents[:, :, None, k] + b_exponents[:, None, :, k])
    scale = np.ldexp(1.0, _BITS_KEPT - largest)
    total = np.trunc(c * scale)
    for k in range(a.shape[2]):
        total += np.trunc(a[:, :, None, k] * b[:, None, :, k] * scale)
    total /= scale
    if wanted == "f16":
        return round_to(total, wanted)
    return round_to(np.where(np.abs(total) < 2.0**128, total, total * np.inf), wanted, "rz")


def _require_whole_warps(batch: Batch, line: int) -> None:
    bits = batch.lanes.bits
    if stranded := batch.lanes.where(from_warps(bits != _WHOLE_WARP, batch.shape)):
        raise faults.part_of_warp(batch, line, stranded, stranded.of_first(from_warps(bits, batch.shape)))


def _registers(d: Decoder, operand: Operand, count: int) -> tuple[Operand, ...]:
    if len(items := items_of(operand)) != count:
        raise NotImplementedFormError
    return items


def _elements(words: Table, kind: str) -> Table:
    """From registers by warp, register and lane, to numbers by warp, element and lane."""
    if kind in ("f32", "tf32"):
        return (words & _TF32_BITS if kind == "tf32" else words).view(F32)
    halves = np.stack([words & 0xFFFF, words >> 16], axis=2).astype(np.uint16)
    return widen(halves, kind) if kind == "bf16" else halves.view(np.float16)


def _matrix_reader(d: Decoder, operand: Operand, fragment: Fragment) -> Callable[[Frame, Batch], Table]:
    readers = [d.reader(each, U32) for each in _registers(d, operand, fragment.registers)]

    def read(frame: Frame, batch: Batch) -> Table:
        words = np.stack([by_warp(each(frame), batch.shape) for each in readers], axis=1)
        held = _elements(words, fragment.kind).reshape(len(words), -1)
        return held[:, fragment.holders].astype(F64)

    return read


def _pairs(low: Table, high: Table) -> Table:
    return low.view(np.uint16).astype(U32) | high.view(np.uint16).astype(U32) << 16


@instruction("mma")
def multiply(d: Decoder) -> Op:
    product, line = product_of(d.instruction), d.line
    if product is None:
        raise NotImplementedFormError
    d.modifiers.clear()
    fragments = (product.a, product.b, product.c)
    readers = [_matrix_reader(d, *each) for each in zip(d.operands[1:], fragments, strict=True)]
    writers = [d.writer(each, U32) for each in _registers(d, d.operands[0], product.d.registers)]
    inputs = [d.reader(each, U32) for operand in d.operands[1:] for each in items_of(operand)]
    kinds = (product.a.kind, product.c.kind, product.d.kind)

    def run(frame: Frame, batch: Batch) -> None:
        _require_whole_warps(batch, line)
        batch.tensor_terms += math.prod(batch.shape) // WARP * product.multiply_adds
        # An estimate's arrays hold only zeros, and it should not wait for their products.
        if not any(np.count_nonzero(read(frame)) for read in inputs):
            for write in writers:
                write(frame, np.uint32(0))
            return
        a, b, c = (read(frame, batch) for read in readers)
        held = multiply_add(a, b, c, kinds).reshape(len(a), -1)[:, product.d.places]
        words = held.view(U32) if product.d.kind == "f32" else _pairs(held[:, 0::2], held[:, 1::2])
        for position, write in enumerate(writers):
            write(frame, from_warps(words[:, position], batch.shape))

    return run


def _spread_tile(tile: Table, transposed: bool, batch: Batch) -> Value:
    """Each lane's register, from 16-bit elements by warp, row and column."""
    rows, columns = tile_sources(transposed)
    held = tile[:, rows, columns]
    return from_warps(_pairs(held[:, 0], held[:, 1]), batch.shape)


def _take_tile_form(d: Decoder) -> None:
    for name in ("sync", "aligned", "m8n8"):
        d.need(name)
    if d.types != ["b16"]:
        raise NotImplementedFormError


@instruction("ldmatrix")
def load_tiles(d: Decoder) -> Op:
    """Each 8 lanes give the addresses of one tile's rows."""
    _take_tile_form(d)
    d.take("shared", "shared::cta")
    count, transposed, line = int(d.need("x1", "x2", "x4")[1]), bool(d.take("trans")), d.line
    writers = [d.writer(each, U32) for each in _registers(d, d.operands[0], count)]
    request = Request(*d.address(d.operands[1]), ROW_BYTES, True, line, None)

    def run(frame: Frame, batch: Batch) -> None:
        _require_whole_warps(batch, line)
        givers = batch.lanes.where(_lane_numbers(batch) < count * TILE_ROWS)
        assert givers
        words = traffic.load(batch, request, request.base(frame), givers, U32, ROW_BYTES // 4)
        rows = np.stack([by_warp(word, batch.shape) for word in words], axis=2).view(np.uint16)
        for tile, write in enumerate(writers):
            write(frame, _spread_tile(rows[:, tile * TILE_ROWS : (tile + 1) * TILE_ROWS], transposed, batch))

    return run


@instruction("movmatrix")
def transpose_tile(d: Decoder) -> Op:
    _take_tile_form(d)
    d.need("trans")
    read, write, line = d.reader(d.operands[1], U32), d.writer(d.operands[0], U32), d.line

    def run(frame: Frame, batch: Batch) -> None:
        _require_whole_warps(batch, line)
        words = np.ascontiguousarray(by_warp(read(frame), batch.shape))
        write(frame, _spread_tile(words.view(np.uint16).reshape(-1, TILE_ROWS, TILE_ROWS), True, batch))

    return run


def _start_and_stride(d: Decoder, start: Operand, stride: Operand) -> Callable[[Frame], tuple[Value, Value]]:
    (base, offset), read_stride = d.address(start), d.reader(stride, U32)
    added = np.int64(offset).view(U64)
    return lambda frame: (base(frame).astype(U64) + added, read_stride(frame).astype(U64))


@instruction("check fragment")
def check_fragment(d: Decoder) -> Op:
    read, size, line = _start_and_stride(d, *d.operands[:2]), d.literal(d.operands[2]), d.line

    def run(frame: Frame, batch: Batch) -> None:
        _require_whole_warps(batch, line)
        start, stride = read(frame)
        for name, value in (("pointer", start), ("leading dimension", stride)):
            table = by_warp(value, batch.shape)
            if lanes := batch.lanes.where(from_warps(table != table[:, :1], batch.shape)):
                raise faults.lanes_disagree(batch, line, lanes, name)
        if lanes := batch.lanes.where((start | stride * size) % ROW_BYTES != 0):
            past, row = lanes.of_first(start) % ROW_BYTES, lanes.of_first(stride)
            raise faults.misaligned_fragment(batch, line, lanes, past, row, ROW_BYTES // size)

    return run


@instruction("fragment address")
def fragment_address(d: Decoder) -> Op:
    """Of each lane's part of the tile that starts so many strides and so many elements into memory."""
    along = d.need("along", "across") == "along"
    read, write = _start_and_stride(d, *d.operands[1:3]), d.writer(d.operands[0], U64)
    strides, elements, part, size = map(d.literal, d.operands[3:])

    def run(frame: Frame, batch: Batch) -> None:
        start, stride = read(frame)
        row, place = np.divmod(_lane_numbers(batch), LANES_PER_ROW)
        major, minor = (row, place * part) if along else (place * part, row)
        write(frame, start + ((strides + major) * stride + elements + minor) * size)

    return run
