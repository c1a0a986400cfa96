"""What a combiner may do, and what it may count on."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from combiner_check.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Contract:
    """Adapters supply their engine's. One of your own changes only the fields that it names."""

    merge_consumes: Literal["none", "first", "all"] = "first"
    """The arguments that `merge` may change or reuse."""
    extract_consumes: bool = False
    """Whether an accumulator is spent once it is read."""
    keeps_batch: bool = True
    """Whether `compute` leaves the caller's batch as it was."""
    empty_batches: bool = True
    """Whether a shard may have no rows."""
    min_batch: int = 1
    """The fewest rows in a batch that has any."""
    max_rows: int | None = None
    """The most rows in a job."""
    merge_is_final: bool = False
    """Whether nothing but a read follows a merge."""
    idempotent: bool = False
    """Whether merging a state again must change nothing."""

    def __new__(cls, **named: Any) -> Contract:
        # A field that is named with its default value must still override an adapter's.
        contract = super().__new__(cls)
        vars(contract)["_named"] = tuple(named)
        return contract

    def __post_init__(self) -> None:
        if self.merge_consumes not in ("none", "first", "all"):
            raise UsageError(
                f'merge_consumes must be "none", "first" or "all", not {self.merge_consumes!r}.'
            )
        for name in (field.name for field in fields(self) if field.type == "bool"):
            if getattr(self, name) not in (True, False):
                raise UsageError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if not (isinstance(self.min_batch, int) and self.min_batch > 0):
            raise UsageError(f"min_batch must be a positive integer, not {self.min_batch!r}.")
        most = self.max_rows
        if most is not None and not (isinstance(most, int) and most >= 2 * self.min_batch):
            raise UsageError(f"max_rows must be an integer that allows two batches, not {most!r}.")

    def over(self, usual: Contract) -> Contract:
        return replace(usual, **{name: getattr(self, name) for name in vars(self)["_named"]})
