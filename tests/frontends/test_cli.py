import json
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pyarrow.parquet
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
    assert "order skipped: [red]why" in run.stdout
    assert "\x1b" not in run.stdout
    document = json.loads((tmp_path / "out.json").read_text())
    assert [(r["subject"], r["ok"]) for r in document["reports"]] == [
        ("TestGood", True),
        ("TestBad", False),
    ]
    plain = python("-m", "combiner_check", "cases:TestBad", PYTHONIOENCODING="ascii")
    assert (plain.returncode, plain.stderr) == (1, "")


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
        ([*MEAN, "--json", "cases.py"], "would overwrite"),
        ([*MEAN[:2], "missing.parquet"], "no file"),
    ],
)
def test_wrong_use_is_one_line_and_status_2(arguments, said, capsys):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line


GOOD = """
    import os, sys, unittest
    import pytest
    from combiner_check import CombinerTestCase, parametrize_laws
    from zoo.moments import Mean, MeanOfMeans

    class TestGood(CombinerTestCase):
        combiner, data, laws = Mean(), [1.0, 2.0, 7.0], ["sharding"]
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run the command here, on `cases.py` by default. It must leave JSON that fits its status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(more="", *arguments):
        (tmp_path / "cases.py").write_text(textwrap.dedent(GOOD) + textwrap.dedent(more))
        (tmp_path / "out.json").write_text('{"ok": true}')
        status = main([*(arguments or ["cases.py"]), "--json", "out.json"])
        document = json.loads((tmp_path / "out.json").read_text())
        assert document["ok"] == (status == 0)
        found = {report["subject"]: report["ok"] for report in document["reports"]}
        return status, found, "".join(capsys.readouterr())

    return run


def test_a_hollow_target_beside_a_good_one(command):
    status, found, shown = command("class TestHollow(TestGood): laws = ['reset']")
    assert (status, found) == (2, {"TestGood": True, "TestHollow": False})
    assert "1 passed, 0 failed, 1 error" in shown
    assert "TestHollow: Nothing was checked" in shown


def test_a_wrong_flag_leaves_no_old_report(command):
    assert command("", "cases.py", "--examples", "0")[:2] == (2, {})


@pytest.mark.parametrize(
    ("action", "status", "said"),
    [
        ("raise OSError('down')", 2, "TestOdd raised OSError: down"),
        ("sys.exit(0)", 2, "TestOdd raised SystemExit: 0"),
        ("raise unittest.SkipTest('no GPU')", 0, "TestOdd: no GPU"),
        ("pytest.skip('no GPU')", 0, "TestOdd: no GPU"),
    ],
)
@pytest.mark.parametrize(
    "fixture",
    [
        "def setUp(self): act()",
        "setUpClass = classmethod(lambda cls: act())",
        "setUpClass = classmethod(lambda cls: cls.addClassCleanup(act))",
    ],
)
def test_a_fixture_that_raises(command, fixture, action, status, said):
    result = command(
        f"def act(): {action}\nclass TestOdd(TestGood):\n    {fixture}\n"
        "class TestLast(TestGood): pass"
    )
    assert result[0] == status
    assert result[1]["TestGood"] and result[1]["TestLast"]
    assert said in result[2]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("def setUpModule(): raise OSError('down')", "OSError: down"),
        ("def setUpModule(): raise unittest.SkipTest('later')", "every target was skipped"),
        ("pytest.importorskip('no_such_module')", "every target was skipped"),
        ("sys.exit(0)", "Cannot import cases.py: SystemExit"),
    ],
)
def test_a_module_that_raises(command, code, said):
    status, found, shown = command(code)
    assert (status, found) == (2, {})
    assert said in shown


@pytest.mark.parametrize("code", ["reference = lambda rows: sys.exit(0)", "combiner = Exits()"])
def test_an_exit_within_a_check_is_no_pass(command, code):
    more = f"""
        class Exits(Mean):
            def merge(self, accumulators): sys.exit(0)
        class TestExit(TestGood):
            laws = ["sharding", "reference"]
            {code}
    """
    assert command(more)[0] in (1, 2)


def test_ctrl_c_keeps_what_was_checked(command):
    more = "class TestLong(TestGood):\n    def setUp(self): raise KeyboardInterrupt"
    assert command(more)[:2] == (130, {"TestGood": True})


def test_a_run_that_dies_leaves_no_pass(python, tmp_path):
    dies = GOOD + "\n    class TestDies(TestGood):\n        def setUp(self): os._exit(0)"
    python("-m", "combiner_check", "cases.py", "--json", "out.json", files={"cases.py": dies})
    document = json.loads((tmp_path / "out.json").read_text())
    assert (document["ok"], document["finished"], len(document["reports"])) == (False, False, 1)


def test_skips_and_parametrized_tests(command):
    status, found, shown = command("""
        @unittest.skip("by unittest")
        class TestSkipped(TestGood): combiner = MeanOfMeans()

        @pytest.mark.skipif(True, reason="by pytest")
        class TestMarked(TestGood): combiner = MeanOfMeans()

        class TestOneSkipped(TestGood):
            laws = ["sharding", "order"]
            @unittest.skip("by hand")
            def test_order(self): pass

        OPTIONS = {"data": [1.0, 2.0, 7.0], "laws": ["sharding"]}

        @parametrize_laws({"right": Mean(), "wrong": MeanOfMeans()}, **OPTIONS)
        def test_laws(case): case.check()

        @unittest.skip("as a function")
        @parametrize_laws({"unseen": MeanOfMeans()}, **OPTIONS)
        def test_skipped(case): case.check()
    """)
    assert status == 1
    assert found == {"TestGood": True, "TestOneSkipped": True, "right": True, "wrong": False}
    for reason in ("by unittest", "by pytest", "by hand", "as a function"):
        assert reason in shown


def test_a_folder(command, tmp_path):
    for name, text in {
        "suite/test_one.py": GOOD,
        "suite/deep/other.py": GOOD,
        "suite/test_unrelated.py": "",
        "suite/script.py": "1 / 0",
        "suite/.venv/test_foreign.py": "1 / 0",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))
    names = ["suite/deep/other.py:TestGood", "suite/test_one.py:TestGood"]
    assert command("", "suite")[:2] == (0, dict.fromkeys(names, True))
    (tmp_path / "empty").mkdir()
    assert "Nothing to check in empty" in command("", "empty")[2]


def test_json_goes_through_a_link_to_where_it_was_named(command, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out.json").symlink_to("elsewhere/real.json")
    assert command("os.chdir('elsewhere')")[:2] == (0, {"TestGood": True})
    assert (tmp_path / "out.json").is_symlink()
    assert not (tmp_path / "elsewhere/out.json").exists()


def test_a_closed_pipe_does_not_change_the_status():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [sys.executable, "-m", "combiner_check", *MEAN, "--law", "sharding"]
    run = subprocess.run(arguments, stdout=writer, cwd=Path(__file__).parents[1], timeout=60)
    os.close(writer)
    assert run.returncode == 0


def test_rows_from_a_file(command, tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"price": [3, 5]}), tmp_path / "sales.parquet")
    more = """
        from combiner_check import from_functions
        wrong = from_functions(int, lambda total, row: total + row["price"], max)
    """
    status, _, shown = command(more, "cases.py:wrong", "--rows", "sales.parquet")
    assert status == 1
    assert "price" in shown

    (tmp_path / "sales.csv").write_text("price\n3\n5\n")
    _, *lines = command(more, "cases.py:wrong", "--rows", "sales.csv")[2].splitlines()
    (tmp_path / "my_rows.py").write_text(textwrap.dedent("\n".join(lines)))
    assert command(more, "cases.py:wrong", "--rows", "my_rows.py:ROWS")[0] == 1


def assert_keeps_shape(old, new, path="report"):
    assert type(old) is type(new), path
    if isinstance(old, dict):
        for key in old:
            assert_keeps_shape(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list) and old and new:
        assert_keeps_shape(old[0], new[0], f"{path}[0]")


def test_json_has_all_that_release_0_1_wrote(command, tmp_path):
    more = """
        from combiner_check import from_functions
        import operator
        wrong, ROWS = from_functions(int, operator.add, max), [1]
    """
    command(more, "cases.py:wrong", "--rows", "cases.py:ROWS")
    old = json.loads(Path(__file__).with_name("report_of_0_1.json").read_text())
    new = json.loads((tmp_path / "out.json").read_text())
    assert new["version"] == new["reports"][0]["version"] == 1
    assert new["reports"][0]["failures"]
    assert_keeps_shape(old, new)
