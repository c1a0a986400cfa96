"""Objects as Python source. Code is imported where it can be, so that a mend reaches the script."""

import __future__

import builtins
import collections
import decimal
import fractions
import functools
import ipaddress
import itertools
import keyword
import math
import os
import pathlib
import re
import sys
import uuid
import zoneinfo
from enum import Enum
from importlib import import_module
from types import FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from combiner_check.adapters.wire import is_installed
from combiner_check.answers.difference import Walk, sort_key
from combiner_check.report.source_arrays import NoSource, array_source
from combiner_check.report.source_code import definition_text, global_names, lambda_text, scope_of
from combiner_check.report.source_frames import frame_source
from combiner_check.rows.tables import Record
from combiner_check.values.functions import signature_of
from combiner_check.values.objects import own_attributes
from combiner_check.values.text import MOST_BITS
from combiner_check.values.walk import ATOMS, is_named_tuple, plain

_ALIASES = {
    "jax.numpy": "jnp",
    "numpy": "np",
    "pandas": "pd",
    "polars": "pl",
    "pyarrow": "pa",
    "tensorflow": "tf",
}
# Each of these is rebuilt by calling it with its own text.
_FROM_TEXT = (
    *(decimal.Decimal, uuid.UUID, zoneinfo.ZoneInfo, pathlib.PurePath),
    *(ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network),
)
# A longer list is written as `[x] * n + ...`, if it is no more than a few such runs.
_SHORT_LIST = 12
_MOST_RUNS = 4
_PUBLIC_MODULES = [
    f"combiner_check.{name}"
    for name in ("batches", "gaps", "compare", "data", "valid", "values", "worker")
]
# The script's own variables.
_TAKEN = ("combiner", "expected", "got", "rows", "batch", "kept", "payload", "fn", "row", "valid")

_NO_ANNOTATIONS = __future__.annotations.compiler_flag


class _Cycle(Exception):
    """The value in `args` holds itself."""


