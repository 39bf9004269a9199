"""Higher derivatives, forward mode and metric tensors of QNodes, against default.qubit's."""

import functools

import autograd
import jax
import numpy as np
import pennylane as qml
import pytest
import scipy.sparse
import torch
from pennylane import numpy as pnp
from torch.autograd import forward_ad

import qshard
from models import CURVED_HESSIAN, CURVED_WEIGHTS, WAVE_CURVATURES, WAVE_ROWS
from pennylane_support import device, mix, no_fallback, numbers, plain, random_unitary
from reference import assert_close

pytestmark = no_fallback

MATRIX = random_unitary(3) + random_unitary(3).conj().T
WORDS = ["XIZ", "YYI", "ZZZ", "IXY", "ZIX", "IIY"]
SUM = qml.dot(numbers(6).tolist(), [qml.pauli.string_to_pauli_word(word) for word in WORDS])


def gates(v):
    qml.RY(v[0] * v[1], 0)
    qml.Rot(v[1], 0.3, v[2], 1)
    qml.CRX(v[2] ** 2, [0, 2])
    qml.IsingXY(v[0], [1, 2])
    qml.SingleExcitation(v[1], [0, 1])
    qml.ctrl(qml.adjoint(qml.PhaseShift(v[2], 2)), 1, 0)


def embedded(v):
    qml.StatePrep(v[np.array([0, 1, 2, 0])] ** 2, [0, 1])  # its norm counts too
    gates(v)
    return qml.expval(qml.X(0) @ qml.Y(2)), qml.probs(1)


def matrices(v):
    gates(v)
    turn = qml.RX.compute_matrix(v[0]) @ qml.RZ.compute_matrix(v[1] * v[2])
    qml.adjoint(qml.QubitUnitary(turn, 1))
    qml.QubitUnitary(random_unitary(2), [2, 0])
    return qml.expval(qml.Z(0)), qml.probs(1)


def measuring(*measurements):
    return lambda v: (gates(v), [measure(v) for measure in measurements])[1]


def measured_midway(v):
    gates(v)
    qml.cond(qml.measure(0), qml.RY)(v[0], 1)
    return qml.expval(qml.Z(1))


def sparse(v):
    return qml.expval(qml.SparseHamiltonian(scipy.sparse.csr_matrix(MATRIX), [2, 0, 1]))


def dense(v):
    return qml.expval(qml.Hermitian(MATRIX, [2, 0, 1]))


PROGRAMS = {
    "words": measuring(
        lambda v: qml.expval(SUM), lambda v: qml.var(qml.X(1)), lambda v: qml.probs([2, 0])
    ),
    "coefficient": measuring(lambda v: qml.expval(qml.Z(0) * v[0] + qml.X(1) * v[1] ** 2)),
    "state": measuring(lambda v: qml.state()),
    "from the state": measuring(
        lambda v: qml.purity([0]), lambda v: qml.expval(SUM), lambda v: qml.var(SUM), dense
    ),
    "sparse": measuring(sparse),
    "embedding": embedded,
    "matrices": matrices,
    "mid-circuit": measured_midway,
}
AT, ALONG = numbers(3), numbers(3, seed=1)


def in_autograd(f):
    """The gradients of the first and the second derivative along a line, in reverse mode."""
    first = lambda v: pnp.sum(autograd.grad(f)(v) * ALONG)  # noqa: E731
    second = lambda v: pnp.sum(autograd.grad(first)(v) * ALONG)  # noqa: E731
    return [autograd.grad(g)(pnp.array(AT)) for g in (first, second)]


def in_torch(f):
    v = torch.tensor(AT, requires_grad=True)
    gradients = [torch.autograd.grad(f(v), v, create_graph=True)[0]]
    for _ in range(2):
        gradients += torch.autograd.grad(gradients[-1] @ torch.tensor(ALONG), v, create_graph=True)
    return gradients[1:]


