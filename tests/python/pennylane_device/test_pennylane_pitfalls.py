"""Programs that default.qubit gets wrong under a framework, checked against its NumPy values."""

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from pennylane.exceptions import DeviceError

from pennylane_support import (
    device,
    each_way_to_decompose,  # noqa: F401 (a fixture)
    in_each_framework,
    leaves,
    mix,
    no_fallback,
    numbers,
    plain,
    value_and_gradients,
)
from reference import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:qshard.qubit cannot run")

MATRIX = np.array([[1.0, 0.4], [0.4, -0.7]])
BATCH = np.array([[0.6, 0.8], [0.8, 0.6], [0.28, 0.96]])


def assert_matches_differences(program, framework, **options):
    """For a program of one number. The stencil's error is of the order of step**4."""
    reference, step = qml.QNode(program, qml.device("default.qubit"), diff_method=None), 1e-3
    stencil = {-2: 1, -1: -8, 1: 8, 2: -1}
    slope = sum(k * mix(reference(0.7 + i * step)) for i, k in stencil.items()) / (12 * step)
    ours = qml.QNode(program, device(), **options)
    values, (gradient,) = value_and_gradients(framework, ours, [0.7])
    for found, expected in zip(leaves(values), leaves(reference(0.7)), strict=True):
        assert_close(plain(found), expected, 1e-10)
    assert_close(plain(gradient), slope, 1e-8)


def ising():
    return qml.dot([1.0, 0.6, 0.6], [qml.Z(0) @ qml.Z(1), qml.X(0), qml.X(1)])


@pytest.mark.usefixtures("each_way_to_decompose")
@pytest.mark.parametrize(
    "gate",
    [
        lambda t: qml.evolve(ising(), t),
        lambda t: qml.evolve(ising(), t * np.array([1.0, 2.0, -0.5])),
        lambda t: qml.exp(ising(), -1j * t),
        lambda t: qml.exp(ising(), 0.2 * t),
        lambda t: qml.exp(qml.dot([0.5j, -0.5j], [qml.X(0) @ qml.Y(1), qml.Z(0)]), t),
        lambda t: qml.ctrl(qml.adjoint(qml.evolve(ising(), t)), 2),
        lambda t: qml.exp(1j * qml.X(0), t),
        lambda t: qml.exp(-1j * (qml.Z(0) @ qml.Z(1)), t),
        lambda t: qml.exp(1j * (qml.X(0) + qml.Y(1)), t),
        lambda t: qml.exp(qml.RZ(np.pi, 0), t),
    ],
)
def test_an_exponential_of_shared_wires_or_imaginary_terms_under_autograd(gate):
    def program(t):
        qml.BasicEntanglerLayers(numbers(1, 3), range(3))
        gate(t)
        return qml.state()

    assert_matches_differences(program, "autograd")


def test_such_an_exponential_takes_parameter_shift():
    def program(t):
        qml.RY(0.4, 0)
        qml.evolve(qml.Z(0) @ qml.Z(1) + qml.X(0), t)
        return qml.expval(qml.Z(0))

    assert_matches_differences(program, "autograd", diff_method="parameter-shift")


def test_such_an_exponential_follows_a_mid_circuit_outcome():
    def program(t):
        qml.BasicEntanglerLayers(numbers(1, 4), range(4))
        qml.measure(3, postselect=1)
        qml.cond(qml.measure(2), qml.evolve)(ising(), t)
        return qml.expval(qml.Z(0))

    assert_matches_differences(program, "autograd")


TRAINED = {
    "matrix": lambda k: qml.Hermitian(MATRIX[0, 1] + k * qml.math.convert_like(MATRIX, k), 0),
    "scaled": lambda k: 2.0 * TRAINED["matrix"](k),
    "product": lambda k: TRAINED["matrix"](k) @ qml.Y(1),
    "sum": lambda k: qml.s_prod(k, qml.H(0)) + qml.Z(0) @ qml.X(1),
    "words": lambda k: qml.s_prod(k, qml.Z(0)) + qml.X(0),
    "apart": lambda k: qml.s_prod(k, qml.H(0)) + qml.X(1),
    "coefficient": lambda k: qml.s_prod(k, qml.H(0) + qml.Z(0)),
    "power": lambda k: qml.pow(qml.s_prod(k, qml.Z(0)) + qml.X(1), 2),
    "exponential": lambda k: qml.exp(qml.X(0) + qml.Z(0) @ qml.Z(1), k),
    "projector": lambda k: qml.Projector(qml.math.stack([qml.math.cos(k), qml.math.sin(k)]), [0]),
}


@in_each_framework
@pytest.mark.parametrize("name", TRAINED)
@pytest.mark.parametrize("is_handed_over", [False, True])
def test_a_trainable_observable_has_a_gradient(framework, name, is_handed_over):
    def program(k):
        qml.BasicEntanglerLayers(numbers(1, 2), range(2))
        qml.RY(k * qml.math.convert_like(np.array([1.0, 2.0]), k), 0)
        if is_handed_over:
            qml.exp(qml.X(1), 0.3 + 0.1j)
        return qml.expval(TRAINED[name](k)), qml.var(TRAINED[name](k))

    assert_matches_differences(program, framework)


