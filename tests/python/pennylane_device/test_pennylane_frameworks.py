"""Checks that the device gains what the PyTorch and JAX front ends do: sharding and kept states."""

import re

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from jax.sharding import Mesh, NamedSharding

from pennylane_support import device, no_fallback, numbers
from qshard.torch import _kept
from reference import assert_close

pytest_plugins = ["jax_support"]
pytestmark = [no_fallback, pytest.mark.usefixtures("cpu")]


def layers(x, w):
    wires = range(x.shape[-1])
    qml.AngleEmbedding(x, wires)
    qml.StronglyEntanglingLayers(w, wires)
    return qml.expval(qml.Z(0) @ qml.Z(1))


def by_rows(x):
    return jax.device_put(x, NamedSharding(Mesh(jax.devices("cpu"), "rows"), jax.P("rows")))


def test_each_device_runs_its_own_rows():
    def gradient(dev):
        return jax.jit(jax.grad(lambda x, w: (qml.QNode(layers, dev)(x, w) ** 2).sum(), 1))

    x, w = numbers(8, 2), numbers(1, 2, 3)
    compiled = gradient(device(2)).lower(by_rows(x), w).compile()
    assert_close(compiled(by_rows(x), w), np.asarray(gradient(qml.device("default.qubit"))(x, w)))
    rows = re.findall(r'"qshard_run", operand_layout_constraints=\{f64\[(\d+),', compiled.as_text())
    assert rows == ["2", "2"]


@jax.enable_x64(False)  # the thread of JAX's callback would not see the fixture's setting
def test_shots_do_not_depend_on_the_sharding():
    @jax.jit
    def sample(key, x, w):
        return qml.QNode(layers, device(2, seed=key), shots=100)(x, w)

    key, x, w = jax.random.key(0), np.tile(numbers(2), (8, 1)), numbers(1, 2, 3)
    expected = sample(key, x, w).tolist()
    assert len(set(expected)) > 2, "the rows must not all draw the same shots"
    assert sample(key, by_rows(x), w).tolist() == expected


def test_a_wide_state_is_kept_for_the_backward_call():
    x, w, qnode = numbers(1, 13), numbers(9, 13, 3), qml.QNode(layers, device(13))
    gradient = jax.jit(jax.grad(lambda w: (qnode(x, w) ** 2).sum()))
    assert 'results = "yK"' in gradient.lower(w).as_text()

    weights, before = torch.tensor(w, requires_grad=True), _kept._totals.total()
    loss = qnode(torch.tensor(x), weights).square().sum()
    assert _kept._totals.total() - before >= 8 << 13
    loss.backward()
    assert_close(weights.grad.numpy(), np.asarray(gradient(w)))
