"""`compile` gives what a loop over rows gives on default.qubit."""

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from pennylane import numpy as pnp
from symbolic_cases import CASES, WORDS

from pennylane_support import (
    assert_same,
    device,
    in_each_framework,
    leaves,
    numbers,
    plain,
    random_unitary,
    value_and_gradients,
)
from qshard.pennylane import compile

SLOW = "compile cannot make one circuit"
pytestmark = pytest.mark.filterwarnings(f"error:{SLOW}")
X, W = numbers(3, 4), numbers(2, 4)


def node(function, wires=4, **options):
    return qml.QNode(function, qml.device("default.qubit", wires=wires), **options)


def stacked(rows):
    if isinstance(rows[0], dict):
        return {key: stacked([row[key] for row in rows]) for key in rows[0]}
    if isinstance(rows[0], tuple | list):
        return type(rows[0])(map(stacked, zip(*rows, strict=True)))
    return qml.math.stack(list(rows))


def looped(qnode):
    return lambda x, *rest: stacked([qnode(row, *rest) for row in x])


def check(qnode, framework="torch", x=X, w=W):
    """Compares values and gradients. The reference is not compiled, as that takes JAX seconds."""
    found = value_and_gradients(framework, compile(qnode, inputs=["x"]), (x, w))
    expected = value_and_gradients("torch", looped(qnode), (x, w))
    if framework == "torch":
        assert_same(found, expected)
    for a, b in zip(leaves(found), leaves(expected), strict=True):
        np.testing.assert_allclose(plain(a), plain(b), atol=1e-10, strict=True)


def layers(x, w):
    qml.AngleEmbedding(x, range(4), "Y")
    qml.BasicEntanglerLayers(w, range(4))


@in_each_framework
def test_values_and_gradients(framework):
    def circuit(x, w):
        layers(qml.math.tanh(x * w[0]), w)
        return qml.expval(qml.Z(0)), [qml.probs([2, 1]), qml.var(qml.X(3))]

    check(node(circuit), framework)


@pytest.mark.filterwarnings(f"ignore:{SLOW} of (DoubleExcitation[PM]|QuantumPhase)")
@pytest.mark.parametrize("name", CASES)
def test_each_operation(name):
    def circuit(x, w):
        values = iter(qml.math.concatenate([x * w[:4], w[4:]]))

        def take(*shape):
            parts = [next(values) for _ in range(int(np.prod(shape)))]
            return qml.math.stack(parts).reshape(shape) if shape else parts[0]

        for wire in range(4):
            qml.Rot(0.3, 0.5 + wire, 0.7, wire)
        CASES[name](take)
        return qml.probs()

    qnode, w = node(circuit), numbers(24)
    np.testing.assert_allclose(compile(qnode, "x")(X[:2], w), looped(qnode)(X[:2], w), atol=1e-10)


