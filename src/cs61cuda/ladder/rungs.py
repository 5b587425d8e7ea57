"""The ladder: each rung's file, its idea, what it refuses and how it is launched."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from cs61cuda.ladder import dispatch
from cs61cuda.ladder.plans import (
    SIMULATOR,
    Card,
    ProductPlan,
    SgemmError,
    Shape,
    Source,
    as_shape,
    require_ladder,
    whole_source,
)
from cs61cuda.ladder.tiles import TensorTile, ThinTile, Tile, warp_tiles_plan
from cs61cuda.listings import listing
from cs61cuda.runtime.plan import Step, ceil_div

#: The most rows, or columns, that the thin rung takes.
_THIN = 8


@dataclass(frozen=True)
class Rung:
    """One kernel of the ladder."""

    name: str
    #: Under `kernels/sgemm/`.
    file: str
    idea: str
    #: The shapes and cards that it takes, in words.
    needs: str
    _planner: Callable[[Shape, Card], ProductPlan]

    @property
    def listing(self) -> str:
        """The file as written."""
        require_ladder()
        return listing(f"sgemm/{self.file}")

    @property
    def source(self) -> str:
        """The file with its includes pasted in, which is what the compiler sees."""
        return whole_source(self.file)

    def plan(self, shape: Sequence[int], card: Card = SIMULATOR) -> ProductPlan:
        """The launches for this shape. Raises SgemmError if the rung cannot take it."""
        shape = as_shape(shape)
        try:
            return self._planner(shape, card)
        except _UnsuitedError as found:
            raise SgemmError(f"The {self.name} rung needs {self.needs}, but {found}.") from None


class _UnsuitedError(Exception):
    """Holds the fact that breaks a rung's `needs`."""


def _one_launch(
    name: str, shape: Shape, bm: int, bn: int, block: tuple[int, int, int], **macros: int
) -> ProductPlan:
    grid = (ceil_div(shape.n, bn), ceil_div(shape.m, bm))
    step = Step(f"sgemm_{name}", ("A", "B", "C", *shape), grid, block)
    return ProductPlan(
        (step,), source=Source.from_ladder(f"{name}.cu", **macros), detail=f"{bm}x{bn} outputs per block"
    )


def _naive(shape: Shape, card: Card) -> ProductPlan:
    grid = (ceil_div(shape.m, 32), ceil_div(shape.n, 32))
    step = Step("sgemm_naive", ("A", "B", "C", *shape), grid, (32, 32, 1))
    return ProductPlan((step,), source=Source.from_ladder("naive.cu"), detail="32x32 outputs per block")


def coalesced_plan(shape: Shape, x: int = 32, y: int = 32) -> ProductPlan:
    """One output per thread, in blocks of x by y threads."""
    return _one_launch("coalesced", shape, y, x, (x, y, 1))


def _shared_tiles(shape: Shape, card: Card) -> ProductPlan:
    return _one_launch("shared_tiles", shape, 32, 32, (32, 32, 1))


def _register_tiles(shape: Shape, card: Card) -> ProductPlan:
    return _one_launch("register_tiles", shape, 128, 128, (256, 1, 1))


