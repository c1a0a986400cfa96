"""The functions `check` and `audit`."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from combiner_check.errors import UsageError, from_the_caller
from combiner_check.frontends.conclude import conclude
from combiner_check.frontends.terminal import progress_on_a_terminal
from combiner_check.report.records import Report
from combiner_check.search.options import Keywords


def check(combiner: Any, **options: Unpack[Keywords]) -> Report:
    """Run the laws on a combiner, and raise `LawViolation` if it breaks one.

    Give `rows`, a Hypothesis strategy for one row, or `data`, real rows. `Keywords` describes
    every option.
    """
    __tracebackhide__ = True
    report = audit(combiner, **options)
    conclude(report)
    return report


def audit(combiner: Any, **options: Unpack[Keywords]) -> Report:
    """Run the laws on a combiner and return the `Report`. The options are those of `check`."""
    __tracebackhide__ = True
    name = options.get("name") or getattr(combiner, "__name__", type(combiner).__name__)
    with progress_on_a_terminal(str(name)) as progress:
        return run_laws(combiner, options, progress)


def run_laws(
    combiner: Any, options: Mapping[str, Any], progress: Callable[[float], None]
) -> Report:
    """What every front end calls. `progress` hears the share of the work that is done."""
    __tracebackhide__ = True
    # Late, as it brings in Hypothesis, which collecting tests has no need of.
    from combiner_check.frontends.audit import Audit, undisturbed

    try:
        with undisturbed():
            return Audit(combiner, options).report(progress)
    except UsageError as error:
        raise from_the_caller(error) from error.__cause__
