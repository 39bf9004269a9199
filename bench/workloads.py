"""The circuits and sizes on which the faces are timed."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qshard import Circuit

_CORES = len(os.sched_getaffinity(0))

# The rows of layers-N, by device and then by N.
ROWS = {"cpu": {8: 512 * _CORES, 12: 128 * _CORES}, "cuda": {8: 65536, 12: 4096}}

# As in training, a card's steps are queued without waiting for each.
STEPS_BETWEEN_WAITS = {"cpu": 1, "cuda": 10}


def circuit_named(name: str) -> "Circuit":
    from peers import ours, workload  # not before, for those who time the order of imports

    return ours.circuit_of(workload.find(name))
