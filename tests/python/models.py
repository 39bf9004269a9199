"""Circuits and reference numbers that the tests of every front end share."""

from pathlib import Path

import numpy as np

import qshard as qs

ROOT = Path(__file__).resolve().parents[2]

MOONS_WEIGHTS = [0.1, -0.2, 0.05, 0.15, -0.1, 0.2, -0.05, 0.1]
# From PennyLane's default.qubit, for the training run of examples/moons.py.
MOONS_LOSSES = [0.559734, 0.450805, 0.372405, 0.361695, 0.359766, 0.358137]

# Inputs of pair_circuit, and its outputs for them.
PAIR_ROWS = np.array([[0, np.pi / 3], [np.pi / 3, np.pi], [np.pi, np.pi / 2]])
PAIR_OUTPUTS = np.array([[1, 0.5], [0.5, -0.5], [-1, 0]])


def pair_circuit():
    c = qs.Circuit(2)
    qs.templates.angle_embedding(c, c.inputs(2), rotation="Y")
    c.cx(0, 1)
    c.expval("Z0")
    c.expval("Z1")
    return c


def moons_data():
    """The features and the labels."""
    table = np.loadtxt(ROOT / "examples" / "moons.csv", delimiter=",", skiprows=1)
    return table[:, :2], table[:, 2]


def moons_circuit():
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


def layers_circuit(n_wires, n_layers=6):
    c = qs.Circuit(n_wires)
    qs.templates.angle_embedding(c, c.inputs(n_wires))
    qs.templates.strongly_entangling_layers(c, c.weights(n_layers, n_wires, 3))
    for wire in range(n_wires):
        c.expval(f"Z{wire}")
    return c


def cosine_circuit():
    """The circuit's output is cos(x + w)."""
    c = qs.Circuit(1)
    c.ry(c.inputs(1)[0], 0)
    c.ry(c.weights(1)[0], 0)
    c.expval("Z0")
    return c
