"""The tensors of torch, TensorFlow, Keras and JAX as arrays and back, without importing them."""

import functools
import sys
from typing import Any

import numpy as np

# Classes are looked up on every step of a walk. A program has far fewer than this many.
CACHED_CLASSES = 1024
_FRAMEWORKS = frozenset({"torch", "tensorflow", "keras", "jax", "jaxlib"})


class TensorText(bytes):
    """A TensorFlow string, which stands for text as much as for bytes."""


class Bfloat(np.float32):
    """A bfloat16 or float8 number, which NumPy can only work on as a float32."""


# The same for an array. It equals float32.
BFLOATS = np.dtype(np.float32, metadata={"was": "bfloat16"})


def is_a(value: object, module: str, *names: str) -> bool:
    """`isinstance` for an optional library: if it is not imported, nothing comes from it."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, n, ()) for n in names))


@functools.lru_cache(CACHED_CLASSES)
def libraries(kind: type) -> frozenset[str]:
    """The top-level packages that define a class and its bases."""
    return frozenset(str(base.__module__).partition(".")[0] for base in kind.__mro__)


def to_numpy(value: Any) -> Any:
    """A tensor or variable as an array (nested lists if ragged); anything else as it is."""
    kind: type = type(value)
    if _FRAMEWORKS.isdisjoint(libraries(kind)):
        return value
    if is_a(value, "torch", "Tensor"):
        dense = value.detach().cpu().to_dense().resolve_conj()
        is_narrow = _is_narrow_float(str(dense.dtype))
        return dense.float().numpy().view(BFLOATS) if is_narrow else dense.numpy()
    if is_a(value, "tensorflow", "RaggedTensor"):
        return [to_numpy(row) for row in value]
    if is_a(value, "tensorflow", "SparseTensor"):
        sparse = sys.modules["tensorflow"].sparse
        return to_numpy(sparse.to_dense(sparse.reorder(value)))
    if is_a(value, "tensorflow", "Tensor", "Variable") or is_a(value, "keras", "Variable"):
        array = value.numpy()
        if value.dtype == "string":
            return np.frompyfunc(TensorText, 1, 1)(np.asarray(array, dtype=object))
        return widened(array)
    if is_a(value, "jax", "Array"):
        is_key = str(value.dtype).startswith("key<")
        return widened(np.asarray(sys.modules["jax"].random.key_data(value) if is_key else value))
    return value


def widened(array: Any) -> Any:
    """An array or scalar, in float32 if NumPy has no arithmetic of its own for its floats."""
    dtype = array.dtype
    if not (dtype.type.__module__ == "ml_dtypes" and _is_narrow_float(dtype.name)):
        return array
    return Bfloat(array) if isinstance(array, np.generic) else array.astype(BFLOATS)


def was_bfloat(array: Any) -> bool:
    return isinstance(array, Bfloat) or array.dtype.metadata == BFLOATS.metadata


def _is_narrow_float(name: str) -> bool:
    return "bfloat16" in name or "float8" in name


def dtype_name(value: Any) -> str | None:
    """The name that NumPy would give to the type of a value's elements, if it has such a type."""
    if type(value) in (bool, int, float, complex):
        return np.dtype(type(value)).name
    if is_a(value, "pyarrow", "Array", "ChunkedArray"):
        name = str(value.type)
        return {"halffloat": "float16", "float": "float32", "double": "float64"}.get(name, name)
    dtype = getattr(value, "dtype", None)
    if dtype is None or getattr(dtype, "kind", None) in ("U", "S"):  # the width is no type
        return None
    name = str(getattr(dtype, "name", dtype)).removeprefix("torch.")
    return name.lower() if is_a(value, "polars", "Series") else name


def tensor_like(like: Any, array: Any) -> Any:
    """`array` in the framework, type and dtype of `like`. Raises TypeError where there is none."""
    if is_a(like, "torch", "Tensor"):
        torch = sys.modules["torch"]
        tensor = torch.tensor(np.asarray(array), device=like.device).to(like.dtype)
        if is_a(like, "torch.nn", "Parameter"):
            return torch.nn.Parameter(tensor, like.requires_grad)
        return tensor.to_sparse() if like.is_sparse else tensor
    if is_a(like, "keras", "Variable"):
        return sys.modules["keras"].Variable(np.asarray(array), dtype=like.dtype)
    if is_a(like, "tensorflow", "Tensor", "Variable"):
        tf = sys.modules["tensorflow"]
        tensor = tf.constant(np.asarray(array).astype(like.dtype.as_numpy_dtype), like.dtype)
        is_variable = isinstance(like, tf.Variable)
        return tf.Variable(tensor, trainable=like.trainable) if is_variable else tensor
    if is_a(like, "jax", "Array"):
        return sys.modules["jax"].numpy.asarray(array, like.dtype)
    raise TypeError(f"a {type(like).__name__} cannot be rebuilt")
