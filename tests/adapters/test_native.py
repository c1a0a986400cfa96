"""The native protocol's optional methods, and slips in their names."""

import pytest

from combiner_check import UsageError, audit
from combiner_check.adapters import as_subject
from combiner_check.errors import Unsupported
from combiner_check.plan.steps import Feature


class Sum:
    def compute(self, batch, accumulator=None):
        return (accumulator or 0) + int(sum(batch))

    def merge(self, accumulators):
        return sum(accumulators)

    def extract(self, accumulator):
        return accumulator


def sum_with(**methods):
    return type("Sum", (Sum,), methods)()


def same(self, value):
    return value


def take_back(self, batch, accumulator):
    return accumulator - sum(batch)


@pytest.mark.parametrize(
    ("methods", "fix"),
    [
        (
            {"serialise": same, "deserialise": same},
            "serialise to serialize, and deserialise to deserialize",
        ),
        ({"serialize": same, "de_serialize": same}, "de_serialize to deserialize"),
        ({"restor": same}, "restor to restore"),
        ({"restorre": same}, "restorre to restore"),
        ({"Restore": same}, "Restore to restore"),
        ({"retrac": take_back}, "retrac to retract"),
        ({"retarct": take_back}, "retarct to retract"),
        ({"extract": None, "exract": same}, "exract to extract"),
    ],
)
def test_a_slip_in_a_name_is_refused_with_its_fix(methods, fix):
    with pytest.raises(UsageError, match=f"Rename {fix}\\."):
        audit(sum_with(**methods), data=[1, 2])


def test_helpers_with_similar_names_are_left_alone():
    names = ["restored", "restores", "_serialize", "serializer", "extract_all", "store", "merged"]
    combiner = sum_with(**dict.fromkeys(names, same), retrace=lambda self: None, restor=True)
    assert audit(combiner, data=[1, 2], laws=["sharding"]).ok
    assert as_subject(sum_with(restore=same, restor=same)).restore(3) == 3


def test_retract_takes_the_batch_first():
    subject = as_subject(sum_with(retract=take_back))
    assert Feature.RETRACT in subject.capabilities
    assert subject.retract(10, [1, 2]) == 7
    scope = {"combiner": subject.combiner}
    exec(subject.calls["retract"].format(out="left", acc=10, batch=[1, 2]), scope)
    assert scope["left"] == 7
    with pytest.raises(UsageError, match=r"must be retract\(self, batch, accumulator\)"):
        as_subject(sum_with(retract=same))


def test_a_retract_that_is_absent_says_why():
    def unwritten(self, batch, accumulator):
        raise NotImplementedError

    assert as_subject(Sum()).capabilities.why_not(Feature.RETRACT) == "it has no retract method"
    with pytest.raises(Unsupported, match="retract raises NotImplementedError"):
        as_subject(sum_with(retract=unwritten)).retract(1, [1])


def test_a_method_named_like_a_retraction_gets_a_note():
    (note,) = as_subject(sum_with(retract_batch=take_back)).remarks()
    assert "Sum.retract_batch" in note and "add retract(self, batch, accumulator)" in note
    assert not as_subject(sum_with(subtract=take_back, retract=take_back)).remarks()
    assert not as_subject(sum_with(remove_outliers=same)).remarks()
