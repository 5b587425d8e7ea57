"""Every rung gives the right product, with the simulator's fault checks on, or says why it will not run."""

import re
from dataclasses import replace

import pytest

from cs61cuda import KernelFault
from cs61cuda.ladder.plans import SIMULATOR, Card, Shape
from cs61cuda.ladder.product import run_plan
from cs61cuda.ladder.tiles import THIN_TILES, TILES, Choice, Split, ThinTile, warp_tiles_plan
from cs61cuda.sgemm import RUNGS, SgemmError, matmul, trace_rung
from cs61cuda.toolchain.build import compile_cuda

T4 = Card("Tesla T4", (7, 5), 40, 64 * 1024)
ONE_SM = replace(SIMULATOR, sm_count=1)
FP32 = [name for name in RUNGS if name not in ("mma", "tensor_cores")]
ANY_SHAPE = [name for name in FP32 if RUNGS[name].needs == "any shape"]
WHOLE_TILES = ["float4", "tuned", "double_buffered"]
#: Tiny, ragged with each N mod 4, and skinny in each direction.
AWKWARD = [(1, 1, 1), (131, 133, 19), (3, 70, 5), (70, 3, 33), (2, 4, 150)]


def a_shape_for(name):
    if name == "thin":
        return Shape(3, 36, 70)
    size = re.search(r"\d+$", name) if name.startswith("specialised") else None
    return Shape(*[int(size[0])] * 3) if size else Shape(128, 128, 32)


@pytest.mark.parametrize("name", ANY_SHAPE)
def test_awkward_shapes(name, backend, operands, assert_product):
    for shape in AWKWARD:
        a, b = operands(shape)
        assert_product(matmul(a, b, rung=name), a, b)


@pytest.mark.parametrize("name", WHOLE_TILES)
def test_whole_tiles(name, backend, operands, assert_product):
    for shape in [(128, 256, 16), (256, 128, 48)]:
        a, b = operands(shape)
        assert_product(matmul(a, b, rung=name), a, b)


@pytest.mark.parametrize("size", [128, 512])
def test_specialised(size, backend, operands, assert_product):
    a, b = operands((size, size, size))
    assert_product(matmul(a, b, rung=f"specialised_{size}"), a, b)


@pytest.mark.parametrize(
    ("name", "shape", "card"),
    [
        ("general", (130, 133, 35), ONE_SM),
        ("boundary", (130, 133, 35), ONE_SM),
        ("boundary", (130, 132, 20), ONE_SM),
        ("boundary", (64, 68, 32), SIMULATOR),
    ],
)
def test_interior_and_edge_blocks(name, shape, card, backend, operands, assert_product):
    plan = RUNGS[name].plan(shape, card)
    assert plan.detail.startswith("128x128" if card is ONE_SM else "64x64")
    a, b = operands(shape)
    assert_product(run_plan(plan, a, b), a, b)


def geometries():
    """The largest tile and the skinny ones run always; the others are an exhaustive sweep."""
    for tile in (*TILES, *THIN_TILES):
        always = tile == TILES[0] or 16 in (tile.bm, tile.bn) or (tile.bm, tile.bn) in ((8, 32), (8, 4))
        for extra in (3, 4):
            marks = () if always else pytest.mark.slow
            yield pytest.param(tile, extra, marks=marks, id=f"{tile}, {extra} columns over")


@pytest.mark.parametrize(("tile", "extra"), list(geometries()))
def test_whole_and_split_tiles_together(tile, extra, backend, operands, assert_product):
    """One whole tile and three ragged split ones, deep enough to go round the ring; a thin last slice."""
    shape = Shape(tile.bm + 1, tile.bn + extra, 5 * tile.step + 3)
    a, b = operands(shape)
    assert_product(run_plan(Choice(tile, Split(3, 2 * tile.step)).plan(shape), a, b), a, b)


@pytest.mark.parametrize("slices", [7, 8, 33, 130])
@pytest.mark.parametrize("n", [5, 8])
def test_threads_share_out_many_slices(slices, n, backend, operands, assert_product):
    shape = Shape(3, n, 16 * slices - 1)
    a, b = operands(shape)
    assert_product(run_plan(Choice(TILES[-3], Split(1, 16)).plan(shape), a, b), a, b)


def test_tiles_are_numbered_through_several_bands(backend, operands, assert_product):
    """Two full bands of 16 rows of tiles, and a part of a third. The last 9 tiles are split."""
    shape = Shape(35 * 8 - 1, 11, 70)
    a, b = operands(shape)
    assert_product(run_plan(Choice(ThinTile(8, 4, 32, 2), Split(9, 32)).plan(shape), a, b), a, b)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 300, 70), (300, 1, 70), (8, 133, 19), (70, 7, 2100)])
def test_thin_products(shape, backend, operands, assert_product):
    a, b = operands(shape)
    assert_product(matmul(a, b, rung="thin"), a, b)


def edited(plan, old, new):
    assert old in plan.source.text
    return replace(plan, source=replace(plan.source, text=plan.source.text.replace(old, new)))