def in_torch_func(f):
    def along(g):
        return lambda v: torch.func.jvp(g, (v,), (torch.tensor(ALONG),))[1]

    return [torch.func.grad(g)(torch.tensor(AT)) for g in (along(f), along(along(f)))]


def in_jax(f):
    def along(g):
        return lambda v: jax.jvp(g, (v,), (ALONG,))[1]

    with jax.enable_x64():
        return jax.jit(lambda v: jax.jvp(jax.grad(along(f)), (v,), (ALONG,)))(AT)


def loss_of(qnode):
    return lambda v: mix(qnode(v)) ** 2


@functools.cache
def expected(name):
    program = measuring(dense) if name == "sparse" else PROGRAMS[name]
    return in_torch(loss_of(qml.QNode(program, qml.device("default.qubit"))))


def assert_right(name, found):
    for one, other in zip(found, map(plain, expected(name)), strict=True):
        assert_close(plain(one), other, 1e-9 * abs(other).max())


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(
    "framework", [in_autograd, in_torch, in_torch_func], ids=lambda f: f.__name__
)
def test_the_third_order(framework, name):
    assert_right(name, framework(loss_of(qml.QNode(PROGRAMS[name], device()))))


@pytest.mark.parametrize("name", ["words", "sparse"])
def test_the_third_order_in_jax(name):
    assert_right(name, in_jax(loss_of(qml.QNode(PROGRAMS[name], device(), max_diff=3))))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("framework", [in_autograd, in_torch, in_jax], ids=lambda f: f.__name__)
def test_the_third_order_of_a_compiled_qnode(framework):
    qnode = qml.QNode(PROGRAMS["coefficient"], device(), max_diff=2)
    assert_right("coefficient", framework(loss_of(qshard.pennylane.compile(qnode))))


@pytest.mark.parametrize("name", ["words", "state", "from the state", "sparse"])
def test_forward_mode(name):
    f, v = loss_of(qml.QNode(PROGRAMS[name], device())), pnp.array(AT)
    slope = autograd.grad(f)(v) @ ALONG
    assert_close(autograd.make_jvp(f)(v)(ALONG)[1], slope)
    with forward_ad.dual_level(), torch.no_grad():
        dual = f(forward_ad.make_dual(torch.tensor(AT), torch.tensor(ALONG)))
        assert_close(plain(forward_ad.unpack_dual(dual).tangent), slope)
    curvature = autograd.make_jvp(autograd.grad(f))(v)(ALONG)[1]
    assert_close(curvature, plain(expected(name)[0]), 1e-9)


def test_the_hessian_of_a_loss_that_is_not_linear():
    @qml.qnode(device())
    def circuit(w):
        qml.RY(w[0], 0)
        qml.CRX(w[1], [0, 1])
        return qml.expval(qml.Z(0)), qml.expval(qml.Z(1))

    def loss(w):
        z0, z1 = circuit(w)
        return 2 * z0 + z1**2

    assert_close(qml.jacobian(qml.grad(loss))(pnp.array(CURVED_WEIGHTS)), CURVED_HESSIAN, 1e-6)
    in_batches = torch.autograd.functional.hessian(
        loss, torch.tensor(CURVED_WEIGHTS), vectorize=True
    )
    assert_close(plain(in_batches), CURVED_HESSIAN, 1e-6)


def wave(inputs, w):
    qml.H(0)
    qml.RZ(inputs[..., 0], 0)
    qml.RZ(w, 0)
    return qml.expval(qml.X(0))


@pytest.mark.parametrize(
    "kind", [qml.qnn.TorchLayer, qshard.pennylane.TorchLayer], ids=["qml", "qshard"]
)
@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_a_layer_trains_on_its_second_derivatives(kind, place):
    if place == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    layer = kind(qml.QNode(wave, device()), {"w": ()}, {"w": torch.tensor(0.7)}).to(place)
    x = torch.tensor(WAVE_ROWS, device=place, requires_grad=True)
    (u_x,) = torch.autograd.grad(layer(x).sum(), x, create_graph=True)
    (u_xx,) = torch.autograd.grad(u_x.sum(), x, create_graph=True)
    u_xx.square().sum().backward()
    assert_close(plain(u_xx), WAVE_CURVATURES, 1e-5)
    assert_close(plain(layer.w.grad), -0.778318, 1e-5)


