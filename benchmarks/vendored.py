"""The generated Python module against m2cgen's, one row at a time."""

from collections.abc import Callable, Sequence
from typing import Any

import m2cgen
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import shuffle

import rulec
from benchmarks.common import geometric_mean, markdown, public, seconds

TABLES = ("banknote", "credit_default", "eeg_eye_state", "htru2", "magic", "occupancy", "spambase")
SPLITS = 32
ROWS = 500  # few enough to stay in the cache, as a row that a caller has just built does


def function(source: str, name: str) -> Callable[[Any], Any]:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    return namespace[name]


def nanoseconds(calls: Sequence[tuple[Callable[[Any], Any], list[Any]]]) -> np.ndarray:
    """The least time per row of each function. They take turns, so that they meet the same machine."""
    rounds = [
        [seconds(lambda f=f, rows=rows: [f(row) for row in rows], 1) / len(rows) for f, rows in calls]
        for _ in range(200)
    ]
    return np.min(rounds, axis=0) * 1e9


def measure(name: str) -> tuple[int, np.ndarray]:
    frame, labels = public(name)
    frame, labels = shuffle(pd.get_dummies(frame).astype(float), labels, random_state=0)
    rules = rulec.RuleListClassifier(max_conditions=SPLITS, random_state=0).fit(frame, labels).rule_list_
    tree = DecisionTreeClassifier(max_leaf_nodes=SPLITS + 1, random_state=0).fit(frame, labels)
    predict = function(rulec.compile(rules, "python"), "predict")
    score = function(m2cgen.export_to_python(tree), "score")
    sample = frame.sample(ROWS, replace=True, random_state=0)
    rows = sample.to_dict("records")
    assert [predict(row) for row in rows] == rules.predict(sample).tolist()
    return len(rules.features_read), nanoseconds([(predict, rows), (score, sample.to_numpy().tolist())])


def run() -> str:
    results = {name: measure(name) for name in TABLES}
    ratios = {name: ours / theirs for name, (_, (ours, theirs)) in results.items()}
    rows = [
        [name, read, f"{ours:.0f}", f"{theirs:.0f}", f"{ratios[name]:.2f}x"]
        for name, (read, (ours, theirs)) in results.items()
    ]
    rows.append(["geometric mean", "", "", "", f"{geometric_mean(ratios.values()):.2f}x"])
    return (
        "## The Python module\n\n"
        f"Time for one row of plain floats: `predict` of a list of up to {SPLITS} comparisons, and m2cgen's "
        f"`score` of a {SPLITS}-split tree. `predict` finds each input by name and checks its kind; `score` "
        "takes a ready list and checks nothing, so the ratio grows with the features read.\n\n"
        + markdown(["Table", "Features read", "rulec, ns", "m2cgen, ns", "rulec / m2cgen"], rows)
    )


if __name__ == "__main__":
    print(run())
