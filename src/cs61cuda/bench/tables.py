"""A recording as plain text."""

from __future__ import annotations

from collections.abc import Sequence

from cs61cuda.bench.rows import CUBLAS, KINDS, WRONG, Measurements, Row

_NONE = "-"
_COUNTERS_ACROSS = 4


def _align(lines: Sequence[Sequence[str]], last_is_text: bool = False) -> str:
    """Columns: the first to the left and the numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    left = {0, len(widths) - 1} if last_is_text else {0}
    padded = (
        [cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(line)]
        for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)


def _number(value: float | None, spec: str = "") -> str:
    if value is None:
        return _NONE
    return format(value, spec or (",.0f" if value >= 100 else ".3g"))


def _one_case(recording: Measurements, case: str) -> str:
    """A line for each contestant."""
    ceilings = recording.kind == "ceilings"
    baseline = "driver copy" if ceilings else CUBLAS
    base = recording.rates(case).get(baseline)
    lines = [
        ["" if ceilings else case, "ms", case if ceilings else recording.unit, f"/ {baseline}", "error", ""]
    ]
    for row in recording.at(case):
        milliseconds = None if row.seconds is None else row.seconds * 1000
        ratio = row.rate / base if row.rate and base else None
        numbers = [_number(milliseconds, ".4f"), _number(row.rate), _number(ratio, ".2f")]
        lines.append([row.name, *numbers, _number(row.error, ".1e"), row.detail])
    empty = {i for i in (3, 4) if all(line[i] == _NONE for line in lines[1:])}
    return _align([[cell for i, cell in enumerate(line) if i not in empty] for line in lines], True)


def _sweep(recording: Measurements) -> str:
    lines = [[name, *map(_number, rates)] for name, rates in recording.series().items()]
    return _align([[recording.unit, *recording.cases], *lines])


def _against_cublas(recording: Measurements) -> str:
    """A line for each shape, then the geometric mean and the worst of the ratios."""
    series = recording.series()
    ratios = {name: recording.ratios(name) for name in series if name != CUBLAS and recording.ratios(name)}
    lines = [[recording.unit, *series, *(f"{name} / cuBLAS" for name in ratios)]]
    for index, case in enumerate(recording.cases):
        rates = [_number(column[index]) for column in series.values()]
        lines.append([case, *rates, *(_number(column.get(case), ".2f") for column in ratios.values())])
    if ratios:
        blank = [""] * len(series)
        lines.append(
            ["geometric mean", *blank, *(_number(recording.geometric_mean(n), ".2f") for n in ratios)]
        )
        lines.append(["worst", *blank, *(f"{min(column.values()):.2f}" for column in ratios.values())])
    return _align(lines)


def _counters(case: str, rows: Sequence[Row]) -> str:
    """A few counters at a time, to fit a terminal."""
    names = list(dict.fromkeys(name for row in rows for name in row.counters))
    tables = []
    for first in range(0, len(names), _COUNTERS_ACROSS):
        some = names[first : first + _COUNTERS_ACROSS]
        lines = [[row.name, *(_number(row.counters.get(name)) for name in some)] for row in rows]
        tables.append(_align([[case, *some], *lines]))
    return "\n\n".join(tables)


class _Text(str):
    """Shows in a notebook as it would print."""

    def __repr__(self) -> str:
        return str(self)


def comparison(recording: Measurements, rows: Sequence[Row], counters: Sequence[str]) -> str:
    lines = [[name, *(_number(row.counters[name]) for row in rows)] for name in counters]
    return _Text(f"{recording.label}\n\n{_align([[rows[0].case, *(row.name for row in rows)], *lines])}")


def _not_timed(recording: Measurements) -> list[str]:
    """Why rows are missing from a table that has no room to say so."""
    notes = (
        f"{row.name} at {row.case}: {row.detail}"
        if row.detail.startswith(WRONG)
        else f"{row.name}: {row.detail}"
        for row in recording.rows
        if row.rate is None
    )
    return list(dict.fromkeys(notes))


def table(recording: Measurements) -> str:
    if recording.kind in ("ladder", "ceilings"):
        parts = [_one_case(recording, case) for case in recording.cases]
    elif recording.kind == "profile":
        parts = [_counters(case, recording.at(case)) for case in recording.cases]
    else:
        body = _against_cublas(recording) if recording.kind in ("shapes", "thin") else _sweep(recording)
        parts = ["\n".join([body, *_not_timed(recording)])]
    return "\n\n".join([f"{KINDS[recording.kind]}\n{recording.label}", *parts])