class Source:
    """Call it with an object for an expression. `preamble` is what those expressions need."""

    def __init__(self) -> None:
        self.paths: dict[str, None] = {}
        self.imports: dict[str, None] = {}
        self.definitions: list[str] = []
        self._bound: dict[str, Any] = dict.fromkeys(_TAKEN, _TAKEN)
        self._writing: frozenset[int] = frozenset()

    def preamble(self) -> list[str]:
        paths = [f"sys.path.insert(0, {path!r})" for path in self.paths]
        imports = sorted(self.imports, key=lambda line: (line.startswith("from"), line))
        head = [*(["import sys", "", *paths] if paths else []), *imports, ""]
        return head + [line for text in self.definitions for line in (text, "")]

    def uses(self, name: str) -> bool:
        return name in self._bound

    def module(self, name: str, alias: str | None = None) -> str:
        alias = alias or _ALIASES.get(name, name)
        self.imports[f"import {name}" + (f" as {alias}" if alias != name else "")] = None
        self._bound.setdefault(alias, sys.modules.get(name))
        return alias

    def define(self, stem: str, statements: str) -> str:
        """Name what these statements build, in which a leading `$` stands for the name."""
        statements = sys.intern(statements)  # so that the same statements get the same name
        names = (f"{stem}{number}" for number in itertools.count(1))
        name = next(name for name in names if self._bound.get(name, statements) is statements)
        if self._bind(name, statements):
            self.definitions.append(re.sub(r"(?m)^\$", name, statements))
        return name

    @staticmethod
    def simplified(value: Any) -> Any:
        """A value with plain lists and floats in place of its arrays and tensors."""
        value = plain(value)
        if isinstance(value, np.ndarray):
            return value.tolist()
        if isinstance(value, dict):
            return {Source.simplified(k): Source.simplified(v) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(Source.simplified, value))
        return float(value) if isinstance(value, np.float16 | np.float32 | np.float64) else value

    def __call__(self, value: Any) -> str:
        if type(value) in ATOMS:
            return self._literal(value)
        # No expression can write a cycle, so the value at which one closes is pickled whole.
        if id(value) in self._writing:
            raise _Cycle(value)
        for attempt in (self._literal, self._data, self._code, self._instance):
            before = dict(self.imports), list(self.definitions), dict(self._bound)
            writing = self._writing
            if attempt != self._code:  # functions that call each other are fine
                self._writing = writing | {id(value)}
            try:
                return attempt(value)
            except (NoSource, _Cycle) as error:
                if isinstance(error, _Cycle) and error.args[0] is not value:
                    raise
                self.imports, self.definitions, self._bound = before
            finally:
                self._writing = writing
        try:
            self._reachable(type(value).__module__)
            return f"{self.module('pickle')}.loads({cloudpickle.dumps(value)!r})"
        except Exception:  # a name for the reader to define
            return f"YOUR_{type(value).__name__.upper()}"

    def _literal(self, value: Any) -> str:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if kind is int and value.bit_length() > MOST_BITS:
            return hex(value)
        if kind in (type(None), bool, int, float, str, bytes, range):
            return repr(value)
        if kind is complex:
            return f"complex({self(value.real)}, {self(value.imag)})"
        if kind is list:
            return self._list(value)
        if kind is tuple:
            return f"({', '.join(map(self, value))}{',' * (len(value) == 1)})"
        if kind is dict or kind is Record:
            return "{" + ", ".join(f"{self(k)}: {self(v)}" for k, v in value.items()) + "}"
        if kind in (set, frozenset):
            return f"{kind.__name__}({self(sorted(value, key=sort_key))})"
        if kind in (collections.Counter, collections.OrderedDict):
            return f"{self(kind)}({self(dict(value))})"
        if kind is collections.defaultdict:
            return f"{self(kind)}({self(value.default_factory)}, {self(dict(value))})"
        if kind is collections.deque:
            return f"{self(kind)}({self(list(value))}, {value.maxlen})"
        if kind is bytearray:
            return repr(value)
        if kind is fractions.Fraction:
            return f"{self(kind)}({self(value.numerator)}, {self(value.denominator)})"
        if (
            isinstance(value, _FROM_TEXT)
            and kind.__module__.split(".")[0] in sys.stdlib_module_names
        ):
            return f"{self(kind)}({str(value)!r})"
        if kind.__module__ == "datetime":
            return self._time(value)
        if isinstance(value, Enum):
            return f"{self(kind)}({self(value.value)})"
        if is_named_tuple(value):
            return f"{self(kind)}({', '.join(map(self, value))})"
        raise NoSource

    def _time(self, value: Any) -> str:
        self.module("datetime")
        zone = getattr(value, "tzinfo", None)
        return repr(value) if zone is None else repr(value).replace(repr(zone), self(zone))

    def _list(self, items: list[Any]) -> str:
        texts = list(map(self, items))
        runs = [(text, len(list(run))) for text, run in itertools.groupby(texts)]
        if (
            len(texts) > _SHORT_LIST
            and len(runs) <= _MOST_RUNS
            and not any(text[0] in "[{" for text in texts)
        ):
            return " + ".join(f"[{text}]" + f" * {n}" * (n > 1) for text, n in runs)
        return f"[{', '.join(texts)}]"

    def _data(self, value: Any) -> str:
        try:
            return array_source(value, self)
        except NoSource:
            return frame_source(value, self)

    def _code(self, value: Any) -> str:
        if isinstance(value, ModuleType):
            self._reachable(value.__name__)
            return self.module(value.__name__)
        if isinstance(value, MethodType):
            return f"{self(value.__self__)}.{value.__name__}"
        if isinstance(value, functools.partial):
            arguments = self._arguments([value.func, *value.args], value.keywords)
            return f"{self.module('functools')}.partial({arguments})"
        name = getattr(value, "__qualname__", getattr(value, "__name__", None))
        if not isinstance(name, str) or not callable(value):
            raise NoSource
        owner = getattr(value, "__objclass__", value)
        home = _public_home(getattr(owner, "__module__", None) or "", name, value)
        if home == "builtins":
            return name
        # An adapter's helpers are copied, so that a script leans on no private name.
        if home and not home.startswith("combiner_check.adapters") and self._reachable(home):
            top = name.partition(".")[0]
            if self._bind(top, getattr(sys.modules[home], top)) is None:
                return f"{self.module(home)}.{name}"
            self.imports[f"from {home} import {top}"] = None
            return name
        return self.copy_of(value)

    def _reachable(self, module: str) -> bool:
        """Make a module importable by the script, if it can be."""
        file = getattr(sys.modules.get(module), "__file__", None)
        if module == "__main__":
            return False
        if file is None or is_installed(file):
            return file is not None or module in sys.stdlib_module_names or "." in module
        root = os.path.splitext(os.path.abspath(file))[0].removesuffix(f"{os.sep}__init__")
        if not root.endswith(os.sep + (relative := module.replace(".", os.sep))):
            return False
        self.paths[root[: -len(relative) - 1] or os.sep] = None
        return True

    def _bind(self, name: str, value: Any) -> bool | None:
        """True if the name is new, False if it already means this, None if it is taken."""
        if name in self._bound:
            return False if self._bound[name] is value else None
        self._bound[name] = value
        return True

    def copy_of(self, value: Any) -> str:
        """Copy out a function or class that cannot be imported, with whatever it refers to."""
        if not isinstance(value, type | FunctionType):
            raise NoSource
        try:
            is_lambda = value.__name__ == "<lambda>"
            text = lambda_text(value) if is_lambda else self._definition(value)
            names = set(global_names(compile(text, "", "exec", dont_inherit=True)))
            # An annotation is not run, so it may name what is imported only for a type checker.
            needed = set(
                global_names(compile(text, "", "exec", _NO_ANNOTATIONS, dont_inherit=True))
            )
        except (OSError, TypeError, SyntaxError) as error:
            raise NoSource from error
        new = is_lambda or self._bind(value.__name__, value)
        if new is None:
            raise NoSource
        scope = {"collections": collections} | scope_of(value)
        for name in sorted(names - {value.__name__}) if new else ():
            if name not in scope:
                if name in needed and not hasattr(builtins, name):
                    raise NoSource
                continue
            known = self._bound.get(name, scope[name])
            if known is not scope[name]:
                raise NoSource
            if isinstance(scope[name], ModuleType):
                self._reachable(scope[name].__name__)
                self.module(scope[name].__name__, name)
            elif name not in self._bound and (expression := self(scope[name])) != name:
                self._bound[name] = scope[name]
                self.definitions.append(f"{name} = {expression}")
        if is_lambda:
            return f"({text})"
        if new:
            self.definitions.append(text.rstrip())
        return str(value.__name__)

    def _definition(self, value: Any) -> str:
        made_by_a_call = getattr(value, "__bases__", ()) == (tuple,) and hasattr(value, "_fields")
        if made_by_a_call and not value.__annotate__:
            name = value.__name__
            return f"{name} = {self.module('collections')}.namedtuple({name!r}, {value._fields})"
        return definition_text(value)

    def _instance(self, value: Any) -> str:
        """A call to its constructor, if one can be found that gives the same attributes."""
        kind = type(value)
        state = _state(value)
        if not (state or hasattr(value, "__dict__")) or isinstance(value, type | FunctionType):
            raise NoSource
        try:
            parameters = signature_of(kind).parameters.values()
        except ValueError as error:
            raise NoSource from error
        found = {
            p.name: state[key]
            for p in parameters
            for key in (f"_{p.name}", p.name)
            if key in state and state[key] is not p.default
        }
        for arguments in ({}, found):
            try:
                rebuilt = kind(**arguments)
            except Exception:
                continue
            if not any(Walk().gaps([_state(rebuilt), rebuilt], [state, value])):
                return f"{self._code(kind)}({self._arguments([], arguments)})"
        special = ("__new__", "__reduce__", "__reduce_ex__", "__getstate__", "__slots__")
        if any(name in vars(base) for base in kind.__mro__[:-1] for name in special):
            raise NoSource
        return f"{self.copy_of(_with_attributes)}({self._code(kind)}, {self(dict(state))})"

    def _arguments(self, positional: list[Any], named: dict[str, Any]) -> str:
        if not all(name.isidentifier() and not keyword.iskeyword(name) for name in named):
            raise NoSource
        return ", ".join([*map(self, positional), *(f"{k}={self(v)}" for k, v in named.items())])


def _state(value: Any) -> dict[str, Any]:
    """Every attribute, even those that are no part of an answer."""
    return own_attributes(value) | dict(getattr(value, "__dict__", {}))


def _with_attributes(kind: type, attributes: dict[str, Any]) -> Any:
    made: Any = object.__new__(kind)
    vars(made).update(attributes)
    return made


def _public_home(module: str, name: str, value: Any) -> str | None:
    """The shortest module path from which `name` is this very object."""
    parts = module.split(".")
    homes = [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
    # Keras defines in `keras.src.metrics...` what it offers in `keras.metrics`.
    homes = [*(home.replace(".src", "") for home in homes), module.lstrip("_"), module]
    if parts[0] == "combiner_check":
        homes = [*(import_module(public).__name__ for public in _PUBLIC_MODULES), *homes]
    for home in homes:
        found: Any = sys.modules.get(home)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is value:
            return home
    return None
