"""Pickling that also works for classes defined in a function, in `__main__` or in a notebook."""

import io
import os
import pickle
import sys
import threading
from annotationlib import ForwardRef
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle

from combiner_check.errors import HOME, Unsupported

# Classes that pickle cannot find by name go by token. Sending them back by value would work too,
# but loading that replaces the methods of the user's own class with copies.
_CLASSES: WeakValueDictionary[str, type] = WeakValueDictionary()
_LOCKS: dict[type, Any] = {
    type(make()): make for make in (threading.Lock, threading.RLock, threading.local)
}


def _token(value: object) -> str | None:
    if not isinstance(value, type):
        return None
    if value.__module__ != "__main__" and "<locals>" not in value.__qualname__:
        return None
    for token, known in _CLASSES.items():
        if known is value:
            return token
    token = f"{value.__qualname__} {os.getpid()} {id(value)}"
    _CLASSES[token] = value
    return token


def _recall(token: str) -> type:
    if token not in _CLASSES:
        raise Unsupported(f"the class {token.split()[0]} exists in only one of the processes")
    return _CLASSES[token]


class _ByToken(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        token = _token(value)
        return (_recall, (token,)) if token else NotImplemented


def dumps(value: object) -> bytes:
    """Pickle a value for this process, or for the one that its classes came from."""
    stream = io.BytesIO()
    _ByToken(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


loads = pickle.loads


class _ByValue(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.classes: dict[str, object] = {}
        self.files: dict[str, str] = {}

    def reducer_override(self, value: object) -> Any:
        if type(value) in _LOCKS:  # no lock is held across processes, so a new one will do
            return _LOCKS[type(value)], ()
        if token := _token(value):
            self.classes[token] = value
        if isinstance(value, type | FunctionType) and value.__module__ != "__main__":
            file = getattr(sys.modules.get(value.__module__), "__file__", None)
            if file and not is_installed(file):
                self.files[value.__module__] = file
        # An annotation may name what is imported only for a type checker.
        if isinstance(value, ForwardRef):
            return str, (value.__forward_arg__,)
        try:
            return super().reducer_override(value)
        except NameError:
            return super().reducer_override(_without_annotations(value))


def _without_annotations(old: Any) -> Any:
    parts = old.__name__, old.__defaults__, old.__closure__, old.__kwdefaults__
    new = FunctionType(old.__code__, old.__globals__, *parts)
    vars(new).update(vars(old))
    return new


def pack(value: object) -> tuple[bytes, dict[str, str]]:
    """Pickle a value with its code for another process. Also gives the modules that it needs."""
    stream = io.BytesIO()
    pickler = _ByValue(stream)
    pickler.dump(value)
    pickler.dump(dict(pickler.classes))
    return stream.getvalue(), pickler.files


def unpack(payload: bytes) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(payload))
    value = unpickler.load()
    _CLASSES.update(unpickler.load())
    return value


def is_installed(file: str) -> bool:
    """Whether a module's file is part of Python, of an installed package or of this library."""
    homes = (os.path.dirname(os.__file__) + os.sep, HOME)
    return file.startswith(homes) or "site-packages" in file or "dist-packages" in file
