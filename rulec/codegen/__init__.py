"""From a rule list to source text. A back end is a module with `generate(rules, profile, *, options...)`."""

from importlib import import_module
from inspect import signature
from typing import Any

from rulec.codegen import profiles
from rulec.rules.errors import RulecError
from rulec.rules.model import RuleList


def compile(rules: RuleList, target: str, **options: Any) -> str:
    """The source text of `rules` for a target: c, python, sqlite, duckdb, postgres, mysql or spark.

    C takes `self_test`. SQL takes `form`, `table`, `prefix` and `label`.
    """
    rules.require_fresh()
    profile = profiles.for_target(target)
    generate = import_module(f"rulec.codegen.{profile.backend}").generate
    for option in options:
        if option not in signature(generate).parameters:
            raise RulecError(f"the option {option!r} does not apply to the {target} target. Leave it out.")
    return generate(rules, profile, **options)


def file_name(rules: RuleList, target: str) -> str:
    return rules.name + profiles.for_target(target).suffix
