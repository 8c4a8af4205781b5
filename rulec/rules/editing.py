"""New figures in a rule file that a person may have edited, with their comments, order and line ends kept."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from rulec.rules import rulefile
from rulec.rules.errors import RulecError
from rulec.rules.model import RuleList

BYTE_ORDER_MARK = "\ufeff"
RULE_START = re.compile(r"^(?=[ \t]*\[\[[ \t]*rule[ \t]*\]\])", re.MULTILINE)


def with_figures(text: str, rules: RuleList) -> str:
    """The rule file `text`, holding the figures of `rules`, which must be the same list measured again.

    Whether the file counts as edited does not change.
    """
    mark = BYTE_ORDER_MARK * text.startswith(BYTE_ORDER_MARK)
    line_end = next((end for end in ("\r\n", "\r") if end in text), "\n")
    text = text.removeprefix(mark).replace("\r\n", "\n").replace("\r", "\n")
    text = _rewritten(text, rules) if rulefile.is_edited(text) else rulefile.dumps(rules)
    return mark + text.replace("\n", line_end)


def _rewritten(text: str, rules: RuleList) -> str:
    # Given the whole file, tomlkit would gather the rules in one place and so move any table between them.
    try:
        parts: list[Any] = list(map(tomlkit.parse, RULE_START.split(text.removesuffix("\n") + "\n")))
    except TOMLKitError as error:
        raise RulecError(
            f"the figures cannot be replaced in a file laid out like this one: {error}."
        ) from None
    new = rulefile.document(rules)
    _copy(new, parts[0], "default", [f"default_{key}" for key in rulefile.FIGURES])
    tables = [table for part in parts for table in part.get("rule", ())]
    for figures, table in zip(new.get("rule", ()), tables, strict=True):
        _copy(figures, table, "then", rulefile.FIGURES)
    if scores := next((part["scores"] for part in parts if "scores" in part), None):
        _copy(new["scores"], scores, "source", rulefile.SCORES)
    else:
        parts.append(tomlkit.parse("\n" + tomlkit.dumps({"scores": new["scores"]})))
    return "".join(map(tomlkit.dumps, parts))


def _copy(new: Mapping[str, Any], table: Any, first: str, keys: Iterable[str]) -> None:
    """Give `keys` in `table` their new values. An absent one goes below the one before it, or `first`."""
    above = first
    for key in keys:
        if key in new and (key in table or not isinstance(table, Table | TOMLDocument)):
            table[key], above = new[key], key
        elif key in new:
            # tomlkit would add it at the table's end, below the comment that introduces the next table.
            _add_line(table, above, tomlkit.dumps({key: new[key]}).rstrip())
        elif key in table:
            if comment := table.item(key).trivia.comment:
                _add_line(table, above, comment)
            del table[key]


def _add_line(table: Any, above: str, line: str) -> None:
    layout = table.item(above).trivia
    layout.trail += f"{layout.indent}{line}\n"
