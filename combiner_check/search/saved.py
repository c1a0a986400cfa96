"""Failures kept in Hypothesis's example database, to be tried first on the next run.

An entry is JSON. It holds the seed, and where it can the shrunk plan with Hypothesis's own record
of the draws. It holds no rows: those might be outside a strategy that has since been narrowed.
"""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from combiner_check.adapters.subject import Subject
from combiner_check.judge.judge import Breach, Trial
from combiner_check.plan import relations
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Plan, Schedule
from combiner_check.search import drawing
from combiner_check.search.options import Options
from combiner_check.search.search import Search
from combiner_check.values.text import brief

if TYPE_CHECKING:
    from combiner_check.search.shrink import Recipe

VERSION = 1


class Saved:
    def __init__(self, database: Any, subject: Subject, options: Options) -> None:
        self.database = database
        self.key = f"combiner_check {subject.name} {options.ordered} {options.contract}".encode()
        self.options = options
        self.entries: dict[bytes, dict[str, Any]] = {}
        self._described = _describe(subject)
        for raw in sorted(database.fetch(self.key)) if database else ():
            try:
                entry = json.loads(raw)
            except ValueError:
                continue
            if isinstance(entry, dict) and entry.get("version") == VERSION:
                self.entries[raw] = entry

    @cached_property
    def owner(self) -> str:
        """Tells apart the checks of one class, so that one that passes erases no other's entry."""
        options = self.options
        rules = (options.batch, options.reference, options.compare, options.valid, *options.forms)
        data = options.data
        source = repr(options.rows) if data is None else brief([data[0], len(data)])
        text = f"{self._described} {_describe(rules)} {source} {sorted(options.skip)}"
        without_addresses = re.sub(r" at 0x\w+", "", text).encode(errors="replace")
        return hashlib.sha256(without_addresses).hexdigest()[:16]

    def seed(self, otherwise: int) -> int:
        """The seed of a failure that no draws can rebuild, if there is one."""
        entries = (entry for entry in self.entries.values() if "draws" not in entry)
        return next((entry["seed"] for entry in entries if entry["owner"] == self.owner), otherwise)

    def trials(self, law: str, search: Search) -> Iterator[Trial]:
        for entry in self.entries.values():
            if entry["law"] != law or "draws" not in entry or entry["owner"] != self.owner:
                continue
            draws = [drawing.Draw(count, base64.b64decode(text)) for count, text in entry["draws"]]
            strategy = drawing.strategy_for(search.options)
            drawn = [row for draw in draws for row in drawing.replay(strategy, draw)]
            if len(drawn) > max(entry["slots"]):
                rows = [drawn[slot] for slot in entry["slots"]]
                if len(search.pool.unique(rows)) == len(rows):
                    against = relations.BY_NAME[entry["against"]]
                    yield Trial(search.data(rows), _plan(entry["plan"]), against)

    def keep(self, law: str, seed: int, breach: Breach, recipe: Recipe | None) -> None:
        if not self.database:
            return
        self.forget(law)
        entry: dict[str, Any] = {"version": VERSION, "owner": self.owner, "law": law, "seed": seed}
        against = breach.trial.against.name
        if recipe and against in relations.BY_NAME:
            draws = [[d.length, base64.b64encode(d.choices).decode()] for d in recipe.draws]
            plan = recipe.plan.map_rows(int)
            entry |= {"against": against, "plan": plan, "slots": recipe.slots, "draws": draws}
        self.database.save(self.key, json.dumps(entry).encode())

    def forget(self, law: str) -> None:
        for raw, entry in self.entries.items():
            if entry["law"] == law and entry["owner"] == self.owner:
                self.database.delete(self.key, raw)


def _plan(stored: list[Any]) -> Schedule:
    step, inputs, rows, way = stored
    return Plan(Step(step), tuple(map(_plan, inputs)), tuple(rows), way)


def _describe(value: Any, depth: int = 3) -> str:
    """The settings of a combiner, in words that are the same in every process."""
    if code := getattr(value, "__code__", None):
        cells = [_describe(cell.cell_contents, 0) for cell in value.__closure__ or ()]
        body = (code.co_code, code.co_names) if code.co_name == "<lambda>" else ""
        constants = [c for c in code.co_consts if body and isinstance(c, int | float | str)]
        return f"{code.co_qualname}{body}{constants}{cells}"
    if isinstance(value, int | float | str | None | type):
        return repr(value)
    if isinstance(value, partial):
        value = (value.func, value.args, value.keywords)
    if isinstance(value, tuple):
        value = dict(enumerate(value))
    fields = (value if isinstance(value, dict) else getattr(value, "__dict__", {})) if depth else {}
    return f"{type(value).__name__}{[(k, _describe(v, depth - 1)) for k, v in fields.items()]}"
