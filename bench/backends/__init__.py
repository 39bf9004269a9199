"""Benchmarks of the backends. Run each from bench/, as `python -m backends.NAME`."""
