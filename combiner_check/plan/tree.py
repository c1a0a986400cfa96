"""A plan is an immutable tree that says how rows become one accumulator."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NewType

from combiner_check.plan.steps import STEPS, Feature, Step
from combiner_check.values.text import brief
from combiner_check.values.walk import identity

# What the number on a step means depends on the step.
Route = NewType("Route", int)  # compute, merge, ship: which of the engine's ways to take it
Form = NewType("Form", int)  # form: a place in the option `forms`
Count = NewType("Count", int)  # double: how many times; stream: the rows in a batch
IsLast = NewType("IsLast", int)  # restore: 1 if the plan ends there
Label = NewType("Label", int)  # fork, copy: which saved state
USUAL_ROUTE = Route(0)

# A wider merge is drawn as its first few inputs and its last.
_MOST_BRANCHES = 6
_MOST_LEVELS = 12
_FORGETFUL = frozenset({Step.RESET, Step.BACK, Step.RETRACT})


class Plan[Row](NamedTuple):
    """One step, and the plans that feed it.

    The plans that users see hold rows. During a check a plan is a `Schedule`: it holds positions
    in a data set, so that the same plan can run on other rows.
    """

    step: Step
    inputs: tuple[Plan[Row], ...] = ()
    rows: Sequence[Row] = ()
    way: Route | Form | Count | IsLast | Label = USUAL_ROUTE

    def __str__(self) -> str:
        return "\n".join(self.drawn({}))

    def nodes(self) -> Iterator[Plan[Row]]:
        """Every node, in the order that the steps run."""
        for child in self.inputs:
            yield from child.nodes()
        yield self

    def has(self, *steps: Step) -> bool:
        return self.step in steps or any(child.has(*steps) for child in self.inputs)

    def all_rows(self) -> list[Row]:
        """The rows that the answer stands for, in the order that they enter it."""
        if self.step is Step.RESET:
            return []
        if self.step is Step.BACK:
            return next(node for node in self.nodes() if node.step is Step.HOLD).all_rows()
        if self.step is Step.RETRACT:
            return _less(self.inputs[0].all_rows(), self.rows)
        return [*(row for child in self.inputs for row in child.all_rows()), *self.rows]

    def row_count(self) -> int:
        """How many `all_rows` there are, found without listing them."""
        if self.step in _FORGETFUL:
            return len(self.all_rows())
        count = len(self.rows)
        for child in self.inputs:
            count += child.row_count()
        return count

    def rewrite(self, change: Callable[[Plan[Row]], Plan[Row]]) -> Plan[Row]:
        """Apply `change` to every node, leaves first."""
        if not self.inputs:
            return change(self)
        inputs = tuple([child.rewrite(change) for child in self.inputs])
        return change(Plan(self.step, inputs, self.rows, self.way))

    def map_rows[Other](self, change: Callable[[Row], Other]) -> Plan[Other]:
        inputs = tuple([child.map_rows(change) for child in self.inputs])
        return Plan(self.step, inputs, tuple(map(change, self.rows)), self.way)

    def is_empty_shard(self) -> bool:
        return self.step is Step.COMPUTE and not self.rows

    def drawn(self, routes: Mapping[Step, Sequence[str]], depth: int = 0) -> list[str]:
        """The lines of a drawing. `routes` names the ways that the engine has for a step."""
        lines = [self._label(routes)]
        if depth >= _MOST_LEVELS and self.inputs:
            return [f"... {len(list(self.nodes()))} more steps, on {self.row_count()} rows"]
        branches = [child.drawn(routes, depth + 1) for child in self.inputs]
        if len(branches) > _MOST_BRANCHES:
            branches = [*branches[:3], [f"... {len(branches)} inputs in all"], branches[-1]]
        for branch in branches:
            corner, edge = ("└─ ", "   ") if branch is branches[-1] else ("├─ ", "│  ")
            lines += [corner + branch[0], *(edge + line for line in branch[1:])]
        return lines

    def _label(self, routes: Mapping[Step, Sequence[str]]) -> str:
        if self.step is Step.AWAY and self.inputs[0].step is Step.READ:
            return "the answer in another process"
        label = STEPS[self.step].label.format(rows=brief(list(self.rows), 80), way=self.way)
        if self.way and self.step in routes:
            label += f" by {routes[self.step][self.way]}"
        return f"{label} onto" if self.step is Step.COMPUTE and self.inputs else label


type Schedule = Plan[int]


def _less[Row](rows: Sequence[Row], retracted: Sequence[Row]) -> list[Row]:
    """Each retracted row takes away one row like it, the oldest."""
    owed, left = Counter(map(identity, retracted)), []
    for row in rows:
        if owed[key := identity(row)]:
            owed[key] -= 1
        else:
            left.append(row)
    return left


def used_positions(plan: Schedule) -> list[int]:
    """Every position that some step reads, whether or not it enters the answer."""
    return sorted({position for node in plan.nodes() for position in node.rows})


def renumbered(plan: Schedule) -> Schedule:
    """The same plan, for a data set cut down to its `used_positions`."""
    return plan.map_rows({old: new for new, old in enumerate(used_positions(plan))}.__getitem__)


# A check builds thousands of these two steps, and this way takes a third of the time.
_COMPUTE, _MERGE = Step.COMPUTE, Step.MERGE
_new: Callable[..., Plan[Any]] = tuple.__new__


def compute[Row](rows: Sequence[Row], onto: Plan[Row] | None = None) -> Plan[Row]:
    """Compute a batch, onto an accumulator if one is given."""
    return _new(Plan, (_COMPUTE, () if onto is None else (onto,), rows, USUAL_ROUTE))


def stream[Row](rows: Sequence[Row], batch_size: int) -> Plan[Row]:
    """Compute small batches in turn, as a training loop does: too many to be a node each."""
    return Plan(Step.STREAM, (), rows, Count(batch_size))


def merge[Row](*inputs: Plan[Row]) -> Plan[Row]:
    return _new(Plan, (_MERGE, inputs, (), USUAL_ROUTE))


def ship[Row](plan: Plan[Row]) -> Plan[Row]:
    """Serialize, then deserialize."""
    return Plan(Step.SHIP, (plan,))


def last_restore[Row](plan: Plan[Row]) -> Plan[Row]:
    """Extract, then restore. One in passing may refuse a partial answer, but this one may not."""
    return Plan(Step.RESTORE, (plan,), way=IsLast(1))


def read[Row](plan: Plan[Row]) -> Plan[Row]:
    """Extract in passing, and go on with the same accumulator."""
    return Plan(Step.READ, (plan,))


def cleared[Row](plan: Plan[Row]) -> Plan[Row]:
    """Reset a used accumulator."""
    return Plan(Step.RESET, (plan,))


def double[Row](plan: Plan[Row], times: int) -> Plan[Row]:
    """Merge an accumulator with a shipped copy of itself, `times` times over."""
    return Plan(Step.DOUBLE, (plan,), way=Count(times))


def away[Row](plan: Plan[Row]) -> Plan[Row]:
    """Take the plan's last step in another interpreter. A `read` there is the final answer."""
    return Plan(Step.AWAY, (plan,))