def test_autograd_trains_a_batch_on_its_second_derivatives():
    def loss(w):
        u = lambda x: qml.QNode(wave, device())(x, w)  # noqa: E731
        u_xx = autograd.elementwise_grad(autograd.elementwise_grad(u))(pnp.array(WAVE_ROWS))
        return pnp.sum(u_xx**2)

    assert_close(qml.grad(loss)(pnp.array(0.7)), -0.778318, 1e-6)


def ansatz(w):
    qml.RX(0.4, 0)
    qml.RY(w[0], 0)
    qml.CNOT([0, 1])
    qml.adjoint(qml.RX(w[1], 0))
    qml.RY(w[2], 1)
    return qml.expval(qml.Z(0) @ qml.X(1))


@pytest.mark.parametrize(
    "metric_of",
    [
        qml.metric_tensor,
        qml.adjoint_metric_tensor,
        lambda qnode: lambda w: qml.gradients.quantum_fisher(qnode)(w) / 4,
    ],
    ids=["metric_tensor", "adjoint_metric_tensor", "quantum_fisher"],
)
@pytest.mark.parametrize(
    "array",
    [pnp.array, functools.partial(torch.tensor, dtype=torch.float64, requires_grad=True)],
    ids=["autograd", "torch"],
)
def test_the_metric_tensor(metric_of, array):
    metric = [[0.212088, 0, 0], [0, 0.25, 0.097355], [0, 0.097355, 0.25]]
    assert_close(
        plain(metric_of(qml.QNode(ansatz, device()))(array([0.9, 0.5, 1.3]))), metric, 1e-6
    )


@pytest.mark.parametrize("approx", ["block-diag", None])
def test_natural_gradient_descent(approx):
    def descend(dev):
        optimizer, w = qml.QNGOptimizer(0.1, approx=approx, lam=0.01), pnp.array([0.9, 0.5, 1.3])
        for _ in range(3):
            w = optimizer.step(qml.QNode(ansatz, dev), w)
        return w

    assert_close(descend(device(3)), descend(qml.device("default.qubit", wires=3)))


def test_a_second_derivative_through_noise_is_right_or_refused():
    def noisy(v, strength):
        gates(v)
        qml.AmplitudeDamping(strength, 0)
        qml.CRY(v[0], [0, 1])
        return qml.expval(qml.X(1)), qml.probs(0)

    ours, theirs = (
        qml.QNode(noisy, dev) for dev in (device(), qml.device("default.mixed", wires=3))
    )
    # Under PyTorch, default.mixed itself is right to only nine digits.
    found = in_torch(loss_of(functools.partial(ours, strength=0.2)))
    known = in_autograd(loss_of(functools.partial(theirs, strength=0.2)))
    for one, other in zip(found, known, strict=True):
        assert_close(plain(one), plain(other), 1e-9)
    with pytest.raises(ValueError, match="amplitude_damping"):
        in_torch(lambda v: mix(ours(v, v[0].sigmoid())))


def test_forward_mode_is_refused_where_no_derivative_exists():
    @qml.qnode(device())
    def circuit(a):
        qml.FABLE(a, range(3))
        return qml.expval(qml.Z(0))

    a = torch.tensor([[1.0, 0.2], [0.3, 0.4]], dtype=torch.float64)
    with (
        forward_ad.dual_level(),
        torch.no_grad(),
        pytest.raises(qml.exceptions.DeviceError, match="no derivative"),
    ):
        circuit(forward_ad.make_dual(a, torch.ones_like(a)))
