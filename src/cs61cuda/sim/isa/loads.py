"""Loads, stores, fences and asynchronous copies."""

from __future__ import annotations

import numpy as np

from cs61cuda.ptx import Addr, Imm, Reg, Sym, items_of
from cs61cuda.sim import faults, traffic
from cs61cuda.sim.assembler import COUNTED_AS, UNCOUNTED
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.isa.decoder import (
    PRED,
    U32,
    Decoder,
    Frame,
    NotImplementedFormError,
    Op,
    bits_of,
    constant,
    converter,
    instruction,
)
from cs61cuda.sim.memory import PARAM_SLOTS, SLOT_BITS
from cs61cuda.sim.report import READ, WRITE
from cs61cuda.sim.traffic import Request

SPACES = ("global", "shared", "shared::cta", "local", "const", "param")
SCOPES = ("cta", "gpu", "sys")
_CACHE_POLICIES = ("nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "weak")


def _drop_cache_hints(d: Decoder) -> None:
    d.modifiers = [
        name for name in d.modifiers if name not in _CACHE_POLICIES and not name.startswith(("L1:", "L2:"))
    ]


def _counted_as(d: Decoder) -> tuple[int, int] | None:
    if mark := d.take(*(name for name in d.modifiers if name.startswith(COUNTED_AS))):
        shift, width = mark.split()[-2:]
        return int(shift), int(width)
    return (0, 0) if d.take(UNCOUNTED) else None


def _request(d: Decoder, position: int, values: int) -> Request:
    _drop_cache_hints(d)
    if (
        values != int((d.take("v2", "v4") or "v1")[1])
        or len(d.operands) != 2
        or d.dtype.itemsize * values > 16
    ):
        raise NotImplementedFormError
    d.take(*SCOPES)
    order = d.take("volatile", "relaxed", "acquire", "release")
    shared = (d.take(*SPACES) or "").startswith("shared")
    base, offset = d.address(d.operands[position], takes_affine=True)
    return Request(base, offset, d.dtype.itemsize * values, shared, d.line, order, _counted_as(d))


def _argument_slot(d: Decoder, request: Request) -> int | None:
    """That of the kernel's argument that a load names, if any. Only a replay observes such loads."""
    place = d.operands[1]
    if d.scope.for_replay or not isinstance(place, Addr) or not isinstance(place.base, Sym):
        return None
    slot = d.scope.address_of(place.base.name) >> SLOT_BITS
    is_plain = not (place.base.offset or request.order or request.offset % request.width)
    return slot if slot in PARAM_SLOTS and is_plain else None


@instruction("ld", "ldu")
def load(d: Decoder) -> Op:
    targets, bits = items_of(d.operands[0]), bits_of(d.dtype)
    request, count = _request(d, 1, len(targets)), len(targets)
    extends = d.dtype.kind == "i" and any(
        isinstance(target, Reg) and d.register_dtype(target).itemsize > bits.itemsize for target in targets
    )
    signed = d.dtype if extends else None
    writers = [d.writer(target, signed or bits) for target in targets]

    def run_single(frame: Frame, batch: Batch) -> None:
        writers[0](frame, traffic.load(batch, request, request.base(frame), batch.lanes, bits, 1)[0])

    def run(frame: Frame, batch: Batch) -> None:
        values = traffic.load(batch, request, request.base(frame), batch.lanes, bits, count)
        for write, value in zip(writers, values, strict=True):
            write(frame, value.view(signed) if signed else value)

    if count > 1 or signed:
        return run
    if (slot := _argument_slot(d, request)) is None:
        return run_single

    def run_on_argument(frame: Frame, batch: Batch) -> None:
        if (value := traffic.load_argument(batch, request, slot, bits)) is None:
            run_single(frame, batch)
        else:
            writers[0](frame, value)

    return run_on_argument


@instruction("st")
def store(d: Decoder) -> Op:
    sources, dtype, bits = items_of(d.operands[1]), d.dtype, bits_of(d.dtype)
    request, readers = _request(d, 0, len(sources)), [d.reader(source, dtype) for source in sources]
    to_bits = converter(dtype, bits) or (lambda value: value)

    def run(frame: Frame, batch: Batch) -> None:
        traffic.store(batch, request, request.base(frame), [to_bits(read(frame)) for read in readers])

    return run


@instruction("check subscripts")
def check_subscripts(d: Decoder) -> Op:
    """See `subscripts.py`. The first subscript is left to the access's own check."""
    kind, line = READ if d.need("read", "write") == "read" else WRITE, d.line
    base, offset = d.address(d.operands[0])
    indices, constants, extents = (items_of(operand) for operand in d.operands[1:])
    widths = [d.register_dtype(each).itemsize if isinstance(each, Reg) else 8 for each in indices]
    readers = [d.reader(each, np.dtype(f"u{width}")) for each, width in zip(indices, widths, strict=True)]
    added = [
        constant(d.literal(each), np.dtype(f"u{width}"))
        for each, width in zip(constants, widths, strict=True)
    ]
    limits = [d.literal(each) for each in extents]

    def run(frame: Frame, batch: Batch) -> None:
        for at in range(1, len(limits)):
            index = readers[at](frame) + added[at] if added[at] else readers[at](frame)
            if (index.max() if index.ndim else index) < limits[at]:  # unsigned, so below zero is too large
                continue
            if lanes := batch.lanes.where(index >= limits[at]):
                address = lanes.of_first(base(frame)) + offset
                written = [
                    (read(frame) + each).view(f"i{each.itemsize}")
                    for read, each in zip(readers, added, strict=True)
                ]
                if region := batch.region(address >> SLOT_BITS):
                    subscripts = [lanes.of_first(each) for each in written]
                    raise faults.outside_row(
                        batch, line, lanes, kind, region.layout, address - region.origin, subscripts
                    )

    return run


@instruction("membar", "fence")
def fence(d: Decoder) -> Op:
    d.need("gl", *SCOPES)
    d.take("sc", "acq_rel", "acquire", "release")

    def run(frame: Frame, batch: Batch) -> None:
        if batch.races:
            batch.races.release(batch.lanes)

    return run


def _start_copy(d: Decoder) -> Op:
    """The data moves at once. Until the thread waits for it, touching it counts as a race."""
    d.need("shared", "shared::cta")
    d.need("global")
    _drop_cache_hints(d)
    size = d.literal(d.operands[2])
    if size not in (4, 8, 16) or len(d.operands) > 4:
        raise NotImplementedFormError
    target = Request(*d.address(d.operands[0]), size, True, d.line, "async")
    source = Request(*d.address(d.operands[1]), size, False, d.line, None)
    limit = d.operands[3] if len(d.operands) == 4 else Imm(size)
    ignores = isinstance(limit, Reg) and d.register_dtype(limit) == PRED
    read_limit = d.reader(limit, PRED if ignores else U32)

    def run(frame: Frame, batch: Batch) -> None:
        wanted = read_limit(frame)
        wanted = np.where(wanted, np.uint32(0), np.uint32(size)) if ignores else wanted
        words = traffic.load_prefix(batch, source, source.base(frame), wanted)
        traffic.store(batch, target, target.base(frame), words)

    return run


@instruction("cp")
def asynchronous_copy(d: Decoder) -> Op:
    d.need("async")
    action = d.take("commit_group", "wait_group", "wait_all")
    if action is None:
        return _start_copy(d)
    allowed = d.literal(d.operands[0]) if action == "wait_group" else 0

    def run(frame: Frame, batch: Batch) -> None:
        if batch.races and action != "wait_group":
            batch.races.commit_copies(batch.lanes)
        if batch.races and action != "commit_group":
            batch.races.await_copies(batch.lanes, allowed)

    return run
