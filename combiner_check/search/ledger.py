"""The running score of each law, and what follows from it: which laws go on, and with what."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from combiner_check.adapters.capabilities import Capabilities
from combiner_check.errors import Unsupported
from combiner_check.execute.watchdog import NoReturn
from combiner_check.judge.trial import Breach
from combiner_check.laws import LAWS, Law
from combiner_check.laws.law import NotApplicable
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import features

# A law has not passed if it decided under this share of its trials; or under the second share,
# counting those that were left out because the combiner has no answer there.
_ENOUGH_DECIDED, _ENOUGH_JUDGED = 0.2, 0.04


@dataclass
class Tally:
    decided: int = 0
    inconclusive: int = 0
    left_out: int = 0
    breach: Breach | None = None
    # The law whose trial that was. Under `scale` it may be any.
    found_by: Law | None = None
    # Set if the combiner turned out unable to take the law's steps.
    unable: Unsupported | None = None
    # How far the law got.
    reached: list[str] = field(default_factory=list)

    @property
    def shortfall(self) -> str:
        """Why these trials do not amount to a pass, if they do not."""
        tried = self.decided + self.inconclusive
        if self.decided < _ENOUGH_DECIDED * tried:
            return (
                f"rounding or overflow left {self.inconclusive} of its {tried} trials undecided; "
                "narrow rows to where the answer is well determined, or give compare="
            )
        if self.decided < _ENOUGH_JUDGED * self.left_out:
            return f"the combiner had no answer in {self.left_out} of its trials"
        return "" if tried else "no plan could be judged"


class Ledger:
    def __init__(
        self,
        chosen: Collection[str],
        capabilities: Capabilities,
        waived: Mapping[str, str],
        known_to_fail: Collection[str] = (),
    ) -> None:
        """`waived` laws do not run, for the reasons given, and their features stay unused."""
        self._capabilities, self._waived, self._known_to_fail = capabilities, waived, known_to_fail
        self.tallies = {name: Tally() for name in LAWS if name in _with_helpers(chosen)}
        self._chosen = chosen
        # The laws that are still being searched, each with the features that it may use.
        self.open: dict[str, frozenset[Feature]] = {}
        self.update()

    def obstacle(self, name: str) -> str:
        """Why a law cannot run, whatever the other laws find."""
        law = LAWS[name]
        if name in self._waived:
            return self._waived[name]
        for other in law.blocked_by:
            is_skipped = other in self._waived and other not in self._known_to_fail
            if is_skipped and law.needs in LAWS[other].vouches_for:
                return f"it needs the steps of {other}, which is skipped"
        lacks = law.needs is not None and law.needs not in self._capabilities
        return self._capabilities.why_not(law.needs) if law.needs and lacks else ""

    def blocker(self, name: str) -> str:
        """The more basic law whose failure would only echo in this one."""
        for other in LAWS[name].blocked_by:
            if other in self._known_to_fail or (
                self.tallies[other].breach and not self.blocker(other)
            ):
                return other
        return ""

    def allowed(self, name: str) -> frozenset[Feature]:
        law, allowed = LAWS[name], set(self._capabilities.allowed)
        lenders = [other for other in law.borrows if not self.obstacle(other)]
        unsound = [x for x in lenders if self.tallies[x].breach or self.tallies[x].unable]
        unsound += [other for other in lenders if self.blocker(other)]
        for other in {*self._waived, *unsound} - {name}:
            allowed -= set(LAWS[other].vouches_for) - {law.needs}
        if not allowed >= {Feature.MERGE, Feature.AFTER_MERGE}:
            allowed -= {Feature.NEST, Feature.DOUBLE}
        return frozenset(allowed)

    def update(self) -> None:
        """Call this when a tally has gained a breach, or has become unable."""
        for name, tally in self.tallies.items():
            # That breach may be the echo of a law which has failed since, so look again.
            if tally.breach and not features(tally.breach.trial.plan) <= self.allowed(name):
                tally.breach = None
        if any(
            tally.breach and isinstance(tally.breach.error, NoReturn)
            for tally in self.tallies.values()
        ):
            for tally in self.tallies.values():  # each would wait out the limit on the same step
                tally.unable = tally.unable or NotApplicable("the search ended at a step that hung")
        self.open = {
            name: self.allowed(name)
            for name, tally in self.tallies.items()
            if not (tally.breach or tally.unable or self.obstacle(name) or self.blocker(name))
        }
        if self.open.keys().isdisjoint(self._chosen):
            self.open = {}


def _with_helpers(chosen: Collection[str]) -> set[str]:
    """These laws, and those that they lean on."""
    helpers = {other for name in chosen for other in (*LAWS[name].blocked_by, *LAWS[name].borrows)}
    return set(chosen) if helpers <= set(chosen) else _with_helpers({*chosen, *helpers})
