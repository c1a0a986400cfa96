"""What can be read from a user's function without calling it."""

import annotationlib
import dis
import inspect
from types import CodeType
from typing import Any

LOADS_A_CONSTANT = ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT")


def signature_of(function: Any) -> inspect.Signature:
    """Its annotations may name what is imported only for a type checker."""
    return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)


def loaded_constants(code: CodeType) -> list[Any]:
    """`co_consts` lacks those that an instruction holds itself, such as small integers."""
    return [x.argval for x in dis.get_instructions(code) if x.opname in LOADS_A_CONSTANT]
