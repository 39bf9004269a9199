"""Whole PennyLane programs, timed with only the device changed. Run `python -m programs`."""
