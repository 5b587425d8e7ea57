"""The inside of the worker that kernels are forked from. It holds the imports, and never sees an answer."""

from __future__ import annotations

import gc
import os
import signal
import tempfile
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from ipykernel.kernelapp import IPKernelApp

from cs61cuda.toolchain import cache

_PRELOADED = ("ipykernel.debugger", "numpy.ma", "numpy.random", "cs61cuda.tasks", "cs61cuda_grade.submission")


class Template:
    def __init__(self) -> None:
        for name in _PRELOADED:
            import_module(name)
        # A process's first entry makes it look through the whole cache, which grows with the class.
        cache.store(cache.key_of(), b"")
        gc.freeze()  # Or each kernel's first collection would copy every page.

    def fork(self, arguments: list[str], folder: str, env: dict[str, str]) -> int:
        """Starts a kernel, and returns its process ID."""
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        template = os.getpid()
        if kernel := os.fork():
            return kernel
        _become_kernel([*arguments, f"--IPKernelApp.parent_handle={template}"], folder, env)


def _become_kernel(arguments: list[str], folder: str, env: dict[str, str]) -> NoReturn:
    try:
        os.setsid()
        # The worker's pipes must close when the worker ends.
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2}:
            if os.path.exists(path := f"/proc/self/fd/{descriptor}") and os.readlink(path).startswith("pipe"):
                os.dup2(0, descriptor, inheritable=False)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(env)
        tempfile.tempdir = None
        IPKernelApp.launch_instance(arguments)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
