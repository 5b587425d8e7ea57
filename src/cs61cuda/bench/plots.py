"""A recording as a Matplotlib figure. No window opens and pyplot's state is left alone."""

from __future__ import annotations

import io
import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cs61cuda.bench.rows import CUBLAS, KINDS, PEERS, Measurements

_OURS, _PEER = "#2a6fbb", "#8a8f98"
_MARKERS = "osD^vPX*"


class _ShownFigure(Figure):
    """Shows itself in a notebook even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def _bars(axes: Axes, recording: Measurements, case: str) -> None:
    rates = recording.rates(case)
    colours = [_PEER if name in (*PEERS, "driver copy") else _OURS for name in rates]
    bars = axes.barh(list(rates), list(rates.values()), color=colours)
    axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.12, y=0.02)
    axes.set_xlabel(case if recording.kind == "ceilings" else f"{recording.unit} at {case}")


def _lines(axes: Axes, recording: Measurements) -> None:
    for index, (name, rates) in enumerate(recording.series().items()):
        heights = [math.nan if rate is None else rate for rate in rates]
        axes.plot(recording.cases, heights, marker=_MARKERS[index % len(_MARKERS)], label=name)
    axes.set_ylim(bottom=0)
    axes.set_ylabel(recording.unit)
    axes.set_xlabel("Elements" if recording.kind == "vector_add" else "M x N x K")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _groups(axes: Axes, recording: Measurements) -> None:
    series = recording.series()
    height = 0.8 / max(len(series), 1)
    for index, (name, rates) in enumerate(series.items()):
        places = [place - 0.4 + (index + 0.5) * height for place in range(len(rates))]
        colour = _PEER if name == CUBLAS else f"C{index}"
        axes.barh(places, [rate or 0 for rate in rates], height, label=name, color=colour)
    axes.set_yticks(range(len(recording.cases)), recording.cases)
    axes.invert_yaxis()
    axes.margins(y=0.02)
    axes.set_xlabel(recording.unit)
    axes.legend(frameon=False)


def plot(recording: Measurements, case: str | None = None) -> Figure:
    figure = _ShownFigure(figsize=(8, 6 if recording.kind == "shapes" else 4.8), layout="constrained")
    axes = figure.subplots()
    if recording.kind in ("vector_add", "block_shapes"):
        _lines(axes, recording)
    elif recording.kind in ("shapes", "thin"):
        _groups(axes, recording)
    else:
        _bars(axes, recording, recording.at(case)[0].case)
    axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(KINDS[recording.kind])
    axes.set_title(recording.label, fontsize=9)
    return figure
