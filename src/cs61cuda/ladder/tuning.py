"""What `cs61cuda tune` learned about a GPU, and where it is kept."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from platformdirs import user_data_path

from cs61cuda.ladder import stored
from cs61cuda.ladder.plans import Shape
from cs61cuda.ladder.tiles import Choice, Geometry, Split, TensorTile, ThinTile, Tile

#: Format 1 has only the kernel "tile", which it does not name, and no "shortest".
FORMAT = 2
_KERNELS: dict[str, type[Geometry]] = {"tile": Tile, "thin": ThinTile, "tensor": TensorTile}


class TileSpeed(NamedTuple):
    """How fast one SM gets through one block of a geometry."""

    #: Nanoseconds for each k when the block has the SM to itself.
    alone: float
    #: Nanoseconds for each k, per block, when the SM has as many as it can hold.
    crowded: float
    #: What starting the block and writing its tile cost, as a depth of K that takes as long.
    overhead: float
    #: Nanoseconds for a whole launch of one block per SM, with one step of K. 0 if not measured.
    shortest: float = 0.0

    def times(self, factor: float) -> TileSpeed:
        """On a card that takes so many times as long."""
        return self._replace(alone=self.alone * factor, crowded=self.crowded * factor)


def _fields_of(tile: Geometry) -> dict[str, Any]:
    kernel = next(name for name, kind in _KERNELS.items() if isinstance(tile, kind))
    return {"kernel": kernel, "tile": asdict(tile)}


def _geometry_in(row: dict[str, Any]) -> Geometry:
    return _KERNELS[row.get("kernel", "tile")](**row["tile"])


@dataclass(frozen=True)
class Tuning:
    """Speeds by geometry and vector width, which serve any shape, and the winners at the shapes tried."""

    #: Device, driver, compiler, date and command.
    provenance: Mapping[str, str]
    speeds: Mapping[tuple[Geometry, int], TileSpeed]
    winners: Mapping[Shape, Choice]

    def to_json(self) -> str:
        speeds = [
            {**_fields_of(tile), "vec": vec, "pace": speed._asdict()}
            for (tile, vec), speed in self.speeds.items()
        ]
        winners = [
            {"shape": shape, **_fields_of(tile), "split": split._asdict()}
            for shape, (tile, split) in self.winners.items()
        ]
        return stored.dumps({**self.provenance, "paces": speeds, "winners": winners}, FORMAT)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Tuning:
        speeds = {(_geometry_in(row), row["vec"]): TileSpeed(**row["pace"]) for row in fields["paces"]}
        winners = {
            Shape(*row["shape"]): Choice(_geometry_in(row), Split(**row["split"]))
            for row in fields["winners"]
        }
        if {vec for _, vec in speeds} != {1, 4}:
            raise ValueError("it needs speeds for both vector widths")
        return cls({name: value for name, value in fields.items() if isinstance(value, str)}, speeds, winners)


def tuning_path(device: str) -> Path:
    return user_data_path("cs61cuda") / "tuning" / f"{re.sub(r'[^A-Za-z0-9]+', '-', device)}.json"


def saved_tuning(device: str) -> Tuning | None:
    path = tuning_path(device)
    if not path.exists():
        return None
    return stored.load(
        path, Tuning.from_fields, FORMAT, "Delete it, and run `cs61cuda tune` again if you like."
    )


@cache
def shipped_tuning() -> Tuning:
    """The recorded speeds, for a GPU that has not been tuned. Winners do not carry over between cards."""
    found = stored.load(
        stored.RECORDED / "tuning.json", Tuning.from_fields, FORMAT, "Install cs61cuda again."
    )
    return Tuning(found.provenance, found.speeds, {})


def tuning_for(device: str) -> Tuning:
    """What was saved for a device. What that lacks is taken from the shipped speeds, scaled to the device."""
    saved, shipped = saved_tuning(device), shipped_tuning()
    if saved is None:
        return shipped
    in_both = saved.speeds.keys() & shipped.speeds.keys()
    slower = median([saved.speeds[key].crowded / shipped.speeds[key].crowded for key in in_both] or [1.0])
    speeds = {key: speed.times(slower) for key, speed in shipped.speeds.items()}
    usual = median(speed.shortest for speed in speeds.values())
    for key, speed in saved.speeds.items():
        shortest = speed.shortest or (speeds[key].shortest if key in speeds else usual)
        speeds[key] = speed._replace(shortest=shortest)
    return Tuning(saved.provenance, speeds, saved.winners)
