"""What the tests of each engine's adapter share."""

import copy
import pickle

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from combiner_check import audit
from combiner_check.adapters import as_subject
from combiner_check.compare import assert_same
from combiner_check.laws import LAWS
from combiner_check.plan.steps import Step
from combiner_check.report.scribe import Code, Scribe, Script

# Whole numbers add up exactly, so these tests are about the engines and never about rounding.
ROWS = st.integers(1, 9).map(float)
# The other process must import the framework, so each engine has one test for it.
LOCAL = [law for law in LAWS if law != "process"]
# The laws that between them take every kind of step.
STEPS = [law for law in LOCAL if law not in ("scale", "stability")]


def run(combiner, laws=STEPS, examples=60, **options):
    options = options if "data" in options else {"rows": ROWS} | options
    return audit(combiner, laws=laws, settings=settings(max_examples=examples), **options)


def assert_passes(combiner, laws=STEPS, **options):
    report = run(combiner, laws, **options)
    assert report.ok, report
    assert any(verdict.status == "passed" for verdict in report.verdicts.values()), report
    return report


def assert_caught(faulty, twin, law, adapt=lambda cls: cls, **options):
    """The law fails, and so does its script, until the twin takes the faulty class's place."""
    report = run(adapt(faulty), [law], **options)
    assert report.verdicts[law].status == "failed", report
    failure = report.failures[0]
    with pytest.raises(type(failure.error) if failure.error else AssertionError):
        exec(failure.reproduction, {})
    name = faulty.__name__
    exec(failure.reproduction.replace(f"import {name}", f"import {twin.__name__} as {name}"), {})
    return failure


def assert_scripts_agree(combiner):
    """Each route is written twice, as a method and as script text. Both give one answer."""
    subject = as_subject(combiner)
    rows = [1.0, 2.0, 5.0]
    batch = subject.default_batch(rows).bind(rows)
    subject.prepare(batch(range(2)))
    subject.setup()

    def answer(engine, spell, ways):
        add, ship = ways.get(Step.COMPUTE, 0), ways.get(Step.SHIP, 0)
        shards = [range(2), range(2, 3), *[()] * (not subject.skips_empty)]
        parts = [engine.compute(spell(batch(shard)), add) for shard in shards]
        parts[1] = engine.deserialize(engine.serialize(parts[1], ship), ship)
        return engine.extract(engine.merge(parts, ways.get(Step.MERGE, 0)))

    def as_code(value):
        code = Code(script.source(value))
        code.args = "*" * isinstance(value, tuple) + code
        return code

    for step, routes in subject.ways.items():
        for way in range(len(routes)):
            script, names = Script(), {"copy": copy, "pickle": pickle}
            scribe = Scribe(subject, script)
            answer(scribe, as_code, {step: way})
            exec("\n".join([*script.source.preamble(), *scribe.setup_lines, *script.lines]), names)
            assert_same(names["answer"], answer(subject, lambda value: value, {step: way}))
    subject.teardown()


def remarks_after(combiner, laws=("sharding",), **options):
    """The report, and its notes as one text, less the one that any float32 total may get."""
    report = run(combiner, list(laws), **options)
    return report, "\n".join(note for note in report.notes if "kept in float32" not in note)


def recorded(calls, work):
    """What a spy adds to the set `calls` during `work`."""
    calls.clear()
    work()
    return set(calls)


def name(value):
    return getattr(value, "__name__", None)
