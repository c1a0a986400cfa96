"""The options of a check, and quick refusal of wrong ones."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from combiner_check.adapters.contract import Contract
from combiner_check.errors import UsageError
from combiner_check.rows.sources import read_rows
from combiner_check.values.text import brief


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `check`, which are also the attributes of a `CombinerTestCase`."""

    rows: Any = None
    data: Any = None
    session: Any = None
    unique_by: Callable[[Any], Any] | None = None
    batch: Callable[[list[Any]], Any] | None = None
    forms: Sequence[Callable[[list[Any]], Any]] = ()
    reference: Any = None
    examples: Sequence[tuple[Sequence[Any], Any]] = ()
    ordered: bool = False
    compare: Any = None
    valid: Any = None
    contract: Contract | None = None
    laws: Sequence[str] = ()
    skip: Mapping[str, str] = field(default_factory=dict)
    xfail: Mapping[str, str] = field(default_factory=dict)
    seed: int | None = None
    settings: Any = None


NAMES = tuple(option.name for option in fields(Options))


def refuse_unknown(noun: str, given: Iterable[Any], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(known)}."
            raise UsageError(f"There is no {noun} {name!r}. {advice}")


def parse(given: Mapping[str, Any], law_names: Sequence[str]) -> Options:
    """Check the options, and read `data` and `examples` into rows."""
    refuse_unknown("option", given, NAMES)
    options = Options(**{name: value for name, value in given.items() if value is not None})
    _check_types(options)
    laws = law_names if given.get("laws") is None else _listed(options.laws)
    if not laws:
        raise UsageError("laws is empty, so nothing would be checked. Leave it out to run all.")
    refuse_unknown("law", [*laws, *options.skip, *options.xfail], law_names)
    if both := sorted(set(options.skip) & set(options.xfail)):
        raise UsageError(f"{both[0]} is in both skip and xfail. Keep one.")
    examples = [_example(pair, options.session) for pair in options.examples]
    data = options.data
    if options.rows is not None and data is not None:
        raise UsageError("Give rows (a strategy) or data (real rows), not both.")
    if options.rows is None:
        if data is None and not examples:
            raise UsageError("Give rows=, a Hypothesis strategy for one row, or data=, real rows.")
        known = [row for rows, _ in examples for row in rows]
        data = read_rows(known if data is None else data, options.session)
    return replace(
        options,
        laws=[name for name in law_names if name in laws],
        forms=_listed(options.forms),
        examples=examples,
        data=data,
    )


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def _check_types(options: Options) -> None:
    def functions(value: Any) -> bool:
        return all(map(callable, value.values() if isinstance(value, Mapping) else [value]))

    def reasons(value: Any) -> bool:
        return isinstance(value, Mapping) and all(isinstance(why, str) for why in value.values())

    expectations: list[tuple[str, Any, str]] = [
        ("unique_by", callable, "a function from a row to its key"),
        ("batch", callable, "a function from a list of rows to a batch"),
        ("compare", functions, "a function (a, b) -> bool, or a dict of them by field"),
        ("valid", functions, "a function (rows, output) -> bool, or a dict of them by field"),
        ("contract", lambda value: isinstance(value, Contract), "a Contract(...)"),
        ("ordered", lambda value: isinstance(value, bool), "True or False"),
        ("seed", lambda value: isinstance(value, int), "an integer"),
        ("examples", lambda value: isinstance(value, Iterable), "a list of (rows, expected)"),
        ("skip", reasons, 'a dict such as {"resume": "the reason"}'),
        ("xfail", reasons, 'a dict such as {"order": "the reason"}'),
    ]
    for name, fits, wanted in expectations:
        value = getattr(options, name)
        if value is not None and not fits(value):
            raise UsageError(f"{name} must be {wanted}, not {brief(value)}.")


def _example(pair: Any, session: Any) -> tuple[list[Any], Any]:
    if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Iterable)):
        raise UsageError(f"Each of examples must be a pair (rows, expected), not {brief(pair)}.")
    rows, expected = pair
    no_rows = isinstance(rows, Collection) and not len(rows)
    return [] if no_rows else list(read_rows(rows, session)), expected
