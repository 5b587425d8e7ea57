"""The JSON files of this package: recordings and tunings. Each carries a format number."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from cs61cuda.ladder.plans import SgemmError

#: The runs that ship with the course.
RECORDED = Path(__file__).with_name("recorded")

T = TypeVar("T")


def dumps(fields: dict[str, Any], version: int) -> str:
    """JSON with a line for each item of a list, so that a new run makes a readable diff."""
    lines = []
    for name, value in {"format": version, **fields}.items():
        if isinstance(value, list | tuple) and value:
            items = ",\n".join(f"  {json.dumps(item, allow_nan=False)}" for item in value)
            lines.append(f' "{name}": [\n{items}\n ]')
        else:
            lines.append(f' "{name}": {json.dumps(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def load(path: Path, parse: Callable[[dict[str, Any]], T], newest: int, remedy: str) -> T:
    """What `parse` makes of the file's fields. A damaged or newer file is refused by name."""
    try:
        fields = json.loads(path.read_text(encoding="utf-8"))
        found = fields.pop("format")
        if found <= newest:
            return parse(fields)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise SgemmError(f"{path} cannot be read ({type(error).__name__}: {error}). {remedy}") from None
    raise SgemmError(f"{path} has format {found}, but this cs61cuda reads up to {newest}. Upgrade cs61cuda.")


def save(path: Path, text: str) -> None:
    """Write the whole file or leave the old one."""
    draft = path.with_name(path.name + ".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise SgemmError(f"Cannot write {path}: {error.strerror}.") from None
