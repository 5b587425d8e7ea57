"""The simulator against what a real GPU computed, counted and flagged. See hardware/record.py."""

import json

import numpy as np
import pytest

from cs61cuda import KernelFault, cuda, trace
from cs61cuda.runtime import use_backend

from .hardware import instructions
from .hardware.probes import ELEMENTS, HERE, KEPT, PROBES, digest, probe_input

TRUTH = json.loads((HERE / "probes.json").read_text(encoding="utf-8"))
INSTRUCTIONS = json.loads((HERE / "instructions.json").read_text(encoding="utf-8"))

GLOBAL = [f"global_{way}_{unit}" for way in ("load", "store") for unit in ("requests", "sectors")]
COMPARED = [*GLOBAL, "shared_load_conflicts", "shared_store_conflicts"]
#: The counters that are known to differ. docs/simulator.md explains each.
DIFFERENT = {
    "calls": GLOBAL,  # the hardware does not reconverge after recursion
    # ptxas unrolls a loop whose lanes make different numbers of trips
    "copy_block_stride": ["global_load_requests", "global_store_requests"],
    "divergent_loads": ["global_load_requests", "global_load_sectors"],
    "triangle_sums": ["global_load_requests", "global_load_sectors"],
    "matmul_register_tiles": ["shared_load_conflicts"],  # ptxas unrolls the loop over k, then merges loads
}
#: Clang has its own ideas of where to fuse a product into a sum.
FUSED_DIFFERENTLY = {"contraction", "mandelbrot"}
#: The same two lists for the browser's compiler.
DIFFERENT_IN_WASM = DIFFERENT | {
    # It unrolls no loop whose step is unknown.
    "copy_block_stride": GLOBAL,
    # NVIDIA's maths library reads tables from global memory.
    "maths_library": ["global_load_requests", "global_load_sectors"],
    # It unrolls a loop whose step doubles, and the neighbours that this shows are merged.
    "reduce_syncwarp": ["shared_load_conflicts"],
    "scan_work_efficient": ["shared_load_conflicts"],
    # It unrolls this loop as far as ptxas does.
    "matmul_register_tiles": [],
}
FUSED_DIFFERENTLY_IN_WASM = {f"floats_{seed}" for seed in (8, 11, 24, 26, 39, 51, 75)}
RIGHT = [name for name in PROBES if not TRUTH[name]["fault"]]


def run(name):
    probe, out = PROBES[name], np.zeros(ELEMENTS, np.float32)
    assert digest(probe.source.encode()).startswith(TRUTH[name]["source_sha256"]), "the record is out of date"
    kernel = cuda.SourceModule(probe.source).get_function("probe")
    arguments = cuda.In(probe_input()), cuda.InOut(out), probe.n
    return trace(kernel, *arguments, grid=probe.grid, block=probe.block, shared=probe.shared), out


def assert_same_output(name, out):
    if PROBES[name].approximate:
        np.testing.assert_allclose(out[:KEPT], TRUTH[name]["out"], rtol=2e-6, atol=1e-6)
    else:
        assert digest(out.data) == TRUTH[name]["out_sha256"]


def differing_counters(name, seen):
    return [counter for counter in COMPARED if seen.counters[counter] != TRUTH[name]["counters"][counter]]


@pytest.mark.parametrize("name", RIGHT)
def test_nvrtc_gives_the_hardwares_output_bits_and_counters(name, monkeypatch):
    monkeypatch.setenv("CS61CUDA_COMPILER", "nvrtc")
    with use_backend("sim"):
        seen, out = run(name)
    assert_same_output(name, out)
    assert PROBES[name].unordered or differing_counters(name, seen) == DIFFERENT.get(name, [])


@pytest.mark.install
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.slow if at % 12 else ()) for at, name in enumerate(RIGHT)]
)
def test_wasm_gives_the_same_output_bits_and_counters(name, monkeypatch):
    monkeypatch.setenv("CS61CUDA_COMPILER", "wasm")
    with use_backend("sim"):
        seen, out = run(name)
    if name not in FUSED_DIFFERENTLY_IN_WASM:
        assert_same_output(name, out)
    assert PROBES[name].unordered or differing_counters(name, seen) == DIFFERENT_IN_WASM.get(name, [])


@pytest.mark.parametrize(
    "name",
    [
        n
        for n in PROBES
        if not TRUTH[n]["fault"] and n not in FUSED_DIFFERENTLY and not n.startswith("floats_")
    ],
)
def test_clang_gives_the_same_output_bits(name, monkeypatch):
    monkeypatch.setenv("CS61CUDA_COMPILER", "clang")
    with use_backend("sim"):
        assert_same_output(name, run(name)[1])


@pytest.mark.parametrize("name", [name for name in PROBES if TRUTH[name]["fault"]])
def test_faults_are_compute_sanitizers(name, compiler):
    with pytest.raises(KernelFault) as caught:
        run(name)
    assert caught.value.kind == TRUTH[name]["fault"]
    assert caught.value.line in TRUTH[name]["lines"]


def differing_forms():
    results = instructions.run_forms()
    return [
        form for form, values in results.items() if not digest(values.data).startswith(INSTRUCTIONS[form])
    ]


def test_every_instruction_form_gives_the_hardwares_bits_under_nvrtc(backend, monkeypatch):
    monkeypatch.setenv("CS61CUDA_COMPILER", "nvrtc")
    assert differing_forms() == []


@pytest.mark.install
@pytest.mark.slow
def test_every_instruction_form_keeps_its_bits_through_wasm(monkeypatch):
    monkeypatch.setenv("CS61CUDA_COMPILER", "wasm")
    with use_backend("sim"):
        assert differing_forms() == []
