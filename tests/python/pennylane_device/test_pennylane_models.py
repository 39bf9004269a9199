"""Models of the kinds that PennyLane's demos train, and the example."""

import runpy

import jax
import networkx
import numpy as np
import pennylane as qml
import pytest
import torch

from manual import code_and_output
from models import MOONS_LOSSES, ROOT
from pennylane_support import assert_same, compare, device, no_fallback, numbers
from reference import assert_close
from torch_support import needs_gpu

pytestmark = no_fallback


def variational_classifier(x, w):
    qml.AmplitudeEmbedding(x, range(3), pad_with=0.0)
    qml.StronglyEntanglingLayers(w, range(3))
    return qml.expval(qml.Z(0))


def reuploading_classifier(x, w):
    for layer in w:
        qml.Rot(x[:, 0], x[:, 1], 0.0, 0)
        qml.Rot(*layer, 0)
    return qml.expval(qml.Hermitian(np.full((2, 2), 0.5), 0))


def kernel(a, b, w):
    def embed(x):
        qml.IQPEmbedding(x, range(3))
        qml.BasicEntanglerLayers(w, range(3))

    embed(a)
    qml.adjoint(embed)(b)
    return qml.probs(range(3))


def qcnn(x, w, last):
    qml.AngleEmbedding(x, range(4), "Y")
    for a, b in (0, 1), (2, 3), (1, 2):
        qml.U3(*w[:3], a)
        qml.IsingXX(w[3], [a, b])
        qml.IsingZZ(w[4], [a, b])
    for kept, pooled in (0, 1), (2, 3):
        qml.cond(qml.measure(pooled), qml.U3)(*w[2:], kept)
    qml.ArbitraryUnitary(last, [0, 2])
    return qml.probs(0)


HYDROGEN = qml.Hamiltonian(
    [-0.1, 0.17, -0.22, 0.12, 0.045, -0.045],
    [qml.pauli.string_to_pauli_word(w) for w in ("IIII", "ZIII", "IIZI", "ZIZI", "YXXY", "XXYY")],
)
COST, MIXER = qml.qaoa.maxcut(networkx.cycle_graph(4))


def vqe(t):
    qml.AllSinglesDoubles(t, range(4), np.array([1, 1, 0, 0]), [[0, 2], [1, 3]], [[0, 1, 2, 3]])
    return qml.expval(HYDROGEN)


def qaoa(t):
    for wire in range(4):
        qml.H(wire)
    for gamma, alpha in t:
        qml.qaoa.cost_layer(gamma, COST)
        qml.qaoa.mixer_layer(alpha, MIXER)
    return qml.expval(COST)


MODELS = {
    variational_classifier: [(4, 5), (2, 3, 3)],
    reuploading_classifier: [(4, 2), (3, 3)],
    kernel: [(4, 3), (3,), (1, 3)],
    qcnn: [(3, 4), (5,), (15,)],
    vqe: [(3,)],
    qaoa: [(2, 2)],
}


@pytest.mark.parametrize("framework", ["autograd", "torch", "jax", "jit"])
@pytest.mark.parametrize("model", MODELS)
def test_a_model(model, framework):
    arguments = [numbers(*shape, seed=i) for i, shape in enumerate(MODELS[model])]
    compare(model, *arguments, framework=framework)


@pytest.mark.parametrize("framework", ["autograd", "torch", "jit"])
@pytest.mark.parametrize("method", ["backprop", "adjoint", "parameter-shift"])
def test_each_method_of_differentiation_on_a_batch(framework, method):
    def program(w):
        qml.AngleEmbedding(numbers(5, 2), [0, 1])
        qml.StronglyEntanglingLayers(w, [0, 1])
        return qml.expval(qml.Z(0) @ qml.X(1)), qml.probs(1)

    compare(program, numbers(1, 2, 3), framework=framework, diff_method=method)


def test_adjoint_with_a_device_vjp():
    compare(vqe, numbers(3), framework="torch", diff_method="adjoint", device_vjp=True)


@pytest.mark.parametrize("over", [(0, None), (None, 0), (0, 0)], ids=str)
def test_jax_maps_over_rows_and_weights_in_one_call(over):
    dev = device()
    f, peer = (qml.QNode(variational_classifier, d) for d in (dev, qml.device("default.qubit")))
    x, w = numbers(6, 5), numbers(6, 2, 3, 3)
    arguments = [a[0] if axis is None else a for a, axis in zip((x, w), over, strict=True)]
    with jax.enable_x64():
        found = jax.jit(jax.vmap(jax.value_and_grad(f, 1), over))(*arguments)
    assert sum(shard.rows for shard in jax.block_until_ready(found) and dev.report()) == 6
    for i in range(6):
        row, weights = (
            a if axis is None else a[i] for a, axis in zip(arguments, over, strict=True)
        )
        expected = peer(row, weights), qml.grad(peer, argnums=1)(row, weights)
        assert_same((np.asarray(found[0][i]), np.asarray(found[1][i])), expected)


@pytest.mark.parametrize("place", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_a_torch_layer(place):
    def program(inputs, w):
        qml.AngleEmbedding(inputs, range(3))
        qml.BasicEntanglerLayers(w, range(3))
        return [qml.expval(qml.Z(wire)) for wire in range(3)]

    def step(dev, place):
        torch.manual_seed(0)
        layer = qml.qnn.TorchLayer(qml.QNode(program, dev), {"w": (2, 3)}).to(place)
        x = torch.tensor(numbers(2, 4, 3), dtype=torch.float32, device=place, requires_grad=True)
        y = layer(x)
        assert (y.dtype, y.device) == (x.dtype, x.device)
        return y, *torch.autograd.grad(y.square().sum(), (x, layer.w))

    dev = device(3)
    assert_same(step(dev, place), step(qml.device("default.qubit"), "cpu"), 1e-5)
    assert [(shard.device[:3], shard.rows) for shard in dev.report()] == [(place[:3], 8)]


@pytest.mark.parametrize("gpus", [None, pytest.param([0, 0], marks=needs_gpu, id="cuda")])
def test_the_example_reaches_the_reference_losses(gpus):
    train = runpy.run_path(str(ROOT / "examples" / "pennylane_moons.py"))["train"]
    assert_close(train(gpus=gpus), MOONS_LOSSES, 1e-5)


def test_the_manual_runs_and_prints_what_it_shows(capsys):
    code, shown = code_and_output("pennylane.md")
    exec(code, {})
    assert capsys.readouterr().out == shown
