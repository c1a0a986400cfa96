"""Batch builders: from a list of rows to what `compute` receives."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from combiner_check.errors import LeftOut, UsageError, summary
from combiner_check.values.text import brief
from combiner_check.values.walk import ATOMS, is_a, is_immutable, same_kind, snapshot, to_numpy

Shards = Callable[[Sequence[int]], Any]
BatchFunction = Callable[[list[Any]], Any]


class ArrayLike:
    """The least that passes for an array: an object with only a no-argument `__array__`."""

    def __init__(self, values: Any) -> None:
        self.values = values

    def __array__(self) -> Any:
        return np.array(self.values)


@dataclass(frozen=True)
class Builder:
    """Builds batches. Call it with rows, or `bind` it to a data set to cut many shards."""

    def __call__(self, rows: Sequence[Any]) -> Any:
        return self.bind(rows)(range(len(rows)))

    def bind(self, rows: Sequence[Any]) -> Shards:
        """A function from positions in `rows` to a new batch. The dtype is chosen once, here."""
        raise NotImplementedError


@dataclass(frozen=True)
class AsList(Builder):
    def bind(self, rows: Sequence[Any]) -> Shards:
        rows = list(rows)

        def shard(positions: Sequence[int]) -> list[Any]:
            if type(positions) is range and positions.step == 1:
                return rows[positions.start : positions.stop]
            return [rows[i] for i in positions]

        if _are_immutable(rows):
            return shard
        return lambda positions: list(map(snapshot, shard(positions)))


@dataclass(frozen=True)
class Stack(Builder):
    dtype: Any = None
    to: str = "numpy"
    floats: str | None = None  # the dtype for floats alone
    ragged: bool = False
    integers: str | None = None  # the dtype for integers alone, where they fit in it

    def bind(self, rows: Sequence[Any]) -> Shards:
        column = _objects(rows) if self.ragged else lossless_array(rows)
        if (dtype := self.dtype or self._dtype_for(column)) is not None:
            column = column.astype(dtype)
        convert = _converter(self.to)
        if column.dtype == object and not _are_immutable(column.ravel()):
            copied = np.frompyfunc(snapshot, 1, 1)
            return lambda positions: convert(copied(take(column, positions)))
        return lambda positions: convert(take(column, positions))

    def _dtype_for(self, column: Any) -> str | None:
        if column.dtype.kind == "f":
            return self.floats
        if self.integers and column.size and all(type(x) is int for x in column.ravel().tolist()):
            limits = np.iinfo(self.integers)
            if limits.min <= int(column.min()) and int(column.max()) <= limits.max:
                return self.integers
        return None


@dataclass(frozen=True)
class Pad(Builder):
    axis: int = 0
    fill: Any = 0
    multiple: int = 1
    dtype: Any = None
    to: str = "numpy"

    def bind(self, rows: Sequence[Any]) -> Shards:
        arrays = [lossless_array(row) if isinstance(row, list | tuple) else row for row in rows]
        arrays = [np.asarray(to_numpy(array)) for array in arrays]
        filled = [array for array in arrays if array.size] or arrays or [np.zeros(0)]
        if not all(-array.ndim <= self.axis < array.ndim for array in filled):
            raise UsageError(f"pad(axis={self.axis}) needs sequences with that axis: {brief(rows)}")
        axis = self.axis % filled[0].ndim
        shapes = {array.shape[:axis] + array.shape[axis + 1 :] for array in filled}
        if len(shapes) > 1:
            raise UsageError(f"pad(axis={self.axis}) met rows that differ on another axis.")
        (others,) = shapes
        dtypes = {array.dtype for array in arrays if array.size}
        dtype = self.dtype or np.result_type(*dtypes, self._fill_type(dtypes))
        convert = _converter(self.to)

        def shard(positions: Sequence[int]) -> Any:
            chosen = [arrays[i] for i in positions]
            longest = max((a.shape[axis] for a in chosen if a.ndim > axis), default=0)
            width = -(-longest // self.multiple) * self.multiple
            batch = np.full((len(chosen), *others[:axis], width, *others[axis:]), self.fill, dtype)
            for slot, array in zip(batch, chosen, strict=True):
                if array.size:
                    slot[tuple(map(slice, array.shape))] = array
            return convert(batch)

        return shard

    def _fill_type(self, dtypes: set[Any]) -> Any:
        if not isinstance(self.fill, int | float):
            return object
        # A Python number takes the rows' own precision, where it fits.
        negative_in_unsigned = self.fill < 0 and any(dtype.kind == "u" for dtype in dtypes)
        return np.int8 if negative_in_unsigned else self.fill


@dataclass(frozen=True)
class Fields(Builder):
    builders: dict[Any, Any]

    def bind(self, rows: Sequence[Any]) -> Shards:
        if not len(rows):
            raise LeftOut
        like = rows[0]
        if not isinstance(like, Mapping | tuple | list):
            raise UsageError(f"fields() needs tuples or dicts for rows, not {brief(like)}.")
        keys = list(like) if isinstance(like, Mapping) else list(range(len(like)))
        named = hasattr(like, "_fields") and 0 not in self.builders
        names = like._fields if named else keys  # type: ignore[union-attr]
        for row in rows:
            if len(row) != len(self.builders) or (row is like and set(names) != set(self.builders)):
                has = list(row) if isinstance(row, Mapping) else getattr(row, "_fields", None)
                raise UsageError(
                    f"fields() has builders for {list(self.builders)}, but a row has the fields "
                    f"{list(has or range(len(row)))}. Give exactly one builder for each field."
                )
        columns = [
            as_builder(self.builders[name]).bind([row[key] for row in rows])
            for name, key in zip(names, keys, strict=True)
        ]
        if isinstance(like, Mapping):
            pairs = list(zip(keys, columns, strict=True))
            return lambda positions: {key: column(positions) for key, column in pairs}
        kind = like if isinstance(like, tuple) else ()
        return lambda positions: same_kind(kind, [column(positions) for column in columns])


@dataclass(frozen=True)
class Custom(Builder):
    """A user's own `list of rows -> batch`."""

    function: BatchFunction

    def bind(self, rows: Sequence[Any]) -> Shards:
        copies = AsList().bind(rows)

        def shard(positions: Sequence[int]) -> Any:
            if len(positions):
                return self.function(copies(positions))
            # Most batch functions lose the shape or the dtype on [], so cut a full batch instead.
            try:
                return _no_rows(self.function(copies([0])), self.function(copies([0, 0])))
            except Exception:
                try:
                    return self.function([])
                except Exception as error:
                    raise LeftOut from error

        return shard


