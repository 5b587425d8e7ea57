"""The GPU as the notebook's process sees it."""

from __future__ import annotations

import itertools
import math
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.errors import BackendError
from cs61cuda.ptx.compiled import Compiled
from cs61cuda.runtime.buffers import DeviceAllocation, Fill
from cs61cuda.runtime.clock import Clock
from cs61cuda.runtime.device import GpuInfo
from cs61cuda.runtime.gpu.messages import Executed, Order, PackedLaunch
from cs61cuda.runtime.gpu.replay import explained, needed_for_replay
from cs61cuda.runtime.gpu.window import WINDOW_BYTES, Window
from cs61cuda.runtime.launch import Launch, LibraryCall, Work
from cs61cuda.runtime.staging import staged
from cs61cuda.sim.printing import capped
from cs61cuda.toolchain.nvcc import build_cubin, why_unusable
from cs61cuda.toolchain.process import LOCAL, Limits, Runner, StalledError
from cs61cuda.toolchain.worker import Worker, WorkerEndedError

KERNEL_SECONDS = 20.0
_CALL_SECONDS = 120.0


def _kernel_seconds() -> float:
    text = os.environ.get("CS61CUDA_TIMEOUT", str(KERNEL_SECONDS))
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise BackendError(f"CS61CUDA_TIMEOUT is {text!r}. It must be a positive number of seconds.")
    return seconds


class GpuDevice:
    name = "gpu"

    def __init__(self) -> None:
        self._worker = Worker("cs61cuda.runtime.gpu.context:Context", LOCAL, "pickle")
        # Garbage collection can strike in the middle of a call, so what it frees is sent with the next one.
        self._freed: list[tuple[int, int]] = []
        self.unloaded: list[int] = []
        #: By the generation of the worker that maps it. There is at most one.
        self._windows: dict[int, Window] = {}
        self._window_in_use = threading.Lock()
        self.device: GpuInfo = self.call("info")
        if reason := why_unusable(self.device.capability):
            self._worker.stop()
            raise BackendError(reason)
        self.label = self.device.name
        self.max_shared_bytes = self.device.max_shared_bytes
        self.clock = Clock()

    @property
    def generation(self) -> int:
        """Rises when a worker dies, and with it all that was on the device."""
        return self._worker.generation

    def call(self, method: str, *args: Any, seconds: float = _CALL_SECONDS) -> Any:
        """Calls a method of the worker's Context."""
        limits = Limits(cpu_seconds=math.inf, wall_seconds=seconds, memory_bytes=math.inf)
        try:
            if self._freed or self.unloaded:
                freed, modules, self._freed, self.unloaded = self._freed, self.unloaded, [], []
                addresses = [address for address, generation in freed if generation == self.generation]
                self._worker.call("release", addresses, modules, limits=limits)
            return self._worker.call(method, *args, limits=limits)
        except (WorkerEndedError, StalledError) as error:
            crashed = isinstance(error, WorkerEndedError) and not error.exceeded
            what = "stopped" if crashed else f"gave no answer to {method} in {seconds:g} s"
            raise BackendError(
                f"The GPU worker {what}. The next launch starts a new one; its buffers are gone."
            ) from error

    def in_worker(self, function: Callable[..., Any], *args: Any) -> Any:
        """Calls a function where the context is, and waits for the GPU."""
        return self.call("apply", function, args)

    def attributes(self) -> dict[int, int]:
        return self.call("attributes")

    def memory_info(self) -> tuple[int, int]:
        return self.call("memory_info")

    @contextmanager
    def _window(self) -> Iterator[NDArray[np.uint8]]:
        with self._window_in_use:
            self._worker.start()
            if self.generation not in self._windows:
                window = Window()
                self.call("open_window", window.path)
                self._windows = {self.generation: window}
            yield self._windows[self.generation].bytes

    def _transfer(self, method: str, *args: Any) -> None:
        if self.clock.running:
            self.clock.seconds += self.call("clocked", method, *args)
        else:
            self.call(method, *args)

    def alloc(self, size: int) -> int:
        return self.call("alloc", size)

    def free(self, address: int) -> None:
        self._freed.append((address, self.generation))

    def read(self, address: int, size: int) -> NDArray[np.uint8]:
        data = np.empty(size, np.uint8)
        for start in range(0, size, WINDOW_BYTES):
            piece = data[start : start + WINDOW_BYTES]
            with self._window() as window:
                self._transfer("to_window", address + start, piece.size)
                piece[:] = window[: piece.size]
        return data

    def write(self, address: int, data: NDArray[np.uint8]) -> None:
        for start in range(0, data.size, WINDOW_BYTES):
            piece = data[start : start + WINDOW_BYTES]
            with self._window() as window:
                window[: piece.size] = piece
                self._transfer("from_window", address + start, piece.size)

    def copy(self, to: int, source: int, size: int) -> None:
        self._transfer("copy", to, source, size)

    def fill(self, address: int, word: int, count: int) -> None:
        self._transfer("fill", address, word, count)

    def unwritten(self, address: int, size: int) -> None:
        return None

    def load(self, compiled: Compiled, runner: Runner) -> GpuModule:
        return GpuModule(self, compiled, runner)

    def run(self, launch: Launch, timed: bool) -> float | None:
        needed = needed_for_replay(launch)
        result = self._execute([launch], 1, 0, timed, _kernel_seconds(), needed or [])
        if result.fault and needed is not None:
            raise explained(result.fault, launch, dict(zip(needed, result.saved, strict=True)))
        if result.fault:
            raise result.fault
        (seconds,) = result.seconds
        self.clock.seconds += seconds
        return seconds if timed else None

    def time(self, work: Sequence[Work], repeat: int = 1, warmup: int = 0) -> list[float]:
        return self.execute(work, repeat, warmup, timed=True)

    def execute(
        self,
        work: Sequence[Work],
        repeat: int = 1,
        warmup: int = 0,
        *,
        timed: bool,
        limit: float | None = None,
    ) -> list[float]:
        """Each repeat's seconds. `limit` is for one, in place of CS61CUDA_TIMEOUT. Raises KernelFault."""
        result = self._execute(work, repeat, warmup, timed, limit or _kernel_seconds(), [])
        if result.fault:
            raise result.fault
        return result.seconds

    def _execute(
        self,
        work: Sequence[Work],
        repeat: int,
        warmup: int,
        timed: bool,
        limit: float,
        saved: list[DeviceAllocation],
    ) -> Executed:
        with ExitStack() as cleanup:
            stages, packed = [], list[PackedLaunch | Fill | LibraryCall]()
            for step in work:
                if isinstance(step, Launch):
                    stages.append(cleanup.enter_context(staged(self, step.arguments)))
                    packed.append(_pack(step, stages[-1].params))
                else:
                    packed.append(Fill(*step.resolve()[1:]) if isinstance(step, Fill) else step)
            patience = limit * (repeat + warmup) + _CALL_SECONDS
            order = Order(packed, repeat, warmup, timed, limit, [(int(each), each.nbytes) for each in saved])
            result: Executed = self.call("execute", order, seconds=patience)
            sys.stdout.write(capped(result.output))
            if result.fault:
                self._worker.stop()
            else:
                for stage in stages:
                    stage.copy_back()
        return result


