"""Builds and runs C++ as WebAssembly, which is how a browser does it.

A checked build uses clang's own sanitizer passes. WASI has no library for them: wasi_sanitizers.cpp is ours.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cs61cuda.errors import BackendError
from cs61cuda.toolchain import cache
from cs61cuda.toolchain.host.files import CELL, HARNESS, PROGRAM, own_file
from cs61cuda.toolchain.host.hooks import add_hooks
from cs61cuda.toolchain.process import COMPILER_LIMITS, Exceeded, Finished, Limits, Runner
from cs61cuda.toolchain.source_text import includes
from cs61cuda.toolchain.wasm.llvm import LlvmRun, call_service, clang_version, run_llvm

# Memory holds the stack, the shadow (a byte for every eight of memory), the globals and the heap, in that
# order. A stack that overflows runs below address 0, which traps.
_MEMORY_BYTES = 512 << 20
_STACK_BYTES = 8 << 20
#: Not a power of two, for which clang would compute a shadow address with | in place of +.
_SHADOW_START = 9 << 20
_SHADOW_END = _SHADOW_START + _MEMORY_BYTES // 8

_UNDEFINED = (
    "array-bounds,null,alignment,pointer-overflow,integer-divide-by-zero,signed-integer-overflow,"
    "shift-exponent,return,unreachable,vla-bound"
)
CHECKED = [
    *("-O0", "-gline-tables-only", f"-fsanitize=address,{_UNDEFINED}", "-fno-sanitize-recover=all"),
    *("-fsanitize-address-use-after-return=never", "-mllvm", f"-asan-mapping-offset={_SHADOW_START}"),
    *("-mllvm", "-asan-instrument-dynamic-allocas=0", "-mllvm", "-asan-initialization-order=0"),
]
OPTIMISED = ["-O2", "-msimd128"]

#: Its C++ library has no exceptions. And a loop that never ends must not be optimised away.
TARGET = ["-fno-exceptions", "-fno-finite-loops", "-D_WASI_EMULATED_PROCESS_CLOCKS"]
LINK = [
    f"-Wl,--stack-first,-z,stack-size={_STACK_BYTES},--max-memory={_MEMORY_BYTES},--strip-all",
    "-Wl,--export=cs61cuda_line,--export=__stack_pointer,--wrap=__wasi_poll_oneoff",
    "-lwasi-emulated-process-clocks",
    "-lc-printscan-long-double",
]
_ALLOCATORS = ("malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free")
_LINK_CHECKED = [f"-Wl,--global-base={_SHADOW_END}", *(f"-Wl,--wrap={name}" for name in _ALLOCATORS)]
_UNKNOWN_NAME = re.compile("undeclared|unknown type|no [a-z]+ named|undefined template|incomplete type")
#: What wasi_sanitizers.cpp exits with when the heap is full.
_OUT_OF_MEMORY = 97


def means_nothing(option: str) -> bool:
    """Whether an option is for threads or for a real processor, such as -mavx2."""
    return option in ("-fopenmp", "-pthread") or option.startswith("-m")


def _uses_library(source: str) -> bool:
    """Whether it includes a header of C++'s own, whose names have no suffix."""
    return any(name.startswith("<") and "." not in name for _, name in includes(source))


def _clang(arguments: Sequence[str], files: Mapping[str, str | bytes], runner: Runner) -> LlvmRun:
    return run_llvm(["clang++", *arguments], files, runner, libraries=True)


def own_object(name: str, macros: tuple[str, ...], runner: Runner) -> bytes:
    shadow = [f"-DSHADOW_START={_SHADOW_START}", f"-DSHADOW_END={_SHADOW_END}"]
    arguments = ["-O1", "-fno-builtin", *TARGET, *macros, *shadow, "-c", name, "-o", "own.o"]

    def build() -> tuple[bytes | None, str]:
        done = _clang(arguments, {name: own_file(name)}, runner)
        return done.files["own.o"] if done.ok else None, done.log

    made, log = cache.built_once(cache.key_of(arguments, clang_version()), build)
    if made is None:
        raise BackendError(f"The course's own {name} does not compile:\n{log[-2000:]}")
    return made


def _to_ir(files: Mapping[str, str], flags: Sequence[str], runner: Runner) -> LlvmRun:
    (source,) = (name for name in files if name.endswith(".cpp") and name != HARNESS)
    arguments = [*TARGET, *flags, "-S", "-emit-llvm", source, "-o", "-"]
    # Headers take a third as long when each brings in only what it must. Some code relies on the rest.
    done = _clang(["-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES", *arguments], files, runner)
    if not done.ok and _uses_library(files[source]) and _UNKNOWN_NAME.search(done.log):
        return _clang(arguments, files, runner)
    return done


def compile_and_link(
    files: Mapping[str, str], flags: Sequence[str], runner: Runner
) -> tuple[bytes | None, str]:
    """The program, or None if there is an error or `flags` has -c; and the log."""
    to_ir = _to_ir(files, flags, runner)
    if not to_ir.ok or "-c" in flags:
        return None, to_ir.log

    checked = set(CHECKED) <= set(flags)
    objects = {"runtime.o": own_object("wasi_runtime.cpp", (), runner)}
    if checked:
        objects["sanitizers.o"] = own_object("wasi_sanitizers.cpp", (), runner)
    if HARNESS in files:
        objects["harness.o"] = own_object(HARNESS, () if checked else ("-DCS61CUDA_GUARD_PAGES",), runner)
    # The IR is optimised already. A second pass could remove the hooks.
    mode = ["-O0", *_LINK_CHECKED] if checked else ["-O2", "-Xclang", "-disable-llvm-passes"]
    inputs = {"cell.ll": add_hooks(to_ir.stdout.decode("utf-8", "replace")).encode(), **objects}
    linked = _clang([*mode, *inputs, *LINK, "-o", PROGRAM], inputs, runner)
    return linked.files[PROGRAM] if linked.ok else None, to_ir.log + linked.log


class WasmExecutable:
    """Runs as an Executable does, through js/program.js. Its memory is fixed, and it has no environment."""

    def __init__(self, program: bytes, runner: Runner) -> None:
        self._program, self._runner = program, runner

    def run(
        self,
        limits: Limits,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        stdout_bytes: int = 1 << 15,
    ) -> Finished:
        # The program stops itself. These limits are for Node, should it fail to.
        backstop = replace(
            COMPILER_LIMITS, cpu_seconds=limits.wall_seconds, wall_seconds=10 * limits.wall_seconds
        )
        request = (self._program, stdin, limits.cpu_seconds, limits.wall_seconds)
        done = call_service("program", *request, runner=self._runner, limits=backstop)
        log, status = done["printed"], 1 if done["status"] is None else done["status"]
        if done["crash"]:
            log += f"\ncs61cuda-crash: {done['crash']}".encode()
        if status and done["line"]:
            log += f"\n    at {CELL}:{done['line']}".encode()
        exceeded: Exceeded | None = None
        if done["late"] or status == _OUT_OF_MEMORY:
            exceeded = "time" if done["late"] else "memory"
        return Finished(status, done["results"], log, exceeded)
