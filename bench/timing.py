"""How the faces are timed, and what they must reach."""

import statistics
import time
from collections.abc import Callable, Iterable

# A face's share of the C rate, and the cost of its forward and backward calls in C's vjps.
LEAST_RATE, MOST_COST = 0.85, 1.35


def medians(runs: Iterable[Callable[[], object]], seconds: float) -> list[float]:
    """The runs take turns for `seconds` in all, so that a busy machine slows them alike."""
    times: dict[Callable[[], object], list[float]] = {run: [] for run in runs}
    end = time.perf_counter() + seconds
    rounds = 0
    while rounds < 3 or time.perf_counter() < end:
        for run, samples in times.items():
            run()  # the other run's threads may still be spinning
            start = time.perf_counter()
            run()
            samples.append(time.perf_counter() - start)
        rounds += 1
    return [statistics.median(samples) for samples in times.values()]
