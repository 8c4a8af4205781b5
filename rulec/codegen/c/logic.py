"""Boolean expressions in C: joining, negating, shortening and laying them out."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace

ONE_LINE = 72  # characters
OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@dataclass(frozen=True)
class Test:
    """A flag, a helper call or `field OPERATOR constant`. `note` says what a hex constant means."""

    code: str
    note: str = ""


@dataclass(frozen=True)
class Group:
    """Two or more expressions, joined by && or ||."""

    operator: str
    parts: tuple["Expression", ...]


Expression = Test | Group
TRUE, FALSE = Test("true"), Test("false")


def join(operator: str, parts: Iterable[Expression]) -> Expression:
    neutral, decisive = (TRUE, FALSE) if operator == "&&" else (FALSE, TRUE)
    kept: list[Expression] = []
    for part in parts:
        if part == decisive:
            return decisive
        if part != neutral:
            kept += part.parts if isinstance(part, Group) and part.operator == operator else [part]
    kept = list(dict.fromkeys(kept))
    return Group(operator, tuple(kept)) if len(kept) > 1 else kept[0] if kept else neutral


def negation(expression: Expression) -> Expression:
    if isinstance(expression, Group):
        return join("||" if expression.operator == "&&" else "&&", map(negation, expression.parts))
    if expression in (TRUE, FALSE):
        return FALSE if expression == TRUE else TRUE
    code, note = expression.code, expression.note
    match code.split():
        case [field, operator, constant] if operator in OPPOSITES:
            return Test(f"{field} {OPPOSITES[operator]} {constant}")
        case _ if code.startswith("!"):
            return Test(code[1:], note.removeprefix("not (").removesuffix(")"))
    return Test(f"!{code}", note and f"not ({note})")


def implied(expression: Expression) -> set[str]:
    """The code of the tests that hold whenever the expression does."""
    if isinstance(expression, Test):
        return {expression.code}
    return {part.code for part in expression.parts if isinstance(part, Test) and expression.operator == "&&"}


def assuming(expression: Expression, known: Set[str]) -> Expression:
    """The expression without tests that are `known` to hold or fail, such as a missing flag seen before."""
    if isinstance(expression, Test):
        return (
            TRUE
            if expression.code in known
            else FALSE
            if implied(negation(expression)) <= known
            else expression
        )
    shorter = join(expression.operator, (assuming(part, known) for part in expression.parts))
    if isinstance(shorter, Test) or shorter.operator == "||":
        return shorter
    beside = implied(shorter)
    return join("&&", (assuming(p, beside) if beside and isinstance(p, Group) else p for p in shorter.parts))


def lines(expression: Expression) -> list[Test]:
    """The expression laid out: on one line if that is short and needs no note, or else a part to a line."""
    if isinstance(expression, Test):
        return [expression]
    parts = [lines(part) if isinstance(part, Test) else _bracket(lines(part)) for part in expression.parts]
    whole = f" {expression.operator} ".join(line.code for part in parts for line in part)
    if len(whole) <= ONE_LINE and all(len(part) == 1 and not part[0].note for part in parts):
        return [Test(whole)]
    for part in parts[:-1]:
        part[-1] = replace(part[-1], code=f"{part[-1].code} {expression.operator}")
    return [line for part in parts for line in part]


def _bracket(inner: list[Test]) -> list[Test]:
    last = len(inner) - 1
    return [
        replace(line, code=(" " if at else "(") + line.code + ")" * (at == last))
        for at, line in enumerate(inner)
    ]
