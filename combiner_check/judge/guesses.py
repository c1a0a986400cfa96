"""Answers that a rule of the user's may accept. If it accepts any, then the rows have an answer."""

import sys
from collections.abc import Iterator
from itertools import islice
from types import FrameType
from typing import Any

from combiner_check.answers.criteria import accepts
from combiner_check.answers.floats import is_number
from combiner_check.judge.trial import has_answer
from combiner_check.values.walk import Path, contents, map_leaves, size

# So many of the values in the rows are tried, and so many of those that the rule works out.
_FROM_ROWS, _FROM_THE_RULE = 8, 40


def guesses(rule: Any, rows: list[Any], other_answers: list[Any]) -> Iterator[Any]:
    """`other_answers` are those of other rows, which at least have the right shape."""
    yield from (*other_answers, *islice(contents(rows), _FROM_ROWS), 0, 1, len(rows))
    # Most rules work out the right answer themselves, and then compare.
    for answer in other_answers[:1]:
        found = (_compared_with(rule, rows, answer), *_worked_out(rule, rows, answer))
        yield from (x for x in found if x is not None and size(x) and has_answer(x))


class _Listener(float):
    """It agrees with any number, so that the rule goes on, and remembers the first."""

    heard: Any = None

    def __eq__(self, other: Any) -> Any:
        if not is_number(other):
            return NotImplemented
        self.heard = other if self.heard is None else self.heard
        return True

    def __sub__(self, other: Any) -> Any:
        return 0.0 if self == other else NotImplemented

    def __deepcopy__(self, memo: Any) -> _Listener:
        return self  # a rule is given copies

    __rsub__, __hash__ = __sub__, float.__hash__


def _compared_with(rule: Any, rows: list[Any], answer: Any) -> Any:
    """The answer, with each number changed to the one that the rule holds it against."""
    listeners: dict[Path, _Listener] = {}

    def listen(path: Path, leaf: Any) -> Any:
        is_plain = isinstance(leaf, int | float)
        return listeners.setdefault(path, _Listener()) if is_plain else leaf

    accepts(rule, rows, map_leaves(answer, listen))
    heard = {path: each.heard for path, each in listeners.items() if each.heard is not None}
    return map_leaves(answer, heard.get)


def _worked_out(rule: Any, rows: list[Any], answer: Any) -> list[Any]:
    """The rule's variables, and what the functions that it calls return."""
    found: list[Any] = []

    def trace(frame: FrameType, event: str, returned: Any) -> Any:
        if _is_ours(frame) or not frame.f_back:
            return None
        is_the_rule = _is_ours(frame.f_back)
        if event == "return":
            found.extend(frame.f_locals.values() if is_the_rule else [returned])
        return trace if is_the_rule or _is_ours(frame.f_back.f_back) else None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        accepts(rule, rows, answer)
    finally:
        sys.settrace(before)
    return found[-_FROM_THE_RULE:]


def _is_ours(frame: FrameType | None) -> bool:
    return bool(frame and frame.f_globals.get("__name__", "").startswith("combiner_check."))
