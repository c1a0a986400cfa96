"""Many combiners by law, as one parametrized pytest function."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

from combiner_check.adapters.subject import Subject
from combiner_check.frontends.check import Audit
from combiner_check.frontends.testcase import conclude
from combiner_check.laws import LAWS
from combiner_check.search.options import refuse_unknown


class _Shared:
    """One combiner's audit, made by whichever of its laws runs first."""

    def __init__(self, combiner: Any, options: dict[str, Any]) -> None:
        self.combiner, self.options = combiner, options
        self.audit: Audit | None = None

    def open(self, stack: contextlib.ExitStack) -> Audit:
        self.audit = self.audit or Audit(self.combiner, self.options, by_law=True)
        return stack.enter_context(self.audit)


class LawCase:
    """One law on one combiner."""

    def __init__(self, shared: _Shared, name: str, law: str) -> None:
        self._shared, self.name, self.law = shared, name, law

    def check(self) -> None:
        __tracebackhide__ = True
        with contextlib.ExitStack() as stack:
            conclude(lambda: self._shared.open(stack), self.law)

    def __repr__(self) -> str:
        return f"{self.name}-{self.law}"


def parametrize_laws(combiners: Mapping[str, Any] | Iterable[Any], **options: Any) -> Any:
    """Decorate `def test_laws(case): case.check()`, to run it for each combiner and law.

    Give a list of combiners, or a dict of them by name. A pair `(combiner, {options})` has options
    of its own, on top of the shared ones. Test ids are `name-law`.
    """
    import pytest

    named = combiners.items() if isinstance(combiners, Mapping) else [("", c) for c in combiners]
    cases = []
    for name, entry in named:
        combiner, own = entry if isinstance(entry, tuple) else (entry, {})
        shared = _Shared(combiner, options | own)
        laws = shared.options.get("laws") or LAWS
        laws = [laws] if isinstance(laws, str) else laws
        refuse_unknown("law", laws, LAWS)
        cases += [LawCase(shared, name or _name(combiner), law) for law in LAWS if law in laws]
    return pytest.mark.parametrize("case", cases, ids=repr)


def _name(combiner: Any) -> str:
    """No default repr: an address would differ between xdist workers."""
    if isinstance(combiner, Subject):
        return combiner.name
    return str(getattr(combiner, "__name__", type(combiner).__name__))
