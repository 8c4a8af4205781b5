"""RuleListClassifier: its scores for its size, whether its claims hold, and what a fit costs."""

import logging
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from imodels import SkopeRulesClassifier
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

from benchmarks.common import DATA, SEEDS, catalogue, generated, markdown, public, seconds, splits
from rulec import RuleListClassifier

BUDGETS = (16, 32)
PEERS = {"cart32": "tree, 32 splits", "figs32": "FIGS, 32 splits", "lightgbm": "LightGBM"}
FLOORS = {"adult": 0.8, "ai4i2020": 0.8, "bank_marketing": 0.6, "german_credit": 0.6, "htru2": 0.95}
FLOORS |= {"magic": 0.95, "online_shoppers": 0.7, "spambase": 0.95}
PLANTED, NOISE, ROWS = 20, 60, 100_000


def public_tables() -> str:
    records = []
    for name, entry in catalogue().items():
        binary = entry["positive"] is not None
        for X, fresh, y, truth in splits(*public(name)):
            record = {"name": name, "binary": binary}
            for budget in BUDGETS:
                model = RuleListClassifier(budget).fit(X, y)
                predicted, rules = model.predict(fresh), model.rule_list_
                record |= {
                    budget: (f1_score if binary else accuracy_score)(truth, predicted),
                    "size": rules.size,
                }
            if binary:
                record["excess"] = rules.scores.estimates(1)["precision"].value - precision_score(
                    truth, predicted
                )
            records.append(record)
    table = pd.DataFrame(records).groupby("name", sort=False).mean()
    table = table.join(pd.read_csv(DATA / "peers.csv").pivot(index="data", columns="model", values="score"))
    columns = {**{budget: f"rulec, at most {budget}" for budget in BUDGETS}, "size": "of 32, spent", **PEERS}

    def line(name: str, row: pd.Series) -> list[str]:
        return [
            name,
            *("" if np.isnan(row[key]) else f"{row[key]:.{0 if key == 'size' else 3}f}" for key in columns),
        ]

    lines = []
    for binary, score in ((1, "F1"), (0, "accuracy")):
        part = table[table.binary == binary]
        lines += [
            *(line(f"`{name}`", row) for name, row in part.iterrows()),
            line(f"**Mean {score}**", part.mean()),
        ]
    return (
        f"Test scores at default settings, as means over {len(SEEDS)} stratified 70/30 splits: F1 on the "
        "binary tables and accuracy on the others. The peers' scores are read from `peers.csv` beside the "
        "tables; they were measured on the same splits with a tuned decision threshold.\n\n"
        + markdown(["Table", *columns.values()], lines)
        + f"\n\nClaimed precision less test precision is {table.excess.mean():+.3f} on average."
    )


def floors() -> str:
    lines = []
    for name, floor in FLOORS.items():
        scores = []
        for X, fresh, y, truth in splits(*public(name)):
            predicted = RuleListClassifier(min_precision=floor).fit(X, y).predict(fresh)
            scores.append(
                [precision_score(truth, predicted), recall_score(truth, predicted), predicted.sum()]
            )
        precision, recall, flagged = np.mean(scores, axis=0)
        error = np.sqrt(floor * (1 - floor) / (flagged * len(SEEDS)))
        lines.append([f"`{name}`", floor, f"{precision:.3f}", f"{error:.3f}", f"{recall:.3f}"])
    return markdown(
        ["Table", "`min_precision`", "Test precision", "Its standard error", "Test recall"], lines
    )


def recovers(seed: int) -> bool:
    """Whether one to three random rules on separate features come back at their size with no mistake."""
    rng = np.random.default_rng(seed)
    X = rng.random((rng.choice([2_000, 10_000, 50_000]), 12))
    features, y, size = iter(rng.permutation(12)), np.zeros(len(X), bool), 0
    for length in rng.integers(1, 4, rng.integers(1, 4)):
        share = rng.uniform(0.08, 0.2) ** (1 / length)
        tests = [X[:, next(features)] for _ in range(length)]
        y |= np.all([x < share if rng.random() < 0.5 else x > 1 - share for x in tests], axis=0)
        size += length
    rules = RuleListClassifier().fit(X, y).rule_list_
    return rules.size == size and (rules.predict(X) == y).all()


def finds_nothing(seed: int) -> bool:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.choice([200, 1_000, 5_000]), 10))
    return not RuleListClassifier().fit(X, rng.random(len(X)) < rng.choice([0.05, 0.2, 0.5])).rule_list_.rules


def speed() -> str:
    X, y = generated(10 * ROWS)

    def ours(rows: int) -> float:
        return seconds(lambda: RuleListClassifier().fit(X[:rows], y[:rows]))

    def theirs(**options: int) -> float:
        return seconds(lambda: SkopeRulesClassifier(random_state=0, **options).fit(X[:ROWS], y[:ROWS]), 2)

    usual = ours(ROWS)
    lines = [
        ["1,000 x 28", f"{ours(1_000):.1f} s"],
        [f"{ROWS:,} x 28", f"{usual:.2f} s"],
        ["against imodels' SkopeRules at its defaults", f"{theirs() / usual:.1f}x faster"],
        ["against the same on two processes", f"{theirs(n_jobs=2) / usual:.1f}x faster"],
        ["ten times the rows", f"{ours(10 * ROWS) / usual:.1f}x as long"],
    ]
    tracemalloc.start()
    RuleListClassifier().fit(X, y)
    lines.append(
        [
            "its peak memory, beyond the table",
            f"{tracemalloc.get_traced_memory()[1] / X.nbytes:.2f}x the table",
        ]
    )
    tracemalloc.stop()
    return markdown(["The whole default fit, warm", ""], lines)


def run() -> str:
    logging.getLogger("rulec").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        planted, noise = sum(map(recovers, range(PLANTED))), sum(map(finds_nothing, range(NOISE)))
        generated_tables = (
            f"Rules planted without noise come back at their own size and with no mistake in {planted} of "
            f"{PLANTED} generated tables. Pure noise gives no rules in {noise} of {NOISE}."
        )
        return "\n\n".join(["## Accuracy", public_tables(), generated_tables, floors(), speed()])


if __name__ == "__main__":
    print(run())
