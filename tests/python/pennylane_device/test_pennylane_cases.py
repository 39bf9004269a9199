"""Small programs that other simulators have got wrong, checked against closed-form answers."""

import io
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from numpy import pi

from pennylane_support import device, no_fallback, plain
from reference import assert_close
from torch_support import SIX_PLACES, needs_gpu, on_each_device, tensor

pytestmark = no_fallback

ROWS = np.array([[0, pi / 3], [pi / 3, pi], [pi, pi / 2]])
OUTPUTS = np.array([[1, 0.5], [0.5, -0.5], [-1, 0]])


def close(found, expected):
    assert_close(plain(found), expected, SIX_PLACES)


def pair(container):
    @qml.qnode(device())
    def program(x):
        qml.RY(x[:, 0], 0)
        qml.RY(x[:, 1], 1)
        qml.CNOT([0, 1])
        return container([qml.expval(qml.Z(0)), qml.expval(qml.Z(1))])

    return program


def turns(*angles):
    for angle in angles:
        qml.RY(angle, 0)
    return qml.expval(qml.Z(0))


@pytest.mark.parametrize("container", [tuple, list])
@pytest.mark.parametrize("rows", [slice(None), slice(None, None, 2)])
def test_a_batch_of_several_expectations(container, rows):
    result = pair(container)(ROWS[rows])
    assert type(result) is container
    close(np.stack(result, 1), OUTPUTS[rows])


@pytest.mark.parametrize("convert", [np.array, torch.tensor, jax.numpy.array])
def test_a_batch_of_one_keeps_its_axis(convert):
    @qml.qnode(device())
    def program(x):
        qml.H(0)
        qml.PhaseShift(x, 0)
        return qml.expval(qml.X(0))

    close(program(convert([pi / 3])), [0.5])


@pytest.mark.parametrize("method", ["best", "adjoint", "parameter-shift"])
def test_a_weights_gradient_adds_up_over_a_batch(method):
    w = tensor(0.3)
    loss = qml.QNode(turns, device(), diff_method=method)(np.full(12, 0.4), w).square().sum()
    close(loss, 7.019803)
    close(torch.autograd.grad(loss, w)[0], -11.825397)


class Controlled(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.w = torch.nn.Parameter(torch.tensor(pi / 3, dtype=torch.float64))
        self.simulator = device(2)

    def forward(self, x):
        @qml.qnode(self.simulator)
        def program():
            qml.RX(x, 0)
            qml.CRY(self.w, [0, 1])
            qml.IsingXY(0.0, [0, 1])  # it does nothing, but decomposing it makes operators
            return qml.expval(qml.Z(1))

        return program()


def check_controlled(model, place):
    x = tensor([0, pi / 2, pi], place)
    y = model(x)
    assert y.device == x.device
    close(y, [1, 0.75, 0.5])
    close(torch.autograd.grad(y.sum(), list(model.parameters()))[0], -1.299038)


def test_threads_share_a_model():
    model = Controlled()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: check_controlled(model, "cpu"), range(400)))


@needs_gpu
def test_cuda_replicas_and_a_second_card_or_else_stream():
    check_controlled(torch.nn.DataParallel(Controlled().cuda(), [0, 0]), "cuda:0")
    if torch.cuda.device_count() > 1:
        check_controlled(Controlled().to("cuda:1"), "cuda:1")
    else:
        with torch.cuda.stream(torch.cuda.Stream()):
            check_controlled(Controlled().cuda(), "cuda:0")


@on_each_device
def test_one_parameter_drives_several_gates(device):
    t = tensor(0.25, device)
    y = qml.QNode(turns, qml.device("qshard.qubit"), diff_method="adjoint")(t, t, t)
    assert y.device == t.device
    close(y, 0.731689)
    close(torch.autograd.grad(y, t)[0], -2.044916)


def test_adjoint_takes_batched_probabilities():
    @qml.qnode(device(), diff_method="adjoint")
    def program(x, w):
        qml.RY(x, 0)
        qml.RY(w[0], 0)
        qml.CRY(w[1], [0, 1])
        return qml.probs([0, 1])

    w = tensor([pi / 3, pi / 3])
    p = program(tensor([pi / 6, 2 * pi / 3, -pi / 3]), w)
    close(p[0], [0.5, 0, 0.375, 0.125])
    close(p[:, 3], [0.125, 0.25, 0])
    close(torch.autograd.grad(p[:, 3].sum(), w)[0], [0.125, 0.649519])


