"""From a column of text to a typed column. Nothing is retyped, or read one of two ways, in silence."""

import logging
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulec.rules import arrow
from rulec.rules.columns import Column
from rulec.rules.errors import RulecError, listing
from rulec.rules.features import Feature
from rulec.tables import spellings
from rulec.tables.options import ReadOptions
from rulec.tables.spellings import PADDING

log = logging.getLogger(__name__)

FEW = 20  # distinct values; a column with more is a measurement rather than a set of codes


@dataclass
class CellReader:
    """Reads one column, in one piece or several. It remembers the decimal mark that the column has shown."""

    name: str
    options: ReadOptions
    doubtful: Mapping[str, str]  # see Layout
    mark: str | None = None
    noticed: set[str] = field(default_factory=set)

    def declared(self, cells: pa.Array, lines: Sequence[int], feature: Feature) -> Column:
        """The column as the kind that rules declare."""
        if feature.kind == "bool":
            return self.booleans(cells, lines)
        if feature.kind == "number" or (feature.categories and type(feature.categories[0]) is int):
            return self.numbers(cells, lines).conform(feature)
        return self.text(cells, feature.positions)

    def inferred(self, cells: pa.Array, lines: Sequence[int], *, labels: bool = False) -> Column:
        """The column as the kind that it holds. `labels` stay as written unless they are integers."""
        column = self._plain_numbers(cells)
        if column is None:
            text = self._markers_removed(cells)
            words = {str(value) for value in text.categories or ()}
            if words and not labels and {word.lower() for word in words} <= set(spellings.BOOLEANS[0]):
                return self.booleans(cells, lines)
            if not self._holds_numbers(text) if words else any(self.text(cells).categories or ()):
                return self._point_out(self.text(cells))
            column = self.numbers(cells, lines)
        fractions = (
            column.values.dtype.kind == "f" and (np.trunc(column.values) != column.values) & ~column.missing
        )
        if np.any(fractions):
            return self.text(cells) if labels and len(cells.unique()) <= FEW else column
        if padded := cells.filter(pc.match_substring_regex(cells, r"^\s*0[0-9]+\s*$"))[:1].to_pylist():
            if not labels:
                self._notice(
                    f"has {padded[0]!r}, so it stays text. --type {self.name}=int32 makes it a number."
                )
            return self.text(cells)
        return column.as_category() if labels else column

    def codes(self, cells: pa.Array) -> Column:
        """Categories, which are integers if all of them are written plainly as such."""
        column = self._markers_removed(cells)
        values = [str(value) for value in column.categories or ()]
        if values and all(re.fullmatch("0|-?[1-9][0-9]{0,17}", value) for value in values):
            return Column(column.values, None, tuple(map(int, values)))
        return self.text(cells)

    def text(self, cells: pa.Array, known: Mapping = {}) -> Column:
        """Categories. One that is `known` stands as written, whatever it looks like."""
        column = arrow.column(cells)
        written = [str(value) for value in column.categories or ()]
        markers = {"", *(self.options.missing or spellings.MISSING_TEXT)}
        trimmed = written if self.options.keep_spaces else [cell.strip(PADDING) for cell in written]
        # An accent can be stored in two ways that look the same.
        usual = {_composed(value): value for value in (*trimmed, *known) if not value.isascii()}

        def value(cell: str, bare: str) -> str | None:
            if cell and cell in known:
                return cell
            bare = bare if bare.isascii() else usual[_composed(bare)]
            return None if bare in markers and not (bare and bare in known) else bare

        values = list(map(value, written, trimmed))
        if not known and (
            merged := [c for c in set(written) & set(trimmed) & _changed(written, trimmed) if c]
        ):
            self._notice(
                f"has {min(merged)!r} with and without spaces around it. --keep-spaces tells them apart."
            )
        return Column.coded(column.values, values)

    def booleans(self, cells: pa.Array, lines: Sequence[int]) -> Column:
        meanings = {word: truth for pair in spellings.BOOLEANS for truth, word in enumerate(pair)}
        text = self._markers_removed(cells)
        truths = np.array([*(meanings.get(str(word).lower(), 2) for word in text.categories or ()), 0])[
            text.values
        ]
        self._refuse(truths == 2, cells, lines, "true or false", "Correct it, or name it with --missing.")
        return Column.of_numbers(truths == 1, text.missing)

    def numbers(self, cells: pa.Array, lines: Sequence[int]) -> Column:
        """Each decimal as its nearest float64, and each integer exactly."""
        if (column := self._plain_numbers(cells)) is not None:
            return column
        cells = pc.utf8_trim(cells, PADDING)
        fits = {mark: _matches(cells, pattern) for mark, pattern in spellings.NUMBER.items()}
        named = _are(cells, lambda cell: cell in self.options.missing) if self.options.missing else False
        numeric = (fits["."] | fits[","]) & ~np.asarray(named)
        mark = self._decimal_mark(cells, lines, {mark: fit & numeric for mark, fit in fits.items()})
        present = fits[mark] & numeric
        rest, strays = np.flatnonzero(~present), np.zeros(len(cells), bool)
        strays[rest] = ~_are(cells.take(arrow.from_positions(rest)), self._is_marker)
        self._refuse(
            strays & numeric, cells, lines, f"the decimal mark {mark!r}", "Correct it, or give --decimal."
        )
        advice = f"Correct it, name it with --missing, or mine with --type {self.name}=category."
        self._refuse(strays, cells, lines, "numbers", advice)
        digits = cells.take(arrow.from_positions(np.flatnonzero(present)))
        digits = pc.replace_substring_regex(
            digits, f"[{spellings.OTHER_MARK[mark]}{spellings.GROUPING}]|^\\+", ""
        )
        digits = pc.replace_substring(pc.replace_substring(digits, spellings.MINUS, "-"), ",", ".")
        return _spread(_exact(digits), present)

    def _plain_numbers(self, cells: pa.Array) -> Column | None:
        """The quick way, for numbers as programs write them."""
        if self.options.missing or "," in (self.mark, self.options.decimal):
            return None
        if self.mark is None and self.doubtful.get(".") != "." and _matches(cells, r".*\..*").any():
            return None
        present = arrow.numbers(pc.binary_length(cells)) > 0
        digits = cells if present.all() else cells.take(arrow.from_positions(np.flatnonzero(present)))
        try:
            digits[:100].cast(pa.float64())  # Arrow is slow to fail on a long column of words
            return _spread(_exact(digits), present)
        except pa.ArrowInvalid:
            return None

    def _decimal_mark(self, cells: pa.Array, lines: Sequence[int], fits: Mapping[str, np.ndarray]) -> str:
        proofs = {
            mark: np.count_nonzero(fits[mark] & ~fits[other]) for mark, other in spellings.OTHER_MARK.items()
        }
        self.mark = self.options.decimal or self.mark
        if self.mark is None and any(proofs.values()):
            self.mark = max(proofs, key=proofs.__getitem__)
        for sign in ".,":
            if self.mark is None and (either := fits["."] & _matches(cells, f".*[{sign}].*")).any():
                if sign not in self.doubtful:
                    needed = "numbers that can be read in only one way"
                    self._refuse(
                        either, cells, lines, needed, "Say which mark is the decimal one with --decimal."
                    )
                self.mark = self.doubtful[sign]
                if self.mark != sign:
                    self._notice(
                        f"is read with {sign!r} between thousands. If that is wrong, give --decimal."
                    )
        return self.mark or "."

    def _is_marker(self, cell: str) -> bool:
        return cell.lower() in spellings.MISSING or cell in self.options.missing

    def _markers_removed(self, cells: pa.Array) -> Column:
        column = arrow.column(pc.utf8_trim(cells, PADDING))
        return Column.coded(
            column.values, [None if self._is_marker(str(c)) else c for c in column.categories or ()]
        )

    def _holds_numbers(self, text: Column) -> bool:
        """Whether any words are too rare to make this a column of text."""
        values = [str(value) for value in text.categories or ()]
        numeric = _matches(arrow.from_texts(values), spellings.ANY_NUMBER.pattern)
        counts = np.bincount(text.values[~text.missing], minlength=len(values))
        numbers, words = counts[numeric].sum(), counts[~numeric].sum()
        if numbers > words and (words <= max(1, numbers / 50) or numeric.sum() > FEW >= 4 * (~numeric).sum()):
            return True
        if numbers > words:
            example = values[numeric.argmin()]
            self._notice(
                f"has mostly numbers but also words such as {example!r}, so it stays text (see --missing)."
            )
        return len(values) > FEW and all(map(spellings.DRESSED_NUMBER.fullmatch, values))

    def _point_out(self, text: Column) -> Column:
        values = [str(value) for value in text.categories or ()]
        if "NA" in values:
            self._notice("has 'NA', which stays a category. If it means missing, give --missing NA.")
        alike: dict[str, list[str]] = {}
        for value in values if len(values) <= FEW else ():
            alike.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), []).append(value)
        if twins := next((group for group in alike.values() if len(group) > 1), None):
            self._notice(f"has {listing(twins)}, which count as different values.")
        return text

    def _notice(self, text: str) -> None:
        if text not in self.noticed:
            self.noticed.add(text)
            log.warning(f"Column {self.name!r} {text}")

    def _refuse(
        self, bad: np.ndarray, cells: pa.Array, lines: Sequence[int], needed: str, advice: str
    ) -> None:
        if bad.any():
            row = int(bad.argmax())
            raise RulecError(
                f"line {lines[row]}: column {self.name!r} must hold {needed}, "
                f"but has {cells[row].as_py()[:60]!r}. {advice}"
            )


