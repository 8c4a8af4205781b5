"""From a rule list to the branches of a function that gives the same answers with fewer tests.

`prune` keeps every rule number. Where only the label is wanted, neighbouring rules with one label form a run
whose order is free, and each of `RUN_PASSES` rewrites a run so that it holds on the same rows.
"""

from collections.abc import Callable, Sequence
from itertools import groupby

from rulec.codegen.passes.branches import Branch
from rulec.codegen.passes.reorder import reorder
from rulec.codegen.passes.share import share
from rulec.rules.model import RuleList

Pass = Callable[[tuple[Branch, ...], RuleList], tuple[Branch, ...]]
RUN_PASSES: Sequence[Pass] = (reorder, share)


def for_labels(pruned: Sequence[Branch], rules: RuleList) -> tuple[Branch, ...]:
    """Branches that give the same label as the pruned ones, though perhaps by another rule."""
    branches: list[Branch] = []
    for _, labelled in groupby(zip(rules.label_indices[1:], pruned, strict=True), key=lambda pair: pair[0]):
        run = tuple(branch for _, branch in labelled)
        for rewrite in RUN_PASSES:
            run = rewrite(run, rules)
        branches += run
    return tuple(branches)
