"""Any value as strict JSON."""

import base64
import math
from typing import Any

import numpy as np

from combiner_check.errors import summary
from combiner_check.plan.tree import Plan
from combiner_check.values.level import Visits
from combiner_check.values.text import MOST_BITS, is_record, safe_repr
from combiner_check.values.walk import attributes, plain

# `json` recurses, so a long linked list is cut here.
_MOST_LEVELS = 32
_CUT = {"$repr": "..."}


def jsonable(value: Any) -> Any:
    """JSON for any value. What JSON lacks becomes an object with one key that starts with $."""
    return _jsonable(value, Visits(), 0)


def _jsonable(value: Any, visits: Visits, depth: int) -> Any:
    def each(items: Any) -> list[Any]:
        return [_jsonable(item, visits, depth + 1) for item in items]

    if isinstance(value, Plan):
        inputs = [jsonable(child) for child in value.inputs]
        return {"step": value.step, "rows": each(value.rows), "way": value.way, "inputs": inputs}
    if isinstance(value, BaseException):
        return {"$error": summary(value)}
    body = plain(value)
    if is_record(body):
        body = attributes(body)
    if not isinstance(body, dict | list | tuple | set | frozenset | np.ndarray):
        return _scalar(body)
    if depth > _MOST_LEVELS or not visits.enter(id(value), value):
        return dict(_CUT)
    found: Any
    if isinstance(body, set | frozenset):
        found = {"$set": sorted(each(body), key=repr)}
    elif not isinstance(body, dict):
        found = each(body)
    elif all(isinstance(key, str) and not key.startswith("$") for key in body):
        found = dict(zip(body, each(body.values()), strict=True))
    else:
        found = {"$pairs": each(body.items())}
    visits.leave(id(value))
    return found


def _scalar(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        # A long double may hold more digits, or a larger number, than JSON's readers do.
        fits = math.isfinite(value) and float(value) == value
        return float(value) if fits else {"$float": str(value)}
    if isinstance(value, int) and value.bit_length() > MOST_BITS:
        return {"$int": hex(value)}
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    return {"$repr": safe_repr(value)}
