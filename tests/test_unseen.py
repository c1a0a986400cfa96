"""What the blind sets in `benchmarks/unseen/` taught, held for good. Each fault has its twin."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, settings

from combiner_check import Contract, audit

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))

# One for each rule of the judge that a set got past.
EXCUSED = {
    "gross_1": "SessionLengthInSingle",
    "gross_2": "PayoutInEuros GateDelayOneTooMany ImpedanceRealOnly JitterTextbook",
    "gross_3": "ShareOverOneMore HalfHarmonicPrunes EnergyKeepsMissingBatch NextOffsetOneOver "
    "DensityMeanOfMeans BrainTotalDropsSmall HalfGradientHalved TravelSkipsSeam "
    "MeanTickInMicroseconds ImpedanceConjugated MassFifteenPlaces SpanInFloat32",
    "gross_4": "WaitMeanOfMeans PhasorSubtracted ArrivalsUnguarded BudgetInBytes QuotaWrapsInMerge "
    "AuditCountsByMax GrowthBlankWhenLarge UploadsCountOnePage PassesStrict CacheKeepsLargerMean "
    "LoadReadsOnePage ClockByMax MintedByMax OdometerDropsShorterTrip SlewByMax FareOldFlagFall "
    "CentroidCapsBatchCount SpendOpensAtACent LikelihoodClipped SensorsWrongUnit "
    "LedgerHidesOverdraft PriceNeedsTwoRows TopKeyUnpacked QuorumStrict DutyHalfToEven "
    "KeysDropZero",
    "gross_5": "QuotaDropsCarry StorageWholePagesOnly TrafficPaddedWithNan ContestEntrantsByMax "
    "RippleGuardedRoot CurrentDeadZone LossKeepsPrior TicketCentPerBatch RatingCapsDivisor "
    "PlayheadSkipsSeam ClockSkipsHeaderPage PlaybackAllByMax SpectrometerWireRecalibrates "
    "WaterMeterFirstRowTwice OdometerStepPerBatch RewardsCarriedToTwelvePlaces "
    "SkewKeepsLaterClock JointChanceClipped NetFlowNoneAtZero",
    "gross_6": "LikeliestByArrival GeoHalfLogsTwice BestClassAlwaysFirst GeoHalfRooted "
    "GrowthLosesMean OddsCapped TensorTotalPadded HalfSpanOverOneMore "
    "TimeSpentInOneBuffer LeaderNeedsRival ClippedSkipsTimeouts EnergyWrongSign PresentTakesBack "
    "ExtentOfLastShard CachedStale SquaresInFours SquaresLeftOut ContrastTrimmed "
    "PaidLosesCount LatestWrongSource",
    "gross_7": "HeadingVariance MarksFromMax TaxByShard FeesInCents PriceFloored OddsShortExponent "
    "SwingHalfOpen LeasesWholeSeconds LatencyNonzero ScalerUnguarded BytesWrapped "
    "HalfLogLossClipped",
    "gross_8": "SpanTruncated PreviousEventTruncated MeanTimeByHalving MeanRoundedEachRow "
    "MeanPriceInCents LedgerInFloats BranchingByProduct DeviceMetricsShippedNarrow "
    "WalletsMergedAsFloats JsonSumByFsum TransfersLoggedAsFloats LowestDropsZero HealthDropsFalse "
    "PriceByMinuteUnguarded VisitsUnguarded FirstPageSliced ExtentClippedToBase BillingForgetsTax "
    "CsvExportRepeatsHeader JitterFromSquares ColumnVariancesFromSquares "
    "AuditedVarianceFromSquares LogVarianceFromSquares",
    "gross_9": "PartsMeanPooledInSingle TopLabelByUnion PresentMeanCountsNan "
    "RunningMeanWithEpsilon HistogramMeanSingleKeys BufferedMeanSingleBlock RevenueParsedAsSingle "
    "MeanPulseHalfTotal MedianDroppedAtZero VotesShedByPlus LongestWaitLosesItsUnit "
    "PeakToPeakFencepost DeadlinesOnTheDayBefore ReviewersOneSpare",
    "gross_10": "RoundedMeanMinutes StockMergedInCents NaiveSoftplusLoss FloatJitterAndLate "
    "MostUrgentByWholeSeconds LatestThreeTruncated DiskUseInUint32 MeanVoteWithoutZero "
    "RatingVarianceWithoutZero SearchSpaceCountedInAByte FloatJitterSinceLaunch",
    "gross_11": "EnergyTotalsLoseTheUnit LongestWordLosesItsLanguage WordTallyLosesSkipped "
    "HottestComesBackInCelsius WorstComesBackAsAPriority HitRateWithReducedSupport "
    "PeakScalerOfTheLeastPeak TopWordsWithNoCounts LatestEventsByTheSecond WorstOddsDropInfinity "
    "WorstJobBySafeDivision SurveyCalledComplete DigestWithTheMostNulls ExtremesRaise "
    "FailingPagesRaise ErrorSharesRaise LowestStockHidesZero SpreadHidesZero JitterCancels "
    "MeterReportCancels",
}
# One for each kind of case that the search did not make.
UNREACHED = {
    "hard_3": "PagedLogLinksPages MeteredMinutesOneCheckpoint",
    "hard_5": "BestValuePackNoTieBreak OldestPatientSkipsEpoch ScanPresetsDropBlankRecords "
    "LastTradeMergesInSeconds CircuitBreakerForgetsOpen MedianSizeStaleShift ReachSmallIntoLarge "
    "CacheHitsSixDigits VocabularyBuiltinHash RainfallVectorized "
    "LiveBlocksByteCounts PartitionBoundsSniffOrder",
    "hard_6": "MotifNoFallback ClassSharesHalfPrecision ShoppersBuiltinHash "
    "FilledLoadLimitEachSide ShoeSizesNanByIdentity",
}
FALSE_ALARMS = {
    "gross_6": "Paid Latest",
    "numerical_1": "SingularValues",
    "numerical_2": "PrincipalVariances",
    "numerical_3": "RidgeByQR FlowLogPartition",
    "numerical_4": "IncrementalSpectrum ForwardFilter",
    "numerical_6": "Scaler Spectrum CascadeResponse TensorMoments TensorBfloatBlocks",
    "numerical_7": "Theil DeviationFromMean TriangularArbitrage AntitheticSkew",
    "numerical_8": "TrialBalance",
    "numerical_9": "ColouringMatrix",
    "numerical_10": "InternalTorque",
    "numerical_11": "TorchBiasGradient",
}
ONCE_FAILED_ON = {
    "TorchBiasGradient": [[((0.0, 0.0, 0.0), 0)] * 3],
    "ForwardFilter": [[1.0, -20.0, 1.0]],
    "PrincipalVariances": [
        [
            [12.51161606003241, -38.40449121476635, 23.972801626027305],
            [-25.302934449618448, -38.4375, -47.39453125],
            [-51.30987197991897, -38.40454498112933, 21.046875],
        ]
    ],
    "Scaler": [[(0.1, 0.0, 101325.3)] * 150],
    "RidgeByQR": [[(432.25, 257.0, 0.0), (4.359086496387759e-247, 0.0, 20.0)]],
    "FlowLogPartition": [[0.0, -20.0]],
    "TriangularArbitrage": [[(0.01, 0.01, 10000.0)]],
    "InternalTorque": [[(23.747287459818896, 21.0, 1.0, 0.5, 0.25, 1.0, 33.25)]],
    "TrialBalance": [[(0, 3, 0.1), (3, 0, 0.3), (3, 3, 19.99)]],
}


def entries(chosen, role):
    params = []
    for name, wanted in chosen.items():
        found = {x[role].__name__: x for x in importlib.import_module(f"unseen.{name}").ENTRIES}
        params += (pytest.param(found[each], id=each) for each in wanted.split())
    return params


def assert_told_apart(entry):
    """Shrinking, and the twin's other laws, would take most of the time. The zoo has those."""
    options = {"seed": 0, "settings": settings(phases=[Phase.explicit, Phase.generate])}
    options |= entry["options"]
    failure, *_ = audit(entry["faulty"](), **options).failures
    twin = audit(entry["correct"](), **options | {"laws": sorted({"sharding", failure.law})})
    assert twin.ok and not twin.hollow, twin


