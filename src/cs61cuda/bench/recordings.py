"""Showing and storing measurements: the ones that ship with the course, and new ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from cs61cuda.bench.rows import CUBLAS, KINDS, PEERS, Measurements, Row
from cs61cuda.bench.tables import comparison, table
from cs61cuda.ladder import stored
from cs61cuda.ladder.plans import SgemmError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cs61cuda.widgets import LadderChart

FORMAT = 1


class Recording(Measurements):
    """Measurements that can be shown and stored."""

    def table(self) -> str:
        return table(self)

    def plot(self, case: str | None = None) -> Figure:
        """Bars for one case of the ladder or the ceilings; every case of the other kinds."""
        from cs61cuda.bench.plots import plot

        return plot(self, case)

    def chart(
        self, case: str | None = None, up_to: str | None = None, only: Sequence[str] | None = None
    ) -> LadderChart:
        """A widget of the rungs as far as `up_to`, or just those in `only`, with cuBLAS for scale."""
        from cs61cuda.widgets import LadderChart

        case = self.at(case)[0].case
        rates = self.rates(case)
        names = [name for name in rates if name not in PEERS]
        if only is not None:
            names = _pick(only, list(rates), f"timed at {case}")
        elif up_to is not None:
            names = names[: names.index(_pick([up_to], names, f"timed at {case}")[0]) + 1]
        return LadderChart(
            {name: rates[name] for name in names},
            references={CUBLAS: rates[CUBLAS]} if CUBLAS in rates and CUBLAS not in names else None,
            highlight=names[-1] if only or up_to else None,
            title=case,
            unit=case if self.kind == "ceilings" else self.unit,
            device=self.device,
            note=self.label,
        )

    def compare(
        self, names: Sequence[str], counters: Sequence[str] | None = None, case: str | None = None
    ) -> str:
        """A narrow table of a "profile" run, with these rungs across and their counters down."""
        profiled = {row.name: row for row in self.at(case) if row.counters}
        rows = [profiled[name] for name in _pick(names, list(profiled), "profiled in this run")]
        known = list(rows[0].counters)
        return comparison(self, rows, known if counters is None else _pick(counters, known, "counted"))

    def __repr__(self) -> str:
        return self.table()

    def to_json(self) -> str:
        fields = asdict(self)
        rows = [
            {key: value for key, value in row.items() if value not in (None, "", {})}
            for row in fields.pop("rows")
        ]
        return stored.dumps({**fields, "rows": rows}, FORMAT)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Recording:
        return cls(**{**fields, "rows": tuple(Row(**row) for row in fields["rows"])})


def _pick(asked: Sequence[str], known: list[str], what: str) -> list[str]:
    names = [asked] if isinstance(asked, str) else list(asked)
    if not names or any(name not in known for name in names):
        raise SgemmError(f"Cannot show {names}. These were {what}: {', '.join(known) or 'none'}.")
    return names


def check_kind(kind: str) -> None:
    if not isinstance(kind, str) or kind not in KINDS:
        raise SgemmError(f"There is no measurement named {kind!r}. Choose from: {', '.join(KINDS)}.")


def recorded(kind: str = "ladder") -> Recording:
    """A run that ships with the course. It needs neither a GPU nor the ladder's kernels."""
    check_kind(kind)
    return stored.load(
        stored.RECORDED / f"{kind}.json", Recording.from_fields, FORMAT, "Install cs61cuda again."
    )
