"""The one place that calls PyCUDA. It runs in a worker, which is of no more use after an illegal access."""

from __future__ import annotations

import ctypes
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cs61cuda.errors import BackendError, FaultKind, KernelFault, LaunchError
from cs61cuda.ptx.resources import MAX_STATIC_SHARED_BYTES
from cs61cuda.runtime.buffers import Fill
from cs61cuda.runtime.device import GpuInfo, OutOfMemoryError
from cs61cuda.runtime.gpu.messages import MAX_SAVED_BYTES, Executed, Order, PackedLaunch
from cs61cuda.runtime.gpu.window import mapped
from cs61cuda.runtime.launch import LibraryCall

_MAX_OUTPUT_BYTES = 1 << 20
#: Even the shortest sleep outlasts a small kernel, so the first moments of a wait are spent awake.
_AWAKE_SECONDS = 0.002
_TRACE_HINT = (
    "A GPU does not say where. Run trace(kernel, ...) at a small size to get the line and the thread."
)
#: By words in the driver's message.
_FAULTS: dict[str, tuple[FaultKind, str]] = {
    "misaligned": ("misaligned", "Misaligned access"),
    "assert": ("assert", "Failed assert"),
    "timed out": ("timeout", "Time limit"),
    "illegal instruction": ("assert", "Trap"),
    "launch failure": ("assert", "Trap"),
    "": ("out_of_bounds", "Illegal memory access"),
}


def _unqualified(symbol: str) -> str:
    """A mangled name without what differs between NVRTC and nvcc: which type `int64_t` is."""
    return symbol.translate(str.maketrans("xy", "lm"))


class _Kernel(NamedTuple):
    function: Any
    max_threads: int
    shared_bytes: int


class _Module(NamedTuple):
    loaded: Any
    #: nvcc's name for each name that may be asked for.
    symbols: dict[str, str]
    #: Those that have been launched.
    kernels: dict[str, _Kernel]


