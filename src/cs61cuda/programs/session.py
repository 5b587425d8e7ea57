"""The CUDA runtime for one run of a program: it answers each call, and sums up at the end."""

from __future__ import annotations

import signal
from collections.abc import Callable

from cs61cuda.errors import TooLargeError, UnsupportedError, counted
from cs61cuda.programs import blas_calls, copy_calls, kernel_calls, launch_calls, memory_calls, stream_calls  # noqa: F401
from cs61cuda.programs.blocks import Block, Blocks
from cs61cuda.programs.host import Host, Request
from cs61cuda.programs.mistakes import Log, Mistake, RefusedError, place
from cs61cuda.programs.modules import Program
from cs61cuda.programs.state import CALLS, State
from cs61cuda.programs.tables import Code
from cs61cuda.runtime.tracing import Trace

#: These leave the last error as it is.
_NOT_CUDA_CALLS = ("touch", "cudaGetLastError", "cudaPeekAtLastError")
_EVEN_AFTER_A_FAULT = (*_NOT_CUDA_CALLS, "cudaDeviceReset")
_CRASHES = {
    signal.SIGABRT: ("The program aborted.", "Did an assert fail, or was an exception not caught?"),
    signal.SIGFPE: ("The program divided an integer by zero.", "Print the divisor just before this line."),
}
_BAD_ADDRESS = (
    "The host used memory that is not its own.",
    "Check the pointers and sizes here. Is one a device pointer? Is a large array on the stack?",
)


class Session:
    def __init__(
        self, program: Program, host: Host, tell: Callable[[str], None], traces: list[Trace] | None
    ) -> None:
        self.log = Log(tell)
        self._state = State(program, host, self.log, traces, Blocks(host))

    def answer(self, request: Request) -> Code:
        """Raises SegmentationFaultError, HostCrashedError, and what the simulator raises."""
        state = self._state
        self.log.site = state.program.host.site(request.site)
        if state.sticky_error and request.name not in _EVEN_AFTER_A_FAULT:
            return state.sticky_error
        try:
            code = CALLS[request.name](state, *request.words) or Code.Success
        except RefusedError as refusal:
            code = refusal.code
            self.log.here(
                refusal.title, f"{refusal.detail} The call fails with {code.cuda_name}.", refusal.hint
            )
        except (TooLargeError, UnsupportedError) as error:
            site = self.log.site
            where = f"The program was stopped on {place(site)}:   {site.text if site else ''}"
            error.args = (f"{where}\n{error}",)
            raise
        if code and request.name not in _NOT_CUDA_CALLS:
            state.last_error = code
        state.update_watched()
        return code

    def crashed(self, site: int, number: int) -> None:
        """`number` is the signal's."""
        detail, hint = _CRASHES.get(number, _BAD_ADDRESS)  # type: ignore[call-overload]
        self.log.add(Mistake("Crash", self._state.program.host.site(site), detail, hint))

    def ended(self, status: int) -> None:
        """Tells what only the end of the program can show."""
        state = self._state
        if site := state.unchecked_launch:
            detail = "This kernel never ran, and the program never asked."
            self.log.add(
                Mistake("Unchecked launch", site, detail, "Check cudaGetLastError() after each launch.")
            )
        if state.printed:
            detail = "The kernel called printf, but the program ended without waiting for it."
            self.log.add(
                Mistake("Lost output", state.printed_by, detail, "Call cudaDeviceSynchronize() after it.")
            )
        for block in state.blocks.all_ever():
            if block.short_fetch:
                self.log.add(block.short_fetch)
        if not (status or state.coming_error):
            self._tell_leaks([block for block in state.blocks if block.must_be_freed])

    def _tell_leaks(self, leaked: list[Block]) -> None:
        if not leaked:
            return
        sites = sorted({block.made for block in leaked if block.made}, key=lambda site: site.line)
        others = f" The others are from {', '.join(map(place, sites[1:6]))}." if sites[1:] else ""
        total = counted(sum(block.size for block in leaked), "byte")
        allocations = counted(len(leaked), "allocation")
        detail = f"The program ended without freeing {allocations}, of {total} in all.{others}"
        hint = "Give each cudaMalloc its cudaFree, and each cudaMallocHost its cudaFreeHost."
        self.log.add(Mistake("Leak", sites[0] if sites else None, detail, hint))

    def close(self) -> None:
        for block in self._state.blocks:
            if block.buffer:
                block.buffer.free()
