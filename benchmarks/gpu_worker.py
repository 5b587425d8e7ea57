"""What the GPU's worker process costs by the clock. It needs a GPU.

    python benchmarks/gpu_worker.py

If PyTorch is installed, its round trip from NumPy is timed too.
"""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from statistics import median

import numpy as np

from cs61cuda import cuda, sgemm
from cs61cuda.runtime import use_backend

ADD = """
__global__ void add(const float* a, const float* b, float* c) {
    c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}"""


def medians(jobs: dict[str, Callable[[], object]], rounds: int) -> None:
    """The jobs take turns. The first round is not counted."""
    taken: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            taken[name].append(time.perf_counter() - start)
    for name, seconds in taken.items():
        print(f"{name:<50}{1000 * median(seconds[1:]):9.3f} ms")


def main() -> None:
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 4096, 4096)).astype(np.float32)
    with use_backend("gpu") as gpu:
        print(gpu.label)
        add = cuda.SourceModule(ADD).get_function("add")
        small = [cuda.to_device(a[0, :256]) for _ in range(3)]
        medians({"A launch on three buffers of 1 KiB": partial(add, *small, block=256)}, 2000)
        large = cuda.to_device(a)
        copies = {
            "64 MiB to the device": partial(cuda.memcpy_htod, large, a),
            "64 MiB from the device": partial(cuda.memcpy_dtoh, np.empty_like(a), large),
        }
        medians(copies, 9)
        products = {"sgemm.matmul at 4096 cubed": partial(sgemm.matmul, a, b)}
        if find_spec("torch"):
            to_torch = import_module("torch").from_numpy
            products["The same by PyTorch"] = lambda: (to_torch(a).cuda() @ to_torch(b).cuda()).cpu().numpy()
        medians(products, 15)


if __name__ == "__main__":
    main()
