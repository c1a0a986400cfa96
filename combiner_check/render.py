"""Plans and values as short, safe text."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from .plan import Plan
from .values import attributes, is_named_tuple, plain

_MOST_ITEMS = 10
_LABELS = {
    "ship": "serialize, deserialize",
    "restore": "extract, restore",
    "read": "extract in passing",
    "away": "in another process",
    "hold": "keep this accumulator",
    "back": "go back to the kept accumulator, after",
    "second": "the reference combiner",
}
_LEAVES = {
    "lend": "the batch, after compute",
    "batch": "the batch",
    "example": "your example",
}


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


def draw(plan: Plan, ways: dict[str, Sequence[str]] | None = None) -> list[str]:
    """A plan as a tree. `ways` names the routes that the engine has for a step."""
    lines = [_label(plan, ways or {})]
    branches = [draw(child, ways) for child in plan.inputs]
    if len(branches) > 6:
        branches = [*branches[:3], [f"... {len(branches)} inputs in all"], branches[-1]]
    for branch in branches:
        corner, edge = ("└─ ", "   ") if branch is branches[-1] else ("├─ ", "│  ")
        lines += [corner + branch[0], *(edge + line for line in branch[1:])]
    return lines


def _label(plan: Plan, ways: dict[str, Sequence[str]]) -> str:
    if plan.step == "double":
        return f"merge with its own copy, {plan.way} times over (2**{plan.way} of each row)"
    if plan.step == "away" and plan.inputs[0].step == "read":
        return "the answer in another process"
    label = _LABELS.get(plan.step, plan.step)
    if plan.step in ("compute", "form", "reference", *_LEAVES):
        name = "compute" if plan.step == "form" else _LEAVES.get(plan.step, plan.step)
        label = f"{name}({brief(list(plan.rows), 80)})"
    if plan.step == "form":
        label += f" as forms[{plan.way}]"
    elif plan.way and plan.step in ways:
        label += f" by {ways[plan.step][plan.way]}"
    return f"{label} onto" if plan.step == "compute" and plan.inputs else label
