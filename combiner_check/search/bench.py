"""One combiner, set up to be checked: its harness, its rows, its judge and its limits."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from random import Random
from typing import Any

from combiner_check.adapters.capabilities import Capabilities
from combiner_check.adapters.contract import Contract
from combiner_check.adapters.native import Native
from combiner_check.adapters.subject import Subject
from combiner_check.answers.criteria import Criteria
from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import is_number
from combiner_check.errors import LeftOut
from combiner_check.execute import cost
from combiner_check.execute.interpreter import DataSet, Harness, Raised
from combiner_check.execute.remote import Remote
from combiner_check.execute.watchdog import watchdog
from combiner_check.judge.judge import Judge
from combiner_check.judge.precision import Precision
from combiner_check.judge.reruns import Rerun
from combiner_check.plan.shapes import in_turn, merged, pieces
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import Schedule, compute
from combiner_check.rows.builders import as_builder
from combiner_check.rows.sources import builder_for
from combiner_check.search.options import Options
from combiner_check.search.pool import Pool
from combiner_check.values.walk import contents, is_opaque, size

# The judge learns how precise a combiner is from data sets of these sizes.
_PROBE_SIZES = (3, 4, 5, 6, 7, 8, 10, 12)
# Thousands of rows up to this size add up without overflow. A source of only larger ones stays.
_ORDINARY = 2.0**50
# Hypothesis's usual `max_examples`. The other budgets are stated for this many.
_USUAL_EXAMPLES = 100


class Subjects:
    """The combiner, and what is made from it before any law has touched it."""

    def __init__(self, subject: Subject, reference: Any, second: Subject | None) -> None:
        self.main, self.reference, self.second = subject, reference, second
        self.all = [subject, *filter(None, [second])]

    @cached_property
    def remote(self) -> Remote:
        return Remote(self.main)

    @cached_property
    def pristine(self) -> list[Subject]:
        """For reproductions, and to match the other process, whose combiner has seen no input."""
        return list(map(_copy_of, self.all))


class Bench:
    def __init__(self, subjects: Subjects, options: Options, seed: int, examples: int) -> None:
        self.subjects, self.options, self.seed = subjects, options, seed
        self._examples = examples
        self.pool = Pool(options, seed)
        self.harness = replace(
            self._harness(subjects.main),
            forms=list(map(as_builder, options.forms)),
            reference=subjects.reference,
            second=self._harness(subjects.second) if subjects.second else None,
            elsewhere=subjects.remote,
        )
        # An adapter may learn what it can do from the first batch, so these come after.
        self.pristine = subjects.pristine
        self.contract = (options.contract or Contract()).over(subjects.main.contract)
        self.capabilities = _narrowed(subjects.main.capabilities, self.contract, options.ordered)
        criteria = Criteria(options.compare, options.valid)
        precision = Precision(self._probes, self.contract.min_batch)
        self.judge = Judge(criteria, precision, self.pool, Feature.READ in self.capabilities)

    def _harness(self, subject: Subject) -> Harness:
        if self.options.batch:
            builder = as_builder(self.options.batch)
        else:
            rows = [*self.pool.rows, self.pool.simplest[0], *self.options.typed_rows]
            builder = subject.default_batch(rows)
            builder = builder_for(self.options.data, builder) if subject.takes_arrays else builder
        harness = Harness(subject, builder)
        sample = DataSet(harness, self.pool.rows[-2:])
        with watchdog.watching():
            sample.aside(partial(subject.prepare, sample.batch(sample.positions)))
        return harness

    def share(self, usual: float) -> int:
        """How many of something to run: more for a larger `max_examples`, fewer if slow."""
        return math.ceil(usual * self._examples / _USUAL_EXAMPLES * self.effort)

    @cached_property
    def effort(self) -> float:
        """The share of the usual number of plans to run, measured on one small plan."""
        data = self._probes()[0]
        shards = pieces(data.positions, len(data.rows) // self.contract.min_batch // 2)
        may_merge = Feature.MERGE in self.capabilities and "sharding" not in self.options.skip
        may_chain = Feature.CHAIN in self.capabilities and "sharding" not in self.options.skip
        plan = merged(shards) if may_merge else in_turn(shards if may_chain else [data.positions])
        numbers = len(shards) * self.state_size + size(list(data.rows), opaque=1)
        try:
            return cost.effort(data, plan, numbers)
        except LeftOut:
            return 1.0

    @cached_property
    def state_size(self) -> float:
        """How many numbers the accumulator of a few rows holds."""
        data = self._probes()[0]
        return size(list(Rerun(data).reading(compute(data.positions)).state.values()), opaque=1)

    def data(self, rows: Sequence[Any]) -> DataSet:
        return DataSet(self.harness, rows)

    def on_unused_subjects(self, data: DataSet) -> DataSet:
        """The data set, with a new combiner for each run. Only a native one needs no setup."""
        unused = self.pristine[0]
        if not isinstance(unused, Native) or unused is self.subjects.main:
            return data
        return DataSet(replace(self.harness, unused_subject=partial(_copy_of, unused)), data.rows)

    def _probes(self) -> list[DataSet]:
        """Each repeats a row, so that even a sum by key adds something up."""
        random, rows = Random(self.seed), self.ordinary
        counts = (count * self.contract.min_batch for count in _PROBE_SIZES)
        samples = (random.sample(rows, min(len(rows), count)) for count in counts)
        return [self.data(self.pool.unique([*sample, sample[0]])) for sample in samples]

    @cached_property
    def ordinary(self) -> list[Any]:
        """Pooled rows that can share a large data set: one NaN or 1e300 would swamp the rest."""
        rows = self.like_ordinary(self.pool.rows) or self.pool.rows
        return list(self.pool.unique(rows))

    def like_ordinary(self, rows: list[Any]) -> list[Any]:
        rows = list(filter(_is_moderate, rows)) if self._has_moderate_rows else rows
        if self._company is None:
            return rows
        sets = (self.data(self.pool.unique([row, *self._company])) for row in rows)
        return [data.rows[0] for data in sets if not isinstance(data.whole, Raised)]

    @cached_property
    def _has_moderate_rows(self) -> bool:
        return len(list(islice(filter(_is_moderate, self.pool.rows), 3))) == 3

    @cached_property
    def _company(self) -> Sequence[Any] | None:
        """If the combiner refuses some rows, a few that it accepts, to try the others with."""
        rows = self.pool.unique(self.pool.rows)
        if not isinstance(self.data(rows[: cost.FEW_ROWS]).whole, Raised):
            return None
        count = 3 * self.contract.min_batch
        sets = (self.data(rows[start : start + count]) for start in range(0, len(rows), count))
        return next((data.rows for data in sets if not isinstance(data.whole, Raised)), None)

    @cached_property
    def reach(self) -> cost.Reach:
        def unsharded(count: int) -> tuple[DataSet, Schedule]:
            data = self.data(self.pool.repeated(self.ordinary, count))
            return data, compute(data.positions)

        return cost.measure(unsharded, self.contract.max_rows)


def _is_moderate(row: Any) -> bool:
    if type(row) is float:
        return abs(row) <= _ORDINARY
    fits = (abs(as_number(x)) <= _ORDINARY for x in contents(row) if is_number(x))
    return all(fit is True or (fit is not False and fit.all()) for fit in fits)


def _narrowed(has: Capabilities, contract: Contract, ordered: bool) -> Capabilities:
    """The engine's features, less those that the options rule out."""
    if ordered:
        has = has.without(Feature.SHUFFLE, why="ordered=True")
    if not contract.empty_batches:
        has = has.without(Feature.EMPTY, why="the contract rules out empty batches")
    if contract.merge_consumes != "none":
        has = has.without(Feature.MERGE_INTO_HELD, why="merge may consume its first argument")
    if contract.extract_consumes:
        has = has.without(Feature.READ, why="the contract lets extract consume")
    if contract.merge_is_final:
        has = has.without(Feature.AFTER_MERGE, Feature.NEST, why="the contract makes a merge final")
    return has


def _copy_of(subject: Subject) -> Subject:
    try:
        return copy.deepcopy(subject)
    except Exception:  # it holds a lock or a native object, which the copy then has to share
        shared = {id(part): part for part in contents(subject) if is_opaque(part)}
    try:
        return copy.deepcopy(subject, shared)
    except Exception:
        return subject
