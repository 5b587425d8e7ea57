"""All that the runtime knows about one run of a program."""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cs61cuda.errors import CourseError
from cs61cuda.programs.blocks import Block, Blocks
from cs61cuda.programs.host import Host
from cs61cuda.programs.mistakes import Log, place
from cs61cuda.programs.modules import Kernel, Program
from cs61cuda.programs.queues import Clock, Queues, Stamp
from cs61cuda.programs.repeats import Repeats
from cs61cuda.programs.tables import Code
from cs61cuda.runtime.event_times import LaunchTimes
from cs61cuda.runtime.tracing import Trace
from cs61cuda.toolchain.whole.sources import Site

#: As `watched` in runtime.cpp.
_MAX_WATCHED = 64

#: By the name that runtime.cpp sends: the function that answers, given the State and the call's arguments.
CALLS: dict[str, Callable[..., Code | None]] = {}


def call(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return lambda function: CALLS.setdefault(name, function)


@dataclass
class Event:
    timed: bool
    #: None until it is recorded.
    clock: Clock | None = None
    seconds: float = 0.0


@dataclass
class State:
    program: Program
    host: Host
    log: Log
    #: Where each launch's trace goes, or None if none is wanted.
    traces: list[Trace] | None
    blocks: Blocks
    queues: Queues = field(default_factory=Queues)
    events: dict[int, Event] = field(default_factory=dict)
    #: By the address of the host's stub, or of its shadow of a variable.
    kernels: dict[int, Kernel] = field(default_factory=dict)
    symbols: dict[int, Block] = field(default_factory=dict)
    #: Host memory that was freed lately, and is held back to see if it is used.
    freed: deque[Block] = field(default_factory=deque)
    repeats: Repeats = field(default_factory=Repeats)
    #: By the clock: how long the launches so far have kept the simulator busy.
    seconds_simulating: float = 0.0
    watched_at: int = 0
    _watched: bytes = b""

    last_error: Code = Code.Success
    #: A kernel's fault, which the host learns of when it next waits. Every call fails from then on.
    coming_error: Code = Code.Success
    sticky_error: Code = Code.Success
    #: A launch that failed, until the program asks for the error.
    unchecked_launch: Site | None = None

    #: What kernels have printed since the host last waited, with the line of the first launch that did.
    printed: str = ""
    printed_by: Site | None = None
    #: An estimate of all work since the first event was recorded, as if none of it overlapped.
    seconds: float | None = None
    launch_times: LaunchTimes = field(default_factory=LaunchTimes)
    #: Lines whose work the estimate could not cover.
    not_estimated: set[str] = field(default_factory=set)

    def enqueue(self, stream: int, seconds: Callable[[], float]) -> Stamp:
        stamp = self.queues.enqueue(stream)
        if self.seconds is not None:
            try:
                self.seconds += seconds()
            except CourseError:  # The launch itself words a fault better, and may have none.
                self.not_estimated.add(place(self.log.site))
        return stamp

    def wait(self, clock: Clock | None = None) -> Code:
        """The host waits for some work, or for all. Returns the error that it then gets."""
        if clock is None:
            self.queues.wait_for_all()
        else:
            self.queues.wait_for(clock)
        self.show_printed()
        self.sticky_error = self.sticky_error or self.coming_error
        return self.sticky_error

    def show_printed(self) -> None:
        if self.printed:
            self.host.print(self.printed)
            self.printed, self.printed_by = "", None

    def update_watched(self) -> None:
        """Tells runtime.cpp which memory the host must not touch."""
        ranges = [(block.address, block.end, True) for block in self.freed]
        ranges += [(each.start, each.end, each.is_written) for each in self.queues.in_use]
        ranges = ranges[-_MAX_WATCHED:]
        words = [self.blocks.first_device_address, len(ranges), *(word for each in ranges for word in each)]
        table = struct.pack(f"<{len(words)}Q", *words)
        if table != self._watched:
            self._watched = table
            self.host.write(self.watched_at, table)