def _specialised(size: int, bm: int, bn: int, threads: int, shape: Shape, card: Card) -> ProductPlan:
    if shape != (size, size, size):
        raise _UnsuitedError(f"the shape is {shape}")
    step = Step("sgemm_specialised", ("A", "B", "C"), (size // bn, size // bm), (threads, 1, 1))
    return ProductPlan(
        (step,), source=Source.from_ladder("specialised.cu", SIZE=size), detail=f"{bm}x{bn} outputs per block"
    )


def _unguarded(name: str, bk: int, threads: int, shape: Shape, card: Card) -> ProductPlan:
    if shape.m % 128 or shape.n % 128 or shape.k % bk:
        raise _UnsuitedError(f"the shape is {shape}")
    return _one_launch(name, shape, 128, 128, (threads, 1, 1))


def _guarded(name: str, shape: Shape, card: Card, **macros: int) -> ProductPlan:
    if ceil_div(shape.m, 128) * ceil_div(shape.n, 128) >= card.sm_count:
        return _one_launch(name, shape, 128, 128, (128, 1, 1), **macros)
    return _one_launch(name, shape, 64, 64, (128, 1, 1), BM=64, BN=64, BK=16, TM=8, TN=4, **macros)


def _rows_are_aligned(shape: Shape) -> bool:
    return shape.n % 4 == 0 and shape.k % 4 == 0


def _boundary(shape: Shape, card: Card) -> ProductPlan:
    return _guarded("boundary", shape, card, ALIGNED=int(_rows_are_aligned(shape)))


def _warp_tiles(shape: Shape, card: Card) -> ProductPlan:
    return warp_tiles_plan(shape, dispatch.best_tile(shape, card))


def _split_k(shape: Shape, card: Card) -> ProductPlan:
    return dispatch.best_choice(shape, card, (Tile,)).plan(shape, card)


def _thin(shape: Shape, card: Card) -> ProductPlan:
    if min(shape.m, shape.n) > _THIN:
        raise _UnsuitedError(f"the shape is {shape}")
    return dispatch.best_choice(shape, card, (ThinTile,)).plan(shape, card)


def _capability_of(card: Card) -> str:
    return "{} has compute capability {}.{}".format(card.name, *card.capability)


def _mma(shape: Shape, card: Card) -> ProductPlan:
    if card.capability < (8, 0):
        raise _UnsuitedError(_capability_of(card))
    return _one_launch("mma", shape, 128, 128, (128, 1, 1), ALIGNED=int(_rows_are_aligned(shape)))


def _tensor_cores(shape: Shape, card: Card) -> ProductPlan:
    if card is SIMULATOR:
        raise _UnsuitedError("the simulator has no wgmma")
    if card.capability != (9, 0):
        raise _UnsuitedError(_capability_of(card))
    return dispatch.best_choice(shape, card, (TensorTile,)).plan(shape, card)


def _rung(
    name: str, idea: str, planner: Callable[[Shape, Card], ProductPlan], needs: str = "any shape"
) -> Rung:
    return Rung(name, f"{name}.cu", idea, needs, planner)


def _fixed_size(size: int, bm: int, bn: int, threads: int) -> Rung:
    idea = f"Register tiles with the size, {size}, known to the compiler"
    planner = partial(_specialised, size, bm, bn, threads)
    return Rung(f"specialised_{size}", "specialised.cu", idea, f"M = N = K = {size}", planner)


def _whole_tiles(name: str, idea: str, bk: int, threads: int) -> Rung:
    needs = f"M and N to be multiples of 128 and K of {bk}"
    return _rung(name, idea, partial(_unguarded, name, bk, threads), needs)


_LADDER = (
    _rung("naive", "Uncoalesced: one output per thread, with x along the rows", _naive),
    _rung("coalesced", "x along the columns", lambda shape, card: coalesced_plan(shape)),
    _rung("shared_tiles", "Tiles of A and B in shared memory", _shared_tiles),
    _rung("register_tiles", "8 x 8 outputs per thread, in registers", _register_tiles),
    _fixed_size(128, 16, 16, 128),
    _fixed_size(512, 32, 64, 256),
    _whole_tiles("float4", "16-byte loads and stores", 8, 256),
    _whole_tiles("tuned", "16 x 8 outputs per thread, BK 16, and A transposed", 16, 128),
    _whole_tiles("double_buffered", "Fetch the next tiles during the arithmetic", 16, 128),
    _rung("general", "Guard every access; a smaller tile for small sizes", partial(_guarded, "general")),
    _rung("boundary", "Guards only at the edges", _boundary),
    _rung("warp_tiles", "A tile for each warp, fed by a cp.async pipeline", _warp_tiles),
    _rung("split_k", "Several blocks share a tile when SMs would be idle", _split_k),
    _rung(
        "thin",
        "A block's threads share out K, for a matrix times a vector",
        _thin,
        f"M or N to be at most {_THIN}",
    ),
    _rung("mma", "Three BF16 products, a warp at a time", _mma, "a GPU of compute capability 8.0 or later"),
    _rung(
        "tensor_cores",
        "Three BF16 products on the tensor cores",
        _tensor_cores,
        "a GPU of compute capability 9.0 (H100, H200)",
    ),
)

#: Every rung by name, from the bottom up.
RUNGS = {rung.name: rung for rung in _LADDER}


def find_rung(name: str) -> Rung:
    if not isinstance(name, str) or name not in RUNGS:
        raise SgemmError(f"There is no rung named {name!r}. The rungs are: {', '.join(RUNGS)}.")
    return RUNGS[name]


def fastest_plan(shape: Shape, card: Card, tensor_cores: bool = False) -> ProductPlan:
    """What `matmul` runs unless a rung is named. Raises SgemmError if the card lacks such tensor cores."""
    if tensor_cores:
        RUNGS["tensor_cores"].plan(shape, card)
    return dispatch.best_choice(shape, card, dispatch.ANY if tensor_cores else dispatch.FP32).plan(
        shape, card
    )
