"""Running a header on a platform, and holding it to the evaluator."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import rulec
from rulec.codegen import profiles
from rulec.verifier import runners
from tests.support import require


def run(rules, table, platform="host", source=None, **settings):
    profile = profiles.load(platform)
    profile = replace(profile, settings={**profile.settings, **settings})
    with tempfile.TemporaryDirectory() as folder:
        job = runners.Job(rules, source or rulec.compile(rules, "c"), profile, [table], Path(folder))
        try:
            return runners.run(job)
        except runners.Unavailable as reason:
            require(False, f"{platform} ({reason})")


def assert_agrees(rules, table, platform="host", source=None, **settings):
    outcome = run(rules, table, platform, source, **settings)
    (answers,), expected = outcome.answers, rules.first_match(table)
    scale = outcome.probability_scale
    assert answers.rule.tolist() == expected.tolist()
    assert answers.label.tolist() == np.array(rules.label_indices)[expected].tolist()
    assert answers.probability.tolist() == [round(rules.probabilities[n] * scale) / scale for n in expected]
    return outcome
