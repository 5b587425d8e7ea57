"""From a program's files to an executable that asks Python for all that a GPU would do."""

from __future__ import annotations

import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cs61cuda.errors import BackendError, CompileError, UnsupportedError
from cs61cuda.toolchain import cache
from cs61cuda.toolchain.diagnostics import read_messages
from cs61cuda.toolchain.headers import COMMON, INCLUDE
from cs61cuda.toolchain.host.files import own_file
from cs61cuda.toolchain.host.hooks import LINE_DECLARATION, locations, with_lines
from cs61cuda.toolchain.includes import include_folders
from cs61cuda.toolchain.whole.host_ir import Registered, registered, with_touches
from cs61cuda.toolchain.whole.sources import (
    Site,
    Source,
    copy_name,
    error_in,
    headers_of,
    without_device_bodies,
)
from cs61cuda.toolchain.whole.targets import Target, target

Made = TypeVar("Made")

#: A site's number is its file's number, and then this many bits of its line.
_LINE_BITS = 20
#: nvcc does not optimise host code unless asked, so programs get away with what these allow.
_FORGIVING = (
    "-fno-strict-aliasing -fno-strict-return -fwrapv -fno-finite-loops -fno-delete-null-pointer-checks "
    "-ffp-contract=off -w -Wno-c++11-narrowing -Wno-register -Wno-reserved-user-defined-literal "
    "-Wno-format-security"
)
_AS_RUNTIME = (
    "cuda.h cuda_runtime_api.h cuda_profiler_api.h device_launch_parameters.h device_functions.h "
    "driver_types.h vector_types.h vector_functions.h builtin_types.h"
)
#: Headers that only device code uses, with the namespaces that a file may name outside its functions.
_FOR_DEVICE_CODE = {
    "cooperative_groups/reduce.h": "",
    "cooperative_groups/scan.h": "",
    "cooperative_groups/memcpy_async.h": "",
    "cuda_pipeline.h": "",
    "cuda_pipeline_primitives.h": "",
    "math_constants.h": "",
    "cub/cub.cuh": "namespace cub {}",
}
_UNKNOWN_CALL = re.compile(
    r"(?:undeclared identifier|unknown type name|incomplete type) '((?:cu|nv)\w*[A-Z]\w*|CU[a-z]\w*)"
)
_UNKNOWN_LIBRARY = re.compile(r"'((?:cu|nv|npp|thrust/|nccl)[^']*)' file not found")


@dataclass(frozen=True)
class HostProgram:
    executable: bytes
    #: The files that were given, and then their headers.
    sources: list[Source]
    #: For each file that was given.
    registered: list[dict[str, Registered]]

    def site(self, number: int) -> Site | None:
        file, line = divmod(number, 1 << _LINE_BITS)
        return Site(self.sources[file], line) if line and 0 <= file < len(self.sources) else None


def _our_headers(tables: str) -> dict[str, str]:
    files = {
        f"ours/{folder}/{path.name}": path.read_text("utf-8")
        for folder in ("host", "clang")
        for path in (INCLUDE / folder).iterdir()
    }
    named = {
        **dict.fromkeys(_AS_RUNTIME.split(), "#include <cuda_runtime.h>"),
        **_FOR_DEVICE_CODE,
        **{
            name: f'#include "sixteen_bit_maths.h"\n#include "../clang/{name}"'
            for name in ("cuda_fp16.h", "cuda_bf16.h")
        },
        "check.cuh": (COMMON / "check.cuh").read_text("utf-8"),
        "omp.h": own_file("omp.h"),
        "cs61cuda_tables.h": tables,
    }
    return files | {f"ours/host/{name}": text for name, text in named.items()}


def _cached(make: Callable[[], Made], *inputs: object) -> Made:
    pickled, _ = cache.built_once(cache.key_of(*inputs), lambda: (pickle.dumps(make()), ""))
    assert pickled is not None
    return pickle.loads(pickled)


def _refusal(log: str, sources: Sequence[Source]) -> CompileError | UnsupportedError:
    """By name, if the program needs a part of CUDA that the simulator lacks."""
    error = error_in(log, sources)
    errors = [message for message in read_messages(log) if message.severity == "error"]
    missing = _UNKNOWN_LIBRARY.search(log) or (errors and _UNKNOWN_CALL.search(errors[0].text))
    if not missing:
        return error
    first = "\n".join(str(error).split("\n")[:2])
    return UnsupportedError(
        f"The simulator's CUDA runtime has no {missing[1]}.\n{first}\n"
        "If the name is spelt right, this program needs a GPU.",
        missing[1],
        error.line,
    )


