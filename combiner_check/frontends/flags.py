"""The command's flags."""

import argparse
import math
import os
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from combiner_check.errors import UsageError, refuse_unknown
from combiner_check.frontends import loading
from combiner_check.frontends.shared import chosen_laws
from combiner_check.laws import LAWS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a positive number")
        return kind(text)

    return positive_number


def _json_parser() -> argparse.ArgumentParser:
    parser = _Parser(add_help=False)
    parser.add_argument("--json", metavar="FILE", help="also write the report to this file")
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="combiner-check",
        description="Search for a sharding, order or round trip that changes a combiner's answer.",
        epilog="Exit status: 0 if every law holds, 1 if one is broken, 2 on wrong use.",
        parents=[_json_parser()],
    )
    add = parser.add_argument
    add(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="module[:Name], file.py[:Name] or a folder. A name is a combiner, a combiner class, "
        "a metric, a CombinerTestCase or a parametrize_laws test; with none, all such tests there",
    )
    add("--rows", help="a ready-made strategy such as floats or tokens, FILE.parquet, module:attr")
    add("--law", action="append", help=f"run only this law (may be repeated): {', '.join(LAWS)}")
    add("--seed", type=int, help="repeat the run that printed this seed")
    add("--examples", type=_positive(int), metavar="N", help="data sets to draw (default: 100)")
    add("--seconds", type=_positive(float), metavar="S", help="search for about this long in all")
    return parser


def json_path(arguments: Sequence[str] | None) -> str | None:
    """`--json` on its own, so that a mistake in another flag leaves no old report behind."""
    path: str | None = _json_parser().parse_known_args(arguments)[0].json
    return path


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    given = _parser().parse_intermixed_args(arguments)
    given.law = given.law and chosen_laws([law for laws in given.law for law in laws.split(",")])
    return given


def overridden(options: dict[str, Any], given: argparse.Namespace) -> dict[str, Any]:
    """A target's options, with the flags in place of its own."""
    import hypothesis

    flags = {"laws": given.law, "seed": given.seed}
    if given.examples:
        flags["settings"] = hypothesis.settings(
            options.get("settings"), max_examples=given.examples
        )
    return options | {name: value for name, value in flags.items() if value is not None}


def rows_named(name: str) -> dict[str, Any]:
    """`--rows` as options: a Parquet file, a ready-made strategy, or a user's strategy or data."""
    from hypothesis.strategies import SearchStrategy

    from combiner_check.strategies import rows as ready_made

    place, attribute = loading.split(name)
    if name.lower().endswith(".parquet"):
        found = _read_parquet(name)
    elif name.lower().endswith(".csv"):
        raise UsageError(
            "A CSV file has no types, so load it yourself. Put these two lines in "
            "my_rows.py, and give --rows my_rows.py:ROWS\n"
            f"    import pandas\n    ROWS = pandas.read_csv({name!r})"
        )
    elif attribute:
        found = loading.attribute(loading.load(place), attribute, place)
    else:
        functions = {
            key: value
            for key, value in vars(ready_made).items()
            if getattr(value, "__module__", None) == ready_made.__name__
        }
        refuse_unknown("ready-made strategy", [name], functions)
        found = functions[name]
    found = found() if callable(found) else found
    if isinstance(found, SearchStrategy):
        return {"rows": found, "data": None}
    return {"rows": None, "data": found}


def _read_parquet(file: str) -> Any:
    if not os.path.exists(file):
        raise UsageError(f"There is no file {file}.")
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise UsageError("Reading Parquet needs pyarrow: pip install pyarrow") from error
    return pyarrow.parquet.read_table(os.path.abspath(file))
