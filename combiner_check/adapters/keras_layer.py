"""Keras preprocessing layers that `adapt`. They cannot merge, so only batching is checked."""

import contextlib
import io
import sys
from collections.abc import Callable, Sequence
from typing import Any

from combiner_check.adapters.capabilities import BATCHING
from combiner_check.adapters.subject import Subject
from combiner_check.errors import UsageError
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Builder, Stack, default_builder


def from_keras_layer(
    factory: Callable[[], Any], extract: Callable[[Any], Any] | None = None
) -> Subject:
    """Check that how the data is batched does not change what a layer learns.

    `extract` reads the adapted layer. By default that is its vocabulary, its bin boundaries or
    its weights.
    """
    layer = factory() if not hasattr(factory, "built") or isinstance(factory, type) else None
    if not hasattr(layer, "adapt"):
        raise UsageError(
            "A layer must have an adapt method and come from a factory, "
            "such as lambda: keras.layers.Normalization()."
        )
    return _Layer(factory, extract or learned, type(layer).__name__)


def adapted(layer: Any, batches: list[Any]) -> Any:
    import tensorflow as tf

    if hasattr(layer, "compile"):  # tf-keras would trace a new graph each time
        layer.compile(run_eagerly=True)
    # These two take a list, which is far quicker. And Normalization, also under a subclass's own
    # adapt, takes a dataset of 1-D batches for single rows, and would batch them again.
    bases = {cls.__name__ for cls in type(layer).__mro__ if cls.__module__.startswith("keras.")}
    inherited = layer.adapt.__module__.startswith("keras.")
    rebatches = "Normalization" in bases and len(batches[0].shape) == 1
    if rebatches or (inherited and bases & {"Normalization", "Discretization"}):
        layer.adapt(batches)
    else:
        spec = tf.TensorSpec([None, *batches[0].shape[1:]], batches[0].dtype)
        layer.adapt(tf.data.Dataset.from_generator(lambda: batches, output_signature=spec))
    return layer


def learned(layer: Any) -> Any:
    if hasattr(layer, "get_vocabulary"):
        return {"vocabulary": layer.get_vocabulary(), "idf": getattr(layer, "idf_weights", None)}
    if getattr(layer, "bin_boundaries", None) is not None:
        return list(layer.bin_boundaries)
    return {f"{i}: {weight.name}": weight.numpy() for i, weight in enumerate(layer.weights)}


class _Layer(Subject):
    """The accumulator is the list of batches so far, and all the work happens in `extract`."""

    counts_in_float32 = True
    helpers = (adapted, learned)
    capabilities = BATCHING.without(
        *(set(Feature) - BATCHING.allowed), why="adapt takes batches in turn, and nothing else"
    )

    def __init__(self, factory: Callable[[], Any], read: Callable[[Any], Any], name: str) -> None:
        self.factory, self.read, self.name = factory, read, name
        reader = "learned" if read is learned else "extract"
        self.calls = {
            "start": "{out} = []",
            "add": "{acc}.append({batch})",
            "extract": f"{{out}} = {reader}(adapted(factory(), {{acc}}))",
        }

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        keras = sys.modules.get("keras") or sys.modules["tf_keras"]
        return default_builder(rows, Stack(to="tensorflow", floats=keras.backend.floatx()))

    def start(self) -> Any:
        return []

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        return [*accumulator, batch]

    def extract(self, accumulator: Any) -> Any:
        with contextlib.redirect_stdout(io.StringIO()):  # adapt draws a progress bar
            return self.read(adapted(self.factory(), accumulator))

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        custom = [] if self.read is learned else [f"extract = {source(self.read)}"]
        return [f"factory = {source(self.factory)}", *custom]
