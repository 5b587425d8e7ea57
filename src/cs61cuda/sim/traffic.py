"""Every memory access passes through here: it is checked, shown to the observers, and carried out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cs61cuda.sim import faults
from cs61cuda.sim.affine import Affine
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.lanes import Lanes, Value
from cs61cuda.sim.memory import SHORT_SLOT_BITS, SLOT_BITS, UNSET_WORD, Access, filler
from cs61cuda.sim.races import Races
from cs61cuda.sim.report import ATOMIC, READ, WRITE

#: NumPy indexes with 32 bits in a browser. That is enough for any offset that is in bounds.
_INDEX = np.dtype(np.intp)
_RACED = ("global", "shared")
_NO_OFFSET = np.intp(0)
_WORD = np.dtype(np.uint32)
_ALL_ONES = {np.dtype(f"u{size}"): (1 << 8 * size) - 1 for size in (4, 8)}
_UNSET = {size: filler(UNSET_WORD, np.dtype(f"u{size}")) for size in (1, 2, 4, 8)}


@dataclass(frozen=True, slots=True)
class Request:
    """What a memory instruction asks for, whoever runs it."""

    base: Callable[[list[Value]], Value]
    offset: int
    #: Bytes per lane, which is also the alignment that it needs.
    width: int
    shared: bool
    line: int
    #: "volatile", "acquire" and so on; "async" for the write of an asynchronous copy.
    order: str | None
    #: As in Access.
    counted_as: tuple[int, int] | None = None


def _locate(
    batch: Batch, request: Request, address: Value, lanes: Lanes, kind: int, size: int
) -> list[Access]:
    """The arrays that the lanes touch: almost always one. Raises the fault if any lane misses."""
    uniform, all_ones = not address.ndim, _ALL_ONES[address.dtype]
    first = ((int(address) if uniform else lanes.of_first(address)) + request.offset) & all_ones
    short = request.shared and first >> 32 == 0
    slot_bits = SHORT_SLOT_BITS if short else SLOT_BITS
    region, line = batch.region(first >> slot_bits), request.line or batch.calling_line
    if region is None:
        raise faults.wild_access(batch, line, lanes, kind, first)
    origin = region.origin & 0xFFFFFFFF if short else region.origin
    last = region.layout.size - size
    if uniform and 0 <= first - origin <= last and not (first - origin) % request.width:
        batch.uniform_accesses += 1
        return [Access(region, _NO_OFFSET + (first - origin), size, lanes, line, request.counted_as)]
    if type(address) is Affine:
        if place := _affine_offset(address, origin - request.offset, last, request.width):
            return [Access(region, place, size, lanes, line, request.counted_as)]
        address = address.values
    offset = address - address.dtype.type((origin - request.offset) & all_ones)
    if not _fits(offset, last, request.width):
        if lanes.mask is not None:  # idle lanes may hold anything
            offset = np.where(lanes.mask, offset, offset.dtype.type(lanes.of_first(offset)))
        if not _fits(offset, last, request.width):
            here, elsewhere = lanes.split((offset + origin) >> slot_bits == first >> slot_bits)
            if here and elsewhere:
                return [
                    *_locate(batch, request, address, here, kind, size),
                    *_locate(batch, request, address, elsewhere, kind, size),
                ]
            signed = offset.view(f"i{offset.itemsize}").astype(np.int64)
            attempt = Access(region, signed, size, lanes, line)
            _announce(batch, attempt, kind)
            raise faults.bad_access(batch, attempt, kind, request.width)
    offset = offset.view(np.intp) if offset.itemsize == _INDEX.itemsize else offset.astype(np.intp)
    return [Access(region, offset, size, lanes, line, request.counted_as)]


def _affine_offset(address: Affine, origin: int, last: int, alignment: int) -> Affine | None:
    """The offsets from `origin`, if the lowest and the highest show that all of them fit."""
    if address.scale % alignment:
        return None
    low, high = address.ends()
    start = (low - origin) & _ALL_ONES[address.dtype]
    if start % alignment or start + high - low > last:
        return None
    return Affine(address.pattern, address.scale, address.shift + start - low, _INDEX)


def _fits(offset: Value, last: int, alignment: int) -> bool:
    """Offsets are unsigned, so one below zero is far too large."""
    if not offset.ndim:
        return int(offset) <= last and not int(offset) % alignment
    bits = int(np.bitwise_or.reduce(offset, axis=None))
    return not bits % alignment and (bits <= last or int(offset.max()) <= last)


def _announce(batch: Batch, access: Access, kind: int) -> None:
    batch.accesses += 1
    for observer in batch.observers:
        observer.attempted(batch, access, kind)


def announce_values(batch: Batch, access: Access, kind: int, values: list[Value]) -> None:
    for observer in batch.observers:
        observer.moved(batch, access, kind, values)


def _check_defined(batch: Batch, access: Access, dtype: np.dtype[Any], count: int, kind: int) -> None:
    region = access.region
    if region.defined is not None and batch.races:
        flags, index = region.defined.view(dtype), region.flat_index(access, dtype.itemsize)
        for k in range(count):
            if lanes := access.lanes.where(flags[k:].take(index) != filler(0x01010101, dtype)):
                part = Access(region, access.offset + k * dtype.itemsize, dtype.itemsize, lanes, access.line)
                raise faults.uninitialized(batch, part, kind)


def _check_unset(batch: Batch, access: Access, values: list[Value], kind: int) -> None:
    """Unwritten shared or local memory is a fault only if it matters: see `launch.py`."""
    region = access.region
    for k, value in enumerate(values):
        if lanes := access.lanes.where(value == _UNSET[value.itemsize]):
            part = Access(region, access.offset + k * value.itemsize, value.itemsize, lanes, access.line)
            batch.run.note_unset_read(region.layout.name, lambda: faults.uninitialized(batch, part, kind))  # noqa: B023
            region.may_hold_unset = False
            return


def _synchronises(races: Races, request: Request) -> bool:
    """`volatile` passes data between threads only together with a fence. Alone, it does not cure a race."""
    return races.has_fence if request.order == "volatile" else request.order != "async"


def load(
    batch: Batch, request: Request, address: Value, lanes: Lanes, dtype: np.dtype[Any], count: int
) -> list[Value]:
    """`count` adjacent unsigned values for each lane."""
    merged: list[Value] = []
    if request.order is not None:
        batch.polls += 1
    for access in _locate(batch, request, address, lanes, READ, count * dtype.itemsize):
        region = access.region
        _announce(batch, access, READ)
        if batch.races and region.layout.space in _RACED:
            if request.order and _synchronises(batch.races, request):
                batch.races.acquire(access.lanes)
            else:
                batch.races.read(access)
        _check_defined(batch, access, dtype, count, READ)
        values = region.read(access, dtype, count)
        if region.may_hold_unset:
            _check_unset(batch, access, values, READ)
        announce_values(batch, access, READ, values)
        if merged:
            values = [np.where(access.lanes.dense, *pair) for pair in zip(values, merged, strict=True)]
        merged = values
    return merged


def load_argument(batch: Batch, request: Request, slot: int, dtype: np.dtype[Any]) -> Value | None:
    """A short cut for a kernel's argument, which cannot race or be unset. None if `load` is needed."""
    argument = batch.run.untouched_argument(slot)
    if argument is None or not 0 <= request.offset <= len(argument) - request.width:
        return None
    batch.accesses += 1
    batch.uniform_accesses += 1
    return np.frombuffer(argument, dtype, 1, request.offset)[0]


