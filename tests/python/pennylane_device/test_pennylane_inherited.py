"""Circuits whose result PennyLane's own decompositions and transforms get wrong."""

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from pennylane import ftqc
from pennylane.exceptions import DeviceError

from pennylane_support import (
    device,
    each_way_to_decompose,  # noqa: F401 (a fixture)
    mix,
    numbers,
    plain,
    random_unitary,
    value_and_gradients,
)
from reference import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:qshard.qubit cannot run")
on_both_simulators = pytest.mark.parametrize("is_handed_over", [False, True])


def hand_over():
    """Changes nothing, but sends the circuit to default.qubit."""
    qml.QubitUnitary(2 * np.eye(2), 0)
    qml.QubitUnitary(np.eye(2) / 2, 0)


@pytest.mark.parametrize("shots", [None, 5])
@pytest.mark.parametrize("postselect", [None, 1])
def test_a_condition_within_a_condition(postselect, shots):
    @qml.qnode(device(), shots=shots)
    def program():
        qml.X(0)
        m, n = qml.measure(0, postselect=postselect), qml.measure(1)
        qml.cond(m, lambda: qml.cond(n, qml.X)(2))()
        qml.cond(m, lambda: qml.cond(n, qml.I, qml.X)(3))()
        qml.ctrl(qml.cond(n, qml.X), 0)(4)
        return [qml.expval(qml.Z(wire)) for wire in (2, 3, 4)]

    assert_close(program(), [1, -1, 1])


@pytest.mark.parametrize("postselect", [None, 1])
def test_deferral_keeps_clear_of_a_label_that_is_an_integer_of_numpy(postselect):
    @qml.qnode(device())
    def program():
        qml.X(0)
        qml.measure(0, reset=True, postselect=postselect)
        return qml.expval(qml.Z(0)), qml.expval(qml.Z(np.int64(1)))

    assert_close(program(), [1, 1])


@pytest.mark.usefixtures("each_way_to_decompose")
@pytest.mark.parametrize("method", ["best", "parameter-shift", "finite-diff"])
@pytest.mark.parametrize("n_controls", [0, 4])
@pytest.mark.parametrize("angle", [4.0, [4.0, 4.0]], ids=["alone", "rows"])
def test_a_fractional_power_takes_the_principal_root(angle, n_controls, method):
    @qml.qnode(device(), diff_method=method)
    def program(t):
        qml.H(0)
        gate = qml.PhaseShift(t if qml.math.ndim(angle) == 0 else t * torch.ones(2), 0)
        controls = range(1, 1 + n_controls)
        qml.pow(qml.ctrl(gate, controls, [0] * n_controls) if n_controls else gate, 0.5)
        return qml.expval(qml.X(0))

    if method != "best" and np.ndim(angle):  # these methods do not differentiate a batch
        assert_close(plain(program(torch.tensor(4.0, dtype=torch.float64))), [0.416147] * 2, 1e-6)
        return
    y, (slope,) = value_and_gradients("torch", lambda t: program(t).mean(), [4.0])
    assert_close([plain(y), plain(slope) / np.sin(1)], [0.416147, np.sin(2) / 2], 1e-6)


@pytest.mark.parametrize(
    ("framework", "method"), [("autograd", "best"), ("jit", "best"), ("torch", "parameter-shift")]
)
def test_an_exponent_has_a_gradient(framework, method):
    @qml.qnode(device(), diff_method=method)
    def program(z):
        qml.pow(qml.X(0), z)
        qml.pow(qml.RX(7.0, 1), z)
        return qml.expval(qml.Y(0)), qml.expval(qml.Y(1))

    rates = np.array([np.pi, 7 - 4 * np.pi])
    y, (slope,) = value_and_gradients(framework, program, [0.3])
    assert_close(list(map(plain, y)), -np.sin(0.3 * rates), 1e-10)
    assert_close(plain(slope), mix(list(-rates * np.cos(0.3 * rates))), 1e-10)


def test_a_negative_power_of_a_matrix_that_is_not_unitary_is_its_inverse():
    @qml.qnode(device())
    def program(k):
        qml.pow(qml.QubitUnitary(k * torch.eye(2), 0), -2)
        return qml.state()

    for is_trained in False, True:
        assert_close(plain(program(torch.tensor(2.0, requires_grad=is_trained))), [0.25, 0])


