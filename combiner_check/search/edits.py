"""Ways to derive one row from another, by editing the choices behind it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations
from random import Random
from typing import Any, NamedTuple

import numpy as np

from combiner_check.search.backend import Blank, Choice, Script

# Hypothesis draws a Decimal as a whole number of hundredths or the like, and a time as its fields.
_DECIMAL_SCALES = (1, 100, 1000)
_SECONDS_IN = (1, 60, 3600, 86400)
_HAIR = 1e-3
# A byte order mark, separators, quotes, line ends, and letters that folding or normalizing changes.
_AWKWARD = "\ufeff,;:|=\t\n\r\0 \"'\\\x85\u2028ßİé\u0301😀"
_LONG_TEXT = 300


class Edit(NamedTuple):
    """Another value for one choice."""

    place: int
    value: Any


def edited(choices: Sequence[Choice], *edits: Edit) -> Script:
    values = [choice.value for choice in choices]
    for place, value in edits:
        values[place] = value
    return Script(values)


def is_numeric(choice: Choice) -> bool:
    return type(choice.value) is int or (
        type(choice.value) is float and math.isfinite(choice.value)
    )


def fitted(choice: Choice, value: Any) -> Any:
    """A number in the choice's own type, within its bounds."""
    low, high = choice.bounds()
    if type(choice.value) is int and type(value) is not int:
        value = round(value) if math.isfinite(value) else choice.value
    elif type(choice.value) is float and type(value) is int:
        value = float(value) if value.bit_length() < 1024 else choice.value
    return min(max(value, low), high)


def shifted(choice: Choice, step: float) -> Any:
    """A large integer must not go through a float on the way."""
    if type(choice.value) is int:
        step = round(step) if math.isfinite(step) else 0
    return fitted(choice, choice.value + step)


def steps_of(place: int, choice: Choice, gap: float) -> Iterator[Edit]:
    """Moved by a gap, both ways. That closes it where the slope is 1, and elsewhere measures it."""
    step = max(abs(gap), type(choice.value) is int)
    return _permitted(place, choice, (shifted(choice, way * step) for way in (1, -1)))


def field_edits(place: int, choice: Choice, other: Choice) -> Iterator[Edit]:
    """Set to another choice of the same row, or moved by it."""
    return constant_edits(place, choice, other.value) if is_numeric(other) else iter(())


def plain_edits(place: int, choice: Choice, random: Random) -> Iterator[Edit]:
    """Redrawn, zeroed, negated, moved a hair, or moved to a bound."""
    yield from (Edit(place, blank) for blank in Blank)
    value = choice.value
    values: list[Any] = []
    if type(value) is bool:
        values = [not value]
    elif type(value) is str:
        values = [value.swapcase(), value + " ", value[:-1], *_awkward_texts(choice)]
    elif is_numeric(choice):
        way = random.choice((1, -1))
        values = [-value, value + 1, value - 1, *choice.bounds()]
        if type(value) is float:
            values += [value + way * _HAIR, math.nextafter(value, way * math.inf), math.nan]
    yield from _permitted(place, choice, values)


def _awkward_texts(choice: Choice) -> Iterator[str]:
    most = min(choice.limits["max_size"], _LONG_TEXT)
    yield ((choice.value or "0") * most)[:most]
    letters = "".join(letter for letter in _AWKWARD if ord(letter) in choice.limits["intervals"])
    for start in range(0, len(letters), most or 1):
        yield letters[start : start + most].ljust(choice.limits["min_size"], letters[0])


def corner(choices: Sequence[Choice], random: Random) -> Script:
    """Most numbers at the same end of their ranges, as on the last day of a year."""
    end = random.randrange(2)
    ends = (choice.bounds()[end] if is_numeric(choice) else Blank.FRESH for choice in choices)
    return Script([each if random.random() < 0.7 else Blank.FRESH for each in ends])