def load_prefix(batch: Batch, request: Request, address: Value, wanted: Value) -> list[Value]:
    """The request's words, of which each lane reads its first `wanted` bytes and gets zeros for the rest."""
    words: list[Value] = [np.uint32(0)] * (request.width // 4)
    for size in np.unique(batch.lanes.pick(wanted)).tolist() if wanted.ndim else [int(wanted)]:
        if size % 4 or size > request.width:
            raise faults.unsupported(batch, request.line, f"cp.async with a source size of {size} bytes")
        if size and (lanes := batch.lanes.where(wanted == size)):
            for k, word in enumerate(load(batch, request, address, lanes, _WORD, size // 4)):
                words[k] = word if lanes is batch.lanes else np.where(lanes.dense, word, words[k])
    return words


def store(batch: Batch, request: Request, address: Value, values: list[Value]) -> None:
    for access in _locate(batch, request, address, batch.lanes, WRITE, request.width):
        _announce(batch, access, WRITE)
        if access.region.layout.space in _RACED:
            batch.changes += 1
            access.find_start()
            if batch.races and request.order and _synchronises(batch.races, request):
                batch.races.atomic(access, "store", request.order)
            elif batch.races:
                batch.races.write(access, values, in_flight=request.order == "async")
        access.region.write(access, values)
        announce_values(batch, access, WRITE, values)


def begin_atomic(batch: Batch, request: Request, address: Value, operation: str) -> Iterator[Access]:
    """Does all but the update itself."""
    batch.polls += 1
    dtype = np.dtype(f"u{request.width}")
    for access in _locate(batch, request, address, batch.lanes, ATOMIC, request.width):
        region = access.region
        _announce(batch, access, ATOMIC)
        if batch.races and region.layout.space in _RACED:
            batch.races.atomic(access, operation, request.order)
        if operation == "exch":
            region.write(access, region.read(access, dtype, 1))  # marks the elements as written
        else:
            _check_defined(batch, access, dtype, 1, ATOMIC)
            if region.may_hold_unset:
                _check_unset(batch, access, region.read(access, dtype, 1), ATOMIC)
        region.own()
        yield access
