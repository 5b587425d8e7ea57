"""Moves between registers, special registers, and address conversion."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from cs61cuda.ptx import Reg, Sym, Vec
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.isa.decoder import (
    PRED,
    U64,
    Decoder,
    Frame,
    NotImplementedFormError,
    Op,
    bits_of,
    instruction,
)
from cs61cuda.sim.lanes import Value
from cs61cuda.sim.memory import (
    GLOBAL_SLOTS,
    LOCAL_SLOTS,
    LOCALS_PER_DEPTH,
    SHARED_SLOTS,
    SHORT_SLOT_BITS,
    SLOT_BITS,
    origin_of,
)
from cs61cuda.sim.special import SPECIAL_REGISTERS

_SLOTS = {"global": GLOBAL_SLOTS, "shared": SHARED_SLOTS, "shared::cta": SHARED_SLOTS, "local": LOCAL_SLOTS}


def _pack(d: Decoder, parts: Vec) -> Op:
    whole = bits_of(d.dtype)
    part = np.dtype(f"u{whole.itemsize // len(parts.items)}")
    readers, write = [d.reader(item, part) for item in parts.items], d.writer(d.operands[0], whole)

    def run(frame: Frame, batch: object) -> None:
        packed = whole.type(0)
        for position, read in enumerate(readers):
            packed = packed | read(frame).astype(whole) << 8 * part.itemsize * position
        write(frame, packed)

    return run


def _unpack(d: Decoder, parts: Vec) -> Op:
    whole = bits_of(d.dtype)
    part = np.dtype(f"u{whole.itemsize // len(parts.items)}")
    read, writers = d.reader(d.operands[1], whole), [d.writer(item, part) for item in parts.items]

    def run(frame: Frame, batch: object) -> None:
        packed = read(frame)
        for position, write in enumerate(writers):
            write(frame, (packed >> 8 * part.itemsize * position).astype(part))

    return run


def _read_special(d: Decoder, special: Callable[[Cursor], Value]) -> Op:
    """While the value stays the same, so does the register's object, with all that is known of it."""
    dtype, slot = d.dtype, d.slot(d.operands[0])
    write = d.writer(d.operands[0], dtype)
    latest: tuple[Value, Value] = (None, None)

    def run(frame: Frame, batch: Batch) -> None:
        nonlocal latest
        value, (previous, held) = special(batch), latest
        if value is previous:
            frame[slot] = held
        else:
            write(frame, value.astype(dtype, copy=False))
            latest = value, frame[slot]

    return run


@instruction("mov")
def move(d: Decoder) -> Op:
    (target, source), dtype = d.operands, d.dtype
    if isinstance(source, Vec):
        return _pack(d, source)
    if isinstance(target, Vec):
        return _unpack(d, target)
    if isinstance(source, Sym) and source.name.startswith("%"):
        if source.name not in SPECIAL_REGISTERS:
            raise NotImplementedFormError(source.name)
        return _read_special(d, SPECIAL_REGISTERS[source.name])
    if isinstance(target, Reg) and d.register_dtype(target).itemsize == dtype.itemsize:
        dtype = d.register_dtype(target)
    read, write = d.reader(source, dtype), d.writer(target, dtype)
    return lambda frame, batch: write(frame, read(frame))


@instruction("extract field")
def extract_field(d: Decoder) -> Op:
    dtype, cell = d.dtype, d.register_dtype(d.operands[1])
    return d.compute(
        lambda word, shift: (word >> shift).astype(bits_of(dtype)).view(dtype), dtype, cell, cell
    )


@instruction("insert field")
def insert_field(d: Decoder) -> Op:
    field, cell = bits_of(d.dtype), d.register_dtype(d.operands[0])
    ones = cell.type(np.iinfo(field).max)
    return d.compute(
        lambda word, value, shift: word & ~(ones << shift) | value.astype(cell) << shift,
        cell,
        cell,
        field,
        cell,
    )


@instruction("local address")
def local_address(d: Decoder) -> Op:
    """Each level of calls has its own copy of a local array, so that recursion works."""
    slot, write = LOCAL_SLOTS[d.literal(d.operands[1])], d.writer(d.operands[0], U64)
    return lambda frame, batch: write(frame, np.uint64(origin_of(slot + batch.depth * LOCALS_PER_DEPTH)))


def _long_shared_address(address: Value) -> Value:
    long = address + (2 * (address >> SHORT_SLOT_BITS) + 1 << SLOT_BITS - 1)
    return np.where(address >> 32 == 0, long, address)[()]


@instruction("cvta")
def convert_address(d: Decoder) -> Op:
    """Addresses are the same in every space, except that a shared one may have been cut to 32 bits."""
    to_space, space = d.take("to"), d.need("const", "param", *_SLOTS)
    lengthen = space.startswith("shared") and not to_space
    return d.uniform(_long_shared_address if lengthen else lambda address: address, U64, 1)


@instruction("isspacep")
def in_space(d: Decoder) -> Op:
    slots = _SLOTS[d.need(*_SLOTS)]
    return d.compute(lambda a: (a >> SLOT_BITS >= slots.start) & (a >> SLOT_BITS < slots.stop), PRED, U64)


@instruction("nanosleep", "prefetch", "prefetchu", "begin line", "take arguments", "take results")
def no_effect(d: Decoder) -> Op:
    d.modifiers.clear()
    return lambda frame, batch: None
