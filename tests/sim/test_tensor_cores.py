"""`wmma`, `mma` and `ldmatrix` under each compiler. The tests of results also run on a GPU."""

import itertools
import json

import numpy as np
import pytest

from cs61cuda import KernelFault, cuda, estimate, trace
from cs61cuda.errors import UnsupportedError
from cs61cuda.runtime import backend, use_backend
from cs61cuda.sim.isa.tensor import multiply_add

from .hardware.probes import HERE
from .hardware.tensor_cores import MMA_FORMS, kernel_of, mma_kernel, sums_digest

STORED = {"half": "half", "bf16": "bf16", "precision::tf32": "float"}
WIDE = 40


@pytest.fixture(
    params=[
        "nvrtc",
        "clang",
        pytest.param("wasm", marks=pytest.mark.install),
        pytest.param("gpu", marks=pytest.mark.gpu),
    ]
)
def anywhere(request, monkeypatch):
    if request.param != "gpu":
        monkeypatch.setenv("CS61CUDA_COMPILER", request.param)
    with use_backend("gpu" if request.param == "gpu" else "sim"):
        yield


def whole_numbers(*shape):
    """So small that every type holds them and their sums exactly."""
    return np.random.default_rng(shape).integers(-7, 8, shape).astype(np.float32)


def as_stored(matrix, kind):
    if kind == "bf16":
        return (matrix.view(np.uint32) >> 16).astype(np.uint16)
    return matrix.astype(np.float16 if kind == "half" else np.float32)


SHAPES = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]
TYPES = [("half", "float"), ("half", "half"), ("bf16", "float")]
FORMS = [*itertools.product(SHAPES, TYPES), ((16, 16, 8), ("precision::tf32", "float"))]
LAYOUTS = [("row", "col", "row"), ("col", "row", "col")]


@pytest.mark.parametrize(("shape", "types"), FORMS, ids=str)
@pytest.mark.usefixtures("anywhere")
def test_wmma_multiplies_in_every_shape_type_and_layout(shape, types):
    (m, n, k), (kind, sums) = shape, types
    steps = "".join(
        f"""{{ fragment<matrix_a, {m}, {n}, {k}, {kind}, {of_a}_major> a;
        fragment<matrix_b, {m}, {n}, {k}, {kind}, {of_b}_major> b;
        fragment<accumulator, {m}, {n}, {k}, {sums}> c, d;
        load_matrix_sync(a, A, {WIDE}); load_matrix_sync(b, B, {WIDE});
        load_matrix_sync(c, C + {at * WIDE * WIDE}, {WIDE}, mem_{of_c}_major);
        mma_sync(d, a, b, c);
        store_matrix_sync(C + {at * WIDE * WIDE}, d, {WIDE}, mem_{of_c}_major); }}"""
        for at, (of_a, of_b, of_c) in enumerate(LAYOUTS)
    )
    stored = STORED[kind]
    kernel = kernel_of(f"__global__ void k(const {stored}* A, const {stored}* B, {sums}* C) {{ {steps} }}")
    a, b, *c = whole_numbers(4, WIDE, WIDE)
    found, expected = as_stored(np.array(c), sums), np.array(c)
    kernel(cuda.In(as_stored(a, kind)), cuda.In(as_stored(b, kind)), cuda.InOut(found), block=(32, 1, 1))
    expected[0, :m, :n] += a[:m, :k] @ b.T[:k, :n]
    expected[1].T[:m, :n] += a.T[:m, :k] @ b[:k, :n]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("form", MMA_FORMS)
