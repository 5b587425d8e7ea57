"""The CUDA toolkit's compiler, which makes the machine code that a GPU runs."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from cs61cuda.errors import BackendError
from cs61cuda.ptx.compiled import Compiled
from cs61cuda.ptx.module import SOURCE_NAME
from cs61cuda.toolchain import cache
from cs61cuda.toolchain.build import command_line, whole_text
from cs61cuda.toolchain.diagnostics import compile_error
from cs61cuda.toolchain.headers import COMMON
from cs61cuda.toolchain.host_code import DeviceCode
from cs61cuda.toolchain.process import COMPILER_LIMITS, LOCAL, Limits, Runner
from cs61cuda.toolchain.program import run_compiler
from cs61cuda.toolchain.tools import find_nvcc, version_text

#: What device code can use with no #include on the simulator, so that both back ends accept the same source.
_HEADERS = ("stdio.h", "stdint.h", "float.h", "assert.h")
_INCLUDES = "".join(f"#include <{name}>\n" for name in _HEADERS)
_PREAMBLE = f"{_INCLUDES}#define CS61CUDA_ANYWHERE __host__ __device__\n"
_LIKE_THE_SIMULATOR = ["--expt-relaxed-constexpr", f"-I{COMMON}"]


def _nvcc() -> str:
    if found := find_nvcc():
        return found
    raise BackendError("nvcc was not found. `cs61cuda doctor` says how to get it.")


def version() -> str:
    """Such as "13.0.88"."""
    words = (version_text(_nvcc()) or "").rpartition(", V")[2].split()
    return words[0] if words else "unknown"


def arch_for(capability: tuple[int, int]) -> str:
    return "sm_{}{}".format(*capability)


def command() -> list[str]:
    # Microsoft's compiler, which nvcc calls, would read a file in the local code page.
    return [_nvcc(), "-Xcompiler=/utf-8"] if sys.platform == "win32" else [_nvcc()]


def _run(source: str, options: Sequence[str], runner: Runner, limits: Limits) -> tuple[bytes | None, str]:
    return run_compiler([*command(), *options, SOURCE_NAME], {SOURCE_NAME: source}, "output", runner, limits)


def why_unusable(capability: tuple[int, int] | None = None) -> str | None:
    """None if nvcc can compile here, for that card if one is given. Even that needs a host compiler."""
    arch = [f"-arch={arch_for(capability)}"] if capability else []
    cubin, log = _run(_INCLUDES + "__global__ void probe() {}\n", ["--cubin", *arch], LOCAL, COMPILER_LIMITS)
    if cubin is not None:
        return None
    lines = [" ".join(line.split()) for line in log.splitlines()]
    causes = [line for line in lines if "error" in line or "fatal" in line] or lines or ["it gave no reason"]
    return f"nvcc cannot compile an empty kernel: {causes[0].rstrip('.')}."


def build(
    source: str,
    options: Sequence[str],
    *,
    fixed_options: Sequence[str] = (),
    runner: Runner = LOCAL,
    limits: Limits = COMPILER_LIMITS,
) -> tuple[bytes | None, str]:
    """What nvcc makes, or None; and its log. Files that `fixed_options` name are taken never to change."""
    key = cache.key_for(source, options, "nvcc", version(), fixed_options)
    return cache.built_once(key, lambda: _run(source, [*options, *fixed_options], runner, limits))


def build_cubin(compiled: Compiled, capability: tuple[int, int], runner: Runner = LOCAL) -> bytes:
    """Machine code for a card, unless the options name an architecture. It needs no GPU."""
    arch, options = command_line(compiled.options)
    fixed = ["--cubin", f"-arch={arch or arch_for(capability)}", "-lineinfo", *_LIKE_THE_SIMULATOR]

    def run(text: str, flags: Sequence[str]) -> tuple[bytes | None, str]:
        whole = _PREAMBLE + whole_text(text, compiled.options, compiled.instances)
        return build(whole, flags, fixed_options=fixed, runner=runner)

    code = DeviceCode({SOURCE_NAME: compiled.source}, options)
    cubin, log = code.compile(run)
    if cubin is None:
        raise compile_error(log, compiled.source, code.explain)
    return cubin


class PtxCompiler:
    """nvcc in the place of the simulator's compiler, for a source that only nvcc accepts."""

    def version(self, runner: Runner) -> str:
        return f"nvcc {version()}"

    def to_ptx(
        self, source: str, options: Sequence[str], arch: str, debug: bool, runner: Runner
    ) -> tuple[str | None, str]:
        flags = ["--ptx", f"-arch={arch}", "-G" if debug else "-lineinfo", *_LIKE_THE_SIMULATOR, *options]
        ptx, log = _run(_PREAMBLE + source, flags, runner, COMPILER_LIMITS)
        return None if ptx is None else ptx.decode("utf-8", "replace"), log
