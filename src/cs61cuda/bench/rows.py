"""Measured speeds with their provenance, as data."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cs61cuda.ladder.plans import SgemmError

#: What can be measured.
KINDS = {
    "ladder": "Every rung beside cuBLAS, CUTLASS and the CPU",
    "shapes": "matmul beside cuBLAS and CUTLASS",
    "thin": "matmul beside cuBLAS, where M or N is small",
    "vector_add": "Vector add, by threads per block and length",
    "block_shapes": "One output per thread, by block shape (x by y)",
    "ceilings": "Memory bandwidth and FP32 peak",
    "profile": "Nsight Compute counters for each rung",
}
CUBLAS, CUTLASS, CPU = PEERS = ("cuBLAS", "CUTLASS", "CPU (NumPy)")
#: Starts the `detail` of a row whose result missed the tolerance.
WRONG = "WRONG: "


@dataclass(frozen=True)
class Row:
    """One contestant at one size. With no `rate` it was not timed, and `detail` says why."""

    name: str
    case: str
    seconds: float | None = None
    rate: float | None = None
    #: Relative to a float64 product.
    error: float | None = None
    detail: str = ""
    counters: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def timed(cls, name: str, case: str, seconds: float, work: int, **rest: Any) -> Row:
        """`work` is in flops or bytes, and the rate in billions of them a second."""
        return cls(name, case, float(f"{seconds:.5g}"), round(work / seconds / 1e9, 2), **rest)


@dataclass(frozen=True, repr=False)
class Measurements:
    """One run of one kind on one device."""

    kind: str
    device: str
    driver: str
    compiler: str
    date: str
    command: str
    rows: Sequence[Row]
    #: False for a run that ships with the course.
    live: bool = False

    @property
    def label(self) -> str:
        verb = "Measured" if self.live else "Recorded"
        return f"{verb} on {self.device} (driver {self.driver}, {self.compiler}), {self.date}"

    @property
    def unit(self) -> str:
        """The unit of every rate. In "ceilings" the two cases are the units."""
        return {"vector_add": "GB/s", "ceilings": "GB/s or GFLOP/s"}.get(self.kind, "GFLOP/s")

    @property
    def cases(self) -> list[str]:
        return list(dict.fromkeys(row.case for row in self.rows))

    def at(self, case: str | None = None) -> list[Row]:
        """The rows of one case, by default the first."""
        case = self.cases[0] if case is None else case
        if case not in self.cases:
            raise SgemmError(f"This {self.kind} run has no case {case!r}. It has: {', '.join(self.cases)}.")
        return [row for row in self.rows if row.case == case]

    def rates(self, case: str | None = None) -> dict[str, float]:
        """The rate of everything that was timed at one case, by name."""
        return {row.name: row.rate for row in self.at(case) if row.rate is not None}

    def series(self) -> dict[str, list[float | None]]:
        """Each name's rate at each of `cases`."""
        names = dict.fromkeys(row.name for row in self.rows if row.rate is not None)
        columns = [self.rates(case) for case in self.cases]
        return {name: [column.get(name) for column in columns] for name in names}

    def ratios(self, name: str) -> dict[str, float]:
        """The rate of `name` over that of cuBLAS, at each case that has both."""
        columns = {case: self.rates(case) for case in self.cases}
        return {case: at[name] / at[CUBLAS] for case, at in columns.items() if name in at and CUBLAS in at}

    def geometric_mean(self, name: str) -> float | None:
        ratios = self.ratios(name)
        return statistics.geometric_mean(ratios.values()) if ratios else None