@dataclass(frozen=True)
class InTfFunction(Builder):
    builder: Any

    def bind(self, rows: Sequence[Any]) -> Shards:
        return as_builder(self.builder).bind(rows)

    def wrap(self, function: Callable[[Any], Any]) -> Any:
        return importlib.import_module("tensorflow").function(function)


def stack(dtype: Any = None, *, to: str = "numpy") -> Builder:
    """Rows along a new first axis. `to` is "numpy", "jax", "tensorflow" or "torch"."""
    _converter(to)
    return Stack(dtype, to)


def pad(
    axis: int = 0, fill: Any = 0, multiple: int = 1, dtype: Any = None, *, to: str = "numpy"
) -> Builder:
    """Stack sequences, padded along each row's `axis` to the longest in the shard."""
    if not isinstance(multiple, int) or multiple < 1:
        raise UsageError(f"pad(multiple=) must be a positive integer, not {multiple!r}.")
    _converter(to)
    return Pad(axis, fill, multiple, dtype, to)


def fields(*by_position: Any, **by_name: Any) -> Builder:
    """One builder for each field of tuple, named-tuple or dict rows."""
    if len(by_position) == 1 and isinstance(by_position[0], Mapping):
        return Fields({**by_position[0], **by_name})
    if bool(by_position) == bool(by_name):
        raise UsageError("fields() takes builders either by position or by name.")
    return Fields(dict(enumerate(by_position)) or by_name)


as_list = AsList()
"""The rows as they are, in a list."""


def array_like(rows: list[Any]) -> ArrayLike:
    """A form for `forms=`: an object with only a no-argument `__array__`."""
    return ArrayLike(lossless_array(rows))


def in_tf_function(builder: BatchFunction | None = None) -> Builder:
    """A form for `forms=`: compute this builder's batch, or a stack, inside `tf.function`."""
    return InTfFunction(builder or Stack(to="tensorflow"))


def as_builder(batch: Any) -> Builder:
    if isinstance(batch, Builder):
        return batch
    if batch in (stack, pad, in_tf_function):
        return as_builder(batch())
    if not callable(batch):
        raise UsageError(f"A batch builder is a function of a list of rows, not {brief(batch)}.")
    return as_list if batch is list else Custom(batch)


def default_builder(rows: Sequence[Any], leaf: Stack = Stack()) -> Builder:
    """Arrays, field by field. The layout comes from many rows, so no data set has its own."""
    like = rows[0]
    if isinstance(like, tuple | Mapping) and len(like):
        keys: Any = like.keys() if isinstance(like, Mapping) else range(len(like))
        if isinstance(like, Mapping):
            regular = all(isinstance(row, Mapping) and row.keys() == keys for row in rows)
        else:
            regular = all(isinstance(row, tuple) and len(row) == len(like) for row in rows)
        if regular:
            return Fields({k: default_builder([row[k] for row in rows], leaf) for k in keys})
    sequences = any(isinstance(to_numpy(row), list | tuple | np.ndarray) for row in rows)
    return replace(leaf, ragged=sequences and lossless_array(rows).ndim == 1)


def _are_immutable(rows: Sequence[Any]) -> bool:
    kinds = set(map(type, rows))
    if kinds == {tuple}:
        return _are_immutable(list(chain.from_iterable(rows)))
    return kinds <= ATOMS or all(map(is_immutable, rows))


