"""Watching the combiner's own code: the branches that it takes, and what it compares.

For the length of the search, each function's bytecode is swapped for a copy that stores what it
does in a dict. That needs no source text and no trace function, so it works in a notebook, and
leaves coverage.py and debuggers alone.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np
from bytecode import BinaryOp, Bytecode, Instr, Label
from bytecode.instr import InstrLocation

from combiner_check.values.functions import LOADS_A_CONSTANT

# Some instructions must follow one another directly. It is safe to add code before these.
_SAFE_BEFORE = ("LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF", *LOADS_A_CONSTANT)
# A remainder wraps where its operands are equal, so it counts as a comparison.
_WRAPS = [("BINARY_OP", BinaryOp.REMAINDER), ("BINARY_OP", BinaryOp.INPLACE_REMAINDER)]
_NUMBERS: Any = (int, float, Decimal, Fraction, np.integer, np.floating)
_TIMES: Any = (datetime, date, timedelta)
# Of two tuples, this many items are looked at.
_MOST_ITEMS = 6

Site = tuple[int, int]
"""A comparison in the code, and which item it is of the tuples that it compares."""


class Near(NamedTuple):
    """Two operands that are not equal. Of times, the distance is in seconds."""

    distance: float
    left: Any
    right: Any


class Seen(NamedTuple):
    """What the code did on one case."""

    # Whether it took a branch, or a comparison had an outcome, for the first time.
    is_new: bool
    branches: frozenset[int]
    equal: set[Site]
    nearest: dict[Site, Near]


class _Sink(dict[int, Any]):
    """A constant of the watched code, so it must hash, and survive the pickling of a lambda."""

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __reduce__(self) -> Any:
        return _Sink, ()


class _Listening(_Sink):
    watch: Watch

    def __setitem__(self, site: int, operands: tuple[Any, Any]) -> None:
        self.watch.compared(site, *operands)


class Watch:
    def __init__(self, functions: Sequence[FunctionType]) -> None:
        self._branches, self._comparisons = _Sink(), _Sink()
        self._comparisons.watch = self  # type: ignore[attr-defined]
        # For each branch: its function's code, and its line.
        self._lines: list[tuple[CodeType, int]] = []
        self._sites = 0
        self._copies = {function: self._watched(function.__code__) for function in functions}
        self._outcomes: set[tuple[Site, int]] = set()
        self._equal: set[Site] = set()
        self._nearest: dict[Site, Near] = {}
        self._news = 0
        # The branches that have been taken.
        self.reached: set[int] = set()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        originals = {function: function.__code__ for function in self._copies}
        try:
            for function, code in self._copies.items():
                function.__code__ = code
            yield
        finally:
            for function, code in originals.items():
                function.__code__ = code

    def listen(self, to_comparisons: bool) -> None:
        """Looking at each comparison is too slow for a large case."""
        self._comparisons.__class__ = _Listening if to_comparisons else _Sink

    def take(self) -> Seen:
        """What has happened since the last call."""
        branches = frozenset(self._branches)
        self._branches.clear()
        self.reached |= branches
        news = len(self.reached) + len(self._outcomes)
        seen = Seen(news > self._news, branches, self._equal, self._nearest)
        self._news, self._equal, self._nearest = news, set(), {}
        return seen

    def is_one_sided(self, site: Site) -> bool:
        return not self._outcomes >= {(site, -1), (site, 1)}

    def unreached(self) -> list[tuple[str, int]]:
        """The lines that never ran, in the functions that did."""
        reached = {self._lines[branch] for branch in (*self.reached, *self._branches)}
        entered = {code for code, _ in reached}
        places = {(code.co_filename, line) for code, line in reached}
        missed = {(code.co_filename, line) for code, line in self._lines if code in entered}
        return sorted(missed - places)

    def compared(self, number: int, left: Any, right: Any) -> None:
        both_tuples = type(left) is tuple and type(right) is tuple
        pairs = zip(left[:_MOST_ITEMS], right, strict=False) if both_tuples else [(left, right)]
        for item, (a, b) in enumerate(pairs):
            near, site = _near(a, b), (number, item)
            if near is None:
                return
            self._outcomes.add((site, (near.distance > 0) - (near.distance < 0)))
            if near.distance:
                if abs(near.distance) <= abs(self._nearest.get(site, near).distance):
                    self._nearest[site] = near
                return
            self._equal.add(site)

    def _watched(self, code: CodeType) -> CodeType:
        try:
            return self._rewritten(code)
        except Exception:  # `bytecode` lags behind Python, as with the t-strings of 3.14
            return code

    def _rewritten(self, code: CodeType) -> CodeType:
        program = Bytecode.from_code(code)
        new: list[Any] = []
        starts_a_branch, last_line = True, None
        for step in program:
            if isinstance(step, Label):
                starts_a_branch = True
            elif isinstance(step, Instr):
                line = step.lineno if isinstance(step.lineno, int) else None
                # `bytecode` writes a column past 127 wrongly, and a tracer then corrupts memory.
                step.location = InstrLocation(line, line, None, None)
                if step.name == "LOAD_CONST" and isinstance(step.arg, CodeType):
                    step.arg = self._watched(step.arg)
                is_new = starts_a_branch or line != last_line
                if is_new and line is not None and step.name.startswith(_SAFE_BEFORE):
                    new += _store(step, [("LOAD_CONST", None)], self._branches, len(self._lines))
                    self._lines.append((code, line))
                    starts_a_branch, last_line = False, line
                if step.name == "COMPARE_OP" or (step.name, step.arg) in _WRAPS:
                    operands = [("COPY", 2), ("COPY", 2), ("BUILD_TUPLE", 2)]
                    new += _store(step, operands, self._comparisons, self._sites)
                    self._sites += 1
                starts_a_branch = starts_a_branch or step.is_cond_jump()
            new.append(step)
        program[:] = new
        watched: CodeType = program.to_code()
        return watched


def _store(at: Instr, value: Sequence[tuple[str, Any]], sink: _Sink, key: int) -> list[Instr]:
    """The instructions for `sink[key] = value`, which are the same in every version of Python."""
    steps: list[Any] = [*value, ("LOAD_CONST", sink), ("LOAD_CONST", key), ("STORE_SUBSCR",)]
    return [Instr(*step, location=at.location) for step in steps]


def _near(left: Any, right: Any) -> Near | None:
    """How far apart two operands are. Of an array, the nearest element counts."""
    try:
        if type(left) is type(right) is int:
            distance = float(left - right)
        elif isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
            exact = type(left) is type(right) and not isinstance(left, np.generic)
            distance = float(left - right) if exact else float(left) - float(right)
        elif type(left) is type(right) is str:
            return Near(0.0 if left == right else math.inf, left, right)
        elif isinstance(left, _TIMES) and type(left) is type(right):
            distance = (left - right).total_seconds()
        elif type(left) is np.ndarray and left.dtype.kind in "iuf" and isinstance(right, _NUMBERS):
            return _near(left.flat[np.nanargmin(abs(left.astype(float) - right))], right)
        else:
            return None
    except ArithmeticError, TypeError, ValueError:  # the combiner's own comparison comes next
        return None
    return Near(distance, left, right) if math.isfinite(distance) else None
