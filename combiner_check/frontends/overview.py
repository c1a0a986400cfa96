"""What the command prints: the failures, then a few lines for each subject, then the count."""

from __future__ import annotations

from collections.abc import Iterator

from combiner_check.frontends.results import PASSED, Results
from combiner_check.frontends.terminal import StyledLine
from combiner_check.report.records import Report

_STYLES = {"passed": "green", "failed": "bold red", "error": "bold red", "skipped": "yellow"}
_WORD_WIDTH = max(map(len, _STYLES)) + 2
_INDENT = " " * _WORD_WIDTH


def overview(results: Results) -> Iterator[StyledLine]:
    for report in results.reports:
        for failure in report.failures:
            headline, _, rest = failure.message.partition("\n")
            yield from ([(headline, "bold red")], [(rest, "")], [])
    for report in sorted(results.reports, key=lambda report: report.ok):
        yield from _subject(report)
    for name, reason in results.skipped:
        yield _heading("skipped", name, reason)
    yield from ([], _closing(results))


def _word(report: Report) -> str:
    return "error" if report.hollow else "passed" if report.ok else "failed"


def _heading(word: str, name: str, detail: str) -> StyledLine:
    return [(word.ljust(_WORD_WIDTH), _STYLES[word]), (name, "bold"), (f": {detail}", "")]


def _subject(report: Report) -> Iterator[StyledLine]:
    yield _heading(_word(report), report.subject, f"{report.tally()} (seed {report.seed})")
    for status in ("xfailed", "skipped"):
        by_reason: dict[str, list[str]] = {}
        for law, verdict in report.verdicts.items():
            if verdict.status == status:
                by_reason.setdefault(verdict.reason, []).append(law)
        if by_reason:
            groups = (f"{', '.join(laws)} ({reason})" for reason, laws in by_reason.items())
            yield [(f"{_INDENT}{status}: {'; '.join(groups)}", "dim")]
    for remark in report.remarks:
        yield [(f"{_INDENT}Note: {remark}", "yellow")]


def _closing(results: Results) -> StyledLine:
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
