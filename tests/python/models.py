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


def curved_circuit():
    """CURVED_HESSIAN is that of 2 Z0 + Z1^2, at CURVED_WEIGHTS."""
    c = qs.Circuit(2)
    a, b = c.weights(2)
    c.ry(a, 0)
    c.crx(b, 0, 1)
    c.expval("Z0")
    c.expval("Z1")
    return c


CURVED_WEIGHTS = [0.9, 1.4]
CURVED_HESSIAN = [[-1.466780, -0.529485], [-0.529485, 0.015307]]


def wave_circuit():
    """The output is cos(x + w), from two rotations that fuse into one op."""
    c = qs.Circuit(1)
    c.h(0)
    c.rz(c.inputs(1)[0], 0)
    c.rz(c.weights(1)[0], 0)
    c.expval("X0")
    return c


WAVE_ROWS = [[0.3], [1.1], [2.6]]
WAVE_CURVATURES = [[-0.540302], [0.227202], [0.987480]]  # second derivatives by x, at w = 0.7
