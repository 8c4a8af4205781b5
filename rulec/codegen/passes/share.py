"""Make a test that neighbouring rules have in common once. The leaves of a tree become a tree again.

a, b  then fail        a:  b  then fail
c, a  then ok     ->       c  then ok
d     then fail        d      then fail
"""

from collections.abc import Sequence
from itertools import takewhile

from rulec.codegen.passes.branches import Branch
from rulec.rules.conditions import Condition


def share(branches: Sequence[Branch]) -> tuple[Branch, ...]:
    """The same rule decides every row."""
    shared, rest = [], list(branches)
    while rest:
        streaks = (_streak(rest, condition) for condition in rest[0].conditions)
        members = max(streaks, key=len, default=rest[:1])
        shared.append(_nested(members) if len(members) > 1 else members[0])
        del rest[: len(members)]
    return tuple(shared)


def _streak(branches: Sequence[Branch], condition: Condition) -> list[Branch]:
    return list(takewhile(lambda branch: condition in branch.conditions, branches))


def _nested(members: Sequence[Branch]) -> Branch:
    common = tuple(c for c in members[0].conditions if all(c in member.conditions for member in members))
    inner = [
        Branch(tuple(c for c in member.conditions if c not in common), member.then) for member in members
    ]
    return Branch(common, share(inner))
