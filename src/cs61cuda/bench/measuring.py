"""Measuring on the GPU at hand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from cs61cuda.bench import bandwidth, products, profile
from cs61cuda.bench.recordings import Recording, check_kind
from cs61cuda.bench.rows import CPU, CUBLAS, CUTLASS, PEERS, Row
from cs61cuda.bench.timer import Bench, Progress
from cs61cuda.errors import BackendError
from cs61cuda.ladder.plans import SgemmError, Shape, as_shape, cube, require_ladder
from cs61cuda.ladder.rungs import RUNGS
from cs61cuda.runtime import gpu_missing, use_backend

TWELVE_SHAPES = (
    *map(cube, (256, 512, 1000, 1024, 2048, 4095, 4096, 4097, 8192)),
    Shape(1024, 4096, 2048),
    Shape(8192, 128, 4096),
    Shape(128, 128, 16384),
)
THIN_SHAPES = (
    Shape(1, 4096, 4096),
    Shape(4096, 1, 4096),
    Shape(4096, 16, 4096),
    Shape(8, 4096, 4096),
    Shape(6000, 28, 3000),
)
#: The shapes of each kind that takes any, unless others are given. All of these kinds need the ladder.
DEFAULT_SHAPES = {
    "ladder": (cube(4096),),
    "shapes": TWELVE_SHAPES,
    "thin": THIN_SHAPES,
    "block_shapes": (cube(1024), cube(2048), cube(4096)),
    "profile": (cube(4096),),
}
CONTESTANTS = {
    "ladder": (*RUNGS, *PEERS),
    "shapes": (*products.MATMUL, CUBLAS, CUTLASS),
    "thin": (*products.MATMUL, CUBLAS),
    "profile": (*RUNGS, CUBLAS),
}
MAX_REPEAT = 1000


@dataclass(frozen=True)
class Request:
    """What to measure, checked."""

    kind: str
    shapes: list[Shape]
    names: list[str]
    repeat: int


@contextmanager
def gpu_bench(progress: Progress | None) -> Iterator[Bench]:
    if missing := gpu_missing():
        raise BackendError(f"Measuring needs a GPU. {missing}")
    with use_backend("gpu"):
        yield Bench(progress or (lambda text: None))


def contestants(kind: str, only: Sequence[str] | None) -> list[str]:
    """The names to run, in the ladder's order. Case is ignored, and "cpu" is enough for the CPU."""
    known = CONTESTANTS.get(kind, ())
    if only is None:
        return list(known)
    if not known:
        raise SgemmError(f"The {kind} measurement has no contestants to choose among.")
    spellings = {name.lower(): name for name in known} | ({"cpu": CPU} if CPU in known else {})
    asked = [str(name).lower() for name in ([only] if isinstance(only, str) else only)]
    if not asked or not set(asked) <= set(spellings):
        raise SgemmError(f"Choose one or more of {', '.join(known)}; not {only!r}.")
    return [name for name in known if name in {spellings[each] for each in asked}]


def checked_request(
    kind: str, shapes: Sequence[Sequence[int]] | None, only: Sequence[str] | None, repeat: int
) -> Request:
    check_kind(kind)
    if shapes is not None and kind not in DEFAULT_SHAPES:
        raise SgemmError(f"The {kind} measurement has fixed sizes, so it takes no shape.")
    if shapes is not None and not (isinstance(shapes, Sequence) and shapes):
        raise SgemmError(f"`shapes` is a list such as [(1024, 1024, 1024)], but this is {shapes!r}.")
    if not isinstance(repeat, int) or not 1 <= repeat <= MAX_REPEAT:
        raise SgemmError(f"`repeat` must be a whole number from 1 to {MAX_REPEAT}, not {repeat!r}.")
    checked = list(dict.fromkeys(map(as_shape, shapes or DEFAULT_SHAPES.get(kind, ()))))
    return Request(kind, checked, contestants(kind, only), repeat)


def _rows(bench: Bench, request: Request) -> Iterator[Row]:
    match request.kind:
        case "vector_add":
            return bandwidth.vector_add(bench, request.repeat)
        case "ceilings":
            return bandwidth.ceilings(bench, request.repeat)
        case "block_shapes":
            return products.block_shapes(bench, request.shapes, request.repeat)
        case "profile":
            return profile.profile(bench, request.shapes, request.names)
    planners = products.EACH_RUNG if request.kind == "ladder" else products.MATMUL
    return products.against_peers(bench, planners, request.shapes, request.names, request.repeat)


def run_request(request: Request, command: str, progress: Progress | None) -> Recording:
    if request.kind in DEFAULT_SHAPES:
        require_ladder()
    with gpu_bench(progress) as bench:
        return Recording(
            request.kind, rows=tuple(_rows(bench, request)), live=True, **bench.provenance(command)
        )


def measure(
    kind: str = "ladder",
    *,
    shapes: Sequence[Sequence[int]] | None = None,
    only: Sequence[str] | None = None,
    repeat: int = 15,
    progress: Progress | None = None,
) -> Recording:
    """Make a run like `recorded(kind)` on this machine's GPU. Raises BackendError if there is none.

    `shapes` lists (M, N, K), `only` names rungs and peers, and `progress=print` shows how far it is.
    Every result is verified before it is timed.
    """
    request = checked_request(kind, shapes, only, repeat)
    command = f"cs61cuda.sgemm.measure({kind!r}, shapes={shapes!r}, only={only!r}, repeat={repeat})"
    return run_request(request, command, progress)
