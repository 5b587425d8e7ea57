"""Contests between matrix products: rungs, peers and block shapes."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from cs61cuda import cuda
from cs61cuda.bench import peers
from cs61cuda.bench.rows import CPU, CUBLAS, CUTLASS, WRONG, Row
from cs61cuda.bench.timer import STREAMING, Bench
from cs61cuda.bench.verify import Product, WrongResultError, product_on, verifier
from cs61cuda.ladder.plans import Card, ProductPlan, SgemmError, Shape
from cs61cuda.ladder.rungs import RUNGS, coalesced_plan, fastest_plan
from cs61cuda.runtime.launch import LibraryCall, Work

#: One of our plans, a peer, or the reason why a contestant cannot run.
Entry = ProductPlan | peers.Peer | str

Planners = Mapping[str, Callable[[Shape, Card], ProductPlan]]
EACH_RUNG: Planners = {name: rung.plan for name, rung in RUNGS.items()}
#: What `matmul` runs, by default and with `tensor_cores=True`.
MATMUL: Planners = {"matmul": fastest_plan, "tensor_cores": partial(fastest_plan, tensor_cores=True)}

BLOCKS = ((64, 16), (32, 32), (16, 64), (64, 4), (32, 8), (16, 16), (8, 8), (1, 64))
_CPU_ROUNDS, _CPU_PATIENCE_SECONDS = 5, 1.0


def load_peers(bench: Bench, names: Sequence[str]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for name, load in ((CUBLAS, peers.cublas), (CUTLASS, peers.cutlass)):
        if name in names:
            bench.report(f"loading {name}")
            try:
                found[name] = load(bench.gpu)
            except peers.PeerMissingError as error:
                found[name] = str(error)
    return found


def _entries(shape: Shape, card: Card, names: Sequence[str], planners: Planners) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for name in filter(planners.__contains__, names):
        try:
            entries[name] = planners[name](shape, card)
        except SgemmError as refusal:
            entries[name] = str(refusal)
    return entries


def rung_entries(bench: Bench, shape: Shape, names: Sequence[str]) -> dict[str, Entry]:
    return _entries(shape, bench.card, names, EACH_RUNG)


def work_of(product: Product, entry: ProductPlan | peers.Peer) -> Sequence[Work]:
    if isinstance(entry, ProductPlan):
        return product.work(entry)
    addresses = (int(product.buffers[name]) for name in "ABC")
    return [LibraryCall(entry.multiply, (*addresses, *product.shape))]


def contest(product: Product, entries: Mapping[str, Entry], repeat: int) -> list[Row]:
    """Verifies each entry, then times those that are right, turn by turn."""
    case, rows, ready = str(product.shape), {}, []
    for name, entry in entries.items():
        if isinstance(entry, str):
            rows[name] = Row(name, case, detail=entry)
            continue
        work = work_of(product, entry)
        try:
            ready.append((name, work, product.verify(work), entry.detail))
        except WrongResultError as wrong:
            rows[name] = Row(name, case, detail=f"{WRONG}{wrong}")
    times = product.bench.time([work for _, work, _, _ in ready], repeat)
    for (name, _, error, detail), seconds in zip(ready, times, strict=True):
        rows[name] = Row.timed(name, case, seconds, product.shape.flops, error=error, detail=detail)
    return [rows[name] for name in entries]


def _on_cpu(product: Product) -> Row:
    m, n, k = shape = product.shape
    a, b, c = (np.empty(size, np.float32) for size in ((m, k), (k, n), (m, n)))
    cuda.memcpy_dtoh(a, product.buffers["A"])
    cuda.memcpy_dtoh(b, product.buffers["B"])
    taken: list[float] = []
    while len(taken) < _CPU_ROUNDS and sum(taken) < _CPU_PATIENCE_SECONDS:
        start = time.perf_counter()
        np.matmul(a, b, out=c)
        taken.append(time.perf_counter() - start)
    cuda.memcpy_htod(product.buffers["C"], c)
    try:
        error = product.error_of_c()
    except WrongResultError as wrong:
        return Row(CPU, str(shape), detail=f"{WRONG}{wrong}")
    detail = f"NumPy {np.__version__}, with its BLAS"
    return Row.timed(CPU, str(shape), statistics.median(taken), shape.flops, error=error, detail=detail)


def _rows(bench: Bench, shape: Shape, entries: Mapping[str, Entry], repeat: int, cpu: bool) -> list[Row]:
    bench.report(f"verifying and timing {shape}")
    with product_on(bench, shape) as product:
        rows = contest(product, entries, repeat)
        return [*rows, _on_cpu(product)] if cpu else rows


def against_peers(
    bench: Bench, planners: Planners, shapes: Sequence[Shape], names: Sequence[str], repeat: int
) -> Iterator[Row]:
    ours = {shape: _entries(shape, bench.card, names, planners) for shape in shapes}
    entries = [entry for entries in ours.values() for entry in entries.values()]
    bench.report("compiling")
    bench.compile(
        [STREAMING, verifier(), *(each.source for each in entries if isinstance(each, ProductPlan))]
    )
    theirs = load_peers(bench, names)
    for shape in shapes:
        yield from _rows(bench, shape, ours[shape] | theirs, repeat, CPU in names)


def block_shapes(bench: Bench, shapes: Sequence[Shape], repeat: int) -> Iterator[Row]:
    for shape in shapes:
        entries = {f"{x} x {y}": coalesced_plan(shape, x, y) for x, y in BLOCKS}
        yield from _rows(bench, shape, entries, repeat, cpu=False)
