"""Typed columns: the one form in which data reaches the evaluator, the miner and the verifier."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from rulec.rules.conditions import Value
from rulec.rules.errors import RulecError, listing
from rulec.rules.features import Feature, Kind

Row = dict[str, Value | None]


@dataclass(frozen=True, eq=False)
class Column:
    """One column, in one of these forms.

    float      `values` in their own width; NaN is missing.
    int, bool  `values` in their own width; `gaps`, if any, marks the missing ones.
    object     built-in ints and floats that no one NumPy type holds exactly; `gaps` as above.
    category   `values` are signed positions in `categories`, the column's own distinct values; -1 is missing.
    """

    values: np.ndarray
    gaps: np.ndarray | None = None
    categories: tuple[Value, ...] | None = None

    @classmethod
    def of(cls, cells: Iterable[Any]) -> "Column":
        """The column that holds these Python values exactly."""
        plain = [_plain(cell) for cell in cells]
        types = set(map(type, plain)) - {type(None)}
        if types == {str}:
            positions = {text: at for at, text in enumerate(dict.fromkeys(c for c in plain if c is not None))}
            return cls(
                np.array([positions.get(cell, -1) for cell in plain], np.int32), None, tuple(positions)
            )
        if types != {bool} and not types <= {int, float}:
            examples = {type(cell): cell for cell in plain if cell is not None}.values()
            raise RulecError(
                f"values must be all numbers, all booleans or all text, but include {listing(examples)}."
            )
        gaps = np.array([cell is None for cell in plain], bool)
        filled = [0 if cell is None else cell for cell in plain]
        values = np.array(filled, bool if types == {bool} else _holder(filled, whole=types == {int}))
        if values.dtype.kind == "f":
            return cls(np.where(gaps, np.nan, values))
        return cls(values, gaps if gaps.any() else None)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | np.ndarray) -> "Column":
        return Column(self.values[rows], None if self.gaps is None else self.gaps[rows], self.categories)

    @property
    def kind(self) -> Kind:
        return (
            "category" if self.categories is not None else "bool" if self.values.dtype == bool else "number"
        )

    @property
    def missing(self) -> np.ndarray:
        if self.categories is not None:
            return self.values < 0
        if self.values.dtype.kind == "f":
            return np.isnan(self.values)
        return np.zeros(len(self), bool) if self.gaps is None else self.gaps

    def tolist(self) -> list[Any]:
        """Built-in values, with None where missing."""
        if self.categories is not None:
            return np.array([*self.categories, None], object)[self.values].tolist()
        return np.where(self.missing, np.array(None), self.values.astype(object)).tolist()

    def as_category(self) -> "Column":
        """The same values, numbered. Whole floats become integers."""
        if self.categories is not None:
            return self
        present = ~self.missing
        distinct, positions = np.unique(self.values[present], return_inverse=True)
        codes = np.full(len(self), -1, np.int32)
        codes[present] = positions
        whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in distinct.tolist())
        return Column(codes, None, tuple(whole))

    def positions_in(self, known: Mapping[Value, int]) -> np.ndarray:
        """Each row's number in `known`: -1 where missing, and `len(known)` for any other value."""
        column = self.as_category()
        numbers = [known.get(value, len(known)) for value in column.categories or ()]
        return np.array([*numbers, -1], np.int32)[column.values]

    def conform(self, feature: Feature) -> "Column":
        """This column as the kind that `feature` declares. Numbers keep their own type."""
        column = self.as_category() if feature.kind == "category" else self
        wanted = {type(value) for value in feature.categories[:1]} or {str, int}
        if column.kind == feature.kind and {type(value) for value in column.categories or ()} <= wanted:
            return column
        missing = self.missing
        if missing.all():
            if feature.kind == "category":
                return Column(np.full(len(self), -1, np.int32), None, ())
            return Column(np.zeros(len(self), bool if feature.kind == "bool" else np.int8), missing)
        if feature.kind != "category" and self.categories and not isinstance(self.categories[0], str):
            return Column.of(self.tolist()).conform(feature)
        if feature.kind == "bool" and self.kind == "number" and np.isin(self.values[~missing], (0, 1)).all():
            return Column(self.values == 1, missing if missing.any() else None)
        needed = {"number": "numbers", "bool": "booleans, or 0 and 1"}.get(feature.kind)
        needed = needed or ("text" if str in wanted else "integers")
        found = list(dict.fromkeys(self[~missing][:1000].tolist()))[:3]
        raise RulecError(
            f"column {feature.name!r} must hold {needed}, but has {listing(found)}. Convert it first."
        )


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of `rows` values each. It has a length even when it has no columns."""

    columns: Mapping[str, Column]
    rows: int

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def take(self, rows: slice | np.ndarray) -> "Table":
        count = len(np.broadcast_to(0, self.rows)[rows])
        return Table({name: column[rows] for name, column in self.columns.items()}, count)

    def records(self) -> list[Row]:
        cells = {name: column.tolist() for name, column in self.columns.items()}
        return [{name: values[row] for name, values in cells.items()} for row in range(self.rows)]


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, Decimal):
        cell = None if cell.is_nan() else int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
    return cell if (cell == cell) is True else None  # NaN and pandas.NA do not equal themselves


def _holder(numbers: list[Any], whole: bool) -> type:
    integers = [number for number in numbers if type(number) is int]
    least, greatest = min(integers, default=0), max(integers, default=0)
    if not whole:
        return np.float64 if least >= -(2**53) and greatest <= 2**53 else object
    if least >= -(2**63) and greatest < 2**63:
        return np.int64
    return np.uint64 if least >= 0 and greatest < 2**64 else object
