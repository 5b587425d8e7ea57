"""The compiler of the published website: clang in WebAssembly makes LLVM IR, and we translate that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from cs61cuda.toolchain import cache, clang
from cs61cuda.toolchain.includes import include_folders, our_headers, own_headers, seen_as
from cs61cuda.toolchain.process import Runner
from cs61cuda.toolchain.wasm.llvm import LlvmRun, clang_version, run_llvm

# This clang's driver knows no GPU, so the front end is called directly, with what the driver would pass.
_FRONT_END = (
    f"-cc1 -x cuda -fcuda-is-device -triple nvptx64-nvidia-cuda -aux-triple {clang.HOST} "
    "-target-feature +ptx80 -nostdsysteminc -nobuiltininc -fgnuc-version=4.2.1 -relaxed-aliasing "
    "-fno-threadsafe-statics -ferror-limit 19 -dwarf-version=2 -mllvm -enable-memcpyopt-without-libcalls "
    "-discard-value-names -disable-llvm-verifier -disable-free -o -"
)
#: With no back end, the optimiser does not know what suits a GPU. These stand in for that knowledge.
_TUNING = (
    # Calls are costly: LLVM's own back end for NVIDIA's GPUs multiplies these limits by 11.
    "-inline-threshold=2750",
    "-locally-hot-callsite-threshold=5775",
    # A loop's counter stays in 32 bits.
    "-indvars-widen-indvars=false",
    # The closed form of a loop's sum needs integers of more than 64 bits.
    "-replexitval=never",
    # Copying code for each outcome of a test keeps a warp's threads apart for longer.
    "-jump-threading-threshold=0",
    "-unswitch-threshold=1",
    # A short loop of any length is unrolled, so that its loads overlap.
    "-unroll-runtime",
    "-unroll-allow-partial",
    "-unroll-max-count=4",
)
_DEBUG = ["-debug-info-kind=standalone"]
_OPTIMISE = [
    "-debug-info-kind=line-tables-only",
    *(word for option in _TUNING for word in ("-mllvm", option)),
]
_PRECOMPILED = "headers.pch"


def version(runner: Runner) -> str:
    """It is fetched on first use, so it always counts as installed."""
    return clang_version()


def _run_clang(flags: list[str], arch: str, files: Mapping[str, str | bytes], runner: Runner) -> LlvmRun:
    command = ["clang", *_FRONT_END.split(), "-target-cpu", arch, *flags]
    return run_llvm(command, {**our_headers(), **files}, runner)


def _precompile_headers(options: tuple[str, ...], arch: str, runner: Runner) -> tuple[bytes | None, str]:
    """Reading our headers is most of the work on a small kernel. Both builds can use this one result."""
    flags = ["-emit-pch", *clang.first_headers(seen_as), *clang.common_flags(options, True, seen_as)]

    def build() -> tuple[bytes | None, str]:
        done = _run_clang(flags, arch, clang.source_files(""), runner)
        return done.stdout if done.ok else None, done.log

    return cache.built_once(cache.key_of(flags, arch, clang_version()), build)


def to_ptx(
    source: str, options: Sequence[str], arch: str, debug: bool, runner: Runner
) -> tuple[str | None, str]:
    """The PTX, or None if the source is refused; and the log. Raises UnsupportedError."""
    from cs61cuda.toolchain.wasm.translator import translate  # The other compilers' users never load it.

    without_folders = tuple(each for each in options if not each.startswith("-I"))
    headers, log = _precompile_headers(without_folders, arch, runner)
    if headers is None:
        return None, log
    folders = include_folders(options)
    binaries = {**own_headers(source, folders), _PRECOMPILED: headers}
    # A header may be named by a path that leaves one of these, so each must exist.
    binaries |= {f"{seen_as(folder)[1:]}/.keep": b"" for folder in folders}
    flags = [
        "-emit-llvm",
        "-include-pch",
        _PRECOMPILED,
        "-fno-validate-pch",
        *(_DEBUG if debug else _OPTIMISE),
    ]
    flags += clang.common_flags(options, debug, seen_as)
    done = _run_clang(flags, arch, {**binaries, **clang.source_files(source)}, runner)
    return translate(done.stdout.decode("utf-8", "replace"), arch, debug) if done.ok else None, done.log
