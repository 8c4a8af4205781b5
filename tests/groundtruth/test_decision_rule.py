import math

import numpy as np
import pandas as pd
import pytest

import rulec
from rulec.groundtruth import DecisionRule, Statement, str_to_decision_rule


def two():
    return DecisionRule(
        [Statement("a", lowOp="<=", lowB=1, upperOp="<"), Statement("b", 2)], Statement("y", 1)
    )


def test_a_rule_reads_like_a_mapping():
    rule = two()
    assert (len(rule), "a" in rule, "y" in rule, rule.get_features()) == (2, True, False, ["a", "b"])
    assert (rule["b"].binary, rule["a"].binary, rule["a"].upperB) == (False, True, math.inf)
    assert str(rule) == "IF 1 <= 'a', 'b' = 2 THEN 'y' = 1"
    assert str(Statement("a", lowOp="<", upperOp="<")) == str(Statement("a")) == "'a' not bounded"
    rule.delete_statement("a")
    rule.insert_statement(Statement("c", "red", "!="))
    rule.set_result(Statement("z", 0))
    assert str(rule) == "IF 'b' = 2, 'c' != red THEN 'z' = 0"


@pytest.mark.parametrize(
    "arguments",
    [
        {"lowOp": "<", "lowB": 1},
        {"upperOp": "<"},
        {"val": 1, "op": "=>"},
        {"lowOp": ">", "upperOp": "<"},
        {"lowB": 3, "upperB": 2},
        {"lowB": 3, "upperB": 3},
        {"lowB": math.nan},
        {"lowB": "high"},
        {"val": 1, "lowB": 0},
    ],
)
def test_a_statement_that_makes_no_sense_is_refused(arguments):
    with pytest.raises(rulec.RulecError):
        Statement("a", **arguments)


@pytest.mark.parametrize(
    "edit",
    [
        lambda rule: rule.insert_statement(Statement("a", 1)),
        lambda rule: rule.insert_statement("c > 1"),
        lambda rule: rule.delete_statement("c"),
        lambda rule: rule.replace_statement("c", Statement("c", 1)),
        lambda rule: rule.replace_statement("a", Statement("b", 1)),
        lambda rule: rule.rename_statement("c", "d"),
        lambda rule: rule.rename_statement("a", "b"),
        lambda rule: rule.upsert_statement(Statement("a", 1)),
        lambda rule: rule.upsert_statement(Statement("a", upperB=0)),
    ],
)
def test_a_refused_edit_leaves_the_rule_whole(edit):
    rule = two()
    with pytest.raises(ValueError):
        edit(rule)
    assert rule == two()


def test_a_result_must_be_a_statement():
    with pytest.raises(TypeError):
        two().set_result(1)


def test_renaming_and_replacing_change_the_key_and_keep_the_place():
    rule = two()
    rule.rename_statement("a", "c")
    assert (rule.get_features(), str(rule["c"])) == (["c", "b"], "1 <= 'c'")
    rule.replace_statement("c", Statement("d", 5))
    assert (rule.get_features(), rule["d"]) == (["d", "b"], Statement("d", 5))


def test_an_upsert_overwrites_only_the_side_given():
    rule = two()
    rule.upsert_statement(Statement("a", upperB=9))
    assert str(rule["a"]) == "1 <= 'a' < 9"
    rule.upsert_statement(Statement("a", lowB=0), updateOperators=False)
    assert str(rule["a"]) == "0 <= 'a' < 9"
    rule.upsert_statement(Statement("b", 3, ">"), updateOperators=False)
    rule.upsert_statement(Statement("c", 1))
    rule.upsert_statement(Statement("c", 4, ">"))
    assert str(rule) == "IF 0 <= 'a' < 9, 'b' = 3, 'c' > 4 THEN 'y' = 1"


def test_a_rule_and_its_caller_share_no_statement():
    held = Statement("a", lowB=1)
    rule = DecisionRule([held])
    rule.upsert_statement(Statement("a", upperB=2))
    assert held == Statement("a", lowB=1)
    other = DecisionRule([held])
    held.lowB = 7
    assert other["a"].lowB == 1


def test_bounds_without_operators_are_strict():
    assert Statement("a", lowB=2, upperB=3) == Statement("a", lowOp="<", lowB=2, upperOp="<", upperB=3)


def test_equality_and_hashes_go_by_value():
    a, b = Statement("a", 1), Statement("b", lowB=1)
    assert a != Statement("a", lowB=1) != a != "a"
    assert len({a, Statement("a", 1.0), Statement("a", np.int64(1))}) == 1
    assert len({DecisionRule([a, b]), DecisionRule([Statement("b", lowB=1.0), a])}) == 1
    assert DecisionRule([a]) not in (DecisionRule([a], b), DecisionRule([b]), None)


def test_decision_rules_become_an_ordered_list():
    rules = rulec.from_decision_rules(
        [
            str_to_decision_rule("load > 2 & load <= 5 -> y = warn"),
            str_to_decision_rule("load >= 5 & mode != auto -> y = stop", "unary"),
            DecisionRule(
                [Statement("door", np.True_), Statement("load", lowOp="<", upperOp="<")],
                Statement("y", "stop"),
            ),
        ],
        default="run",
    )
    assert str(rules).splitlines() == [
        "1: if 2.0 < load <= 5.0 then warn",
        "2: if load >= 5.0 and mode != 'auto' then stop",
        "3: if door == true and load is not missing then stop",
        "0: otherwise run",
    ]
    rows = pd.DataFrame(
        {"load": [2, 5, 6, 6, 0], "mode": ["auto", "hand"] * 2 + [None], "door": [False] * 4 + [True]}
    )
    assert rules.predict(rows).tolist() == ["run", "warn", "run", "stop", "stop"]


@pytest.mark.parametrize(
    ("text", "arguments", "labels", "answers"),
    [
        ("b > 1", {}, (0, 1), [0, 1]),
        ("b > 1 -> y = 1", {}, (0, 1), [0, 1]),
        ("b > 1 -> y = 0", {"default": 1}, (0, 1), [1, 0]),
        ("b > 1", {"default": "ok", "positive": "fail"}, ("ok", "fail"), ["ok", "fail"]),
        ("b > 1 -> y = fail", {"default": "ok"}, ("ok", "fail"), ["ok", "fail"]),
    ],
)
def test_the_positive_label_comes_second(text, arguments, labels, answers):
    rules = rulec.from_decision_rules([str_to_decision_rule(text)], ["a", "b"], **arguments)
    assert (rules.labels, rules.positive) == (labels, labels[1])
    assert rules.predict([[9, 1], [0, 2]]).tolist() == answers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a > 1 -> y > 3", "rule 1: a result must name a class"),
        ("a > 1 -> y = 0.5", "a result must name a class"),
        ("a > 1 -> y = fail", "Pass default=LABEL"),
        ("a > high", "a bound must be a number"),
        ("b > 1", "unknown feature 'b'"),
    ],
)
def test_a_rule_that_no_list_can_hold_is_refused(text, message):
    with pytest.raises(rulec.RulecError, match=message):
        rulec.from_decision_rules([str_to_decision_rule(text, "unary")], ["a"])