def all_alike(choices: Sequence[Choice], random: Random) -> Script:
    """One choice, copied to all that can take it. If it made a field missing, now all are."""
    value = random.choice(choices).value
    return Script([value if choice.permits(value) else choice.value for choice in choices])


def all_constants(choices: Sequence[Choice], constants: Sequence[Any], random: Random) -> Script:
    """Each choice that can be a constant of the code is one, as in a record of all defaults."""
    fitting = ([x for x in constants if choice.permits(x)] or [Blank.FRESH] for choice in choices)
    return Script(list(map(random.choice, fitting)))


def on_the_day(choices: Sequence[Choice], day: date) -> Iterator[Script]:
    """Hypothesis draws a date as its year, month and day."""
    parts = day.year, day.month, day.day
    for start in range(len(choices) - 2):
        if all(map(Choice.permits, choices[start : start + 3], parts)):
            yield edited(choices, *(Edit(start + n, part) for n, part in enumerate(parts)))


def in_proportion(choices: Sequence[Choice], factor: int) -> Script:
    """Every wide number scaled alike, so that their ratios stay."""
    return Script(
        [x.value * factor if is_numeric(x) and not x.is_narrow else x.value for x in choices]
    )


def mirrors(choices: Sequence[Choice]) -> Iterator[Script]:
    """Two choices swapped, as in a move and its reverse."""
    for (i, a), (j, b) in combinations(enumerate(choices), 2):
        if a.value != b.value and a.limits == b.limits:
            yield edited(choices, Edit(i, b.value), Edit(j, a.value))


def constant_edits(place: int, choice: Choice, constant: Any) -> Iterator[Edit]:
    """Set to a constant of the code, or moved by it."""
    value = choice.value
    if type(constant) is bytes and type(value) is int:  # a number's own bytes may hold a delimiter
        numbers = (int.from_bytes(constant), int.from_bytes(constant, "little"))
        yield from _permitted(place, choice, numbers)
    elif type(constant) in (str, bytes):
        longer = [constant + value, value + constant] if type(value) is type(constant) else []
        yield from _permitted(place, choice, [constant, *longer])
    elif is_numeric(choice):
        for number in _as_numbers(constant):
            if type(value) is float or number == int(number):
                number = fitted(Choice(value, {}), number)
                yield from _permitted(place, choice, [number, value + number, value - number])


def operand_edits(place: int, choice: Choice, left: Any, right: Any) -> Iterator[Edit]:
    """If the choice is one operand of a comparison: the other, and the values on each side."""
    for own, other in ((left, right), (right, left)):
        other = other.item() if isinstance(other, np.generic) else other
        if type(own) is str:
            # Text may also have been picked from a list, by its place there.
            low, high = choice.bounds() if choice.is_narrow else (0, -1)
            yield from _permitted(place, choice, [other, *range(int(low), int(high) + 1)])
        elif type(choice.value) is str and type(other) is int and len(choice.value) == own:
            text = (choice.value or "0") * (other + 1) if other < _LONG_TEXT else ""
            yield from _permitted(place, choice, [text[: other + step] for step in (0, 1, -1)])
        elif is_numeric(choice) and isinstance(other, int | float) and choice.value == own:
            values = (fitted(choice, other + step) for step in (0, 1, -1))
            yield from _permitted(place, choice, values)


def _as_numbers(constant: Any) -> list[float]:
    if isinstance(constant, timedelta):
        return [constant.total_seconds() / unit for unit in (*_SECONDS_IN, 1e-6)]
    if isinstance(constant, date):
        return []
    if isinstance(constant, Decimal):
        return (
            [float(constant * scale) for scale in _DECIMAL_SCALES] if constant.is_finite() else []
        )
    return [constant] if type(constant) is int or math.isfinite(constant) else []


def _permitted(place: int, choice: Choice, values: Iterable[Any]) -> Iterator[Edit]:
    fresh = (value for value in dict.fromkeys(values) if value != choice.value)
    return (Edit(place, value) for value in fresh if choice.permits(value))
