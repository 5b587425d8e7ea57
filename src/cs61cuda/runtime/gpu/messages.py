"""What passes between the notebook's process and the GPU's worker."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cs61cuda.errors import Dim3, KernelFault
from cs61cuda.runtime.buffers import Fill
from cs61cuda.runtime.launch import LibraryCall

MAX_SAVED_BYTES = 16 << 20


@dataclass(frozen=True)
class PackedLaunch:
    module: int
    symbol: str
    #: The arguments, packed as the kernel expects them.
    params: bytes
    grid: Dim3
    block: Dim3
    shared: int


@dataclass(frozen=True)
class Order:
    """Work for the GPU, which is done `warmup + repeat` times."""

    steps: list[PackedLaunch | Fill | LibraryCall]
    repeat: int
    warmup: int
    #: Whether L2 is flushed before each time.
    timed: bool
    #: Seconds for each time.
    limit: float
    #: The address and size of each buffer to copy beforehand, since a fault would destroy it.
    saved: list[tuple[int, int]]


@dataclass
class Executed:
    """After a fault the worker is of no more use."""

    seconds: list[float] = field(default_factory=list)
    output: str = ""
    fault: KernelFault | None = None
    #: With a fault: what the order's `saved` buffers held before it.
    saved: list[NDArray[np.uint8]] = field(default_factory=list)
