"""A GPU does not say where a kernel went wrong. Running the launch again on the simulator often does."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from cs61cuda.errors import BackendError, CourseError, KernelFault
from cs61cuda.runtime.arguments import Transfer
from cs61cuda.runtime.buffers import DeviceAllocation, Pointer
from cs61cuda.runtime.gpu.messages import MAX_SAVED_BYTES
from cs61cuda.runtime.launch import Launch
from cs61cuda.runtime.simulation import simulate_launch

#: A launch is replayed if its arrays and its work are within these.
MAX_REPLAY_BYTES = MAX_SAVED_BYTES
MAX_REPLAY_WORK = 10.0

Snapshot = dict[DeviceAllocation, NDArray[Any]]


def needed_for_replay(launch: Launch) -> list[DeviceAllocation] | None:
    """What a replay would need of device memory, which a fault destroys. None if there is too much."""
    buffers = {argument.buffer for argument in launch.arguments if isinstance(argument, Pointer)}
    try:
        buffers.update(launch.variables().values())
    except BackendError:  # nvcc left a variable out, which must not keep the kernel from running
        return None
    arrays = [argument.array for argument in launch.arguments if isinstance(argument, Transfer)]
    if sum(each.nbytes for each in buffers) + sum(each.nbytes for each in arrays) > MAX_REPLAY_BYTES:
        return None
    return list(buffers)


def explained(fault: KernelFault, launch: Launch, snapshot: Snapshot) -> KernelFault:
    """The GPU's fault with the line and the thread, if the simulator finds a fault too."""
    with suppress(CourseError):
        _, _, outcome = simulate_launch(
            launch, contents=snapshot.__getitem__, write_back=False, max_work=MAX_REPLAY_WORK
        )
        if found := outcome.fault:
            detail = f"{found.detail}\n{fault.detail} The simulator found the line."
            return replace(found, detail=detail, backend="gpu")
    return fault