def _exact(digits: pa.Array) -> Column:
    floats = arrow.numbers(digits.cast(pa.float64()))
    if (np.trunc(floats[:100]) == floats[:100]).all() and (np.trunc(floats) == floats).all():
        try:
            digits[:100].cast(pa.int64())
            return Column(arrow.numbers(digits.cast(pa.int64())))
        except pa.ArrowInvalid:
            pass
    rounded = np.flatnonzero(np.abs(floats) >= 2**53)
    if not len(rounded):
        return Column(floats)
    values = floats.tolist()
    for row, cell in zip(rounded, digits.take(arrow.from_positions(rounded)).to_pylist(), strict=True):
        if whole := re.fullmatch(r"([-+]?[0-9]{1,400})(\.0*)?", cell):
            values[row] = int(whole[1])
    if all(type(value) is int or (abs(value) < 2**53 and value.is_integer()) for value in values):
        values = list(map(int, values))
    return Column.of(values)


def _spread(column: Column, present: np.ndarray) -> Column:
    """`column` laid out over the rows that are `present`, with the others missing."""
    if len(column) == len(present):
        return column
    values = np.zeros(len(present), column.values.dtype)
    values[present] = column.values
    gaps = ~present
    gaps[present] = column.missing
    return Column.of_numbers(values, gaps)


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return arrow.flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def _are(cells: pa.Array, test: Callable[[str], bool]) -> np.ndarray:
    """`test` of each cell, worked out once for each distinct one."""
    coded = cells.dictionary_encode()
    return np.array(list(map(test, coded.dictionary.to_pylist())), bool)[arrow.numbers(coded.indices)]


def _changed(written: Sequence[str], trimmed: Sequence[str]) -> set[str]:
    return {bare for cell, bare in zip(written, trimmed, strict=True) if cell != bare}


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
