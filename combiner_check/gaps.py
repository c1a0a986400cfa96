"""The numbers in an answer, by path. A reproduction that judges one number alone names this."""

from combiner_check.answers.difference import numbers

__all__ = ["numbers"]
