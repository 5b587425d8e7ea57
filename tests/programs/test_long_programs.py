"""Timing loops, and programs that ask too much of the simulator."""

import gc

import pytest

from cs61cuda.errors import TooLargeError
from cs61cuda.programs import launch_calls, repeats

KERNELS = """#include <cstdio>
__device__ int bias;
__global__ void copy(const int* x, int* y) { y[threadIdx.x] = x[threadIdx.x] + bias; }
__global__ void twice(int* y) { y[threadIdx.x] *= 2; }
__global__ void say(const int* y) { printf("%d ", *y); }
__global__ void race(int* y) { *y = threadIdx.x; }
int main() {
    int one = 1, *x, *y;
    cudaMallocManaged(&x, 8); cudaMalloc(&y, 8); x[0] = x[1] = 5;
"""


@pytest.fixture
def loop(run, monkeypatch):
    """Runs a loop's body so many times. `loop.simulated` names the launches that reached the simulator."""

    def simulate(state, launch, real=launch_calls._simulate):
        loop.simulated.append(launch.kernel.name)
        return real(state, launch)

    def loop(trips, body):
        loop.simulated = []
        gc.collect()  # An earlier test's buffer, freed during the loop, would be a change to memory.
        trip = f"{body} cudaDeviceSynchronize();"
        return run(f"{KERNELS}for (int i = 0; i < {trips}; i++) {{ {trip} }} cudaFree(x); cudaFree(y); }}")

    monkeypatch.setattr(launch_calls, "_simulate", simulate)
    return loop


TIMED = "copy<<<1, 2>>>(x, y); twice<<<1, 2>>>(y); say<<<1, 1>>>(y);"


def test_a_timing_loop_is_simulated_only_at_its_start(loop):
    done = loop(100, TIMED)
    assert (done.output, done.mistakes) == ("10 " * 100, [])
    assert loop.simulated == ["copy", "twice", "say"] * 2
    assert len(done.launches) == launch_calls.MAX_TRACES


@pytest.mark.parametrize(
    ("change", "printed"),
    [
        ("x[0] = 7;", "14 14"),
        ("cudaMemcpyToSymbol(bias, &one, 4);", "12 12"),
        ("twice<<<1, 2>>>(x);", "20 20"),
        ("cudaMemset(y, 0, 8);", "10 10"),
    ],
)
def test_a_launch_sees_any_change_to_memory(loop, change, printed):
    assert loop(6, f"if (i == 4) {{ {change} }} {TIMED}").output == f"10 10 10 10 {printed} "


def test_a_launch_that_builds_on_its_last_result_always_runs(loop):
    assert loop(8, "twice<<<1, 2>>>(x); say<<<1, 1>>>(x);").output == "10 20 40 80 160 320 640 1280 "


def test_a_repeat_on_memory_that_is_now_unset_is_a_mistake(loop):
    """Memory that was never written holds the same bytes as -1."""
    body = "static int* unset; if (!i) { cudaMalloc(&unset, 8); cudaMemset(y, 255, 8); }"
    body += "if (i == 3) cudaMemcpy(y, unset, 8, cudaMemcpyDeviceToDevice); say<<<1, 1>>>(y);"
    assert "uninitialised" in loop(4, body).mistakes[0].title


def test_an_array_that_nothing_has_touched_stays_unset_through_a_timing_loop(loop):
    body = f"static int* spare; if (!i) cudaMalloc(&spare, 64); {TIMED} if (i == 5) say<<<1, 1>>>(spare);"
    done = loop(6, body)
    assert loop.simulated == ["copy", "twice", "say"] * 2 + ["say"]
    assert "uninitialised" in done.mistakes[0].title


@pytest.mark.parametrize("first_write", ["cudaMemset(spare, 0, 64);", "copy<<<1, 1>>>(x, spare);"])
def test_the_first_write_to_an_array_is_a_change_to_memory(loop, first_write):
    body = f"static int* spare; if (!i) cudaMalloc(&spare, 64); if (i == 3) {{ {first_write} }}"
    loop(4, f"{body} say<<<1, 1>>>(x);")
    assert loop.simulated.count("say") == 3


def test_no_more_is_kept_than_the_bound(loop, monkeypatch):
    monkeypatch.setattr(repeats, "_MAX_BYTES", 0)
    assert loop(10, TIMED).output == "10 " * 10
    assert loop.simulated.count("twice") == 10


def test_a_slow_program_is_told_so_once_and_goes_on(loop, run, monkeypatch):
    loop(3, TIMED)
    assert run.told == []
    monkeypatch.setattr(launch_calls, "PATIENCE", 0)
    assert loop(3, TIMED).output == "10 10 10 "
    assert ["It goes on" in message for message in run.told] == [True]


def test_a_huge_launch_is_refused_though_a_fault_that_a_gpu_ignores_comes_first(loop, run):
    with pytest.raises(TooLargeError, match=r"(?s)stopped on line 10 .*Launch at most [\d,]+ blocks"):
        loop(1, "race<<<1 << 30, 256>>>(y);")
    assert "race" in run.told[0].lower()
