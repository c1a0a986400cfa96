"""The plans that are one step simpler than a given one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from combiner_check.plan.relations import doubled
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import USUAL_ROUTE, Plan, Schedule, compute, used_positions

# Of a wide merge, this many inputs are tried in its place; and this many runs are cut from a list.
_MOST_INPUTS, _MOST_RUNS = 8, 12
# A few larger shards are first made smaller, and only then fused into one batch.
_MOST_ROWS_TO_FUSE = 64


def smaller(plan: Schedule, routed_steps: Iterable[Step]) -> Iterator[Schedule]:
    """The boldest come first."""
    return filter(_makes_sense, _candidates(plan, set(routed_steps)))


def _candidates(plan: Schedule, routed_steps: set[Step]) -> Iterator[Schedule]:
    def usual_route(node: Schedule) -> list[Schedule]:
        return [node._replace(way=USUAL_ROUTE)] if node.way and node.step in routed_steps else []

    yield from _everywhere(plan, _fewer_nodes)
    if plan.has(Step.RETRACT):
        yield from _fewer_rows_throughout(plan)
    if plan.has(Step.FORK):  # replicas may have to stay in step
        yield from filter(plan.__ne__, [plan.rewrite(lambda x: x._replace(rows=x.rows[-1:]))])
    longest = max(len(node.rows) for node in plan.nodes())
    for at_ends in (True, False):
        for halvings in range(1, longest.bit_length()):
            yield from _everywhere(plan, partial(_fewer_rows, halvings=halvings, at_ends=at_ends))
    yield from _everywhere(plan, usual_route)
    times = max((node.way for node in plan.nodes() if node.step is Step.DOUBLE), default=0)
    for fewer in (times // 2, times - 4, times - 1):
        if fewer > 0:
            yield doubled(partial(min, fewer), plan)


def _makes_sense(plan: Schedule) -> bool:
    """Whether a cut-down plan can still run, and asks nothing that no law does."""
    saved = set()
    for node in plan.nodes():
        match node:
            case Plan(Step.FORK):
                saved.add(node.way)
            case Plan(Step.COPY) if node.way not in saved:
                return False
            case Plan(Step.RETRACT, (source,)) if not set(node.rows) <= set(source.all_rows()):
                return False
            case Plan(Step.BACK) if not node.has(Step.HOLD):
                return False
            case Plan(Step.COMPUTE, (Plan(Step.HOLD, (held,)),)) if held.step is not Step.LEND:
                return False  # compute may reuse its accumulator
            case Plan(Step.AWAY, (there,)):
                if (
                    there.step not in (Step.COMPUTE, Step.MERGE, Step.READ)
                    or there.is_empty_shard()
                ):
                    return False
    return any(node.rows for node in plan.nodes())


def _everywhere(
    plan: Schedule, edits: Callable[[Schedule], Iterable[Schedule]]
) -> Iterator[Schedule]:
    yield from edits(plan)
    for place, child in enumerate(plan.inputs):
        for edited in _everywhere(child, edits):
            yield plan._replace(inputs=(*plan.inputs[:place], edited, *plan.inputs[place + 1 :]))


def _fewer_nodes(node: Schedule) -> Iterator[Schedule]:
    if node.step not in (Step.HOLD, Step.BACK):
        yield from node.inputs[:_MOST_INPUTS]
    for halvings in range(1, len(node.inputs).bit_length()):
        for at_ends in (True, False):
            shorter = _shorter(node.inputs, halvings, at_ends)
            yield from (node._replace(inputs=tuple(kept)) for kept in shorter)
    if node.step is Step.STREAM or (node.step is Step.COMPUTE and node.inputs):
        yield compute(node.rows)
    fusible = node.step in (Step.COMPUTE, Step.MERGE) and not node.has(Step.HOLD, Step.DOUBLE)
    sizes = [len(each.rows) for each in node.nodes()]
    if fusible and node.inputs and (max(sizes) <= _MOST_ROWS_TO_FUSE or len(sizes) > _MOST_RUNS):
        yield compute(tuple(node.all_rows()))


def _fewer_rows(node: Schedule, halvings: int, at_ends: bool) -> Iterator[Schedule]:
    return (node._replace(rows=kept) for kept in _shorter(node.rows, halvings, at_ends))


def _fewer_rows_throughout(plan: Schedule) -> Iterator[Schedule]:
    """A retracted row must leave two steps at once: the one that adds it, and the retraction."""

    def keeping(kept: set[int], node: Schedule) -> Schedule:
        rows = tuple(i for i in node.rows if i in kept)
        return (
            node.inputs[0] if node.rows and node.inputs and not rows else node._replace(rows=rows)
        )

    used = used_positions(plan)
    for halvings in range(1, len(used).bit_length()):
        for at_ends in (True, False):
            for kept in _shorter(used, halvings, at_ends):
                yield plan.rewrite(partial(keeping, set(kept)))


def _shorter[T](items: Sequence[T], halvings: int, at_ends: bool) -> Iterator[Sequence[T]]:
    """`items` less one run of a half, a quarter, an eighth... of them. Never all of them."""
    length = len(items) >> halvings
    if length and at_ends:
        yield items[:-length]
        yield items[length:]
    elif length:
        starts = range(length, len(items) - length, length)
        for start in starts[:: 1 + len(starts) // _MOST_RUNS]:
            yield (*items[:start], *items[start + length :])
