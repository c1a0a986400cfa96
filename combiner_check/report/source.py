"""Objects as Python source. Code is imported where it can be, so that a mend reaches the script."""

from __future__ import annotations

import ast
import builtins
import collections
import datetime
import decimal
import dis
import fractions
import functools
import inspect
import itertools
import keyword
import math
import os
import sys
import textwrap
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from combiner_check.adapters.wire import is_installed
from combiner_check.answers.difference import Walk, sort_key
from combiner_check.values.walk import is_a, is_named_tuple, plain

_ALIASES = {"numpy": "np", "tensorflow": "tf", "pandas": "pd", "pyarrow": "pa"}
_PUBLIC_MODULES = [
    f"combiner_check.{name}" for name in ("batches", "compare", "data", "valid", "values", "worker")
]
_TAKEN = ("combiner", "expected", "got", "rows", "batch", "kept", "payload", "fn", "row", "valid")


class _NoSource(Exception):
    pass


class Source:
    """Call it with an object for an expression. `preamble` is what those expressions need."""

    def __init__(self) -> None:
        self.paths: dict[str, None] = {}
        self.imports: dict[str, None] = {}
        self.definitions: list[str] = []
        self._bound: dict[str, Any] = dict.fromkeys(_TAKEN, _TAKEN)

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
        return value.item() if isinstance(value, np.floating) else value

    def __call__(self, value: Any) -> str:
        for attempt in (self._literal, self._array, self._code, self._instance):
            before = dict(self.imports), list(self.definitions), dict(self._bound)
            try:
                return attempt(value)
            except _NoSource:
                self.imports, self.definitions, self._bound = before
        try:
            self._reachable(type(value).__module__)
            return f"{self.module('pickle')}.loads({cloudpickle.dumps(value)!r})"
        except Exception:  # a name for the reader to define
            return f"YOUR_{type(value).__name__.upper()}"

    def _literal(self, value: Any) -> str:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if kind is int and value.bit_length() > 4096:
            return hex(value)
        if kind in (type(None), bool, int, float, str, bytes, range):
            return repr(value)
        if kind is complex:
            return f"complex({self(value.real)}, {self(value.imag)})"
        if kind is list:
            return self._list(value)
        if kind is tuple:
            return f"({', '.join(map(self, value))}{',' * (len(value) == 1)})"
        if kind is dict or kind.__name__ == "Record":
            return "{" + ", ".join(f"{self(k)}: {self(v)}" for k, v in value.items()) + "}"
        if kind in (set, frozenset):
            return f"{kind.__name__}({self(sorted(value, key=sort_key))})"
        if kind in (collections.Counter, collections.OrderedDict):
            return f"{self(kind)}({self(dict(value))})"
        if kind in (decimal.Decimal, fractions.Fraction):
            return f"{self(kind)}({str(value)!r})"
        if kind.__module__ == "datetime" and getattr(value, "tzinfo", None) in (None, datetime.UTC):
            self.module("datetime")
            return repr(value)
        if isinstance(value, Enum):
            return f"{self(kind)}({self(value.value)})"
        if is_named_tuple(value):
            return f"{self(kind)}({', '.join(map(self, value))})"
        raise _NoSource

    def _list(self, items: list[Any]) -> str:
        texts = list(map(self, items))
        runs = [(text, len(list(run))) for text, run in itertools.groupby(texts)]
        if len(texts) > 12 and len(runs) <= 4 and not any(text[0] in "[{" for text in texts):
            return " + ".join(f"[{text}]" + f" * {n}" * (n > 1) for text, n in runs)
        return f"[{', '.join(texts)}]"

    def _array(self, value: Any) -> str:
        if isinstance(value, np.dtype):
            return repr(str(value))
        if isinstance(value, np.generic) and value.dtype.kind in "biufcSU":
            return f"{self.module('numpy')}.{type(value).__name__}({self(value.item())})"
        if type(value) is np.ndarray and value.dtype.kind in "biufcO":
            numpy, items = self.module("numpy"), value.tolist()
            dtype = "object" if value.dtype == object else repr(value.dtype.name)
            if not value.size:
                return f"{numpy}.empty({value.shape}, {dtype})"
            if value.dtype == object and value.ndim == 1 and np.ndim(np.array(items[0], object)):
                return f"{numpy}.fromiter({self(items)}, object)"
            usual = value.dtype in (np.float64, np.int64, np.bool_)
            return f"{numpy}.array({self(items)}{'' if usual else f', {dtype}'})"
        if is_a(value, "torch", "Tensor") and not value.is_sparse:
            shape = f".reshape{tuple(value.shape)}" if not value.numel() else ""
            return (
                f"{self.module('torch')}.tensor({self(value.tolist())}, dtype={value.dtype}){shape}"
            )
        if is_a(value, "tensorflow", "Tensor"):
            items = np.asarray(value.numpy()).tolist()
            shape = f", shape={tuple(value.shape)}" if 0 in value.shape else ""
            return (
                f"{self.module('tensorflow')}.constant({self(items)}, {value.dtype.name!r}{shape})"
            )
        if is_a(value, "pandas", "DataFrame"):
            dtypes = {name: str(dtype) for name, dtype in value.dtypes.items()}
            if "category" not in dtypes.values() and value.index.dtype.kind in "iO":
                columns = self({name: column.tolist() for name, column in value.items()})
                frame = f"DataFrame({columns}, index={self(value.index.tolist())})"
                return f"{self.module('pandas')}.{frame}.astype({self(dtypes)})"
        if is_a(value, "pyarrow", "Array") and "<" not in str(value.type):
            items = self(value.to_pylist())
            return f"{self.module('pyarrow')}.array({items}, {str(value.type)!r})"
        raise _NoSource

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
            raise _NoSource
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
            raise _NoSource
        try:
            is_lambda = value.__name__ == "<lambda>"
            text = _lambda_text(value) if is_lambda else self._definition(value)
            names = set(_global_names(compile(text, "", "exec", dont_inherit=True)))
        except (OSError, TypeError, SyntaxError) as error:
            raise _NoSource from error
        new = is_lambda or self._bind(value.__name__, value)
        if new is None:
            raise _NoSource
        scope = {"collections": collections} | _scope(value)
        for name in sorted(names - {value.__name__}) if new else ():
            if name not in scope:
                if not hasattr(builtins, name):
                    raise _NoSource
                continue
            known = self._bound.get(name, scope[name])
            if known is not scope[name]:
                raise _NoSource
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
        if made_by_a_call and not value.__annotations__:
            name = value.__name__
            return f"{name} = {self.module('collections')}.namedtuple({name!r}, {value._fields})"
        return textwrap.dedent(inspect.getsource(value))

    def _instance(self, value: Any) -> str:
        """A call to its constructor, if one can be found that gives the same attributes."""
        kind = type(value)
        if not hasattr(value, "__dict__") or isinstance(value, type | FunctionType):
            raise _NoSource
        state = vars(value)
        try:
            parameters = inspect.signature(kind).parameters.values()
        except ValueError as error:
            raise _NoSource from error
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
            if not any(Walk().gaps(vars(rebuilt), state)):
                return f"{self._code(kind)}({self._arguments([], arguments)})"
        special = ("__new__", "__reduce__", "__reduce_ex__", "__getstate__", "__slots__")
        if any(name in vars(base) for base in kind.__mro__[:-1] for name in special):
            raise _NoSource
        return f"{self.copy_of(_with_attributes)}({self._code(kind)}, {self(dict(state))})"

    def _arguments(self, positional: list[Any], named: dict[str, Any]) -> str:
        if not all(name.isidentifier() and not keyword.iskeyword(name) for name in named):
            raise _NoSource
        return ", ".join([*map(self, positional), *(f"{k}={self(v)}" for k, v in named.items())])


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


