"""The plan that a plan is held to: the same work, less the one thing that a law is about.

A baseline is a function of the plan, so shrinking need only shrink one side.
"""

from __future__ import annotations

from collections.abc import Callable

from .arrange import leaning_right
from .plan import EMPTY, Plan, compute, double, merge, ship

Baseline = Callable[[Plan], Plan]


def unsharded(plan: Plan) -> Plan:
    return compute(sorted(plan.all_rows()))


def flat(plan: Plan) -> Plan:
    return merge(*_merged_parts(plan)) if plan.step == "merge" else plan


def in_order(plan: Plan) -> Plan:
    if plan.step != "merge":
        return unsharded(plan)
    return plan._replace(inputs=tuple(sorted(map(in_order, plan.inputs), key=Plan.all_rows)))


def without_empties(plan: Plan) -> Plan:
    if not plan.all_rows():
        return EMPTY
    inputs = tuple(without_empties(child) for child in plan.inputs if child.all_rows())
    if plan.is_empty_shard() or (plan.step == "merge" and len(inputs) == 1):
        return inputs[0]
    return plan._replace(inputs=inputs)


def without_ships(plan: Plan) -> Plan:
    return _without("ship", plan)


def without_restores(plan: Plan) -> Plan:
    return _without("restore", plan)


def without_reads(plan: Plan) -> Plan:
    return _without("read", plan)


def without_resets(plan: Plan) -> Plan:
    def anew(node: Plan) -> Plan:
        if node.step == "compute" and node.inputs == (EMPTY,):
            return node._replace(inputs=())
        return EMPTY if node.step == "reset" else node

    return plan.rewrite(anew)


def usual_form(plan: Plan) -> Plan:
    return plan.rewrite(lambda node: compute(node.rows) if node.step == "form" else node)


def at_home(plan: Plan) -> Plan:
    """The same steps and the same round trips, all in this interpreter."""

    def local(node: Plan) -> Plan:
        if node.step != "away":
            return node
        there = node.inputs[0]
        here = there._replace(inputs=tuple(map(ship, there.inputs)))
        return here.inputs[0] if there.step == "read" else ship(here)

    return plan.rewrite(local)


def held_alone(plan: Plan) -> Plan:
    """The held accumulator, with none of the work around it."""
    if plan.step in ("back", "ship"):
        return next((node.inputs[0] for node in plan.nodes() if node.step == "hold"), plan)
    return plan._replace(inputs=tuple(map(held_alone, plan.inputs)))


def untouched_batch(plan: Plan) -> Plan:
    return next((Plan("batch", (), n.rows) for n in plan.nodes() if n.step == "lend"), plan)


def doubled_last(plan: Plan) -> Plan:
    """(A + B) * 2**k, for A * 2**k + B * 2**k."""
    if plan.step != "merge" or any(child.step != "double" for child in plan.inputs):
        return plan
    return double(merge(*(child.inputs[0] for child in plan.inputs)), plan.inputs[0].way)


def merged_from_right(plan: Plan) -> Plan:
    return leaning_right(_merged_parts(plan))


def reference_answer(plan: Plan) -> Plan:
    return Plan("reference", (), plan.all_rows())


def known_answer(plan: Plan) -> Plan:
    return Plan("example", (), plan.all_rows())


def second_combiner(plan: Plan) -> Plan:
    return Plan("second", (plan,))


def itself(plan: Plan) -> Plan:
    """No other plan: `valid` alone judges the answer."""
    return plan


def _without(step: str, plan: Plan) -> Plan:
    return plan.rewrite(lambda node: node.inputs[0] if node.step == step else node)


def _merged_parts(plan: Plan) -> list[Plan]:
    if plan.step != "merge":
        return [plan]
    return [part for child in plan.inputs for part in _merged_parts(child)]


# These only rearrange the work, so a plan that gives the unsharded answer needs no baseline run.
REARRANGING = frozenset(
    {unsharded, flat, in_order, without_empties, without_ships, without_restores, without_reads}
    | {usual_form, at_home}
)

# By name, for saved failures.
BY_NAME: dict[str, Baseline] = {
    baseline.__name__: baseline
    for baseline in (
        *REARRANGING,
        without_resets,
        held_alone,
        untouched_batch,
        reference_answer,
        second_combiner,
    )
}
