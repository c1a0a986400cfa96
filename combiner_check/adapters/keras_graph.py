"""A Keras metric inside `tf.function`, as `fit` and `evaluate` run it."""

import sys
from typing import Any


def traced(metric: Any, arguments: Any, autograph: bool) -> tuple[Any, Any]:
    """`update_state` and `result` as graphs. A data set's last batch may be short, so the number
    of rows is not known while tracing."""
    import tensorflow as tf

    def spec(value: Any) -> Any:
        if isinstance(value, tf.Tensor) and value.shape.rank:
            return tf.TensorSpec([None, *value.shape[1:]], value.dtype)
        return value

    def update(args: Any, kwargs: Any) -> None:
        metric.update_state(*args, **kwargs)

    def result() -> Any:
        return tf.nest.map_structure(tf.convert_to_tensor, metric.result())

    specs = tf.nest.map_structure(spec, arguments)
    return (
        tf.function(update, autograph=autograph).get_concrete_function(*specs),
        tf.function(result, autograph=autograph).get_concrete_function(),
    )


def update_in_graph(metric: Any, *args: Any, autograph: bool, **kwargs: Any) -> None:
    update, _ = traced(metric, (args, kwargs), autograph)
    update(args, kwargs)


def signature(arguments: Any) -> Any:
    """What batches must share to share a graph. None if some argument is not a batch tensor."""
    args, kwargs = arguments
    values, tensor = [*args, *kwargs.values()], sys.modules["tensorflow"].Tensor
    if not all(isinstance(value, tensor) and value.shape.rank for value in values):
        return None
    return (*kwargs, *((value.dtype, *value.shape[1:]) for value in values))


class SharedGraph:
    """One metric object, traced once, that does the work of any number of accumulators.

    A trace takes as long as a hundred calls, and a call of a graph is quicker than an eager one.
    """

    def __init__(self, metric: Any, sample: Any, autograph: bool) -> None:
        self.metric, self.autograph = metric, autograph
        update, self._result = traced(metric, sample, autograph)
        self._updates = {signature(sample): update}
        # Tracing has made any variables that wait for the first update, and updated none.
        self._variables = list(metric.variables)
        self.initial = self.values()

    def values(self) -> list[Any]:
        return [variable.numpy() for variable in self._variables]

    def update(self, values: list[Any], arguments: Any) -> list[Any]:
        """The values of the variables after one more batch."""
        key = signature(arguments)
        if key not in self._updates:
            self._updates[key], _ = traced(self.metric, arguments, self.autograph)
        self._load(values if len(values) == len(self.initial) else self.initial)
        self._updates[key](*arguments)
        return self.values()

    def result(self, values: list[Any]) -> tuple[Any, list[Any]]:
        """The answer, and the values afterwards, which a faulty `result` may have changed."""
        self._load(values)
        return self._result(), self.values()

    def _load(self, values: list[Any]) -> None:
        for variable, value in zip(self._variables, values, strict=True):
            variable.assign(value)