def test_padded_amplitudes_on_some_wires():
    @qml.qnode(device(3))
    def program(v):
        qml.AmplitudeEmbedding(v, [1, 2], pad_with=0.0)
        qml.RY(pi / 3, 0)
        return qml.expval(qml.Z(0) @ qml.Z(1))

    v = tensor([[1, 2, 2], [0, 3, 4]])
    y = program(v)
    close(y, [0.055556, -0.14])
    slopes = [[0.098765, 0.197531, -0.246914], [0, 0.1536, -0.1152]]
    close(torch.autograd.grad(y.sum(), v)[0], slopes)
    with pytest.raises(ValueError, match="row 1"):
        program(tensor([[1, 2, 2], [0, 0, 0]]))


@pytest.mark.parametrize("options", [{}, {"max_diff": 2}], ids=str)
def test_a_second_derivative_does_not_drop_the_circuit(options):
    x = tensor(0.8)
    y = qml.QNode(turns, device(), diff_method="adjoint", **options)(x * x)
    (slope,) = torch.autograd.grad(y, x, create_graph=True)
    close(slope, -0.955513)
    close(torch.autograd.grad(slope, x)[0], -3.247756)


def test_rows_in_any_order_of_memory():
    saved = io.BytesIO()
    np.save(saved, np.asfortranarray(ROWS))
    saved.seek(0)
    for x in np.asfortranarray(ROWS), np.load(saved), torch.from_numpy(np.asfortranarray(ROWS)):
        close(np.stack(pair(tuple)(x), 1), OUTPUTS)
    close(np.stack(pair(tuple)(ROWS[::-1]), 1), OUTPUTS[::-1])


@pytest.mark.parametrize("convert", [torch.tensor, jax.numpy.float32])
def test_float32_is_kept(convert):
    y = plain(qml.QNode(turns, device())(convert(0.7), 0.0))
    assert y.dtype == np.float32
    close(y, 0.764842)


def test_float32_rows_can_be_sampled():
    @qml.qnode(device(seed=1, c_dtype=np.complex64), shots=200)
    def program(x):
        for _ in range(50):
            qml.RY(x / 50, 0)
        return qml.counts(wires=0, all_outcomes=True)

    x = np.linspace(0, pi, 2000, dtype=np.float32)
    counts = program(x)
    assert {sum(row.values()) for row in counts} == {200}
    errors = np.array([row["1"] for row in counts]) / 200 - np.sin(x / 2) ** 2
    assert abs(errors).max() < 0.18
    assert abs(errors.mean()) < 0.003


def test_seeds_repeat_and_rows_differ():
    def ones(**options):
        @qml.qnode(device(**options), shots=400)
        def program():
            qml.RY(np.full(32, pi / 2), 0)
            return qml.sample(wires=0)

        return program().reshape(32, 400).sum(1).tolist()

    assert ones(seed=5) == ones(seed=5) == ones(seed=5, devices="cpu=1,cpu=3") != ones(seed=6)
    assert ones(seed=None) != ones(seed=None)
    assert ones() != ones()
    assert ones(seed=jax.random.PRNGKey(1)) == ones(seed=jax.random.key(1))
    for counts in ones(seed=5), ones(seed=6):
        assert abs(np.mean(counts) - 200) < 8
        assert 6 < np.std(counts) < 14


@pytest.mark.parametrize("t", [0.5, np.full(4, 0.5)], ids=["alone", "rows"])
@pytest.mark.parametrize("shots", [None, 100_000])
def test_noise_is_not_dropped(t, shots):
    def noisy():
        qml.RY(t, 0)
        qml.BitFlip(0.15, 0)
        return qml.expval(qml.Z(0))

    found = qml.QNode(noisy, device(seed=0), shots=shots)()
    assert_close(found, 0.7 * np.cos(t), 0.01 if shots else 1e-12)
