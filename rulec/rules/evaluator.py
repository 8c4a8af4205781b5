"""What rules mean. Every target is held to these answers."""

from collections.abc import Sequence

import numpy as np

from rulec.rules.columns import Column, Table
from rulec.rules.conditions import Among, Condition, Range
from rulec.rules.numbers import ends, exactly, span

BLOCK = 1 << 15  # rows at a time, so that the masks stay in the processor's cache


def first_match(rules: Sequence[Sequence[Condition]], table: Table) -> np.ndarray:
    """For each row, the number from 1 of the first rule whose conditions all hold, or 0."""
    numbers = np.empty(len(table), np.intp)
    for start in range(0, len(table), BLOCK):
        block = table.take(slice(start, start + BLOCK))
        undecided = np.ones(len(block), bool)
        tried = np.zeros(len(block), np.min_scalar_type(len(rules)))
        for conditions in rules:
            tried += undecided
            undecided &= ~all_hold(conditions, block)
        numbers[start : start + BLOCK] = tried * ~undecided
    return numbers


def all_hold(conditions: Sequence[Condition], table: Table) -> np.ndarray:
    mask = np.ones(len(table), bool)
    for condition in conditions:
        mask &= holds(condition, table[condition.feature])
    return mask


def holds(condition: Condition, column: Column) -> np.ndarray:
    if column.categories is not None:
        assert isinstance(condition, Among)
        named = set(condition.values)
        answers = [(value in named) != condition.negated for value in column.categories]
        return np.array([*answers, condition.or_missing])[column.values]
    if isinstance(condition, Range):
        mask = _within(condition, column.values)
        if column.gaps is None and not condition.or_missing:
            return mask  # NaN has already failed every comparison
    else:
        mask = _among(condition, column.values) != condition.negated
    return mask | column.missing if condition.or_missing else mask & ~column.missing


def _within(condition: Range, values: np.ndarray) -> np.ndarray:
    low, high = condition.low, condition.high
    if values.dtype == object:
        above = True if not low else values >= low.value if low.inclusive else values > low.value
        below = True if not high else values <= high.value if high.inclusive else values < high.value
        return np.logical_and(above, below)
    found = span(low, high, values.dtype.name)
    if not found:
        return np.zeros(len(values), bool)
    if found[1] == ends(values.dtype.name)[1]:
        return values >= found[0]
    return (values >= found[0]) & (values <= found[1]) if low else values <= found[1]


def _among(condition: Among, values: np.ndarray) -> np.ndarray:
    named: Sequence = condition.values
    if values.dtype.kind in "iuf":
        named = [held for value in named if (held := exactly(value, values.dtype.name)) is not None]
    return np.isin(values, np.array(named, values.dtype))
