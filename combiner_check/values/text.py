"""Values as short, safe text."""

from __future__ import annotations

from itertools import islice
from typing import Any

import numpy as np

from combiner_check.values.walk import attributes, is_named_tuple, plain

_MOST_ITEMS = 10


def printable(text: str) -> str:
    """Escape whatever a terminal would obey rather than show."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def brief(value: Any, width: int = 120) -> str:
    """One line for a value, with arrays and tensors as lists and long ones abridged."""
    text = printable(_brief(value, 4)).replace("\n", " ")
    return text if len(text) <= width else f"{text[: width - 24]} ... {text[-19:]}"


def _brief(value: Any, depth: int) -> str:
    value = plain(value)
    if isinstance(value, np.generic):
        return str(value)
    if isinstance(value, dict | set | frozenset | list | tuple | np.ndarray) and depth == 0:
        return "..."
    if is_named_tuple(value) or hasattr(value, "__dataclass_fields__"):
        fields = attributes(value)
        inside = ", ".join(f"{name}={_brief(item, depth - 1)}" for name, item in fields.items())
        return f"{type(value).__name__}({inside})"
    if isinstance(value, dict):
        pairs = islice(value.items(), _MOST_ITEMS)
        shown = [f"{_brief(key, depth - 1)}: {_brief(item, depth - 1)}" for key, item in pairs]
        return "{" + _joined(shown, len(value)) + "}"
    if isinstance(value, set | frozenset) and value:
        return "{" + _joined(sorted(_brief(item, depth - 1) for item in value), len(value)) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        inside = _joined([_brief(item, depth - 1) for item in value[:_MOST_ITEMS]], len(value))
        return f"({inside}{',' * (len(value) == 1)})" if isinstance(value, tuple) else f"[{inside}]"
    return repr(value)


def _joined(shown: list[str], count: int) -> str:
    if count > _MOST_ITEMS:
        shown = [*shown[:3], f"... {count:,} in all"]
    return ", ".join(shown)
