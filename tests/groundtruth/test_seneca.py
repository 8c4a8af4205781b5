import numpy as np
import pandas as pd
import pytest

import rulec
from rulec.groundtruth import SenecaDR, TransparentRuleClassifier
from tests.trees import rows_at_thresholds

DATA = SenecaDR()


def admits(rule, names, row):
    values = dict(zip(names, row.tolist(), strict=True))
    return all(s.lowB < values[s.feature] <= s.upperB for s in rule.statements.values())


def test_the_default_data_is_teexs():
    row, label, rule = DATA[0]
    assert (len(DATA), DATA.featureNames, label) == (1000, ["a", "b", "c"], 0)
    assert row == pytest.approx([1.25824083, 1.37756901, 0.4123272])
    bounds = [(s.feature, round(s.lowB, 3), round(s.upperB, 3)) for s in rule.statements.values()]
    assert bounds == [("c", 0.111, np.inf), ("a", -0.015, np.inf), ("b", 0.901, 2.31)]
    assert str(rule.result) == "'Class' = 0"
    assert {(s.lowOp, s.upperOp) for s in rule.statements.values()} == {("<", "<=")}


def test_slices_and_names():
    assert [len(part) for part in DATA[10:15]] == [5, 5, 5]
    assert SenecaDR(20, 54).featureNames[25:] == [*"zABCDEFGHIJKLMNOPQRSTUVWXYZ", "aa", "ab"]
    assert set(SenecaDR(50, 2, ["u", "v"], 1).exp[0].get_features()) <= {"u", "v"}
    with pytest.raises(TypeError):
        DATA["a"]
    with pytest.raises(ValueError, match="at least 2 features"):
        SenecaDR(nFeatures=1)


def test_every_explanation_admits_its_own_row_even_at_a_threshold():
    model = DATA.transparentModel
    rows = np.vstack([DATA.X, rows_at_thresholds(model.model, DATA.X)])
    rows = rows[~np.isnan(rows).any(axis=1)]
    rules = model.explain(rows)
    assert all(admits(rule, DATA.featureNames, row) for rule, row in zip(rules, rows, strict=True))
    assert [rule.result.val for rule in rules] == model.predict(rows).tolist()


@pytest.mark.parametrize("form", [list, np.array, lambda rows: pd.DataFrame(rows, index=[7, 2, 2])])
def test_the_classifier_takes_any_table_and_fit_returns_it(form):
    rows = form([[0, 5], [1, 5], [4, 5]])
    model = TransparentRuleClassifier(max_depth=1).fit(rows, ["low", "low", "high"])
    first, second, third = model.explain(rows)
    assert (first.get_features(), first["0"].upperB, str(third.result)) == (
        ["0"],
        pytest.approx(2.5),
        "'Class' = high",
    )
    assert first == second and first["0"] is not second["0"]
    assert model.predict_proba(rows).tolist() == [[0, 1], [0, 1], [1, 0]]


def test_a_tree_without_a_split_explains_with_the_empty_rule():
    [rule] = TransparentRuleClassifier().fit([[1], [2]], [3, 3]).explain([[1]])
    assert str(rule) == "IF  THEN 'Class' = 3"


def test_the_true_model_is_a_rule_file(tmp_path):
    rulec.save(DATA.rule_list_, tmp_path / "truth.toml")
    assert rulec.load(tmp_path / "truth.toml").predict(DATA.X).tolist() == DATA.y.tolist()


def test_the_explanations_compile_back_into_the_model():
    rules = rulec.from_decision_rules(dict.fromkeys(DATA.exp), DATA.featureNames)
    rows = np.random.default_rng(0).normal(size=(2000, 3))
    assert rules.predict(rows).tolist() == DATA.transparentModel.predict(rows).tolist()
