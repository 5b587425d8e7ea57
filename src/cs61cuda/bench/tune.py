"""`cs61cuda tune`: try every geometry on this GPU, and save what won for `matmul` to use."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import replace

from cs61cuda.bench.command import add_size, say, shapes_from
from cs61cuda.bench.measuring import checked_request, gpu_bench
from cs61cuda.bench.tuner import tune
from cs61cuda.ladder import stored
from cs61cuda.ladder.plans import require_ladder
from cs61cuda.ladder.tuning import saved_tuning, tuning_path


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="cs61cuda tune", description=__doc__, epilog="With no size it tunes the twelve benchmark shapes."
    )
    add_size(parser)
    parser.add_argument("--repeat", type=int, default=7, help="timed rounds (default: 7)")
    args = parser.parse_intermixed_args(argv)
    request = checked_request("shapes", shapes_from(args.size), None, args.repeat)
    require_ladder()

    command = shlex.join(["cs61cuda", "tune", *argv])
    with gpu_bench(say) as bench:
        found = tune(bench, request.shapes, request.repeat, bench.provenance(command))
    device = found.provenance["device"]
    for shape, choice in found.winners.items():
        print(f"{shape!s:>18}  {choice.plan(shape).detail}")
    if earlier := saved_tuning(device):
        found = replace(found, winners={**earlier.winners, **found.winners})
    stored.save(tuning_path(device), found.to_json())
    print(f"Saved for {device} in {tuning_path(device)}")
    return 0
