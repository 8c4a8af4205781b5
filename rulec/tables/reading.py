"""The one reader behind every command."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rulec.rules import arrow
from rulec.rules.columns import Column, Table
from rulec.rules.errors import within
from rulec.rules.features import Feature
from rulec.rules.frames import positions
from rulec.tables.cells import CellReader
from rulec.tables.delimited import Block, Delimited
from rulec.tables.options import ReadOptions
from rulec.tables.sources import Location, Source, opened
from rulec.tables.spellings import PADDING

DEFAULTS = ReadOptions()


def column_names(path: Location, options: ReadOptions = DEFAULTS) -> list[str]:
    """The names in the header. This uses up standard input."""
    with opened(path, options) as source:
        return list(source.names)


def read(
    path: Location,
    options: ReadOptions = DEFAULTS,
    *,
    features: Sequence[Feature] | None = None,
    optional: Sequence[Feature] = (),
    types: Mapping[str, str] = {},
    target: str | None = None,
    drop: Collection[str] = (),
) -> Table:
    """A whole file.

    With `features`, it has just those and any `optional` ones that are there, as their declared kinds; for
    the rules' labels, add `figures.target_feature`. Without, it has every column but those to `drop`, as the
    kind that it holds or that `types` gives it. `target` names a column of labels, which stay as written.
    """
    with opened(path, options) as source:
        if features is None:
            _find(source, [name for name in (*types, *drop) if name not in source.names])
            names, declared = [name for name in source.names if name not in drop], {}
        else:
            declared = _present(source, features, optional)
            names = list(declared)
        places = _find(source, [*names, *filter(None, [target])])
        blocks = list(
            source.blocks(
                sorted(set(places.values())), _keeps_blank(source, [*(features or ()), *optional], target)
            )
        )
        lines = np.concatenate([np.asarray(block.lines, np.int64) for block in blocks])
        columns = {}
        for name, at in places.items():
            cells = arrow.joined(pa.chunked_array([block.columns[at] for block in blocks]))
            reader = _reader(source, name, options)
            if name in declared or reader is None:
                columns[name] = _typed(reader, name, cells, lines, declared.get(name))
            elif name in types:
                columns[name] = reader.chosen(cells, lines, types[name])
            else:
                columns[name] = reader.inferred(cells, lines, labels=name == target)
        return Table(columns, len(lines))


def batches(
    path: Location,
    options: ReadOptions = DEFAULTS,
    *,
    features: Sequence[Feature],
    optional: Sequence[Feature] = (),
) -> Iterator[Table]:
    """What `read` gives for `features`, in pieces and in constant memory. There is at least one piece."""
    with opened(path, options) as source:
        wanted = list(_present(source, features, optional).values())
        for table, _ in typed_blocks(source, options, wanted, declared=[*features, *optional]):
            yield table


def typed_blocks(
    source: Source,
    options: ReadOptions,
    features: Sequence[Feature],
    *,
    declared: Sequence[Feature],
    carry: bool = False,
) -> Iterator[tuple[Table, Block]]:
    """Each piece of `features`, beside its cells as written: of every column, if asked to `carry`."""
    places = _find(source, [feature.name for feature in features])
    readers = {name: _reader(source, name, options) for name in places}
    wanted = range(len(source.names)) if carry else sorted(set(places.values()))
    for block in source.blocks(wanted, _keeps_blank(source, declared)):
        columns = {
            f.name: _typed(readers[f.name], f.name, block.columns[places[f.name]], block.lines, f)
            for f in features
        }
        yield Table(columns, len(block.lines)), block


def read_table(
    path: Location,
    *,
    types: Mapping[str, str] = {},
    target: str | None = None,
    drop: Collection[str] = (),
    **options: Any,
) -> Any:
    """The pandas DataFrame that the command line would see. `options` are those of `ReadOptions`."""
    import pandas as pd

    def cells(column: Column) -> Any:
        if column.categories is not None:
            coded = pd.Categorical.from_codes(column.values, pd.Index(column.categories))
            is_text = all(isinstance(value, str) for value in column.categories)
            return pd.Series(np.asarray(coded, object)) if is_text else coded
        if column.gaps is None:
            return column.values
        if column.values.dtype == object:
            return np.array(column.tolist(), object)
        return (pd.arrays.BooleanArray if column.kind == "bool" else pd.arrays.IntegerArray)(
            column.values, column.gaps
        )

    table = read(path, ReadOptions(**options), types=types, target=target, drop=drop)
    return pd.DataFrame({name: cells(column) for name, column in table.columns.items()}, range(len(table)))


def _find(source: Source, names: Sequence[str]) -> dict[str, int]:
    found = positions(source.names, [_as_named(source, name) for name in names])
    return {name: found[_as_named(source, name)] for name in names}


def _as_named(source: Source, name: str) -> str:
    """A header's names are trimmed, but rules that were mined from a frame may have kept the spaces."""
    return name.strip(PADDING) if isinstance(source, Delimited) else name


def _present(source: Source, features: Sequence[Feature], optional: Sequence[Feature]) -> dict[str, Feature]:
    names = set(source.names)
    found = [feature for feature in optional if _as_named(source, feature.name) in names]
    return {feature.name: feature for feature in (*found, *features)}


def _keeps_blank(source: Source, declared: Sequence[Feature], target: str | None = None) -> bool:
    """In a file of nothing but inputs, a row of empty cells is a case to decide. Elsewhere it is a spacer."""
    return set(source.names) <= {_as_named(source, feature.name) for feature in declared} - {target}


def _reader(source: Source, name: str, options: ReadOptions) -> CellReader | None:
    return CellReader(name, options, source.layout.doubtful) if isinstance(source, Delimited) else None


def _typed(
    reader: CellReader | None, name: str, cells: pa.Array, lines: Any, feature: Feature | None
) -> Column:
    if reader and feature:
        return reader.declared(cells, lines, feature)
    with within(f"column {name!r}"):
        column = arrow.column(cells)
    return column.conform(feature) if feature else column.compact()
