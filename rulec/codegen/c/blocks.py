"""Branches as the statements of a C function."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rulec.codegen.c.expressions import conjunction
from rulec.codegen.c.logic import FALSE, TRUE, Test, assuming, implied, lines, negation
from rulec.codegen.c.names import Names
from rulec.codegen.passes.branches import Branch


@dataclass(frozen=True)
class Block:
    """A comment, then `return answer` or the `inner` blocks, under the test in `lines` if there is one."""

    comment: str
    lines: tuple[Test, ...] = ()
    answer: str = ""
    inner: tuple["Block", ...] = ()

    @property
    def returns(self) -> bool:
        """Whether nothing after this block can run."""
        return not self.lines and bool(self.answer)

    @property
    def code(self) -> str:
        return " ".join(
            [*(line.code for line in self.lines), self.answer, *(block.code for block in self.inner)]
        )


def blocks(
    branches: Iterable[Branch],
    names: Names,
    describe: Callable[[int], tuple[str, str]],
    given: frozenset[str] = frozenset(),
) -> list[Block]:
    """`describe` gives a rule number's comment and answer. The tests in `given` are known to hold."""
    found: list[Block] = []
    known, reached = set(given), True
    for branch in branches:
        test = assuming(conjunction(branch.conditions, names), known) if reached else FALSE
        guard = () if test == TRUE else tuple(lines(test))
        if isinstance(branch.then, int):
            comment, answer = describe(branch.then)
            if test == FALSE:
                found.append(Block(f"{comment}. No row gets here and meets it."))
            else:
                found.append(
                    Block(
                        comment if guard else f"{comment}. Every row that gets here meets it.", guard, answer
                    )
                )
            known |= implied(negation(test))
        elif test != FALSE:
            inner = blocks(branch.then, names, describe, frozenset(known | implied(test)))
            found += [Block("", guard, inner=tuple(inner))] if guard else inner
        reached = reached and not (found and found[-1].returns)
    return found
