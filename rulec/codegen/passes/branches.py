"""The shape of a decision function."""

from dataclasses import dataclass

from rulec.rules.conditions import Condition
from rulec.rules.model import RuleList


@dataclass(frozen=True)
class Branch:
    """If all `conditions` hold, the rule numbered `then` decides, or the branches in `then` are tried."""

    conditions: tuple[Condition, ...]
    then: "int | tuple[Branch, ...]"


def flat(rules: RuleList) -> tuple[Branch, ...]:
    return tuple(Branch(rule.conditions, number) for number, rule in enumerate(rules.rules, 1))
