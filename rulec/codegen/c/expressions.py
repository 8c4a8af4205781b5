"""Conditions as C expressions, for the type in which each field is stored."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from rulec.codegen.c import literals
from rulec.codegen.c.names import Field, Names
from rulec.rules.conditions import Among, Bound, Condition, negate
from rulec.rules.numbers import ends, exactly, span

MASK_BITS = 32


@dataclass(frozen=True)
class Test:
    """One comparison or helper call. `note` says in the rule's own words what a hex constant means."""

    code: str
    note: str = ""


@dataclass(frozen=True)
class Group:
    """Two or more expressions, joined by && or ||."""

    operator: str
    parts: tuple["Expression", ...]


Expression = Test | Group
TRUE, FALSE = Test("true"), Test("false")


def conjunction(conditions: Iterable[Condition], names: Names) -> Expression:
    return _join("&&", (_condition(each, names.fields[each.feature], names.prefix) for each in conditions))


def lines(expression: Expression) -> list[Test]:
    """The expression laid out: on one line if that is short and needs no note, or else a part to a line."""
    if isinstance(expression, Test):
        return [expression]
    parts = [lines(part) if isinstance(part, Test) else _bracket(lines(part)) for part in expression.parts]
    whole = f" {expression.operator} ".join(line.code for part in parts for line in part)
    if len(whole) <= 72 and all(len(part) == 1 and not part[0].note for part in parts):
        return [Test(whole)]
    for part in parts[:-1]:
        part[-1] = replace(part[-1], code=f"{part[-1].code} {expression.operator}")
    return [line for part in parts for line in part]


def _bracket(inner: list[Test]) -> list[Test]:
    last = len(inner) - 1
    return [
        replace(line, code=(" " if at else "(") + line.code + ")" * (at == last))
        for at, line in enumerate(inner)
    ]


def _join(operator: str, parts: Iterable[Expression]) -> Expression:
    neutral, decisive = (TRUE, FALSE) if operator == "&&" else (FALSE, TRUE)
    kept: list[Expression] = []
    for part in parts:
        if part == decisive:
            return decisive
        if part != neutral:
            kept += part.parts if isinstance(part, Group) and part.operator == operator else [part]
    return Group(operator, tuple(kept)) if len(kept) > 1 else kept[0] if kept else neutral


def _not(expression: Expression) -> Expression:
    if isinstance(expression, Group):
        return _join("||" if expression.operator == "&&" else "&&", map(_not, expression.parts))
    if expression in (TRUE, FALSE):
        return FALSE if expression == TRUE else TRUE
    code = expression.code
    return replace(
        expression,
        code=code.replace(" == ", " != ") if " == " in code else f"!{code}",
        note=expression.note and f"not {expression.note}",
    )


def _condition(condition: Condition, field: Field, prefix: str) -> Expression:
    if field.constants:
        assert isinstance(condition, Among)
        return _category(condition, field, prefix)
    if field.feature.type.startswith("float"):
        return _float(condition, field, prefix)
    value = _boolean(condition, field) if field.type == "bool" else _integer(condition, field)
    missing = Test(f"in->{field.flag}") if field.flag else FALSE
    return _join("||", [missing, value]) if condition.or_missing else _join("&&", [_not(missing), value])


def _boolean(condition: Condition, field: Field) -> Expression:
    assert isinstance(condition, Among)
    on_false, on_true = ((value in condition.values) != condition.negated for value in (False, True))
    test = TRUE if on_false == on_true else Test(f"in->{field.name}")
    return test if on_true else _not(test)


def _integer(condition: Condition, field: Field) -> Expression:
    dtype = field.feature.type

    def compare(operator: str, value: float) -> Test:
        return Test(f"in->{field.name} {operator} {literals.integer(value, dtype)}")

    def side(bound: Bound | None, operator: str, nearest: float, end: float) -> Test:
        if bound is None or nearest == end:
            return TRUE
        if bound.value != nearest and exactly(bound.value, dtype) is not None:
            return compare(operator, int(bound.value))  # a strict bound stays as the user wrote it
        return compare(operator + "=", nearest)

    if isinstance(condition, Among):
        named = _join("||", (compare("==", value) for value in _held(condition, dtype)))
        return _not(named) if condition.negated else named
    if not (found := span(condition.low, condition.high, dtype)):
        return FALSE
    if found[0] == found[1]:
        return compare("==", found[0])
    # Compilers fold two bounds that stand side by side into one unsigned comparison.
    return _join("&&", map(side, (condition.low, condition.high), "><", found, ends(dtype)))


def _float(condition: Condition, field: Field, prefix: str) -> Expression:
    dtype = field.feature.type

    def call(helper: str, meaning: Condition | None = None, *thresholds: float) -> Test:
        arguments = [f"&in->{field.name}", *(literals.bits(value, dtype) for value in thresholds)]
        note = str(replace(meaning, feature=field.name, or_missing=False)) if meaning else ""
        return Test(f"{prefix}_f{dtype[-2:]}_{helper}({', '.join(arguments)})", note)

    def within(low: float, high: float, meaning: Condition) -> Test:
        low, high = low or -0.0, high or 0.0  # a range that reaches zero holds both zeros
        if high == math.inf:
            return call("at_least", meaning, low)
        return call("at_most", meaning, high) if low == -math.inf else call("between", meaning, low, high)

    if isinstance(condition, Among):
        value = _join("||", (within(v, v, Among(field.name, (v,))) for v in _held(condition, dtype)))
    elif condition.or_missing and condition.size == 1:
        return _not(_float(negate(condition), field, prefix))  # NaN fails the opposite test, at no cost
    else:
        found = span(condition.low, condition.high, dtype)
        value = within(*found, condition) if found else FALSE
    negated = isinstance(condition, Among) and condition.negated
    value = _join("||", [value, call("is_missing") if condition.or_missing != negated else FALSE])
    return _not(value) if negated else value


def _category(condition: Among, field: Field, prefix: str) -> Expression:
    def window(first: int, codes: list[int]) -> Expression:
        if len(codes) <= 2:
            return _join("||", (Test(f"in->{field.name} == {field.constants[code]}") for code in codes))
        mask = sum(1 << code - first for code in codes)
        known = (repr(field.feature.categories[code - 2]) if code else "missing" for code in codes)
        note = f"{field.name} in [{', '.join(known)}]"
        return Test(f"{prefix}_among(in->{field.name}, {first}u, 0x{mask:X}u)", note)

    listed = [*condition.values, None] if condition.or_missing != condition.negated else condition.values
    windows: dict[int, list[int]] = {}
    for code in sorted(set(map(field.code, listed))):
        windows.setdefault(code - code % MASK_BITS, []).append(code)
    named = _join("||", (window(first, codes) for first, codes in windows.items()))
    return _not(named) if condition.negated else named


def _held(condition: Among, dtype: str) -> list[float]:
    """The values of a set that the type can hold."""
    held = (exactly(value, dtype) for value in condition.values)  # type: ignore[arg-type]
    return list(dict.fromkeys(value for value in held if value is not None))
