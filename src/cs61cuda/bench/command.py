"""`cs61cuda bench`: the ladder beside its peers, and the sweeps that the book shows."""

from __future__ import annotations

import argparse
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cs61cuda.bench.measuring import CONTESTANTS, DEFAULT_SHAPES, Request, checked_request, run_request
from cs61cuda.bench.recordings import Recording, recorded
from cs61cuda.bench.rows import KINDS, WRONG
from cs61cuda.ladder import stored
from cs61cuda.ladder.plans import SgemmError, Shape, as_shape, cube, require_ladder
from cs61cuda.runtime import backend, gpu_missing

#: The sizes of the runs that ship with the course, where they go beyond the defaults.
_BOOK_SHAPES = {
    "ladder": (
        *map(cube, (4096, 128, 512, 1000, 4095, 4097, 8192)),
        Shape(128, 128, 16384),
        Shape(1, 4096, 4096),
    ),
    "block_shapes": (*DEFAULT_SHAPES["block_shapes"], cube(8192)),
    "profile": tuple(map(cube, (4096, 4095))),
}
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def add_size(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("size", nargs="*", type=int, metavar="SIZE", help="N for a cube, or M N K")


def shapes_from(size: Sequence[int]) -> list[Shape] | None:
    if len(size) not in (0, 1, 3):
        raise SgemmError(f"Give one size, N, or three, M N K; not {len(size)}.")
    if not size:
        return None
    return [as_shape(cube(size[0]) if len(size) == 1 else size)]


def say(text: str) -> None:
    """Progress and notices go to stderr, which leaves stdout for the result."""
    print(text, file=sys.stderr, flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cs61cuda bench", description=__doc__)
    add_size(parser)
    parser.add_argument("--what", choices=KINDS, default="ladder", help="what to measure (default: ladder)")
    parser.add_argument("--only", metavar="NAMES", help="rungs and peers to run, with commas between")
    parser.add_argument("--repeat", type=int, default=15, help="timed rounds (default: 15)")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw it, as .png, .svg or .pdf")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--recorded", action="store_true", help="show the run that ships with the course")
    source.add_argument("--record", type=Path, metavar="DIR", help="make all of the book's runs, into DIR")
    return parser


def _from_recording(request: Request) -> Recording:
    """The shipped run, cut down to what was asked for where it has that."""
    run = recorded(request.kind)
    cases = [str(shape) for shape in request.shapes]
    if not set(cases) & set(run.cases):
        if cases:
            say(f"{', '.join(cases)} was not recorded. These were: {', '.join(run.cases)}.")
        cases = [str(shape) for shape in DEFAULT_SHAPES.get(run.kind, ())] or run.cases
    names = request.names
    rows = [row for row in run.rows if row.case in cases and (not names or row.name in names)]
    if not rows:
        raise SgemmError(f"The recorded run has nothing for {', '.join(names)} at {', '.join(cases)}.")
    return replace(run, rows=rows)


def _why_no_gpu() -> str | None:
    if backend().name == "gpu":
        return None
    return gpu_missing() or "CS61CUDA_BACKEND is set to sim."


def _status(run: Recording) -> int:
    return int(any(row.detail.startswith(WRONG) for row in run.rows))


def _record(folder: Path, repeat: int, command: str) -> int:
    if folder.exists() and not folder.is_dir():
        raise SgemmError(f"--record takes a folder, but {folder} is a file.")
    status = 0
    for kind in KINDS:
        run = run_request(checked_request(kind, _BOOK_SHAPES.get(kind), None, repeat), command, say)
        stored.save(folder / f"{kind}.json", replace(run, live=False).to_json())
        print(run.table(), end="\n\n")
        status |= _status(run)
    return status


def _check_plot(path: Path) -> None:
    if path.suffix.lower() not in _PLOT_SUFFIXES:
        raise SgemmError(f"--plot takes a file name that ends in {', '.join(_PLOT_SUFFIXES)}; not {path}.")
    if not path.parent.is_dir():
        raise SgemmError(f"Cannot write {path}: there is no folder {path.parent}.")


def main(argv: Sequence[str]) -> int:
    parser = _parser()
    args = parser.parse_intermixed_args(argv)
    command = shlex.join(["cs61cuda", "bench", *argv])
    if args.record:
        if args.size or args.only or args.json or args.plot or args.what != "ladder":
            parser.error("--record makes a fixed set of runs; only --repeat goes with it")
        return _record(args.record, args.repeat, command)

    only = None if args.only is None else [name.strip() for name in args.only.split(",")]
    request = checked_request(args.what, shapes_from(args.size), only, args.repeat)
    if args.plot:
        _check_plot(args.plot)
    if args.what in CONTESTANTS and not args.recorded:
        require_ladder()
    if args.recorded:
        run = _from_recording(request)
    elif reason := _why_no_gpu():
        say(f"No GPU to measure, so this is a recorded run, not one of this machine. {reason}")
        run = _from_recording(request)
    else:
        run = run_request(request, command, say)

    print(run.to_json().rstrip() if args.json else run.table())
    if args.plot:
        try:
            run.plot().savefig(args.plot, dpi=150)
        except OSError as error:
            raise SgemmError(f"Cannot write {args.plot}: {error.strerror}.") from None
    return _status(run)
