"""Times the front ends, and sets the targets that they must reach."""

import statistics
import time
from collections.abc import Callable, Iterable

# A front end must reach LEAST_RATE of the rate of the same calls from C. Its forward and backward
# calls together may take at most MOST_COST times as long as one vjp from C.
LEAST_RATE, MOST_COST = 0.85, 1.35


def medians(steps: Iterable[Callable[[], object]], seconds: float) -> list[float]:
    """Returns each step's median time. The steps take turns, so a busy machine slows them alike."""
    times: dict[Callable[[], object], list[float]] = {step: [] for step in steps}
    end = time.perf_counter() + seconds
    rounds = 0
    while rounds < 3 or time.perf_counter() < end:
        for step, samples in times.items():
            step()  # the previous step's threads may still be spinning
            start = time.perf_counter()
            step()
            samples.append(time.perf_counter() - start)
        rounds += 1
    return [statistics.median(samples) for samples in times.values()]
