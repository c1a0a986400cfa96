"""Calling a function in another interpreter, as a reproduction of a `process` failure does."""

from combiner_check.execute.worker import elsewhere

__all__ = ["elsewhere"]
