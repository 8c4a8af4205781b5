"""Rules as explanations, data whose true rules are known, and scores of one against the other.

This is all of `teex.decisionRule`, under its own names.
"""

from rulec.groundtruth.decision_rule import DecisionRule
from rulec.groundtruth.metrics import (
    MetricNotAvailableError,
    complete_rule_quality,
    rule_scores,
    rule_to_feature_importance,
)
from rulec.groundtruth.parsing import rulefit_to_decision_rule, str_to_decision_rule
from rulec.groundtruth.seneca import SenecaDR, TransparentRuleClassifier
from rulec.groundtruth.statements import Statement, clean_binary_statement

__all__ = [
    "DecisionRule",
    "MetricNotAvailableError",
    "SenecaDR",
    "Statement",
    "TransparentRuleClassifier",
    "clean_binary_statement",
    "complete_rule_quality",
    "rule_scores",
    "rule_to_feature_importance",
    "rulefit_to_decision_rule",
    "str_to_decision_rule",
]
