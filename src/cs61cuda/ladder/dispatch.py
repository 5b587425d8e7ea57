"""Picks the kernel, the tile and the split for a shape, by estimating how long the busiest SM would work."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from cs61cuda.ladder.plans import FLOAT_BYTES, Card, Shape
from cs61cuda.ladder.tiles import Choice, Geometry, Split, TensorTile, ThinTile, Tile
from cs61cuda.ladder.tuning import TileSpeed, Tuning, tuning_for
from cs61cuda.runtime.plan import ceil_div

Kernels = tuple[type[Geometry], ...]
FP32: Kernels = (Tile, ThinTile)
ANY: Kernels = (*FP32, TensorTile)

# These four were fitted to the times of many plans at 230 shapes, on an H200.
#: The cost of one more launch, and the speed of `sum_slices` and `split_operands`, which only move data.
_LAUNCH_NS = 5000
_MOVED_BYTES_PER_NS = 3600
#: However little arithmetic there is, A, B and C must pass through memory. A norm joins the two times.
_MEMORY_BYTES_PER_NS = 5500
_NORM_POWER = 2.5
_MIN_DEPTH = 32
#: The tiles that are split make at most this many more pieces for each SM.
_MAX_PIECES = 8
#: A tile with this many accumulators takes over half an SM's registers, so blocks run strictly in turn.
_FILLS_AN_SM = 128 * 256
#: Smaller blocks share an SM, and one SM may be dealt several whole tiles while another gets only slices.
#: That evens out only over about this many waves; with fewer, all tiles are split or none.
_EVEN_WAVES = 6


class _Load(NamedTuple):
    """What the busiest SM does: how many blocks, and how much of K they cover together."""

    blocks: int
    depth: int


def _splits(shape: Shape, card: Card, tile: Geometry, speed: TileSpeed) -> Iterator[tuple[Split, _Load]]:
    count, sms = tile.count(shape), card.sm_count
    whole_depth = tile.time_like(shape.k)
    yield Split(0, 0), _Load(ceil_div(count, sms), ceil_div(count, sms) * whole_depth)
    waves, left = divmod(count, sms)
    if not left:
        return
    # A tensor-core block takes its pieces in a fixed order. Other blocks go to whichever SM is free.
    in_order = isinstance(tile, TensorTile)
    alone = in_order or tile.bm * tile.bn >= _FILLS_AN_SM
    if not alone and waves < _EVEN_WAVES:
        waves, left = 0, count
    for each in range(1, _MAX_PIECES + 1):
        slices = max(each * sms // left, each)
        depth = max(ceil_div(shape.k, slices * tile.step) * tile.step, _MIN_DEPTH)
        if depth < shape.k:
            pieces = ceil_div(left * ceil_div(shape.k, depth), sms)
            yield (
                Split(left, depth),
                _Load(waves + pieces, waves * whole_depth + pieces * tile.time_like(depth)),
            )
    if alone and not in_order and 2 * left > sms:
        # One thick slice and one thin: the SMs that would be idle each take several of the thin ones.
        thin = ceil_div(left, sms - left)
        balanced = (thin * shape.k + (thin - 1) * speed.overhead) / (thin + 1)
        depth = (int(balanced) // tile.step + 2) * tile.step
        if depth < shape.k:
            yield Split(left, depth), _Load(waves + 1, waves * shape.k + depth)


def _nanoseconds(shape: Shape, choice: Choice, load: _Load, speed: TileSpeed) -> float:
    tile, split = choice
    per_k = speed.crowded + (speed.alone - speed.crowded) / load.blocks
    busy = (load.depth + (load.blocks - 1) * speed.overhead) * per_k
    operands = (shape.m + shape.n) * shape.k * FLOAT_BYTES
    parts = sum(tile.scratch(shape).values())
    partial = split.tiles and split.tiles * ceil_div(shape.k, split.depth) * tile.bm * tile.bn * FLOAT_BYTES
    moving = ((parts or operands) + partial + shape.m * shape.n * FLOAT_BYTES) / _MEMORY_BYTES_PER_NS
    total = (
        speed.shortest
        - tile.step * speed.alone
        + math.pow(busy**_NORM_POWER + moving**_NORM_POWER, 1 / _NORM_POWER)
    )
    if parts:
        total += _LAUNCH_NS + (operands + parts) / _MOVED_BYTES_PER_NS
    if partial:
        total += _LAUNCH_NS + partial / _MOVED_BYTES_PER_NS
    return total


def ranked(shape: Shape, card: Card, tuning: Tuning, kernels: Kernels = FP32) -> list[Choice]:
    """Every sensible way to run the shape on the card, with the likely fastest first."""
    estimates: dict[Choice, float] = {}
    for (tile, vec), speed in tuning.speeds.items():
        is_wanted = isinstance(tile, kernels) and vec == tile.vector_width(shape)
        if not (is_wanted and tile.runs_on(card) and tile.suits(shape)):
            continue
        for split, load in _splits(shape, card, tile, speed):
            estimates[Choice(tile, split)] = _nanoseconds(shape, Choice(tile, split), load, speed)
    return sorted(estimates, key=estimates.__getitem__)


def best_choice(shape: Shape, card: Card, kernels: Kernels = FP32) -> Choice:
    """The best estimate. If that is in FP32 and this card was tuned at this shape, the measured winner."""
    tuning = tuning_for(card.name)
    best, winner = ranked(shape, card, tuning, kernels)[0], tuning.winners.get(shape)
    if winner and isinstance(winner.tile, kernels) and isinstance(best.tile, FP32):
        return winner
    return best


def best_tile(shape: Shape, card: Card) -> Tile:
    """The best geometry of the pipelined kernel when K may not be split."""
    choices = ranked(shape, card, tuning_for(card.name))
    return next(tile for tile, split in choices if isinstance(tile, Tile) and not split.tiles)
