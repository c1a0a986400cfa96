import json
import time

import pytest

from combiner_check.frontends.cli import main

CASES = r"""
    from combiner_check import CombinerTestCase
    from zoo.collections_ import Counts, LaterCountsOverwrite

    class TestGood(CombinerTestCase):
        combiner = Counts()
        data = ["[bold]a[/bold]\x1b[2J", "b"]
        skip = {"order": "[red]why\x1b[0m"}

    class TestBad(TestGood):
        combiner = LaterCountsOverwrite()
"""
MEAN = ["zoo.moments:Mean", "--rows", "floats"]


def test_a_file_of_cases(python, tmp_path):
    run = python(
        "-m", "combiner_check", "cases.py", "--json", "out.json", files={"cases.py": CASES}
    )
    assert (run.returncode, run.stderr) == (1, "")
    assert " breaks `" in run.stdout.splitlines()[0]
    assert run.stdout.splitlines()[-1].startswith("1 passed, 1 failed (")
    assert "[bold]a[/bold]" in run.stdout
    assert "\x1b" not in run.stdout
    document = json.loads((tmp_path / "out.json").read_text())
    assert [(r["subject"], r["ok"]) for r in document["reports"]] == [
        ("TestGood", True),
        ("TestBad", False),
    ]
    assert (
        python("-m", "combiner_check", "cases:TestGood", PYTHONIOENCODING="ascii").returncode == 0
    )
    assert (
        "breaks" in python("-m", "combiner_check", "cases:TestBad", PYTHONIOENCODING="ascii").stdout
    )


def report_of(tmp_path, *flags):
    assert main([*MEAN, *flags, "--json", str(tmp_path / "out.json")]) == 0
    return json.loads((tmp_path / "out.json").read_text())["reports"][0]


def test_law_seed_and_examples(tmp_path):
    report = report_of(tmp_path, "--law", "sharding", "--seed", "5", "--examples", "7")
    assert report["seed"] == 5
    assert list(report["verdicts"]) == ["sharding"]
    more = report_of(tmp_path, "--law", "sharding", "--seed", "5", "--examples", "70")
    assert more["verdicts"]["sharding"]["plans"] > report["verdicts"]["sharding"]["plans"]


def test_seconds_are_shared_among_the_targets():
    start = time.monotonic()
    assert main([*MEAN[:1] * 3, *MEAN, "--law", "sharding", "--seconds", "2"]) == 0
    assert 1.5 < time.monotonic() - start < 6


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "TARGET"),
        (["missing.py"], "no file"),
        (["no_such_module"], "Cannot import"),
        (["zoo.moments"], "Nothing to check"),
        (["zoo.moments:Meen"], "Did you mean 'Mean'"),
        (["zoo.moments:Mean"], "needs rows"),
        (["zoo.moments:json", "--rows", "floats"], "no compute method"),
        ([*MEAN[:2], "flots"], "Did you mean 'floats'"),
        ([*MEAN[:2], "tokens"], "TypeError"),
        ([*MEAN, "--law", "ordr"], "Did you mean 'order'"),
        ([*MEAN, "--law", "reset"], "Nothing was checked"),
        ([*MEAN, "--examples", "0"], "positive"),
        ([*MEAN, "--json", "nowhere/out.json"], "Cannot write"),
    ],
)
def test_wrong_use_is_one_line_and_status_2(arguments, said, capsys):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line
