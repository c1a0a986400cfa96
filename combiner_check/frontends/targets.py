"""Finding what the command line names: modules, files, combiners, test cases and strategies."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from combiner_check.errors import UsageError, summary
from combiner_check.execute.worker import import_file
from combiner_check.frontends.testcase import CombinerTestCase, is_checkable
from combiner_check.search.options import refuse_unknown


class Target(NamedTuple):
    name: str
    combiner: Any = None
    case: type[CombinerTestCase] | None = None


def find(target: str) -> Iterator[Target]:
    """What `module[:Name]` or `file.py[:Name]` names. With no name, the module's test cases."""
    place, name = _split(target)
    module = _load(place)
    if name:
        found = _attribute(module, name, place)
        if not (isinstance(found, type) and issubclass(found, CombinerTestCase)):
            yield Target(name, combiner=found)
            return
    cases = {name: found} if name else vars(module)
    own = [
        Target(label, case=case)
        for label, case in cases.items()
        if isinstance(case, type) and is_checkable(case)
        if name or case.__module__ == module.__name__
    ]
    if not own:
        raise UsageError(
            f"Nothing to check in {target}: no CombinerTestCase there sets a combiner. "
            f"Name one as {place}:Name."
        )
    yield from own


def rows_named(name: str) -> dict[str, Any]:
    """`--rows` as options: a ready-made strategy, or a user's strategy or data."""
    from hypothesis.strategies import SearchStrategy

    from combiner_check.strategies import rows as ready_made

    place, attribute = _split(name)
    if attribute:
        found = _attribute(_load(place), attribute, place)
    else:
        functions = {
            key: value
            for key, value in vars(ready_made).items()
            if getattr(value, "__module__", None) == ready_made.__name__
        }
        refuse_unknown("ready-made strategy", [name], functions)
        found = functions[name]
    try:
        found = found() if callable(found) else found
    except Exception as error:
        raise UsageError(f"--rows {name} raised {summary(error)}") from error
    return (
        {"rows": found, "data": None}
        if isinstance(found, SearchStrategy)
        else {"rows": None, "data": found}
    )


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
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"Cannot import {place}: {summary(error)}") from error


def _load_file(file: Path) -> Any:
    if not file.is_file():
        raise UsageError(f"There is no file {file}.")
    root, parts = file.parent, [file.stem]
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
