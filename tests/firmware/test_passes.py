"""Each pass does its job and is proved to keep every answer."""

import random
from dataclasses import replace

import pytest

from rulec.codegen import passes
from rulec.codegen.c import logic
from rulec.codegen.passes.branches import Branch, paths
from rulec.codegen.passes.prune import prune
from rulec.rules.grid import difference, probes
from rulec.rules.model import Rule
from rulec.rules.syntax import parse, unparse
from tests import draw
from tests.firmware.running import assert_agrees, rule_list

INTEGERS = dict.fromkeys("abcd", "uint8")


def overlapping(seed):
    """A drawn list whose rules have tests in common, as mined ones do."""
    rng, rules = random.Random(seed), draw.rule_list(seed)
    pool = [condition for rule in rules.rules for condition in rule.conditions][:7]
    made = (
        Rule(
            tuple(rng.choices(pool, k=rng.randint(1, 3))),
            rules.labels[rng.random() < 0.8],
            coverage=rng.random(),
        )
        for _ in pool
    )
    return replace(rules, rules=tuple(made))


def as_rules(branches, rules):
    return replace(rules, rules=tuple(replace(rules.outcomes[n], conditions=c) for c, n in paths(branches)))


def test_pruning_keeps_every_rule_number():
    for rules in map(overlapping, range(100)):
        assert difference(rules, as_rules(prune(rules), rules), stored=True) is None


@pytest.mark.parametrize("chosen", [*((each,) for each in passes.RUN_PASSES), passes.RUN_PASSES])
def test_run_passes_keep_every_label(chosen, monkeypatch):
    monkeypatch.setattr(passes, "RUN_PASSES", chosen)
    changed = 0
    for rules in map(overlapping, range(100)):
        pruned = prune(rules)
        branches = passes.for_labels(pruned, rules)
        changed += branches != pruned
        assert difference(rules, as_rules(branches, rules), stored=True, by=["label"]) is None
    assert changed > 5


def test_nested_branches_run_as_they_read():
    nested = [r for r in map(overlapping, range(100)) if len(passes.for_labels(prune(r), r)) < len(r.rules)]
    assert len(nested) >= 8
    for rules in nested[:8]:
        assert_agrees(rules, probes(rules))


def test_dropping_known_tests_keeps_the_truth_table():
    rng = random.Random(0)

    def drawn(depth):
        if not depth or rng.random() < 0.3:
            return logic.Test(rng.choice(["", "!"]) + rng.choice("abcd"))
        return logic.join(rng.choice(["&&", "||"]), [drawn(depth - 1) for _ in range(rng.randint(2, 3))])

    def holds(expression, facts):
        if isinstance(expression, logic.Test):
            return expression.code in facts | {"true"}
        return (all if expression.operator == "&&" else any)(holds(part, facts) for part in expression.parts)

    for _ in range(2000):
        expression, facts = drawn(3), {rng.choice(["", "!"]) + name for name in "abcd"}
        known = set(rng.sample(sorted(facts), rng.randint(0, 2)))
        assert holds(logic.assuming(expression, known), facts) == holds(expression, facts)
        assert holds(logic.negation(expression), facts) != holds(expression, facts)


def test_prune_drops_settled_tests_and_folds_ranges():
    rules = rule_list(INTEGERS, "a > 9", "a > 2 and a <= 9 and b < 300", "c > 1 and c < 5", "a > 20")
    assert [unparse(branch.conditions) for branch in prune(rules)] == [
        "a > 9",
        "a > 2",
        "1 < c < 5",
        "a in []",
    ]


def test_share_makes_a_common_test_once():
    rules = rule_list(INTEGERS, "a > 1 and b > 1", "c > 1", "d > 1 and a > 1")
    assert passes.for_labels(prune(rules), rules) == (
        Branch(parse("a > 1"), (Branch(parse("b > 1"), 1), Branch(parse("d > 1"), 3))),
        Branch(parse("c > 1"), 2),
    )


def test_reorder_never_passes_another_label():
    listed = zip("abcd", ("fail", "fail", "ok", "fail"), (0.1, 0.2, 0.1, 0.5), strict=True)
    rules = rule_list(INTEGERS, *(Rule(parse(f"{x} > 1"), label, coverage=c) for x, label, c in listed))
    assert [branch.then for branch in passes.for_labels(prune(rules), rules)] == [2, 1, 3, 4]