class _Builder:
    def __init__(
        self, sources: Sequence[Source], options: Sequence[str], tables: str, machine: Target
    ) -> None:
        folders = include_folders(options)
        headers = {each.path: each for source in sources for each in headers_of(source, folders)}
        self.sources = [
            *sources,
            *(each for each in headers.values() if each.path not in {s.path for s in sources}),
        ]
        self._machine, self._ours = machine, _our_headers(tables)
        self._files = self._ours | without_device_bodies(self.sources)
        # A header may be named by a path that leaves one of these, so each must exist.
        self._files |= {f"{copy_name(folder)}/.keep": "" for folder in folders}
        self._flags = [
            *(f"-I{copy_name(folder)}" for folder in folders),
            *(option for option in options if option.startswith(("-D", "-U"))),
            *("-isystem", "ours/host", *_FORGIVING.split()),
        ]
        self._standard = ["-std=gnu++17", *(each for each in options if each.startswith("-std=c++"))]

    def _language(self, source: Source) -> list[str]:
        if source.path.suffix == ".c":
            return ["-x", "c"]
        if not source.is_cuda:
            return ["-x", "c++", *self._standard]
        numbered = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "number"]
        return [
            *self._machine.cuda_flags(),
            *self._standard,
            *numbered,
            "-include",
            "ours/host/cuda_runtime.h",
        ]

    def _object(self, flags: Sequence[str], files: Mapping[str, str]) -> bytes:
        made, log = self._machine.clang([*flags, "-c"], files)
        if made is None:
            raise BackendError(f"The host code could not be built. That is a bug in cs61cuda:\n{log[-2000:]}")
        return made

    def compile(self, number: int) -> tuple[bytes, dict[str, Registered]]:
        source = self.sources[number]
        # Our checks go in before any optimisation, while each access is still there.
        to_ir = ["-O1", "-g", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
        # So that __FILE__ gives the file's name, and not its place in the compiler's folder.
        short_names = f"-fmacro-prefix-map={copy_name(source.path.parent).rstrip('/')}/="
        flags = [*self._language(source), *self._flags, *to_ir, short_names, source.copy_name]
        made, log = self._machine.clang(flags, {**self._files, "number": f"{number}\0"})
        if made is None:
            raise _refusal(log, self.sources)
        ir = made.decode("utf-8", "replace")
        files = {each.copy_name: at << _LINE_BITS for at, each in enumerate(self.sources)}
        sites = {node: files[file] + line for node, (file, line) in locations(ir).items() if file in files}
        rows = self._machine.finish(list(with_touches(list(with_lines(ir.split("\n"), sites)))))
        checked = "\n".join([*rows, LINE_DECLARATION])
        return self._object(["-O1", "-w", "host.ll"], {"host.ll": checked}), registered(ir)

    def runtime(self) -> bytes:
        own = {name: Path(__file__).with_name(name).read_text("utf-8") for name in ("runtime.cpp", "pipes.h")}
        flags = ["-std=gnu++17", "-O2", "-w", "-fno-exceptions", "-isystem", "ours/host", "runtime.cpp"]
        return _cached(lambda: self._object(flags, self._ours | own), self._machine.name, self._ours)

    def build(self, count: int) -> tuple[bytes, list[dict[str, Registered]]]:
        compiled = [self.compile(number) for number in range(count)]
        objects = {f"file{number}.o": made for number, (made, _) in enumerate(compiled)}
        executable, log = self._machine.link({"runtime.o": self.runtime(), **objects})
        if executable is None:
            raise CompileError(link_failure(log))
        return executable, [found for _, found in compiled]


def link_failure(log: str) -> str:
    undefined = re.findall(r"undefined (?:reference to|symbol:) `?([^'\n]+)", log)
    missing = list(dict.fromkeys(name.replace("__device_stub__", "") for name in undefined))
    if "main" in missing or "__main_argc_argv" in missing:
        return "The program has no main function."
    if missing:
        return (
            f"Declared but never defined: {', '.join(missing[:8])}.\nIs one of the program's files left out?"
        )
    return f"The program's files do not link:\n{log[-2000:]}"


def build_host(sources: Sequence[Source], options: Sequence[str], tables: str) -> HostProgram:
    """`tables` is the text of cs61cuda_tables.h. Raises CompileError and UnsupportedError."""
    machine = target()
    builder = _Builder(sources, options, tables, machine)
    inputs = [(each.copy_name, each.text) for each in builder.sources]
    executable, found = _cached(
        lambda: builder.build(len(sources)), machine.name, inputs, len(sources), options, tables
    )
    return HostProgram(executable, builder.sources, found)
