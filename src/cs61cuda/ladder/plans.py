"""A product as plain data: its shape, its card, and the source that goes with its Plan.

`matmul`, the benchmark and the tuner all carry out the same plans, so what is timed is what is used.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cs61cuda.errors import CourseError
from cs61cuda.listings import course_root, listing
from cs61cuda.runtime.plan import Plan
from cs61cuda.toolchain.source_text import includes

#: The kernels count rows and columns in `int`, with room to round up. Element indices are 64-bit.
MAX_SIDE = 2**30
MAX_GRID = (2**31 - 1, 65535)
FLOAT_BYTES = 4
#: The ladder's folder, for a compiler's -I option.
KERNELS = (course_root() / "kernels" / "sgemm").as_posix()


class SgemmError(CourseError, ValueError):
    """A product, a rung or a recording was refused."""


class Shape(NamedTuple):
    """A is m x k, B is k x n and C is m x n."""

    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"

    @property
    def flops(self) -> int:
        return 2 * self.m * self.n * self.k


def as_shape(sides: Sequence[int]) -> Shape:
    """A caller's (M, N, K), checked."""
    try:
        shape = Shape(*map(operator.index, sides))
    except TypeError:
        raise SgemmError(f"A shape is three whole numbers, (M, N, K), but this is {sides!r}.") from None
    if not all(1 <= side <= MAX_SIDE for side in shape):
        raise SgemmError(f"M, N and K must each be from 1 to {MAX_SIDE:,}, but they are {tuple(shape)}.")
    return shape


def cube(side: int) -> Shape:
    return Shape(side, side, side)


@dataclass(frozen=True)
class Card:
    """What a plan needs to know about a GPU."""

    name: str
    capability: tuple[int, int]
    sm_count: int
    #: The most shared memory that one block may ask for.
    max_shared_bytes: int


#: The simulator runs code for sm_90, so it is given the plans of an H100.
SIMULATOR = Card("the simulator", (9, 0), 132, 227 * 1024)


def require_ladder() -> None:
    if not Path(KERNELS, "naive.cu").is_file():
        raise SgemmError(
            "This copy of the course was published without the ladder (kernels/sgemm/), which shows how to "
            "do Tasks 3 and 5. Your instructor can release it once those are due. "
            "The recorded figures still load: cs61cuda bench --recorded"
        )


def whole_source(file: str) -> str:
    """A file of `kernels/sgemm/` with the files that it includes pasted in, ready for any compiler."""
    require_ladder()
    text = listing(f"sgemm/{file}")
    for directive, name in reversed(includes(text)):
        if name.startswith('"'):
            text = text[: directive.start] + whole_source(name[1:-1]) + text[directive.end + 1 :]
    return text


@dataclass(frozen=True)
class Source:
    """One compilation."""

    text: str = field(repr=False)
    options: tuple[str, ...] = ()

    @classmethod
    def from_ladder(cls, file: str, **macros: int) -> Source:
        return cls(whole_source(file), tuple(f"-D{name}={value}" for name, value in macros.items()))


@dataclass(frozen=True, kw_only=True)
class ProductPlan(Plan):
    """Launches that together turn the buffers "A" and "B" into "C"."""

    source: Source
    #: The tile sizes and the like, in a few words.
    detail: str = ""

    def __post_init__(self) -> None:
        for step in self.launches:
            if any(size > limit for size, limit in zip(step.grid, MAX_GRID, strict=True)):
                raise SgemmError(
                    f"{step.kernel} would need a grid of {step.grid} blocks, "
                    f"past CUDA's limit of {MAX_GRID}. "
                    "The rungs from warp_tiles on use a 1D grid, which reaches further."
                )
