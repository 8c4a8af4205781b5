"""Options that several commands share.

A bundle, such as `reading`, reaches its command as one dictionary of the options that were given, so that
defaults are stated once, where they are used.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


class Output(click.Path):
    """A path to write, or None for `-` where standard output is allowed."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-":
            return (
                None if self.allow_dash else self.fail("it must be a path, not standard output.", param, ctx)
            )
        path = Path(value)
        # absent/../data.csv names no file now, but would be written as data.csv.
        return Path(os.path.realpath(path)) if ".." in path.parts and not path.exists() else path


class Share(click.FloatRange):
    """A number from 0 to 1. `FloatRange` alone would let NaN through, which no floor ever fails."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        share = super().convert(value, param, ctx)
        return share if share == share else self.fail(f"{value} is not a number.", param, ctx)


PATH = click.Path(path_type=Path, readable=False)
OUTPUT, STREAM = Output(), Output(allow_dash=True)
SHARE = Share(0, 1)


def member(bundle: str, *names: str, **settings: Any) -> Decorator:
    """An option that goes into the dictionary `bundle`."""

    def collect(context: click.Context, option: click.Parameter, value: Any) -> None:
        given = context.params.setdefault(bundle, {})
        if context.get_parameter_source(option.name or "") is click.core.ParameterSource.COMMANDLINE:
            given[option.name] = value

    return click.option(*names, expose_value=False, callback=collect, **settings)


def several(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def commas(*names: str, **settings: Any) -> Decorator:
    """An option that takes a list, as `a,b` or by being repeated."""

    def split(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.strip() for value in values for item in value.split(",")))

    return click.option(*names, multiple=True, callback=split, **settings)


rules = click.argument("path", metavar="RULES", type=PATH)
data = click.argument("data")
target = click.option("--target", required=True, metavar="COL", help="The column that holds the labels.")
weight = click.option("--weight", metavar="COL", help="A column of row weights.")
force = click.option("--force", is_flag=True, help="Overwrite an input or an edited rule file.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

database = several(
    click.option("--table", metavar="NAME", help="The table to use, if DATA is a database URL."),
    click.option("--where", metavar="SQL", help="Use only these rows of that table."),
)

reading = several(
    member("reading", "--separator", metavar="CHAR", help="Between cells, such as ';' or tab."),
    member("reading", "--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    member("reading", "--encoding", metavar="NAME", help="Of the text, such as cp1252 or utf-16."),
    member(
        "reading", "--header", type=int, metavar="LINE", help="The line with the column names; 0 if none."
    ),
    member(
        "reading", "--missing", multiple=True, metavar="TEXT", help="A marker of missing values. Repeatable."
    ),
    member(
        "reading",
        "--skip",
        type=click.IntRange(1),
        multiple=True,
        metavar="LINE",
        help="Leave a line out. Repeatable.",
    ),
    member("reading", "--keep-spaces", is_flag=True, help="Do not trim the text in cells."),
    member("reading", "--sheet", metavar="NAME", help="The sheet of an Excel workbook."),
)

mining = several(
    member(
        "mining",
        "--positive",
        metavar="LABEL",
        help="The label to find. [default: 1, true, yes or the rarer]",
    ),
    member("mining", "--name", metavar="NAME", help="The prefix of generated names. [default: model]"),
    member(
        "mining",
        "--max-conditions",
        type=click.IntRange(1),
        metavar="N",
        help="The most comparisons in the whole list. [default: 32]",
    ),
    member(
        "mining", "--min-precision", type=SHARE, metavar="P", help="Seek the most recall at this precision."
    ),
    member("mining", "--balanced", is_flag=True, help="Count every label equally, however rare."),
    member("mining", "--drop", multiple=True, metavar="COL", help="Leave a column out. Repeatable."),
    member(
        "mining",
        "--type",
        multiple=True,
        metavar="COL=TYPE",
        help="Declare a column as category, bool, float32, int16? and so on. Repeatable.",
    ),
    member("mining", "--group", metavar="COL", help="Hold out rows with the same value here together."),
    member("mining", "--keep", type=PATH, metavar="RULES", help="Put these rules first and mine the rest."),
    member("mining", "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="[default: 0]"),
    click.option("--test", metavar="FILE", help="Also score on this table, such as a later month."),
)
