"""Fits the free constants of `sim/speed/model.py` to the probe kernels' times, and prints them.

    python benchmarks/speed/fit.py

It sees nothing of `held_out.json`, the ladder's times or the T4's, so `accuracy.py` can judge by those.
"""

import math
from unittest.mock import patch

from accuracy import probe_cases, probe_seconds

from cs61cuda.runtime import estimating, use_backend
from cs61cuda.sim.speed import model
from cs61cuda.sim.speed.cards import CARDS
from cs61cuda.sim.speed.sampling import Sample

#: Each with the range in which it makes sense.
FREE = {
    "_CYCLES_PER_GLOBAL_REQUEST": (1, 2),
    "_L2_BYTES_PER_CYCLE": (16, 64),
    "_L2_CYCLES": (200, 500),
    "_DRAM_CYCLES": (500, 1000),
    "_CYCLES_TO_REPLACE_BLOCK": (50, 1000),
    "_PARTS_POWER": (1, 8),
    "_HIDING": (0.1, 2),
}


def sample_of(case: dict) -> Sample:
    with use_backend("sim"), patch.object(estimating, "price", wraps=model.price) as priced:
        probe_seconds(case, "H200")
    return priced.call_args.args[0]


def loss(measured: list[tuple[Sample, dict[str, float]]]) -> float:
    return sum(
        math.log(model.price(sample, CARDS[device]).seconds / seconds) ** 2
        for sample, times in measured
        for device, seconds in times.items()
    )


def main() -> None:
    measured = [(sample_of(case), case["seconds"]) for case in probe_cases().values()]
    best = loss(measured)
    for step in (1.4, 1.2, 1.1):
        for name, (least, most) in FREE.items():
            for factor in (step, 1 / step):
                while least <= (value := getattr(model, name) * factor) <= most:
                    with patch.object(model, name, value):
                        found = loss(measured)
                    if found >= best:
                        break
                    best = found
                    setattr(model, name, value)
        print(f"Squared error {best:.2f}:", {name: float(f"{getattr(model, name):.3g}") for name in FREE})


if __name__ == "__main__":
    main()