ENERGY = qml.dot([0.7, 0.4], [qml.I(1), qml.Z(1)])
EVOLUTIONS = {
    "approximate": lambda t: qml.ApproxTimeEvolution(ENERGY, -t, 2),
    "commuting": lambda t: qml.CommutingEvolution(ENERGY, -t),
    "frequencies": lambda t: qml.CommutingEvolution(ENERGY, -t, frequencies=(0.8,)),
    "trotter": lambda t: qml.TrotterProduct(ENERGY, t, 2),
    "evolve": lambda t: qml.evolve(ENERGY, -t),
}


@pytest.mark.usefixtures("each_way_to_decompose")
@pytest.mark.parametrize("method", ["best", "parameter-shift"])
@pytest.mark.parametrize("name", EVOLUTIONS)
def test_a_controlled_evolution_keeps_its_identity_term(name, method):
    @qml.qnode(device(), diff_method=method)
    def program(t):
        qml.H(0)
        qml.ctrl(EVOLUTIONS[name](t), 0, control_values=0)
        return qml.expval(qml.X(0)), qml.probs()

    y, (slope,) = value_and_gradients("autograd", lambda t: program(t)[0], [0.9])
    assert_close([y, slope / np.sin(1)], [0.548690, -1.1 * np.sin(0.99)], 1e-6)


@pytest.mark.parametrize(
    "gate",
    [
        qml.QubitUnitary(random_unitary(5), range(5)),
        qml.QubitUnitary(np.stack([random_unitary(1), np.diag([1j, 1])]), 0),
        qml.DiagonalQubitUnitary(np.exp(1j * numbers(32)), range(5)),
        qml.GroverOperator(range(5)),
        qml.PCPhase(0.4, 5, range(3)),
        qml.pow(qml.Rot(np.array([4.0, 1.0]), 2.0, 3.0, 0), 0.5),
    ],
    ids=lambda gate: gate.name,
)
def test_a_decomposed_matrix_keeps_its_phase_under_a_control(gate):
    wires, start = ["c", *gate.wires], random_unitary(len(gate.wires), 1)[0]
    operations = [qml.StatePrep(np.kron([0, 1], start), wires), qml.ctrl(gate, "c")]
    (state,) = qml.execute([qml.tape.QuantumScript(operations, [qml.state()])], device(wires))
    assert_close(state[..., len(start) :], gate.matrix() @ start, 1e-10)


PREPARATIONS = {
    "mottonen": lambda v: qml.MottonenStatePreparation(v, [0, 1]),
    "multiplexer": lambda v: qml.MultiplexerStatePreparation(v, [0, 1]),
    "on used wires": lambda v: (qml.Z(0), qml.StatePrep(v, [0, 1])),
    "controlled": lambda v: qml.ctrl(qml.StatePrep(v, [0, 1]), 2, control_values=0),
    "handed over": lambda v: (qml.Z(2), qml.StatePrep(v, [0, 1]), hand_over()),
}


@pytest.mark.parametrize(
    ("name", "framework", "method"),
    [
        *(
            (name, framework, "best")
            for name in PREPARATIONS
            for framework in ("autograd", "torch")
        ),
        ("controlled", "jit", "best"),
        ("mottonen", "autograd", "parameter-shift"),
    ],
)
def test_a_preparation_has_a_gradient_at_a_zero_amplitude(name, framework, method):
    @qml.qnode(device(), diff_method=method)
    def program(v):
        PREPARATIONS[name](v / (v * v).sum() ** 0.5)
        return qml.expval(qml.Z(0) @ qml.X(1))

    _, (slope,) = value_and_gradients(framework, program, [[0.6, 0, 0.48, 0.64]])
    assert_close(plain(slope) / np.sin(1), [0.73728, 1.2, -0.690176, -0.173568], 1e-10)


@pytest.mark.parametrize("framework", ["autograd", "torch"])
def test_an_overlap_has_a_gradient_where_whole_halves_are_zero_or_tiny(framework):
    target, rows = random_unitary(3)[0], np.zeros((3, 8, 2))
    rows[0, 0, 0], rows[1, 5:7], rows[2] = 1, numbers(2, 2), numbers(8, 2)
    rows[2, 2:4] = 1e-17

    def amplitudes(v):
        return (v[..., 0] + 1j * v[..., 1]) / (v * v).sum((1, 2))[:, None] ** 0.5

    @qml.qnode(device())
    def program(v):
        qml.StatePrep(target, range(3))
        qml.adjoint(qml.StatePrep(amplitudes(v), range(3)))
        return qml.probs(range(3))

    found = value_and_gradients(framework, lambda v: program(v)[:, 0], [rows])
    expected = value_and_gradients(
        "torch", lambda v: abs(amplitudes(v).conj() @ torch.tensor(target)) ** 2, [rows]
    )
    assert_close(plain(found[0]), plain(expected[0]), 1e-10)
    assert_close(plain(found[1][0]), plain(expected[1][0]), 1e-10)


