"""The whole way from a table as read to a finished rule list."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from rulec.mining import estimates, interface, pinning, schema, selection
from rulec.mining.floor import with_floor
from rulec.mining.labels import choose_labels
from rulec.mining.learner import Learned, Learner
from rulec.mining.objective import Objective
from rulec.mining.settings import Settings
from rulec.rules import figures, training
from rulec.rules.columns import Column, Table
from rulec.rules.errors import RulecError
from rulec.rules.model import Label, Rule, RuleList, Training

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Mined:
    rules: RuleList
    curve: tuple[tuple[int, float], ...]  # comparisons, and the held-out F1 or accuracy with that many
    chances: dict[Label, np.ndarray]  # of each label, by rule number


def mine(
    table: Table,
    target: Column,
    settings: Settings,
    *,
    weights: np.ndarray | None = None,
    groups: Column | None = None,
) -> Mined:
    """The best list for `target` within `settings`, with figures for rows that did not choose it."""
    settings = interface.inherit(settings, table, target)
    labels, positive, truth = choose_labels(target, settings.positive, weights)
    if settings.min_precision and len(labels) > 2:
        raise RulecError(
            f"a precision floor needs two labels, but the target has {len(labels)}. Merge all but the positive one."
        )
    as_read = table
    if unlabelled := np.count_nonzero(truth < 0):
        log.warning("Left out %s of %s rows, which have no label.", f"{unlabelled:,}", f"{len(truth):,}")
    if not (used := truth >= 0 if weights is None else (truth >= 0) & (weights > 0)).all():
        table, truth, groups = table.take(used), truth[used], groups and groups[used]
    weights = np.ones(len(truth)) if weights is None else _worth(weights[used])

    log.info("Choosing columns")
    types = {**settings.types, **pinning.types(settings.keep)}
    table, features = schema.declare(table, types)
    schema.point_out_leaks(table, truth)
    empty = RuleList(features, labels, (), Rule((), labels[0]), positive, settings.name or "model")
    learner = Learner(pinning.on_top(settings.keep, empty), table, truth, weights, groups, settings)

    log.info("Searching for rules")
    objective = learner.objective(1 if len(labels) == 2 and not settings.balanced else None)
    floor = settings.min_precision
    learned = with_floor(learner, 1, floor) if floor else learner.learn(objective)
    if learned.rules.size == learner.pinned.size:
        further = "further " if learner.pinned.rules else ""
        log.warning("Found no %srules: none did better than guessing on rows that were held out.", further)

    tally = estimates.expected_tally(learned.rules, learned.counts, learned.confusion)
    rules = schema.widen(estimates.with_estimates(learned.rules, tally, learned.confusion), table)
    rules = replace(rules, training=_training(rules, as_read, target))
    if settings.previous:
        rules = interface.keep_interface(rules, settings.previous, table, force=settings.force, types=types)
    return Mined(rules, _curve(learned, objective, learner.pinned.size), _chances(learned.rules, tally))


def _worth(weights: np.ndarray) -> np.ndarray:
    """Scaled to add up to the number of equal rows that would tell as much (Kish)."""
    weights = weights / weights.max()
    return weights * (weights.sum() / np.square(weights).sum())


def _training(rules: RuleList, table: Table, target: Column) -> Training:
    columns = (table[feature.name].conform(feature) for feature in rules.features_read)
    total = training.checksum(columns, target.conform(figures.target_feature("target", rules.labels)))
    return Training(tuple(feature.name for feature in rules.features_read), training.digest(total))


def _curve(learned: Learned, objective: Objective, pinned: int) -> tuple[tuple[int, float], ...]:
    if not (evidence := learned.evidence):
        return ()
    scores = selection.scores(evidence.unseen, objective).tolist()
    return tuple(zip((pinned + size for size in evidence.sizes), scores, strict=True))


def _chances(rules: RuleList, tally: np.ndarray) -> dict[Label, np.ndarray]:
    """A rule that no training row reached is certain, as it is in the rule file."""
    certain = np.eye(len(rules.labels))[list(rules.label_indices)]
    tally = np.where(tally.any(axis=1, keepdims=True), tally, certain)
    return dict(zip(rules.labels, (tally / tally.sum(1, keepdims=True)).T, strict=True))
