"""Keras metrics without the cost of Keras: making one takes milliseconds, and so does each call.

A metric whose whole state is in its variables needs no object of its own. Its values are kept
here, and loaded into a shared graph or a spare object for each call. A metric that changes
anything besides its variables keeps its object, so no fault is hidden.
"""

import contextlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from combiner_check.adapters.keras_graph import SharedGraph, signature, update_in_graph
from combiner_check.errors import summary
from combiner_check.values.walk import ATOMS, identity, snapshot

# Enough to reach the attributes of a metric that is in a list inside another metric.
_FINGERPRINT_DEPTH = 4
# tf-keras keeps the last answer here, and never reads it back outside a model.
_BOOKKEEPING = "_call_result"


def loaded(metric: Any, values: list[Any], sample: Any = None) -> Any:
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
    """An accumulator: the values of a metric's variables, or else a metric object of its own."""

    def __init__(self, metric: Any = None) -> None:
        self.metric = metric
        self._variables: list[_Variable] = []

    @property
    def variables(self) -> list[Any]:
        return self._variables if self.metric is None else list(self.metric.variables)

    def values(self) -> list[Any]:
        return _values(self)

    def hold(self, values: list[Any], like: Any) -> Replica:
        """Keep only the values, with the aggregations of the metric `like`."""
        pairs = zip(values, like.variables, strict=True)
        self._variables = [_Variable(value, variable.aggregation) for value, variable in pairs]
        self.metric = None
        return self


class Replicas:
    """`sample` is the (args, kwargs) of one update. `autograph` is None where no graph may run."""

    def __init__(self, factory: Callable[[], Any], sample: Any, autograph: bool | None) -> None:
        self.factory, self.sample, self.autograph = factory, sample, autograph
        first, second = factory(), factory()
        self.initial = _values(first)
        self.reusable = not set(map(id, first.variables)) & set(map(id, second.variables))
        # By number of variables, since some metrics make more at their first update.
        self.spares: defaultdict[int, list[Any]] = defaultdict(list)
        self.spares[len(self.initial)] = [first, second]
        self.graph: SharedGraph | None = None
        # Whether the graph does exactly what eager calls do, and so may stand in for them too.
        self.graph_is_exact = False
        # What tracing raised, if it did.
        self.graph_error = ""
        if self.reusable and autograph is not None and sample and signature(sample):
            with contextlib.suppress(Exception):  # the laws will meet it too, and say more
                self._share_graph(autograph)

    def _share_graph(self, autograph: bool) -> None:
        """Python runs only during a trace, so only a metric with no Python state can share."""
        eager, shared = self.factory(), self.factory()
        marks = [_fingerprint(eager), _fingerprint(shared)]
        args, kwargs = self.sample
        eager.update_state(*args, **kwargs)
        try:
            graph = SharedGraph(shared, self.sample, autograph)
        except Exception as error:
            self.graph_error = summary(error)
            return
        if len(graph.initial) > len(self.initial):  # making its variables is no state
            marks = [_fingerprint(eager), _fingerprint(shared)]
        eager.update_state(*args, **kwargs)
        eager.result()
        if marks == [_fingerprint(eager), _fingerprint(shared)]:
            self.graph = graph
            self.graph_is_exact = _agrees(graph, eager, self.sample)

    def new(self) -> Replica:
        return self.holding(self.initial) if self.reusable else Replica(self.factory())

    def holding(self, values: list[Any]) -> Replica:
        spares = self.spares[len(values)]
        if not spares:
            spares.append(loaded(self.factory(), values, self.sample))
        return Replica().hold(values, spares[0])

    def update(self, replica: Replica, arguments: Any, in_graph: bool) -> None:
        args, kwargs = arguments
        graph = self.graph if in_graph or self.graph_is_exact else None
        if graph and replica.metric is None and signature(arguments):
            replica.hold(graph.update(replica.values(), arguments), graph.metric)
        elif in_graph and self.autograph is not None:
            autograph = self.autograph
            self.call(lambda m: update_in_graph(m, *args, autograph=autograph, **kwargs), replica)
        else:
            self.call(lambda metric: metric.update_state(*args, **kwargs), replica)

    def result(self, replica: Replica) -> Any:
        graph = self.graph if self.graph_is_exact else None
        if graph and replica.metric is None and len(replica.variables) == len(graph.initial):
            answer, values = graph.result(replica.values())
            replica.hold(values, graph.metric)
            return answer
        return self.call(lambda metric: snapshot(metric.result()), replica)

    def call(self, function: Callable[..., Any], *replicas: Replica) -> Any:
        """Call `function` with a live metric for each replica."""
        borrowers = [replica for replica in replicas if replica.metric is None]
        marks = [_fingerprint(self._lend(replica)) for replica in borrowers]
        result = function(*(replica.metric for replica in replicas))
        for replica, mark in zip(borrowers, marks, strict=True):
            if _fingerprint(spare := replica.metric) == mark:
                replica.hold(_values(spare), spare)
                self.spares[len(spare.variables)].append(spare)
        return result

    def _lend(self, replica: Replica) -> Any:
        values = replica.values()
        spares = self.spares[len(values)]
        replica.metric = loaded(spares.pop() if spares else self.factory(), values, self.sample)
        return replica.metric


def _agrees(graph: SharedGraph, eager: Any, sample: Any) -> bool:
    """Whether a graph and eager calls give the same bits. Eager code can see how many rows there
    are, and it is a single row that most often takes another path."""
    args, kwargs = sample
    one_row = tuple(x[:1] for x in args), {name: x[:1] for name, x in kwargs.items()}
    values = _values(eager)
    for arguments in (sample, one_row):
        eager.update_state(*arguments[0], **arguments[1])
        values = graph.update(values, arguments)
    return bool(identity(graph.result(values)) == identity((eager.result(), _values(eager))))


def _values(metric: Any) -> list[Any]:
    return [variable.numpy() for variable in metric.variables]


def _fingerprint(value: Any, depth: int = _FINGERPRINT_DEPTH) -> Any:
    """Changes when any Python attribute of a metric, or of a metric inside it, does."""
    if type(value) in ATOMS or hasattr(value, "__array_interface__"):
        return identity(value)
    if depth and isinstance(value, list | tuple | set):
        return [_fingerprint(item, depth - 1) for item in value]
    fields = vars(value) if hasattr(value, "update_state") else value
    if depth and isinstance(fields, dict):
        return [(k, _fingerprint(v, depth - 1)) for k, v in fields.items() if k != _BOOKKEEPING]
    return id(value)
