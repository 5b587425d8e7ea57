"""Launches that are too large, too long, or interrupted."""

import re
import tracemalloc

import numpy as np
import pytest

from cs61cuda import KernelFault, cuda
from cs61cuda.errors import TooLargeError
from cs61cuda.runtime import progress, use_backend
from cs61cuda.runtime.simulation import simulate_launch
from cs61cuda.sim import budget
from cs61cuda.sim.batch import Batch
from cs61cuda.sim.heap import MAX_ARRAY_BYTES

BUSY = """
__global__ void busy(float* out, int n, int step) {
    float sum = 0;
    for (int k = 0; k < n; k += step) sum += k;
    if (blockIdx.x + blockIdx.y + threadIdx.x == 0) *out = sum;
}
"""


@pytest.fixture
def busy():
    with use_backend("sim"):
        yield cuda.SourceModule(BUSY).get_function("busy")


@pytest.fixture
def batches(monkeypatch):
    """The batches that get started."""
    started, start = [], Batch.__init__
    monkeypatch.setattr(Batch, "__init__", lambda self, *args: (start(self, *args), started.append(self))[0])
    return started


def test_minutes_of_work_are_refused_early_with_a_size_that_would_do(busy, batches):
    out = cuda.to_device(np.zeros(1, np.float32))
    with pytest.raises(TooLargeError, match=r"about \d+ min.*\n.*at most [\d,]+ blocks") as caught:
        busy(out, 4096, 1, grid=(256, 256), block=256)
    assert len(batches) <= 2
    size = int(re.search(r"n = (\d+) in place of 4096", str(caught.value))[1])
    assert busy(out, size, 1, grid=(size // 16, size // 16), block=256) is None


def test_a_vast_grid_of_short_threads_is_refused_too(busy, batches):
    with pytest.raises(TooLargeError):
        busy(cuda.mem_alloc(4), 1, 1, grid=(2**31 - 1, 65535), block=1024)
    assert len(batches) == 1


def test_an_endless_loop_in_a_large_launch_is_called_endless(busy, monkeypatch):
    monkeypatch.setenv("CS61CUDA_MAX_STEPS", "50000")
    with pytest.raises(KernelFault) as caught:
        busy(cuda.mem_alloc(4), 1, 0, grid=100_000, block=256)
    assert (caught.value.kind, caught.value.line) == ("timeout", 4)


@pytest.mark.parametrize("grid", [1, 64])
def test_an_endless_loop_of_costly_steps_is_stopped_sooner(run, monkeypatch, grid):
    monkeypatch.setattr(budget, "_ONE_BLOCK", 0.2)
    monkeypatch.setattr(budget, "_SAMPLE_AFTER", 0.05)
    with pytest.raises(KernelFault, match=r"after \d\d,\d{3} instructions") as caught:
        run("out[i] = 0;\nfor (int j = 0; j < n;) out[i] += in[j];", n=64 * grid, grid=grid)
    assert (caught.value.kind, caught.value.line) == ("timeout", 2)


def test_too_much_memory_is_refused(busy):
    with pytest.raises(TooLargeError, match=r"256 MiB per array[\s\S]*at most [\d,]+ floats"):
        cuda.mem_alloc(MAX_ARRAY_BYTES + 1)
    with pytest.raises(TooLargeError):
        cuda.mem_alloc(2**50)


def test_a_long_launch_shows_progress_and_an_interrupt_loses_nothing(busy, monkeypatch):
    shown, out = [], np.ones(1, np.float32)
    buffer = cuda.to_device(out)

    def show(text):
        shown.append(text)
        if len(shown) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_REFRESH_SECONDS", 0)
    monkeypatch.setattr(progress, "_display", lambda: show)
    with pytest.raises(KeyboardInterrupt):
        simulate_launch(busy.prepare(buffer, 4, 1, grid=1280, block=256))
    assert shown == [*(f"Simulating busy: {percent}%. Interrupt to stop." for percent in (7, 14, 21)), ""]
    cuda.memcpy_dtoh(out, buffer)
    assert out[0] == 1


def test_an_interrupt_names_the_loop_that_the_kernel_was_in(compiler, monkeypatch):
    source = "__global__ void spin(int* a) {\n  a[0] = 1;\n  while (a[0]) a[1] += 1;\n}"
    kernel = cuda.SourceModule(source).get_function("spin")

    def interrupt(text):
        if text:
            raise KeyboardInterrupt

    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "_display", lambda: interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        kernel(cuda.InOut(np.zeros(2, np.int32)), block=1)
    assert caught.value._render_traceback_() == ["Stopped, line 3:   while (a[0]) a[1] += 1;"]


def test_a_launch_keeps_one_copy_of_its_output_at_a_time():
    source = "__global__ void fill(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 1; }"
    out = np.empty(1 << 22, np.float32)
    with use_backend("sim"):
        kernel = cuda.SourceModule(source).get_function("fill")
        tracemalloc.start()
        try:
            kernel(cuda.Out(out), grid=len(out) // 256, block=256)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    # The bytes, and a flag for each that says whether it was written.
    assert 2 * out.nbytes < peak < 3 * out.nbytes
    assert (out == 1).all()
