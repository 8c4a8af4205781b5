"""Candidate rules: the paths of bagged trees, scored on the rows that those trees did not see."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rulec.mining import dedup
from rulec.mining.bags import Bag, Bagging, grow_bags
from rulec.mining.binning import CODES, MISSING, Binned, Test
from rulec.mining.trees import Tree

HALVES_FROM = 100  # unseen rows of each label, per tree, before half of them are enough to score a rule
CHANCE = 1.5  # `_skill` on pure noise stays below this about 99 times in 100

# A rule that can be hashed: by ascending feature, the accepted codes as the bits of an integer.
Path = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Candidate:
    """A rule for the positive label, found by `count` trees and scored on their unseen rows together."""

    path: Path
    precision: float
    recall: float
    count: int

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        """One test for each feature that the rule reads."""
        return tuple((at, _as_accepts(bits)) for at, bits in self.path)

    @property
    def f1(self) -> float:
        return dedup.f1(self.precision, self.recall)

    def reaches(self, settings: Bagging) -> bool:
        return self.precision >= settings.min_precision and self.recall >= settings.min_recall


def candidates(
    binned: Binned,
    positive: np.ndarray,
    settings: Bagging,
    *,
    weights: np.ndarray | None = None,
    seed: int = 0,
    n_jobs: int = -1,
) -> list[Candidate]:
    """The distinct rules for the rows marked `positive` that reach both floors, by descending F1.

    They were chosen for their scores, so those flatter them. That does no harm at the start of a search.
    """
    bags = grow_bags(binned, positive, settings, weights=weights, seed=seed, n_jobs=n_jobs)
    found = [_scored(path, tally.sum(0), count) for path, (tally, count) in _pool(binned, bags).items()]
    return _by_f1(_select(binned, found, settings))


def confirmed(binned: Binned, bags: Sequence[Bag], settings: Bagging) -> list[Candidate]:
    """Like `candidates`, but with scores that can be reported. The bags must be unweighted.

    Among many rules, some reach any floor by luck. So one half of the unseen rows chooses, and the other half
    gives the scores, which must reach the floors too; small tables cannot spare that. And where the trees as
    a whole predict no better than chance, no rule's precision is put above the share of positives.
    """
    totals = np.mean([bag.tally.sum((0, 1)) for bag in bags], axis=0)
    halves = totals.min() >= HALVES_FROM
    ceiling = 1.0 if _skill(bags) > CHANCE else float(totals[1] / totals.sum())

    def scored(path: Path, tally: np.ndarray, count: int) -> Candidate:
        found = _scored(path, tally, count) if tally[:2].sum() > 1 else Candidate(path, 0.0, 0.0, count)
        return replace(found, precision=ceiling) if found.precision > ceiling else found

    reported = {}
    for path, (tally, count) in _pool(binned, bags).items():
        first, second = (scored(path, half, count) for half in (tally if halves else [tally.sum(0)] * 2))
        if second.reaches(settings):
            reported[first] = second
    return _by_f1([reported[chosen] for chosen in _select(binned, list(reported), settings)])


def paths(binned: Binned, tree: Tree) -> Iterator[tuple[int, Path]]:
    """Each leaf, and the rule that leads to it."""
    features, lefts = tree.feature.tolist(), tree.left.tolist()
    packed = np.packbits(tree.accepts, axis=1, bitorder="little")
    waiting: list[tuple[int, dict[int, int]]] = [(0, {})]
    while waiting:
        node, tests = waiting.pop()
        at = features[node]
        if at < 0:
            yield node, tuple(sorted(tests.items()))
            continue
        bins, bits = binned.bins[at], int.from_bytes(packed[node].tobytes(), "little")
        possible = tests.get(at, (1 << bins.size) - 1 | bins.gaps << MISSING)
        waiting.append((lefts[node] + 1, tests | {at: possible & ~bits}))
        waiting.append((lefts[node], tests | {at: possible & bits}))


def _pool(binned: Binned, bags: Sequence[Bag]) -> dict[Path, tuple[np.ndarray, int]]:
    """For each distinct rule: each half's misses, hits and positives, and how many trees found it."""
    pooled: dict[Path, tuple[np.ndarray, int]] = {}
    for bag in bags:
        positives = np.broadcast_to(bag.tally[..., 1].sum(0), bag.tally.shape[:2])
        tallies = np.dstack([bag.tally, positives])
        for leaf, path in paths(binned, bag.tree):
            tally, count = pooled.get(path, (0, 0))
            pooled[path] = tally + tallies[leaf], count + 1
    return pooled


def _scored(path: Path, tally: np.ndarray, count: int) -> Candidate:
    misses, hits, positives = tally.tolist()
    return Candidate(path, hits / (hits + misses) if hits else 0.0, hits / positives if hits else 0.0, count)


def _select(binned: Binned, found: list[Candidate], settings: Bagging) -> list[Candidate]:
    kept = sorted((c for c in found if c.reaches(settings)), key=lambda c: (-c.precision, -c.recall))
    if settings.similarity is None:
        return kept
    terms = [list(_terms(binned, candidate.path)) for candidate in kept]
    return [kept[at] for at in dedup.survivors(terms, [c.f1 for c in kept], settings.similarity)]


def _by_f1(found: list[Candidate]) -> list[Candidate]:
    return sorted(found, key=lambda candidate: -candidate.f1)


def _skill(bags: Sequence[Bag]) -> float:
    """The correlation of the trees' estimates with the labels of unseen rows, in standard errors."""
    estimates = np.concatenate([bag.tree.total / bag.tree.weight for bag in bags])
    counts = np.concatenate([bag.tally.sum(1) for bag in bags])
    rows, total = counts.sum(1), counts.sum()
    share, spread = counts[:, 1].sum() / total, estimates - rows @ estimates / total
    variances = rows @ spread**2 / total * share * (1 - share)
    distinct = bags[0].draw.count * (1 - (1 - total / len(bags) / bags[0].draw.count) ** len(bags))
    return float(counts[:, 1] @ spread / total * np.sqrt(distinct / variances)) if variances > 0 else 0.0


def _terms(binned: Binned, path: Path) -> Iterator[dedup.Term]:
    for at, bits in path:
        first, last = bool(bits & 1), bool(bits >> binned.bins[at].size - 1 & 1)
        if binned.categorical[at] or (first and last):
            yield at, first
        else:
            yield from [(at, True)] * (not last) + [(at, False)] * (not first)


def _as_accepts(bits: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(bits.to_bytes(CODES // 8, "little"), np.uint8), bitorder="little") > 0
