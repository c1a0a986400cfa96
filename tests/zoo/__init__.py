"""Combiners with known verdicts. Each faulty one subclasses its correct twin."""

from . import collections_, domains, excuses, large, metrics, moments, narrow, rounding, searched
from .registry import CORRECT, FAULTY

__all__ = [
    "CORRECT",
    "FAULTY",
    "collections_",
    "domains",
    "excuses",
    "large",
    "metrics",
    "moments",
    "narrow",
    "rounding",
    "searched",
]
