"""Trains the moons classifier under DataParallel, on every GPU or else the CPU, and plots it.

Usage: python torch_moons.py [PLOT.png]
"""

import sys
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from torch import Tensor, nn

import qshard as qs

DATA = Path(__file__).with_name("moons.csv")
EPOCHS, BATCH, RATE = 6, 200, 0.2


def build() -> nn.Module:
    c = qs.Circuit(2)
    qs.templates.angle_embedding(c, c.inputs(2))
    for w in c.weights(2, 4):
        c.cry(w[0], 0, 1)
        c.cry(w[1], 1, 0)
        c.ry(w[2], 0)
        c.ry(w[3], 1)
    c.expval("Z0")
    c.expval("Z1")

    model = nn.Sequential(qs.torch.QuantumLayer(c), nn.Linear(2, 1), nn.Flatten(0))
    start = {
        "0.weight": [0.1, -0.2, 0.05, 0.15, -0.1, 0.2, -0.05, 0.1],
        "1.weight": [[0.5, -0.3]],
        "1.bias": [0.1],
    }
    model.load_state_dict({name: torch.tensor(values) for name, values in start.items()})
    return model


@torch.no_grad()
def plot(model: nn.Module, X: Tensor, labels: Tensor, path: str) -> None:
    axes = torch.linspace(-1.5, 2.5, 200), torch.linspace(-1, 1.5, 125)
    grid = torch.stack(torch.meshgrid(*axes, indexing="xy"), -1)
    scores = model(grid.flatten(0, 1).to(X.device)).reshape(grid.shape[:2]).cpu()

    figure = Figure(figsize=(6, 4), layout="constrained")
    panel = figure.subplots()
    shades = panel.contourf(*axes, scores, levels=20, cmap="coolwarm", alpha=0.5)
    panel.contour(*axes, scores, levels=[0.5], colors="black")
    panel.scatter(*X.cpu().T, c=labels.cpu(), s=4, cmap="coolwarm")
    panel.set(title="Decision boundary", xlabel="x0", ylabel="x1")
    figure.colorbar(shades, label="predicted label")
    figure.savefig(path)


def main(path: str = "moons.png") -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    table = torch.from_numpy(np.loadtxt(DATA, np.float32, delimiter=",", skiprows=1)).to(device)
    model = nn.DataParallel(build().to(device))
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)

    for epoch in range(1, EPOCHS + 1):
        losses = []
        for batch in table.split(BATCH):
            loss = nn.functional.l1_loss(model(batch[:, :2]), batch[:, 2])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        print(f"epoch {epoch}: loss {torch.stack(losses).mean():.6f}")
    plot(model, table[:, :2], table[:, 2], path)


if __name__ == "__main__":
    main(*sys.argv[1:])
