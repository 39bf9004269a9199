"""Helpers for the tests of qshard.torch. A test that needs a GPU has "cuda" in its name."""

import os
import sys

import numpy as np
import pytest
import torch

import qshard as qs
import reference
from models import MOONS_WEIGHTS, ROOT, cosine_circuit, moons_circuit, moons_data
from processes import run

SIX_PLACES = 1e-6

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def assert_close(found, expected, tolerance=1e-11):
    def plain(value):
        return value.numpy(force=True) if isinstance(value, torch.Tensor) else value

    reference.assert_close(plain(found), plain(expected), tolerance)


def tensor(values, device="cpu", dtype=torch.float64):
    """A leaf that needs its gradient."""
    return torch.tensor(np.asarray(values), dtype=dtype, device=device, requires_grad=True)


def random(*shape, device="cpu", dtype=torch.float64, seed=0):
    return tensor(np.random.default_rng([seed, *shape]).uniform(-1, 1, shape), device, dtype)


def layer_with(circuit, weights, device="cpu", dtype=torch.float64, **options):
    layer = qs.torch.QuantumLayer(circuit, **options).to(device, dtype)
    layer.load_state_dict({"weight": tensor(weights)})
    return layer


def cosine_layer(device="cpu"):
    """The layer's output is cos(x + 0.3)."""
    return layer_with(cosine_circuit(), [0.3], device)


def mixed_circuit(state=False):
    """The circuit has 2 inputs and 3 weights, and `mixed_formula` says what it gives."""
    c = qs.Circuit(2)
    x, w = c.inputs(2), c.weights(3)
    c.ry(x[0] * w[0] + w[1], 0)
    c.rx(x[1] + 2 * w[2], 1)
    c.cx(0, 1)
    if state:
        c.state()
    else:
        for observable in "Z0", "Z1", "X0 X1", "Y1":
            c.expval(observable)
    return c


def mixed_formula(x, w, state=False):
    a, b = x[..., 0] * w[..., 0] + w[..., 1], x[..., 1] + 2 * w[..., 2]
    if state:
        c, s, stay, flip = (a / 2).cos(), (a / 2).sin(), (b / 2).cos(), -1j * (b / 2).sin()
        return torch.stack([c * stay, c * flip, s * flip, s * stay], -1)
    return torch.stack([a.cos(), a.cos() * b.cos(), a.sin(), -a.cos() * b.sin()], -1)


def step(f, x, w):
    """The outputs, and both gradients for a cotangent whose entries all differ."""
    y = f(x, w)
    cotangent = torch.arange(1, y.numel() + 1, dtype=torch.float64, device=y.device).sin()
    cotangent = torch.complex(cotangent, cotangent**2) if y.is_complex() else cotangent
    return y.detach(), *torch.autograd.grad(y, (x, w), cotangent.reshape(y.shape).to(y.dtype))


def assert_all_close(found, expected, tolerance=1e-11):
    for one, other in zip(found, expected, strict=True):
        assert (one.device, one.dtype) == (other.device, other.dtype)
        assert_close(one, other, tolerance)


def moons_model(device, dtype):
    head = torch.nn.Linear(2, 1, device=device, dtype=dtype)
    head.load_state_dict({"weight": tensor([[0.5, -0.3]]), "bias": tensor([0.1])})
    return torch.nn.Sequential(layer_with(moons_circuit(), MOONS_WEIGHTS, device, dtype), head)


def moons_losses(model):
    """Trains the model, and gives each epoch's mean loss."""
    like = next(model.parameters())
    X, labels = (torch.from_numpy(array).to(like) for array in moons_data())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    losses = []
    for _ in range(6):
        for rows, wanted in zip(X.split(200), labels.split(200), strict=True):
            loss = (model(rows)[:, 0] - wanted).abs().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    return np.reshape(losses, (6, -1)).mean(1)


def torchrun(script, *arguments):
    """Runs two ranks that talk over loopback, and gives what they print."""
    path = os.pathsep.join([str(ROOT / "tests" / "python"), os.getenv("PYTHONPATH", "")])
    env = os.environ | {"PYTHONPATH": path, "GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    rendezvous = "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"
    launcher = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *rendezvous
    return run(*launcher, script, *arguments, env=env)
