"""A screen mixes several laws in one plan, and comes apart into their own trials."""

import operator

import pytest

from combiner_check import Contract, from_functions
from combiner_check.frontends.audit import Audit
from combiner_check.laws import screen
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import features
from combiner_check.search.examiner import Examiner
from combiner_check.search.jobs import Job
from combiner_check.search.screening import Screening
from combiner_check.search.watch import Watch
from combiner_check.strategies import integers

EVERYTHING = frozenset(Feature)


def screens(count, laws, allowed=EVERYTHING):
    open_laws = frozenset((law, allowed) for law in laws)
    return [x for tape in range(30) for x in screen.of_rows(count, tape, open_laws, Contract())]


@pytest.mark.parametrize("count", [2, 3, 7])
def test_the_layers_lead_back_to_one_batch_of_all_the_rows(count):
    for layered in screens(count, screen.RELATIONS):
        _, innermost, relation = layered.peeled()[0]
        one_batch = relation.baseline(innermost)
        assert sorted(layered.plan.all_rows()) == list(range(count))
        assert (one_batch.inputs, list(one_batch.rows)) == ((), list(range(count)))


def test_every_law_gets_a_layer():
    assert {law for x in screens(4, screen.RELATIONS) for law in x.laws} == set(screen.RELATIONS)


def test_a_law_that_is_closed_or_a_feature_that_is_ruled_out_stays_out():
    allowed = EVERYTHING - {Feature.CHAIN, Feature.AFTER_MERGE}
    found = screens(4, ["sharding", "serialization"], allowed)
    used = frozenset().union(*(features(x.plan) for x in found))
    assert used == {Feature.MERGE, Feature.SHIP}


def test_a_wrong_answer_that_never_comes_again_is_not_dropped():
    lies = []
    kept = from_functions(
        list, lambda rows, row: [*rows, row], operator.add, lambda rows: (lies or rows).pop()
    )
    options = {"rows": integers(), "valid": lambda rows, row: row in rows, "laws": "sharding"}
    audit = Audit(kept, options | {"seed": 0})
    bench, ledger = audit.bench, audit.ledger(())
    lies.append("no row at all")
    job = Job(bench.data([1, 2]))
    Screening(bench, ledger, Examiner(bench, ledger), Watch([])).run(job)
    assert ledger.tallies["sharding"].breach.actual == "no row at all"
