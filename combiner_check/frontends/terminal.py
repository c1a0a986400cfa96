"""The command's output: colour and a progress bar on a terminal, plain text anywhere else."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence

from combiner_check.laws import LAWS
from combiner_check.report.records import Report
from combiner_check.values.text import printable

_STYLES = {"passed": "green", "failed": "bold red", "xfailed": "yellow", "skipped": "dim"}

# A line is a list of (text, style). Text is never read as markup.
Line = list[tuple[str, str]]


def _is_fancy() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[str, int, str, float], None]]:
    """Gives a function of the subject, the subjects done, the law and the share of laws done."""
    if not _is_fancy():
        yield lambda *position: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda subject, done, law, share: bar.update(
            task, description=printable(f"{subject}: {law}"), completed=done + share
        )


def show(reports: Sequence[Report]) -> None:
    lines = [*_table(reports), *_remarks(reports)]
    for report in reports:
        for failure in report.failures:
            headline, _, rest = failure.message.partition("\n")
            lines += [[], [(headline, "bold red")], [(rest, "")]]
    broken = sum(not report.ok for report in reports)
    plans = sum(verdict.plans for report in reports for verdict in report.verdicts.values())
    closing = f"{len(reports) - broken} passed, {broken} failed ({plans:,} plans judged)"
    lines += [[], [(closing, "bold red" if broken else "bold green")]]
    if not _is_fancy():
        print("\n".join(printable("".join(text for text, _ in line)).rstrip() for line in lines))
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for line in lines:
        console.print(Text.assemble(*((printable(text), style) for text, style in line)))


def _table(reports: Sequence[Report]) -> Iterator[Line]:
    """Laws down, subjects across, in as many blocks as the width needs."""
    laws = [law for law in LAWS if any(law in report.verdicts for report in reports)]
    margin = max(map(len, laws)) + 2
    room = shutil.get_terminal_size().columns - margin
    blocks: list[list[Report]] = [[]]
    for report in reports:
        if blocks[-1] and sum(map(_width, [*blocks[-1], report])) > room:
            blocks.append([])
        blocks[-1].append(report)
    for block in blocks:
        yield [(" " * margin, ""), *((r.subject.ljust(_width(r)), "bold") for r in block)]
        for law in laws:
            cells = [(r, r.verdicts[law].status if law in r.verdicts else "") for r in block]
            row = [(status.ljust(_width(r)), _STYLES.get(status, "")) for r, status in cells]
            yield [(law.ljust(margin), ""), *row]
        yield []


def _width(report: Report) -> int:
    return max(len(report.subject), 7) + 2


def _remarks(reports: Sequence[Report]) -> Iterator[Line]:
    for report in reports:
        yield [(report.subject, "bold"), (f" (seed {report.seed})", "dim")]
        by_reason: dict[tuple[str, str], list[str]] = {}
        for law, verdict in report.verdicts.items():
            if verdict.reason and verdict.status != "failed":
                by_reason.setdefault((verdict.status, verdict.reason), []).append(law)
        for (status, reason), laws in by_reason.items():
            yield [(f"  {', '.join(laws)} {status}: {reason}", "dim")]
        for note in report.notes:
            yield [(f"  Note: {note}", "yellow")]
