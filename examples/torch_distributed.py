"""Trains the moons classifier on several processes, each of which takes a share of every batch.

Usage: torchrun --standalone --nproc-per-node=2 torch_distributed.py

Each process takes a GPU if there is one for each, and otherwise the CPU. For several machines,
start it on each with torchrun's --nnodes and --rdzv-endpoint in place of --standalone.
"""

import os
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from torch import nn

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


def train(device: torch.device) -> None:
    rank, ranks = dist.get_rank(), dist.get_world_size()
    table = torch.from_numpy(np.loadtxt(DATA, np.float32, delimiter=",", skiprows=1)).to(device)
    model = nn.parallel.DistributedDataParallel(build().to(device))
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE)

    for epoch in range(1, EPOCHS + 1):
        total = torch.zeros((), device=device)
        for batch in table.split(BATCH):
            share = batch[rank::ranks]
            errors = (model(share[:, :2]) - share[:, 2]).abs().sum()
            optimizer.zero_grad()
            (errors * ranks / len(batch)).backward()  # the ranks' gradients are averaged
            optimizer.step()
            total += errors.detach()
        dist.all_reduce(total)
        if rank == 0:
            print(f"epoch {epoch}: loss {total / len(table):.6f}")


def main() -> None:
    device = torch.device("cpu")
    if torch.cuda.device_count() >= int(os.environ["LOCAL_WORLD_SIZE"]):
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    train(device)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
