"""From clean, labelled rows to the best list, and what to expect of it on new rows."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from rulec.mining import estimates, holdout, selection
from rulec.mining.binning import bin_table
from rulec.mining.objective import Objective, result_of
from rulec.mining.refine import Refiner
from rulec.mining.sample import Sample
from rulec.mining.search.climber import Climber
from rulec.mining.settings import Settings
from rulec.mining.trials import Evidence, Trials
from rulec.rules import figures
from rulec.rules.columns import Column, Table
from rulec.rules.model import Rule, RuleList

log = logging.getLogger(__name__)

STUDY_ROWS = 120_000  # that the folds divide; thresholds and figures use every row
STUDY_CELLS = 20_000_000  # rows x labels
MANY_ROWS = 12_000  # from here on three folds tell as much as five
TINY = 50  # rows, too few for folds to prove anything
NEARLY_EXACT = 0.93


@dataclass(frozen=True, eq=False)
class Learned:
    rules: RuleList
    counts: np.ndarray  # the tally of the training rows
    confusion: np.ndarray  # expected on as many new rows
    evidence: Evidence | None = None


class Learner:
    """Mines the rules that follow those of `pinned`. `weights` add up to the number of rows they are worth."""

    def __init__(
        self,
        pinned: RuleList,
        table: Table,
        truth: np.ndarray,
        weights: np.ndarray,
        groups: Column | None,
        settings: Settings,
    ) -> None:
        self.pinned, self.table, self.truth, self.weights = pinned, table, truth, weights
        self.budget, labels = settings.max_conditions - pinned.size, len(pinned.labels)
        totals = np.bincount(truth, weights, labels)
        self.emphasis = 1 / np.where(totals > 0, totals, 1) if settings.balanced else np.ones(labels)
        counts = self._tally(pinned)
        self.open, self.trials = counts[0], None
        self.settled = result_of(self._weighed(figures.confusion(pinned, counts * _not_first(counts))))
        if pinned.rules:
            rows = np.flatnonzero(pinned.first_match(table) == 0)
            table, truth, weights, groups = (
                table.take(rows),
                truth[rows],
                weights[rows],
                groups and groups[rows],
            )
        if np.count_nonzero(self.open) < 2 or not self.budget or not pinned.features:
            return
        if settings.balanced:
            weights = weights * self.emphasis[truth]
        sample = Sample(bin_table(table, pinned.features, settings.n_jobs), truth, weights, labels)
        self.refiner = Refiner(pinned, sample.binned, table, truth, weights)
        count = 5 if len(sample) < MANY_ROWS else 3
        folds = holdout.blocks(truth, count) if groups is None else holdout.grouped(truth, groups, count)
        if len(sample) > (most := min(STUDY_ROWS, STUDY_CELLS // labels)):
            rows, scale = sample.thinning(most, np.random.default_rng(settings.seed))
            sample, folds = sample.take(rows, scale), folds[rows]
        if folds.min() < folds.max():
            self.trials = Trials(sample, folds, settings.seed, settings.n_jobs)

    def objective(self, positive: int | None, bar: float | None = None) -> Objective:
        return Objective(positive, bar, self.settled / ((self.open * self.emphasis).sum() or 1))

    def learn(self, objective: Objective) -> Learned:
        if self.trials is None:
            return self._nothing()
        evidence = self.trials.run(objective, self.budget)
        convincing = selection.skill(evidence) >= selection.CHANCE
        size = selection.best_size(evidence, objective)
        rules = self._exact(evidence.climber, size) if convincing or len(self.table) < TINY else None
        if rules is None and not convincing:
            return self._nothing()
        if rules is None:
            draft = self.trials.finish(evidence.climber, size)
            tolls = objective.tolls(evidence.climber.best(size).score, len(self.open))
            rules = self.refiner.rules(draft, tolls, move=not self.trials.grounds[0].taught)
        counts, rung = self._tally(rules), np.searchsorted(evidence.sizes, rules.size - self.pinned.size)
        seen, unseen = (_rates(matrices[:, rung].sum(0)) for matrices in (evidence.seen, evidence.unseen))
        confusion = estimates.expected_confusion(
            figures.confusion(rules, counts), (unseen - seen) * self.open[:, None]
        )
        return Learned(rules, counts, confusion, evidence)

    def _exact(self, climber: Climber, size: int) -> RuleList | None:
        """The shortest list without a mistake, if it says far less than the labels do and so is no accident.

        Where labels follow rules without noise, neither the teacher nor the folds should blur them.
        """
        assert self.trials
        ground = self.trials.grounds[0]
        if climber.best(self.budget).score < NEARLY_EXACT - 0.1 * ground.taught:
            return None
        if ground.taught:
            climber = climber.fork(self.trials.rows, ground.seed)
            climber.climb(self.budget, ground.steps)
        if climber.best(self.budget).score < NEARLY_EXACT:
            return None
        shortest, tolls = None, climber.objective.tolls(1, len(self.open))
        for attempt, budget in enumerate([size, self.budget, *range(self.budget - 1, 0, -1)]):
            if shortest and budget >= shortest.size - self.pinned.size:
                continue
            if not shortest and attempt > 1:
                break
            rules = self.refiner.rules(climber.best(budget).draft, tolls, move=True)
            counts = self._tally(rules) * (
                np.arange(len(rules.outcomes))[:, None] - 1 >= len(self.pinned.rules)
            )
            counts[0] = self._tally(rules)[0]
            confusion = figures.confusion(rules, counts)
            if np.count_nonzero(confusion) == np.count_nonzero(confusion.diagonal()):
                shortest = rules
            elif shortest:
                break
        if shortest is None:
            return None
        sample = self.trials.sample
        said = (shortest.size - self.pinned.size) * np.log(2 * sample.binned.sizes.sum())
        known = sample.counts[sample.counts > 0]
        return (
            shortest if said + 2 < known @ np.log(len(sample) / known) / (1 + (shortest.size > 1)) else None
        )

    def _nothing(self) -> Learned:
        """No rules of our own: the commonest label is the best guess."""
        commonest = self.pinned.labels[np.argmax(self.open if self.open.any() else self.settled[-1])]
        rules = replace(self.pinned, otherwise=Rule((), commonest))
        counts = self._tally(rules)
        return Learned(rules, counts, figures.confusion(rules, counts))

    def _tally(self, rules: RuleList) -> np.ndarray:
        return figures.tally(rules, rules.first_match(self.table), self.truth, self.weights)

    def _weighed(self, confusion: np.ndarray) -> np.ndarray:
        return confusion * self.emphasis[:, None]


def _not_first(counts: np.ndarray) -> np.ndarray:
    return np.arange(len(counts))[:, None] > 0


def _rates(confusion: np.ndarray) -> np.ndarray:
    return confusion / confusion.sum(1, keepdims=True).clip(1e-300)
