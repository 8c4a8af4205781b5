"""Python's tables (pandas, Polars, Arrow, NumPy, dicts), as typed columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rulec.rules.columns import Column, Table
from rulec.rules.errors import RulecError, unknown, within
from rulec.rules.features import Feature


def column_names(data: Any) -> list[str] | None:
    """The names of a table's columns, or None for a plain array."""
    if isinstance(data, Mapping):
        return [str(name) for name in data]
    names = getattr(data, "column_names", getattr(data, "columns", None))
    return None if names is None else [str(name) for name in names]


def as_column(cells: Any) -> Column:
    """One column of any library, as the kind that it holds."""
    if isinstance(cells, Column):
        return cells
    if isinstance(getattr(cells, "dtype", None), np.dtype) and cells.dtype.kind in "biuf":
        return Column(np.asarray(cells))
    column = Column.of(cells.to_pylist() if hasattr(cells, "to_pylist") else cells)
    return column.as_category() if str(getattr(cells, "dtype", "")) == "category" else column


def as_table(data: Any, declared: Sequence[Feature], needed: Sequence[Feature]) -> Table:
    """The `needed` columns of `data`, found by name or, in a plain array, by position among `declared`."""
    if isinstance(data, list) and data and isinstance(data[0], Mapping):
        data = {name: [row[name] for row in data] for name in data[0]}
    names = column_names(data)
    if names is None:
        data = data if isinstance(data, np.ndarray) else np.array(data, object)
        if data.ndim != 2 or data.shape[1] != len(declared):
            raise RulecError(f"an array must have {len(declared)} columns, but its shape is {data.shape}.")
        data = {feature.name: data[:, at] for at, feature in enumerate(declared)}
        names = list(data)
    columns = {}
    for feature in needed:
        if feature.name not in names:
            raise unknown("column", feature.name, names)
        if names.count(feature.name) > 1:
            raise RulecError(f"column {feature.name!r} must appear once, but repeats. Rename the others.")
        with within(f"column {feature.name!r}"):
            column = as_column(data[feature.name])
        columns[feature.name] = column.conform(feature)
    return Table(columns, len(next(iter(data.values()), ())) if isinstance(data, Mapping) else len(data))
