"""The C back end: one header, C99 and C++11 alike, that decides with integer instructions only."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rulec import __version__
from rulec.codegen.c import expressions, literals
from rulec.codegen.c.expressions import FALSE, Test
from rulec.codegen.c.names import PROBABILITY_SCALE, Names, names_of
from rulec.codegen.c.self_test import cases
from rulec.codegen.passes import for_labels
from rulec.codegen.passes.branches import Branch
from rulec.codegen.passes.prune import prune
from rulec.codegen.profiles import Profile
from rulec.codegen.render import render
from rulec.rules.model import RuleList

# Up to this size `predict` gets a body of its own. Past it, a second copy of the rules would cost more in
# reading, and in flash where both are called, than it saves.
OWN_PREDICT = 200


@dataclass(frozen=True)
class Block:
    """An `if` statement that returns `answer` or holds `inner` blocks. Without `lines`, only its comment."""

    comment: str
    lines: Sequence[Test] = ()
    answer: str = ""
    inner: Sequence["Block"] = ()

    @property
    def code(self) -> str:
        return " ".join([*(line.code for line in self.lines), *(block.code for block in self.inner)])


def generate(rules: RuleList, profile: Profile, *, self_test: bool = False) -> str:
    names, pruned = names_of(rules), prune(rules)
    labels = [names.labels[index] for index in rules.label_indices]
    by_rule = list(_blocks(pruned, names, lambda number: (_sentence(rules, number), str(number))))
    by_label = None
    if 0 < rules.size <= OWN_PREDICT:
        by_label = list(_blocks(for_labels(pruned, rules), names, lambda n: (f"Rule {n}", labels[n])))
    return render(
        "c/header.h.j2",
        version=__version__,
        rules=rules,
        names=names,
        literals=literals,
        floats=sorted({feature.type for feature in rules.features_read} & {"float32", "float64"}),
        helpers=set(re.findall(rf"\b{names.prefix}_(\w+)\(", " ".join(block.code for block in by_rule))),
        pruned=[branch.conditions for branch in pruned] != [rule.conditions for rule in rules.rules],
        by_rule=by_rule,
        by_label=by_label,
        scale=PROBABILITY_SCALE,
        labels=_grouped(labels),
        probabilities=_grouped(str(round(p * PROBABILITY_SCALE)) for p in rules.probabilities),
        self_test=cases(rules, names) if self_test else None,
    )


def _sentence(rules: RuleList, number: int) -> str:
    rule = rules.outcomes[number]
    return f"Rule {number}{f' ({rule.id})' if rule.id else ''}: if {rule.when} then {rule.label}"


def _blocks(
    branches: Iterable[Branch], names: Names, describe: Callable[[int], tuple[str, str]]
) -> Iterator[Block]:
    for branch in branches:
        test = expressions.conjunction(branch.conditions, names)
        if isinstance(branch.then, int):
            comment, answer = describe(branch.then)
            block = Block(comment, answer=answer)
        else:
            block = Block("", inner=list(_blocks(branch.then, names, describe)))
        if test == FALSE:
            yield Block(f"{block.comment}. It never decides.")
        else:
            yield replace(block, lines=expressions.lines(test))


def _grouped(by_rule: Iterable[str]) -> list[tuple[str, list[int]]]:
    """Each distinct answer with its rule numbers. The default's answer comes first."""
    groups: dict[str, list[int]] = {}
    for number, answer in enumerate(by_rule):
        groups.setdefault(answer, []).append(number)
    return list(groups.items())
