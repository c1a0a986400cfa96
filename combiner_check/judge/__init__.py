"""Whether the two sides of a trial agree, differ, or cannot be told apart from rounding."""
