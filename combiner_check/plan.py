"""A plan is an immutable tree that says how rows become one accumulator."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple


class Plan(NamedTuple):
    """One step, and the plans that feed it.

    During a check `rows` holds positions in a data set, so that one plan can run on nudged or
    shrunk rows. Plans that users see hold the rows themselves.
    """

    step: str
    inputs: tuple[Plan, ...] = ()
    rows: Sequence[Any] = ()
    # Which of the engine's routes the step takes, which form the batch has, or how many doublings.
    way: int = 0

    def __str__(self) -> str:
        from .render import draw

        return "\n".join(draw(self))

    def nodes(self) -> Iterator[Plan]:
        """Every node, in the order that the steps run."""
        for child in self.inputs:
            yield from child.nodes()
        yield self

    def all_rows(self) -> list[Any]:
        """The rows that the answer stands for, in the order that they enter it."""
        if self.step == "reset":
            return []
        if self.step == "back":
            return next(node for node in self.nodes() if node.step == "hold").all_rows()
        return [*(row for child in self.inputs for row in child.all_rows()), *self.rows]

    def used_rows(self) -> list[Any]:
        """Every position that some step reads, whether or not it enters the answer."""
        return sorted({row for node in self.nodes() for row in node.rows})

    def renumbered(self) -> Plan:
        """The same plan, for a data set cut down to its `used_rows`."""
        return self.map_rows({old: new for new, old in enumerate(self.used_rows())}.__getitem__)

    def rewrite(self, change: Callable[[Plan], Plan]) -> Plan:
        """Apply `change` to every node, leaves first."""
        inputs = tuple(child.rewrite(change) for child in self.inputs)
        return change(Plan(self.step, inputs, self.rows, self.way))

    def map_rows(self, change: Callable[[Any], Any]) -> Plan:
        return self.rewrite(lambda node: node._replace(rows=tuple(map(change, node.rows))))

    def is_empty_shard(self) -> bool:
        return self.step == "compute" and not self.rows


def compute(rows: Sequence[Any], onto: Plan | None = None) -> Plan:
    """Compute a batch, onto an accumulator if one is given."""
    return Plan("compute", () if onto is None else (onto,), rows)


def merge(*inputs: Plan) -> Plan:
    return Plan("merge", inputs)


def ship(plan: Plan) -> Plan:
    """Serialize, then deserialize."""
    return Plan("ship", (plan,))


def last_restore(plan: Plan) -> Plan:
    """Extract, then restore. One in passing may refuse a partial answer, but this one may not."""
    return Plan("restore", (plan,), way=1)


def read(plan: Plan) -> Plan:
    """Extract in passing, and go on with the same accumulator."""
    return Plan("read", (plan,))


def cleared(plan: Plan) -> Plan:
    """Reset a used accumulator."""
    return Plan("reset", (plan,))


def double(plan: Plan, times: int) -> Plan:
    """Merge an accumulator with a shipped copy of itself, `times` times over."""
    return Plan("double", (plan,), way=times)


def away(plan: Plan) -> Plan:
    """Take the plan's last step in another interpreter. A `read` there is the final answer."""
    return Plan("away", (plan,))


def hold(plan: Plan) -> Plan:
    """Keep a reference to this accumulator, for `back`."""
    return Plan("hold", (plan,))


def back(*work: Plan) -> Plan:
    """Do the work, then go back to the accumulator that it held."""
    return Plan("back", work)


def lend(rows: Sequence[Any]) -> Plan:
    """Compute a batch that the caller keeps. That batch, afterwards, is the plan's answer."""
    return Plan("lend", (), rows)


def in_form(rows: Sequence[Any], form: int) -> Plan:
    """Compute a batch built by one of `forms`."""
    return Plan("form", (), rows, form)


EMPTY = compute(())


def features(plan: Plan) -> set[str]:
    """What a plan asks of an engine: its steps, and the sequences that some engines rule out."""
    below: set[str] = set().union(*map(features, plan.inputs))
    found = below | {plan.step}
    if plan.step == "double":
        found |= {"merge", "nest", "after merge"}
    if plan.step == "merge" and "read" in below:
        found.add("merge after read")
    if plan.step == "merge" and plan.inputs[0].step == "hold":
        found.add("merge into held")
    if "merge" in below and plan.step != "back":
        found.add("after merge")
        if plan.step == "merge":
            found.add("nest")
    if plan.step == "compute":
        if not plan.rows:
            found.add("empty")
        if plan.inputs:
            found.add("chain")
        if below & {"merge", "ship", "away"}:
            found.add("compute onto received")
    return found
