"""What a plan is held to: the same work, less the one thing that a law is about.

That other plan is the baseline. It is a function of the plan, so shrinking edits only one side.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from combiner_check.plan.shapes import leaning_right
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import EMPTY, Count, Plan, Schedule, compute, double, merge, ship


class Compares(Enum):
    """What must be the same on the two sides."""

    ANSWERS = auto()
    # The baseline's answer is the user's own, from `reference` or `examples`, and is believed.
    KNOWN_ANSWER = auto()
    # One accumulator, before and after other work.
    HELD_ACCUMULATOR = auto()
    # The caller's batch, before and after compute, bit for bit.
    BATCHES = auto()
    # There is no other side: `valid` alone judges the answer.
    VALIDITY = auto()
    # Any answer will do, so long as the plan does not raise where the baseline answers.
    COMPLETION = auto()


@dataclass(frozen=True)
class Relation:
    # Saved failures store the name, so it never changes.
    name: str
    baseline: Callable[[Schedule], Schedule]
    # What went wrong, when the two sides differ.
    complaint: str
    compares: Compares = Compares.ANSWERS
    # Whether the two sides group their arithmetic differently, so that only one may overflow.
    regroups: bool = False
    # Whether both sides stand for all the rows of the data set. A plan that gives the unsharded
    # answer then needs no baseline run.
    only_rearranges: bool = False


def _unsharded(plan: Schedule) -> Schedule:
    return compute(sorted(plan.all_rows()))


def _merged_parts(plan: Schedule) -> list[Schedule]:
    if plan.step is not Step.MERGE:
        return [plan]
    return [part for child in plan.inputs for part in _merged_parts(child)]


def _flat(plan: Schedule) -> Schedule:
    return merge(*_merged_parts(plan)) if plan.step is Step.MERGE else plan


def _in_order(plan: Schedule) -> Schedule:
    if plan.step is not Step.MERGE:
        return _unsharded(plan)
    return plan._replace(inputs=tuple(sorted(map(_in_order, plan.inputs), key=Plan.all_rows)))


def _without_empties(plan: Schedule) -> Schedule:
    if not plan.all_rows():
        return EMPTY
    inputs = tuple(_without_empties(child) for child in plan.inputs if child.all_rows())
    if plan.is_empty_shard() or (plan.step is Step.MERGE and len(inputs) == 1):
        return inputs[0]
    return plan._replace(inputs=inputs)


def _without(step: Step, plan: Schedule) -> Schedule:
    return plan.rewrite(lambda node: node.inputs[0] if node.step is step else node)


def _without_resets(plan: Schedule) -> Schedule:
    def anew(node: Schedule) -> Schedule:
        if node.step is Step.COMPUTE and node.inputs == (EMPTY,):
            return node._replace(inputs=())
        return EMPTY if node.step is Step.RESET else node

    return plan.rewrite(anew)


def _usual_form(plan: Schedule) -> Schedule:
    return plan.rewrite(lambda node: compute(node.rows) if node.step is Step.FORM else node)


def _at_home(plan: Schedule) -> Schedule:
    """The same steps and the same round trips, all in this interpreter."""

    def local(node: Schedule) -> Schedule:
        if node.step is not Step.AWAY:
            return node
        there = node.inputs[0]
        here = there._replace(inputs=tuple(map(ship, there.inputs)))
        return here.inputs[0] if there.step is Step.READ else ship(here)

    return plan.rewrite(local)


def _held_alone(plan: Schedule) -> Schedule:
    """The held accumulator, with none of the work around it."""
    if plan.step in (Step.BACK, Step.SHIP):
        return next((node.inputs[0] for node in plan.nodes() if node.step is Step.HOLD), plan)
    return plan._replace(inputs=tuple(map(_held_alone, plan.inputs)))


def _untouched_batch(plan: Schedule) -> Schedule:
    lent = (node for node in plan.nodes() if node.step is Step.LEND)
    return next((Plan(Step.BATCH, (), node.rows) for node in lent), plan)


def _doubled_last(plan: Schedule) -> Schedule:
    """(A + B) * 2**k, for A * 2**k + B * 2**k."""
    if plan.step is not Step.MERGE or any(child.step is not Step.DOUBLE for child in plan.inputs):
        return plan
    return double(merge(*(child.inputs[0] for child in plan.inputs)), plan.inputs[0].way)


def doubled(times: Callable[[int], int], plan: Schedule) -> Schedule:
    """The plan with another number of doublings."""
    return plan.rewrite(
        lambda node: node._replace(way=Count(times(node.way))) if node.step is Step.DOUBLE else node
    )


def _merged_once(plan: Schedule) -> Schedule:
    """The plan with no merge of a state that is already part of an earlier argument."""

    def once(node: Schedule) -> Schedule:
        if node.step is Step.MERGE_ITSELF:
            return node.inputs[0]
        if node.step not in (Step.MERGE, Step.MERGE_REVERSED):
            return node
        saved = {each.way for each in node.nodes() if each.step is Step.FORK}
        new = tuple(x for x in node.inputs if not (x.step is Step.COPY and x.way in saved))
        return new[0] if len(new) == 1 else node._replace(inputs=new)

    return plan.rewrite(once)


def _merged_forwards(plan: Schedule) -> Schedule:
    return plan.rewrite(
        lambda node: merge(*node.inputs) if node.step is Step.MERGE_REVERSED else node
    )


def _answer_of(step: Step, plan: Schedule) -> Schedule:
    return Plan(step, (), sorted(plan.all_rows()))


_regrouping = partial(Relation, regroups=True, only_rearranges=True)
_same_arithmetic = partial(Relation, only_rearranges=True)
_known = partial(
    Relation,
    complaint="the answer is not the right one",
    compares=Compares.KNOWN_ANSWER,
    regroups=True,
)
_held = partial(Relation, baseline=_held_alone, compares=Compares.HELD_ACCUMULATOR)
_LARGER_JOB = "a larger job changed the answer"
_ROUND_TRIP = "a round trip changed the answer"

UNSHARDED = _regrouping("unsharded", _unsharded, "sharding the rows changed the answer")
FLAT = _regrouping("flat", _flat, "the shape of the merge tree changed the answer")
IN_ORDER = _regrouping("in_order", _in_order, "the order of the rows changed the answer")
USUAL_FORM = _regrouping(
    "usual_form", _usual_form, "another form of the same batch changed the answer"
)
WITHOUT_EMPTIES = _same_arithmetic(
    "without_empties", _without_empties, "an empty shard changed the answer"
)
WITHOUT_SHIPS = _same_arithmetic("without_ships", partial(_without, Step.SHIP), _ROUND_TRIP)
# An answer is worked out from the state, and the state from the answer, so this is new arithmetic.
WITHOUT_RESTORES = _regrouping(
    "without_restores", partial(_without, Step.RESTORE), "a restored answer gave another answer"
)
WITHOUT_READS = _same_arithmetic(
    "without_reads", partial(_without, Step.READ), "reading the answer in passing changed it"
)
AT_HOME = _same_arithmetic("at_home", _at_home, "work done in another process changed the answer")
WITHOUT_RESETS = Relation("without_resets", _without_resets, "a reset left something behind")
NEVER_ADDED = Relation(
    "never_added",
    _unsharded,
    "retracting rows did not give the answer of the rest",
    regroups=True,
)
# These two never look at the unsharded run, from which a replicated type may rightly differ.
MERGED_ONCE = Relation("merged_once", _merged_once, "merging a state again changed the answer")
OTHER_REPLICA = Relation(
    "other_replica",
    _merged_forwards,
    "two replicas that merged the same states disagree",
    regroups=True,
)

ARGUMENT_SPARED = _held("held_alone", complaint="merge changed an argument that it must spare")
TWIN_SPARED = _held("twin_spared", complaint="updating one accumulator changed another")
SAME_AFTER_SHIP = _held("same_after_ship", complaint=_ROUND_TRIP)
UNTOUCHED_BATCH = Relation(
    "untouched_batch", _untouched_batch, "compute edited the caller's batch", Compares.BATCHES
)

REFERENCE = _known("reference_answer", partial(_answer_of, Step.REFERENCE))
EXAMPLE = _known("known_answer", partial(_answer_of, Step.EXAMPLE))
SECOND_COMBINER = Relation(
    "second_combiner",
    lambda plan: Plan(Step.SECOND, (plan,)),
    "the answer is not the reference combiner's",
    regroups=True,
)
VALID = Relation("itself", lambda plan: plan, "`valid` rejects the answer", Compares.VALIDITY)

DOUBLED_LAST = Relation("doubled_last", _doubled_last, _LARGER_JOB, regroups=True)
MERGED_FROM_RIGHT = Relation(
    "merged_from_right", lambda plan: leaning_right(_merged_parts(plan)), _LARGER_JOB, regroups=True
)
ONE_DOUBLING_LESS = Relation(
    "one_doubling_less", partial(doubled, lambda times: times - 1), _LARGER_JOB, Compares.COMPLETION
)

BY_NAME = {each.name: each for each in list(globals().values()) if isinstance(each, Relation)}
