"""The benchmark, the tuner and compute-sanitizer, on a real GPU. No test here judges a speed."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from cs61cuda.bench.rows import WRONG
from cs61cuda.cli import main
from cs61cuda.errors import BackendError
from cs61cuda.ladder.plans import Shape, cube
from cs61cuda.ladder.product import current_card
from cs61cuda.ladder.tiles import GEOMETRIES, Choice, Split
from cs61cuda.ladder.tuning import saved_tuning
from cs61cuda.runtime import backend, use_backend
from cs61cuda.sgemm import RUNGS, SgemmError, matmul, measure

pytestmark = pytest.mark.gpu

#: Verifies each pickled (shape, plan) with the benchmark's own judge, and prints a verdict for each.
VERIFY = """
import pathlib, pickle, sys
from cs61cuda.bench.timer import Bench
from cs61cuda.bench.verify import WrongResultError, product_on
work, bench = pickle.loads(pathlib.Path(sys.argv[1]).read_bytes()), Bench(lambda text: None)
bench.compile(plan.source for _, plan in work)
for shape, plan in work:
    with product_on(bench, shape) as product:
        try:
            print("right", product.verify(product.work(plan)))
        except WrongResultError as wrong:
            print("wrong", wrong)
"""


@pytest.fixture(autouse=True)
def card():
    with use_backend("gpu"):
        yield current_card()


@pytest.fixture
def verify(tmp_path):
    def run(work, *tool):
        (tmp_path / "work").write_bytes(pickle.dumps(work))
        command = [*tool, sys.executable, "-c", VERIFY, str(tmp_path / "work")]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=900)
        return done.stdout + done.stderr

    return run


def broken(old, new):
    shape = Shape(33, 35, 70)
    plan = RUNGS["shared_tiles"].plan(shape)
    assert old in plan.source.text
    return [(shape, replace(plan, source=replace(plan.source, text=plan.source.text.replace(old, new))))]


def every_kernel(card):
    """Each rung on tiny, ragged and skinny shapes, and each geometry with whole and split tiles."""
    shapes = [
        cube(1),
        cube(128),
        Shape(131, 133, 67),
        Shape(130, 132, 36),
        Shape(3, 300, 5),
        Shape(2, 3, 2100),
    ]
    for name, rung in RUNGS.items():
        cards = [card, replace(card, sm_count=1)] if name in ("general", "boundary") else [card]
        for shape in [cube(512)] if name == "specialised_512" else shapes:
            for each in cards:
                try:
                    yield shape, rung.plan(shape, each)
                except SgemmError:
                    assert rung.needs != "any shape"
    for tile in (tile for tile in GEOMETRIES if tile.runs_on(card)):
        for extra in (3, 4):
            shape = Shape(tile.bm + 1, tile.bn + extra, 5 * tile.step + 3)
            # With one SM, a tensor-core block takes every piece in turn.
            yield shape, Choice(tile, Split(3, 2 * tile.step)).plan(shape, replace(card, sm_count=1))


@pytest.mark.parametrize(
    ("tool", "clean", "old", "new", "complaint"),
    [
        ("memcheck", "ERROR SUMMARY: 0 errors", "if (i < M && j < N) C", "C", "Invalid __global__ write"),
        ("racecheck", "SUMMARY: 0 hazards", "__syncthreads();  // nobody", "//", "Race reported"),
    ],
)
def test_compute_sanitizer(tool, clean, old, new, complaint, card, verify):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on the PATH")
    work, command = list(every_kernel(card)), ("compute-sanitizer", "--target-processes=all", "--tool", tool)
    log = verify(work, *command)
    assert clean in log, log[-3000:]
    assert log.count("right ") == len(work)
    assert complaint in verify(broken(old, new), *command)


def test_the_judge_fails_one_unwritten_or_slightly_wrong_element(verify):
    work = broken("if (i < M && j < N) C", "if (i < M && j < N && i + j) C")
    work += broken("= sum;", "= sum + (i + j ? 0.0f : 0.005f);")
    assert verify(work).count("with 1 element out of tolerance") == 2


@pytest.mark.parametrize("shape", [(65664, 128, 32768), (128, 32768, 65664), (65664, 32768, 16)])
def test_indices_past_two_to_the_31(shape):
    """A, then B, then C has more than 2^31 elements."""
    if backend().device.memory_bytes < 60 * 2**30:
        pytest.skip("needs 60 GiB on the GPU")
    names = [name for name in RUNGS if not name.startswith("specialised")]
    run = measure(shapes=[shape], only=names, repeat=1)
    assert WRONG not in run.table()
    assert set(run.rates()) >= set(names) - {"thin", "mma", "tensor_cores"}


@pytest.mark.parametrize("shape", [(65664, 1, 32768), (1, 32768, 65664)])
def test_thin_indices_past_two_to_the_31(shape):
    if backend().device.memory_bytes < 12 * 2**30:
        pytest.skip("needs 12 GiB on the GPU")
    assert list(measure(shapes=[shape], only=["thin"], repeat=1).rates()) == ["thin"]


def test_a_size_past_the_memory_is_refused():
    with pytest.raises(SgemmError, match="GiB free"):
        measure(shapes=[cube(500_000)], only=["split_k"])


def test_bench_measures_and_says_what_it_skipped(card, tmp_path, capsys):
    only = "coalesced,tuned,split_k,cublas,cpu"
    assert main(["bench", "70", "50", "90", "--only", only, "--json", "--plot", str(tmp_path / "a.png")]) == 0
    run = json.loads(capsys.readouterr().out)
    rows = {row["name"]: row for row in run["rows"]}
    assert (run["live"], run["device"]) == (True, card.name)
    assert "multiples of 128" in rows["tuned"]["detail"]
    assert all(rows[name]["error"] < 1e-5 for name in ("coalesced", "split_k", "CPU (NumPy)"))
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_tune_saves_winners_and_keeps_earlier_ones(card, capsys, operands, assert_product):
    assert main(["tune", "100", "--repeat", "1"]) == 0
    assert main(["tune", "60", "61", "900", "--repeat", "1"]) == 0
    assert "WRONG" not in capsys.readouterr().err
    assert {tile for tile, _ in saved_tuning(card.name).speeds} == {t for t in GEOMETRIES if t.runs_on(card)}
    assert set(saved_tuning(card.name).winners) == {cube(100), Shape(60, 61, 900)}
    a, b = operands((60, 61, 900))
    assert_product(matmul(a, b), a, b)


def test_a_crash_while_measuring_is_reported_and_the_next_measurement_works():
    seen = []

    def crash(line):
        seen.append(line)
        backend().in_worker(os._exit, 1)

    with pytest.raises(BackendError, match="The GPU worker stopped"):
        measure("vector_add", progress=crash)
    assert seen == ["verifying and timing 1M elements"]
    assert measure(shapes=[cube(64)], only=["coalesced"], repeat=1).rates()["coalesced"] > 0


def test_the_profiler_sees_each_contestant():
    if not shutil.which("ncu"):
        pytest.skip("ncu is not on the PATH")
    rows = measure("profile", shapes=[cube(128)], only=["naive", "coalesced"]).rows
    assert [row.detail for row in rows] == ["sgemm_naive", "sgemm_coalesced"]
    assert rows[1].counters["global_load_requests"] == 2 * 128**3 / 32
