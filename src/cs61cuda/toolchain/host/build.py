"""Builds a C++ program with the strongest checks that the compiler has."""

from __future__ import annotations

import importlib.metadata
import re
from collections.abc import Mapping, Sequence
from functools import partial

from platformdirs import user_cache_path

from cs61cuda.errors import BackendError, CompileError, Diagnostic, line_text
from cs61cuda.toolchain import cache
from cs61cuda.toolchain.diagnostics import describe
from cs61cuda.toolchain.host import webassembly
from cs61cuda.toolchain.host.executable import Executable
from cs61cuda.toolchain.host.files import CELL, PROGRAM, own_file
from cs61cuda.toolchain.host.webassembly import WasmExecutable
from cs61cuda.toolchain.process import Limits, Runner
from cs61cuda.toolchain.program import run_compiler
from cs61cuda.toolchain.tools import HOST_STANDARD, WASM, find_cxx, find_zig, version_text
from cs61cuda.toolchain.wasm.llvm import clang_version

Program = Executable | WasmExecutable

#: The first link with ziglang builds its C and C++ libraries.
_ZIG_LIMITS = Limits(cpu_seconds=1200, wall_seconds=1800, memory_bytes=6 << 30, processes=512)
_LANGUAGE = [HOST_STANDARD, "-Wall", "-Wno-unknown-pragmas", "-I."]
_SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_GUARD_PAGES = ["-DCS61CUDA_GUARD_PAGES"]
#: Fills uninitialised variables with a value that spoils the result, where they would often be 0 by luck.
_SPOIL = ["-ftrivial-auto-var-init=pattern"]
_UNDEFINED = ["-fsanitize=undefined", "-fno-sanitize-recover=all", *_GUARD_PAGES]
_WITHOUT_ASAN = [_UNDEFINED + _SPOIL, _GUARD_PAGES + _SPOIL, _GUARD_PAGES]
_PROBE_LIMITS = Limits(cpu_seconds=2, wall_seconds=30)
_NEEDS_LIBRARY = re.compile("file not found|undefined symbol")
#: ziglang words this as an error on line 1 of the source.
_ZIG_CACHE_FAILED = re.compile("checking cache failed: .*")
_MESSAGE = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?(error|warning): (.*)$", re.MULTILINE)


def _is_wasm() -> bool:
    return find_cxx() == [WASM]


def _is_zig() -> bool:
    return find_cxx()[0] == find_zig()


def cxx_name() -> str:
    """The C++ compiler in use, with its version."""
    if _is_wasm():
        return clang_version()
    if _is_zig():
        return f"clang from ziglang {importlib.metadata.version('ziglang')}"
    return str(version_text(find_cxx()[0])).partition("\n")[0].strip()


def _run(files: Mapping[str, str], flags: Sequence[str], runner: Runner) -> tuple[bytes | None, str]:
    command = [*find_cxx(), *_LANGUAGE, *files, *flags]
    files = {**files, "check.cuh": ""}
    if "-fopenmp" not in flags:
        files["omp.h"] = own_file("omp.h")
    if _is_wasm():
        return webassembly.compile_and_link(files, [*_LANGUAGE, *flags], runner)
    return _run_native(command, files, runner)


def _run_native(
    command: list[str], files: Mapping[str, str | bytes], runner: Runner
) -> tuple[bytes | None, str]:
    if _is_zig():
        return _run_zig(command, files, runner)
    return run_compiler(command, files, PROGRAM, runner, env={"LC_ALL": "C"})


def link(objects: Mapping[str, bytes], runner: Runner) -> tuple[bytes | None, str]:
    return _run_native([*find_cxx(), *objects, "-pthread"], objects, runner)


def search_log(runner: Runner) -> str:
    """What the compiler says of its target and of the folders that it searches for headers."""
    return _run_native([*find_cxx(), "-E", "-v", CELL], {CELL: "#include <cstddef>"}, runner)[1]


