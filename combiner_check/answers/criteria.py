"""What counts as the same answer: the `compare` and `valid` options, applied field by field."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from combiner_check.answers.comparison import Comparison, Rounding, close
from combiner_check.answers.difference import Gap
from combiner_check.errors import UsageError, summary
from combiner_check.values.text import brief
from combiner_check.values.walk import attributes, is_named_tuple, plain, snapshot

Excess = list[tuple[Gap, Any]]
_DEFAULT = close()


class Standard:
    def __init__(self, compare: Any = None, valid: Any = None) -> None:
        self.compare, self.valid = compare, valid
        self.named = [key for rule in (compare, valid) if isinstance(rule, Mapping) for key in rule]

    def rules(self, output: Any, strictly: bool = False) -> Iterator[tuple[str, Any, Any]]:
        """The path, value and rule of each part to compare. What `valid` judges is left out,
        unless `strictly`."""
        by_field = isinstance(self.compare, Mapping)
        if callable(self.valid) and self.compare is None and not strictly:
            return
        if not self.named:
            yield "", output, self.compare or _DEFAULT
            return
        for key, (path, value) in fields_of(output).items():
            if by_field and key in self.compare:
                yield path, value, self.compare[key]
            elif strictly or not (callable(self.valid) or key in (self.valid or ())):
                yield path, value, _DEFAULT if by_field else self.compare or _DEFAULT

    def excess(
        self, actual: Any, expected: Any, rounding: Rounding | None, strictly: bool = False
    ) -> Excess:
        found: Excess = []
        for path, ours, theirs, rule in self._pairs(actual, expected, strictly):
            if isinstance(rule, Comparison):
                beyond = rule.excess(ours, theirs, path, rounding)
                # A tolerance that the user chose is final.
                final = not rule.measures_rounding
                found += [(gap._replace(kind="custom") if final else gap, w) for gap, w in beyond]
            elif not _ask("compare", rule, (ours, theirs), (theirs, theirs)):
                found.append((Gap(path, "custom", ours, theirs), True))
        return found

    def gaps(self, actual: Any, expected: Any) -> list[Gap]:
        """Every difference, however small."""
        pairs = self._pairs(actual, expected, strictly=True)
        return [
            gap
            for path, ours, theirs, rule in pairs
            for gap in (rule if isinstance(rule, Comparison) else _DEFAULT).gaps(ours, theirs, path)
        ]

    def _pairs(self, actual: Any, expected: Any, strictly: bool) -> list[tuple[str, Any, Any, Any]]:
        if not self.named:
            return [("", actual, expected, rule) for _, _, rule in self.rules(expected, strictly)]
        ours, theirs = fields_of(actual), fields_of(expected)
        if ours.keys() != theirs.keys() or not theirs:
            return [("", actual, expected, _DEFAULT)]
        keys = {path: key for key, (path, _) in theirs.items()}
        return [
            (path, ours[keys[path]][1], value, rule)
            for path, value, rule in self.rules(expected, strictly)
        ]

    def miss(self, rows: Sequence[Any], output: Any, trusted: Any) -> tuple[str, Any] | None:
        """The path and rule of the first part that `valid` rejects. If `valid` raises on the
        `trusted` answer as well, then it is `valid` that is broken."""
        if callable(self.valid):
            fine = _ask("valid", self.valid, (rows, output), (rows, trusted))
            return None if fine else ("", self.valid)
        ours, theirs = fields_of(output), fields_of(trusted)
        for key, rule in self.valid.items():
            if key in theirs:
                path, sure = theirs[key]
                if key not in ours or not _ask("valid", rule, (rows, ours[key][1]), (rows, sure)):
                    return path, rule
        return None

    def require_fields(self, outputs: Sequence[Any]) -> None:
        known = dict.fromkeys(key for output in outputs for key in fields_of(output))
        for key in self.named:
            if key not in known:
                raise UsageError(
                    f"compare or valid names the field {key!r}, but the answer "
                    + (f"has the fields {brief(list(known))}." if known else "has no fields.")
                )


def fields_of(output: Any) -> dict[Any, tuple[str, Any]]:
    """The top-level fields of an answer, each with the Python that gets it."""
    opened = plain(output)
    if isinstance(opened, dict):
        return {key: (f"[{key!r}]", value) for key, value in opened.items()}
    if isinstance(opened, tuple | list) and not is_named_tuple(opened):
        return {place: (f"[{place}]", value) for place, value in enumerate(opened)}
    return {name: (f".{name}", value) for name, value in attributes(opened).items()}


def _ask(option: str, rule: Any, arguments: tuple[Any, Any], sound: tuple[Any, Any]) -> bool:
    try:
        verdict = rule(*map(snapshot, arguments))
    except AssertionError:
        return False
    except UsageError:
        raise
    except Exception:
        try:
            rule(*map(snapshot, sound))
        except Exception as error:
            raise UsageError(f"{option} raised {summary(error)} on {brief(sound[1])}.") from error
        return False
    if verdict is None:
        raise UsageError(f"{option} returned None. It must return True or False.")
    return bool(np.all(plain(verdict)))
