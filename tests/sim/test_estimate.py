"""`estimate`: that a sample stands for the whole launch, and that each limit is told from the others."""

import numpy as np
import pytest

from cs61cuda import KernelFault, cuda, estimate, trace
from cs61cuda.errors import LaunchError, TooLargeError
from cs61cuda.runtime import use_backend

MEGA = 2**20


@pytest.fixture(autouse=True)
def _on_the_simulator():
    with use_backend("sim"):
        yield


def kernel(body, before=""):
    """`k(in, out, n)`, whose body starts on line 1 with `i` and `sum` set."""
    head = f"{before} __global__ void k(const float* in, float* out, int n) {{"
    start = "int i = blockIdx.x * blockDim.x + threadIdx.x; float sum = 0;"
    return cuda.SourceModule(f"{head} {start} {body.strip()}\n}}").get_function("k")


def estimated(body, n=64 * MEGA, block=256, grid=None, floats=None, **options):
    array = np.empty(floats or n, np.float32)
    return estimate(
        kernel(body), cuda.In(array), cuda.Out(array), n, grid=grid or n // block, block=block, **options
    )


LOOPS = {
    "counted": "for (int k = 0; k < n; ++k) sum += in[k] * in[i];",
    "downwards": "for (int k = n - 1; k >= 3; k -= 3) sum += in[k];",
    "by pointer": "for (const float* p = in; p != in + n; ++p) sum += *p;",
    "grid stride": "for (int k = i; k < n; k += gridDim.x * blockDim.x / 16) sum += in[k];",
    "lanes leave in turn": "for (int k = 0; k < 9 * i; ++k) sum += in[k];",
    "guard that turns": "for (int k = 0; k < n; ++k) { sum += in[k]; if (k > 400) out[i] += sum * sum; }",
    "nested": "for (int a = 0; a < n / 20; ++a) for (int b = 0; b < n / 4; ++b) sum += in[a + b] * in[a];",
    "halving": "for (int k = n - 1; k > 0; k /= 2) sum += in[k];",
    "three stages": """__shared__ float s[3][64]; int stage = 0;
        for (int k = 0; k < n - 64; ++k) {
            s[stage][i] = in[k + i]; __syncthreads(); sum += s[stage][63 - i]; stage = (stage + 1) % 3;
        }""",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_the_sample_counts_what_a_whole_run_counts(compiler, loop):
    args = cuda.In(np.ones(701, np.float32)), cuda.InOut(np.ones(64, np.float32)), 701
    k = kernel(LOOPS[loop] + " out[i] = sum;")
    whole = trace(k, *args, block=64, max_accesses=0).counters["flops"]
    assert estimate(k, *args, block=64).flops == pytest.approx(whole, rel=1e-6)


def test_trips_that_grow_are_sampled_all_the_way():
    found = estimated(
        "for (int a = 0; a < n; ++a) for (int b = 0; b < a; ++b) sum += in[b] * in[a]; *out = sum;",
        3000,
        1,
        1,
    )
    assert found.flops == pytest.approx(3000 * 2999, rel=0.1)


def test_a_loop_of_a_billion_trips_over_arrays_too_large_for_the_simulator():
    found = estimated("for (int k = 0; k < n; ++k) out[k] = 2.5f * in[k];", 2**27, block=1, grid=1)
    assert found.flops == pytest.approx(2**27)
    assert found.limited_by == "too few blocks"


def test_an_element_that_a_whole_block_shares_may_lie_anywhere():
    found = estimated("if (threadIdx.x == 0) out[blockIdx.x] = 2.5f * in[blockIdx.x];")
    assert found.flops == pytest.approx(64 * MEGA // 256)


def test_blocks_that_have_nothing_to_do_are_counted_as_such():
    found = estimated("if (i < n) out[i] = 2.5f * in[i];", MEGA, grid=4 * MEGA // 256)
    assert found.flops == pytest.approx(MEGA, rel=0.15)


def test_work_that_only_the_first_block_does_is_not_missed():
    found = estimated("if (i == 0) for (int k = 0; k < n; ++k) sum += in[k]; out[i] = sum;", MEGA)
    assert found.flops == pytest.approx(MEGA)
    assert found.seconds > 100 * estimated("out[i] = in[i];", MEGA).seconds


CONFLICTS = """__shared__ float s[8192]; s[threadIdx.x] = i; __syncthreads();
    for (int k = 0; k < n; ++k) sum += s[(threadIdx.x * STRIDE + k) % 8192];
    out[i] = sum;"""


@pytest.mark.parametrize(
    ("limit", "body", "options"),
    [
        ("DRAM", "((float4*)out)[i] = ((const float4*)in)[i];", {"grid": MEGA // 16}),
        ("issue", "for (int k = 0; k < 999; ++k) sum = sum * in[i] + 1; out[i] = sum;", {}),
        ("L1 and shared memory", CONFLICTS.replace("STRIDE", "32"), {"n": MEGA}),
        ("L2 cache", "out[i % 8192 * 8192 + i / 8192] = in[i];", {}),
        ("atomics", "atomicAdd(out, in[i]);", {}),
        ("starting blocks", "out[i] = in[i];", {"block": 32}),
        ("too few blocks", "for (int k = i; k < n; k += 1024) sum += in[k]; out[i] = sum;", {"grid": 4}),
        ("latency", "out[i] = in[i];", {"block": 128, "shared": 100_000}),
        ("the launch itself", "out[i] = in[i];", {"n": 1024}),
    ],
)
def test_each_limit_is_named(compiler, limit, body, options):
    found = estimated(body, **options)
    assert (found.limited_by, found.doubts) == (limit, ())
    assert found.seconds >= max(found.limits.values())


def test_dram_moves_each_byte_once_at_the_speed_of_the_card():
    stencil = "if (i > 0 && i < n - 1) out[i] = in[i - 1] + in[i] + in[i + 1];"
    for device, peak in {"H200": 4800e9, "H100": 3350e9, "A100": 1555e9, "T4": 320e9}.items():
        seconds = estimated(stencil, device=device).limits["DRAM"]
        assert 0.85 * peak < 8 * 64 * MEGA / seconds < peak


def test_atomics_queue_only_where_they_meet():
    one, spread, apart = (
        estimated(f"atomicAdd(&out[{index}], in[i]);").limits["atomics"] for index in ("0", "i % 4096", "i")
    )
    assert one > 100 * spread > 100 * apart


def test_loads_that_wait_for_each_other_take_longer():
    def latency(load):
        body = f"int at = i; for (int k = 0; k < 999; ++k) {{ {load} }} out[i] = sum + at;"
        return estimate(
            kernel(body), cuda.In(np.zeros(MEGA, "f4")), cuda.Out(np.empty(32, "f4")), 1024, block=32
        ).limits["latency"]

    assert latency("at += n + (int)in[at];") > 3 * latency("sum += in[at]; at += n;")


def test_the_costly_line_comes_first_and_is_quoted(compiler):
    found = estimated(CONFLICTS.replace("STRIDE", "32"), MEGA)
    assert next(iter(found.lines)) == 2
    assert found.lines[2] > 0.9
    assert "line 2:   for (int k" in repr(found)
    assert found.seconds > 4 * estimated(CONFLICTS.replace("STRIDE", "1"), MEGA).seconds


def test_it_says_when_the_work_depends_on_the_data_and_uses_the_data(compiler):
    k = kernel("\n".join(["float x = in[i];", "while (x > 1) x = x * 0.99f - 0.01f;", "out[i] = x;"]))
    short, long = (
        estimate(k, cuda.In(np.full(4096, x, "f4")), cuda.Out(np.empty(4096, "f4")), 0, grid=32, block=128)
        for x in (2, 2000)
    )
    assert long.flops > 10 * short.flops
    assert "at line 2 depends on the data" in repr(short)


def test_an_address_that_depends_on_the_data_is_a_doubt_and_a_table_of_indices_is_not():
    zeros = cuda.In(np.zeros(256, "f4"))
    (doubt,) = estimate(kernel("out[(int)in[i]] = 1;"), zeros, zeros, 0, block=256).doubts
    assert doubt.startswith("Which address is used at line 1")
    table = "__shared__ int s[256]; s[i] = 255 - i; __syncthreads(); out[s[i ^ 1]] = in[i];"
    assert estimate(kernel(table), zeros, zeros, 0, block=256).doubts == ()


def test_a_value_that_a_skipped_trip_sets_causes_no_false_fault():
    body = """__shared__ int s[4096];
        for (int k = i; k < n; k += 32) s[k] = k;
        __syncthreads(); out[s[2048 + i]] = 1;"""
    assert estimated(body, 4096, block=32, grid=1).seconds > 0


@pytest.mark.parametrize("body", ["out[i] = in[i]; total = 5;", "if (in[i] > 0) out[i] = 7; total = 5;"])
def test_no_memory_changes(backend, body):
    k, host = kernel(body, "__device__ int total;"), np.zeros(64, "f4")
    buffer, total = cuda.to_device(host), np.ones(1, np.int32)
    for out in buffer, cuda.InOut(host):
        estimate(k, cuda.In(np.ones(64, "f4")), out, 64, block=64)
    assert not host.any()
    cuda.memcpy_dtoh(host, buffer)
    cuda.memcpy_dtoh(total, k.module.get_global("total")[0])
    assert not host.any()
    assert total[0] == 0


def test_a_fault_in_the_sample_is_raised():
    with pytest.raises(KernelFault, match="Out-of-bounds read, line 1"):
        estimated("out[i] = in[i + n];", MEGA)


def test_it_says_so_when_a_loop_cannot_be_followed():
    with pytest.raises(TooLargeError, match="no estimate: one block was still in the loop at line 1"):
        estimated("unsigned x = 2; while (x != n) x = x * x * 2; out[i] = x;", 255, block=1)


def test_bad_requests_name_their_cause():
    with pytest.raises(LaunchError, match="Choose from H200, H100, A100, T4"):
        estimated("", device="RTX 9090")
    with pytest.raises(LaunchError, match="T4 cannot run this: a block needs more shared memory"):
        estimated("", device="T4", shared=100_000)
    with pytest.raises(LaunchError, match="must be a kernel, not NoneType"):
        estimate(None, block=1)


def test_a_card_that_was_not_measured_says_so():
    assert "not fitted to the A100" in repr(estimated("out[i] = in[i];", device="A100"))
    assert "not fitted" not in repr(estimated("out[i] = in[i];", device="H100"))


def test_an_estimate_from_another_compiler_is_called_rough(compiler):
    assert ("rough" in estimated("out[i] = in[i];").usual_error) == (compiler != "nvrtc")


def test_an_array_of_sums_stays_in_registers(compiler):
    body = """float sums[8][8] = {};
        for (int k = 0; k < n; ++k)
            for (int r = 0; r < 8; ++r) for (int c = 0; c < 8; ++c) sums[r][c] += in[k + r] * in[k + c + 8];
        for (int r = 0; r < 8; ++r)
            for (int c = 0; c < 8; ++c) if (r + c < n) out[i + r * 8 + c] = sums[r][c];"""
    array = np.ones(2000, np.float32)
    seen = trace(kernel(body), cuda.In(array), cuda.Out(array), 99, block=1, max_accesses=0)
    assert seen.counters["local_load_requests"] == 0


def test_a_row_is_fetched_again_only_if_the_caches_cannot_keep_it():
    twice = """const float* row = in + i / 32 * (long)LENGTH;
        for (int j = i % 32; j < LENGTH; j += 32) sum += row[j];
        for (int j = i % 32; j < LENGTH; j += 32) sum = sum * row[j] + 1;
        out[i] = sum;"""

    def bytes_moved_per_byte(length):
        found = estimated(twice.replace("LENGTH", "n"), n=length, grid=2048, floats=16384 * length)
        return found.limits["DRAM"] * 0.91 * 4800e9 / (4 * 16384 * length)

    assert bytes_moved_per_byte(512) == pytest.approx(1, rel=0.1)
    assert bytes_moved_per_byte(16384) == pytest.approx(2, rel=0.1)


def test_a_load_waits_for_an_earlier_store_unless_the_pointers_are_restricted():
    def latency(qualifier):
        source = f"""__global__ void k(const float* {qualifier} in, float* {qualifier} out) {{
            for (int k = 0; k < 8; ++k) out[32 * k + threadIdx.x] = 2 * in[32 * k + threadIdx.x];
        }}"""
        array, doubling = np.empty(256, np.float32), cuda.SourceModule(source).get_function("k")
        return estimate(doubling, cuda.In(array), cuda.Out(array), block=32).limits["latency"]

    assert latency("") > 5 * latency("__restrict__")


def test_trips_are_skipped_where_the_loop_works_its_end_out_again_each_time():
    end = 'int end; asm volatile("min.s32 %0, %1, %2;" : "=r"(end) : "r"(n + 1), "r"(1 << 30));'
    body = f"for (int k = 0;; ++k) {{ sum = sum * sum + 1; {end} if (k >= end) break; }} out[i] = sum;"
    assert estimated(body, n=10 * MEGA, grid=1, floats=256).flops == pytest.approx(
        2 * 256 * 10 * MEGA, rel=0.01
    )
