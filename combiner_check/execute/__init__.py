"""Running a plan, in this process or in another."""
