"""Candidate rules: the paths of bagged trees, scored on the rows that each tree did not see."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulec.mining import dedup
from rulec.mining.binning import CODES, MISSING, Binned, Test
from rulec.mining.kernels import in_threads, kernel
from rulec.mining.trees import Tree, grow, histogram

# A rule that can be hashed: by ascending feature, the accepted codes as the bits of an integer.
Path = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Bagging:
    """How to grow and filter. Each of `depths` gets `trees` classification and as many regression trees."""

    trees: int = 10
    depths: tuple[int | None, ...] = (3,)
    rows: int | None = None  # drawn for each tree; by default four in five
    bootstrap: bool = False
    features: int | None = None  # drawn for each tree; by default all
    bootstrap_features: bool = False
    tried: int | None = None  # features tried at each split; by default all that the tree has
    min_rows: int = 2
    min_precision: float = 0.5
    min_recall: float = 0.01
    similarity: int | None = None  # the depth of `dedup.groups`; None merges only identical rules


@dataclass(frozen=True, eq=False)
class Bag:
    """A tree and what it was grown on. Rows are drawn again when asked for, which saves holding them."""

    tree: Tree
    features: np.ndarray
    draw: tuple[int, int, bool, int]

    @property
    def rows(self) -> np.ndarray:
        return np.repeat(np.arange(self.draw[0]), _draw(*self.draw))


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


def candidates(
    binned: Binned,
    positive: np.ndarray,
    settings: Bagging,
    *,
    weights: np.ndarray | None = None,
    seed: int = 0,
    n_jobs: int = -1,
) -> list[Candidate]:
    """The distinct rules for the rows marked `positive` that reach both floors, by descending F1."""
    bags = grow_bags(binned, positive, settings, weights=weights, seed=seed, n_jobs=n_jobs)
    return select(binned, pool(binned, bags), settings)


def grow_bags(
    binned: Binned,
    positive: np.ndarray,
    settings: Bagging,
    *,
    weights: np.ndarray | None = None,
    seed: int = 0,
    n_jobs: int = -1,
) -> list[tuple[Bag, np.ndarray]]:
    count, width = binned.codes.shape
    size = settings.rows or max(1, count * 4 // 5)
    targets = positive.astype(np.float64)
    weights = np.ones(count) if weights is None else weights
    whole = histogram(binned, targets, weights, None)

    def grow_one(job: tuple[int, int | None]) -> tuple[Bag, np.ndarray]:
        rng = np.random.default_rng([seed, job[0]])
        row_seed, tree_seed = rng.integers(2**62, size=2).tolist()
        features = np.sort(rng.choice(width, settings.features or width, settings.bootstrap_features))
        draw = (count, size, settings.bootstrap, row_seed)
        times = _draw(*draw)
        seen, unseen = np.flatnonzero(times > 0), np.flatnonzero(times == 0)
        cheaper = not settings.bootstrap and len(unseen) < len(seen)
        tree = grow(
            binned,
            targets,
            weights * times if settings.bootstrap else weights,
            seen,
            depth=job[1],
            min_rows=settings.min_rows,
            features=features,
            tried=settings.tried,
            seed=tree_seed,
            root=whole - histogram(binned, targets, weights, unseen) if cheaper else None,
        )
        judged = unseen if len(unseen) else seen
        cells = 2 * tree.leaves(binned.codes, judged) + positive[judged]
        return Bag(tree, features, draw), np.bincount(cells, weights[judged], 2 * len(tree.left)).reshape(
            -1, 2
        )

    depths = [depth for _ in range(2) for depth in settings.depths for _ in range(settings.trees)]
    return in_threads(grow_one, enumerate(depths), n_jobs if count * width > 50_000 else 1)


def pool(binned: Binned, bags: list[tuple[Bag, np.ndarray]]) -> list[Candidate]:
    sums: dict[Path, list[float]] = {}
    for bag, tally in bags:
        positives, counts = float(tally[:, 1].sum()), tally.tolist()
        for leaf, path in paths(binned, bag.tree):
            found = sums.setdefault(path, [0, 0, 0, 0])
            for at, more in enumerate((*counts[leaf], positives, 1)):
                found[at] += more
    return [
        Candidate(
            path, hits / (hits + misses) if hits else 0.0, hits / positives if hits else 0.0, int(count)
        )
        for path, (misses, hits, positives, count) in sums.items()
    ]


def select(binned: Binned, found: list[Candidate], settings: Bagging) -> list[Candidate]:
    kept = [c for c in found if c.precision >= settings.min_precision and c.recall >= settings.min_recall]
    kept.sort(key=lambda c: (-c.precision, -c.recall))
    if settings.similarity is not None:
        terms = [list(_terms(binned, c.path)) for c in kept]
        kept = [kept[at] for at in dedup.survivors(terms, [c.f1 for c in kept], settings.similarity)]
    return sorted(kept, key=lambda c: -c.f1)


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


def _terms(binned: Binned, path: Path) -> Iterator[dedup.Term]:
    for at, bits in path:
        first, last = bool(bits & 1), bool(bits >> binned.bins[at].size - 1 & 1)
        if binned.categorical[at] or (first and last):
            yield at, first
        else:
            yield from [(at, True)] * (not last) + [(at, False)] * (not first)


def _as_accepts(bits: int) -> np.ndarray:
    return np.unpackbits(np.frombuffer(bits.to_bytes(CODES // 8, "little"), np.uint8), bitorder="little") > 0


def _draw(count: int, size: int, bootstrap: bool, seed: int) -> np.ndarray:
    """How many times each of `count` rows is in a bag of `size`."""
    rng = np.random.default_rng(seed)
    if bootstrap:
        return np.bincount(rng.integers(count, size=size), minlength=count)
    times = np.empty(count, np.uint8)
    _choose(times, size, seed)
    return times


@kernel
def _choose(chosen: np.ndarray, wanted: int, state: int) -> None:
    """Mark `wanted` places, all sets alike, in one pass: NumPy's shuffle would cost more than the tree."""
    for at in range(len(chosen)):
        state = state * 6364136223846793005 + 1442695040888963407
        taken = ((state >> 33) & 0x7FFFFFFF) * (len(chosen) - at) < wanted << 31
        chosen[at] = taken
        wanted -= taken
