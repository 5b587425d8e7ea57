"""What only a real GPU can show: the worker's death and replacement."""

import _thread
import threading
import uuid
from pathlib import Path

import numpy as np
import pytest

from cs61cuda import KernelFault, cuda
from cs61cuda.errors import BackendError, LaunchError
from cs61cuda.runtime import use_backend
from cs61cuda.runtime.buffers import Fill
from cs61cuda.runtime.gpu.replay import MAX_REPLAY_BYTES
from cs61cuda.runtime.gpu.window import WINDOW_BYTES
from cs61cuda.toolchain.build import compile_cuda
from cs61cuda.toolchain.process import Runner

pytestmark = pytest.mark.gpu

SOURCE = """
__global__ void add_one(float* x, long long at) { x[at] += 1; }
__global__ void wait(long long ticks) {
    for (long long start = clock64(); clock64() - start < ticks;) {}
}
"""
#: It ends by itself after a few seconds, should the test fail to stop it.
LONG_WAIT = 8 * 10**9


@pytest.fixture(autouse=True)
def gpu():
    with use_backend("gpu") as device:
        yield device


@pytest.fixture
def module():
    return cuda.SourceModule(SOURCE)


def assert_works(module):
    x = np.zeros(1, np.float32)
    module.get_function("add_one")(cuda.InOut(x), 0, block=1)
    assert x[0] == 1


def test_a_buffer_that_died_with_the_worker_says_so(module):
    add_one, large = module.get_function("add_one"), cuda.mem_alloc(2 * MAX_REPLAY_BYTES)
    with pytest.raises(KernelFault, match=r"Run trace\(") as caught:
        add_one(large, 2**40, block=1)
    assert (caught.value.kind, caught.value.line) == ("out_of_bounds", None)
    with pytest.raises(BackendError, match="lost when the GPU was restarted"):
        add_one(large, 0, block=1)
    assert_works(module)


def test_a_kernel_is_stopped_at_the_time_limit(module, monkeypatch):
    monkeypatch.setenv("CS61CUDA_TIMEOUT", "0.5")
    monkeypatch.setenv("CS61CUDA_MAX_STEPS", "50000")
    with pytest.raises(KernelFault, match=r"stopped after 0\.5 s") as caught:
        module.get_function("wait")(LONG_WAIT, block=1)
    assert (caught.value.kind, caught.value.line) == ("timeout", 4)
    assert_works(module)


def test_an_interrupt_stops_a_kernel(module):
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        module.get_function("wait")(LONG_WAIT, block=1)
    assert_works(module)


def test_steps_are_timed_together_and_run_exactly_as_often_as_asked(module):
    total, scratch, result = (
        cuda.to_device(np.zeros(1, np.float32)),
        cuda.mem_alloc(4),
        np.empty(1, np.float32),
    )
    launch = module.get_function("add_one").prepare(total, 0, block=1)
    seconds = module.backend.time([launch, Fill(scratch, 0, 1), launch], repeat=3, warmup=1)
    cuda.memcpy_dtoh(result, total)
    assert (len(seconds), result[0]) == (3, 8)


def test_machine_code_is_built_by_the_runner_that_is_given():
    class Watched(Runner):
        def wrap(self, command, folder, writable):
            programs.append(Path(command[0]).stem)
            return list(command)

    programs, compiled = [], compile_cuda(f"{SOURCE}// {uuid.uuid4()}")
    assert_works(cuda.SourceModule.from_compiled(compiled, Watched()))
    assert programs == ["nvcc"]


def test_too_little_memory_is_refused_and_loses_nothing(gpu, module):
    kept = cuda.to_device(np.ones(1, np.float32))
    with pytest.raises(BackendError, match="no room"):
        cuda.mem_alloc(2 * gpu.device.memory_bytes)
    with pytest.raises(LaunchError, match="bytes of shared memory"):
        module.get_function("add_one")(kept, 0, block=1, shared=gpu.max_shared_bytes + 1)
    result = np.empty(1, np.float32)
    cuda.memcpy_dtoh(result, kept)
    assert result[0] == 1


@pytest.mark.parametrize("size", [0, 1, WINDOW_BYTES, WINDOW_BYTES + 1, 3 * WINDOW_BYTES + 3])
def test_an_array_of_any_size_crosses_the_window_whole(size):
    sent = np.random.default_rng(size).integers(0, 256, size, np.uint8)
    np.testing.assert_array_equal(cuda.from_device_like(cuda.to_device(sent), sent), sent)


def test_a_fault_is_replayed_on_what_the_buffers_held_before_the_launch():
    source = "__global__ void chase(long long* at, float* x) { long long i = *at; *at = 0; x[i] = 1; }"
    chase = cuda.SourceModule(source).get_function("chase")
    with pytest.raises(KernelFault, match=r"Thread 0 of block 0 wrote memory that is not allocated"):
        chase(cuda.to_device(np.int64([2**40])), cuda.mem_alloc(64), block=1)
