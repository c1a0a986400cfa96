"""The results of a check, as records, as text and as JSON."""

from __future__ import annotations

import base64
import json
import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .interpreter import Raised
from .plan import Plan
from .render import printable
from .values import attributes, is_named_tuple, plain

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Verdict:
    status: Literal["passed", "failed", "skipped", "xfailed"]
    reason: str = ""
    plans: int = 0
    """How many plans were judged."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A shrunk case: `plan` gave `actual` on `rows`, where `baseline` gave `expected`.

    An `xfail` that passed has only its `law`, `reason` and `message`.
    """

    law: str
    reason: str
    message: str = field(repr=False)
    rows: list[Any] = field(default_factory=list)
    plan: Plan | None = None
    baseline: Plan | None = field(default=None, repr=False)
    expected: Any = None
    actual: Any = None
    """The answer, or the exception that the combiner raised."""
    reproduction: str = field(default="", repr=False)

    @property
    def error(self) -> BaseException | None:
        return self.actual if isinstance(self.actual, BaseException) else None

    def __str__(self) -> str:
        return self.message


def unexpected_pass(subject: str, law: str, why: str) -> Failure:
    reason = f"it is marked xfail ({why}), but it holds"
    message = f"{subject} passes `{law}` unexpectedly: {reason}. Take it out of xfail."
    return Failure(law=law, reason=reason, message=printable(message))


@dataclass(frozen=True)
class Report:
    subject: str
    seed: int
    verdicts: dict[str, Verdict]
    failures: list[Failure]
    """Most basic law first."""
    notes: list[str]

    @property
    def ok(self) -> bool:
        return not self.failures

    def complaint(self) -> str:
        """The first failure in full, and a line for each of the others."""
        first, *others = self.failures
        also = "".join(f"\nIt also breaks `{other.law}`: {other.reason}." for other in others)
        return first.message + (f"\n{printable(also)}" if also else "")

    def __str__(self) -> str:
        width = max(map(len, self.verdicts))
        lines = [f"{self.subject} (seed={self.seed})"]
        for law, verdict in self.verdicts.items():
            plans = f"{verdict.plans} plan{'s' * (verdict.plans != 1)}" if verdict.plans else ""
            detail = "; ".join(filter(None, [plans, verdict.reason]))
            lines.append(f"  {law:<{width}}  {verdict.status:<7}  {detail}".rstrip())
        lines += [f"  Note: {note}" for note in self.notes]
        return "\n\n".join([printable("\n".join(lines)), *map(str, self.failures)])

    def to_json(self) -> str:
        """Strict JSON; the manual's page on reports has the format."""
        document = {
            "version": FORMAT_VERSION,
            "subject": self.subject,
            "seed": self.seed,
            "ok": self.ok,
            "verdicts": {law: vars(verdict) for law, verdict in self.verdicts.items()},
            "failures": [
                {name: _jsonable(value) for name, value in vars(failure).items()}
                for failure in self.failures
            ],
            "notes": self.notes,
        }
        return json.dumps(document, indent=2, allow_nan=False)


def _jsonable(value: Any, depth: int = 0) -> Any:
    """JSON for any value. What JSON lacks becomes an object with one key that starts with $."""

    def each(items: Any) -> list[Any]:
        return [_jsonable(item, depth + 1) for item in items]

    if isinstance(value, Plan):
        inputs = [_jsonable(child) for child in value.inputs]
        return {"step": value.step, "rows": each(value.rows), "way": value.way, "inputs": inputs}
    if isinstance(value, BaseException):
        return {"$error": repr(Raised(value))}
    value = plain(value)
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else {"$float": str(float(value))}
    if isinstance(value, int) and value.bit_length() > 4096:
        return {"$int": hex(value)}
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, bytes | bytearray):
        return {"$bytes": base64.b64encode(value).decode()}
    if depth > 32:
        return {"$repr": "..."}
    if is_named_tuple(value) or hasattr(value, "__dataclass_fields__"):
        value = attributes(value)
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return dict(zip(value, each(value.values()), strict=True))
        return {"$pairs": each(value.items())}
    if isinstance(value, set | frozenset):
        return {"$set": sorted(each(value), key=repr)}
    return each(value) if isinstance(value, list | tuple | np.ndarray) else {"$repr": repr(value)}
