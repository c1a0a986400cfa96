"""Combiners with known verdicts. Each faulty one subclasses its correct twin."""

from . import collections_, domains, large, metrics, moments, narrow, rounding
from .registry import CORRECT, FAULTY

__all__ = [
    "CORRECT",
    "FAULTY",
    "collections_",
    "domains",
    "large",
    "metrics",
    "moments",
    "narrow",
    "rounding",
]
