"""The numbers in a value, each under the text of its path."""

import itertools
from typing import Any

import numpy as np

from combiner_check.values.exact import NUMBERS, as_number, is_complex, is_time
from combiner_check.values.frames import if_unique
from combiner_check.values.level import Visits, items_of, open_level, python_scalar
from combiner_check.values.objects import ATOMS
from combiner_check.values.text import step_text


def numbers(value: Any, path: str = "", any_kind: bool = False) -> dict[str, Any]:
    """Every real number in a value, by path: `{"['mean'][0]": 1.5}`. With `any_kind`, complex
    numbers too, and times in seconds."""
    found: dict[str, Any] = {}
    visits = Visits()

    def collect(part: Any, path: str) -> None:
        if type(part) is float or type(part) is int or (any_kind and type(part) is complex):
            found[path] = part
            return
        if type(part) in ATOMS or not visits.enter(id(part), part):
            return
        body, named, labels = open_level(part)
        body, labels = python_scalar(body), if_unique(labels)
        if isinstance(body, np.ndarray):
            if body.dtype.kind in ("iufcmM" if any_kind else "iuf"):
                axes = map(range, body.shape) if labels is None else [labels]
                steps = itertools.product([path], *([*map(step_text, axis)] for axis in axes))
                flat = (body if body.dtype.kind in "iu" else as_number(body)).ravel().tolist()
                found.update(zip(map("".join, steps), flat, strict=True))
        elif isinstance(body, NUMBERS) or (any_kind and is_time(body)):
            if not isinstance(body, bool) and (any_kind or not is_complex(body)):
                found[path] = body if type(body) is int else as_number(body)
        else:
            items = items_of(body) if labels is None else zip(labels, body, strict=True)
            for key, item in items or ():
                collect(item, path + step_text(key))
        for name, item in named.items():
            collect(item, f"{path}.{name}")
        visits.leave(id(part))

    collect(value, path)
    visits.forget()
    return found
