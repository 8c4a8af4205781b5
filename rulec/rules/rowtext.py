"""One row, for people and for JSON."""

import math
from collections.abc import Mapping
from typing import Any

from rulec.rules.conditions import quote_name, quote_value
from rulec.rules.display import printable


def row_text(row: Mapping[str, Any]) -> str:
    """
    >>> row_text({"Torque [Nm]": 48.5, "wear": None})
    '`Torque [Nm]` = 48.5, wear = missing'
    """
    cells = (f"{quote_name(name)} = {'missing' if v is None else quote_value(v)}" for name, v in row.items())
    return printable(", ".join(cells)) or "any row"


def row_json(row: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no infinities, so they become "inf" and "-inf"."""
    return {name: str(v) if isinstance(v, float) and not math.isfinite(v) else v for name, v in row.items()}