@pytest.mark.usefixtures("anywhere")
def test_mma_finds_each_element_where_the_manual_puts_it(form):
    a, b, c = whole_numbers(16, 16), whole_numbers(16, 8), -whole_numbers(16, 8)
    k = int(form.split()[0].partition("k")[2])
    expected = a[:, :k] @ b[:k] + c
    mma_kernel(form)(cuda.In(a), cuda.In(b), cuda.InOut(c), block=(32, 1, 1))
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize("form", MMA_FORMS)
@pytest.mark.usefixtures("anywhere")
def test_the_sums_have_the_bits_that_a_hopper_gpu_gave(form):
    if backend().device and backend().device.capability != (9, 0):
        pytest.skip("needs a GPU of compute capability 9.0")
    assert sums_digest(form) == json.loads((HERE / "tensor_cores.json").read_bytes())[form]


@pytest.mark.parametrize(
    ("products", "c", "expected"),
    [
        ([2**-24, 2**-25], 1, 1),  # to nearest, this would go up
        ([-(2**-25)], 1, 1 - 2**-24),
        ([2**-25] * 4, 1, 1 + 2**-23),  # one at a time, each would be lost
        ([2**-26] * 16, 1, 1),  # each is cut off before the sum
        ([2**127, 2**127], 0, np.inf),
        ([np.inf, -np.inf], 0, np.nan),
    ],
)
def test_terms_are_cut_off_and_their_sum_rounded_towards_zero(products, c, expected):
    a, b, c = np.float64([[products]]), np.ones((1, 1, len(products))), np.float64([[[c]]])
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(multiply_add(a, b, c, ("bf16", "f32", "f32")), np.float32(expected))


@pytest.mark.usefixtures("anywhere")
def test_a_float_is_rounded_to_tf32_with_ties_away_from_zero():
    values = np.float32([1 + 2**-11, -1 - 2**-11, 1 + 2**-12, np.inf])
    kernel = kernel_of("__global__ void k(float* x) { x[threadIdx.x] = __float_to_tf32(x[threadIdx.x]); }")
    kernel(cuda.InOut(values), block=(4, 1, 1))
    assert values.tolist() == [1 + 2**-10, -1 - 2**-10, 1, np.inf]


def ldmatrix_kernel(count, transposed, stride):
    outputs = ", ".join(f'"=r"(r[{at}])' for at in range(count))
    names = ", ".join(f"%{at}" for at in range(count))
    return kernel_of(f"""__global__ void k(const unsigned short* in, unsigned* out) {{
        __shared__ __align__(16) unsigned short s[32 * {stride}];
        int lane = threadIdx.x;
        for (int e = 0; e < 8; ++e) s[lane * {stride} + e] = in[lane * 8 + e];
        __syncwarp();
        unsigned r[4], row = lane < {8 * count} ? __cvta_generic_to_shared(s + lane * {stride}) : 0;
        asm volatile("ldmatrix.sync.aligned.m8n8.x{count}{".trans" if transposed else ""}.shared.b16 "
                     "{{{names}}}, [%{count}];" : {outputs} : "r"(row) : "memory");
        for (int e = 0; e < {count}; ++e) out[e * 32 + lane] = r[e];
    }}""")


@pytest.mark.parametrize(("count", "transposed"), [(1, False), (2, True), (4, False), (4, True)])
@pytest.mark.usefixtures("anywhere")
def test_ldmatrix_spreads_tiles_and_ignores_the_other_lanes_addresses(count, transposed):
    tiles, out = np.arange(256, dtype=np.uint16).reshape(4, 8, 8), np.empty(32 * count, np.uint32)
    ldmatrix_kernel(count, transposed, 8)(cuda.In(tiles), cuda.Out(out), block=(32, 1, 1))
    expected = tiles.transpose(0, 2, 1) if transposed else tiles
    np.testing.assert_array_equal(out.view(np.uint16).reshape(count, 8, 8), expected[:count])


@pytest.mark.parametrize(("stride", "conflicts"), [(8, 0), (32, 4 * 3), (64, 4 * 7), (72, 0)])
@pytest.mark.usefixtures("compiler")
def test_the_rows_of_a_tile_can_conflict(stride, conflicts):
    arrays = cuda.In(np.zeros(256, np.uint16)), cuda.Out(np.empty(128, np.uint32))
    seen = trace(ldmatrix_kernel(4, False, stride), *arrays, block=32)
    assert seen.counters["shared_load_conflicts"] == conflicts


