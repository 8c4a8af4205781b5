"""A table as one byte per cell, and the way back from tests on those bytes to conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulec.mining.kernels import in_threads, kernel, thread_count
from rulec.mining.thresholds import threshold
from rulec.rules.columns import Column, Table
from rulec.rules.conditions import Among, Bound, Condition, Range, Value
from rulec.rules.features import Feature

CODES = 256
MISSING = 255  # the last code; bins take those before it
SAMPLE = 1 << 14  # rows that choose the edges of a larger table
BLOCK = 1 << 13  # rows coded at a time, so that a C-ordered table passes through the cache once
HEAVY = 0.01  # a number that has this share of the rows gets a bin to itself
MANY_CATEGORIES, RARE = (
    32,
    5,
)  # among many categories, rarer ones share a bin: a tree would only memorise them

Test = tuple[int, np.ndarray]  # a feature's position, and for each of the 256 codes whether it is accepted


@dataclass(frozen=True, eq=False)
class Bins:
    """What the codes of one feature stand for.

    Numbers     bin `b` holds training values from `least[b]` to `greatest[b]`; no bin is empty.
    Categories  bin `b` is `names[b]`, commonest first. If `shared`, one more bin holds all the others.
    """

    feature: Feature
    gaps: bool
    least: Sequence = ()
    greatest: Sequence = ()
    names: tuple[Value, ...] = ()
    shared: bool = False

    @property
    def size(self) -> int:
        return len(self.least) + len(self.names) + self.shared

    def condition(self, accepts: np.ndarray, *, inclusive: bool = False) -> Condition | None:
        """The condition that holds on the training rows whose codes are accepted; None if all are.

        Accepted bins of a number must be adjacent. `inclusive` is passed on to `threshold`.
        """
        name, inside = self.feature.name, accepts[: self.size]
        gaps = self.gaps and self.feature.holds_missing
        or_missing = gaps and bool(accepts[MISSING])
        if inside.all() and or_missing == gaps:
            return None
        if inside.all() or not inside.any():
            return Among(name, (), bool(inside.any()), or_missing)
        if self.feature.kind != "number":
            negated = bool(inside[-1] if self.shared else 2 * inside.sum() > self.size)
            named = sorted(self.names[at] for at in np.flatnonzero(inside != negated))
            return Among(name, tuple(named), negated, or_missing)

        def cut(at: int) -> Bound:
            return threshold(self.feature, self.greatest[at - 1], self.least[at], inclusive=inclusive)

        start = int(inside.argmax())
        stop = start + int(inside.sum())
        assert inside[start:stop].all()
        low = cut(start) if start else None
        high = cut(stop) if stop < self.size else None
        return Range(name, low and Bound(low.value, not low.inclusive), high, or_missing)


@dataclass(frozen=True, eq=False)
class Binned:
    """`codes[row, feature]`, uint8 and C-ordered, with the `bins` of each feature."""

    codes: np.ndarray
    bins: tuple[Bins, ...]

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of bins of each feature, without the missing code."""
        return np.array([bins.size for bins in self.bins], np.int64)

    @cached_property
    def categorical(self) -> np.ndarray:
        return np.array([bins.feature.kind != "number" for bins in self.bins], bool)

    @cached_property
    def gaps(self) -> np.ndarray:
        """Whether each feature has a missing value."""
        return np.array([bins.gaps for bins in self.bins], bool)

    @cached_property
    def shared(self) -> np.ndarray:
        """Whether each feature's last bin holds categories that no condition may name."""
        return np.array([bins.shared for bins in self.bins], bool)

    def take(self, rows: slice | np.ndarray) -> "Binned":
        """Some of the rows, in the same bins."""
        return replace(self, codes=np.ascontiguousarray(self.codes[rows]))

    def conditions(self, tests: Sequence[Test], *, inclusive: bool = False) -> tuple[Condition, ...]:
        """The tests as conditions, leaving out those that every training row passes."""
        found = (self.bins[at].condition(accepts, inclusive=inclusive) for at, accepts in tests)
        return tuple(condition for condition in found if condition)


def bin_table(table: Table, features: Sequence[Feature], n_jobs: int = -1) -> Binned:
    """Code the columns of `features`, which must conform to them."""
    codes = np.empty((len(table), len(features)), np.uint8)
    bins: dict[int, Bins] = {}
    numbers = {}
    for at, feature in enumerate(features):
        if feature.kind == "number":
            numbers[at] = _Numbers.of(table[feature.name])
        else:
            bins[at], codes[:, at] = _bin_categories(table[feature.name], feature)
    for at, extremes in _code_numbers(numbers, codes, n_jobs if len(table) > BLOCK else 1).items():
        bins[at] = numbers[at].bins(features[at], extremes)
    return Binned(codes, tuple(bins[at] for at in range(len(features))))


def _bin_categories(column: Column, feature: Feature) -> tuple[Bins, np.ndarray]:
    known = feature.categories if feature.kind == "category" else (False, True)
    positions = column.positions_in({value: at for at, value in enumerate(known)})
    positions += 1
    counts = np.bincount(positions, minlength=len(known) + 2)  # missing, each known value, any other
    order = np.argsort(-counts[1:-1], kind="stable")[: MISSING - 1]
    own = order[counts[order + 1] >= (RARE if np.count_nonzero(counts[1:]) > MANY_CATEGORIES else 1)]
    lookup = np.full(len(counts), len(own), np.uint8)
    lookup[0], lookup[own + 1] = MISSING, np.arange(len(own))
    shared = bool(counts[own + 1].sum() < counts[1:].sum())
    return Bins(feature, bool(counts[0]), names=tuple(known[at] for at in own), shared=shared), lookup[
        positions
    ]


