"""The search behind `cs61cuda tune`: time every geometry, then try the likely winners at each shape."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cs61cuda.bench.products import contest
from cs61cuda.bench.timer import STREAMING, Bench
from cs61cuda.bench.verify import WrongResultError, product_on, verifier
from cs61cuda.errors import counted
from cs61cuda.ladder.dispatch import ranked
from cs61cuda.ladder.plans import SgemmError, Shape, cube
from cs61cuda.ladder.tiles import GEOMETRIES, Choice, Geometry, ThinTile
from cs61cuda.ladder.tuning import TileSpeed, Tuning, saved_tuning

#: The two depths of K that are timed. A thin tile's threads share K out, so it needs more.
_DEPTHS, _THIN_DEPTHS = (256, 2048), (2048, 8192)
#: A tile with a side this short, and the other much longer, suits a product that is one tile wide.
_NARROW, _MUCH_LONGER = 32, 4
#: A crowded SM gets 3 x 4 blocks, which makes whole rounds if it holds 1, 2, 3, 4 or 6 at a time.
_CROWD = (3, 4)
#: How many of the best estimates are tried at each shape.
_FINALISTS = 20


def _nanoseconds(bench: Bench, tile: Geometry, shape: Shape, repeat: int) -> float:
    """For the launch that multiplies."""
    with product_on(bench, shape) as product:
        work = product.work(Choice(tile).plan(shape, bench.card))
        product.verify(work)
        return bench.time([work[-1:]], repeat)[0] * 1e9


def _layout(tile: Geometry, sms: int, taller: int, wider: int) -> tuple[int, int]:
    """Tiles down and across, `taller * wider` per SM, in the sort of product that the tile is meant for."""
    short, long = sorted((tile.bm, tile.bn))
    if isinstance(tile, ThinTile) or (short <= _NARROW and long >= _MUCH_LONGER * short):
        count = sms * taller * wider
        return (count, 1) if tile.bm >= tile.bn else (1, count)
    down = max(d for d in range(1, math.isqrt(sms) + 1) if sms % d == 0)
    return down * taller, sms // down * wider


def _tile_speed(bench: Bench, tile: Geometry, vec: int, repeat: int) -> TileSpeed:
    """Two depths of K give the time for each k and the fixed cost, at one block per SM and at a crowd."""
    depths = _THIN_DEPTHS if isinstance(tile, ThinTile) else _DEPTHS

    def sides(taller: int, wider: int) -> tuple[int, int]:
        down, across = _layout(tile, bench.card.sm_count, taller, wider)
        m, n = tile.bm * down, tile.bn * across
        is_aligned = vec == tile.vector_width(Shape(m, n, 1))
        return m, n if is_aligned else n - 1

    def line(taller: int, wider: int) -> tuple[float, float]:
        m, n = sides(taller, wider)
        shallow, deep = (_nanoseconds(bench, tile, Shape(m, n, k), repeat) for k in depths)
        slope = max(deep - shallow, 1) / (depths[1] - depths[0])
        return slope, shallow - slope * depths[0]

    crowd = math.prod(_CROWD)
    (alone, fixed_alone), (crowded, fixed_crowded) = line(1, 1), line(*_CROWD)
    overhead = max(fixed_crowded - fixed_alone, 0) / (crowd - 1) / (crowded / crowd)
    shortest = _nanoseconds(bench, tile, Shape(*sides(1, 1), tile.step), repeat)
    return TileSpeed(round(alone, 3), round(crowded / crowd, 3), round(overhead, 1), round(shortest))


def _tile_speeds(bench: Bench, repeat: int) -> dict[tuple[Geometry, int], TileSpeed]:
    sources = {
        (tile, tile.vector_width(shape)): tile.source(shape)
        for tile in GEOMETRIES
        for shape in (cube(4), cube(1))
        if tile.runs_on(bench.card)
    }
    bench.report(f"compiling {counted(len(sources), 'kernel')}")
    bench.compile([STREAMING, verifier(), *sources.values()])
    speeds: dict[tuple[Geometry, int], TileSpeed] = {}
    for done, (tile, vec) in enumerate(sources, 1):
        try:
            speeds[tile, vec] = speed = _tile_speed(bench, tile, vec, repeat)
            verdict = f"right, {2 * tile.bm * tile.bn * bench.card.sm_count / speed.crowded:,.0f} GFLOP/s"
        except WrongResultError as wrong:
            verdict = f"WRONG, so left out ({wrong})"
        bench.report(f"[{done}/{len(sources)}] {tile}, VEC {vec}: {verdict}")
    return speeds


def _winner(bench: Bench, shape: Shape, tuning: Tuning, repeat: int) -> tuple[Choice, str]:
    finalists = {repr(choice): choice for choice in ranked(shape, bench.card, tuning)[:_FINALISTS]}
    with product_on(bench, shape) as product:
        rows = contest(
            product, {name: each.plan(shape, bench.card) for name, each in finalists.items()}, repeat
        )
    rates = {row.name: row.rate for row in rows if row.rate is not None}
    if not rates:
        raise SgemmError(f"No geometry gave a right result at {shape}, so nothing was saved.")
    best = max(rates, key=rates.__getitem__)
    summary = f"{len(rates)} of {len(rows)} right, best {rates[best]:,.0f} GFLOP/s"
    return finalists[best], f"{summary} (the estimate's pick: {rows[0].rate or 0:,.0f})"


def tune(bench: Bench, shapes: Sequence[Shape], repeat: int, provenance: Mapping[str, str]) -> Tuning:
    saved_tuning(bench.card.name)  # a file that could not be merged with is refused before the wait
    tuning = Tuning(provenance, _tile_speeds(bench, repeat), {})
    winners = {}
    for done, shape in enumerate(shapes, 1):
        winners[shape], summary = _winner(bench, shape, tuning, repeat)
        bench.report(f"[{done}/{len(shapes)}] {shape}: {summary}")
    return replace(tuning, winners=winners)
