"""Trains the moons classifier with NumPy, and prints the mean loss of each epoch.

Usage: python moons.py [DATA.csv [f32|f64]]
"""

import sys
from pathlib import Path

import numpy as np

import qshard as qs

DATA = Path(__file__).with_name("moons.csv")
EPOCHS, BATCH, RATE = 6, 200, 0.2


def build() -> qs.Circuit:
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


def main(path: str | Path = DATA, precision: str = "f64") -> None:
    dtype = {"f32": np.float32, "f64": np.float64}[precision]
    table = np.loadtxt(path, delimiter=",", skiprows=1, dtype=dtype)
    sim = qs.Simulator(build())
    weights = np.array([0.1, -0.2, 0.05, 0.15, -0.1, 0.2, -0.05, 0.1], dtype)
    head, bias = np.array([0.5, -0.3]), 0.1

    for epoch in range(1, EPOCHS + 1):
        losses = []
        for first in range(0, len(table), BATCH):
            X, labels = table[first : first + BATCH, :2], table[first : first + BATCH, 2]
            z = sim.run(X, weights)
            errors = z @ head + bias - labels
            losses.append(np.abs(errors).mean())

            slopes = np.sign(errors) / len(errors)
            _, _, weight_grad = sim.vjp(X, weights, np.outer(slopes, head), input_grad=False)
            weights -= RATE * weight_grad
            head -= RATE * slopes @ z
            bias -= RATE * slopes.sum()
        print(f"epoch {epoch}: loss {np.mean(losses):.6f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
