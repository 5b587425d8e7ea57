"""From CUDA C++ to the two builds that the simulator runs."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from cs61cuda.errors import BackendError, CompileError
from cs61cuda.ptx import parse_module
from cs61cuda.ptx.compiled import INSTANCE, Compiled
from cs61cuda.ptx.module import SOURCE_NAME
from cs61cuda.ptx.resources import MAX_STATIC_SHARED_BYTES
from cs61cuda.toolchain import cache, clang, nvrtc
from cs61cuda.toolchain.diagnostics import compile_error, read_diagnostics
from cs61cuda.toolchain.host_code import DeviceCode
from cs61cuda.toolchain.process import LOCAL, Runner
from cs61cuda.toolchain.source_text import exported_variables, plain_text
from cs61cuda.toolchain.wasm import compiler as wasm
from cs61cuda.toolchain.wasm.llvm import IN_BROWSER

MAX_SOURCE_BYTES = 1 << 20
DEFAULT_ARCH = "sm_90"

#: These become #define lines: on the command line, -DN=64 would also rewrite the compiler's own headers.
_DEFINE_OPTION = re.compile(r"-D(?!NDEBUG\b)([A-Za-z]\w*)(?:=(.*))?")
_ARCH_OPTION = re.compile(r"(?:-arch|--gpu-architecture)[= ](?:sm|compute)_(\w+)|-gencode.*code=sm_(\w+)")
_PATH_OPTION = re.compile(r"(-I|--include-path=|-include=?|--pre-include=)(.+)")


class Compiler(Protocol):
    def version(self, runner: Runner) -> str | None:
        """None where it is not installed."""

    def to_ptx(
        self, source: str, options: Sequence[str], arch: str, debug: bool, runner: Runner
    ) -> tuple[str | None, str]:
        """The PTX, or None if the source is refused; and the log."""


def _preamble(options: Sequence[str]) -> str:
    macros = [found for option in options if (found := _DEFINE_OPTION.fullmatch(option))]
    defines = [f"#define {found[1]} {1 if found[2] is None else found[2]}\n" for found in macros]
    return f'{"".join(defines)}#line 1 "{SOURCE_NAME}"\n'


def whole_text(source: str, options: Sequence[str], instances: Sequence[str]) -> str:
    """What a compiler is given."""
    # Taking a template's address instantiates it, and shows its mangled name in the PTX.
    pointers = [f"__device__ auto {INSTANCE}{at} = &{name};" for at, name in enumerate(instances)]
    return "\n".join([_preamble(options) + source, "", *pointers, ""])


def command_line(options: Sequence[str]) -> tuple[str | None, list[str]]:
    """The architecture that the options name, if any, and the options that a compiler is given."""
    arch, flags = None, []
    for option in options:
        if named := _ARCH_OPTION.match(option):
            arch = f"sm_{named[1] or named[2]}"
        elif path := _PATH_OPTION.fullmatch(option):
            flags.append(f"{path[1]}{Path(path[2]).resolve()}")  # A compiler runs in another folder.
        elif not _DEFINE_OPTION.fullmatch(option):
            flags.append(option)
    if not any(flag.startswith(("-std", "--std")) for flag in flags):
        flags.append("-std=c++17")
    return arch, flags


def _check_shared_memory(ptx: str) -> None:
    """What ptxas would refuse, for a compiler that has no ptxas."""
    module = parse_module(ptx)
    for kernel in (function for function in module.functions.values() if function.is_kernel):
        outside = [variable for name, variable in module.variables.items() if name in (kernel.text or "")]
        variables = [*outside, *kernel.body.variables.values()]
        size = sum(variable.size for variable in variables if variable.space == "shared")
        if size > MAX_STATIC_SHARED_BYTES:
            raise CompileError(
                f"A kernel declares {size:,} bytes of shared memory. "
                f"The limit is {MAX_STATIC_SHARED_BYTES:,}."
            )


def _compiler(runner: Runner) -> Compiler:
    choice = os.environ.get("CS61CUDA_COMPILER", "auto")
    automatic: list[Compiler] = [wasm] if IN_BROWSER else [nvrtc, clang]
    choices: dict[str, list[Compiler]] = {
        "auto": automatic,
        "nvrtc": [nvrtc],
        "clang": [clang],
        "wasm": [wasm],
    }
    candidates = choices.get(choice)
    if candidates is None:
        raise BackendError(
            f"CS61CUDA_COMPILER is {choice!r}. It must be auto, nvrtc or clang, or wasm for the website's."
        )
    for candidate in candidates:
        if candidate.version(runner):
            return candidate
    raise BackendError(f"No CUDA compiler is installed for CS61CUDA_COMPILER={choice}. Run: cs61cuda doctor")


def compiler_name(runner: Runner = LOCAL) -> str:
    """The compiler that `compile_cuda` would use now."""
    return str(_compiler(runner).version(runner))


def _to_ptx(
    compiler: Compiler, text: str, flags: Sequence[str], arch: str, debug: bool, runner: Runner
) -> tuple[str | None, str]:
    def build() -> tuple[bytes | None, str]:
        ptx, log = compiler.to_ptx(text, flags, arch, debug, runner)
        return None if ptx is None else ptx.encode(), log

    made, log = cache.built_once(cache.key_for(text, flags, compiler.version(runner), arch, debug), build)
    return None if made is None else made.decode(), log


def compile_cuda(
    source: str,
    options: Sequence[str] = (),
    instances: Sequence[str] = (),
    *,
    optimise: bool = True,
    runner: Runner = LOCAL,
    compiler: Compiler | None = None,
) -> Compiled:
    """Compiles device code; host code is set aside. Raises CompileError."""
    if not isinstance(source, str):
        raise CompileError(f"The source must be CUDA C++ in a string, not {type(source).__name__}.")
    if len(source) > MAX_SOURCE_BYTES:
        raise CompileError(f"The source has {len(source):,} characters. The limit is {MAX_SOURCE_BYTES:,}.")
    if "\0" in source:
        raise CompileError("The source holds a NUL character. Save it as plain UTF-8 text.")
    source = plain_text(source)
    chosen, (arch, flags) = compiler or _compiler(runner), command_line(options)
    code = DeviceCode({SOURCE_NAME: source}, flags)

    def build(debug: bool) -> tuple[str, str]:
        def run(text: str, flags: Sequence[str]) -> tuple[str | None, str]:
            whole = whole_text(text, options, instances)
            return _to_ptx(chosen, whole, flags, arch or DEFAULT_ARCH, debug, runner)

        ptx, log = code.compile(run)
        if ptx is None:
            raise compile_error(log, source, code.explain)
        return ptx, log

    debug_ptx, debug_log = build(debug=True)
    ptx, optimised_log = build(debug=False) if optimise else ("", "")
    if chosen is not nvrtc:
        _check_shared_memory(ptx)
    log = f"{debug_log}\n{optimised_log}"
    return Compiled(
        source,
        tuple(options),
        tuple(instances),
        str(chosen.version(runner)),
        debug_ptx,
        ptx,
        log,
        warnings=tuple(read_diagnostics(log, source)),
        exported=tuple(exported_variables(source)),
    )
