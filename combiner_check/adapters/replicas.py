"""Keras metrics without the cost of Keras: making one takes milliseconds, and so does each call.

A metric whose whole state is in its variables needs no object of its own. Its values are kept
here, loaded into a spare object for each call, and a call that was made before is not made again.
A metric that changes anything besides its variables keeps its object, so no fault is hidden.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..values import ATOMS, identity, snapshot

_MOST_REMEMBERED_BYTES = 32 * 2**20


@dataclass
class _Variable:
    """Stands in for a Keras variable."""

    value: Any
    aggregation: Any

    def numpy(self) -> Any:
        return self.value

    def assign(self, value: Any) -> None:
        self.value = value


class Replica:
    def __init__(self, variables: list[Any], metric: Any = None) -> None:
        self._variables, self.metric = variables, metric

    @property
    def variables(self) -> list[Any]:
        return self._variables if self.metric is None else list(self.metric.variables)

    def values(self) -> list[Any]:
        return [variable.numpy() for variable in self.variables]


class Replicas:
    def __init__(self, factory: Callable[[], Any]) -> None:
        self.factory = factory
        self.spares = [factory(), factory()]
        first, second = (metric.variables for metric in self.spares)
        self.initial = [(variable.numpy(), variable.aggregation) for variable in first]
        self.reusable = bool(first) and not set(map(id, first)) & set(map(id, second))
        self.remembered: dict[Any, tuple[list[Any], Any]] = {}
        self.room = _MOST_REMEMBERED_BYTES

    def new(self) -> Replica:
        if self.reusable:
            return Replica([_Variable(*each) for each in self.initial])
        return Replica([], self.factory())

    def call(self, function: Callable[..., Any], replicas: list[Replica], key: Any = None) -> Any:
        """Call `function` with a live metric for each replica. `key` names a call on one replica,
        if its result may be remembered."""
        borrowers = [replica for replica in replicas if replica.metric is None]
        key = key and borrowers and (key, identity(replicas[0].values()))
        if key and key in self.remembered:
            values, result = self.remembered[key]
            _assign(replicas[0], values)
            return result
        marks = [_fingerprint(self._lend(replica)) for replica in borrowers]
        result = snapshot(function(*(replica.metric for replica in replicas)))
        for replica, mark in zip(borrowers, marks, strict=True):
            if _fingerprint(replica.metric) == mark:
                values, spare, replica.metric = replica.values(), replica.metric, None
                _assign(replica, values)
                self.spares.append(spare)
        if key and replicas[0].metric is None and self.room > 0:
            self.remembered[key] = (replicas[0].values(), result)
            self.room -= 2 * sum(getattr(value, "nbytes", 8) for value in replicas[0].values())
        return result

    def _lend(self, replica: Replica) -> Any:
        values = replica.values()
        replica.metric = self.spares.pop() if self.spares else self.factory()
        _assign(replica, values)
        return replica.metric


def _assign(replica: Replica, values: list[Any]) -> None:
    for variable, value in zip(replica.variables, values, strict=True):
        variable.assign(value)


def _fingerprint(value: Any, depth: int = 4) -> Any:
    """Changes when any Python attribute of a metric, or of a metric inside it, does."""
    if type(value) in ATOMS or hasattr(value, "__array_interface__"):
        return identity(value)
    if depth and isinstance(value, list | tuple | set):
        return [_fingerprint(item, depth - 1) for item in value]
    fields = vars(value) if hasattr(value, "update_state") else value
    if depth and isinstance(fields, dict):
        return [(key, _fingerprint(item, depth - 1)) for key, item in fields.items()]
    return id(value)
