"""The program around a header, the rows that go into it and the answers that come out.

The harness fills the struct by field name and category constant, as a user's code does, so it assumes nothing
about the header's layout.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rulec.codegen.c import literals
from rulec.codegen.c.names import PROBABILITY_SCALE, Field, names_of
from rulec.codegen.render import render
from rulec.rules.columns import Column, Table
from rulec.verifier.runners import Answers, Failed, Job, Outcome

SOURCE = "harness.c"
OUTPUTS = 3  # 32-bit integers for each row: rule, label and probability


@dataclass(frozen=True)
class Harness:
    job: Job
    rows: np.ndarray  # of all tables, as bytes: [row, byte]
    claims: list[tuple[str, str]]  # C expressions that must hold, and what is wrong if they do not

    def require_claims(self, broken: int) -> None:
        """Judge what the harness's `first_broken_claim` returned."""
        if broken:
            raise Failed(
                self.claims[broken - 1][1] if 0 < broken <= len(self.claims) else "the output is garbled"
            )

    def outcome(self, output: bytes, ran_on: str, costs: dict[str, float] | None = None) -> Outcome:
        if len(output) != 4 * OUTPUTS * len(self.rows):
            raise Failed(
                f"the program gave {len(output) // (4 * OUTPUTS):,} answers for {len(self.rows):,} rows"
            )
        rule, label, probability = np.frombuffer(output, "<i4").reshape(-1, OUTPUTS).T
        label = np.where((label >= 0) & (label < len(self.job.rules.labels)), label, -1)
        answers = [
            Answers(rule[part], label[part], probability[part] / PROBABILITY_SCALE) for part in self.parts
        ]
        return Outcome(answers, ran_on, PROBABILITY_SCALE, costs or {})

    @property
    def parts(self) -> list[slice]:
        """Where each table lies in `rows`."""
        stops = np.cumsum([len(table) for table in self.job.tables]).tolist()
        return [slice(stop - len(table), stop) for stop, table in zip(stops, self.job.tables, strict=True)]


def prepare(job: Job, template: str, **values: Any) -> Harness:
    """Write the header, and the harness from one of the templates that extend `c/harness.c.j2`."""
    names = names_of(job.rules)
    fields = [
        field for name, field in names.fields.items() if any(name in table.columns for table in job.tables)
    ]
    rows = np.concatenate([_pack(table, fields) for table in job.tables])
    claims = _claims(job)
    (job.folder / f"{names.prefix}.h").write_text(job.source, "utf-8", newline="")
    source = render(template, names=names, fields=fields, row_bytes=rows.shape[1], claims=claims, **values)
    (job.folder / SOURCE).write_text(source, "utf-8")
    return Harness(job, rows, claims)


def _pack(table: Table, fields: list[Field]) -> np.ndarray:
    cells = []
    for field in fields:
        column = table.columns.get(field.feature.name)
        if column is None:
            column = Column(np.zeros(len(table), np.int8), categories=(0,) if field.constants else None)
        cells.append(_stored(column, field))
        if field.flag:
            cells.append(column.missing)
    cells = cells or [np.zeros(len(table), np.uint8)]
    return np.hstack([np.ascontiguousarray(cell).view(np.uint8).reshape(-1, cell.itemsize) for cell in cells])


def _stored(column: Column, field: Field) -> np.ndarray:
    """A column in the field's type. Missing takes every form that it may have in a user's program."""
    if field.constants:
        return (column.positions_in(field.feature.positions) + 1).astype(np.uint16)
    values, missing = column.values.astype(field.feature.type), column.missing
    if values.dtype.kind == "f":
        infinities = np.array([np.inf, -np.inf], values.dtype).view(f"u{values.itemsize}")
        quiet = np.array([np.nan, -np.nan], values.dtype).view(infinities.dtype)
        values.view(infinities.dtype)[missing] = np.resize(np.append(quiet, infinities + 1), missing.sum())
    elif missing.any():
        values[missing] = np.resize(np.unique(values), missing.sum())  # whatever is left behind the flag
    return values


def _claims(job: Job) -> list[tuple[str, str]]:
    rules, names = job.rules, names_of(job.rules)

    def equal(code: str, value: object, wording: str = "") -> tuple[str, str]:
        return f"{code} == {value}", f"{wording or code} must be {value}, but is not"

    def spelled(call: str, text: str) -> tuple[str, str]:
        return f"same({call}, {literals.string(text)})", f"{call} must be {text!r}, but is not"

    claims = [equal(f"{names.macro}_PROBABILITY_SCALE", PROBABILITY_SCALE)]
    for index, (constant, label) in enumerate(zip(names.labels, rules.labels, strict=True)):
        claims += [equal(constant, index), spelled(f"{names.prefix}_label_name({index})", str(label))]
    for number, constant in names.rules.items():
        claims += [
            equal(constant, number),
            spelled(f"{names.prefix}_rule_id({number})", rules.outcomes[number].id or ""),
        ]
    for field in (field for field in names.fields.values() if field.constants):
        claims.append(equal(field.constants[0], 0))
        for value in field.feature.categories:
            if "\0" not in str(value):
                argument = (
                    literals.string(value) if isinstance(value, str) else literals.integer(value, "int64")
                )
                claims.append(equal(f"{field.lookup}({argument})", field.constants[field.code(value)]))
    if f"{names.prefix}_self_test" in job.source:
        claims.append(equal(f"{names.prefix}_self_test()", 0))
    return claims
