"""Where two answers differ, whether that matters, and which answers are valid."""
