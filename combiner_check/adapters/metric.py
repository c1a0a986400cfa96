"""What Keras, torchmetrics, torcheval and DataFusion share: the object is the accumulator."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import UsageError, summary
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Builder, Stack, default_builder
from combiner_check.values.functions import signature_of


def spread(function: Callable[..., Any], batch: Any) -> Any:
    """Call with a tuple as `*args`, a dict as `**kwargs`, and anything else as it is."""
    if isinstance(batch, tuple):
        return function(*batch)
    return function(**batch) if isinstance(batch, dict) else function(batch)


def has_no_rows(batch: Any) -> bool:
    """Whether a batch is empty, going by its first field."""
    fields = tuple(batch.values()) if isinstance(batch, Mapping) else batch
    first = fields[0] if isinstance(fields, tuple) and fields else fields
    if hasattr(first, "shape"):
        return tuple(first.shape)[:1] == (0,)
    return isinstance(first, Sized) and not len(first)


def overrides(metric: Any, method: str, package: str) -> bool:
    """Whether a method is the user's own, rather than one inherited from the framework."""
    home = next((cls for cls in type(metric).__mro__ if method in vars(cls)), None)
    return home is not None and home.__module__.partition(".")[0] != package


class Metric(Subject):
    skips_empty = True
    capabilities = MERGING.plus(Feature.RESET)
    # The engine's names for its methods.
    update, result, clear = "update", "compute", "reset"

    def __init__(self, factory: Callable[[], Any]) -> None:
        self.factory = factory
        self.name = type(factory()).__name__
        # What was noticed along the way, for the report. A topic has one note, however often.
        self.notes: dict[str, str] = {}
        self.calls = PICKLE_CALLS | {
            "start": "{out} = factory()",
            "add": f"{{acc}}.{self.update}({{batch.args}})",
            "extract": f"{{out}} = {{acc}}.{self.result}()",
            "reset": f"{{acc}}.{self.clear}()",
            **type(self).calls,
        }

    def column(self) -> Stack:
        """The builder for one field."""
        raise NotImplementedError

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        return default_builder(rows, self.column())

    def prepare(self, batch: Any) -> None:
        metric = self.factory()
        signature = signature_of(getattr(type(metric), self.update))
        try:
            spread(lambda *args, **kwargs: signature.bind(metric, *args, **kwargs), batch)
        except TypeError as error:
            wanted = ", ".join(list(signature.parameters)[1:])
            raise UsageError(
                f"The rows do not fit {self.name}.{self.update}({wanted}): {error}. "
                "Make each row a tuple with one item for each argument, or a dict by argument name."
            ) from None

    @contextlib.contextmanager
    def glue(self, task: str) -> Iterator[None]:
        """Around the adapter's own work, whose failure must not read as a broken law."""
        try:
            yield
        except Exception as error:
            raise UsageError(
                f"For {self.name}, the adapter could not {task}: {summary(error)}"
            ) from error

    def start(self) -> Any:
        return self.factory()

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        spread(getattr(accumulator, self.update), batch)
        return accumulator

    def extract(self, accumulator: Any) -> Any:
        return getattr(accumulator, self.result)()

    def reset(self, accumulator: Any) -> Any:
        getattr(accumulator, self.clear)()
        return accumulator

    def remarks(self) -> list[str]:
        return list(self.notes.values())

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return [f"factory = {source(self.factory)}"]