@pytest.mark.parametrize("is_handed_over", [False, True])
def test_a_sum_of_products_that_are_not_hermitian_alone(is_handed_over):
    def program(t):
        qml.RY(t, 0)
        if is_handed_over:
            qml.exp(qml.Z(1), t - t.detach())
        return qml.expval(a @ x + x @ a)

    a, x = qml.Hermitian(MATRIX, 0), qml.X(0)
    flip, state = x.matrix(), np.array([np.cos(0.2), np.sin(0.2)])
    found = qml.QNode(program, device())(torch.tensor(0.4, dtype=torch.float64, requires_grad=True))
    assert_close(plain(found), state @ (MATRIX @ flip + flip @ MATRIX) @ state, 1e-10)


@in_each_framework
def test_a_trainable_coefficient_survives_postselection(framework):
    def program(k):
        qml.RY(k, 0)
        qml.H(1)
        qml.measure(1, postselect=0)
        return qml.expval(qml.s_prod(k, qml.Projector([0], 0)) + qml.Z(0))

    assert_matches_differences(program, framework)


@no_fallback
@pytest.mark.usefixtures("each_way_to_decompose")
@pytest.mark.parametrize("wires", [2, None])
@pytest.mark.parametrize("before", [lambda: None, lambda: qml.Z(0)], ids=["first", "later"])
def test_a_batch_of_starts_under_autograd(before, wires):
    def program(v):
        before()
        qml.AmplitudeEmbedding(v, 1, normalize=True)
        qml.Z(0)
        return qml.probs()

    f, doubled = qml.QNode(program, device(wires)), qml.numpy.array(2 * BATCH)
    assert_close(f(doubled)[:, :2], BATCH**2, 1e-10)
    slope = qml.grad(lambda v: f(v)[:, 1].sum())(doubled)
    a, b = BATCH.T
    assert_close(slope, np.stack([-a * b * b, a * a * b], 1), 1e-10)


@pytest.mark.parametrize("wires", [2, None])
@pytest.mark.parametrize(
    "prepare",
    [
        lambda v: qml.MottonenStatePreparation(v, 0),
        lambda v: (qml.H(0), qml.StatePrep(v, 0)),
        lambda v: qml.ctrl(qml.StatePrep(v, 0), 1),
        lambda v: (qml.exp(qml.X(1), 0.3), qml.StatePrep(v, 0)),
    ],
)
def test_a_decomposed_batch_of_amplitudes_under_autograd(prepare, wires):
    def program(v):
        prepare(v)
        return qml.probs()

    f, batch = qml.QNode(program, device(wires)), qml.numpy.array(BATCH)
    expected = qml.QNode(program, qml.device("default.qubit", wires=wires))
    assert_close(f(batch), np.stack([expected(row) for row in BATCH]), 1e-10)
    step = 1e-6 * BATCH[:, ::-1] * [1, -1]
    slope = (qml.grad(lambda v: mix(f(v)))(batch) * step).sum()
    assert_close(slope / 1e-6, (mix(f(BATCH + step)) - mix(f(BATCH - step))) / 2e-6, 1e-7)


def test_the_exponential_of_a_pauli_word_takes_an_integer():
    f = qml.QNode(lambda: qml.expval(qml.exp(qml.X(0) @ qml.Z(1), 2)), device())
    assert_close(f(), np.cosh(2), 1e-10)


@pytest.mark.filterwarnings("ignore:scatter inputs have incompatible types")
def test_a_projector_on_traced_bits_needs_no_matrix():
    @qml.qnode(device())
    def f(x, bits):
        qml.AngleEmbedding(x, range(8))
        return qml.expval(qml.Projector(bits, range(8)))

    x, bits = np.linspace(1, 2, 8), np.arange(8) % 2
    assert "256x256" not in jax.jit(f).lower(x, bits).as_text()
    expected = np.prod(np.where(bits, np.sin(x / 2), np.cos(x / 2)) ** 2)
    assert_close(plain(jax.jit(f)(x, bits)) / expected, 1, 1e-5)


REFUSED = {
    "coefficient of shape": lambda t: qml.expval(qml.s_prod(t[0], qml.Z(0)) + qml.X(0)),
    "coefficient is an integer": lambda t: qml.expval(qml.exp(0.5 * qml.X(0), 1) + qml.Z(1)),
    "ProbabilityMP of an observable with trainable": lambda t: qml.probs(op=qml.Hermitian(t, 0)),
    "trainable observable Hermitian": lambda t: qml.expval(qml.pow(qml.Hermitian(t, 0), 0.5)),
    "BlockEncode": lambda t: (qml.BlockEncode(t / 4, [0, 1]), qml.expval(qml.Z(0)))[1],
    "after postselection": lambda t: (
        qml.measure(1, postselect=0),
        qml.exp(qml.X(1), 0.3),  # This sends the circuit to default.qubit.
        qml.var(qml.Hermitian(t, 0)),
    )[-1],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_would_be_wrong_is_refused(cause):
    with pytest.raises(DeviceError, match=cause):
        qml.QNode(REFUSED[cause], device())(torch.tensor(MATRIX, requires_grad=True))


def test_an_exponential_of_trainable_terms_is_refused_under_autograd():
    def program(t):
        qml.evolve(qml.s_prod(t, qml.X(0)) + qml.Z(0), t)
        return qml.expval(qml.Z(0))

    with pytest.raises(DeviceError, match="is constant, and Hermitian"):
        qml.grad(qml.QNode(program, device()))(qml.numpy.array(0.7))
