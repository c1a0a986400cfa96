"""What counts as the same answer: the `compare` and `valid` options, applied field by field."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.comparison import Allowance, Comparison, Difference, close
from combiner_check.answers.difference import Gap
from combiner_check.answers.validity import Likely
from combiner_check.errors import UsageError, summary
from combiner_check.values.text import brief
from combiner_check.values.walk import Path, attributes, is_named_tuple, plain, snapshot

_DEFAULT = close()


class Part(NamedTuple):
    """A whole answer or one field of it, with the rule that judges it."""

    # The Python that gets it from the answer, such as "['mean']", and the same as keys.
    path: str
    keys: Path
    rule: Any

    def of(self, answer: Any) -> Any:
        return fields_of(answer)[self.keys[0]][1] if self.keys else answer


class Criteria:
    def __init__(self, compare: Any = None, valid: Any = None) -> None:
        self.compare, self.valid = compare, valid
        self.named = [key for rule in (compare, valid) if isinstance(rule, Mapping) for key in rule]
        # Whether `valid` judges the whole answer, so that no two answers need be the same.
        self.only_valid = callable(valid) and compare is None
        self.are_default = compare is None and valid is None
        self._whole = [Part("", (), _DEFAULT if self.named else compare or _DEFAULT)]

    def parts(self, answer: Any, with_valid: bool = False) -> Iterator[Part]:
        """The parts to compare. Those that `valid` judges are left out, unless `with_valid`."""
        if self.only_valid and not with_valid:
            return
        if not self.named:
            yield from self._whole
            return
        by_field = isinstance(self.compare, Mapping)
        for key, (path, _) in fields_of(answer).items():
            if by_field and key in self.compare:
                yield Part(path, (key,), self.compare[key])
            elif with_valid or not (callable(self.valid) or key in (self.valid or ())):
                yield Part(path, (key,), _DEFAULT if by_field else self.compare or _DEFAULT)

    def differences(
        self, actual: Any, expected: Any, allowance: Allowance, with_valid: bool = False
    ) -> list[Difference]:
        found: list[Difference] = []
        for part in self._shared_parts(actual, expected, with_valid):
            found += _differences(part, part.of(actual), part.of(expected), allowance)
        return found

    def gaps(self, actual: Any, expected: Any) -> list[Gap]:
        """Every gap, however small, and whatever the user's rules would allow."""
        return [
            gap._replace(keys=(*part.keys, *gap.keys))
            for part in self._shared_parts(actual, expected, with_valid=True)
            for gap in (part.rule if isinstance(part.rule, Comparison) else _DEFAULT).gaps(
                part.of(actual), part.of(expected), part.path
            )
        ]

    def _shared_parts(self, actual: Any, expected: Any, with_valid: bool) -> Iterator[Part]:
        if self.named and not _have_the_same_fields(actual, expected):
            return iter(self._whole)
        return self.parts(expected, with_valid)

    def rejected(self, rows: Sequence[Any], answer: Any, trusted: Any) -> Part | None:
        """The first part that `valid` rejects. If `valid` raises on the `trusted` answer as well,
        then it is `valid` that is broken."""
        if callable(self.valid):
            fine = _ask("valid", self.valid, (rows, answer), (rows, trusted))
            return None if fine else Part("", (), self.valid)
        ours, theirs = fields_of(answer), fields_of(trusted)
        # A miss that may be by chance comes last, or it would hide one that cannot be.
        for key, rule in sorted(self.valid.items(), key=lambda item: isinstance(item[1], Likely)):
            if key in theirs:
                path, sure = theirs[key]
                if key not in ours or not _ask("valid", rule, (rows, ours[key][1]), (rows, sure)):
                    return Part(path, (key,), rule)
        return None

    def require_fields(self, answers: Sequence[Any]) -> None:
        known = dict.fromkeys(key for answer in answers for key in fields_of(answer))
        for key in self.named:
            if key not in known:
                raise UsageError(
                    f"compare or valid names the field {key!r}, but the answer "
                    + (f"has the fields {brief(list(known))}." if known else "has no fields.")
                )


def fields_of(answer: Any) -> dict[Any, tuple[str, Any]]:
    """The top-level fields of an answer, each with the Python that gets it."""
    opened = plain(answer)
    if isinstance(opened, dict):
        items = {key: (f"[{key!r}]", value) for key, value in opened.items()}
        extra = attributes(answer) if isinstance(answer, dict) else {}
        return {key: (f".{key}", x) for key, x in extra.items() if key[0] != "_"} | items
    if isinstance(opened, tuple | list) and not is_named_tuple(opened):
        return {place: (f"[{place}]", value) for place, value in enumerate(opened)}
    return {name: (f".{name}", value) for name, value in attributes(opened).items()}


def _have_the_same_fields(a: Any, b: Any) -> bool:
    """Objects of two classes never do, even under the same names."""
    are_objects = not any(isinstance(plain(x), dict | tuple | list) for x in (a, b))
    if are_objects and type(a).__qualname__ != type(b).__qualname__:
        return False
    return fields_of(a).keys() == fields_of(b).keys() != set()


def _differences(part: Part, actual: Any, expected: Any, allowance: Allowance) -> list[Difference]:
    if not isinstance(part.rule, Comparison):
        agree = _ask("compare", part.rule, (actual, expected), (expected, expected))
        return [] if agree else [Difference(Gap(part.path, "value", actual, expected), final=True)]
    if not part.keys:
        return part.rule.differences(actual, expected, "", allowance)

    def from_the_top(gap: Gap) -> Gap:
        return gap._replace(keys=(*part.keys, *gap.keys))

    found = part.rule.differences(actual, expected, part.path, lambda g: allowance(from_the_top(g)))
    return [each._replace(gap=from_the_top(each.gap)) for each in found]


def accepts(rule: Any, rows: list[Any], guess: Any) -> bool:
    """Whether a rule takes something for the answer. It may well raise on a wild guess."""
    try:
        return _ask("valid", rule, (rows, guess), (rows, guess))
    except UsageError:
        return False


def _ask(option: str, rule: Any, arguments: tuple[Any, Any], sound: tuple[Any, Any]) -> bool:
    """A user's rule on copies of `arguments`. It must not raise on `sound`."""
    try:
        said = rule(*map(snapshot, arguments))
    except AssertionError:
        return False
    except UsageError:
        raise
    except Exception, SystemExit:
        try:
            rule(*map(snapshot, sound))
        except (Exception, SystemExit) as error:
            raise UsageError(f"{option} raised {summary(error)} on {brief(sound[1])}.") from error
        return False
    if isinstance(said, bool | np.bool_):
        return bool(said)
    # An array of booleans, as from np.isclose, must be true throughout.
    flags = np.asarray(said) if hasattr(said, "__array__") else None
    if flags is None or flags.dtype != bool:
        raise UsageError(
            f"{option} returned {brief(said)}. It must return True or False: "
            "wrap the result in bool(...) or all(...)."
        )
    return bool(flags.all())
