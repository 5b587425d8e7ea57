"""Every allocation of a program, by the address that its host code holds.

Device memory is on the simulator. Managed and pinned memory is the host's own. Once a kernel could reach
such a block it gets a mirror on the simulator, which is filled before each launch and read back after it.
"""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cs61cuda.programs.host import Host
from cs61cuda.programs.mistakes import Mistake, place
from cs61cuda.runtime.backends import simulator
from cs61cuda.runtime.buffers import DeviceAllocation
from cs61cuda.runtime.staging import read_buffer
from cs61cuda.sim.memory import GLOBAL_SLOTS, SLOT_BITS
from cs61cuda.toolchain.whole.sources import Site

Kind = Literal["device", "managed", "pinned"]
Bytes = NDArray[np.uint8]

#: A browser's pointers have 32 bits. Its programs' own memory ends below this.
_FIRST_NARROW_ADDRESS = 1 << 30
_NARROW_GAP = 1 << 16


@dataclass(eq=False)
class Block:
    kind: Kind
    address: int
    size: int
    made: Site | None
    buffer: DeviceAllocation | None = None
    #: For a `__device__`, `__constant__` or `__managed__` variable, which is never freed.
    variable: str = ""
    #: For memory that runtime.cpp allocated: what it must give to `free`.
    whole: int = 0
    live: bool = True
    freed: Site | None = None
    #: The last copy into device memory, with its size.
    filled: tuple[Site | None, int] | None = None
    #: How far any copy out of it has reached.
    fetched: int = 0
    #: If that copy seems to lack a sizeof. It is told at the end, since another may yet fetch the rest.
    short_fetch: Mistake | None = None
    #: What a kernel called it, and the size of its elements there.
    seen_as: tuple[str, int] | None = None

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def must_be_freed(self) -> bool:
        """Unlike a variable, or memory that was only registered."""
        return bool(self.whole) or (self.kind == "device" and not self.variable)

    def __str__(self) -> str:
        return self.variable or f"the {self.kind} memory from {place(self.made)}"


class Blocks:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._narrow = host.pointer_bytes == 4
        #: No address of the host's own is this high.
        self.first_device_address = _FIRST_NARROW_ADDRESS if self._narrow else GLOBAL_SLOTS[0] << SLOT_BITS
        self._next_narrow = _FIRST_NARROW_ADDRESS + _NARROW_GAP
        self._sorted: list[Block] = []
        #: The live blocks that are in the host's memory.
        self._on_host: list[Block] = []

    def __iter__(self) -> Iterator[Block]:
        return iter([block for block in self._sorted if block.live])

    def all_ever(self) -> list[Block]:
        """Freed blocks too, but for those of the host that were given back."""
        return list(self._sorted)

    def add(self, block: Block) -> Block:
        at = bisect.bisect_left(self._sorted, block.address, key=lambda each: each.address)
        self._sorted.insert(at, block)
        if block.kind != "device":
            self._on_host.append(block)
        return block

    def add_device(self, buffer: DeviceAllocation, made: Site | None, variable: str = "") -> Block:
        address = self._narrow_address(buffer.nbytes) if self._narrow else int(buffer)
        return self.add(Block("device", address, buffer.nbytes, made, buffer, variable))

    def _narrow_address(self, size: int) -> int:
        room = size - size % _NARROW_GAP + 2 * _NARROW_GAP
        if self._next_narrow + room >= 1 << 32:  # Freed addresses must now be used again.
            self._sorted = list(self)
            self._next_narrow = max([_FIRST_NARROW_ADDRESS, *(block.end for block in self)]) + _NARROW_GAP
            self._next_narrow -= self._next_narrow % _NARROW_GAP
        self._next_narrow += room
        return self._next_narrow - room

    def free(self, block: Block, site: Site | None) -> None:
        block.live, block.freed = False, site
        if block.buffer:
            block.buffer.free()
            block.buffer = None
        if block in self._on_host:
            self._on_host.remove(block)

    def forget(self, block: Block) -> None:
        self._sorted.remove(block)

    def find(self, address: int) -> Block | None:
        """The block, live or freed, that holds an address. One on the device is found past its end too."""
        at = bisect.bisect_right(self._sorted, address, key=lambda each: each.address)
        block = self._sorted[at - 1] if at else None
        if block and (address < max(block.end, block.address + 1) or block.kind == "device"):
            return block
        return None

    def to_device(self, address: int) -> int:
        """What a kernel must be given for a pointer. Any other number stays as it is."""
        block = self.find(address)
        if block is None and (before := self.find(address - 1)) and before.whole:
            block = before  # It points just past the end.
        if block is None or not block.live:
            return address
        block.buffer = block.buffer or DeviceAllocation(simulator(), block.size)
        return int(block.buffer) + address - block.address

    def for_device(self, data: bytes) -> Bytes:
        """The data, with each pointer to managed or pinned memory in it pointing to the mirror instead."""
        copy = np.frombuffer(data, np.uint8).copy()
        if self._on_host and not self._narrow:
            words = _words(copy)
            low, high = min(each.address for each in self._on_host), max(each.end for each in self._on_host)
            for at in np.flatnonzero((words >= low) & (words <= high)):
                words[at] = self.to_device(int(words[at]))
        return copy

    def for_host(self, data: Bytes) -> Bytes:
        """Undoes `for_device`."""
        mirrors = {int(each.buffer) >> SLOT_BITS: each for each in self._on_host if each.buffer}
        if mirrors and not self._narrow:
            words = _words(data)
            for at in np.flatnonzero(np.isin(words >> SLOT_BITS, np.array(list(mirrors), np.uint64))):
                block = mirrors[int(words[at]) >> SLOT_BITS]
                assert block.buffer
                if 0 <= (offset := int(words[at]) - int(block.buffer)) <= block.size:
                    words[at] = block.address + offset
        return data

    def fill_mirrors(self) -> dict[Block, Bytes]:
        """Returns what each now holds. A pointer in one block may give another its mirror."""
        sent: dict[Block, Bytes] = {}
        while unsent := [each for each in self._on_host if each.buffer and each not in sent]:
            for block in unsent:
                assert block.buffer
                sent[block] = self.for_device(self._host.read(block.address, block.size))
                simulator().write(int(block.buffer), sent[block])
        return sent

    def read_mirrors(self, sent: dict[Block, Bytes]) -> Iterator[tuple[int, int]]:
        """Brings back what a kernel changed, and gives the start and end of each such stretch."""
        for block, before in sent.items():
            assert block.buffer
            after = read_buffer(block.buffer)
            changed = after != before
            if changed.any():
                start, end = int(changed.argmax()), block.size - int(changed[::-1].argmax())
                # A pointer's bytes may differ on the host where they do not on the device.
                first, last = start - start % 8, min(end + -end % 8, block.size)
                self._host.write(block.address + first, self.for_host(after[first:last]).tobytes())
                yield block.address + start, block.address + end


def _words(data: Bytes) -> NDArray[np.uint64]:
    return data[: len(data) - len(data) % 8].view(np.uint64)
