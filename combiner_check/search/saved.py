"""Failures kept in Hypothesis's example database, to be tried first on the next run.

An entry is JSON. It holds the seed, and where it can the shrunk plan with Hypothesis's own record
of the draws. It holds no rows: those might be outside a strategy that has since been narrowed.
"""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from hypothesis.database import ExampleDatabase

from combiner_check.adapters.subject import Subject
from combiner_check.judge.trial import Breach, Trial
from combiner_check.plan.relations import BY_NAME
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Plan, Schedule
from combiner_check.search import drawing
from combiner_check.search.backend import recorded
from combiner_check.search.bench import Bench
from combiner_check.search.options import Options
from combiner_check.search.pool import flattened
from combiner_check.search.shrink import Recipe
from combiner_check.values.text import brief, safe_repr

VERSION = 1
# The key names only these fields of a contract, so that a new field moves no entry.
_KEYED_FIELDS = ("merge_consumes", "extract_consumes", "keeps_batch", "empty_batches")


class Entry(NamedTuple):
    raw: bytes
    law: str
    seed: int
    # A digest of the settings and options of the check that saved it.
    owner: str
    # Whether each row was drawn apart from the others. Entries of 0.1.0 do not say, and were not.
    apart: bool
    # The rest is there only if the failure could be shrunk to a few drawn rows.
    plan: Schedule | None = None
    relation: str = ""
    slots: tuple[int, ...] = ()
    draws: tuple[drawing.Draw, ...] = ()


class Saved:
    def __init__(
        self, database: ExampleDatabase | None, subject: Subject, options: Options
    ) -> None:
        self._database = database
        contract = options.contract and "Contract({})".format(
            ", ".join(f"{name}={getattr(options.contract, name)!r}" for name in _KEYED_FIELDS)
        )
        self._key = f"combiner_check {subject.name} {options.ordered} {contract}".encode()
        self._owner = _digest(subject, options) if database else ""
        stored = sorted(database.fetch(self._key)) if database else ()
        # The digests of 0.1.0 cannot be made again, so such a seed goes to the first who asks.
        self.entries = [
            entry if entry.apart or entry.plan else entry._replace(owner=self._owner)
            for entry in filter(None, map(_parsed, stored))
        ]
        self._still_failing: set[str] = set()

    def seed(self, otherwise: int) -> int:
        """The seed of a failure that no draws can rebuild, if there is one."""
        own = (entry for entry in self.entries if entry.owner == self._owner)
        return next((entry.seed for entry in own if entry.plan is None), otherwise)

    def trials(self, bench: Bench) -> Iterator[tuple[Entry, Trial]]:
        """Those of every check of this class: a digest changes with the code, and a replay can
        only give rows that are this check's own."""
        pool = bench.pool
        for entry in (entry for entry in self.entries if entry.plan):
            assert entry.plan
            strategy = recorded(pool.strategy) if entry.apart else pool.strategy
            found = flattened(drawing.replayed(strategy, draw) for draw in entry.draws)
            drawn = [pool.keep(*each) for each in found] if entry.apart else found
            if len(drawn) > max(entry.slots):
                rows = [drawn[slot] for slot in entry.slots]
                if len(pool.unique(rows)) == len(rows):
                    yield entry, Trial(bench.data(rows), entry.plan, BY_NAME[entry.relation])

    def keep(self, law: str, seed: int, breach: Breach, recipe: Recipe | None) -> None:
        if not self._database or (law in self._still_failing and not recipe):
            return
        self.forget(law)
        entry: dict[str, Any] = {"version": VERSION, "owner": self._owner, "law": law, "seed": seed}
        entry["apart"] = True
        if recipe and (relation := breach.trial.relation.name) in BY_NAME:
            draws = [[recipe.draw.length, base64.b64encode(recipe.draw.choices).decode()]]
            plan = recipe.plan.map_rows(int)
            entry |= {"against": relation, "plan": plan, "slots": recipe.slots, "draws": draws}
        self._database.save(self._key, json.dumps(entry).encode())

    def adopt(self, entry: Entry) -> None:
        """It fails here, so it is this check's to replace or forget, whoever saved it."""
        self.entries[self.entries.index(entry)] = entry._replace(owner=self._owner)
        self._still_failing.add(entry.law)

    def forget(self, law: str) -> None:
        for entry in self.entries:
            if self._database and entry.law == law and entry.owner == self._owner:
                self._database.delete(self._key, entry.raw)


def _parsed(raw: bytes) -> Entry | None:
    """None for an entry that is damaged, or of another version. It is left where it is."""
    try:
        stored = json.loads(raw)
        entry = Entry(
            raw, str(stored["law"]), int(stored["seed"]), stored["owner"], "apart" in stored
        )
        if "draws" in stored:
            plan, slots = _plan(stored["plan"]), tuple(map(int, stored["slots"]))
            plan.map_rows(slots.__getitem__)  # every position must have a row
            draws = (drawing.Draw(int(n), base64.b64decode(text)) for n, text in stored["draws"])
            relation = BY_NAME[stored["against"]].name
            entry = entry._replace(plan=plan, relation=relation, slots=slots, draws=tuple(draws))
        return entry if stored["version"] == VERSION and (entry.slots or not entry.plan) else None
    except ValueError, LookupError, TypeError:
        return None


def _digest(subject: Subject, options: Options) -> str:
    """Tells apart the checks of one class, so that one that passes erases no other's entry."""
    rules = (options.batch, options.reference, options.compare, options.valid, *options.forms)
    data = options.data
    source = safe_repr(options.rows) if data is None else brief([data[0], len(data)])
    text = f"{_describe(subject)} {_describe(rules)} {source} {sorted(options.skip)}"
    without_addresses = re.sub(r" at 0x\w+", "", text).encode(errors="replace")
    return hashlib.sha256(without_addresses).hexdigest()[:16]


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
        return safe_repr(value)
    if isinstance(value, partial):
        value = (value.func, value.args, value.keywords)
    if isinstance(value, tuple):
        value = dict(enumerate(value))
    fields = (value if isinstance(value, dict) else getattr(value, "__dict__", {})) if depth else {}
    return f"{type(value).__name__}{[(k, _describe(v, depth - 1)) for k, v in fields.items()]}"
