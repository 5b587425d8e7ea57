"""cudaMemcpy, cudaMemset and their kin. Each moves `rows` rows of `size` bytes, which lie `pitch` apart."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cs61cuda.errors import counted
from cs61cuda.programs.blocks import Block
from cs61cuda.programs.memory_calls import use_after_free
from cs61cuda.programs.mistakes import Mistake, RefusedError
from cs61cuda.programs.queues import InUse
from cs61cuda.programs.state import State, call
from cs61cuda.programs.tables import Code
from cs61cuda.runtime.backends import simulator
from cs61cuda.runtime.event_times import copy_seconds, fill_seconds

_KINDS = ("HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default")
_IN_BYTES = (
    "Sizes are in bytes: the number of elements times the sizeof of one. Is the allocation's size too?"
)


@dataclass(frozen=True)
class Span:
    """One end of a copy."""

    state: State
    address: int
    pitch: int
    size: int
    rows: int
    #: None for the host's ordinary memory.
    block: Block | None
    #: The bytes from here to the end of its array, at most.
    room: int

    @classmethod
    def find(cls, state: State, address: int, pitch: int, size: int, rows: int, room: int = 0) -> Span:
        """`room` is what the compiler could tell of an ordinary array, or else the largest size there is."""
        block = state.blocks.find(address)
        if block and not block.live:
            raise use_after_free(block)
        if not address or (block is None and address >= state.blocks.first_device_address):
            detail = f"The address {address:#x} is in no allocation."
            raise RefusedError(
                Code.InvalidValue, "Bad pointer", detail, "Does cudaMalloc come first, and set it?"
            )
        if pitch < size:
            detail = f"Rows of {size:,} bytes cannot lie {pitch:,} bytes apart."
            raise RefusedError(
                Code.InvalidPitchValue, "Wrong pitch", detail, "A pitch and a width are in bytes."
            )
        return cls(state, address, pitch, size, rows, block, max(block.end - address, 0) if block else room)

    @property
    def extent(self) -> int:
        return self.pitch * (self.rows - 1) + self.size

    @property
    def on_device(self) -> bool:
        return self.block is not None and self.block.kind == "device"

    def check_room(self, role: str) -> None:
        if self.extent > self.room:
            has = f"{self.block or 'the host array'} has {self.room:,}"
            since = " from there on" if self.block and self.address != self.block.address else ""
            detail = f"This needs {counted(self.extent, 'byte')} at its {role}, but {has}{since}."
            raise RefusedError(Code.InvalidValue, "Wrong size", detail, _IN_BYTES)

    def row(self, number: int) -> int:
        address = self.address + number * self.pitch
        return self.state.blocks.to_device(address) if self.on_device else address

    def read(self, number: int) -> bytes:
        if self.on_device:
            return self.state.blocks.for_host(simulator().read(self.row(number), self.size)).tobytes()
        return self.state.host.read(self.row(number), self.size)

    def write(self, number: int, data: bytes) -> None:
        if self.on_device:
            simulator().write(self.row(number), self.state.blocks.for_device(data))
        else:
            self.state.host.write(self.row(number), data)


def _check_direction(state: State, to: Span, source: Span, kind: int) -> None:
    if kind >= len(_KINDS):
        detail = f"{kind} is not a cudaMemcpyKind."
        raise RefusedError(
            Code.InvalidMemcpyDirection, "Wrong direction", detail, "The kind comes after the size."
        )
    if _KINDS[kind] == "Default":
        return
    said = _KINDS[kind].split("To")
    # A GPU can reach managed and pinned memory, so either word is right for those.
    wrong = [
        (role, span)
        for role, span, word in zip(("source", "destination"), (source, to), said, strict=True)
        if (span.on_device and word == "Host") or (span.block is None and word == "Device")
    ]
    if not wrong:
        return
    facts = " and ".join(f"the {role} is {span.block or 'host memory'}" for role, span in wrong)
    detail = f"This says cudaMemcpy{_KINDS[kind]}, but {facts}."
    hint = "The destination comes first, as in an assignment. Swap the pointers, or change the direction."
    if any(span.block is None for _, span in wrong):
        raise RefusedError(Code.InvalidValue, "Wrong direction", detail, hint)
    state.log.here("Wrong direction", detail, hint)


def _count_for_bytes(to: Span, source: Span) -> Mistake | None:
    """Tells of a copy to the host whose size is its array's number of elements.

    A program may well want just that share of an array. So the rest must hold results, the destination must
    have room for them, and the line must have no sizeof.
    """
    block, site = source.block, source.state.log.site
    if not (block and block.seen_as and site) or source.address != block.address or source.rows > 1:
        return None
    (name, element), count = block.seen_as, source.size
    if not 1 < element < count or count * element != block.size:
        return None
    if to.room < block.size or "sizeof" in site.text:
        return None
    rest = simulator().read(source.row(0) + count, block.size - count)
    if (rest == rest[0]).all():  # as cudaMalloc or cudaMemset left it
        return None
    detail = f"This copies {count:,} bytes of {name}, which has {count:,} elements of {element} bytes."
    return Mistake("Wrong size", site, detail, "Sizes are in bytes. Is a sizeof missing?")


def _note_use(state: State, to: Span, source: Span) -> None:
    """Keeps what later messages need, and tells of a result that was never made."""
    site = state.log.site
    if to.block and to.on_device:
        to.block.filled = site, to.extent
    if source.block and source.on_device and not to.on_device:
        reach = source.address + source.extent - source.block.address
        if reach > source.block.fetched:
            source.block.fetched, source.block.short_fetch = reach, _count_for_bytes(to, source)
        unwritten = simulator().unwritten(source.row(0), source.extent)
        if unwritten is not None and np.all(unwritten):
            hint = "Did the launch run, and was it given this pointer?"
            state.log.here("Copy of unwritten memory", f"Nothing has written {source.block} yet.", hint)


@call("copy")
def copy(state: State, *words: int) -> Code | None:
    to_address, to_pitch, to_room, address, pitch, room, size, rows, kind, stream, waits = words
    clock = state.queues.clock(stream)
    if not size * rows:
        return None
    to, source = (
        Span.find(state, to_address, to_pitch, size, rows, to_room),
        Span.find(state, address, pitch, size, rows, room),
    )
    _check_direction(state, to, source, kind)
    to.check_room("destination")
    source.check_room("source")
    both = to.on_device and source.on_device
    stamp = state.enqueue(stream, lambda: copy_seconds(size * rows, on_device=both))
    # Even an asynchronous copy waits, if it is to memory that is not pinned.
    if (waits or to.block is None) and state.wait(clock):
        return state.sticky_error
    if not state.coming_error:
        _note_use(state, to, source)
    for row in range(rows):
        if both:
            simulator().copy(to.row(row), source.row(row), size)
        else:
            to.write(row, source.read(row))
    for span in (source, to):
        if span.block and not span.on_device and rows == 1 and not state.queues.is_done(stamp):
            memory = InUse(span.address, span.address + size, span is to, "the copy", state.log.site)
            state.queues.in_use[memory] = stamp
    return None


@call("fill")
def fill(state: State, address: int, pitch: int, byte: int, size: int, rows: int, stream: int) -> None:
    if not size * rows:
        return
    to = Span.find(state, address, pitch, size, rows)
    if to.block is None:
        detail = "cudaMemset was given host memory."
        raise RefusedError(Code.InvalidValue, "Host pointer", detail, "Use memset, or the device's pointer.")
    to.check_room("destination")
    state.enqueue(stream, lambda: fill_seconds(size * rows))
    to.block.filled = state.log.site, to.extent
    for row in range(rows):
        to.write(row, bytes([byte % 256]) * size)
