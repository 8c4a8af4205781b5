"""How to call each generated file, as code that runs when pasted."""

import keyword
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from rulec.codegen import profiles
from rulec.codegen.c import literals
from rulec.codegen.c.names import names_of
from rulec.codegen.python import literal
from rulec.codegen.render import render
from rulec.rules.columns import Row
from rulec.rules.conditions import Range, Value
from rulec.rules.features import Feature
from rulec.rules.model import RuleList
from rulec.rules.numbers import ends


@dataclass(frozen=True)
class Call:
    target: str
    backend: str
    file: str
    code: str


def calls(rules: RuleList, files: Mapping[str, str]) -> list[Call]:
    row = _example(rules)
    found = []
    for target, file in files.items():
        backend = profiles.for_target(target).backend
        values = {"c": _c, "python": _python, "sql": _sql}[backend](rules, row, file)
        code = render(f"report/call.{backend}.j2", rules=rules, target=target, **values)
        found.append(Call(target, backend, file, code.rstrip()))
    return found


def _example(rules: RuleList) -> Row:
    """A row made of the rules' own values, so that the page gives away nobody's record."""
    named: dict[str, Value] = {}
    for rule in reversed(rules.rules):
        for condition in rule.conditions:
            if isinstance(condition, Range):
                named.update((condition.feature, end.value) for end in (condition.low, condition.high) if end)
            elif condition.values:
                named[condition.feature] = condition.values[0]
    return {feature.name: _storable(feature, named.get(feature.name)) for feature in rules.features_read}


def _storable(feature: Feature, value: Value | None) -> Value | None:
    if feature.kind != "number":
        return bool(value) if feature.kind == "bool" else value
    assert not isinstance(value, str)
    if feature.type.startswith("float"):
        return float(f"{value or 0:.6g}") if 1e-9 < abs(value or 0) < 1e9 else 0.0
    least, greatest = ends(feature.type)
    return int(np.clip(float(value or 0), max(least, -1e9), min(greatest, 1e9)))


def _c(rules: RuleList, row: Row, file: str) -> dict[str, object]:
    names, members = names_of(rules), {}
    for name, value in row.items():
        field = names.fields[name]
        if field.constants:
            members[field.name] = field.constants[field.code(value)]
        else:
            members[field.name] = str(value).lower() + "f" * (field.type == "float")
    label = rules.label_indices[0] if rules.positive_index is None else rules.positive_index
    return {"file": literals.string(file), "names": names, "members": members, "label": names.labels[label]}


def _python(rules: RuleList, row: Row, file: str) -> dict[str, object]:
    module = PurePath(file).stem
    importable = (
        module.isidentifier() and not keyword.iskeyword(module) and module not in sys.stdlib_module_names
    )
    return {
        "module": module if importable else "vendored_rules",
        "rename": None if importable else literal(file),
        "row": {literal(name): literal(value) for name, value in row.items()},
    }


def _sql(rules: RuleList, row: Row, file: str) -> dict[str, object]:
    label = str(next((label for label in rules.labels if label != rules.default), rules.default))
    option = f" --label={shlex.quote(label) if label.isprintable() else 'LABEL'}"
    return {"option": option if rules.positive is None else ""}
