"""Importing the files, modules and folders that the command line names."""

import importlib
import os
import re
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from combiner_check.errors import UsageError, refuse_unknown, summary
from combiner_check.execute.worker import import_file

# In a folder only these files are imported, since any other may be a script with effects.
_TEST_FILE = re.compile(r"test.*\.py|.*_test\.py")
_MENTION = re.compile(rb"CombinerTestCase|parametrize_laws")
# These hold other people's code, or copies of the user's.
_FOREIGN_FOLDERS = ("build", "dist", "node_modules", "site-packages")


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


def split(target: str) -> tuple[str, str]:
    drive, rest = os.path.splitdrive(target)
    place, _, name = rest.partition(":")
    return drive + place, name.lstrip(":")


def load(place: str) -> Any:
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        if place.endswith(".py") or os.sep in place:
            return _load_file(Path(place).resolve())
        return importlib.import_module(place)
    except UsageError, unittest.SkipTest:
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


def attribute(module: Any, name: str, place: str) -> Any:
    found = module
    for part in name.split("."):
        if not hasattr(found, part):
            refuse_unknown(
                f"name in {place} called", [part], [n for n in dir(found) if n[0] != "_"]
            )
        found = getattr(found, part)
    return found
