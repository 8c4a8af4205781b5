"""Seeded scikit-learn trees, and the rows on which a copy of one is most likely to be wrong."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier


def fitted_tree(kind=DecisionTreeClassifier, classes=2, gaps=False):
    """A tree with many splits on columns of very different scales, and its training rows."""
    rng = np.random.default_rng(classes + gaps)
    X = rng.normal(size=(300, 4))
    y = (X.sum(axis=1) + rng.normal(size=300)).argsort().argsort() * classes // 300
    X = np.column_stack([X[:, 0], X[:, 1].round(1), (X[:, 2] * 3).round(), X[:, 3] * 1e12])
    if gaps:
        X[rng.random(X.shape) < 0.15] = np.nan
    return kind(max_depth=5, random_state=0).fit(X, y), X


def rows_at_thresholds(tree, X):
    """For each split, a row that reaches it, with the tested value missing, on and around the threshold."""
    visits, nodes, rows = tree.decision_path(X).toarray(), tree.tree_, []
    for node in np.flatnonzero(nodes.children_left >= 0):
        values = [np.nan]
        if np.isfinite(threshold := nodes.threshold[node]):
            singles = _around(np.float32([threshold])).astype(float)
            ties = (singles[1:] + singles[:-1]) / 2
            values += [*_around(np.array([threshold, *singles, *ties]))]
        for value in values:
            rows.append(X[visits[:, node].argmax()].copy())
            rows[-1][nodes.feature[node]] = value
    return np.array(rows)


def _around(values):
    return np.unique([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])
