"""The headers that stand in for the C and C++ libraries, which neither NVRTC nor our clang has."""

import re
from pathlib import Path

from cs61cuda.toolchain.source_text import includes

INCLUDE = Path(__file__).parent / "include"
#: `check.cuh`, for every compiler.
COMMON = INCLUDE / "common"
#: Read before every source. It has what device code may use of the standard headers.
PRELUDE = INCLUDE / "library" / "prelude.h"

_C_HEADERS = [
    "assert",
    "float",
    "inttypes",
    "limits",
    "math",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "string",
    "time",
]
_CPP_HEADERS = [
    "algorithm",
    "chrono",
    "iomanip",
    "iostream",
    "limits",
    "random",
    "string",
    "utility",
    "vector",
]
_CUDA_HEADERS = [
    "cuda.h",
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "device_launch_parameters.h",
    "device_functions.h",
]

#: Including one of these adds nothing to the prelude.
EMPTY_HEADERS = [
    *(f"{name}.h" for name in _C_HEADERS),
    *(f"c{name}" for name in _C_HEADERS),
    *_CPP_HEADERS,
    *_CUDA_HEADERS,
    "stdbool.h",
    "type_traits",
]

#: Other headers that only host code can use, as patterns: C++'s (which have no suffix), then C's,
#: the system's, NVIDIA's libraries, and libraries that courses often use.
_FOR_HOST_CODE = r"""
    [a-z_]+
  | (?:complex|ctype|errno|fenv|iso646|locale|malloc|memory|setjmp|signal|std\w+|tgmath)\.h
  | (?:threads|w?u?char|wctype)\.h
  | (?:alloca|dirent|dlfcn|fcntl|getopt|glob|libgen|netdb|omp|poll|pthread|pwd|sched)\.h
  | (?:semaphore|strings|unistd)\.h
  | (?:sys|bits|linux|arpa|netinet|mach)/.+ | (?:[Ww]indows|conio|direct|io|process|\w*intrin|arm_neon)\.h
  | (?:cublas|cudnn|cufft|cusparse|cusolver|nccl|npp|nvml|nvrtc|nvToolsExt|cupti|nvjpeg)\w*\.h | nvtx3/.+
  | (?:curand|cuda_profiler_api|cuda_gl_interop|cuda_occupancy|cudaProfiler)\.h | thrust/.+
  | (?:mpi|cblas|png|jpeglib|zlib)\.h | (?:GL|GLFW|SDL2?|opencv2?|boost|Eigen|gtest|torch|ATen|pybind11)/.+
"""
_HOST_HEADER = re.compile(rf"""<(?:{_FOR_HOST_CODE})>|"thrust/.+" """, re.VERBOSE)


def without_host_headers(source: str) -> str:
    """cuBLAS's headers bring the 16-bit types with them, which device code may use."""
    pieces, copied = [], 0
    for directive, name in includes(source):
        if _HOST_HEADER.fullmatch(name):
            in_its_place = "#include <cuda_bf16.h>" if name.startswith("<cublas") else ""
            line_ends = "\n" * source.count("\n", directive.start, directive.end)
            pieces += [source[copied : directive.start], in_its_place, line_ends]
            copied = directive.end
    return "".join([*pieces, source[copied:]])