@pytest.mark.parametrize("prepare", [qml.MottonenStatePreparation, qml.MultiplexerStatePreparation])
def test_a_trainable_preparation_is_the_same_unitary_on_other_states(prepare):
    def program(v):
        qml.StronglyEntanglingLayers(numbers(1, 3, 3), range(3))
        prepare((v[0] + 1j * v[1]) / (v * v).sum() ** 0.5, [2, 0, 1])
        return qml.state()

    v = numbers(2, 8)
    found = value_and_gradients("torch", qml.QNode(program, device(3)), [v])
    reference = qml.QNode(program, qml.device("default.qubit", wires=3))
    assert_close(plain(found[0]), reference(v), 1e-10)
    step = numbers(2, 8, seed=1) * 1e-6
    slope = mix(reference(v + step)) - mix(reference(v - step))
    assert_close((plain(found[1][0]) * step).sum() / 1e-6, slope / 2e-6, 1e-7)
    v[:, 2:5] = 0
    found = qml.QNode(program, device(3))(torch.tensor(v, requires_grad=True))
    assert_close(plain(found), reference(v), 1e-7)  # PennyLane's arcsine loses half the digits


IMPOSSIBLE = {
    "measure": lambda t: (qml.RX(t, 0), qml.measure(0, postselect=0)),
    "projector": lambda t: (qml.RX(t, 0), qml.Projector([0], 0)),
    "second": lambda t: (qml.RX(t / 2, 0), *(qml.measure(0, postselect=k) for k in (0, 1))),
    "other basis": lambda t: (qml.RY(t / 2, 0), ftqc.measure_x(0, postselect=1)),
}


@pytest.mark.parametrize("name", IMPOSSIBLE)
def test_an_impossible_postselection_is_an_error(name):
    def program(t):
        IMPOSSIBLE[name](t)
        return qml.expval(qml.Z(0))

    f = qml.QNode(program, device())
    for t in np.pi, torch.tensor(np.pi, requires_grad=True), np.array([1.0, np.pi]):
        if name != "projector" or not qml.math.ndim(t):  # default.qubit refuses that batch itself
            with pytest.raises(ValueError, match="probability is 0"):
                f(t)
    with pytest.raises(ValueError, match="probability is 0"):
        qml.QNode(program, device(), shots=10)(np.pi)
    with pytest.raises(jax.errors.JaxRuntimeError, match="probability is 0"):
        jax.jit(f)(np.pi).block_until_ready()


def test_an_unlikely_postselection_is_not():
    @qml.qnode(device())
    def program():
        qml.RX(1e-6, 0)
        qml.measure(0, postselect=1)
        return qml.expval(qml.Z(0))

    assert_close(program(), -1)


@on_both_simulators
@pytest.mark.parametrize("reset", [False, True])
def test_a_measurement_in_another_basis(reset, is_handed_over):
    @qml.qnode(device())
    def program(t):
        qml.H(0)
        qml.RX(np.pi / 2, 1)
        if is_handed_over:
            hand_over()
        x, y = ftqc.measure_x(0, reset=reset), ftqc.measure_y(1, reset=reset)
        tilted = ftqc.measure_arbitrary_basis(2, t, "ZX")
        qml.cond(y, qml.X)(3)
        return [qml.expval(one) for one in (tilted, x, y, qml.X(0), qml.Y(1), qml.Z(3))]

    found, (slope,) = value_and_gradients("torch", program, [0.8])
    assert_close(list(map(plain, found)), [np.sin(0.4) ** 2, 0, 1, not reset, reset - 1, -1], 1e-10)
    assert_close(plain(slope) / np.sin(1), np.sin(0.8) / 2, 1e-10)


@pytest.mark.parametrize("postselect", [None, 0])
def test_samples_of_a_measurement_whose_basis_follows_an_outcome(postselect):
    @qml.qnode(device(seed=1), shots=40)
    def program():
        qml.measure(2, postselect=postselect)
        qml.H([0])
        m = qml.measure(0)
        qml.cond(m, lambda: qml.RY(-np.pi / 2, 1), lambda: qml.RX(-np.pi / 2, 1))()
        n = ftqc.cond_measure(m, ftqc.measure_x, ftqc.measure_y)(1)
        return qml.sample(m), qml.sample(n)

    first, second = program()
    assert 0 < first.sum() < 40
    assert_close(second, first)


