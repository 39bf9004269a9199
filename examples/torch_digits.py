"""Classifies scikit-learn's digits with a circuit between two linear layers.

Usage: python torch_digits.py
"""

import torch
from sklearn.datasets import load_digits
from torch import nn

import qshard as qs

WIRES, LAYERS = 8, 2
EPOCHS, BATCH, RATE, HELD_OUT = 15, 64, 0.02, 450


def build() -> nn.Module:
    c = qs.Circuit(WIRES)
    qs.templates.angle_embedding(c, c.inputs(WIRES), rotation="Y")
    qs.templates.strongly_entangling_layers(c, c.weights(LAYERS, WIRES, 3), imprimitive="cz")
    for wire in range(WIRES):
        c.expval(f"X{wire}")
        c.expval(f"Z{wire}")
    layer = qs.torch.QuantumLayer(c)
    return nn.Sequential(nn.Linear(64, WIRES), layer, nn.Linear(c.n_outputs, 10))


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    digits = load_digits()
    X = torch.tensor(digits.data / 16 - 0.3, dtype=torch.float32, device=device)
    labels = torch.tensor(digits.target, device=device)
    order = torch.randperm(len(X))
    test, train = order[:HELD_OUT], order[HELD_OUT:]

    model = build().to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for epoch in range(1, EPOCHS + 1):
        losses = []
        for rows in train[torch.randperm(len(train))].split(BATCH):
            loss = nn.functional.cross_entropy(model(X[rows]), labels[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        schedule.step()
        print(f"epoch {epoch}: loss {torch.stack(losses).mean():.4f}")

    with torch.no_grad():
        correct = model(X[test]).argmax(1) == labels[test]
    print(f"accuracy on {HELD_OUT} held-out digits: {correct.float().mean():.3f}")


if __name__ == "__main__":
    main()
