"""The simulator's speed and memory with every check on, and Numba's CUDA simulator on the same product.

usage: python benchmarks/simulator.py      (needs numba)
"""

import os
import platform
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from resource import RUSAGE_SELF, getrusage
from typing import Any

os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
os.environ["CS61CUDA_BACKEND"] = "sim"
# After each check of a result, OpenBLAS's other threads would spin, and count as processor time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import psutil
from numba import cuda as numba_cuda

from cs61cuda import cuda, trace
from cs61cuda.errors import TooLargeError

TILED = """
__global__ void tiled(const float* A, const float* B, float* C, int n) {
    __shared__ float As[16][16], Bs[16][16];
    int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * 16 + y, j = blockIdx.x * 16 + x;
    float sum = 0.0f;
    for (int t = 0; t < n; t += 16) {
        As[y][x] = (i < n && t + x < n) ? A[i * n + t + x] : 0.0f;
        Bs[y][x] = (j < n && t + y < n) ? B[(t + y) * n + j] : 0.0f;
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += As[y][k] * Bs[k][x];
        __syncthreads();
    }
    if (i < n && j < n) C[i * n + j] = sum;
}
"""
TEXTBOOK = """
__global__ void add(const float* a, const float* b, float* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}
__global__ void naive(const float* A, const float* B, float* C, int n) {
    int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || j >= n) return;
    float sum = 0.0f;
    for (int k = 0; k < n; ++k) sum += A[i * n + k] * B[k * n + j];
    C[i * n + j] = sum;
}
"""
Product = Callable[[Any, Any, Any], object]


@numba_cuda.jit
def numba_tiled(a: Any, b: Any, c: Any, n: int) -> None:
    a_tile = numba_cuda.shared.array((16, 16), np.float32)
    b_tile = numba_cuda.shared.array((16, 16), np.float32)
    x, y = numba_cuda.threadIdx.x, numba_cuda.threadIdx.y
    i, j = numba_cuda.blockIdx.y * 16 + y, numba_cuda.blockIdx.x * 16 + x
    total = np.float32(0)
    for t in range(0, n, 16):
        a_tile[y, x] = a[i, t + x] if i < n and t + x < n else 0
        b_tile[y, x] = b[t + y, j] if j < n and t + y < n else 0
        numba_cuda.syncthreads()
        for k in range(16):
            total += a_tile[y, k] * b_tile[k, x]
        numba_cuda.syncthreads()
    if i < n and j < n:
        c[i, j] = total


def on_numba(a: Any, b: Any, c: Any) -> None:
    numba_tiled[(len(a) // 16,) * 2, (16, 16)](a, b, c, len(a))


def seconds(product: Product, n: int, repeat: int) -> float:
    """The least processor time of a product that has been checked."""
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, n, n)).astype(np.float32)
    times = []
    for _ in range(repeat):
        c, start = np.full_like(a, np.nan), time.process_time()
        product(a, b, c)
        times.append(time.process_time() - start)
        assert np.linalg.norm(c - a @ b) <= 1e-4 * np.linalg.norm(a @ b)
    return min(times)


def textbook_sizes() -> None:
    """Run first, since the process's peak of memory only ever rises."""
    module = cuda.SourceModule(TEXTBOOK)

    def adding(n: int, launches: int) -> str:
        a, b, c = np.random.default_rng(0).random((3, n), np.float32)
        add, peak = module.get_function("add"), getrusage(RUSAGE_SELF).ru_maxrss

        def launch_all() -> float:
            start = time.process_time()
            for _ in range(launches):
                add(cuda.In(a), cuda.In(b), cuda.Out(c), n, grid=(n // 256, 1), block=(256, 1, 1))
            return time.process_time() - start

        launch_all()
        kibibytes = getrusage(RUSAGE_SELF).ru_maxrss - peak
        assert np.array_equal(c, a + b)
        taken = min(launch_all() for _ in range(5))
        return f"{taken:.2f} s, {kibibytes * 1024 / 1e6:.0f} MB more at the peak"

    def naive(a: Any, b: Any, c: Any) -> None:
        arrays = cuda.In(a), cuda.In(b), cuda.Out(c)
        module.get_function("naive")(*arrays, len(a), grid=(len(a) // 16,) * 2, block=(16, 16, 1))

    print(f"500 vector adds of 1,024: {adding(1024, 500)}")
    print(f"A vector add of 2^24: {adding(1 << 24, 1)}")
    print(f"The naive product, 1024 cubed: {seconds(naive, 1024, 3):.1f} s")


def main() -> None:
    kernel = cuda.SourceModule(TILED).get_function("tiled")

    def traced(a: Any, b: Any, c: Any) -> object:
        n = len(a)
        return trace(kernel, cuda.In(a), cuda.In(b), cuda.Out(c), n, grid=(n // 16,) * 2, block=(16, 16))

    print(f"{platform.platform()}, Python {platform.python_version()}, NumPy {np.__version__}")
    textbook_sizes()
    ours = {n: seconds(traced, n, repeat) for n, repeat in {64: 9, 128: 5, 256: 5, 512: 3, 1024: 1}.items()}
    for n, taken in ours.items():
        print(f"{n:5} cubed  {taken:8.3f} s  {taken / n**3 * 1e9:6.1f} ns per multiply-add")
    theirs = seconds(on_numba, 64, 1)
    print(f"Numba's simulator, 64 cubed: {theirs:.1f} s, {theirs / ours[64]:.0f} times ours")

    resident = psutil.Process().memory_info().rss
    tracemalloc.start()
    seconds(traced, 512, 1)
    print(f"Memory at 512 cubed: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at the peak, ", end="")
    print(f"above the process's {resident / 1e6:.0f} MB")
    tracemalloc.stop()

    start = time.process_time()
    with suppress(TooLargeError):
        traced(*np.ones((3, 4096, 4096), np.float32))
        raise AssertionError("4096 cubed was not refused")
    print(f"4096 cubed is refused after {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
