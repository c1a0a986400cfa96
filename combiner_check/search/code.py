"""The combiner's own Python code, wherever it is installed, and the constants that it uses."""

import contextlib
import functools
import sys
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from combiner_check.values.functions import loaded_constants
from combiner_check.values.walk import attributes

# Code in these packages is not the combiner's own, and watching it would only cost time.
_LIBRARIES = frozenset(sys.stdlib_module_names) | {
    *("combiner_check", "hypothesis", "pytest", "_pytest", "cloudpickle", "attr", "pydantic"),
    *("numpy", "scipy", "pandas", "polars", "pyarrow", "numba", "sklearn", "sortedcontainers"),
    *("tensorflow", "keras", "tf_keras", "torch", "jax", "flax", "clu", "ignite"),
    *("apache_beam", "torchmetrics", "torcheval", "datafusion", "duckdb", "dask"),
}
_CONSTANT_TYPES = (int, float, str, bytes, Decimal, timedelta, date, datetime)
_COLLECTIONS = (tuple, list, set, frozenset, dict, np.ndarray)
# Anything longer is a table or a message, and no key, limit or pattern.
_MOST_ITEMS, _LONGEST_TEXT = 32, 24
_MOST_FUNCTIONS = 300


class OwnCode:
    """Follows names from the combiner: its methods, what they refer to, and so on."""

    def __init__(self, subject: Any) -> None:
        self.functions: list[FunctionType] = []
        # In the order found, so that a seed repeats.
        self._constants: dict[tuple[type, Any], None] = {}
        # The short lists and texts among the constants, which may be patterns of rows.
        self.sequences: list[Any] = []
        self._seen: dict[int, Any] = {}
        # An adapter's attributes hold the user's objects. Its own settings are no constants.
        self._left: list[Any] = []
        for part in vars(subject).values():
            parts = part.values() if isinstance(part, dict) else [part]
            self._left += [each for each in parts if not isinstance(each, _CONSTANT_TYPES)]
        while self._left and len(self.functions) < _MOST_FUNCTIONS:
            self._visit(self._left.pop(0))

    @property
    def constants(self) -> list[Any]:
        return [value for _, value in self._constants]

    def _visit(self, value: Any) -> None:
        if isinstance(value, np.generic | Enum):
            value = value.value if isinstance(value, Enum) else value.item()
        if type(value) in _CONSTANT_TYPES:
            if not isinstance(value, str | bytes) or len(value) <= _LONGEST_TEXT:
                self._constants[type(value), value if value == value else 0] = None
            return
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        self._left += self._parts(value)

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, _COLLECTIONS):
            items = list(value.flat[: _MOST_ITEMS + 1] if isinstance(value, np.ndarray) else value)
            if len(items) > _MOST_ITEMS:
                return []
            if isinstance(value, tuple | list):
                self.sequences.append(value)
            items = sorted(items, key=repr) if isinstance(value, set | frozenset) else items
            return [*items, *(value.values() if isinstance(value, dict) else ())]
        if isinstance(value, slice):
            return [value.start, value.stop, value.step]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, functools.partial):
            return [value.func, *value.args, *value.keywords.values()]
        if isinstance(value, property | functools.cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, type):
            members = (vars(base) for base in value.__mro__ if _is_own(base.__module__))
            return [x for each in members for n, x in each.items() if callable(x) or n[:2] != "__"]
        if _is_own(type(value).__module__):
            return [type(value), *attributes(value).values()]
        # Such as staticmethod and lru_cache. What a compiler has wrapped must stay as it is.
        is_plain_wrapper = type(value).__module__ in ("builtins", "functools")
        return [getattr(value, "__wrapped__", None)] if is_plain_wrapper else []

    def _function_parts(self, function: FunctionType) -> list[Any]:
        if not _is_own(function.__globals__.get("__name__", "")):
            return [vars(function).get("__wrapped__")]
        codes = list(_with_inner(function.__code__))
        if "__create_fn__" not in function.__code__.co_qualname:  # which a dataclass generates
            self.functions.append(function)
        names = dict.fromkeys(name for code in codes for name in code.co_names)
        found = [function.__globals__[name] for name in names if name in function.__globals__]
        for module in [x for x in found if isinstance(x, ModuleType) and _is_own(x.__name__)]:
            found += [vars(module)[name] for name in names if name in vars(module)]
        constants = [x for code in codes for x in loaded_constants(code)]
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # a variable that has no value yet
                found.append(cell.cell_contents)
        return [*constants, *defaults, *found]


def _is_own(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)
