"""Naming the most basic law that a shrunk plan breaks."""

from combiner_check.judge.trial import Breach
from combiner_check.laws import LAWS, Law
from combiner_check.laws.case import MOST_SMALL_SHARDS
from combiner_check.plan.relations import UNSHARDED, VALID
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import features, used_positions


def most_basic_law(account: str, found_by: Law, breach: Breach) -> str:
    """`account` is the law under whose name the trial of `found_by` ran."""
    trial = breach.trial
    if (
        account == "uniqueness" and breach.hung
    ):  # it only happened to be the first to take that step
        return "empty" if Feature.EMPTY in features(trial.plan) else "sharding"
    is_large = len(used_positions(trial.plan)) > MOST_SMALL_SHARDS
    if trial.plan.has(Step.DOUBLE) or (is_large and account == "scale"):
        return account
    if trial.relation is VALID and trial.plan.has(Step.STREAM):  # one batch would have been valid
        return "scale" if is_large else "sharding"
    if trial.relation is not UNSHARDED or found_by.name == "sharding":
        return found_by.name
    # Shrinking has left only the features that the failure needs.
    needed = set(features(trial.plan)) - set(LAWS["sharding"].vouches_for)
    if trial.plan.all_rows() != sorted(trial.plan.all_rows()):
        needed.add(Feature.SHUFFLE)
    laws = [name for name, law in LAWS.items() if needed.intersection(law.vouches_for)]
    if trial.plan.step is not Step.RESTORE:
        laws = [name for name in laws if name != "restore"]
    elif "restore" in laws:
        laws.remove("resume")
    return found_by.name if len(laws) > 1 else next(iter(laws), "sharding")