def scaled(t):
    return t * torch.tensor([[1.0, 0.4], [0.4, -0.7]]).to(t)


SHIFTED = {
    "hermitian": lambda t: 2 * qml.Hermitian(scaled(t), 0) @ qml.Z(1) + qml.X(0),
    "projector": lambda t: qml.Projector(torch.stack([t.cos(), t.sin()]), [0]),
    "condition": lambda t: qml.cond(qml.measure(0), qml.RY)(t, 1),
    "conditions": lambda t: qml.cond(qml.measure(0), qml.cond(qml.measure(2), qml.CRY))(t, [0, 1]),
    "through a condition": lambda t: (qml.RY(t, 0), qml.cond(qml.measure(0), qml.X)(1)),
    "basis": lambda t: ftqc.measure_arbitrary_basis(1, t, "ZX"),
    "controlled": lambda t: qml.ctrl(qml.U3(t, 2 * t, t, 1), 0),
    "identity term": lambda t: qml.ApproxTimeEvolution(ENERGY + qml.X(1), t, 1),
    "global phase": lambda t: (qml.RY(t, 1), qml.adjoint(qml.GlobalPhase(t, 1))),
    "generator": lambda t: qml.evolve(t * qml.X(1), t),
    "scaled generator": lambda t: qml.exp(2 * qml.X(1), 1j * t),
    "postselection elsewhere": lambda t: (qml.RY(t, 1), qml.measure(2, postselect=1)),
}


@pytest.mark.parametrize(
    ("method", "dtype"), [("parameter-shift", torch.float32), ("finite-diff", torch.float64)]
)
@pytest.mark.parametrize("name", SHIFTED)
def test_a_gradient_transform_agrees_with_backpropagation(name, method, dtype):
    def program(t):
        qml.AngleEmbedding([0.9, 0.4, 1.7], range(3), "Y")
        made = SHIFTED[name](t)
        return qml.expval(made if name in ("hermitian", "projector") else qml.Z(1))

    t = torch.tensor(0.7, dtype=dtype, requires_grad=True)
    found, expected = (qml.QNode(program, device(3), diff_method=m)(t) for m in (method, "best"))
    slopes = [plain(torch.autograd.grad(y, t)[0]) for y in (found, expected)]
    assert abs(slopes[1]) > 0.01
    assert_close([plain(found), slopes[0]], [plain(expected), slopes[1]], 1e-5)


def test_a_shift_rule_is_refused_for_what_changes_a_postselection():
    @qml.qnode(device(), diff_method="parameter-shift")
    def program(t):
        qml.RY(t, 0)
        qml.cond(qml.measure(0), qml.RY)(1.0, 1)
        qml.measure(1, postselect=0)
        return qml.expval(qml.Z(0))

    y = program(torch.tensor(0.7, dtype=torch.float64, requires_grad=True))
    assert_close(plain(y), 2 / (1 + (np.tan(0.35) * np.cos(0.5)) ** 2) - 1, 1e-10)
    with pytest.raises(DeviceError, match="RY can change the probability"):
        y.backward()
    assert qml.workflow.get_best_diff_method(qml.set_shots(program, 5))(0.7) == "parameter-shift"


REFUSED = {
    "BasisRotation is not unitary": lambda t: qml.BasisRotation([0, 1], scaled(t)),
    "must be a rotation by one angle": lambda t: qml.pow(qml.Rot(t, 0.1, 0.2, 0), 0.5),
    "complex power": lambda t: qml.pow(qml.X(0), 1j),
    "condition within": lambda t: qml.exp(qml.ops.Conditional(qml.measure(1), qml.X(0)), 1j),
    "measurement under a condition": lambda t: qml.ops.Conditional(
        qml.measure(1), qml.measure(0).measurements[0]
    ),
    "PauliMeasure": lambda t: qml.pauli_measure("XY", [0, 1]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_would_be_wrong_is_refused(cause):
    def program(t):
        REFUSED[cause](t)
        return qml.expval(qml.Z(0))

    with pytest.raises(DeviceError, match=cause):
        qml.QNode(program, device())(torch.tensor(0.3, requires_grad=True))