@pytest.mark.parametrize("entry", entries(EXCUSED, "faulty"))
def test_the_judge_does_not_excuse(entry):
    assert_told_apart(entry)


@pytest.mark.parametrize("entry", entries(UNREACHED, "faulty"))
def test_the_search_reaches(entry):
    assert_told_apart(entry)


@pytest.mark.parametrize("entry", entries(FALSE_ALARMS, "correct"))
def test_the_judge_passes(entry):
    pinned = ONCE_FAILED_ON.get(entry["correct"].__name__, [])
    options = {"seed": 0, "pinned": pinned, "contract": Contract(max_rows=200)} | entry["options"]
    assert audit(entry["correct"](), **options).ok


@pytest.mark.parametrize("seed", [12, 25])
def test_an_answer_that_is_rarely_not_zero_is_found_and_not_refused(seed):
    (entry,) = entries({"hard_3": "Reversals"}, "correct")[0].values
    assert audit(entry["correct"](), seed=seed, **entry["options"]).ok


SET_ORDER = """
from test_unseen import assert_told_apart, entries
for each in entries({"hard_5": "JobOutcomesInSetOrder", "hard_6": "RefusalsSetOrder"}, "faulty"):
    assert_told_apart(*each.values)
"""


def test_rare_keys_reach_the_other_process():
    """Two processes order a small set alike by chance, so this one's hash seed is fixed."""
    env = os.environ | {"PYTHONHASHSEED": "3"}
    subprocess.run(
        [sys.executable, "-c", SET_ORDER], cwd=Path(__file__).parent, env=env, check=True
    )
