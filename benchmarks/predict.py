"""How fast rules predict, from Python and from the command line, and how fast the command line starts."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from imodels import SkopeRulesClassifier
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import rulec
from benchmarks.common import generated, markdown, seconds

TRAINING, ROWS, FILE_ROWS = 20_000, 1_000_000, 300_000
RULEC = (sys.executable, "-m", "rulec")
# A small parent, because a child's peak memory starts from that of the process that forked it.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run() -> str:
    with TemporaryDirectory() as folder:
        times, memory = _commands(Path(folder))
    rows = [
        (job, _time(ours), peer, _time(theirs), f"{theirs / ours:.1f}x")
        for job, ours, peer, theirs in (*_library(), *times)
    ]
    return "\n\n".join(
        (
            "## Predicting",
            "Rules of at most 32 comparisons and each peer are fitted to the same generated table, of 28 "
            "columns in memory and of 20 in a file. Times are the best of several runs; those of commands "
            "include starting Python, with bytecode cached on both sides.",
            markdown(("Job", "rulec", "Peer", "Peer's time", "rulec is faster by"), rows),
            markdown(("Peak memory", f"{FILE_ROWS:,} rows", f"{10 * FILE_ROWS:,} rows"), memory),
        )
    )


def _library() -> Iterator[tuple[str, float, str, float]]:
    cells, labels = generated(ROWS)
    frame = pd.DataFrame(cells).add_prefix("x")
    worded = {
        name: pd.qcut(frame[name], 8, labels=list("abcdefgh")).astype(str) for name in frame.columns[::7]
    }
    encoder = make_column_transformer((OrdinalEncoder(), list(worded)), remainder="passthrough")
    forms = {
        "C-ordered array": np.ascontiguousarray(cells),
        "column-ordered array": np.asfortranarray(cells),
        "frame": frame,
        "frame with four text columns": frame.assign(**worded),
    }
    for form, data in forms.items():
        sample = data[:TRAINING], labels[:TRAINING]
        rules = _mined(*sample)
        tree = DecisionTreeClassifier(max_leaf_nodes=33, random_state=0)
        tree = (make_pipeline(encoder, tree) if "text" in form else tree).fit(*sample)
        job, ours = f"a million rows, {form}", seconds(partial(rules.predict, data), 7)
        yield job, ours, "scikit-learn's 32-split tree", seconds(partial(tree.predict, data))
        if "array" in form:
            skope = SkopeRulesClassifier(random_state=0).fit(*sample)
            yield job, ours, "imodels' SkopeRules", seconds(partial(skope.predict, data), 1)
        if form == "frame":
            ours, theirs = (seconds(partial(model.predict, data[:1]), 500) for model in (rules, tree))
            yield "a one-row frame", ours, "scikit-learn's 32-split tree", theirs


def _commands(folder: Path) -> tuple[list[tuple[str, float, str, float]], list[tuple[str, ...]]]:
    cells, labels = generated(FILE_ROWS, 20)
    frame = pd.DataFrame(cells.round(6)).add_prefix("x")
    rules, small, large, out = (str(folder / name) for name in ("rules.toml", "1.csv", "10.csv", "out.csv"))
    rulec.save(_mined(frame[:TRAINING], labels[:TRAINING]), rules)
    table = pa.Table.from_pandas(frame.assign(y=labels))
    pa.csv.write_csv(table, small)
    pa.csv.write_csv(pa.concat_tables([table] * 10), large)

    environment = os.environ | {
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    call: Callable = partial(subprocess.run, check=True, capture_output=True, env=environment)

    def took(*command: str) -> float:
        return seconds(partial(call, command), 6)

    def peak(*command: str) -> str:
        return f"{int(call([sys.executable, '-c', PEAK, *RULEC, *command]).stdout) / 1024:.0f} MB"

    reading = took(sys.executable, "-c", f"import pandas; pandas.read_csv({small!r})")
    importing = took(sys.executable, "-c", "import pandas")
    predicting = took(*RULEC, "predict", rules, small, "-o", out)
    times = [(f"`rulec predict`, {FILE_ROWS:,} rows of CSV", predicting, "`pandas.read_csv` alone", reading)]
    for command in (("compile", rules, "--to", "c"), ("show", rules), ("--help",)):
        times.append((f"`rulec {command[0]}`", took(*RULEC, *command), "`import pandas`", importing))
    memory = [
        (f"`rulec {name}`", *(peak(name, rules, data, *options) for data in (small, large)))
        for name, *options in (("predict", "-o", out), ("score", "--target", "y"))
    ]
    return times, memory


def _mined(data: object, labels: np.ndarray) -> "rulec.RuleList":
    return rulec.RuleListClassifier(max_conditions=32, random_state=0).fit(data, labels).rule_list_


def _time(time: float) -> str:
    return f"{time * 1000:,.0f} ms" if time > 0.02 else f"{time * 1000:.2g} ms"


if __name__ == "__main__":
    print(run())
