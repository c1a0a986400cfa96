"""The results of a check, as records, as text and as JSON."""

import html
import json
import os
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from combiner_check.plan.tree import Plan
from combiner_check.report.jsonable import jsonable
from combiner_check.values.text import printable

FORMAT_VERSION = 1
# Enough unreached lines to start on; `Report.unreached` has them all.
_MOST_LINES_SHOWN = 4


class LawViolation(AssertionError):
    """A combiner broke a law. `report` has every verdict and failure."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.report)


class CombinerWarning(UserWarning):
    """A remark on a check: something that was left out or looks doubtful, but broke no law."""


@dataclass(frozen=True)
class Verdict:
    status: Literal["passed", "failed", "skipped", "xfailed"]
    reason: str = ""
    plans: int = 0
    """How many plans were judged."""
    inconclusive: int = 0
    """How many more ran, but could not be decided."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A shrunk case: `plan` gave `actual` on `rows`, where `baseline` gave `expected`.

    An `xfail` that passed has only its `law`, `reason` and `message`.
    """

    law: str
    reason: str
    message: str = field(repr=False)
    rows: list[Any] = field(default_factory=list)
    plan: Plan[Any] | None = None
    baseline: Plan[Any] | None = field(default=None, repr=False)
    expected: Any = None
    actual: Any = None
    """The answer, or the exception that the combiner raised."""
    reproduction: str = field(default="", repr=False)

    @property
    def error(self) -> BaseException | None:
        sides = (self.actual, self.expected)
        return next((side for side in sides if isinstance(side, BaseException)), None)

    def __str__(self) -> str:
        return self.message


def unexpected_pass(subject: str, law: str, why: str) -> Failure:
    reason = f"it is marked xfail ({why}), but it holds"
    message = f"{subject} passes `{law}` unexpectedly: {reason}. Take it out of xfail."
    return Failure(law=law, reason=reason, message=printable(message))


class Line(NamedTuple):
    file: str
    number: int

    def __repr__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.number}"


@dataclass(frozen=True)
class Report:
    subject: str
    seed: int
    verdicts: dict[str, Verdict]
    failures: list[Failure]
    """Most basic law first."""
    notes: list[str]
    unreached: list[Line] = field(default_factory=list)
    """The lines of the combiner that no plan ran."""

    @property
    def ok(self) -> bool:
        return not self.failures

    @property
    def hollow(self) -> str:
        """Why a report with no failure proves nothing; empty if it does prove something."""
        sharding = self.verdicts.get("sharding")
        if not self.ok:
            return ""
        if sharding and sharding.status == "skipped" and sharding.inconclusive:
            return f"Too little was checked: `sharding` was skipped, as {sharding.reason}."
        if any(verdict.status != "skipped" for verdict in self.verdicts.values()):
            return ""
        law, verdict = next(iter(self.verdicts.items()))
        return (
            f"Nothing was checked: every law was skipped (`{law}`: {verdict.reason}). "
            "Mend that, or choose other laws."
        )

    @property
    def remarks(self) -> list[str]:
        """What the user should hear even on a pass."""
        if not self.unreached or not self.ok:
            return self.notes
        shown = ", ".join(map(str, self.unreached[:_MOST_LINES_SHOWN]))
        more = len(self.unreached) - _MOST_LINES_SHOWN
        return [*self.notes, f"No plan ran {shown}{f', or {more} more lines' * (more > 0)}."]

    def complaint(self) -> str:
        """The first failure in full, and a line for each of the others."""
        first, *others = self.failures
        also = "".join(f"\nIt also breaks `{other.law}`: {other.reason}." for other in others)
        return first.message + (f"\n{printable(also)}" if also else "")

    def tally(self) -> str:
        """The verdicts in a few words, such as "breaks order; 9 laws passed, 6 skipped"."""
        counts = Counter(verdict.status for verdict in self.verdicts.values())
        words = [f"{counts['passed']} law{'s' * (counts['passed'] != 1)} passed"]
        words += [f"{counts[rest]} {rest}" for rest in ("xfailed", "skipped") if counts[rest]]
        broken = ", ".join(failure.law for failure in self.failures)
        return (f"breaks {broken}; " if broken else "") + ", ".join(words)

    def __repr__(self) -> str:
        return printable(f"<Report on {self.subject}: {self.tally()}; seed={self.seed}>")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        # Plans are drawn in columns of text, so they need a fixed width in a notebook too.
        return f"<pre>{html.escape(str(self))}</pre>"

    def __str__(self) -> str:
        width = max(map(len, self.verdicts))
        lines = [f"{self.subject} (seed={self.seed})"]
        for law, verdict in self.verdicts.items():
            plans = f"{verdict.plans} plan{'s' * (verdict.plans != 1)}" if verdict.plans else ""
            undecided = f"{verdict.inconclusive} inconclusive" if verdict.inconclusive else ""
            detail = "; ".join(filter(None, [plans, undecided, verdict.reason]))
            lines.append(f"  {law:<{width}}  {verdict.status:<7}  {detail}".rstrip())
        lines += [f"  Note: {note}" for note in self.remarks]
        lines += [f"  {self.hollow}"] if self.hollow else []
        return "\n\n".join([printable("\n".join(lines)), *map(str, self.failures)])

    def to_json(self) -> str:
        """Strict JSON; the manual's page on reports has the format."""
        document = {
            "version": FORMAT_VERSION,
            "subject": self.subject,
            "seed": self.seed,
            "ok": self.ok and not self.hollow,
            "hollow": self.hollow,
            "verdicts": {law: vars(verdict) for law, verdict in self.verdicts.items()},
            "failures": [
                {name: jsonable(value) for name, value in vars(failure).items()}
                for failure in self.failures
            ],
            "notes": self.notes,
            "unreached": list(map(str, self.unreached)),
        }
        return json.dumps(document, indent=2, allow_nan=False)
