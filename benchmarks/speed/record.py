"""Times the launches in `held_out.json` on this machine's GPU, and adds its seconds to that file.

    python benchmarks/speed/record.py

Arrays are uniform in [-1, 1), L2 is flushed, and the median of 9 rounds is kept.
"""

import json
from pathlib import Path

from cs61cuda.bench.measuring import gpu_bench
from cs61cuda.bench.timer import STREAMING, Bench
from cs61cuda.ladder.plans import Source
from cs61cuda.ladder.product import module_for

HERE = Path(__file__).parent
ROUNDS = 9


def source_of(case: dict) -> Source:
    return Source((HERE / "kernels" / f"{case['kernel']}.cu").read_text("utf-8"), tuple(case["options"]))


def seconds(bench: Bench, case: dict) -> float:
    arrays = [bench.random(count, seed) for seed, count in enumerate(case["floats"])]
    probe = module_for(source_of(case)).get_function("probe")
    work = [probe.prepare(*arrays, *case["MNK"], grid=tuple(case["grid"]), block=tuple(case["block"]))]
    bench.run(work)
    return bench.time([work], ROUNDS)[0]


def main() -> None:
    path = HERE / "held_out.json"
    cases = json.loads(path.read_text("utf-8"))
    with gpu_bench(print) as bench:
        bench.compile([STREAMING, *map(source_of, cases.values())])
        card = bench.card.name.split()[1]
        for case in cases.values():
            case["seconds"][card] = float(f"{seconds(bench, case):.4g}")
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(case)}" for name, case in cases.items())
    path.write_text(f"{{\n{lines}\n}}\n", "utf-8")


if __name__ == "__main__":
    main()
