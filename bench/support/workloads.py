"""The circuits and sizes on which the front ends are timed."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qshard import Circuit

_CORES = len(os.sched_getaffinity(0))

# The rows of layers-N, by device and then by N.
ROWS = {"cpu": {8: 512 * _CORES, 12: 128 * _CORES}, "cuda": {8: 65536, 12: 4096}}

# As in training, a GPU's steps are queued without waiting for each.
STEPS_BETWEEN_WAITS = {"cpu": 1, "cuda": 10}


def circuit_named(name: str) -> "Circuit":
    # Importing here lets front_ends/on_numpy.py choose when qshard is first imported.
    from peers import ours, workload

    return ours.circuit_of(workload.find(name))