def _lambda_text(function: Any) -> str:
    code = function.__code__
    lines, _ = inspect.findsource(code)
    spots = [(line, col) for line, _, col, end in code.co_positions() if col or end]
    candidates = [
        node
        for node in ast.walk(ast.parse("".join(lines)))
        if isinstance(node, ast.Lambda)
        and node.lineno == code.co_firstlineno
        and all(
            (node.lineno, node.col_offset) <= spot <= (node.end_lineno, node.end_col_offset)
            for spot in spots
        )
    ]
    if not candidates or function.__defaults__:
        raise _NoSource
    same_arguments = [n for n in candidates if len(n.args.args) == code.co_argcount]
    return ast.unparse((same_arguments or candidates)[-1])


def _global_names(code: CodeType) -> Iterator[str]:
    steps = list(dis.get_instructions(code))
    own = {step.argval for step in steps if step.opname == "STORE_NAME"}
    own |= {"__annotations__", "__name__"}
    for step in steps:
        if step.opname == "LOAD_GLOBAL" or (step.opname == "LOAD_NAME" and step.argval not in own):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _scope(value: Any) -> dict[str, Any]:
    """The names that a function or class could see where it was defined."""
    members = vars(value).values() if isinstance(value, type) else [value]
    scope = dict(vars(sys.modules.get(value.__module__, builtins)))
    scope |= {base.__name__: base for base in getattr(value, "__bases__", ())}
    for member in members:
        function = getattr(member, "__func__", member)
        if isinstance(function, FunctionType):
            if function.__module__ == value.__module__:
                scope = function.__globals__ | scope
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            scope |= {name: cell.cell_contents for name, cell in cells}
    return scope
