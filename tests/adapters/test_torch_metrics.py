"""The torchmetrics and torcheval adapters, held to real collectives between threads."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
import torch.distributed as dist
import torcheval.metrics
import torchmetrics
from engines import (
    LOCAL,
    ROWS,
    assert_caught,
    assert_passes,
    assert_scripts_agree,
    name,
    recorded,
    remarks_after,
    run,
)
from hypothesis import strategies as st
from torch.testing._internal.distributed import multi_threaded_pg
from torcheval.metrics.toolkit import sync_and_compute
from torchmetrics.utilities import dim_zero_cat

from combiner_check import UsageError, from_torchmetrics
from combiner_check.strategies import vectors

SHARDS = [[1.0, 2.0], [5.0]]
VECTORS = vectors(2, ROWS)


def on_ranks(work, shards=SHARDS):
    """The first rank's result. Each rank is a thread of torch's in-memory process group."""

    def rank(number):
        dist.init_process_group("threaded", rank=number, world_size=len(shards), store=store)
        try:
            return work(torch.tensor(shards[number]))
        except Exception as error:  # or else the other ranks would wait for this one
            multi_threaded_pg.ProcessLocalGroup.exception_handle(error)
            raise

    store = dist.HashStore()
    torch._C._distributed_c10d._set_thread_isolation_mode(True)
    multi_threaded_pg._install_threaded_pg()
    try:
        with ThreadPoolExecutor(len(shards)) as pool:
            return next(pool.map(rank, range(len(shards))))
    finally:
        multi_threaded_pg.ProcessLocalGroup.reset()
        multi_threaded_pg._uninstall_threaded_pg()
        torch._C._distributed_c10d._set_thread_isolation_mode(False)


def updated(cls, batch):
    metric = cls()
    metric.update(batch)
    return metric


def called_in_turn(cls):
    metric = cls()
    for shard in SHARDS:
        metric(torch.tensor(shard))
    return metric.compute()


class Sum(torchmetrics.Metric):
    """As the torchmetrics guide writes one."""

    full_state_update = False
    reduction = "sum"

    def __init__(self, **options):
        super().__init__(**options)
        self.add_state("total", torch.tensor(0.0), dist_reduce_fx=self.reduction)

    def update(self, values):
        self.total += values.sum()

    def compute(self):
        return self.total


class SyncedByMean(Sum):
    full_state_update, reduction = True, "mean"


class OwnMerge(Sum):
    def merge_state(self, other):
        self.total = self.total + other.total
        self._computed = None


class OwnMergeKeepsItsCache(Sum):
    def merge_state(self, other):
        self.total = self.total + other.total


class OwnMergeButSyncedByMean(OwnMerge, SyncedByMean):
    pass


class ResetLeavesAnOffset(Sum):
    offset = 0.0

    def reset(self):
        self.offset = float(self.total) if self._computed is not None else 0.0
        super().reset()

    def compute(self):
        return self.total + self.offset


class ForwardResetsItsChild(torchmetrics.Metric):
    full_state_update = False

    def __init__(self):
        super().__init__()
        self.child = Sum()

    def update(self, values):
        self.child.update(values)

    def compute(self):
        return self.child.compute()

    def reset(self):
        super().reset()
        self.child.reset()


class ForwardsToItsChild(ForwardResetsItsChild):
    def forward(self, values):
        self._computed = None
        return self.child(values)


class NeedsTwoRows(Sum):
    def __init__(self):
        super().__init__()
        self.add_state("count", torch.tensor(0), dist_reduce_fx="sum")

    def update(self, values):
        super().update(values)
        self.count += len(values)

    def compute(self):
        return float(self.total) / (int(self.count) - 1)


class Rows(torchmetrics.Metric):
    full_state_update = False
    reduction = "cat"

    def __init__(self):
        super().__init__()
        self.add_state("rows", [], dist_reduce_fx=self.reduction)

    def update(self, values):
        self.rows.append(values)

    def compute(self):
        return dim_zero_cat(self.rows)


class SumOfAList(Rows):
    reduction = None

    def compute(self):
        return super().compute().sum()


@pytest.mark.parametrize(
    ("faulty", "twin", "law"),
    [
        (SyncedByMean, Sum, "sharding"),
        (OwnMergeButSyncedByMean, OwnMerge, "sharding"),
        (ForwardResetsItsChild, ForwardsToItsChild, "sharding"),
        (OwnMergeKeepsItsCache, OwnMerge, "isolation"),
        (ResetLeavesAnOffset, Sum, "reset"),
    ],
    ids=name,
)
def test_the_fault_is_caught(faulty, twin, law):
    assert_caught(faulty, twin, law)


@pytest.mark.parametrize("twin", [OwnMerge, ForwardsToItsChild], ids=name)
def test_the_twin_passes(twin):
    assert_passes(twin)


def test_the_guides_metric_passes_with_nothing_to_remark():
    report, notes = remarks_after(Sum, LOCAL)
    assert (report.ok, report.verdicts["associativity"].status, notes) == (True, "passed", "")


def test_torchmetrics_agrees():
    assert on_ranks(lambda batch: updated(Sum, batch).compute()) == 8
    assert on_ranks(lambda batch: updated(SyncedByMean, batch).compute()) == 4
    assert (called_in_turn(ForwardsToItsChild), called_in_turn(ForwardResetsItsChild)) == (8, 5)


def test_the_inherited_merge_state_fails_only_when_it_is_named():
    named = partial(from_torchmetrics, route="merge_state")
    assert_caught(Sum, OwnMerge, "isolation", named)
    assert "own merge_state leaves a cached answer stale" in remarks_after(named(Sum))[1]
    report, notes = remarks_after(Rows, ordered=True)  # it would put the incoming rows first
    assert report.ok and "The route merge_state did not run" in notes
    assert not run(named(Rows), ["sharding"], ordered=True).ok


@pytest.mark.parametrize(
    ("correct", "law", "route", "said", "options"),
    [
        (NeedsTwoRows, "sharding", "forward", "loses earlier batches", {}),
        (SumOfAList, "sharding", "sync", "real ranks would hang", {}),
        (Rows, "empty", "sync", "real ranks would raise", {"rows": VECTORS, "ordered": True}),
    ],
    ids=name,
)
def test_a_fault_of_torchmetrics_is_a_note_unless_named(correct, law, route, said, options):
    report, notes = remarks_after(correct, [law], **options)
    assert report.verdicts[law].status == "passed" and said in notes
    (failure,) = run(from_torchmetrics(correct, route), [law], **options).failures
    with pytest.raises(type(failure.error)):
        exec(failure.reproduction, {})


def test_those_faults_are_real():
    metric = NeedsTwoRows()
    metric(torch.ones(4))
    with pytest.raises(ZeroDivisionError):
        metric(torch.ones(1))
    assert metric.count == 1

    def idle_second_rank(batch):
        return (updated(Rows, batch) if len(batch) else Rows()).compute()

    with pytest.raises((RuntimeError, SystemExit)):
        on_ranks(idle_second_rank, [[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], []])


def test_each_route_keeps_to_its_own_promise():
    laws = ["sharding", "associativity", "isolation"]
    assert_passes(from_torchmetrics(OwnMergeButSyncedByMean, "merge_state"), laws)
    report = assert_passes(from_torchmetrics(OwnMergeKeepsItsCache, "sync"), laws)
    assert "flat reduction" in report.verdicts["associativity"].reason


def test_a_metric_that_never_syncs_says_so():
    report, notes = remarks_after(partial(SyncedByMean, sync_on_compute=False), ["empty"])
    assert report.ok and "The route sync did not run" in notes


def test_a_collection_goes_in_as_it_is():
    assert_passes(lambda: torchmetrics.MetricCollection([Sum(), OwnMerge()]), examples=30)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (torchmetrics.SumMetric, "is an instance"),
        (lambda: from_torchmetrics(SyncedByMean, "merge_state"), 'Use route="sync"'),
        (lambda: from_torchmetrics(Sum, "gather"), "route must be"),
    ],
)
def test_wrong_use(make, said):
    with pytest.raises(UsageError, match=said):
        run(make())


class EvalSum(torcheval.metrics.Metric):
    def __init__(self):
        super().__init__()
        self._add_state("total", torch.tensor(0.0))

    def update(self, values):
        self.total = self.total + values.sum(dim=0)

    def compute(self):
        return self.total

    def merge_state(self, metrics):
        self.total = self.total + sum(metric.total for metric in metrics)
        return self


class MergeCallsTheOthers(EvalSum):
    def merge_state(self, metrics):
        self.total = self.total + sum(metric.compute() for metric in metrics)
        return self


class PrepareLosesTheState(EvalSum):
    def _prepare_for_merge_state(self):
        self.total = self.total.sign()


class MergeAdoptsATensor(EvalSum):
    def merge_state(self, metrics):
        for metric in metrics:
            if self.total.ndim:
                self.total += metric.total
            else:
                self.total = metric.total
        return self


class MergeReturnsNothing(EvalSum):
    def merge_state(self, metrics):
        super().merge_state(metrics)


def by_toolkit(cls):
    return on_ranks(lambda batch: sync_and_compute(updated(cls, batch)))


@pytest.mark.parametrize(
    ("faulty", "law"),
    [
        (MergeCallsTheOthers, "sharding"),
        (PrepareLosesTheState, "sharding"),
        (MergeAdoptsATensor, "isolation"),
    ],
    ids=name,
)
def test_the_torcheval_fault_is_caught(faulty, law):
    assert_caught(faulty, EvalSum, law, rows=VECTORS)


def test_torcheval_agrees():
    report, notes = remarks_after(EvalSum, LOCAL)
    assert (report.ok, notes, by_toolkit(EvalSum)) == (True, "", 8)
    assert by_toolkit(PrepareLosesTheState) == 2
    with pytest.raises(AttributeError, match="compute"):
        by_toolkit(MergeCallsTheOthers)
    assert "return self" in remarks_after(MergeReturnsNothing)[1]
    with pytest.raises(AttributeError, match="NoneType"):
        by_toolkit(MergeReturnsNothing)


@pytest.mark.parametrize("cls", [Sum, ForwardsToItsChild, EvalSum], ids=name)
def test_the_script_of_each_route_does_what_the_adapter_does(cls):
    assert_scripts_agree(cls)


def test_the_other_process_shares_the_default_float_type():
    torch.set_default_dtype(torch.float64)
    try:
        for cls in (Sum, ForwardsToItsChild, EvalSum):
            assert_passes(cls, ["process"], examples=20, rows=st.floats(1, 2))
    finally:
        torch.set_default_dtype(torch.float32)


CALLS = set()


class Trail:
    """Records each call with the one before it on the same metric."""

    last = "new"

    def saw(self, call):
        CALLS.add((self.last, call))
        self.last = call

    def update(self, values):
        self.saw("update" if len(values) else "update with no rows")
        super().update(values)

    def compute(self):
        self.saw("compute")
        return super().compute()

    def reset(self):
        self.saw("reset")
        super().reset()


class Spy(Trail, Sum):
    def forward(self, values):
        self.saw("forward")
        return super().forward(values)

    def _sync_dist(self, *args, **kwargs):
        self.saw("sync")
        super()._sync_dist(*args, **kwargs)


class SpyOfFullUpdates(Spy):
    full_state_update = True


class EvalSpy(Trail, EvalSum):
    def _prepare_for_merge_state(self):
        self.saw("prepare")

    def merge_state(self, metrics):
        self.saw("merge")
        CALLS.update((type(metrics).__name__, hasattr(other, "compute")) for other in metrics)
        return super().merge_state(metrics)


@pytest.mark.parametrize("spy", [Spy, SpyOfFullUpdates], ids=name)
def test_plans_make_the_calls_that_torchmetrics_makes(spy):
    def epoch(step, batch):
        metric = spy()
        for row in batch.split(1):
            getattr(metric, step)(row)
        return metric.compute()

    def loops():
        for step in ("update", "forward"):
            epoch(step, torch.ones(2))
            on_ranks(partial(epoch, step))

    theirs, ours = recorded(CALLS, loops), recorded(CALLS, lambda: assert_passes(spy))
    assert {("reset", "update"), ("compute", "forward"), ("sync", "compute")} <= theirs <= ours
    # "The Metric shouldn't be synced when performing forward", and nor when it is updated.
    assert {call for before, call in ours if before == "sync"} <= {"sync", "compute"}
    assert "update with no rows" not in {call for _, call in ours}


def test_plans_make_the_calls_that_torcheval_makes():
    def loops():
        by_toolkit(EvalSpy)
        on_ranks(lambda batch: sync_and_compute(EvalSpy()))
        updated(EvalSpy, torch.ones(1)).merge_state([updated(EvalSpy, torch.ones(1))]).compute()

    theirs, ours = recorded(CALLS, loops), recorded(CALLS, lambda: assert_passes(EvalSpy))
    assert {("prepare", "merge"), ("list", False), ("list", True)} <= theirs <= ours
    assert {call for before, call in ours if before == "prepare"} == {"merge"}


def test_rounding_across_ranks_is_weighed_in_the_synced_state():
    rows = [(0.0, 9.404362678527832)] * 6 + [(0.0, 9.375)]
    assert_passes(torchmetrics.R2Score, ["sharding"], data=rows, pinned=[rows], seed=0)
