"""Values as short, safe text."""

import dataclasses
from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from combiner_check.values.frames import is_frame
from combiner_check.values.keys import identity
from combiner_check.values.level import NOTHING, open_level, python_scalar
from combiner_check.values.objects import Attribute, attributes, is_named_tuple, shows_an_address
from combiner_check.values.tensors import dtype_name

# Python refuses to write an integer of over 4,300 digits, and can be set to stop at 640.
MOST_BITS = 2048

# These fit a value on one line of a terminal, and a table on half of its screen.
_MOST_ITEMS = 10
_ITEMS_IF_ABRIDGED = 3
_MOST_LEVELS = 4
_END_KEPT = 19
_TABLE_ROWS = 12
_TABLE_WIDTH = 100
_SAME_CELL_WIDTH = 32


def printable(text: str) -> str:
    """Escape whatever a terminal would obey rather than show."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def safe_repr(value: Any) -> str:
    """`repr`, for values on which that raises too."""
    if isinstance(value, int) and value.bit_length() > MOST_BITS:
        digits = str(Decimal(value))
        return f"{digits[:_END_KEPT]}...{digits[-_END_KEPT:]} ({len(digits.lstrip('-')):,} digits)"
    if type(value) is Fraction:
        return f"Fraction({safe_repr(value.numerator)}, {safe_repr(value.denominator)})"
    try:
        return repr(value)
    except Exception:
        return f"<a {type(value).__name__}>"


def is_record(value: Any) -> bool:
    """Whether its fields show a value better than its repr, which may be only an address."""
    if is_named_tuple(value):
        return True
    plain_repr = dataclasses.is_dataclass(value) or shows_an_address(value)
    return plain_repr and open_level(value).body is NOTHING


def step_text(key: Hashable) -> str:
    """One step of a path as Python would write it: `.count` or `['mean']`."""
    if isinstance(key, Attribute):
        return f".{key}"
    return f"[{safe_repr(float(key) if isinstance(key, np.float64) else python_scalar(key))}]"


def brief(value: Any, width: int = 120) -> str:
    """One line for a value, with long parts abridged.

    Arrays and tensors are lists, after their shape and dtype where the list would not show them.
    """
    text = _one_line(value)
    if len(text) <= width:
        return text
    body, end = open_level(value).body, text[-_END_KEPT:]
    if isinstance(body, np.ndarray) and not text.startswith("<"):
        text = _with_shape(value, body, text)
    elif is_frame(value):
        end += f" ({_counted(len(value), 'row')})"
    elif isinstance(body, list | set):
        end += f" ({_counted(len(body), 'item')})"
    end = f" ... {end}"
    return text[: max(width - len(end), _END_KEPT)] + end


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _one_line(value: Any) -> str:
    return printable(_text(value, _MOST_LEVELS)).replace("\n", " ")


def _text(value: Any, depth: int) -> str:
    body, named, labels = open_level(value)
    if isinstance(body, np.generic):
        return str(body) if body.dtype.kind not in "SU" else repr(body.item())
    if isinstance(body, np.ndarray) and labels is None:
        text = _array_text(body, depth)
        return _with_shape(value, body, text) if body.ndim > 1 or len(body) > _MOST_ITEMS else text
    if is_record(value):
        return _call_text(value, [], attributes(value), depth)
    if body is NOTHING:
        return safe_repr(value)
    if not isinstance(body, dict | set | frozenset | list | tuple | np.ndarray):
        text = safe_repr(body)
    else:
        text = _collection_text(body, labels, depth) if depth else "..."
    return _call_text(value, [text], named, depth) if named else text


def _collection_text(body: Any, labels: Any, depth: int) -> str:
    def texts(items: Iterable[Any]) -> Iterable[str]:
        return (_text(item, depth - 1) for item in items)

    if isinstance(body, dict) or labels is not None:
        keys, items = (body, body.values()) if labels is None else (labels, body)
        return "{" + _joined(map("{}: {}".format, texts(keys), texts(items)), len(body)) + "}"
    if isinstance(body, set | frozenset):
        return "{" + _joined(sorted(texts(body)), len(body)) + "}" if body else repr(body)
    inside = _joined(texts(body), len(body))
    return f"({inside}{',' * (len(body) == 1)})" if isinstance(body, tuple) else f"[{inside}]"


def _call_text(value: Any, first: list[str], named: dict[str, Any], depth: int) -> str:
    if not depth:
        return "..."
    fields = [f"{name}={_text(item, depth - 1)}" for name, item in named.items()]
    return f"{type(value).__name__}({', '.join(first + fields)})"


def _array_text(array: Any, depth: int) -> str:
    if not depth:
        return "..."
    show = _array_text if array.ndim > 1 else _text
    return f"[{_joined((show(item, depth - 1) for item in array), len(array))}]"


def _with_shape(value: Any, array: Any, text: str) -> str:
    return f"<shape {array.shape}, {dtype_name(value) or array.dtype}> {text}"


def _joined(texts: Iterable[str], count: int) -> str:
    if count > _MOST_ITEMS:
        texts = [*islice(texts, _ITEMS_IF_ABRIDGED), f"... {count:,} in all"]
    return ", ".join(texts)


def table(rows: Sequence[Any]) -> list[str] | None:
    """The lines of an aligned table, or None unless the rows are records with the same fields.

    A column that differs between the rows is shown whole. The others are cut short, and if the
    table is still too wide they move to one line below it.
    """
    records = [attributes(row) if is_named_tuple(row) else row for row in rows]
    if not records or not all(
        isinstance(record, Mapping) and record and record.keys() == records[0].keys()
        for record in records
    ):
        return None
    shown = records[:_TABLE_ROWS]
    columns, constant = {}, {}
    for name in records[0]:
        title = printable(name).replace("\n", " ") if isinstance(name, str) else brief(name)
        cells = [record[name] for record in shown]
        if len(shown) > 1 and len({identity(record[name]) for record in records}) == 1:
            constant[name] = f"{title}={(text := brief(cells[0], _SAME_CELL_WIDTH))}"
            columns[name] = _aligned(title, [text] * len(cells), cells)
        else:
            columns[name] = _aligned(title, [*map(_cell_text, cells)], cells)
    below = []
    if len(records) > len(shown):
        below.append(f"... {len(records):,} rows in all")
    too_wide = len("  ".join(column[0] for column in columns.values())) > _TABLE_WIDTH
    if too_wide and 0 < len(constant) < len(columns):
        columns = {name: column for name, column in columns.items() if name not in constant}
        below.append(f"In every row: {_joined(constant.values(), len(constant))}")
    return ["  ".join(line).rstrip() for line in zip(*columns.values(), strict=True)] + below


def _cell_text(cell: Any) -> str:
    is_time = hasattr(cell, "isoformat")
    return str(cell) if is_time else _one_line(cell)


def _aligned(title: str, texts: list[str], cells: list[Any]) -> list[str]:
    width = max(map(len, [title, *texts]))
    numeric = all(cell is None or isinstance(cell, int | float | np.number) for cell in cells)
    return [text.rjust(width) if numeric else text.ljust(width) for text in (title, *texts)]
