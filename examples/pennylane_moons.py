"""Trains the moons classifier as a PennyLane QNode under DataParallel, on every GPU or the CPU.

Usage: python pennylane_moons.py [DEVICE]

DEVICE is qshard.qubit by default. default.qubit gives the same losses.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qml
import torch
from torch import Tensor, nn

DATA = Path(__file__).with_name("moons.csv")
EPOCHS, BATCH, RATE = 6, 200, 0.2


def circuit(x: Tensor, weights: Tensor) -> Any:
    qml.AngleEmbedding(x, wires=[0, 1])
    for w in weights:
        qml.CRY(w[0], wires=[0, 1])
        qml.CRY(w[1], wires=[1, 0])
        qml.RY(w[2], wires=0)
        qml.RY(w[3], wires=1)
    return qml.expval(qml.Z(0)), qml.expval(qml.Z(1))


class Classifier(nn.Module):
    def __init__(self, device_name: str) -> None:
        super().__init__()
        self.simulator = qml.device(device_name, wires=2)
        self.weights = nn.Parameter(
            torch.tensor([[0.1, -0.2, 0.05, 0.15], [-0.1, 0.2, -0.05, 0.1]])
        )
        self.head = nn.Parameter(torch.tensor([0.5, -0.3, 0.1]))

    def forward(self, x: Tensor) -> Tensor:
        # Each replica makes its own QNode, over its own GPU's copy of the weights.
        z0, z1 = qml.QNode(circuit, self.simulator, interface="torch")(x, self.weights)
        return self.head[0] * z0 + self.head[1] * z1 + self.head[2]


def train(device_name: str = "qshard.qubit", gpus: Sequence[int] | None = None) -> list[float]:
    return fit(Classifier(device_name), gpus)


def fit(classifier: nn.Module, gpus: Sequence[int] | None = None) -> list[float]:
    """Trains a classifier, and returns each epoch's mean loss."""
    place = "cuda" if torch.cuda.is_available() else "cpu"
    table = torch.from_numpy(np.loadtxt(DATA, np.float32, delimiter=",", skiprows=1)).to(place)
    model = nn.DataParallel(classifier.to(place), gpus)
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)
    losses = []
    for batch in table.split(BATCH) * EPOCHS:
        loss = (model(batch[:, :2]) - batch[:, 2]).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    return torch.stack(losses).reshape(EPOCHS, -1).mean(1).tolist()


if __name__ == "__main__":
    for epoch, mean_loss in enumerate(train(*sys.argv[1:2]), 1):
        print(f"epoch {epoch}: loss {mean_loss:.6f}")
