"""Finding a trial that differs, shrinking it, and keeping it for the next run."""