class GpuModule:
    """Machine code, which each new worker loads again."""

    _numbers = itertools.count()

    def __init__(self, device: GpuDevice, compiled: Compiled, runner: Runner) -> None:
        self._device, self._runner = device, runner
        self._number = next(self._numbers)
        self._adopt(compiled)
        weakref.finalize(self, lambda number: device.unloaded.append(number), self._number)

    def _adopt(self, compiled: Compiled) -> None:
        self._cubin = build_cubin(compiled, self._device.device.capability, self._runner)
        self.compiled = compiled
        self._generation: int | None = None

    def number(self) -> int:
        """What the worker calls it, once it is loaded there."""
        if self._generation != self._device.generation:
            self._device.call("load", self._number, self._cubin)
            self._generation = self._device.generation
        return self._number

    def replace(self, compiled: Compiled) -> None:
        sizes = self.compiled.variables
        values = {name: self._device.read(self.global_address(name), size) for name, size in sizes.items()}
        self._adopt(compiled)
        for name, data in values.items():
            self._device.write(self.global_address(name), data)

    def global_address(self, symbol: str) -> int:
        return self._device.call("global_address", self.number(), symbol)


def _pack(launch: Launch, params: list[bytes]) -> PackedLaunch:
    assert isinstance(launch.module, GpuModule)
    packed = b""
    for value, param in zip(params, launch.kernel.params, strict=True):
        packed += bytes(-len(packed) % param.slot.align) + value
    return PackedLaunch(
        launch.module.number(), launch.kernel.symbol, packed, launch.grid, launch.block, launch.shared
    )
