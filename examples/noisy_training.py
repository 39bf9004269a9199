"""Trains a classifier with and without noise, and plots how each then fares under noise.

Usage: python noisy_training.py [PLOT]

The plot goes to noisy_training.png by default. The noise is amplitude damping, which pulls every
wire toward |0>. That shifts the boundary of a classifier that was not trained to expect it.
"""

import sys
from typing import Any

import numpy as np
import scipy.optimize
from matplotlib.figure import Figure
from sklearn.datasets import make_moons

import qshard as qs

WIRES, LAYERS = 3, 3
TRAINING_NOISE = 0.2
TESTED_NOISE = np.linspace(0, 0.4, 11)
GAIN = 8.0  # the log-odds of class 1 are GAIN times the expectation of Z on wire 0


def classifier(noise: float) -> qs.Simulator:
    c = qs.Circuit(WIRES)
    x = c.inputs(2)
    for layer in c.weights(LAYERS, WIRES, 3):
        for wire, (scale, offset, twist) in enumerate(layer):
            c.ry(scale * x[wire % 2] + offset, wire)
            c.rz(twist, wire)
        for wire in range(WIRES):
            c.cz(wire, (wire + 1) % WIRES)
        for wire in range(WIRES if noise else 0):
            c.amplitude_damping(noise, wire)
    c.expval("Z0")
    return qs.Simulator(c)


def train(model: qs.Simulator, rows: Any, labels: Any) -> Any:
    signs = 2.0 * labels[:, None] - 1

    def loss_and_gradient(weights: Any) -> Any:
        margins = GAIN * signs * model.run(rows, weights)
        slopes = -GAIN * signs / (1 + np.exp(margins)) / len(rows)
        gradient = model.vjp(rows, weights, slopes, input_grad=False)[2]
        return np.logaddexp(0, -margins).mean(), gradient

    start = np.random.default_rng(0).normal(size=LAYERS * WIRES * 3)
    options = {"maxiter": 100}
    return scipy.optimize.minimize(loss_and_gradient, start, jac=True, options=options).x


def main(plot: str = "noisy_training.png") -> None:
    rows, labels = make_moons(400, noise=0.15, random_state=0)
    test_rows, test_labels = make_moons(2000, noise=0.15, random_state=1)
    tested = [classifier(noise) for noise in TESTED_NOISE]

    figure = Figure(figsize=(6, 4), layout="constrained")
    panel = figure.subplots()
    print("accuracy at a damping of", *(f"{noise:5.2f}" for noise in TESTED_NOISE))
    for noise in 0.0, TRAINING_NOISE:
        weights = train(classifier(noise), rows, labels)
        guesses = np.array([model.run(test_rows, weights)[:, 0] > 0 for model in tested])
        accuracies = (guesses == test_labels).mean(1)
        label = f"trained at {noise:.2f}"
        panel.plot(TESTED_NOISE, accuracies, marker="o", label=label)
        print(f"{label:24}", *(f"{accuracy:5.3f}" for accuracy in accuracies))
    panel.set(xlabel="Amplitude damping after each layer", ylabel="Accuracy on new rows")
    panel.legend()
    figure.savefig(plot)


if __name__ == "__main__":
    main(*sys.argv[1:2])
