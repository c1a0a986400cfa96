"""A screen mixes several laws in one plan, and comes apart into their own trials."""

import pytest

from combiner_check import Contract
from combiner_check.laws import screen
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import features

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
