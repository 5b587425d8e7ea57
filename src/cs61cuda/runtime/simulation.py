"""Runs a launch on the simulator, whichever back end its module and buffers belong to."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cs61cuda.ptx.symbols import Parameter
from cs61cuda.runtime.backends import simulator
from cs61cuda.runtime.buffers import DeviceAllocation
from cs61cuda.runtime.launch import Launch
from cs61cuda.runtime.progress import progress
from cs61cuda.runtime.staging import Contents, Staged, read_buffer, staged
from cs61cuda.sim.job import Job
from cs61cuda.sim.launch import Outcome, simulate
from cs61cuda.sim.memory import BYTE, Layout, shared_layout
from cs61cuda.sim.module import SimModule
from cs61cuda.sim.observer import Observer
from cs61cuda.toolchain.build import compile_cuda
from cs61cuda.toolchain.process import LOCAL


def _layout(param: Parameter, buffer: DeviceAllocation) -> Layout:
    dtype = param.dtype or BYTE
    elements = buffer.nbytes // dtype.itemsize
    shape = buffer.shape if buffer.shape and math.prod(buffer.shape) == elements else (elements,)
    return shared_layout(param.name, "global", buffer.nbytes, dtype, shape)


def _layouts(params: tuple[Parameter, ...], stage: Staged) -> dict[int, Layout]:
    layouts: dict[int, Layout] = {}
    for param, buffer in zip(params, stage.buffers, strict=True):
        if buffer is not None:
            layouts.setdefault(int(buffer), _layout(param, buffer))
    return layouts


def job_for(launch: Launch, stage: Staged, **fields: Any) -> Job:
    kernel, source = launch.kernel, launch.module.compiled.source
    layouts = _layouts(kernel.params, stage)
    return Job(kernel, source, stage.params, layouts, launch.grid, launch.block, launch.shared, **fields)


@contextmanager
def on_simulator(
    launch: Launch, contents: Contents = read_buffer, write_back: bool = True
) -> Iterator[SimModule]:
    """The launch's module itself, or a copy of a GPU's module with the values of its variables."""
    if isinstance(launch.module, SimModule):
        yield launch.module
        return
    device, compiled = simulator(), launch.module.compiled
    if not compiled.ptx:
        compiled = compile_cuda(compiled.source, compiled.options, compiled.instances)
    module = device.load(compiled, LOCAL)
    assert isinstance(module, SimModule)
    variables = {module.global_address(name): buffer for name, buffer in launch.variables().items()}
    for address, buffer in variables.items():
        device.write(address, contents(buffer))
    yield module
    if write_back:
        for address, buffer in variables.items():
            buffer.backend.write(int(buffer), device.read(address, buffer.nbytes))


def simulate_launch(
    launch: Launch,
    observers: Sequence[Observer] = (),
    contents: Contents = read_buffer,
    write_back: bool = True,
    **limits: Any,
) -> tuple[SimModule, Job, Outcome]:
    """`limits` are fields of Job. Outputs are written only if there is no fault."""
    with (
        on_simulator(launch, contents, write_back) as module,
        staged(simulator(), launch.arguments, contents) as stage,
        progress(launch.kernel.name) as update,
    ):
        job = job_for(launch, stage, progress=update, **limits)
        outcome = simulate(module, job, observers)
        if write_back and not outcome.fault:
            stage.copy_back()
    return module, job, outcome