def _run_zig(
    command: list[str], files: Mapping[str, str | bytes], runner: Runner
) -> tuple[bytes | None, str]:
    """Its C++ library takes minutes to build, so that waits for a program that needs it."""
    libraries = user_cache_path("cs61cuda", ensure_exists=True) / "zig"
    libraries.mkdir(exist_ok=True)
    env = {"ZIG_GLOBAL_CACHE_DIR": str(libraries), "ZIG_LOCAL_CACHE_DIR": "cache"}
    run = partial(run_compiler, files=files, output=PROGRAM, runner=runner, limits=_ZIG_LIMITS, env=env)
    program, log = run([*command, "-nostdlib++"], writable=[libraries])
    if program is None and (failed := _ZIG_CACHE_FAILED.search(log)):
        raise BackendError(
            f"ziglang cannot use its cache in {libraries} ({failed[0].strip()}).\n"
            "Your code is not at fault. That folder must be writable, and must allow file locks. "
            "Otherwise, install g++, or set CS61CUDA_CXX=wasm."
        )
    if program is None and _NEEDS_LIBRARY.search(log):
        return run(command, writable=[libraries])
    return program, log


def _run_cached(files: Mapping[str, str], flags: Sequence[str], runner: Runner) -> tuple[bytes | None, str]:
    key = cache.key_for("\n".join(files.values()), flags, cxx_name())
    return cache.built_once(key, partial(_run, files, flags, runner))


def _diagnostics(log: str, source: str) -> list[Diagnostic]:
    return [
        Diagnostic(
            "error" if severity == "error" else "warning",
            int(line) if file == CELL and line_text(source, int(line)) else None,
            text,
        )
        for file, line, severity, text in _MESSAGE.findall(log)
    ]


_probed: dict[tuple[str, ...], bool] = {}


def _works(flags: Sequence[str], runner: Runner) -> bool:
    """Whether an empty program, built with `flags`, runs. It is tried once.

    Linking proves too little: on macOS 26, Apple clang 17's AddressSanitizer hangs before `main`.
    """
    key = (*find_cxx(), *flags)
    if key not in _probed:
        program, _ = _run_cached({CELL: "int main() {}"}, flags, runner)
        done = Executable(program, runner).run(_PROBE_LIMITS) if program else None
        _probed[key] = done is not None and not done.exceeded and not done.returncode
    return _probed[key]


def _attempts(checked: bool, runner: Runner) -> list[list[str]]:
    """The flags to try, with the strongest checks first."""
    if _is_wasm():
        return [webassembly.CHECKED + _SPOIL if checked else webassembly.OPTIMISED]
    if not checked:
        return [["-O2", *_GUARD_PAGES]]
    if _is_zig():
        return [["-O0", "-g", "-fsanitize=undefined", *_GUARD_PAGES, *_SPOIL]]
    with_asan = [_SANITIZERS + _SPOIL, _SANITIZERS] if _works(_SANITIZERS, runner) else []
    return [["-O0", "-g", *checks] for checks in with_asan + _WITHOUT_ASAN]


def _usable(options: Sequence[str], runner: Runner) -> list[str]:
    """Without -fopenmp for a compiler that has none, such as Apple's. Its loops get one thread."""
    if _is_wasm():
        return [option for option in options if not webassembly.means_nothing(option)]
    if "-fopenmp" in options and (_is_zig() or not _works(["-fopenmp"], runner)):
        return [option for option in options if option != "-fopenmp"]
    return list(options)


def build(
    files: Mapping[str, str], options: Sequence[str], source: str, runner: Runner, checked: bool
) -> tuple[Program, list[Diagnostic]]:
    """The program that `files` make, and the warnings about `source`, which is among them as CELL."""
    for flags in _attempts(checked, runner):
        program, log = _run_cached(files, [*flags, *_usable(options, runner)], runner)
        diagnostics = _diagnostics(log, source)
        if program:
            kind = WasmExecutable if _is_wasm() else Executable
            return kind(program, runner), [warning for warning in diagnostics if warning.line]
        errors = [each for each in diagnostics if each.severity == "error"]
        missing = re.findall(r"undefined (?:reference to|symbol:) .*|Error: .*", log)
        errors += [Diagnostic("error", None, text) for text in missing if "san_" not in text]
        if errors:
            raise CompileError("\n".join(describe(error, source) for error in errors[:5]), errors)
    raise BackendError(f"The C++ compiler, {cxx_name()}, cannot build programs here:\n{log[-2000:]}")


def unset_variables(source: str, options: Sequence[str], runner: Runner) -> list[tuple[str, int]]:
    """Each variable that the compiler finds read before it is set, with the line. g++ looks only under -O."""
    _, log = _run({CELL: source}, ["-O1", "-c", *_usable(options, runner)], runner)
    found = []
    for warning in _diagnostics(log, source):
        named = re.search(r"'(\w+)[^']*' (?:is|may be) (?:used )?uninitialized", warning.message)
        if named and warning.line:
            found.append((named[1], warning.line))
    return found