MEASUREMENTS = {
    "state": lambda x, w: qml.state(),
    "all wires": lambda x, w: qml.probs(),
    "list of one": lambda x, w: [qml.expval(qml.Y(1))],
    "density matrix": lambda x, w: (qml.density_matrix([2, 0]), qml.purity([1])),
    "basis": lambda x, w: qml.probs(op=qml.X(0) @ qml.Y(2)),
    "matrix": lambda x, w: qml.expval(qml.Hermitian(np.array([[1, 2j], [-2j, 0.5]]), 1)),
    "projector": lambda x, w: qml.expval(qml.Projector([0, 1], [0, 3])),
    "trained sum": lambda x, w: (qml.probs(0), qml.expval(qml.Hamiltonian(w[1, :3], WORDS))),
    "trained dot": lambda x, w: qml.expval(qml.dot(x[:3] * w[0, :3], WORDS)),
    "trained product": lambda x, w: qml.expval(w[0, 0] * qml.H(0) - qml.Z(1) * x[0] ** 2 + 2),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_each_measurement(name):
    check(node(lambda x, w: (layers(x, w), MEASUREMENTS[name](x, w))[1], wires=[4, 0, 1, 2, 3]))


def in_place(x, w):
    y = torch.zeros_like(x)
    y[:2] = w[0, 2:]
    y += x
    return y


T = torch.tensor(numbers(4, 4))
F = torch.nn.functional
TORCH_ARITHMETIC = [
    lambda x, w: torch.tanh(T @ x) + torch.sigmoid(x @ T) * x.sin() - T[0] / (2 + x.cos()),
    lambda x, w: (T[0, 0] - x) * T[1, 1] + T[2] ** 2 * x[0] + x[1] / T[3] + T[0].abs() ** x,
    lambda x, w: torch.stack([x[0].exp(), torch.atan(x[1]), x.sum(), torch.dot(x, w[0])]),
    lambda x, w: torch.cat([w.sum(dim=1), w.mean(0, keepdim=True)[0, :1], T[0, :1]], dim=0),
    lambda x, w: x / x.norm() + torch.linalg.norm(w, dim=0) + F.normalize(x, dim=0) + x.norm(p=1),
    lambda x, w: F.linear(x, torch.cat([w, w]), w[1]) + torch.einsum("ij,j->j", w, x),
    lambda x, w: x.view(2, 2).transpose(0, 1).flatten() + w.t().reshape(-1)[:4] * x.size(0),
    lambda x, w: x[:2].repeat(2) * x.std() + x[:2].repeat_interleave(2) * w.var(0),
    lambda x, w: x.unsqueeze(0).expand(2, -1).permute(1, 0)[:, 1].flip(0).cumsum(0).double(),
    lambda x, w: torch.relu(x) + x.abs() * w[0].clamp(-0.5, 0.5) + F.softmax(x, dim=-1) / x.max(),
    lambda x, w: torch.where(x > w[0], x, -w[1]) + torch.atan2(x, w[0]) + x % 0.7 * w[0].detach(),
    lambda x, w: sum(w.unbind()) + torch.cat(x.chunk(2)[::-1]) + torch.roll(x, 1).to(T),
    lambda x, w: qml.math.dot(T, x) + qml.math.stack([T[0, 0], *x[1:]]) + qml.math.matmul(x, T),
    lambda x, w: F.softplus(x) * F.silu(w[0]) + F.leaky_relu(x) + F.pad(x[:2], (1, 1), value=0.5),
    lambda x, w: x * torch.sign(x[0]) + torch.maximum(x[1], w[0, 0]) + x[2].clamp(0, 1).tanh(),
    in_place,
]


@pytest.mark.parametrize("function", TORCH_ARITHMETIC)
def test_arithmetic_of_torch(function):
    check(node(lambda x, w: (layers(function(x, w), w), qml.probs())[1]))


NUMPY_ARITHMETIC = [
    lambda x, w: pnp.sin(x)[0] * 2 * pnp.array([1.0, 2, 3, 4]) + pnp.arctan(pnp.dot(w, x))[1],
    lambda x, w: pnp.array([x[0], w[0, 1] * 2, x[1] * x[2], 0.3]) + pnp.linalg.norm(x),
    lambda x, w: pnp.abs(x) * pnp.maximum(x, w[0]) + pnp.clip(w[1], -1, 1) * pnp.sign(x),
    lambda x, w: x[:2].repeat(2) * x.std() + w.transpose(0, 1).mean(axis=0) + abs(x[0]) // 0.3,
]


@pytest.mark.parametrize("function", NUMPY_ARITHMETIC)
def test_arithmetic_of_numpy(function):
    qnode = node(lambda x, w: (layers(function(x, w), w), qml.probs())[1])
    np.testing.assert_allclose(compile(qnode, "x")(X, W), looped(qnode)(X, W), atol=1e-10)


@in_each_framework
def test_functions_that_no_angle_expresses(framework):
    def circuit(x, w):
        layers(qml.math.where(x > 0, abs(x * w[0]), x.max()) + abs(w[1]).sum(), w)
        return qml.probs()

    check(node(circuit), framework)


def test_a_shared_method_follows_the_kind_of_array():
    qnode = node(lambda x: (qml.AngleEmbedding(x[:2].repeat(2), range(4)), qml.probs())[1])
    fast = compile(qnode, "x")
    for x in (X, torch.tensor(X), X):
        np.testing.assert_allclose(fast(x), looped(qnode)(x), atol=1e-12)


UNIT = X / np.linalg.norm(X, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("prepare", "x"),
    [
        (lambda x: qml.AmplitudeEmbedding(x, [2, 0], normalize=True), X),
        (lambda x: qml.AmplitudeEmbedding(x, [0, 1, 3], pad_with=0.25), X),
        (lambda x: qml.AmplitudeEmbedding(x, [0, 1]), UNIT),
        (lambda x: qml.StatePrep(x, [0, 1]), X),
        (lambda x: qml.MottonenStatePreparation(x / torch.linalg.norm(x), [0, 1]), X),
        (lambda x: (qml.H(3), qml.AmplitudeEmbedding(x, [0, 1], normalize=True)), X),
    ],
)
@pytest.mark.parametrize("measure", [qml.state, lambda: qml.var(qml.Z(0) + qml.X(1))])
def test_amplitudes(prepare, x, measure):
    def circuit(x, w):
        prepare(x)
        qml.BasicEntanglerLayers(w, range(4))
        return measure()

    check(node(circuit), x=x)


def test_amplitudes_of_the_wrong_norm_are_refused():
    fast = compile(node(lambda x: (qml.AmplitudeEmbedding(x, [0, 1]), qml.probs())[1]), "x")
    with pytest.raises(ValueError, match="norm"):
        fast(X)


def jax_on_cpu(values):
    """On a GPU, a bad row gives NaN and no error."""
    return jax.device_put(np.array(values), jax.devices("cpu")[0])


@pytest.mark.parametrize("convert", [np.array, torch.tensor, jax_on_cpu, list])
def test_bits(convert):
    def circuit(x, w):
        qml.BasisEmbedding(x, range(4))
        qml.BasicEntanglerLayers(w, range(4))
        return qml.expval(qml.Z(3))

    bits, fast = [[0, 1, 1, 0], [1, 1, 1, 0]], compile(node(circuit), "x")
    np.testing.assert_allclose(fast(convert(bits), W), looped(node(circuit))(bits, W), atol=1e-6)
    for wrong in (2, 0.5):
        with pytest.raises(Exception, match=r"0.? (or|and) 1"):
            plain(fast(convert([[0, wrong, 1, 0]]), W))


@pytest.mark.parametrize("n_wires", [1, 3])
def test_the_bits_of_an_integer(n_wires):
    qnode = node(lambda x: (qml.BasisEmbedding(x, range(n_wires)), qml.probs())[1], n_wires)
    fast, size = compile(qnode, "x"), 2**n_wires
    np.testing.assert_allclose(fast(np.arange(size)), np.eye(size), atol=1e-12)
    for wrong in (size, -1, 0.5):
        with pytest.raises(ValueError, match="0 or 1"):
            fast([wrong])


def test_mid_circuit_measurements():
    def circuit(x, w):
        layers(x, w)
        m = qml.measure(0, reset=True)
        qml.cond(m, qml.RY, qml.RX)(x[0] * w[0, 0], 1)
        return qml.expval(m), qml.probs([0, 1])

    check(node(circuit, wires=None))


def test_transforms_that_rewrite_the_circuit():
    def circuit(x, w):
        layers(x, w)
        qml.SWAP([0, 1])
        return qml.expval(qml.Z(0))

    @qml.transform
    def doubled(tape):
        return [tape.copy(operations=tape.operations * 2)], lambda results: results[0]

    check(qml.transforms.undo_swaps(doubled(node(circuit))))


@qml.transform
def squared(tape):
    return [tape], lambda results: results[0] ** 2


def postselected(x, w):
    layers(x, w)
    qml.measure(0, postselect=1)
    return qml.probs([1])


def overlap(x, w):
    qml.AmplitudeEmbedding(w[0], [0, 1], normalize=True)
    qml.adjoint(qml.AmplitudeEmbedding(x, [0, 1], normalize=True))
    return qml.expval(qml.Projector([0, 0], [0, 1]))


@pytest.mark.filterwarnings("ignore:qshard.qubit cannot run")
@pytest.mark.parametrize(
    "qnode",
    [
        node(postselected, wires=None),
        node(overlap),
        qml.transforms.merge_rotations(
            node(lambda x, w: (layers(x, w), qml.RX(x[0], 0), qml.RX(x[1], 0), qml.probs())[3])
        ),
        squared(node(lambda x, w: (layers(x, w), qml.expval(qml.Z(0)))[1])),
        node(lambda x, w: (layers(x, w), qml.var(w[0, 0] * qml.Z(0)))[1]),
        node(lambda x, w: (qml.RX(w[0] * x[0], 0), qml.expval(qml.Z(0)), qml.probs(0))[1:]),
        node(lambda x, w: (layers(x, w), qml.SpecialUnitary(x[:3], 0), qml.probs(0))[2]),
    ],
)
def test_what_is_not_one_circuit_runs_row_by_row(qnode):
    with pytest.warns(UserWarning, match=SLOW):
        check(qnode)


def test_shots():
    def circuit(x):
        qml.RX(x, 0)
        return qml.sample(wires=0), qml.counts(wires=0)

    fast = compile(qml.set_shots(node(circuit), [3, 5]), "x")
    with pytest.warns(UserWarning, match=SLOW):
        (three, _), (five, counts) = fast(np.array([0, np.pi]))
    np.testing.assert_array_equal(three, [[[0]] * 3, [[1]] * 3])
    assert five.shape == (2, 5, 1)
    assert counts == [{"0": 5}, {"1": 5}]


def test_constant_tensors_and_matrices():
    def circuit(x, w):
        layers(x, w)
        qml.Rot(T[0, 0], x[0], 0.2, 1)
        qml.QubitUnitary(random_unitary(2), [1, 3])
        return qml.expval(qml.Hamiltonian(T[1, :3], WORDS))

    check(node(circuit))


def simple(x, w):
    layers(x, w)
    return qml.expval(qml.Z(1))


def test_transforms_of_jax_and_torch():
    def circuit(x, w):
        return simple(x * np.asarray(2 * jax.numpy.ones(4)) * torch.ones(4).double(), w)

    expected = looped(node(simple))(2 * X, W)
    found = jax.jit(jax.vmap(compile(node(circuit)), (0, None)))(X, W)
    np.testing.assert_allclose(found, expected, atol=1e-5)
    x, w = torch.tensor(X), torch.tensor(W)
    per_row = torch.func.vmap(torch.func.grad(compile(node(circuit)), 1), (0, None))(x, w)
    jacobian = torch.autograd.functional.jacobian(lambda w: looped(node(simple))(2 * x, w), w)
    np.testing.assert_allclose(per_row, jacobian, atol=1e-10)


@pytest.mark.parametrize(
    ("x", "w", "dtype"),
    [
        (X, W.astype("f4"), np.float64),
        (X.astype("f4"), W.astype("f4"), np.float32),
        (torch.tensor(X).float(), torch.tensor(W).float(), torch.float32),
        (torch.tensor(X).float(), torch.tensor(W), torch.float64),
        (X, torch.tensor(W).float(), torch.float64),
        (X[:0], W, np.float64),
    ],
)
def test_precision(x, w, dtype):
    found = compile(node(simple), "x")(x, w)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, looped(node(simple))(X, W)[: len(x)], atol=1e-5)


def test_options_come_from_the_call_or_the_device():
    qnode = qml.QNode(simple, device(4, c_dtype=np.complex64, devices="cpu"))
    fast = compile(qnode, "x")
    assert fast(X, W).dtype == np.float32
    assert [(shard.device, shard.rows) for shard in fast.report()] == [("cpu", 3)]
    with pytest.raises(Exception, match="nonsense"):
        compile(qnode, "x", devices="nonsense")(X, W)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_tensors_on_cuda():
    def circuit(x, w):
        layers(abs(x) * T[0].to(x.device), w)
        return qml.expval(qml.Hamiltonian(w[1, :3], WORDS))

    fast = compile(node(circuit), "x")
    found = value_and_gradients("torch", lambda x, w: fast(x.cuda(), w.cuda()), (X, W))
    assert found[0].is_cuda
    expected = value_and_gradients("torch", looped(node(circuit)), (X, W))
    assert_same((found[0].cpu(), found[1]), expected)
