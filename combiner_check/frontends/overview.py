"""What the command prints: the failures, then a few lines for each subject, then the count."""

from collections.abc import Iterator

from combiner_check.frontends.results import PASSED, Checked, Results
from combiner_check.frontends.terminal import StyledLine
from combiner_check.report.records import Report

_STYLES = {"passed": "green", "failed": "bold red", "error": "bold red", "skipped": "yellow"}
_WORD_WIDTH = max(map(len, _STYLES)) + len("  ")
_INDENT = " " * _WORD_WIDTH


def body(results: Results) -> Iterator[StyledLine]:
    for report in results.reports:
        for failure in report.failures:
            headline, _, rest = failure.message.partition("\n")
            yield from ([(headline, "bold red")], [(rest, "")], [])
    for checked in sorted(results.checked, key=lambda checked: checked.report.ok):
        yield from _subject(checked)
    for name, reason in results.skipped:
        yield _heading("skipped", name, reason)


def closing(results: Results) -> StyledLine:
    words = [_word(report) for report in results.reports]
    counts = [f"{words.count(word)} {word}" for word in ("passed", "failed")]
    if results.skipped:
        counts.append(f"{len(results.skipped)} skipped")
    if results.errors:
        counts.append(f"{len(results.errors)} error{'s' * (len(results.errors) > 1)}")
    if not results.finished:
        counts.append("interrupted")
    plans = sum(verdict.plans for each in results.reports for verdict in each.verdicts.values())
    style = "bold green" if results.status == PASSED else "bold red"
    return [(f"{', '.join(counts)} ({plans:,} plans judged)", style)]


def _word(report: Report) -> str:
    return "error" if report.hollow else "passed" if report.ok else "failed"


def _heading(word: str, name: str, detail: str) -> StyledLine:
    return [(word.ljust(_WORD_WIDTH), _STYLES[word]), (name, "bold"), (f": {detail}", "")]


def _subject(checked: Checked) -> Iterator[StyledLine]:
    report = checked.report
    yield _heading(_word(report), report.subject, f"{report.tally()} (seed {report.seed})")
    folded = []
    for law, verdict in report.verdicts.items():
        is_left_out = verdict.status in ("skipped", "xfailed")
        if is_left_out and (law in checked.named_laws or verdict.inconclusive):
            yield [(f"{_INDENT}{law} {verdict.status}: {verdict.reason}", "dim")]
        elif is_left_out:
            folded.append(law)
    if folded:
        yield [(f"{_INDENT}skipped: {', '.join(folded)}", "dim")]
    for remark in report.remarks:
        yield [(f"{_INDENT}Note: {remark}", "yellow")]
