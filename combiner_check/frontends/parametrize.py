"""Many combiners by law, as one parametrized pytest function."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from combiner_check.adapters.subject import Subject
from combiner_check.errors import UsageError
from combiner_check.frontends.conclude import place_of_caller
from combiner_check.frontends.shared import Arguments, SharedCheck, chosen_laws


@dataclass(eq=False)
class LawCase:
    """One law on one combiner."""

    name: str
    law: str
    arguments: Arguments
    shared: SharedCheck

    def check(self) -> None:
        __tracebackhide__ = True
        self.shared.conclude(self.law, lambda: self.arguments)

    def __repr__(self) -> str:
        return f"{self.name}-{self.law}"


def parametrize_laws(combiners: Mapping[str, Any] | Iterable[Any], **options: Any) -> Any:
    """Decorate `def test_laws(case): case.check()`, to run it for each combiner and law.

    Give a list of combiners, or a dict of them by name. A pair `(combiner, {options})` has options
    of its own, on top of the shared ones. Test ids are `name-law`.
    """
    import pytest

    named = combiners.items() if isinstance(combiners, Mapping) else [("", c) for c in combiners]
    if not named:
        raise UsageError("parametrize_laws has no combiners, so it would check nothing. Give one.")
    cases = []
    for key, entry in named:
        combiner, own = entry if isinstance(entry, tuple) else (entry, {})
        merged = options | own
        name = str(key or merged.get("name") or _name(combiner))
        shared = SharedCheck(name, place_of_caller(), chosen_laws(merged.get("laws")))
        cases += [LawCase(name, law, (combiner, merged), shared) for law in shared.laws]
    return pytest.mark.parametrize("case", cases, ids=repr)


def _name(combiner: Any) -> str:
    """No default repr: an address would differ between xdist workers."""
    if isinstance(combiner, Subject):
        return combiner.name
    return str(getattr(combiner, "__name__", type(combiner).__name__))