TILED = """__global__ void k(const float* A, const float* B, float* C) {
    __shared__ __align__(32) half As[16 * 24], Bs[16 * 24];
    for (int e = threadIdx.x; e < 256; e += blockDim.x) {
        As[e / 16 * 24 + e % 16] = A[e]; Bs[e / 16 * 24 + e % 16] = B[e]; }
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 0.0f);
    load_matrix_sync(a, As, 24);
    load_matrix_sync(b, Bs, 24);
    mma_sync(c, a, b, c);
    store_matrix_sync(C, c, 16, mem_row_major);
}"""


def tiled(source=TILED, threads=32, how=trace):
    a, b, c = whole_numbers(3, 16, 16)
    return how(kernel_of(source), cuda.In(a), cuda.In(b), cuda.Out(c), block=threads)


@pytest.mark.usefixtures("compiler")
def test_a_sum_is_followed_back_to_a_row_and_a_column():
    seen = tiled()
    row, column = {("A", 9 * 16 + k) for k in range(16)}, {("B", k * 16 + 3) for k in range(16)}
    assert seen.explain("C", (9, 3)).inputs == row | column
    assert seen.counters["flops"] == 2 * 16**3
    assert seen.by_array["C"]["global_store_sectors"] == 16 * 16 * 4 // 32
    assert {12, 13, 14, 15} <= {step.line for step in seen.steps(block=0, thread=5)}


@pytest.mark.parametrize(
    ("old", "new", "threads", "kind", "line", "words"),
    [
        ("(C, c, 16,", "(C, c, 32,", 32, "out_of_bounds", 15, "C has 256 elements"),
        ("(a, As, 24)", "(a, As + 48, 24)", 32, "out_of_bounds", 12, "As has 384 elements"),
        ("(a, As, 24)", "(a, As, 20)", 32, "misaligned", 12, "a leading dimension of 20"),
        ("(a, As, 24)", "(a, As + 4, 24)", 32, "misaligned", 12, "8 bytes past"),
        ("(a, As, 24)", "(a, As + threadIdx.x / 16 * 8, 24)", 32, "barrier", 12, "another pointer"),
        ("__syncthreads();", "", 32, "race", 12, "__syncwarp"),
        ("fill_fragment(c, 0.0f);", "", 32, "uninitialized", 14, ""),
        ("mma_sync", "if (threadIdx.x < 16) mma_sync", 32, "barrier", 14, "16 of its warp's 32 lanes"),
        ("", "", 16, "barrier", 12, "The block has 16 threads"),
    ],
)
@pytest.mark.usefixtures("compiler")
def test_mistakes_are_explained_at_their_line(old, new, threads, kind, line, words):
    with pytest.raises(KernelFault) as caught:
        tiled(TILED.replace(old, new), threads)
    fault = caught.value
    assert (fault.kind, fault.line) == (kind, line)
    assert words in str(fault)


def test_an_estimate_says_how_tensor_cores_are_priced():
    found = tiled(how=estimate)
    assert found.flops == 2 * 16**3
    assert any("tensor cores" in doubt for doubt in found.doubts)


def test_integers_are_refused_by_name(monkeypatch):
    monkeypatch.setenv("CS61CUDA_COMPILER", "nvrtc")
    source = """__global__ void k(const signed char* A) {
        fragment<matrix_a, 16, 16, 16, signed char, row_major> a; load_matrix_sync(a, A, 16); }"""
    with use_backend("sim"), pytest.raises(UnsupportedError, match=r"wmma\.load\.a.*s8, line 4"):
        kernel_of(source)(cuda.In(np.zeros(256, np.int8)), block=(32, 1, 1))
