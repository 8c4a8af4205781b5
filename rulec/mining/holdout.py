"""Which rows to hold out together.

Neighbours in a log are near copies, and so are the rows of one machine or customer. Were they split between
training and testing, a list would be rewarded for remembering them.
"""

import numpy as np

from rulec.rules.columns import Column
from rulec.rules.errors import RulecError


def folds(truth: np.ndarray, groups: Column | None, count: int) -> np.ndarray:
    """A number below `count` for each row."""
    return _blocks(truth, count) if groups is None else _grouped(truth, groups, count)


def _blocks(truth: np.ndarray, count: int) -> np.ndarray:
    """Contiguous blocks within each label."""
    folds = np.empty(len(truth), np.uint8)
    for label in np.flatnonzero(np.bincount(truth)):
        rows = np.flatnonzero(truth == label)
        folds[rows] = (2 * np.arange(len(rows)) + 1) * count // (2 * len(rows))
    return folds


def _grouped(truth: np.ndarray, groups: Column, count: int) -> np.ndarray:
    """Each group stays whole. Rows without a group form one."""
    _, firsts, members = np.unique(groups.as_category().values, return_index=True, return_inverse=True)
    if len(firsts) < 2:
        raise RulecError(
            "rows must fall into at least two groups, but all are in one. Choose another column."
        )
    # A group counts under the rarest label that it has, so that every fold gets some of that label.
    rarity = np.argsort(np.argsort(np.bincount(truth), kind="stable"))
    rarest = np.full(len(firsts), len(rarity))
    np.minimum.at(rarest, members, rarity[truth])
    order = np.argsort(firsts)
    folds = np.empty(len(firsts), np.uint8)
    folds[order] = (
        _blocks(rarest[order], count) if len(firsts) > 2 * count else np.arange(len(firsts)) % count
    )
    return folds[members]
