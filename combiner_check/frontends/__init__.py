"""The ways in: functions, the test base, pytest parameters and the command."""