@dataclass(frozen=True, eq=False)
class _Numbers:
    """A column that reads as float64 without loss: as it is, or else as ranks among its `distinct` values."""

    column: Column
    distinct: np.ndarray | None = None

    @classmethod
    def of(cls, column: Column) -> "_Numbers":
        values = column.values
        if values.dtype.kind == "f" or -(2**53) <= values.min(initial=0) <= values.max(initial=0) <= 2**53:
            return cls(column)
        distinct, ranks = np.unique(values, return_inverse=True)
        return cls(Column(ranks, column.gaps), distinct)

    def floats(self, rows: slice | np.ndarray) -> np.ndarray:
        values, gaps = self.column.values[rows].astype(np.float64), self.column.gaps
        if gaps is not None:
            values[gaps[rows]] = np.nan
        return values

    def bins(self, feature: Feature, extremes: np.ndarray) -> Bins:
        filled = extremes[:, 0] <= extremes[:, 1]
        ends = extremes[:MISSING][filled[:MISSING]].T
        if self.distinct is not None:
            ends = self.distinct[ends.astype(np.intp)]
        return Bins(feature, bool(filled[MISSING]), *ends.tolist())


def _code_numbers(numbers: dict[int, _Numbers], codes: np.ndarray, n_jobs: int) -> dict[int, np.ndarray]:
    """Fill these columns of `codes`. Returns the least and the greatest value of each code."""
    sample = _sample(len(codes))
    edges = dict(
        zip(numbers, in_threads(lambda at: _edges(numbers[at].floats(sample)), numbers, n_jobs), strict=True)
    )
    extremes = _code_columns(numbers, edges, codes, n_jobs)
    # A sample of a column with few values may have missed rare ones, and those are often the ones that matter.
    sparse = [
        at
        for at, found in extremes.items()
        if len(codes) > SAMPLE and len(edges[at]) < MISSING // 2 and (found[:, 0] < found[:, 1]).any()
    ]
    again = in_threads(lambda at: _edges(numbers[at].floats(slice(None))), sparse, n_jobs)
    return extremes | _code_columns(numbers, dict(zip(sparse, again, strict=True)), codes, n_jobs)


def _sample(rows: int) -> slice | np.ndarray:
    """One row from each of many equal stretches, so that neither sorted nor periodic tables mislead."""
    if rows <= SAMPLE:
        return slice(None)
    return ((np.arange(SAMPLE) + np.random.default_rng(0).random(SAMPLE)) * (rows / SAMPLE)).astype(np.intp)


def _edges(values: np.ndarray) -> np.ndarray:
    """The values at which the second and later bins start."""
    values.sort()
    values = values[: np.searchsorted(values, np.nan)]
    starts = np.flatnonzero(values[1:] != values[:-1]) + 1
    if len(starts) < MISSING:
        return values[starts]
    counts = np.diff(starts, prepend=0, append=len(values))
    heavy = counts > HEAVY * len(values)
    cuts = heavy[:-1] | heavy[1:]
    counts[heavy] = 0
    passed = np.cumsum(counts)
    wanted = _quantiles(passed[-1], MISSING - 1 - np.count_nonzero(cuts))
    cuts[np.searchsorted(passed, wanted).clip(max=len(cuts) - 1)] = True
    return values[starts[cuts]]


def _quantiles(rows: int, cuts: int) -> np.ndarray:
    """After how many rows to cut: evenly, but ever closer towards both ends, where rare events lie."""
    tail = cuts // 10
    even = np.arange(1, cuts - 2 * tail + 1) * (rows / (cuts - 2 * tail + 1))
    near = np.round(max(even[0] * 4, 1) ** (np.arange(tail) / tail))
    return np.concatenate([near, even, rows - near])


def _code_columns(
    numbers: dict[int, _Numbers], edges: dict[int, np.ndarray], codes: np.ndarray, n_jobs: int
) -> dict[int, np.ndarray]:
    padded = np.full((len(edges), CODES), np.nan)  # no value is at or above NaN
    for row, found in zip(padded, edges.values(), strict=True):
        row[1 : len(found) + 1] = found

    def code(starts: np.ndarray) -> np.ndarray:
        extremes = np.tile([np.inf, -np.inf], (len(edges), CODES, 1))
        for start in starts.tolist():
            rows = slice(start, start + BLOCK)
            for slot, at in enumerate(edges):
                _code(numbers[at].floats(rows), padded[slot], codes[rows], at, extremes[slot])
        return extremes

    shares = np.array_split(np.arange(0, len(codes), BLOCK), thread_count(n_jobs))
    parts = np.array(in_threads(code, shares, n_jobs if edges else 1))
    return dict(zip(edges, np.stack([parts[..., 0].min(0), parts[..., 1].max(0)], -1), strict=True))


@kernel
def _code(values: np.ndarray, edges: np.ndarray, codes: np.ndarray, at: int, extremes: np.ndarray) -> None:
    for row in range(len(values)):
        value, code = values[row], np.uint64(0)
        for level in range(7, -1, -1):  # a binary search without branches
            code += np.uint64(value >= edges[code + np.uint64(1 << level)]) << np.uint64(level)
        if value != value:
            value, code = 0.0, np.uint64(MISSING)
        codes[row, at] = code
        extremes[code, 0] = min(extremes[code, 0], value)
        extremes[code, 1] = max(extremes[code, 1], value)
