"""Counts what Nsight Compute would: requests, sectors, bank conflicts, branches and FLOPs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.ptx import Instruction
from cs61cuda.sim.affine import Affine
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.flow import Node
from cs61cuda.sim.fragments import product_of
from cs61cuda.sim.lanes import WARP, Lanes, by_warp, rows_of
from cs61cuda.sim.memory import Access
from cs61cuda.sim.observer import Observer
from cs61cuda.sim.report import ATOMIC, READ, WRITE, Counters

SECTOR_BYTES = 32
BANKS = 32

IDLE = -1
#: Each keeps a few arrays of the batch's size alive.
_KNOWN_SECTORS = 32
_DIRECTIONS = {READ: "load", WRITE: "store", ATOMIC: "atomic"}
_FLOPS = {"add": 1, "sub": 1, "mul": 1, "fma": 2, "mad": 2}
_VALUES_PER_REGISTER = {"f16": 1, "bf16": 1, "f32": 1, "f64": 1, "f16x2": 2, "bf16x2": 2}
MEMORY_COUNTERS = [
    *(
        f"global_{way}_{name}"
        for way in ("load", "store")
        for name in ("requests", "sectors", "ideal_sectors", "bytes")
    ),
    *(f"shared_{way}_{name}" for way in ("load", "store") for name in ("requests", "conflicts", "bytes")),
    "global_atomic_requests",
    "shared_atomic_requests",
    "constant_load_requests",
    "local_load_requests",
    "local_store_requests",
]
CODE_COUNTERS = ["instructions", "flops", "branches", "divergent_branches", "barriers"]


def as_counted(access: Access) -> Access | None:
    """The access as a GPU makes it. None if ptxas merges it into an earlier one."""
    if not access.counted_as:
        return access
    shift, width = access.counted_as
    return (
        Access(access.region, access.place + np.intp(shift), width, access.lanes, access.line)
        if width
        else None
    )


def lane_offsets(access: Access, dtype: type[np.signedinteger] = np.int32) -> tuple[NDArray[Any], int]:
    """One row of byte offsets per warp, and how many blocks each row stands for."""
    lanes, offset = access.lanes, access.offset.astype(dtype)
    rows = rows_of(offset, lanes.mask)
    if lanes.mask is not None:
        offset = np.where(lanes.mask, offset, dtype(IDLE))
    return by_warp(offset, (rows, lanes.shape[1]), IDLE), lanes.shape[0] // rows


def firsts(ordered: NDArray[Any]) -> NDArray[np.bool_]:
    """In rows that are sorted: where each distinct value of an active lane first stands."""
    flat = ordered.reshape(-1)
    differs = np.empty(ordered.shape, bool)
    np.not_equal(flat[1:], flat[:-1], out=differs.reshape(-1)[1:])
    differs[:, 0] = True
    return differs & (ordered != IDLE)


def _count_sectors(access: Access) -> tuple[int, int]:
    """The sectors that the warps touch, and the fewest that could hold the same bytes."""
    if not access.place.ndim:
        return access.lanes.warps, access.lanes.warps
    offsets, repeats = lane_offsets(access)
    ordered = np.sort(offsets, axis=1)
    distinct = np.bitwise_count(np.packbits(firsts(ordered).reshape(-1)).view(np.uint32)).astype(np.int32)
    ideal = -(-distinct * access.width // SECTOR_BYTES)
    return int(np.count_nonzero(firsts(ordered // SECTOR_BYTES))) * repeats, int(ideal.sum()) * repeats


def _passes(units: NDArray[Any], groups: int) -> NDArray[Any]:
    """For each row of lanes served together: the most distinct units in one group of banks."""
    ordered = np.sort(units, axis=1)
    places = (np.arange(len(units))[:, None] * groups + ordered % groups)[firsts(ordered)]
    return np.bincount(places, minlength=len(units) * groups).reshape(-1, groups).max(axis=1)


def _passes_by_part(offsets: NDArray[Any], width: int, kind: int) -> NDArray[Any]:
    """Shared memory serves 128 bytes a pass: 32 lanes of 4 bytes, 16 lanes of 8, or 8 lanes of 16."""
    unit = max(width, 4)
    units, groups = offsets // unit, 4 * BANKS // unit
    if groups == WARP or kind != READ:
        return _passes(units.reshape(-1, groups), groups)
    # If neighbouring lanes read in pairs, twice as many lanes are served at once.
    partners = [units[:, np.arange(WARP) ^ distance] for distance in (1, 2)]
    paired = np.any(
        [((units == other) | (units == IDLE) | (other == IDLE)).all(axis=1) for other in partners], axis=0
    )
    joint = _passes(units[paired].reshape(-1, 2 * groups), groups)
    return np.concatenate([joint, _passes(units[~paired].reshape(-1, groups), groups)])


def shared_passes(offsets: NDArray[Any], width: int, kind: int) -> int:
    return int(_passes_by_part(offsets, width, kind).sum())


def _count_conflicts(offsets: NDArray[np.int32], width: int, kind: int) -> int:
    return int(np.maximum(_passes_by_part(offsets, width, kind) - 1, 0).sum())


def flops_of(instruction: Instruction) -> int:
    """For each thread."""
    if product := product_of(instruction):
        return 2 * product.multiply_adds // WARP
    values = sum(_VALUES_PER_REGISTER.get(name, 0) for name in instruction.modifiers)
    return _FLOPS.get(instruction.opcode, 0) * values


def _summarise(tallies: Iterable[Counter[Any]], with_code: bool) -> Counters:
    total: Counter[Any] = Counter()
    for tally in tallies:
        total.update(tally)
    summary: Counters = {
        name: total[name] for name in [*MEMORY_COUNTERS, *(CODE_COUNTERS if with_code else [])]
    }
    for way in ("global_load", "global_store"):
        sectors = total[f"{way}_sectors"]
        summary[f"{way}_efficiency"] = total[f"{way}_ideal_sectors"] / sectors if sectors else 0.0
        summary[f"{way}_bytes_by_width"] = {
            width: total[way, width] for width in range(17) if total[way, width]
        }
    if with_code:
        moved = total["global_load_bytes"] + total["global_store_bytes"]
        summary["arithmetic_intensity"] = total["flops"] / moved if moved else 0.0
    return summary


class Counting(Observer):
    def __init__(self) -> None:
        #: By array (None for what is not memory) and line.
        self._tallies: defaultdict[tuple[str | None, int], Counter[Any]] = defaultdict(Counter)
        #: By basic block and calling line: the warps and the threads that ran it.
        self._visits: defaultdict[tuple[Node, int], list[int]] = defaultdict(lambda: [0, 0])
        self._known_conflicts: dict[tuple[bytes, int, int], int] = {}
        #: The latest counts of sectors, by all that they depend on.
        self._known_sectors: dict[tuple[object, ...], tuple[int, int]] = {}

    def attempted(self, at: Cursor, access: Access, kind: int) -> None:
        if (counted := as_counted(access)) is None:
            return
        access = counted
        layout, lanes = access.region.layout, access.lanes
        if layout.space == "param":
            return
        name = layout.name if layout.space != "local" and layout.name else None
        tally, way = self._tallies[name, access.line], f"{layout.space}_{_DIRECTIONS[kind]}"
        tally[f"{way}_requests"] += lanes.warps
        if kind == ATOMIC or layout.space not in ("global", "shared"):
            return
        tally[f"{way}_bytes"] += lanes.count * access.width
        if layout.space == "global":
            sectors, ideal = self._sectors(access)
            tally[f"{way}_sectors"] += sectors
            tally[f"{way}_ideal_sectors"] += ideal
            tally[way, access.width] += lanes.count * access.width
        else:
            offsets, repeats = lane_offsets(access)
            tally[f"{way}_conflicts"] += self._conflicts(offsets, access.width, kind) * repeats

    def _sectors(self, access: Access) -> tuple[int, int]:
        """Moving every lane by whole sectors changes no count."""
        place = access.place
        if type(place) is not Affine:
            return _count_sectors(access)
        key = (place.pattern, place.scale, place.shift % SECTOR_BYTES, access.width, access.lanes)
        if key not in self._known_sectors:
            if len(self._known_sectors) == _KNOWN_SECTORS:
                self._known_sectors.clear()
            self._known_sectors[key] = _count_sectors(access)
        return self._known_sectors[key]

    def _conflicts(self, offsets: NDArray[np.int32], width: int, kind: int) -> int:
        """A loop over tiles repeats the same few patterns."""
        if len(offsets) > WARP or len(self._known_conflicts) > 4096:
            return _count_conflicts(offsets, width, kind)
        key = (offsets.tobytes(), width, kind)
        if key not in self._known_conflicts:
            self._known_conflicts[key] = _count_conflicts(offsets, width, kind)
        return self._known_conflicts[key]

    def executed(self, at: Cursor, node: Node) -> None:
        visits = self._visits[node, at.calling_line]
        visits[0] += at.lanes.warps
        visits[1] += at.lanes.count

    def diverged(self, at: Cursor, parts: Sequence[Lanes], line: int) -> None:
        ways = np.sum([part.bits != 0 for part in parts], axis=0)
        self._tallies[None, line]["divergent_branches"] += int(np.count_nonzero(ways > 1))

    def summary(self) -> tuple[Counters, dict[str, Counters], dict[int, Counters]]:
        """The totals, then the same by array and by line."""
        for (node, calling_line), (warps, threads) in self._visits.items():
            for each in node.instructions:
                tally = self._tallies[None, each.line or calling_line]
                tally["instructions"] += warps
                tally["flops"] += threads * flops_of(each)
                if each.opcode in ("bra", "brx") and "predicate" not in each.modifiers:
                    tally["branches"] += warps
                if each.opcode in ("bar", "barrier") and "warp" not in each.modifiers:
                    tally["barriers"] += warps
        self._visits.clear()
        arrays: defaultdict[str, list[Counter[Any]]] = defaultdict(list)
        lines: defaultdict[int, list[Counter[Any]]] = defaultdict(list)
        for (array, line), tally in self._tallies.items():
            if array:
                arrays[array].append(tally)
            if line:
                lines[line].append(tally)
        return (
            _summarise(self._tallies.values(), with_code=True),
            {array: _summarise(tallies, with_code=False) for array, tallies in arrays.items()},
            {line: _summarise(lines[line], with_code=True) for line in sorted(lines)},
        )
