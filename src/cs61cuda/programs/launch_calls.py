"""A launch: checked as the runtime would check it, and then simulated."""

from __future__ import annotations

import time

from cs61cuda.errors import KernelFault, LaunchError
from cs61cuda.programs.kernel_calls import find_kernel
from cs61cuda.programs.launch_arguments import as_argument, read_arguments
from cs61cuda.programs.launch_faults import report_fault
from cs61cuda.programs.mistakes import RefusedError
from cs61cuda.programs.modules import Kernel
from cs61cuda.programs.queues import InUse
from cs61cuda.programs.repeats import Result
from cs61cuda.programs.state import State, call
from cs61cuda.programs.tables import Code
from cs61cuda.runtime.attributes import MAX_SHARED_BYTES
from cs61cuda.runtime.backends import simulator
from cs61cuda.runtime.geometry import check_geometry
from cs61cuda.runtime.launch import Launch
from cs61cuda.runtime.simulation import simulate_launch
from cs61cuda.runtime.tracing import trace_launch

#: How many launches of one run keep their trace, and how many accesses each.
MAX_TRACES, _MAX_ACCESSES = 64, 200_000
#: After so many seconds of launches, a program that asks for another is told why it is slow.
PATIENCE = 30.0
_SLOW = (
    "This program's launches have taken the simulator over half a minute so far. It goes on, since each is "
    "within the limit.\nInterrupt it to stop. Smaller arrays or fewer launches show the same bugs."
)
#: A GPU does not notice the other faults, and carries on.
_FATAL = {
    "out_of_bounds": Code.IllegalAddress,
    "misaligned": Code.MisalignedAddress,
    "assert": Code.Assert,
    "timeout": Code.LaunchTimeout,
}


def _checked(state: State, kernel: Kernel, sizes: list[int], values: list[bytes], shared: int) -> Launch:
    signature = kernel.signature
    try:
        grid, block = check_geometry(signature, sizes[:3], sizes[3:])
    except LaunchError as error:
        detail, _, hint = str(error).replace(" // ", " / ").partition(". ")
        raise RefusedError(
            Code.InvalidConfiguration,
            "Launch refused",
            detail.rstrip(".") + ".",
            hint or "The order is <<<grid, block>>>.",
        ) from None
    if shared > kernel.shared_limit:
        detail = (
            f"It asks for {shared:,} bytes of dynamic shared memory, and may have {kernel.shared_limit:,}."
        )
        hint = f"cudaFuncSetAttribute can raise a block's whole limit to {MAX_SHARED_BYTES:,}."
        raise RefusedError(Code.InvalidValue, "Launch refused", detail, hint)
    threads = block[0] * block[1] * block[2]
    if not kernel.occupancy(threads, shared).blocks:
        detail = f"An SM has too few registers for {threads} threads with {kernel.resources.registers} each."
        raise RefusedError(Code.LaunchOutOfResources, "Launch refused", detail, "Use a smaller block.")
    arguments = [
        as_argument(state, param, value) for param, value in zip(signature.params, values, strict=True)
    ]
    return Launch(simulator(), kernel.module.loaded, signature, arguments, grid, block, shared)


def _wants_trace(state: State) -> bool:
    return state.traces is not None and len(state.traces) < MAX_TRACES


def _simulate(state: State, launch: Launch) -> Result:
    if not _wants_trace(state):
        outcome = simulate_launch(launch)[2]
        return Result(outcome.output, outcome.fault)
    try:
        seen = trace_launch(launch, max_accesses=_MAX_ACCESSES)
    except KernelFault as fault:
        seen = fault.trace
    return Result(seen.output, seen.fault, seen)


def _finish(state: State, kernel: Kernel, launch: Launch, values: list[bytes], result: Result) -> None:
    """Tells of the launch's fault, and does what a GPU would do about it."""
    if result.trace and state.traces is not None and _wants_trace(state):
        state.traces.append(result.trace)
    output, fault = result.output, result.fault
    if fault and fault.kind not in _FATAL:
        report_fault(state, kernel, launch, values, fault)
        outcome = simulate_launch(launch, checked=False)[2]
        output, fault = outcome.output, outcome.fault
    if fault:
        report_fault(state, kernel, launch, values, fault)
        state.coming_error = _FATAL.get(fault.kind, Code.LaunchFailure)
    if output:
        state.printed, state.printed_by = state.printed + output, state.printed_by or state.log.site


@call("launch")
def launch_kernel(state: State, stub: int, *words: int) -> None:
    *sizes, table, shared, stream = words
    try:
        kernel = find_kernel(state, stub)
        values = list(read_arguments(state, kernel, table))
        launch = _checked(state, kernel, sizes, values, shared)
        state.queues.clock(stream)
    except RefusedError:
        state.unchecked_launch = state.unchecked_launch or state.log.site
        raise
    if state.coming_error:
        return
    if state.seconds_simulating > PATIENCE:
        state.log.note(_SLOW)
    began = time.monotonic()
    sent = state.blocks.fill_mirrors()
    estimate, simulate = state.repeats.prepare(
        (stub, *sizes, shared, *values),
        lambda: state.launch_times.seconds(launch),
        lambda: _simulate(state, launch),
    )
    stamp = state.enqueue(stream, estimate)
    _finish(state, kernel, launch, values, simulate())
    state.seconds_simulating += time.monotonic() - began
    for start, end in state.blocks.read_mirrors(sent):
        state.queues.in_use[InUse(start, end, True, "the kernel that was launched", state.log.site)] = stamp
