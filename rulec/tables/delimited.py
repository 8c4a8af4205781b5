"""Delimited text, a block at a time.

Arrow splits a block in which each line is one ordinary row. Any other block goes through Python's slower
`csv`, which can say on which line something is wrong. Both give the same cells.
"""

import io
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rulec.rules import arrow
from rulec.rules.errors import RulecError
from rulec.tables.layout import Layout, Record, find_layout, records
from rulec.tables.options import ReadOptions
from rulec.tables.spellings import PADDING

log = logging.getLogger(__name__)

BLOCK = 1 << 21  # characters
HEAD = 200  # lines


@dataclass(frozen=True)
class Block:
    """Some rows of some columns, by their positions in the file, and the line of each row."""

    columns: dict[int, pa.Array]
    lines: np.ndarray


class Delimited:
    """A table in an open text file, to be read once."""

    def __init__(self, text: TextIO, options: ReadOptions) -> None:
        head = list(islice(text, HEAD + (options.header or 0)))
        self.layout: Layout = find_layout(head, options)
        self.names = self.layout.names
        self._text, self._skip = text, set(options.skip)
        self._unread, self._line = "".join(head[self.layout.start :]), self.layout.start
        header = self.layout.header
        self._header_text = head[header.line - 1].strip() if header and len(self.names) > 1 else ""
        self._gaps: list[Record] = []

    def blocks(self, wanted: Sequence[int], keep_blank: bool) -> Iterator[Block]:
        """One block or more. `keep_blank` makes a row of bare separators a row of missing values."""
        last = ""
        text = self._unread + self._text.read(BLOCK) + self._text.readline()
        while True:
            text += "" if text.endswith(("\n", "\r")) else "\n"
            yield self._quickly(text, wanted) or self._carefully(text, wanted, keep_blank)
            last = text[-2000:]
            if not (text := self._text.read(BLOCK) + self._text.readline()):
                break
        if totals := re.search(r"(?i)\n[^\w\n]*((grand )?totals?|sum)\b.*(\n\W*)?$", last):
            line = self._line - last.count("\n", totals.start() + 1) + 1
            if line not in self._skip:
                log.warning(f"Line {line} looks like a row of totals, but is read as data (see --skip).")

    def _quickly(self, text: str, wanted: Sequence[int]) -> Block | None:
        layout, data = self.layout, text.encode()
        octets = np.frombuffer(data, np.uint8)
        starts = np.flatnonzero(octets[:-1] == ord("\n")) + 1
        lines = range(self._line + 1, self._line + 2 + len(starts))
        if any(line in lines for line in self._skip) or self._is_unusual(
            text, {data[0], *octets[starts].tobytes()}
        ):
            return None
        spare = range(len(layout.names), layout.width)
        included = [str(at) for at in (*wanted, *spare)] or ["0"]
        try:
            table = pa.csv.read_csv(
                pa.py_buffer(data),
                pa.csv.ReadOptions(column_names=list(map(str, range(layout.width))), block_size=BLOCK // 4),
                pa.csv.ParseOptions(delimiter=layout.separator, newlines_in_values='"' in text),
                pa.csv.ConvertOptions(
                    include_columns=included,
                    column_types=dict.fromkeys(included, pa.string()),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != len(lines) or any(table[str(at)].unique().to_pylist() != [""] for at in spare):
            return None
        self._line += len(lines)
        return Block({at: arrow.joined(table[str(at)]) for at in wanted}, np.arange(lines.start, lines.stop))

    def _is_unusual(self, text: str, initials: set[int]) -> bool:
        """Whether Arrow might take the text without complaint, yet wrongly. `initials` begin its lines."""
        separator, header = self.layout.separator, self._header_text
        if separator == " " or self._gaps:
            return True
        # Searching the text takes nearly as long as splitting it, so the initials rule out most searches.
        padded = not initials.isdisjoint(f'{separator}{PADDING}"\r\n'.encode())
        if padded and re.search(rf'\n[{re.escape(separator)}{PADDING}"]*+[\r\n]', "\n" + text):
            return True
        if header and (padded or header.encode()[0] in initials) and header in text:
            return True
        if '"' not in text:
            return False
        ends_open = text.count('"', text.rfind("\n", 0, -1) + 1) % 2 == 1
        return ends_open or (' "' in text and bool(re.search(rf'[\n{re.escape(separator)}] +"', "\n" + text)))

    def _carefully(self, text: str, wanted: Sequence[int], keep_blank: bool) -> Block:
        lines = io.StringIO(text, newline="").readlines()
        end, rows = self._line + len(lines), []
        # A quoted cell may run on past the block.
        for row in records(chain(lines, iter(self._text.readline, "")), self.layout.separator, self._line):
            rows += self._rows(row, keep_blank)
            self._line = row.last_line
            if self._line >= end:
                break
        columns = {at: arrow.from_texts([row.cells[at] for row in rows]) for at in wanted}
        return Block(columns, np.array([row.line for row in rows], np.int64))

    def _rows(self, row: Record, keep_blank: bool) -> list[Record]:
        """The rows of data that a record settles: usually itself."""
        width, header = len(self.names), self.layout.header
        if row.line in self._skip:
            return []
        if row.blank:
            if keep_blank and len(row.cells) < width == 1:
                # In a single column an empty line is a missing value, unless only empty lines follow.
                self._gaps.append(Record(row.line, row.line, [""]))
            if not keep_blank or len(row.cells) < width:
                return []
        if (
            header
            and width > 1
            and row.cells[-1].strip() == header.cells[-1].strip()
            and row.trimmed == header.trimmed
        ):
            log.warning(f"Line {row.line} repeats the header, and is left out.")
            return []
        if len(row.cells) < width or "".join(row.cells[width:]).strip(PADDING):
            separator = self.layout.separator
            raise RulecError(
                f"line {row.line}: a row must have {width} cells like the header, but this one has "
                f"{len(row.cells)}: {separator.join(row.cells)[:80]!r}. Mend it, or leave it out with "
                f"--skip {row.line}. If the separator is not {separator!r}, give --separator."
            )
        rows, self._gaps = [*self._gaps, row], []
        return rows
