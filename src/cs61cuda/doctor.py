"""`cs61cuda doctor`: what this machine can do, and the command that fixes each thing missing."""

from __future__ import annotations

import argparse
import importlib.util
import itertools
import platform
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cs61cuda import cuda
from cs61cuda.errors import CourseError
from cs61cuda.runtime import backend, use_backend
from cs61cuda.toolchain import nvcc, tools
from cs61cuda.toolchain.host.build import cxx_name
from cs61cuda.toolchain.host.program import HostModule

_PROBE = "__global__ void probe(int* out) { out[threadIdx.x] = 2 * threadIdx.x; }"
_CPP_PROBE = "void probe(int* out) { *out = 61; }"
_BOOK_PACKAGES = {
    "jupyter_book": "jupyter-book==1.0.4.post1",
    "jupyterlab": "jupyterlab",
    "jupytext": "jupytext",
}


@dataclass(frozen=True)
class Facility:
    what: str
    works: bool
    detail: str
    fix: str = ""

    def __str__(self) -> str:
        line = f"{'ok' if self.works else 'missing':8} {self.what:15} {self.detail}"
        return line if self.works or not self.fix else f"{line}\n{'':25}Fix: {self.fix}"


def _pip(*packages: str) -> str:
    return f"{sys.executable} -m pip install {' '.join(packages)}"


def _runs_a_kernel(what: str, name: str, fix: str) -> Facility:
    out = np.empty(32, np.int32)
    try:
        with use_backend(name) as device:
            cuda.SourceModule(_PROBE).get_function("probe")(cuda.Out(out), block=32)
            right = np.array_equal(out, 2 * np.arange(32))
            return Facility(
                what, right, f"{device.label} {'ran' if right else 'miscomputed'} a test kernel", fix
            )
    except CourseError as error:
        return Facility(what, False, str(error).partition(" `cs61cuda doctor`")[0], fix)


def _runs_nvcc() -> Facility:
    path = tools.find_nvcc()
    if path is None:
        fix = "install it (https://developer.nvidia.com/cuda-downloads), and put its bin folder on PATH"
        return Facility("nvcc", False, "the CUDA toolkit's compiler, for the GPU only", fix)
    fix = "install a version of g++ that this nvcc supports"
    if sys.platform == "win32":
        fix = "install Visual Studio's C++ build tools, and start the course from its x64 Native Tools prompt"
    reason = nvcc.why_unusable()
    return Facility("nvcc", reason is None, reason or path, fix)


def _gpu() -> Iterator[Facility]:
    parts = [
        Facility(
            "NVIDIA driver",
            tools.has_driver(),
            "to run and time kernels on a GPU",
            "with an NVIDIA GPU, install its driver (https://www.nvidia.com/drivers). Without one, "
            "use Colab.",
        ),
        _runs_nvcc(),
        Facility("PyCUDA", tools.has_pycuda(), "for the GPU only; building it needs nvcc", _pip("pycuda")),
    ]
    yield from parts
    if all(part.works for part in parts):
        yield _runs_a_kernel(
            "GPU", "gpu", "check that nvidia-smi lists a GPU, and a CUDA version as new as nvcc's"
        )


def _runs_cpp() -> Facility:
    out = np.zeros(1, np.int32)
    fix = f"install g++, or unset CS61CUDA_CXX and run: {_pip('ziglang')}"
    try:
        HostModule(_CPP_PROBE).call("probe", out)
    except CourseError as error:
        return Facility("C++ compiler", False, " ".join(str(error).split()), fix)
    right = bool(out[0] == 61)
    return Facility(
        "C++ compiler", right, f"{cxx_name()} {'ran' if right else 'miscomputed'} a test function", fix
    )


def _others() -> Iterator[Facility]:
    yield _runs_cpp()
    absent = [package for module, package in _BOOK_PACKAGES.items() if not importlib.util.find_spec(module)]
    yield Facility("Jupyter", not absent, "for cs61cuda serve and build", _pip(*absent))


def main(argv: Sequence[str]) -> int:
    """Exits with 1 only if no kernel can run: a GPU is optional."""
    argparse.ArgumentParser(prog="cs61cuda doctor", description=__doc__).parse_args(argv)
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}\n")
    simulator = _runs_a_kernel("Simulator", "sim", _pip("ziglang"))
    for facility in itertools.chain([simulator], _gpu(), _others()):
        print(facility, flush=True)
    if not simulator.works:
        return 1
    print(f"\nKernels will run on: {backend().label}")
    return 0
