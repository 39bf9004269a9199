"""Benchmarks of higher derivatives, forward mode and the metric tensor."""
