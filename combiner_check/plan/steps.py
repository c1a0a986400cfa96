"""The steps that a plan can take, and the features that they ask of an engine."""

from enum import StrEnum
from typing import NamedTuple


class Step(StrEnum):
    """The values are stored in JSON reports and saved failures, so they never change."""

    COMPUTE = "compute"
    STREAM = "stream"
    MERGE = "merge"
    SHIP = "ship"
    RESTORE = "restore"
    READ = "read"
    RESET = "reset"
    DOUBLE = "double"
    AWAY = "away"
    HOLD = "hold"
    BACK = "back"
    LEND = "lend"
    FORM = "form"
    RETRACT = "retract"
    FORK = "fork"
    COPY = "copy"
    MERGE_REVERSED = "merge_reversed"
    MERGE_ITSELF = "merge_itself"
    # These four occur only in a baseline, and give an answer with no accumulator.
    BATCH = "batch"
    REFERENCE = "reference"
    EXAMPLE = "example"
    SECOND = "second"


class Feature(StrEnum):
    """Something that a plan asks of an engine. An engine lists the ones that it has."""

    CHAIN = "computing a batch onto an accumulator"
    MERGE = "merging"
    NEST = "merging what was merged"
    AFTER_MERGE = "work after a merge"
    MERGE_AFTER_READ = "merging what was read"
    MERGE_INTO_HELD = "keeping the first argument of a merge"
    COMPUTE_ONTO_RECEIVED = "computing onto what was merged or shipped"
    EMPTY = "an empty shard"
    SHUFFLE = "reordering rows"
    SHIP = "a round trip"
    RESTORE = "restoring an answer"
    READ = "reading in passing"
    RESET = "a reset"
    RETRACT = "taking rows back"
    DOUBLE = "merging with a copy"
    FORK = "copying an accumulator"
    AWAY = "work in another process"
    HOLD = "keeping an accumulator during other work"


class StepFacts(NamedTuple):
    # How a drawn plan shows the step. "{rows}" stands for its rows, and "{way}" for its number.
    label: str
    needs: tuple[Feature, ...] = ()


STEPS = {
    Step.COMPUTE: StepFacts("compute({rows})"),
    Step.STREAM: StepFacts("compute({rows}), in turn, in batches of {way}", (Feature.CHAIN,)),
    Step.MERGE: StepFacts("merge", (Feature.MERGE,)),
    Step.SHIP: StepFacts("serialize, deserialize", (Feature.SHIP,)),
    Step.RESTORE: StepFacts("extract, restore", (Feature.RESTORE,)),
    Step.READ: StepFacts("extract in passing", (Feature.READ,)),
    Step.RESET: StepFacts("reset", (Feature.RESET,)),
    Step.DOUBLE: StepFacts(
        "merge with its own copy, {way} times over (2**{way} of each row)",
        (Feature.DOUBLE, Feature.MERGE, Feature.NEST, Feature.AFTER_MERGE),
    ),
    Step.AWAY: StepFacts("in another process", (Feature.AWAY,)),
    Step.HOLD: StepFacts("keep this accumulator", (Feature.HOLD,)),
    Step.BACK: StepFacts("go back to the kept accumulator, after"),
    Step.LEND: StepFacts("the batch, after compute({rows})"),
    Step.FORM: StepFacts("compute({rows}) as forms[{way}]"),
    Step.RETRACT: StepFacts("retract({rows}) from", (Feature.RETRACT,)),
    Step.FORK: StepFacts("save as state {way}, and go on with a copy", (Feature.FORK,)),
    Step.COPY: StepFacts("another copy of state {way}", (Feature.FORK,)),
    Step.MERGE_REVERSED: StepFacts("merge, from the last to the first", (Feature.MERGE,)),
    # The later argument is the first one too, so this is safe only if merge spares the first.
    Step.MERGE_ITSELF: StepFacts(
        "merge with itself, the very same object", (Feature.MERGE, Feature.MERGE_INTO_HELD)
    ),
    Step.BATCH: StepFacts("the batch({rows})"),
    Step.REFERENCE: StepFacts("reference({rows})"),
    Step.EXAMPLE: StepFacts("your example({rows})"),
    Step.SECOND: StepFacts("the reference combiner"),
}
