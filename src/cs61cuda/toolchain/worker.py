"""A child process that stays warm between calls. After a limit, a crash or an interrupt, another starts."""

from __future__ import annotations

import os
import pickle
import select
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from cs61cuda.errors import BackendError
from cs61cuda.toolchain.process import Child, Exceeded, Limits, Runner
from cs61cuda.toolchain.serving import Encoding, receive, send

_START = "import sys; from cs61cuda.toolchain.serving import serve; serve(*sys.argv[1:])"
#: What goes wrong with a message when the child has died, or is killed half way through it.
_BROKEN = (OSError, EOFError, ValueError, RecursionError, pickle.UnpicklingError)
#: Starting a thread to supervise a call, or waking from any sleep, takes longer than a short call does.
#: So the answer of a trusted child is first watched for, for this long.
_AWAKE_SECONDS = 0.002
_START_LIMITS = Limits(cpu_seconds=60, wall_seconds=300, memory_bytes=8 << 30)


class WorkerEndedError(BackendError):
    """A call got no answer. `exceeded` names the limit that it passed, or is None after a crash."""

    def __init__(self, exceeded: Exceeded | None, log: str) -> None:
        cause = f"passed its limit on {exceeded}" if exceeded else "stopped"
        super().__init__(f"The worker process {cause}. {log}".strip())
        self.exceeded = exceeded


def _end(child: Child, folder: Path, owner: int) -> None:
    """Lets an idle child leave by itself, which a profiler that is attached to it needs."""
    if os.getpid() != owner:
        return
    with suppress(OSError):
        child.stdin.close()
    with suppress(subprocess.TimeoutExpired):
        child.process.wait(timeout=5)
    child.kill()
    child.stdout.close()
    shutil.rmtree(folder, ignore_errors=True)


def _answers_at_once(child: Child) -> bool:
    waiting = select.poll()
    waiting.register(child.stdout, select.POLLIN)
    deadline = time.monotonic() + _AWAKE_SECONDS
    while time.monotonic() < deadline:
        if waiting.poll(0):
            return True
    return False


class Worker:
    """Calls the methods of one object in a child. `service` names its class, as "module:Class"."""

    def __init__(self, service: str, runner: Runner, encoding: Encoding = "json") -> None:
        self.service, self._runner, self._encoding = service, runner, encoding
        self._child: Child | None = None
        self._owner = os.getpid()
        self._lock = threading.RLock()
        #: Rises each time that a child ends, and with it all that the object held.
        self.generation = 0

    def command(self) -> list[str]:
        return [sys.executable, "-P", "-c", _START, self.service, self._encoding]

    def start(self) -> None:
        """Raises BackendError if the object cannot be made."""
        with self._lock:
            if self._owner != os.getpid():  # After a fork, the child is still the parent's.
                self.stop()
            if self._child:
                return
            command = self.command()
            folder = Path(tempfile.mkdtemp(prefix="cs61cuda-")).resolve()
            self._child = self._runner.start(command, folder, {"OPENBLAS_NUM_THREADS": "1"})
            self._owner = os.getpid()
            self._end = weakref.finalize(self, _end, self._child, folder, self._owner)
            try:
                self._exchange("__init__", (), _START_LIMITS)
            except BackendError as error:
                self.stop()
                raise BackendError(f"A worker process could not start. {error}") from None

    def stop(self) -> None:
        if self._child:
            self._child = None
            self.generation += 1
            self._end()

    def call(self, method: str, *args: Any, limits: Limits) -> Any:
        """Raises what the method raised, WorkerEndedError or StalledError."""
        with self._lock:
            self.start()
            return self._exchange(method, args, limits)

    def _exchange(self, method: str, args: tuple[Any, ...], limits: Limits) -> Any:
        child, replies = self._child, []
        assert child

        def listen() -> None:
            with suppress(*_BROKEN):
                replies.append(receive(child.stdout, self._encoding))

        def ask() -> None:
            with suppress(*_BROKEN):
                send((method, args), child.stdin, self._encoding)
                listen()

        exceeded = None
        try:
            # Only a trusted child is sent pickles, and Windows cannot poll a pipe.
            if self._encoding == "pickle" and sys.platform != "win32":
                with suppress(OSError):
                    send((method, args), child.stdin, self._encoding)
                if _answers_at_once(child):
                    listen()
                else:
                    exceeded = child.supervise(listen, limits)
            else:
                exceeded = child.supervise(ask, limits)
        except BaseException:
            self.stop()
            raise
        match replies:
            case [{"value": value}] if not exceeded:
                return value
            case [{"error": error}] if not exceeded:
                raise error if isinstance(error, Exception) else BackendError(error)
        child.kill()
        self.stop()
        raise WorkerEndedError(exceeded, child.stderr.result().decode("utf-8", "replace")[-2000:])


_workers: dict[tuple[str, Runner], Worker] = {}


def warm_worker(service: str, runner: Runner, kind: type[Worker] = Worker) -> Worker:
    """The one worker for a service under a runner."""
    return _workers.setdefault((service, runner), kind(service, runner))


def stop_workers(runner: Runner) -> None:
    """Ends a runner's workers, so that nothing of one student's code is there for the next."""
    for key in [key for key in _workers if key[1] is runner]:
        _workers.pop(key).stop()
