"""The one place that looks for compilers, headers, the driver and PyCUDA."""

from __future__ import annotations

import ctypes
import importlib.util
import os
import shutil
import sys
from functools import cache
from pathlib import Path

from cs61cuda.errors import BackendError
from cs61cuda.toolchain.process import output_of

#: Stands for the command of the clang that is itself WebAssembly, which is no program on disk.
WASM = "wasm"
HOST_STANDARD = "-std=c++20"


def find_nvcc() -> str | None:
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    folders = os.pathsep.join(str(Path(root, "bin")) for root in roots if root)
    return shutil.which("nvcc") or shutil.which("nvcc", path=folders)


@cache
def find_zig() -> str | None:
    """The program in the `ziglang` wheel, which holds a clang."""
    package = importlib.util.find_spec("ziglang")
    return shutil.which("zig", path=str(Path(package.origin).parent)) if package and package.origin else None


@cache
def version_text(program: str) -> str | None:
    """None for a program that does not run."""
    return output_of(program, "--version")


@cache
def _compiles_our_cpp(program: str) -> bool:
    """A g++ before version 10 does not. Nor does macOS's `c++` that only offers to install the real one."""
    return output_of(program, HOST_STANDARD, "-fsyntax-only", "-x", "c++", "-") is not None


def find_cxx() -> list[str]:
    """The C++ compiler's command: CS61CUDA_CXX (a program, `zig` or `wasm`), the system's, or ziglang's."""
    chosen = os.environ.get("CS61CUDA_CXX")
    if chosen == WASM or sys.platform == "emscripten":
        return [WASM]
    if chosen != "zig":
        for name in [chosen] if chosen else ["g++", "clang++", "c++"]:
            if (path := shutil.which(name)) and _compiles_our_cpp(os.path.abspath(path)):
                return [os.path.abspath(path)]
        if chosen:
            raise BackendError(f"CS61CUDA_CXX names {chosen}, which is not a working C++20 compiler.")
    if zig := find_zig():
        return [zig, "c++"]
    raise BackendError("No C++ compiler was found. Install g++, or run: pip install ziglang")


def cuda_header_folders(major: int) -> list[Path]:
    """CUDA's own headers: from the wheels of that version, and then from a toolkit."""
    wheels = importlib.util.find_spec("nvidia")
    roots = [Path(folder, f"cu{major}") for folder in (wheels and wheels.submodule_search_locations) or []]
    if nvcc := find_nvcc():
        roots.append(Path(nvcc).resolve().parents[1])
    folders = [root / name for root in roots for name in ("include", "include/cccl")]
    return [folder for folder in folders if folder.is_dir()]


def has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def has_pycuda() -> bool:
    return importlib.util.find_spec("pycuda") is not None


def missing_for_gpu() -> str | None:
    """A quick look that starts no process. The driver may still turn out to have no GPU."""
    if not has_driver():
        return "This machine has no NVIDIA GPU driver."
    if not find_nvcc():
        return "The CUDA toolkit's compiler, nvcc, was not found."
    return None if has_pycuda() else "PyCUDA is not installed."
