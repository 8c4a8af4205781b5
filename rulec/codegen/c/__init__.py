"""The C back end: one header, C99 and C++11 alike, that decides with integer instructions only."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rulec import __version__
from rulec.codegen.c import expressions, literals
from rulec.codegen.c.expressions import FALSE, Test
from rulec.codegen.c.names import PROBABILITY_SCALE, Names, names_of
from rulec.codegen.passes.branches import Branch, flat
from rulec.codegen.profiles import Profile
from rulec.codegen.render import render
from rulec.rules.model import RuleList


@dataclass(frozen=True)
class Block:
    """An `if` statement that returns `answer` or holds `inner` blocks. Without `lines`, only its comment."""

    comment: str
    lines: Sequence[Test] = ()
    answer: str = ""
    inner: Sequence["Block"] = ()


def generate(rules: RuleList, profile: Profile, *, self_test: bool = False) -> str:
    names = names_of(rules)
    by_rule = list(_blocks(flat(rules), names, lambda number: (_sentence(rules, number), str(number))))
    return render(
        "c/header.h.j2",
        version=__version__,
        rules=rules,
        names=names,
        literals=literals,
        floats=sorted({feature.type for feature in rules.features_read} & {"float32", "float64"}),
        helpers=set(_helpers(by_rule, names)),
        by_rule=by_rule,
        by_label=None,
        scale=PROBABILITY_SCALE,
        labels=_cases(names.labels[index] for index in rules.label_indices),
        probabilities=_cases(str(round(p * PROBABILITY_SCALE)) for p in rules.probabilities),
        self_test=None,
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


def _helpers(blocks: Iterable[Block], names: Names) -> Iterator[str]:
    """The functions that the blocks call, without their prefix."""
    for block in blocks:
        for line in block.lines:
            yield from re.findall(rf"{names.prefix}_(\w+)\(", line.code)
        yield from _helpers(block.inner, names)


def _cases(by_rule: Iterable[str]) -> list[tuple[str, list[int]]]:
    """Each distinct answer with its rule numbers. The default's answer comes first."""
    cases: dict[str, list[int]] = {}
    for number, answer in enumerate(by_rule):
        cases.setdefault(answer, []).append(number)
    return list(cases.items())
