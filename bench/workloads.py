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


def moons() -> "Circuit":
    import qshard as qs  # not before, for those who time the order of imports

    c = qs.Circuit(2)
    qs.templates.angle_embedding(c, c.inputs(2))
    for w in c.weights(2, 4):
        c.cry(w[0], 0, 1)
        c.cry(w[1], 1, 0)
        c.ry(w[2], 0)
        c.ry(w[3], 1)
    c.expval("Z0")
    c.expval("Z1")
    return c


def layers(n_wires: int) -> "Circuit":
    import qshard as qs

    c = qs.Circuit(n_wires)
    qs.templates.angle_embedding(c, c.inputs(n_wires))
    qs.templates.strongly_entangling_layers(c, c.weights(6, n_wires, 3))
    for wire in range(n_wires):
        c.expval(f"Z{wire}")
    return c
