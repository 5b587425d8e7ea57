"""The geometries of the three kernels that can split K, and how each is launched."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import ClassVar, NamedTuple

from cs61cuda.errors import counted
from cs61cuda.ladder.plans import FLOAT_BYTES, SIMULATOR, Card, ProductPlan, Shape, Source
from cs61cuda.runtime.plan import Step, ceil_div

_PAD = 4
_SUM_THREADS, _SPLIT_THREADS = 128, 256


class Split(NamedTuple):
    """The last `tiles` tiles of C are cut along K into slices `depth` deep; the last slice may be thinner."""

    tiles: int
    depth: int


class Pieces(NamedTuple):
    """The last arguments of each kernel, as `slices.cuh` names them, and how many pieces they make."""

    whole: int
    split: int
    depth: int
    total: int


@dataclass(frozen=True)
class Geometry(ABC):
    """A kernel with its sizes. Each field is one of its macros."""

    #: Under `kernels/sgemm/`.
    file: ClassVar[str]
    bm: int
    bn: int

    @property
    @abstractmethod
    def step(self) -> int:
        """A slice's depth is a multiple of this."""

    @property
    def shared_bytes(self) -> int:
        """Those that the launch asks for."""
        return 0

    def runs_on(self, card: Card) -> bool:
        return self.shared_bytes <= card.max_shared_bytes

    def suits(self, shape: Shape) -> bool:
        """Whether its measured speed says anything about this shape."""
        return True

    def time_like(self, depth: int) -> int:
        """The depth of whole steps that takes as long as this one."""
        return ceil_div(depth, self.step) * self.step

    def count(self, shape: Shape) -> int:
        """How many of these tiles cover C."""
        return ceil_div(shape.m, self.bm) * ceil_div(shape.n, self.bn)

    def vector_width(self, shape: Shape) -> int:
        """Floats in each access to B and C: four only if every row starts on a 16-byte boundary."""
        return 4 if shape.n % 4 == 0 and self.bn % 4 == 0 else 1

    def source(self, shape: Shape, file: str | None = None) -> Source:
        macros = {name.upper(): value for name, value in asdict(self).items()}
        return Source.from_ladder(file or self.file, **macros, VEC=self.vector_width(shape))

    @abstractmethod
    def launches(self, shape: Shape, pieces: Pieces, card: Card) -> list[Step]:
        """All but `sum_slices`. The last one multiplies."""

    def scratch(self, shape: Shape) -> dict[str, int]:
        """The bytes of each buffer that those need, besides "partial"."""
        return {}


def _block_per_piece(kernel: str, threads: int, shared: int, shape: Shape, pieces: Pieces) -> Step:
    args = ("A", "B", "C", "partial", *shape, pieces.whole, pieces.split, pieces.depth)
    return Step(kernel, args, (pieces.total, 1), (threads, 1, 1), shared)


