"""Finding what the command line names: folders, modules, combiners, tests and rows."""

from __future__ import annotations

import importlib
import inspect
import os
import re
import sys
import unittest
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from combiner_check.errors import UsageError, summary
from combiner_check.execute.worker import import_file
from combiner_check.frontends.attributes import asks_for_laws
from combiner_check.frontends.fixtures import within_fixtures
from combiner_check.frontends.parametrize import LawCase
from combiner_check.frontends.shared import Arguments
from combiner_check.frontends.testcase import CombinerTestCase
from combiner_check.search.options import refuse_unknown

# In a folder only these files are imported, since any other may be a script with effects.
_TEST_FILE = re.compile(r"test.*\.py|.*_test\.py")
_MENTION = re.compile(rb"CombinerTestCase|parametrize_laws")
# These hold other people's code, or copies of the user's.
_FOREIGN_FOLDERS = ("build", "dist", "node_modules", "site-packages")

Body = Callable[[Arguments], None]


class Target(NamedTuple):
    name: str
    run: Callable[[Body], None]
    """Calls its argument with the combiner and the options, or raises a skip."""


def is_folder(target: str) -> bool:
    """A bare name that is both `name/` and `name.py` is the module, as it is to `import`."""
    return os.path.isdir(target) and not os.path.isfile(f"{target}.py")


def files_in(folder: str) -> Iterator[str]:
    """The files under a folder that may hold checks."""
    for entry in sorted(Path(folder).iterdir()):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            is_foreign = entry.name in _FOREIGN_FOLDERS or (entry / "pyvenv.cfg").exists()
            if not (is_foreign or entry.is_symlink()):
                yield from files_in(str(entry))
        elif entry.suffix == ".py" and (
            _TEST_FILE.fullmatch(entry.name) or _MENTION.search(entry.read_bytes())
        ):
            yield str(entry)


def find(target: str) -> list[Target]:
    """What `module[:Name]` or `file.py[:Name]` names. With no name, the tests defined there."""
    place, name = _split(target)
    module = _load(place)
    if not name:
        return [
            found
            for label, value in vars(module).items()
            if inspect.isclass(value) or inspect.isfunction(value)
            if value.__module__ == module.__name__
            for found in _tests(label, value, _marks(module))
        ]
    value = _attribute(module, name, place)
    tests = list(_tests(name, value, _marks(module)))
    return tests if tests or _is_case(value) else [Target(name, partial(_give, (value, {})))]


def _is_case(value: Any) -> TypeGuard[type[CombinerTestCase]]:
    return isinstance(value, type) and issubclass(value, CombinerTestCase)


def _tests(name: str, value: Any, outer_marks: list[Any]) -> Iterator[Target]:
    """A `CombinerTestCase`, or each combiner of a `parametrize_laws` test."""
    if not (inspect.isclass(value) or inspect.isfunction(value)):
        return
    marks = [*_marks(value), *outer_marks]
    if _is_case(value):
        if asks_for_laws(value):
            yield Target(name, _skip_by(marks) or partial(within_fixtures, value))
    elif inspect.isclass(value):
        for label, method in vars(value).items():
            if inspect.isfunction(method):
                yield from _tests(label, method, marks)
    else:
        lists = [mark.args[1] for mark in marks if mark.args[:1] == ("case",)]
        cases = [case for listed in lists for case in listed if isinstance(case, LawCase)]
        # `unittest.skip` wraps a function in one that only raises the skip.
        reason = getattr(value, "__unittest_skip_why__", None)
        skip = _skip_by(marks) if reason is None else partial(_skip, reason)
        for case in {case.shared: case for case in cases}.values():
            yield Target(case.name, skip or partial(_give, case.arguments))


def _marks(value: Any) -> list[Any]:
    marks = getattr(value, "pytestmark", [])
    return list(marks) if isinstance(marks, list | tuple) else [marks]


def _skip_by(marks: list[Any]) -> Callable[[Body], None] | None:
    """Honour pytest's `skip` and `skipif`. A condition given as text is pytest's to evaluate."""
    for mark in marks:
        conditions = mark.args or [mark.kwargs.get("condition")]
        if mark.name == "skip":
            return partial(_skip, mark.args[0] if mark.args else mark.kwargs.get("reason", ""))
        if mark.name == "skipif" and any(c and not isinstance(c, str) for c in conditions):
            return partial(_skip, mark.kwargs.get("reason", ""))
    return None


def _give(arguments: Arguments, body: Body) -> None:
    body(arguments)


def _skip(reason: str, body: Body) -> None:
    raise unittest.SkipTest(reason)


def is_skip(error: BaseException) -> bool:
    pytest = sys.modules.get("pytest")
    return isinstance(error, (unittest.SkipTest, pytest.skip.Exception if pytest else ()))


def rows_named(name: str) -> dict[str, Any]:
    """`--rows` as options: a Parquet file, a ready-made strategy, or a user's strategy or data."""
    from hypothesis.strategies import SearchStrategy

    from combiner_check.strategies import rows as ready_made

    place, attribute = _split(name)
    if name.lower().endswith(".parquet"):
        found = _read_parquet(name)
    elif name.lower().endswith(".csv"):
        raise UsageError(
            "A CSV file has no types, so --rows does not read one. Put these two lines in "
            "my_rows.py, and give --rows my_rows.py:ROWS\n"
            f"    import pandas\n    ROWS = pandas.read_csv({name!r})"
        )
    elif attribute:
        found = _attribute(_load(place), attribute, place)
    else:
        functions = {
            key: value
            for key, value in vars(ready_made).items()
            if getattr(value, "__module__", None) == ready_made.__name__
        }
        refuse_unknown("ready-made strategy", [name], functions)
        found = functions[name]
    found = found() if callable(found) else found
    if isinstance(found, SearchStrategy):
        return {"rows": found, "data": None}
    return {"rows": None, "data": found}


def _read_parquet(file: str) -> Any:
    if not os.path.exists(file):
        raise UsageError(f"There is no file {file}.")
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise UsageError("Reading Parquet needs pyarrow: pip install pyarrow") from error
    return pyarrow.parquet.read_table(os.path.abspath(file))


def _split(target: str) -> tuple[str, str]:
    drive, rest = os.path.splitdrive(target)
    place, _, name = rest.partition(":")
    return drive + place, name.lstrip(":")


def _load(place: str) -> Any:
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        if place.endswith(".py") or os.sep in place:
            return _load_file(Path(place).resolve())
        return importlib.import_module(place)
    except (UsageError, unittest.SkipTest):
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"Cannot import {place}: {summary(error)}") from error


def _load_file(file: Path) -> Any:
    if not file.is_file():
        raise UsageError(f"There is no file or folder {file}.")
    root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
    while (root / "__init__.py").exists():
        root, parts = root.parent, [root.name, *parts]
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    name = ".".join(parts)
    while (known := sys.modules.get(name)) and getattr(known, "__file__", None) != str(file):
        name += "_"  # another module has this name
    return known or import_file(name, str(file))


def _attribute(module: Any, name: str, place: str) -> Any:
    found = module
    for part in name.split("."):
        if not hasattr(found, part):
            refuse_unknown(
                f"name in {place} called", [part], [n for n in dir(found) if n[0] != "_"]
            )
        found = getattr(found, part)
    return found
