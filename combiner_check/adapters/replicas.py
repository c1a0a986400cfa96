"""Keras metrics without the cost of Keras: making one takes milliseconds, and so does each call.

A metric whose whole state is in its variables needs no object of its own. Its values are kept
here, loaded into a spare object for each call, and a call that was made before is not made again.
A metric that changes anything besides its variables keeps its object, so no fault is hidden.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from combiner_check.values.walk import ATOMS, identity, snapshot

_MOST_REMEMBERED_BYTES = 32 * 2**20


def loaded(metric: Any, values: list[Any], sample: Any) -> Any:
    if len(metric.variables) < len(values):  # it makes its variables at the first update
        metric.update_state(*sample[0], **sample[1])
    for variable, value in zip(metric.variables, values, strict=True):
        variable.assign(value)
    return metric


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
    def __init__(self, factory: Callable[[], Any], sample: Any) -> None:
        self.factory, self.sample = factory, sample
        first, second = factory(), factory()
        self.initial = [variable.numpy() for variable in first.variables]
        self.reusable = not set(map(id, first.variables)) & set(map(id, second.variables))
        # By number of variables, since some metrics make more at their first update.
        self.spares: defaultdict[int, list[Any]] = defaultdict(list)
        self.spares[len(self.initial)] = [first, second]
        self.remembered: dict[Any, tuple[list[Any], Any]] = {}
        self.room = _MOST_REMEMBERED_BYTES

    def new(self) -> Replica:
        return self.holding(self.initial) if self.reusable else Replica([], self.factory())

    def holding(self, values: list[Any]) -> Replica:
        spares = self.spares[len(values)]
        if not spares:
            spares.append(loaded(self.factory(), values, self.sample))
        pairs = zip(values, spares[0].variables, strict=True)
        return Replica([_Variable(value, variable.aggregation) for value, variable in pairs])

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
                self.spares[len(values)].append(spare)
        if key and replicas[0].metric is None and self.room > 0:
            self.remembered[key] = (replicas[0].values(), result)
            self.room -= 2 * sum(getattr(value, "nbytes", 8) for value in replicas[0].values())
        return result

    def _lend(self, replica: Replica) -> Any:
        values = replica.values()
        spares = self.spares[len(values)]
        replica.metric = loaded(spares.pop() if spares else self.factory(), values, self.sample)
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