@dataclass(frozen=True)
class Tile(Geometry):
    """The pipelined FP32 kernel: a block's tile, a warp's, a thread's, and the pipeline's length."""

    file = "split_k.cu"
    bk: int
    wm: int
    wn: int
    tm: int
    tn: int
    stages: int

    def __str__(self) -> str:
        return (
            f"{self.bm}x{self.bn}x{self.bk}, warp {self.wm}x{self.wn}, thread {self.tm}x{self.tn}, "
            f"{self.stages} stages"
        )

    @property
    def step(self) -> int:
        return self.bk

    @property
    def threads(self) -> int:
        return 32 * (self.bm // self.wm) * (self.bn // self.wn)

    @property
    def shared_bytes(self) -> int:
        return self.stages * self.bk * (self.bm + _PAD + self.bn) * FLOAT_BYTES

    def launches(self, shape: Shape, pieces: Pieces, card: Card) -> list[Step]:
        return [_block_per_piece("sgemm_split_k", self.threads, self.shared_bytes, shape, pieces)]


@dataclass(frozen=True)
class ThinTile(Geometry):
    """The kernel for products with few rows or few columns."""

    file = "thin.cu"
    threads: int
    ahead: int

    def __str__(self) -> str:
        return f"{self.bm}x{self.bn} thin, {self.threads} threads"

    @property
    def step(self) -> int:
        """What the block covers when each thread takes one k."""
        return self.threads // ceil_div(self.bn, 4)

    def suits(self, shape: Shape) -> bool:
        """A tall tile reads B well only if B is about as narrow as it is."""
        return self.bm < self.bn or shape.n <= 2 * self.bn

    def time_like(self, depth: int) -> int:
        """Less than a whole batch of loads takes as long as a whole one."""
        batch = self.step * self.ahead
        return ceil_div(depth, batch) * batch

    def launches(self, shape: Shape, pieces: Pieces, card: Card) -> list[Step]:
        return [_block_per_piece("sgemm_thin", self.threads, 0, shape, pieces)]


@dataclass(frozen=True)
class TensorTile(Geometry):
    """Three BF16 products by wgmma."""

    file = "tensor_cores.cu"
    stages: int

    def __str__(self) -> str:
        return f"{self.bm}x{self.bn}x{self.step}, three BF16 products"

    @property
    def step(self) -> int:
        return 32

    @property
    def shared_bytes(self) -> int:
        return self.stages * self.step * (self.bm + self.bn) * FLOAT_BYTES

    def runs_on(self, card: Card) -> bool:
        return card.capability == (9, 0) and card is not SIMULATOR

    def source(self, shape: Shape, file: str | None = None) -> Source:
        source = super().source(shape, file)
        return replace(source, options=(*source.options, "-arch=sm_90a"))

    def _operands(self, shape: Shape) -> tuple[int, int]:
        """How many steps' worth of parts A has, and B."""
        steps = ceil_div(shape.k, self.step)
        return ceil_div(shape.m, self.bm) * steps, ceil_div(shape.n, self.bn) * steps

    def scratch(self, shape: Shape) -> dict[str, int]:
        of_a, of_b = self._operands(shape)
        per_row = self.step * FLOAT_BYTES
        return {"a_parts": of_a * self.bm * per_row, "b_parts": of_b * self.bn * per_row}

    def launches(self, shape: Shape, pieces: Pieces, card: Card) -> list[Step]:
        of_a, of_b = self._operands(shape)
        parts = ("a_parts", "b_parts")
        # A warpgroup for each 64 rows, and one warp that copies.
        grid, block = (min(pieces.total, card.sm_count), 1), (self.bm // 64 * 128 + 32, 1, 1)
        return [
            Step(
                "split_operands", ("A", "B", *parts, *shape, of_a), (of_a + of_b, 1), (_SPLIT_THREADS, 1, 1)
            ),
            Step(
                "sgemm_tensor_cores",
                (*parts, "C", "partial", *shape, *pieces),
                grid,
                block,
                self.shared_bytes,
            ),
        ]


def warp_tiles_plan(shape: Shape, tile: Tile) -> ProductPlan:
    grid, block = (tile.count(shape), 1), (tile.threads, 1, 1)
    step = Step("sgemm_warp_tiles", ("A", "B", "C", *shape), grid, block, tile.shared_bytes)
    return ProductPlan((step,), source=tile.source(shape, "warp_tiles.cu"), detail=str(tile))


def sharing_slices(slices: int) -> int:
    """How many threads of `sum_slices` add up one element: a power of two that gives each 4 to 7 slices."""
    return next(threads for threads in (32, 16, 8, 4, 2, 1) if threads == 1 or 4 * threads <= slices)


class Choice(NamedTuple):
    """One way to run a product."""

    tile: Geometry
    split: Split = Split(0, 0)

    def plan(self, shape: Shape, card: Card = SIMULATOR) -> ProductPlan:
        tile, split = self
        whole, size = tile.count(shape) - split.tiles, tile.bm * tile.bn
        slices = ceil_div(shape.k, split.depth) if split.tiles else 0
        steps = tile.launches(shape, Pieces(whole, *split, whole + split.tiles * slices), card)
        scratch = {**tile.scratch(shape), "partial": max(split.tiles * slices * size, 1) * FLOAT_BYTES}
        detail = "not split"
        if split.tiles:
            args = ("partial", "C", shape.m, shape.n, whole, split.tiles, slices)
            across = _SUM_THREADS // sharing_slices(slices)
            grid = (split.tiles, ceil_div(size, tile.vector_width(shape) * across))
            steps.append(Step("sum_slices", args, grid, (across, sharing_slices(slices), 1)))
            detail = f"{split.tiles} of {counted(tile.count(shape), 'tile')} in {slices} slices"
        return ProductPlan(tuple(steps), scratch, source=tile.source(shape), detail=f"{tile}; {detail}")


#: The geometries that `cs61cuda tune` tries.
TILES = (
    Tile(128, 256, 16, 64, 64, 16, 8, 3),
    Tile(128, 128, 16, 64, 64, 16, 8, 3),
    Tile(128, 128, 8, 32, 64, 8, 8, 4),
    Tile(128, 128, 16, 32, 64, 8, 8, 3),
    Tile(128, 64, 16, 32, 64, 8, 8, 4),
    Tile(64, 128, 16, 32, 64, 8, 8, 4),
    Tile(64, 64, 16, 32, 32, 8, 4, 4),
    Tile(256, 32, 16, 64, 32, 8, 8, 3),
    Tile(128, 32, 16, 32, 32, 8, 4, 4),
    Tile(32, 128, 16, 32, 32, 8, 4, 4),
    Tile(16, 256, 16, 16, 64, 8, 4, 3),
    Tile(32, 64, 16, 16, 32, 4, 4, 4),
    Tile(32, 32, 16, 16, 32, 4, 4, 4),
    Tile(16, 128, 16, 16, 32, 4, 4, 4),
    Tile(64, 16, 32, 32, 16, 4, 4, 4),
)
THIN_TILES = (
    ThinTile(4, 1, 128, 8),
    ThinTile(4, 1, 32, 4),
    ThinTile(1, 1, 1024, 8),
    ThinTile(8, 4, 32, 2),
    ThinTile(8, 4, 128, 4),
    ThinTile(8, 8, 128, 4),
    ThinTile(1, 32, 256, 16),
    ThinTile(1, 128, 256, 16),
    ThinTile(4, 32, 512, 8),
    ThinTile(8, 32, 512, 4),
)
TENSOR_TILES = (
    TensorTile(128, 256, 4),
    TensorTile(128, 128, 6),
    TensorTile(128, 64, 8),
    TensorTile(64, 128, 8),
    TensorTile(64, 64, 8),
)
GEOMETRIES = (*TILES, *THIN_TILES, *TENSOR_TILES)
