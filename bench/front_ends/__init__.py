"""Benchmarks of the front ends. Run each from bench/, as `python -m front_ends.NAME`."""