def take(array: Any, positions: Sequence[int]) -> Any:
    """A copy of these rows of an array."""
    if isinstance(positions, range) and positions.step == 1:
        return array[positions.start : positions.stop].copy()
    return array[np.array(positions, dtype=np.intp)]


def lossless_array(rows: Sequence[Any]) -> Any:
    """Like `np.array`, but what is not losslessly numeric stays as objects.

    NumPy's own conversion drops a trailing NUL, turns [1, "a"] into text, rounds huge integers
    beside floats, and refuses ragged rows.
    """
    kinds = set(map(type, rows))
    if kinds <= {float} or kinds == {bool} or kinds == {complex}:
        return np.array(rows)
    if kinds <= {str, bytes, type(None)}:
        return _objects(rows)
    if kinds == {int}:
        return np.array(rows, np.int64 if min(rows) >= -(2**63) and max(rows) < 2**63 else object)
    if all(issubclass(kind, int | float | np.number) and kind is not bool for kind in kinds):
        array = np.array(rows)
        exact = len(kinds) == 1 or all(
            abs(int(x)) < 2**53 for x in rows if isinstance(x, int | np.integer)
        )
        return array if exact else _objects(rows)
    if len(kinds) == 1 and issubclass(*kinds, np.bool_ | np.datetime64):  # type: ignore[call-arg]
        return np.array(rows)
    items = [to_numpy(row) for row in rows]
    if not all(isinstance(item, list | tuple | np.ndarray) for item in items):
        converted = any(item is not row for item, row in zip(items, rows, strict=True))
        return lossless_array(items) if converted else _objects(rows)
    if all(isinstance(item, np.ndarray) for item in items):
        dtypes = {item.dtype for item in items}
        alike = len(dtypes) == 1 and items[0].dtype.kind not in "US"
        promotable = all(d.kind == "f" or (d.kind in "iu" and d.itemsize < 8) for d in dtypes)
        if (alike or promotable) and len({item.shape for item in items}) == 1:
            return np.stack(items)
        items = [item.tolist() for item in items]
    lengths = {len(item) if isinstance(item, list | tuple | np.ndarray) else -1 for item in items}
    if len(lengths) > 1:
        return _objects(rows)
    if not isinstance(items[0], list | tuple | np.ndarray):
        return lossless_array(items)
    inner = lossless_array([part for item in items for part in item])
    return inner.reshape(len(items), len(items[0]), *inner.shape[1:])


def _objects(rows: Sequence[Any]) -> Any:
    return np.fromiter(rows, dtype=object, count=len(rows))


def _converter(to: str) -> Callable[[Any], Any]:
    if to == "numpy":
        return lambda array: array
    if to not in ("jax", "tensorflow", "torch"):
        raise UsageError(f'to= must be "numpy", "jax", "tensorflow" or "torch", not {to!r}.')
    try:
        framework = importlib.import_module(to)
    except ImportError as error:
        raise UsageError(f'to="{to}" needs {to}, which cannot be imported: {error}') from error

    def tensor(array: Any) -> Any:
        try:
            if to == "tensorflow":
                return framework.constant(array, framework.string if _is_text(array) else None)
            if _is_text(array):  # neither torch nor JAX has tensors of text
                return list(array)
            return framework.from_numpy(array) if to == "torch" else _jax_array(framework, array)
        except (TypeError, ValueError) as error:
            raise UsageError(
                f"The rows {brief(array)} do not make a tensor ({summary(error)}). "
                "For ragged rows use batch=batches.pad(); for others give your own batch=."
            ) from error

    return tensor


def _jax_array(jax: Any, array: Any) -> Any:
    """JAX narrows 64-bit numbers unless told otherwise, and lets integers wrap as it does."""
    made = jax.numpy.asarray(array)
    if array.dtype.kind in "iu" and made.dtype != array.dtype and (np.asarray(made) != array).any():
        raise UsageError(
            f"The rows {brief(array)} do not fit in JAX's {made.dtype}. "
            'Draw smaller integers, or call jax.config.update("jax_enable_x64", True).'
        )
    return made


def _is_text(array: Any) -> bool:
    return bool(array.dtype == object) and all(isinstance(x, str | bytes) for x in array.flat)


def _no_rows(one: Any, two: Any) -> Any:
    """A batch of no rows, from batches of one and of two rows: the axis that grew is cut."""
    if isinstance(one, Mapping):
        return {key: _no_rows(one[key], two[key]) for key in one}
    if isinstance(one, ArrayLike):
        return ArrayLike(_no_rows(one.values, two.values))
    if is_a(one, "tensorflow", "RaggedTensor") or (len(one), len(two)) == (1, 2):
        return one[:0]
    if isinstance(one, tuple | list):
        parts = [_no_rows(a, b) for a, b in zip(one, two, strict=True)]
        return same_kind(one, parts) if isinstance(one, tuple) else parts
    raise TypeError("no axis holds the rows")
