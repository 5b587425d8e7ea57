"""How far `estimate` is from measured times. It needs no GPU.

    python benchmarks/speed/accuracy.py [--rows]

An error is the larger of the two times over the smaller.
"""

import argparse
import json
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from cs61cuda import cuda, sgemm
from cs61cuda.ladder.estimates import estimate_product
from cs61cuda.ladder.plans import as_shape, cube
from cs61cuda.ladder.rungs import coalesced_plan
from cs61cuda.runtime import use_backend
from cs61cuda.runtime.estimating import estimate_plan
from cs61cuda.runtime.plan import Plan, Step

HERE = Path(__file__).parent
#: What was launched, its measured seconds and its estimated seconds.
Compared = tuple[str, float, float]


@cache
def probe(kernel: str, *options: str) -> cuda.SourceModule:
    return cuda.SourceModule((HERE / "kernels" / f"{kernel}.cu").read_text("utf-8"), options=options)


def probe_cases(file: str = "times.json") -> dict[str, dict]:
    return json.loads((HERE / file).read_text("utf-8"))


def probe_seconds(case: dict, device: str) -> float:
    step = Step("probe", ("A", "B", "C", *case["MNK"]), tuple(case["grid"]), tuple(case["block"]))
    counts = dict(zip("ABC", case["floats"], strict=True))
    random = np.random.default_rng(0)
    return estimate_plan(
        Plan((step,)),
        probe(case["kernel"], *case["options"]),
        {name: 4 * count for name, count in counts.items()},
        device,
        lambda: {name: 2 * random.random(count, np.float32) - 1 for name, count in counts.items()},
    ).seconds


def probes(device: str, file: str = "times.json") -> Iterator[Compared]:
    for name, case in probe_cases(file).items():
        if device in case["seconds"]:
            yield name, case["seconds"][device], probe_seconds(case, device)


def rungs() -> Iterator[Compared]:
    """The simulator cannot run wgmma."""
    rows = [(row.name, row) for row in sgemm.recorded("ladder").rows if row.name in sgemm.RUNGS]
    rows += [("split_k", row) for row in sgemm.recorded("shapes").rows if row.name == "matmul"]
    for name, row in rows:
        if row.seconds and name != "tensor_cores":
            shape = tuple(map(int, row.case.split("x")))
            yield f"{name} {row.case}", row.seconds, sgemm.estimate_rung(name, shape).seconds


def block_shapes() -> Iterator[Compared]:
    for row in sgemm.recorded("block_shapes").rows:
        if row.seconds and row.name[0].isdigit():
            shape = as_shape(tuple(map(int, row.case.split("x"))))
            plan = coalesced_plan(shape, *map(int, row.name.split(" x ")))
            yield f"{row.name} {row.case}", row.seconds, estimate_product(plan, shape).seconds


def published(kind: str) -> Iterator[Compared]:
    table = json.loads((HERE / "t4.json").read_text("utf-8"))[kind]
    for block, rates in table["gflops"].items():
        sides = list(map(int, block.split(" x ")))
        for size, rate in zip(table["sizes"], rates, strict=True):
            if kind == "vector_add":
                launch = {"grid": [size // sides[0]], "block": sides, "MNK": [1, size, 1]}
                flops, case = size, {"kernel": kind, "options": [], "floats": [size] * 3, **launch}
                seconds = probe_seconds(case, "T4")
            else:
                shape = cube(size)
                flops, seconds = (
                    shape.flops,
                    estimate_product(coalesced_plan(shape, *sides), shape, "T4").seconds,
                )
            yield f"{block} at {size}", flops / rate / 1e9, seconds


def report(title: str, compared: Iterator[Compared], each_row: bool) -> None:
    errors = {}
    for name, measured, estimated in compared:
        errors[name] = max(measured / estimated, estimated / measured)
        if each_row:
            print(f"  {name:<50}{estimated / measured:6.2f} of the measured time")
    worst = max(errors, key=errors.__getitem__)
    close = sum(error <= 1.35 for error in errors.values())
    print(
        f"{title}: median {median(errors.values()):.2f}, {close} of {len(errors)} within 1.35, "
        f"worst {errors[worst]:.2f} ({worst})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", action="store_true", help="list every launch")
    each_row = parser.parse_args().rows
    with use_backend("sim"):
        for device in ("H200", "H100"):
            report(f"Probe kernels, {device}", probes(device), each_row)
        report("Held-out kernels, H200", probes("H200", "held_out.json"), each_row)
        report("The ladder, H200", rungs(), each_row)
        report("Block shapes, H200", block_shapes(), each_row)
        for kind in ("vector_add", "matmul"):
            report(f"Published {kind}, T4", published(kind), each_row)
        for name in ("coalesced", "register_tiles", "warp_tiles"):
            start = time.perf_counter()
            sgemm.estimate_rung(name)
            print(f"Estimating {name} at 4096 cubed, once compiled: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
