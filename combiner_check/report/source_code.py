"""The text of a function or class that cannot be imported, and the names that it needs."""

import ast
import builtins
import dis
import inspect
import linecache
import os
import sys
import textwrap
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from combiner_check.report.source_arrays import NoSource


def definition_text(value: Any) -> str:
    """The statement that defined a function or class."""
    text = _class_text(value) if isinstance(value, type) else None
    return textwrap.dedent(text or inspect.getsource(value))


def _class_text(kind: type) -> str | None:
    """`inspect` looks for a class in its module's file, and a notebook has only cells."""
    methods = [
        function.__code__
        for function in _functions(kind)
        if function.__code__.co_qualname.startswith(f"{kind.__qualname__}.")
    ]
    if methods:
        cells = [methods[0].co_filename]
    elif hasattr(sys.modules.get(kind.__module__), "__file__"):
        return None
    else:  # the cell that ran last wins
        cells = list(reversed(linecache.cache))
    for cell in cells:
        if not methods and os.path.exists(cell):
            continue
        lines = linecache.getlines(cell)
        for node in _classes_named(kind.__name__, "".join(lines)):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            last = node.end_lineno or first
            if not methods or first <= methods[0].co_firstlineno <= last:
                return "".join(lines[first - 1 : last])
    return None


def _classes_named(name: str, text: str) -> list[ast.ClassDef]:
    try:
        nodes = ast.walk(ast.parse(text)) if f"class {name}" in text else iter(())
    except SyntaxError:  # a cell may hold a notebook's own commands
        return []
    return [node for node in nodes if isinstance(node, ast.ClassDef) and node.name == name][::-1]


def _functions(value: Any) -> Iterator[FunctionType]:
    """A function itself, or those that a class defines."""
    for member in vars(value).values() if isinstance(value, type) else [value]:
        function = member.fget if isinstance(member, property) else member
        function = getattr(function, "__func__", function)
        if isinstance(function, FunctionType):
            yield function


def lambda_text(function: Any) -> str:
    """The one lambda, of those on its line, that holds all the positions of its bytecode."""
    code = function.__code__
    lines, _ = inspect.findsource(code)
    spots = [(line, col) for line, _, col, end in code.co_positions() if col or end]
    candidates = [
        node
        for node in ast.walk(ast.parse("".join(lines)))
        if isinstance(node, ast.Lambda)
        and node.lineno == code.co_firstlineno
        and all(
            (node.lineno, node.col_offset) <= spot <= (node.end_lineno, node.end_col_offset)
            for spot in spots
        )
    ]
    if not candidates or function.__defaults__:
        raise NoSource
    same_arguments = [n for n in candidates if len(n.args.args) == code.co_argcount]
    return ast.unparse((same_arguments or candidates)[-1])


def global_names(code: CodeType) -> Iterator[str]:
    steps = list(dis.get_instructions(code))
    own = {step.argval for step in steps if step.opname == "STORE_NAME"}
    own |= {"__annotations__", "__name__"}
    for step in steps:
        if step.opname == "LOAD_GLOBAL" or (step.opname == "LOAD_NAME" and step.argval not in own):
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)


def scope_of(value: Any) -> dict[str, Any]:
    """The names that a function or class could see where it was defined."""
    scope = dict(vars(sys.modules.get(value.__module__, builtins)))
    scope |= {base.__name__: base for base in getattr(value, "__bases__", ())}
    for function in _functions(value):
        if function.__module__ == value.__module__:
            scope = function.__globals__ | scope
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope |= {name: cell.cell_contents for name, cell in cells}
    return scope
