"""The options of a check, and quick refusal of wrong ones."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, TypedDict

from combiner_check.adapters.contract import Contract
from combiner_check.errors import UsageError, refuse_unknown
from combiner_check.rows.sources import read_rows
from combiner_check.values.text import brief
from combiner_check.values.walk import is_a

if TYPE_CHECKING:
    import hypothesis

BatchFunction = Callable[[list[Any]], Any]
CompareRule = Callable[[Any, Any], Any]
ValidRule = Callable[[list[Any], Any], Any]


class Keywords(TypedDict, total=False):
    """The keywords of `check`, which are also the attributes of a `CombinerTestCase`."""

    rows: hypothesis.strategies.SearchStrategy[Any] | None
    """A Hypothesis strategy for one row."""
    data: Any
    """Real rows, instead of `rows`: a list, an array, a table, a generator or a data set."""
    session: Any
    """The session of graph-mode tensors in `data`."""
    unique_by: Callable[[Any], Any] | None
    """The key that no two rows of a data set share."""
    batch: BatchFunction | None
    """Turns a list of rows into what `compute` receives."""
    forms: Sequence[BatchFunction] | None
    """Further batch functions, which must give the same answer."""
    reference: Any
    """A function from a list of rows to the right answer, or a second combiner."""
    examples: Iterable[tuple[Any, Any]] | None
    """Pairs of rows and their right answer."""
    pinned: Iterable[Any] | None
    """Data sets that always go through every law."""
    ordered: bool | None
    """Whether the answer rightly depends on the order of the rows."""
    compare: CompareRule | Mapping[Any, CompareRule] | None
    """Whether two answers are the same; or one such rule for each field."""
    valid: ValidRule | Mapping[Any, ValidRule] | None
    """Whether an answer is right for some rows, where several are; or a rule for each field."""
    contract: Contract | None
    """What the combiner may do, and what it may count on."""
    laws: Iterable[str] | str | None
    """Run only these."""
    skip: Mapping[str, str] | None
    """The laws to leave out, each with the reason."""
    xfail: Mapping[str, str] | None
    """The laws that are known to fail, each with the reason."""
    name: str | None
    """The combiner's name in reports."""
    seed: int | None
    """Repeats a run."""
    seconds: float | None
    """Search for about this long."""
    settings: hypothesis.settings | None
    """Hypothesis settings; by default the active profile."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """`Keywords`, checked, with defaults filled in and rows read."""

    rows: Any = None
    data: Any = None
    session: Any = None
    unique_by: Callable[[Any], Any] | None = None
    batch: BatchFunction | None = None
    forms: Sequence[BatchFunction] = ()
    reference: Any = None
    examples: Sequence[tuple[list[Any], Any]] = ()
    pinned: Sequence[list[Any]] = ()
    ordered: bool = False
    compare: Any = None
    valid: Any = None
    contract: Contract | None = None
    laws: Sequence[str] = ()
    skip: Mapping[str, str] = field(default_factory=dict)
    xfail: Mapping[str, str] = field(default_factory=dict)
    name: str | None = None
    seed: int | None = None
    seconds: float | None = None
    settings: Any = None

    @property
    def typed_rows(self) -> list[Any]:
        return [row for rows in (*(x for x, _ in self.examples), *self.pinned) for row in rows]

    @property
    def has_oracle(self) -> bool:
        return bool(self.examples) or self.reference is not None or self.valid is not None


NAMES = tuple(option.name for option in fields(Options))


def parse(given: Mapping[str, Any], law_names: Sequence[str]) -> Options:
    """Check the options, and read `data`, `examples` and `pinned` into rows."""
    refuse_unknown("option", given, NAMES)
    options = Options(**{name: value for name, value in given.items() if value is not None})
    _check_types(options)
    laws = law_names if given.get("laws") is None else _listed(options.laws)
    if not laws:
        raise UsageError("laws is empty, so nothing would be checked. Leave it out to run all.")
    refuse_unknown("law", [*laws, *options.skip, *options.xfail], law_names)
    if both := sorted(set(options.skip) & set(options.xfail)):
        raise UsageError(f"{both[0]} is in both skip and xfail. Keep one.")
    options = replace(
        options,
        laws=[name for name in law_names if name in laws],
        forms=_listed(options.forms),
        examples=[_example(pair, options.session) for pair in options.examples],
        pinned=[_pinned(rows, options.session) for rows in options.pinned],
    )
    if options.rows is not None:
        if options.data is not None:
            raise UsageError("Give rows (a strategy) or data (real rows), not both.")
        _require_strategy(options.rows)
        return options
    if options.data is None and not options.typed_rows:
        raise UsageError("Give rows=, a Hypothesis strategy for one row, or data=, real rows.")
    data = options.typed_rows if options.data is None else options.data
    return replace(options, data=read_rows(data, options.session))


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def _require_strategy(rows: Any) -> None:
    if is_a(rows, "hypothesis.strategies", "SearchStrategy"):
        return
    if isinstance(rows, type):
        what, advice = f"the class {rows.__name__}", f"Say rows=st.from_type({rows.__name__})."
    elif callable(rows):
        what, advice = "a function", "Call it, as in rows=st.integers()."
    else:
        what, advice = f"a {type(rows).__name__}", "Pass real rows as data=."
    raise UsageError(f"rows must be a Hypothesis strategy, not {what}. {advice}")


def _check_types(options: Options) -> None:
    def functions(value: Any) -> bool:
        return all(map(callable, value.values() if isinstance(value, Mapping) else [value]))

    def reasons(value: Any) -> bool:
        return isinstance(value, Mapping) and all(isinstance(why, str) for why in value.values())

    def a(kind: Any) -> Callable[[Any], bool]:
        return lambda value: isinstance(value, kind)

    expectations: list[tuple[str, Any, str]] = [
        ("unique_by", callable, "a function from a row to its key"),
        ("batch", callable, "a function from a list of rows to a batch"),
        ("compare", functions, "a function (a, b) -> bool, or a dict of them by field"),
        ("valid", functions, "a function (rows, output) -> bool, or a dict of them by field"),
        ("contract", a(Contract), "a Contract(...)"),
        ("ordered", a(bool), "True or False"),
        ("name", a(str), "text"),
        ("seed", a(int), "an integer"),
        ("seconds", lambda x: a(int | float)(x) and 0 < x < math.inf, "a positive number"),
        ("settings", lambda x: is_a(x, "hypothesis", "settings"), "a hypothesis.settings(...)"),
        ("examples", a(Iterable), "a list of (rows, expected)"),
        ("pinned", a(Iterable), "a list of lists of rows"),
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

    return [] if _is_empty(rows) else list(read_rows(rows, session)), expected


def _pinned(rows: Any, session: Any) -> list[Any]:
    if isinstance(rows, str | bytes) or not isinstance(rows, Iterable) or _is_empty(rows):
        raise UsageError(
            f"Each of pinned must be a list of rows, not {brief(rows)}. Say pinned=[[row, row]]."
        )
    return list(read_rows(rows, session))


def _is_empty(rows: Any) -> bool:
    return isinstance(rows, Collection) and not len(rows)
