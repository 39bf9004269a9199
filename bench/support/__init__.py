"""Code that the benchmarks in several folders share."""