def hold[Row](plan: Plan[Row]) -> Plan[Row]:
    """Keep a reference to this accumulator, for `back`."""
    return Plan(Step.HOLD, (plan,))


def back[Row](*work: Plan[Row]) -> Plan[Row]:
    """Do the work, then go back to the accumulator that it held."""
    return Plan(Step.BACK, work)


def lend[Row](rows: Sequence[Row]) -> Plan[Row]:
    """Compute a batch that the caller keeps. That batch, afterwards, is the plan's answer."""
    return Plan(Step.LEND, (), rows)


def in_form[Row](rows: Sequence[Row], form: int) -> Plan[Row]:
    """Compute a batch built by one of `forms`."""
    return Plan(Step.FORM, (), rows, Form(form))


def retract[Row](rows: Sequence[Row], plan: Plan[Row]) -> Plan[Row]:
    """Take back a batch of rows that the accumulator holds."""
    return Plan(Step.RETRACT, (plan,), rows)


def fork[Row](plan: Plan[Row], label: int) -> Plan[Row]:
    """Serialize an accumulator, keep the payload for `copy_of`, and go on with a copy."""
    return Plan(Step.FORK, (plan,), way=Label(label))


def copy_of[Row](forked: Plan[Row]) -> Plan[Row]:
    """One more copy from a `fork` that ran earlier. Its rows count only there.

    A replay of the rows would not do: it gives them new tags, where the state has unique ones.
    """
    return Plan(Step.COPY, way=forked.way)


def merge_reversed[Row](*inputs: Plan[Row]) -> Plan[Row]:
    """Make the inputs in the order given, and merge them in the opposite order."""
    return Plan(Step.MERGE_REVERSED, inputs)


def merge_itself[Row](plan: Plan[Row]) -> Plan[Row]:
    """Pass one object as both arguments of a merge."""
    return Plan(Step.MERGE_ITSELF, (plan,))


EMPTY: Schedule = compute(())

_NONE: frozenset[Feature] = frozenset()
_RECEIVED = frozenset({Feature.MERGE, Feature.SHIP, Feature.AWAY, Feature.FORK})


def features[Row](plan: Plan[Row]) -> frozenset[Feature]:
    """What a plan asks of an engine: its steps, and the sequences that some engines rule out."""
    step, inputs, rows, _ = plan
    if not inputs:
        is_usual = rows and step is _COMPUTE
        return _NONE if is_usual else _features_of_a_step(step, not rows, None, _NONE)
    below = features(inputs[0]) if len(inputs) == 1 else _NONE.union(*map(features, inputs))
    found = _features_of_a_step(step, not rows, inputs[0].step, below)
    if rows and step is Step.RETRACT:
        held = inputs[0].all_rows()
        if len(rows) == len(held):
            found |= {Feature.EMPTY}
        if list(map(identity, rows)) != list(map(identity, held[: len(rows)])):
            found |= {Feature.SHUFFLE}  # a sliding window takes back only its oldest rows
    return found


@functools.cache
def _features_of_a_step(
    step: Step, is_empty: bool, first_input: Step | None, below: frozenset[Feature]
) -> frozenset[Feature]:
    found = {*STEPS[step].needs, *below}
    if Feature.MERGE in below and step is not Step.BACK:
        found.add(Feature.AFTER_MERGE)
    if step in (Step.COMPUTE, Step.RETRACT) and below & _RECEIVED:
        found.add(Feature.COMPUTE_ONTO_RECEIVED)
    if step is Step.COMPUTE:
        if is_empty:
            found.add(Feature.EMPTY)
        # Waiving `sharding` withdraws CHAIN. A replicated type must, yet its forks still go on.
        if first_input not in (None, Step.FORK, Step.COPY):
            found.add(Feature.CHAIN)
    elif step in (Step.MERGE, Step.MERGE_REVERSED, Step.MERGE_ITSELF):
        if Feature.MERGE in below:
            found.add(Feature.NEST)
        # Reading in passing and retracting are what a window does, and some windows never merge.
        if Feature.READ in below or Feature.RETRACT in below:
            found.add(Feature.MERGE_AFTER_READ)
        if first_input is Step.HOLD:
            found.add(Feature.MERGE_INTO_HELD)
    return frozenset(found)
