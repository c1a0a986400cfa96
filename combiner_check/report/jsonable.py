"""Any value as strict JSON."""

from __future__ import annotations

import base64
import math
from typing import Any

import numpy as np

from combiner_check.errors import summary
from combiner_check.plan.tree import Plan
from combiner_check.values.walk import attributes, is_named_tuple, plain


def jsonable(value: Any, depth: int = 0) -> Any:
    """JSON for any value. What JSON lacks becomes an object with one key that starts with $."""

    def each(items: Any) -> list[Any]:
        return [jsonable(item, depth + 1) for item in items]

    if isinstance(value, Plan):
        inputs = [jsonable(child) for child in value.inputs]
        return {"step": value.step, "rows": each(value.rows), "way": value.way, "inputs": inputs}
    if isinstance(value, BaseException):
        return {"$error": summary(value)}
    value = plain(value)
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else {"$float": str(float(value))}
    if isinstance(value, int) and value.bit_length() > 4096:
        return {"$int": hex(value)}
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, bytes | bytearray):
        return {"$bytes": base64.b64encode(value).decode()}
    if depth > 32:
        return {"$repr": "..."}
    if is_named_tuple(value) or hasattr(value, "__dataclass_fields__"):
        value = attributes(value)
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return dict(zip(value, each(value.values()), strict=True))
        return {"$pairs": each(value.items())}
    if isinstance(value, set | frozenset):
        return {"$set": sorted(each(value), key=repr)}
    return each(value) if isinstance(value, list | tuple | np.ndarray) else {"$repr": repr(value)}
