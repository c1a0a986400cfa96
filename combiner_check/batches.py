"""Batch builders: from a list of rows to what `compute` receives. They compose:

fields(tokens=pad(multiple=8, to="torch"), label=stack(dtype="float32", to="torch"))

The classes are what the functions return, and what a reproduction names.
"""

from combiner_check.rows.builders import (
    ArrayLike,
    AsList,
    Builder,
    Custom,
    Fields,
    InTfFunction,
    Pad,
    Shards,
    Stack,
    array_like,
    as_list,
    fields,
    in_tf_function,
    pad,
    stack,
)

__all__ = [
    "ArrayLike",
    "AsList",
    "Builder",
    "Custom",
    "Fields",
    "InTfFunction",
    "Pad",
    "Shards",
    "Stack",
    "array_like",
    "as_list",
    "fields",
    "in_tf_function",
    "pad",
    "stack",
]
