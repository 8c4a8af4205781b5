"""Among rules with one label, try first the one that decides most rows for each comparison it makes.

a, b, c  then fail  (1% of rows)        d        then fail
d        then fail  (9% of rows)   ->   a, b, c  then fail
"""

from rulec.codegen.passes.branches import Branch
from rulec.rules.model import RuleList


def reorder(run: tuple[Branch, ...], rules: RuleList) -> tuple[Branch, ...]:
    def worth(branch: Branch) -> float:
        assert isinstance(branch.then, int)
        return (rules.outcomes[branch.then].coverage or 0) / max(1, len(branch.conditions))

    return tuple(sorted(run, key=worth, reverse=True))
