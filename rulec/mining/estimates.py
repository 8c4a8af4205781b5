"""Figures for new rows: the list's own training counts, less the flattery that the folds measured."""

from dataclasses import replace

import numpy as np

from rulec.rules import figures
from rulec.rules.model import RuleList

DOUBT = 0.5  # rows of the overall mix added to every rule, so that a few rows never make one certain


def expected_confusion(trained: np.ndarray, seen: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """`trained`, changed as the folds' lists changed from `seen` to `unseen` rows. All are `[actual, predicted]`."""
    change = sum(
        sign * m * _ratio(trained.sum(1), m.sum(1))[:, None] for sign, m in ((1, unseen), (-1, seen))
    )
    matrix = (trained + change).clip(0) * trained.any(axis=0)
    matrix = np.where(matrix.any(axis=1, keepdims=True), matrix, trained)
    return matrix * _ratio(trained.sum(1), matrix.sum(1))[:, None]


def expected_tally(rules: RuleList, counts: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    """A training tally, corrected so that the rules of each label add up to that column of `confusion`.

    Luck grows with the square root of a rule's rows, so the lost hits are shared out in that proportion.
    """
    expected = counts.astype(float)
    for label in set(rules.label_indices):
        own, wanted = np.equal(rules.label_indices, label), confusion[:, label]
        tally = expected[own] * _ratio(wanted.sum(), expected[own].sum())
        mistakes = np.where(np.arange(len(wanted)) == label, 0, wanted)
        for _ in range(5):  # again for what a small rule was too small to give up
            hits = tally[:, label]
            exposure = _ratio(hits, np.sqrt(tally.sum(1)))
            lost = np.minimum(hits, max(0, hits.sum() - wanted[label]) * _ratio(exposure, exposure.sum()))
            tally += np.outer(lost, _ratio(mistakes, mistakes.sum()))
            tally[:, label] -= lost
        expected[own] = tally
    rows, mix = expected.sum(1, keepdims=True), counts.sum(0) / counts.sum()
    return (expected + DOUBT * mix) * rows / (rows + DOUBT)


def whole_rows(confusion: np.ndarray) -> np.ndarray:
    """Rounded to whole rows, with the same total for each actual label."""
    return np.diff(confusion.cumsum(1).round(), axis=1, prepend=0)


def with_estimates(rules: RuleList, tally: np.ndarray, confusion: np.ndarray) -> RuleList:
    rules = figures.measured(rules, tally, "held-out")
    return replace(rules, scores=figures.scored(rules, whole_rows(confusion), "held-out"))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, 1)