class Context:
    def __init__(self) -> None:
        import pycuda.driver

        self.driver = pycuda.driver
        self.driver.init()
        self.gpu = self.driver.Device(0)
        # The primary context is the one that libraries such as cuBLAS use too.
        self.context = self.gpu.retain_primary_context()
        self.context.push()
        # The driver writes a kernel's printf to standard output.
        self.printed = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        os.dup2(self.printed.fileno(), 1)
        self.buffers: dict[int, Any] = {}
        self.modules: dict[int, _Module] = {}
        self.flush_buffer: Any = None
        self.start, self.end = self.driver.Event(), self.driver.Event()
        self.saved = self.driver.pagelocked_empty(MAX_SAVED_BYTES, np.uint8)
        self.c_library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)

    def open_window(self, path: str) -> None:
        self.window = mapped(path)

    def info(self) -> GpuInfo:
        gpu, version = self.gpu, self.driver.get_driver_version()
        return GpuInfo(
            gpu.name(),
            tuple(gpu.compute_capability()),
            gpu.multiprocessor_count,
            gpu.max_shared_memory_per_block_optin,
            gpu.l2_cache_size,
            gpu.total_memory(),
            f"CUDA {version // 1000}.{version % 1000 // 10}",
        )

    def attributes(self) -> dict[int, int]:
        return {int(attribute): int(value) for attribute, value in self.gpu.get_attributes().items()}

    def memory_info(self) -> tuple[int, int]:
        free, total = self.driver.mem_get_info()
        return free, total

    def clocked(self, method: str, *args: Any) -> float:
        """The seconds that the GPU spends on a copy or a fill."""
        self.start.record()
        getattr(self, method)(*args)
        self.end.record()
        self.end.synchronize()
        return self.end.time_since(self.start) / 1000

    def alloc(self, size: int) -> int:
        try:
            buffer = self.driver.mem_alloc(max(size, 1))
        except (self.driver.Error, OverflowError):
            free = self.driver.mem_get_info()[0]
            raise OutOfMemoryError(
                f"The GPU has no room for {size / 2**30:,.1f} GiB: it has {free / 2**30:,.1f} GiB free."
            ) from None
        # An unwritten float then shows as NaN, as on the simulator.
        self.driver.memset_d8(buffer, 0xFF, max(size, 1))
        self.buffers[int(buffer)] = buffer
        return int(buffer)

    def release(self, addresses: list[int], modules: list[int]) -> None:
        for address in addresses:
            self.buffers.pop(address).free()
        for module in modules:
            self.modules.pop(module, None)

    def to_window(self, address: int, size: int) -> None:
        self.driver.memcpy_dtoh(self.window[:size], address)

    def from_window(self, address: int, size: int) -> None:
        self.driver.memcpy_htod(address, self.window[:size])

    def copy(self, to: int, source: int, size: int) -> None:
        self.driver.memcpy_dtod(to, source, size)

    def fill(self, address: int, word: int, count: int) -> None:
        self.driver.memset_d32(address, word, count)

    def apply(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        result = function(*args)
        self.context.synchronize()
        return result

    def set_profiling(self, on: bool) -> None:
        """For a profiler that was told not to record from the start."""
        self.context.synchronize()
        if on:
            self.driver.start_profiler()
        else:
            self.driver.stop_profiler()

    def load(self, module: int, cubin: bytes) -> None:
        symbols = [name.decode() for name in re.findall(rb"\.text\.([\w$]+)\0", cubin)]
        try:
            loaded = self.driver.module_from_buffer(cubin)
        except self.driver.Error as error:
            raise BackendError(f"The {self.gpu.name()} cannot load this code: {error}") from None
        self.modules[module] = _Module(
            loaded, {_unqualified(s): s for s in symbols} | {s: s for s in symbols}, {}
        )

    def global_address(self, module: int, symbol: str) -> int:
        return int(self.modules[module].loaded.get_global(symbol)[0])

    def _kernel(self, module: int, symbol: str) -> _Kernel:
        loaded, symbols, kernels = self.modules[module]
        if symbol not in kernels:
            function = loaded.get_function(symbols.get(symbol) or symbols.get(_unqualified(symbol), symbol))
            kernels[symbol] = _Kernel(function, function.max_threads_per_block, function.shared_size_bytes)
        return kernels[symbol]

    def _prepare(self, step: PackedLaunch | Fill | LibraryCall) -> Callable[[], object]:
        """A function that queues the step, and does not wait for it."""
        if isinstance(step, Fill):
            return partial(self.fill, step.dest, step.data, step.count)
        if isinstance(step, LibraryCall):
            return partial(step.function, *step.args)
        kernel = self._kernel(step.module, step.symbol)
        threads = step.block[0] * step.block[1] * step.block[2]
        if threads > kernel.max_threads:
            raise LaunchError(
                f"This kernel uses {kernel.function.num_regs} registers per thread, so a block may have at "
                f"most {kernel.max_threads} threads, not {threads}."
            )
        if step.shared + kernel.shared_bytes > MAX_STATIC_SHARED_BYTES:
            most_shared = self.driver.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES
            kernel.function.set_attribute(most_shared, step.shared)
        # PyCUDA passes a bare array by value.
        params = [np.frombuffer(step.params, np.uint8)] if step.params else []
        return lambda: kernel.function(*params, grid=step.grid, block=step.block, shared=step.shared)

    def _flush_cache(self) -> None:
        """Also keeps the GPU busy while Python queues the launches, so that the events time only them."""
        size = max(4 * self.gpu.l2_cache_size, 64 << 20)
        self.flush_buffer = self.flush_buffer or self.driver.mem_alloc(size)
        for _ in range(3):
            self.driver.memset_d32(self.flush_buffer, 0, size // 4)

    def _run_once(self, calls: list[Any], timed: bool, limit: float) -> float | None:
        """The seconds taken, or None if the limit passed first."""
        start, end = self.start, self.end
        if timed:
            self._flush_cache()
        start.record()
        for call in calls:
            call()
        end.record()
        began = time.monotonic()
        while not end.query():
            waited = time.monotonic() - began
            if waited > limit:
                return None
            if waited > _AWAKE_SECONDS:
                time.sleep(min(waited / 20, 0.01))
        self.context.synchronize()
        return end.time_since(start) / 1000

    def _save(self, buffers: list[tuple[int, int]]) -> list[NDArray[np.uint8]]:
        """Queues copies to the host. Its memory is page-locked, so nothing waits for them."""
        copies, start = [], 0
        for address, size in buffers:
            copies.append(self.saved[start : start + size])
            if size:
                self.driver.memcpy_dtoh_async(copies[-1], address)
            start += size
        return copies

    def execute(self, order: Order) -> Executed:
        result, calls = Executed(), [self._prepare(step) for step in order.steps]
        saved = self._save(order.saved)
        try:
            for turn in range(order.warmup + order.repeat):
                seconds = self._run_once(calls, order.timed, order.limit)
                if seconds is None:
                    hint = (
                        "Is there a loop that never ends? If the kernel is only slow, raise CS61CUDA_TIMEOUT."
                    )
                    result.fault = _fault(
                        "timeout", "Time limit", f"The kernel was stopped after {order.limit:g} s.", hint
                    )
                    break
                if turn >= order.warmup:
                    result.seconds.append(seconds)
        except self.driver.Error as error:
            message = str(error).partition("failed: ")[2] or str(error)
            if ("invalid" in message and "argument" in message) or "resources" in message:
                raise LaunchError(f"The GPU refused the launch: {message}.") from None
            kind, title = next(fault for words, fault in _FAULTS.items() if words in message)
            result.fault = _fault(kind, title, f"The GPU stopped the kernel: {message}.", _TRACE_HINT)
        if result.fault:
            result.saved = [np.array(each) for each in saved]
        result.output = self._take_printed()
        return result

    def _take_printed(self) -> str:
        self.c_library.fflush(None)
        if not self.printed.tell():
            return ""
        self.printed.seek(0)
        text = self.printed.read(_MAX_OUTPUT_BYTES).decode("utf-8", "replace")
        self.printed.seek(0)
        self.printed.truncate()
        return text


def _fault(kind: FaultKind, title: str, detail: str, hint: str) -> KernelFault:
    return KernelFault(
        kind, title, f"{detail} The GPU was restarted, and its buffers are gone.", hint, backend="gpu"
    )
