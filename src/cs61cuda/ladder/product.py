"""Carrying out a plan through `cs61cuda.cuda`: on either back end."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cs61cuda import cuda
from cs61cuda.errors import KernelFault, TooLargeError
from cs61cuda.ladder.plans import SIMULATOR, Card, ProductPlan, SgemmError, Source, as_shape, require_ladder
from cs61cuda.ladder.rungs import fastest_plan, find_rung
from cs61cuda.runtime import backend
from cs61cuda.runtime.buffers import Fill
from cs61cuda.runtime.launch import Launch
from cs61cuda.runtime.plan import bound
from cs61cuda.runtime.staging import read_buffer
from cs61cuda.toolchain.build import compiler_name

Matrix = NDArray[np.float32]

#: The largest finite BF16 value. A larger float may round up to infinity when it is split.
_BF16_MAX = float.fromhex("0x1.FEp127")
#: Multiply-adds that the simulator is asked for: 512 cubed takes it about ten seconds.
_MAX_SIMULATED = 2**28
#: Even the smallest tiles make a thinner product cost about as much as one of this height or width.
_THINNEST = 32


def current_card() -> Card:
    device = backend().device
    if device is None:
        return SIMULATOR
    return Card(device.name, device.capability, device.sm_count, device.max_shared_bytes)


@lru_cache(maxsize=64)
def _module(source: Source, backend_name: str, compiler: str) -> cuda.SourceModule:
    return cuda.SourceModule(source.text, options=source.options)


def module_for(source: Source) -> cuda.SourceModule:
    """A module belongs to the back end and the compiler that were current when it was made."""
    return _module(source, backend().name, compiler_name())


@contextmanager
def on_device(
    plan: ProductPlan, a: Matrix, b: Matrix
) -> Iterator[tuple[list[Launch | Fill], cuda.DeviceAllocation]]:
    """The plan's launches on A and B, and the buffer for C."""
    with ExitStack() as cleanup:
        buffers = {
            "A": cuda.to_device(a),
            "B": cuda.to_device(b),
            "C": cuda.mem_alloc(4 * len(a) * b.shape[1]),
        }
        buffers["C"].shape = (len(a), b.shape[1])
        for buffer in buffers.values():
            cleanup.callback(buffer.free)
        try:
            yield cleanup.enter_context(bound(plan, module_for(plan.source), buffers)), buffers["C"]
        except KernelFault as fault:
            if fault.kind != "timeout":
                raise
            raise TooLargeError(  # the ladder's loops all end, so talk of an endless one would mislead
                f"{plan.launches[0].kernel} passed the {backend().name} back end's limit for one launch. "
                "Use a smaller K, or a higher rung."
            ) from None


def run_plan(plan: ProductPlan, a: Matrix, b: Matrix) -> Matrix:
    with on_device(plan, a, b) as (steps, result):
        for step in steps:
            step.run()
        return read_buffer(result).view(np.float32).reshape(result.shape)


def _check_operands(a: object, b: object) -> None:
    for name, matrix in (("a", a), ("b", b)):
        if not isinstance(matrix, np.ndarray):
            kind = type(matrix).__name__
            raise SgemmError(f"`{name}` is a {kind}, not a NumPy array. Use np.array({name}, np.float32).")
        if matrix.ndim != 2:
            raise SgemmError(
                f"`{name}` must be a matrix, with 2 dimensions, but its shape is {matrix.shape}."
            )
        if matrix.dtype != np.float32:
            raise SgemmError(f"`{name}` holds {matrix.dtype}, not float32. Use {name}.astype(np.float32).")


def check_simulated_size(m: int, n: int, k: int) -> None:
    if max(m, _THINNEST) * max(n, _THINNEST) * max(k, _THINNEST) > _MAX_SIMULATED:
        raise TooLargeError(
            f"{m}x{n}x{k} is too large for the simulator, which multiplies up to about 640 cubed. "
            "Use a smaller size, or a GPU."
        )


def _splits_safely(matrix: Matrix) -> bool:
    """False for an infinity, a NaN or a value that BF16 cannot hold."""
    return bool(matrix.min() >= -_BF16_MAX and matrix.max() <= _BF16_MAX)


def matmul(a: Matrix, b: Matrix, *, rung: str | None = None, tensor_cores: bool = False) -> Matrix:
    """The product of two float32 matrices, on the GPU or on the simulator.

    By default it is computed in FP32 by the best kernel, tile and split for this shape and device. `rung`
    names one kernel of the ladder to use instead. `tensor_cores=True` (H100 and H200 only) uses tensor cores
    where they are faster, which is several times on large matrices; their error is about 1e-5 rather than
    1e-6. If an input holds an infinity, a NaN or a value past 3.39e38, FP32 is always used.
    """
    require_ladder()
    _check_operands(a, b)
    if a.shape[1] != b.shape[0]:
        raise SgemmError(f"`a` is {a.shape} and `b` is {b.shape}: a's columns must be as many as b's rows.")
    if tensor_cores and rung not in (None, "tensor_cores"):
        raise SgemmError(f"tensor_cores=True and rung={rung!r} ask for different kernels. Give one of them.")
    chosen = None if rung is None else find_rung(rung)
    sides = (a.shape[0], b.shape[1], a.shape[1])
    if 0 in sides:
        return np.zeros(sides[:2], np.float32)
    shape, card = as_shape(sides), current_card()
    plan = chosen.plan(shape, card) if chosen else fastest_plan(shape, card, tensor_cores)
    if backend().name == "sim":
        check_simulated_size(*shape)
    splits = tensor_cores or rung in ("mma", "tensor_cores")
    if splits and not (_splits_safely(a) and _splits_safely(b)):
        plan = fastest_plan(shape, card)
    return run_plan(plan, np.ascontiguousarray(a), np.ascontiguousarray(b))
