import itertools
import os
import random
import signal
import time
from pathlib import Path

import ddsketch
import pytest
from hypothesis import strategies as st

from combiner_check import audit, from_object, valid
from combiner_check.execute import watchdog, worker
from combiner_check.judge import sequential as odds
from combiner_check.strategies import floats, integers, tokens
from zoo import large
from zoo.moments import Mean

PROCESS = {"rows": floats(), "batch": list, "laws": ["process"]}


def mean_that_elsewhere(action):
    home = os.getpid()

    class Local(Mean):
        def merge(self, accs):
            if os.getpid() != home:
                action()
            return super().merge(accs)

    return Local()


def test_a_local_class_travels_and_may_print():
    report = audit(mean_that_elsewhere(lambda: print("noise", flush=True)), **PROCESS)
    assert report.verdicts["process"].status == "passed"


def test_a_worker_that_dies_fails_the_law_and_is_replaced():
    report = audit(mean_that_elsewhere(lambda: os._exit(3)), **PROCESS)
    assert "died with exit code 3" in report.verdicts["process"].reason
    assert audit(Mean(), **PROCESS).verdicts["process"].status == "passed"


def test_a_worker_that_hangs_fails_the_law(monkeypatch):
    monkeypatch.setattr(watchdog, "STEP_SECONDS", 2)
    report = audit(mean_that_elsewhere(lambda: time.sleep(600)), **PROCESS)
    assert "no answer in 2 s" in report.failures[0].reason


def test_a_subject_that_cannot_travel_skips_with_a_note():
    combiner = Mean()
    combiner.numbers = (n for n in range(3))
    report = audit(combiner, **PROCESS)
    assert report.verdicts["process"].status == "skipped"
    assert "generator" in report.notes[0]


def test_one_worker_serves_every_check():
    audit(Mean(), **PROCESS)
    first = worker.worker().process.pid
    audit(large.BloomFilter(), rows=tokens(), laws=["process"])
    assert worker.worker().process.pid == first


def test_the_worker_follows_the_environment(monkeypatch):
    worker.elsewhere(os.getpid)
    monkeypatch.setenv("SET_BY_A_TEST", "yes")
    assert worker.elsewhere(os.getenv, "SET_BY_A_TEST") == "yes"


IN_MAIN = """
    from dataclasses import dataclass
    from combiner_check import audit
    from combiner_check.strategies import tokens

    WIDTH = 512

    @dataclass
    class Bits:
        on: frozenset

    class Bloom:
        def compute(self, batch, acc=None):
            return self.merge([Bits({hash(w) % WIDTH for w in batch}), acc or Bits(set())])
        def merge(self, accs):
            return Bits(set().union(*(acc.on for acc in accs)))
        def extract(self, acc):
            return len(acc.on)

    print(audit(Bloom(), rows=tokens(), laws=["process"], seed=0).failures[0].reproduction)
"""


@pytest.mark.parametrize("hash_seed", ["1", "random"])
def test_classes_in_main_travel_and_reproduce(python, hash_seed):
    reproduction = python(script=IN_MAIN, PYTHONHASHSEED=hash_seed).stdout
    assert "AssertionError" in python(script=reproduction).stderr
    assert python(script=reproduction.replace("hash(w)", "len(w)")).returncode == 0


def test_a_failure_does_not_shrink_to_a_collision_that_only_this_process_has():
    home = os.getpid()

    class Buckets:
        """Like built-in hash, under a seed at which all words of one length collide here."""

        def compute(self, batch, acc=None):
            here = os.getpid() == home
            return {len(word) if here else word for word in batch} | (acc or set())

        merge = staticmethod(lambda accs: set().union(*accs))
        extract = staticmethod(len)

    words = st.text("abcdefgh", min_size=3, max_size=3).filter(lambda word: word != "aaa")
    for seed in range(3):
        (failure,) = audit(Buckets(), rows=words, laws="process", seed=seed).failures
        assert len(failure.rows) == 2
        assert failure.rows[0] == failure.rows[1]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_is_left_behind(python, ending):
    script = f"""
        import os, threading, time
        from combiner_check import worker
        print(worker.elsewhere(os.getpid), flush=True)
        threading.Timer(0.3, os.kill, [os.getpid(), {int(ending)}]).start()
        worker.elsewhere(time.sleep, 600)
    """
    status = Path(f"/proc/{int(python(script=script).stdout)}/status")
    for _ in range(100):
        try:
            if "zombie" in status.read_text():
                return
        except OSError:
            return
        time.sleep(0.1)
    pytest.fail("the worker outlived its parent")


@pytest.mark.parametrize(
    ("combiner", "smallest"),
    [(large.NinthArgumentIsLost(), 9), (large.OnlyTheFirstChunkCounts(), 385)],
)
def test_a_large_failure_shrinks_to_its_threshold_and_stays_short(combiner, smallest):
    (failure,) = audit(combiner, rows=floats(), batch=list).failures
    assert len(failure.rows) == smallest
    assert len(failure.reproduction) < 1200


@pytest.mark.parametrize(
    ("combiner", "unit"),
    [(large.MeanPairwiseDistance(), "lines"), (large.PairwiseMatrix(), "bytes")],
)
def test_a_quadratic_combiner_stops_at_its_budget_and_says_so(combiner, unit):
    verdict = audit(combiner, rows=st.floats(0, 1), laws=["scale"]).verdicts["scale"]
    assert verdict.status == "passed"
    assert unit in verdict.reason
    assert "4,097" not in verdict.reason


def test_too_many_misses_are_reported_as_n_of_m():
    bound = valid.relative_error(large.distinct, 0.25, confidence=0.9)
    (failure,) = audit(
        large.KeepsTheLargestOnMerge(), rows=integers(), batch=list, valid=bound
    ).failures
    assert "fresh data sets, where the bound allows 10.00%" in failure.message


@pytest.mark.parametrize("confidence", [0.68, 0.95])
def test_a_sketch_that_just_meets_its_bound_is_convicted_under_once_in_10_000(confidence):
    chance = random.Random(0)
    misses = (chance.random() > confidence for _ in itertools.count())
    runs = 100_000
    convictions = sum(
        any(odds.too_many_misses(misses, confidence, suspect) for suspect in (1, 2, 3))
        for _ in range(runs)
    )
    assert convictions < runs / 10_000
    assert odds.too_many_misses(itertools.repeat(True), confidence, 1)


def test_real_sketches_meet_their_documented_bounds():
    from apache_beam.coders import VarIntCoder
    from apache_beam.transforms.stats import ApproximateUniqueCombineFn

    subject = ApproximateUniqueCombineFn(64, VarIntCoder())
    bound = valid.relative_error(lambda rows: len(set(rows)), 2 / 64**0.5, confidence=0.95)
    assert (
        audit(subject, rows=st.integers(0, 10**9), valid=bound).verdicts["scale"].status == "passed"
    )

    subject = from_object(ddsketch.DDSketch, "add", "merge", lambda s: s.get_quantile_value(0))
    rows = st.floats(0.01, 1e6)
    assert audit(subject, rows=rows, valid=valid.relative_error(min, 0.01)).ok
    assert not audit(subject, rows=rows, valid=valid.relative_error(min, 0.001)).ok
