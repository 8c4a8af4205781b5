"""SkopeRules against imodels' port of skope-rules: speed, the quality of the rules, scaling and start-up."""

import os
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
from imodels import SkopeRulesClassifier
from sklearn.metrics import average_precision_score, f1_score

from benchmarks.common import SEEDS, generated, markdown, seconds
from rulec import SkopeRules

ROWS = 100_000
SETTINGS = {"n_estimators": 10, "max_depth": 3, "max_samples": 0.8, "max_samples_features": 1.0, "n_jobs": 2}
FIRST_FIT = """
import time, numpy as np
from rulec import SkopeRules
X = np.random.default_rng(0).normal(size=(1000, 4))
start = time.perf_counter()
SkopeRules().fit(X, X[:, 0] > 1)
print(time.perf_counter() - start)
"""


def compare(seed: int) -> list[list[float]]:
    """For rulec and then imodels: seconds to fit, and F1 and average precision on fresh rows."""
    X, y = generated(ROWS + ROWS // 2, seed=seed)
    (X, fresh), (y, truth) = np.split(X, [ROWS]), np.split(y, [ROWS])

    def measure(model: Any, score: Any, repeats: int) -> list[float]:
        time = seconds(lambda: model.fit(X, y), repeats)
        scores = score(model)
        return [time, f1_score(truth, scores > 0), average_precision_score(truth, scores)]

    # Both score a row by the precisions of the rules that fire. imodels' own `predict` wants half of them to.
    return [
        measure(SkopeRules(**SETTINGS, random_state=seed), lambda m: m.decision_function(fresh), 5),
        measure(
            SkopeRulesClassifier(**SETTINGS, random_state=seed), lambda m: m.predict_proba(fresh)[:, 1], 2
        ),
    ]


def growth() -> float:
    """How many times as long ten times the rows take."""
    X, y = generated(10 * ROWS)
    model = SkopeRules(**SETTINGS, random_state=0)
    return seconds(lambda: model.fit(X, y), 5) / seconds(lambda: model.fit(X[:ROWS], y[:ROWS]), 5)


def first_fits() -> list[float]:
    """Seconds for the first fit of a process: one that compiles the kernels, and one that finds them."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-c", FIRST_FIT]
        runs = [subprocess.run(command, env=environment, capture_output=True, check=True) for _ in range(2)]
    return [float(run.stdout) for run in runs]


def run() -> str:
    ours, theirs = np.mean([compare(seed) for seed in SEEDS], axis=0)
    cold, warm = first_fits()
    rows = [
        ("fit", f"{ours[0]:.3f} s", f"{theirs[0]:.2f} s", f"{theirs[0] / ours[0]:.0f}x faster"),
        *(
            (name, f"{ours[at]:.3f}", f"{theirs[at]:.3f}", f"{ours[at] / theirs[at]:.2f}x")
            for at, name in ((1, "F1 on fresh rows"), (2, "average precision"))
        ),
        ("fit on ten times the rows", f"{growth():.1f}x as long", "", ""),
        ("first fit ever, which compiles", f"{cold:.1f} s", "", ""),
        ("first fit of a later process", f"{warm:.2f} s", "", ""),
    ]
    return (
        "## SkopeRules\n\n"
        f"Both fit {ROWS:,} x 28 generated rows with the same settings, warm and on two threads; figures are "
        f"means over {len(SEEDS)} tables and seeds. At these settings rulec grows twenty trees, as "
        "skope-rules does, and imodels only the ten regression trees.\n\n"
        + markdown(("", "rulec", "imodels", "ratio"), rows)
    )


if __name__ == "__main__":
    print(run())
