"""What the blind sets in `benchmarks/unseen/` taught, held for good. Each fault has its twin."""

import importlib
import sys
from pathlib import Path

import pytest

from combiner_check import audit

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))

# One for each rule of the judge that a set got past.
EXCUSED = {
    "gross_3": "ShareOverOneMore HalfHarmonicPrunes EnergyKeepsMissingBatch NextOffsetOneOver "
    "DensityMeanOfMeans BrainTotalDropsSmall HalfGradientHalved",
    "gross_4": "WaitMeanOfMeans PhasorSubtracted ArrivalsUnguarded BudgetInBytes QuotaWrapsInMerge "
    "AuditCountsByMax GrowthBlankWhenLarge UploadsCountOnePage PassesStrict CacheKeepsLargerMean "
    "LoadReadsOnePage ClockByMax MintedByMax OdometerDropsShorterTrip SlewByMax FareOldFlagFall "
    "CentroidCapsBatchCount SpendOpensAtACent LikelihoodClipped SensorsWrongUnit",
    "gross_5": "StorageWholePagesOnly TrafficPaddedWithNan ContestEntrantsByMax",
}
# One for each kind of case that the search did not make.
UNREACHED = {
    "hard_3": "PagedLogLinksPages MeteredMinutesOneCheckpoint",
    "hard_5": "BestValuePackNoTieBreak OldestPatientSkipsEpoch ScanPresetsDropBlankRecords "
    "LastTradeMergesInSeconds CircuitBreakerForgetsOpen MedianSizeStaleShift ReachSmallIntoLarge "
    "CacheHitsSixDigits VocabularyBuiltinHash JobOutcomesInSetOrder RainfallVectorized "
    "LiveBlocksByteCounts PartitionBoundsSniffOrder",
    "hard_6": "MotifNoFallback ClassSharesHalfPrecision ShoppersBuiltinHash "
    "RefusalsSetOrder FilledLoadLimitEachSide ShoeSizesNanByIdentity",
}
FALSE_ALARMS = {"numerical_1": "SingularValues", "numerical_4": "IncrementalSpectrum"}


def entries(chosen, role):
    for name, wanted in chosen.items():
        found = {x[role].__name__: x for x in importlib.import_module(f"unseen.{name}").ENTRIES}
        yield from (pytest.param(found[each], id=each) for each in wanted.split())


def assert_told_apart(entry):
    assert audit(entry["faulty"](), seed=0, **entry["options"]).failures
    twin = audit(entry["correct"](), seed=0, **entry["options"])
    assert twin.ok and not twin.hollow, twin


@pytest.mark.parametrize("entry", entries(EXCUSED, "faulty"))
def test_the_judge_does_not_excuse(entry):
    assert_told_apart(entry)


@pytest.mark.parametrize("entry", entries(UNREACHED, "faulty"))
def test_the_search_reaches(entry):
    assert_told_apart(entry)


@pytest.mark.parametrize("entry", entries(FALSE_ALARMS, "correct"))
def test_the_judge_passes(entry):
    assert audit(entry["correct"](), seed=0, **entry["options"]).ok
