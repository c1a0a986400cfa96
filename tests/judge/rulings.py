"""What the judge says of one trial."""

from combiner_check import from_functions
from combiner_check.frontends.audit import Audit, undisturbed
from combiner_check.judge.trial import Breach, Outcome, Trial
from combiner_check.plan.relations import UNSHARDED
from combiner_check.plan.shapes import merged
from combiner_check.strategies import floats
from zoo import CORRECT, FAULTY

ZOO = {str(entry): entry for entry in (*CORRECT, *FAULTY)}
AGREES, UNDECIDED, DIFFERS = "AGREES", "INCONCLUSIVE", "DIFFERS"


def ruling(combiner, given, plan=None, relation=UNSHARDED, **options):
    """What the judge says of one trial. By default the first row is merged with the rest."""
    options = {"rows": floats(), "batch": list, "seed": 0} | options
    with undisturbed():
        bench = Audit(combiner, options).bench
        data = bench.data(given)
        plan = plan or merged([[0], range(1, len(given))])
        trial = Trial(data, plan, relation)
        sides = data.outcome(plan), data.outcome(relation.baseline(plan))
        assert bench.judge.criteria.gaps(*sides), "the sides are equal, so nothing is tested"
        outcome = bench.judge.rule(trial)
    assert outcome is not Outcome.LEFT_OUT
    return DIFFERS if isinstance(outcome, Breach) else outcome.name


def summing(kind=float, merge=None, extract=None, row=None):
    def plus(total, x):
        return kind(total + kind(row(x) if row else x))

    return from_functions(kind, plus, merge or plus, extract)
