"""What an estimate says about itself."""

from __future__ import annotations

from cs61cuda.sim.flow import Node
from cs61cuda.sim.speed import model
from cs61cuda.sim.speed.cards import Card
from cs61cuda.sim.speed.sampling import Sample

#: Blocks whose work differs by more than this factor make a sample of them doubtful.
_UNEVEN = 2
_MOST_LINES_NAMED = 4

MEANINGS = {
    model.ISSUE: "An SM starts at most four warp instructions per cycle. Do less work per result.",
    model.L1: "They are one unit, which delivers one wavefront per cycle. Use each loaded value more "
    "often, and avoid scattered loads and bank conflicts.",
    model.L2: "It serves every write, and every read that misses L1. Write whole cache lines, "
    "and share more loads within a block.",
    model.DRAM: "The card's main memory moves only so many bytes per second. Move fewer, and waste none.",
    model.ATOMICS: "Updates of one address take turns. Combine them within the warp or block first.",
    model.STARTING: "The card starts a little under one block per cycle. Give each block more to do.",
    model.LATENCY: "Warps wait for loads, results and barriers, with too few others to run meanwhile. "
    "Start loads earlier, start more of them together, or fit more blocks on an SM.",
    model.LAUNCH: "Even an empty kernel takes a few microseconds. Do more in each launch.",
    model.TOO_FEW: "The grid is too small to keep the SMs busy. Split the work among more blocks.",
}


def duration(seconds: float) -> str:
    """To two digits, which is all that an estimate is good for."""
    rounded = float(f"{seconds:.2g}")
    unit, size = next(
        (pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if rounded >= pair[1]), ("ns", 1e-9)
    )
    return f"{rounded / size:,g} {unit}"


def usual_error(card: Card, nvidias_code: bool) -> str:
    if card.measured and not nvidias_code:
        return (
            "This is a rough estimate, because the compiler here is not NVIDIA's. "
            "It is usually within 50% of a measurement, and can be out by a factor of 2 or more."
        )
    if card.measured:
        return (
            "This is an estimate. It is usually within 15% of a measurement, and can be out by a factor of 2."
        )
    return (
        f"This is an estimate, not a measurement. The model was not fitted to the {card.name}: "
        "it can be out by a factor of 2 or more."
    )


def _named(lines: list[int]) -> str:
    named = ", ".join(map(str, lines[:_MOST_LINES_NAMED]))
    if len(lines) > _MOST_LINES_NAMED:
        return f"lines {named} and others"
    return f"line {named}" if len(lines) == 1 else f"lines {named}"


def _nodes(sample: Sample) -> set[Node]:
    return {visit.node for block in sample.blocks for visit in block.visits}


def doubts_about(sample: Sample) -> tuple[str, ...]:
    doubts = []
    for what, subject in (("branch", "Which way the code goes"), ("address", "Which address is used")):
        if lines := sorted({line for line, found in sample.steered if found == what}):
            doubts.append(
                f"{subject} at {_named(lines)} depends on the data. The estimate holds only for data like "
                "that in the few blocks that were sampled: for any other, it cannot tell."
            )
    *spread, _ = sample.blocks
    mean = sum(block.share * block.instructions for block in sample.blocks)
    if len(sample.blocks) < sample.job.blocks and any(
        block.instructions > _UNEVEN * mean for block in spread
    ):
        doubts.append(f"Some blocks do much more than others, and only {len(sample.blocks)} were sampled.")
    if any(each.opcode == "mma" for node in _nodes(sample) for each in node.code):
        doubts.append(
            "The tensor cores are taken to run at their datasheet's rate. No fitted kernel used them."
        )
    if sample.spills:
        doubts.append("The compiler ran out of registers, and keeps some in memory. That cost is left out.")
    return tuple(doubts)