@pytest.mark.parametrize("n", [35, 36])
def test_plain_loads_stand_in_for_cp_async(n, backend, operands, assert_product):
    shape = Shape(33, n, 100)
    plan = edited(warp_tiles_plan(shape, TILES[-3]), "__CUDA_ARCH__ >= 800", "0")
    a, b = operands(shape)
    assert_product(run_plan(plan, a, b), a, b)


@pytest.mark.parametrize(
    ("name", "old", "new", "kinds"),
    [
        ("shared_tiles", "__syncthreads();  // nobody", "//", {"race"}),
        ("general", "i < rows && j + e < cols) ?", "i < rows) ?", {"out_of_bounds"}),
        ("warp_tiles", "wait_for_copies<STAGES - 2>();  //", "//", {"race", "uninitialized"}),
    ],
)
def test_a_broken_rung_would_be_caught(name, old, new, kinds, simulator, operands):
    shape = (9, 10, 70)
    with pytest.raises(KernelFault) as caught:
        run_plan(edited(RUNGS[name].plan(shape), old, new), *operands(shape))
    assert caught.value.kind in kinds


@pytest.mark.parametrize("name", FP32)
def test_compiles_for_a_t4(name):
    plan = RUNGS[name].plan(a_shape_for(name), T4)
    compiled = compile_cuda(plan.source.text, [*plan.source.options, "-arch=sm_75"])
    assert not compiled.warnings
    assert "sm_75" in compiled.ptx
    assert "cp.async" not in compiled.ptx
    assert {step.kernel for step in plan.steps} <= set(compiled.kernels)


@pytest.mark.parametrize("name", [name for name in FP32 if name != "specialised_512"])
def test_clang_builds_it_too(name, simulator, monkeypatch, operands, assert_product):
    monkeypatch.setenv("CS61CUDA_COMPILER", "clang")
    a, b = operands((33, 35, 70) if name in ANY_SHAPE else a_shape_for(name))
    assert_product(matmul(a, b, rung=name), a, b)


@pytest.mark.install
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=() if name in ("shared_tiles", "float4") else pytest.mark.slow)
        for name in FP32
        if name != "specialised_512"
    ],
)
def test_the_browsers_compiler_gives_the_product_and_nvrtcs_counters(
    name, simulator, monkeypatch, operands, assert_product
):
    shape, traffic = (33, 35, 70) if name in ANY_SHAPE else a_shape_for(name), []
    for compiler in ("nvrtc", "wasm"):
        monkeypatch.setenv("CS61CUDA_COMPILER", compiler)
        counters = trace_rung(name, shape).counters
        traffic.append(
            {key: counters[key] for key in counters if key.startswith(("global", "shared", "local"))}
        )
    assert traffic[1] == traffic[0]
    a, b = operands(shape)
    assert_product(matmul(a, b, rung=name), a, b)


@pytest.mark.parametrize("shape", [*AWKWARD, (130, 132, 36), (3, 4, 2100)])
def test_three_products_by_mma(shape, backend, operands, assert_product):
    a, b = operands(shape)
    assert_product(matmul(a, b, rung="mma"), a, b)


@pytest.mark.parametrize("n", [35, 36])
def test_every_compiler_builds_the_mma_kernel(n, compiler, operands, assert_product):
    a, b = operands((33, n, 40))
    assert_product(matmul(a, b, rung="mma"), a, b)


def test_tensor_cores_compile_to_wgmma():
    program = RUNGS["tensor_cores"].plan((1, 1, 1), replace(SIMULATOR, name="H100")).source
    assert "wgmma.mma_async" in compile_cuda(program.text, program.options).ptx


@pytest.mark.parametrize(
    ("name", "shape", "card", "words"),
    [
        ("float4", (128, 130, 8), SIMULATOR, "multiples of 128 and K of 8, but the shape is 128x130x8"),
        ("tuned", (128, 128, 8), SIMULATOR, "K of 16"),
        ("double_buffered", (64, 128, 16), SIMULATOR, "multiples of 128"),
        ("specialised_128", (512, 512, 512), SIMULATOR, "M = N = K = 128"),
        ("thin", (9, 9, 8), SIMULATOR, "M or N to be at most 8, but the shape is 9x9x8"),
        ("mma", (8, 8, 8), T4, "8.0 or later, but Tesla T4 has compute capability 7.5"),
        ("tensor_cores", (8, 8, 8), SIMULATOR, "the simulator has no wgmma"),
        ("tensor_cores", (8, 8, 8), T4, "Tesla T4 has compute capability 7.5"),
        ("coalesced", (3_000_000, 1, 1), T4, "past CUDA's limit"),
        ("split_k", (2**30 + 1, 1, 1), T4, "from 1 to 1,073,741,824"),
        ("split_k", (2**30, 2**30, 1), T4, "past CUDA's limit"),
        ("naive", (8, 8), T4, "three whole numbers"),
        ("naive", (8, 8, 8.5), T4, "three whole numbers"),
    ],
)
def test_refusals(name, shape, card, words):
    with pytest.raises(SgemmError, match=words):
        RUNGS[name].plan(shape, card)
