"""Allocating and freeing, and the host's own use of memory that is not its to use."""

from __future__ import annotations

from cs61cuda.errors import TooLargeError, counted
from cs61cuda.programs.blocks import Block, Kind
from cs61cuda.programs.host import write_word
from cs61cuda.programs.mistakes import RefusedError, place
from cs61cuda.programs.state import State, call
from cs61cuda.programs.tables import MEMORY_BYTES, Code
from cs61cuda.runtime.backends import simulator
from cs61cuda.runtime.buffers import DeviceAllocation

#: How many freed blocks of the host's memory are watched for use.
_HELD_BACK = 8


class SegmentationFaultError(Exception):
    """The program must end, as it would on a machine with a GPU."""


def _no_room(size: int) -> RefusedError:
    return RefusedError(
        Code.MemoryAllocation,
        "Out of memory",
        f"This asks for {size:,} bytes. The card has {MEMORY_BYTES >> 30} GiB.",
        "Is the size negative, or did a product overflow an int?",
    )


def use_after_free(block: Block) -> RefusedError:
    return RefusedError(
        Code.InvalidValue,
        "Use after free",
        f"This uses {block}, which was freed on {place(block.freed)}.",
        "Free memory only after its last use.",
    )


@call("cudaMalloc")
def allocate(state: State, result: int, size: int) -> None:
    if size > MEMORY_BYTES:
        raise _no_room(size)
    block = state.blocks.add_device(DeviceAllocation(simulator(), size), state.log.site) if size else None
    write_word(state.host, result, block.address if block else 0)


@call("allocated_on_host")
def allocated_on_host(state: State, address: int, size: int, managed: int, whole: int) -> None:
    kind: Kind = "managed" if managed else "pinned"
    if size > MEMORY_BYTES:
        raise _no_room(size)
    if not address:
        raise TooLargeError(
            f"There is no room here for {size / 2**20:,.0f} MiB of {kind} memory.\n"
            "Make the arrays smaller, or use a GPU."
        )
    state.blocks.add(Block(kind, address, size, state.log.site, whole=whole))


@call("cudaHostRegister")
def register(state: State, address: int, size: int) -> Code | None:
    if state.blocks.find(address):
        return Code.HostMemoryAlreadyRegistered
    state.blocks.add(Block("pinned", address, size, state.log.site))
    return None


@call("cudaHostUnregister")
def unregister(state: State, address: int) -> Code:
    block = state.blocks.find(address)
    if not block or block.kind != "pinned" or block.whole:
        return Code.HostMemoryNotRegistered
    state.blocks.free(block, state.log.site)
    state.blocks.forget(block)
    return state.wait()


@call("cudaHostGetDevicePointer")
def device_pointer(state: State, result: int, address: int) -> None:
    if not state.blocks.find(address):
        hint = "Allocate it with cudaHostAlloc, or pin it with cudaHostRegister."
        raise RefusedError(Code.InvalidValue, "Not pinned", "A kernel cannot reach this memory.", hint)
    write_word(state.host, result, address)


def _to_free(state: State, address: int, kinds: tuple[str, ...]) -> Block:
    block = state.blocks.find(address)
    if block and not block.live:
        detail = f"This frees {block}, which was freed already on {place(block.freed)}."
        raise RefusedError(Code.InvalidValue, "Double free", detail, "Free each allocation once.")
    if block and block.address == address and block.kind in kinds and block.must_be_freed:
        return block
    detail = "This pointer did not come from CUDA."
    if block:
        detail = f"This points {counted(address - block.address, 'byte')} into {block}."
    hint = (
        "Give cudaFree the pointer from cudaMalloc or cudaMallocManaged, cudaFreeHost the one from "
        "cudaMallocHost, and free the one from malloc."
    )
    raise RefusedError(Code.InvalidValue, "Wrong free", detail, hint)


def _free(state: State, address: int, to_release: int, kinds: tuple[str, ...]) -> Code:
    if state.wait() or not address:
        return state.sticky_error
    block = _to_free(state, address, kinds)
    state.blocks.free(block, state.log.site)
    if block.whole:
        state.freed.append(block)
    if len(state.freed) > _HELD_BACK:
        state.blocks.forget(oldest := state.freed.popleft())
        write_word(state.host, to_release, oldest.whole)
    return Code.Success


@call("cudaFree")
def free(state: State, address: int, to_release: int) -> Code:
    return _free(state, address, to_release, ("device", "managed"))


@call("cudaFreeHost")
def free_host(state: State, address: int, to_release: int) -> Code:
    return _free(state, address, to_release, ("pinned",))


@call("cudaMemGetInfo")
def memory_info(state: State, free: int, total: int) -> None:
    write_word(
        state.host, free, MEMORY_BYTES - sum(each.size for each in state.blocks if each.kind == "device")
    )
    write_word(state.host, total, MEMORY_BYTES)


@call("register_variable")
def register_variable(state: State, file: int, shadow: int, name: int, length: int) -> None:
    module, symbol = state.program.modules[file], state.host.read(name, length).decode()
    buffer, entry = module.variable(symbol), module.registered[symbol]
    if entry.is_managed:
        block = state.blocks.add(Block("managed", shadow, buffer.nbytes, None, buffer, entry.name))
        state.host.write(shadow, simulator().read(int(buffer), buffer.nbytes).tobytes())
    else:
        block = state.blocks.add_device(buffer, None, entry.name)
    state.symbols[shadow] = block


@call("cudaGetSymbolAddress")
def symbol_address(state: State, result: int, shadow: int) -> None:
    if shadow not in state.symbols:
        detail = "This is not a __device__ or __constant__ variable."
        raise RefusedError(
            Code.InvalidSymbol, "Not a symbol", detail, "Write its name, with no & and no quotes."
        )
    write_word(state.host, result, state.symbols[shadow].address)


@call("touch")
def touch(state: State, address: int, size: int, writes: int) -> None:
    """The host is about to use memory that runtime.cpp was told to watch."""
    verb, block = "writes" if writes else "reads", state.blocks.find(address)
    if address >= state.blocks.first_device_address:
        if block and block.kind == "device" and address - block.end < max(block.size, 1 << 12):
            hint = (
                "Only kernels can use that address. Copy the data with cudaMemcpy, and use the host's copy."
            )
            state.log.here("Device pointer on the host", f"The host {verb} {block}.", hint)
        else:
            state.log.here("Crash", f"The host {verb} address {address:#x}.", "Was this pointer ever set?")
        raise SegmentationFaultError
    if block and not block.live:
        mistake = use_after_free(block)
        state.log.here(mistake.title, mistake.detail, mistake.hint)
        raise SegmentationFaultError
    for memory in list(state.queues.in_use):
        if address < memory.end and memory.start < address + size and (writes or memory.is_written):
            del state.queues.in_use[memory]
            state.log.here(
                f"{'Write' if writes else 'Read'} before a synchronise",
                f"The host {verb} {block}, but {memory.by} on {place(memory.site)} may not have finished "
                f"{'writing' if memory.is_written else 'reading'} it.",
                "That call only queues the work. Call cudaDeviceSynchronize or cudaStreamSynchronize first.",
            )
