"""Among rules with one label, make a test that several have in common once.

a, b  then fail        a:  b  then fail
c     then fail   ->       d  then fail
d, a  then fail        c      then fail
"""

from collections import Counter

from rulec.codegen.passes.branches import Branch
from rulec.rules.model import RuleList


def share(run: tuple[Branch, ...], rules: RuleList) -> tuple[Branch, ...]:
    if certain := [branch for branch in run if not branch.conditions]:
        return (certain[0],)
    uses = Counter(condition for branch in run for condition in branch.conditions)
    common, count = max(uses.items(), key=lambda use: use[1], default=(None, 0))
    if common is None or count < 2:
        return run
    members = [branch for branch in run if common in branch.conditions]
    inner = share(
        tuple(Branch(tuple(c for c in b.conditions if c != common), b.then) for b in members), rules
    )
    nested = (
        Branch((common, *inner[0].conditions), inner[0].then) if len(inner) == 1 else Branch((common,), inner)
    )
    rest = (nested if b is members[0] else b for b in run if b is members[0] or common not in b.conditions)
    return share(tuple(rest), rules)
