"""Checks each kind of operation, and random programs of them, against default.qubit."""

import numpy as np
import pennylane as qml
import pytest
import scipy.sparse

from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    leaves,
    no_fallback,
    numbers,
    plain,
    random_unitary,
    value_and_gradients,
)

pytestmark = no_fallback

LABELS = ["b", 3, 0, "q", "a"]

FIXED = "X Y Z H S T SX CNOT CY CZ CH SWAP ISWAP SISWAP ECR CSWAP Toffoli CCZ QubitCarry QubitSum"
TURNING = """RX RY RZ PhaseShift Rot U1 U2 U3 CRX CRY CRZ CRot ControlledPhaseShift CPhaseShift00
    CPhaseShift01 CPhaseShift10 IsingXX IsingYY IsingZZ IsingXY PSWAP SingleExcitation
    SingleExcitationPlus SingleExcitationMinus DoubleExcitation OrbitalRotation
    FermionicSWAP"""


def named(name):
    kind = getattr(qml, name)
    return lambda t, w: kind(*t[: kind.num_params], wires=w[: kind.num_wires])


# Each takes three angles, which may be batches, and at least four wires.
GATES = {name: named(name) for name in f"{FIXED} {TURNING}".split()} | {
    "Identity": lambda t, w: qml.Identity(w[:2]),
    "GlobalPhase": lambda t, w: qml.GlobalPhase(t[0]),
    "MultiRZ": lambda t, w: qml.MultiRZ(t[0], w[:3]),
    "PauliRot": lambda t, w: qml.PauliRot(t[0], "XIYZ", w[:4]),
    "PauliRot of nothing": lambda t, w: qml.PauliRot(t[0], "II", w[:2]),
    "PCPhase": lambda t, w: qml.PCPhase(t[0], 3, w[:3]),
    "MultiControlledX": lambda t, w: qml.MultiControlledX(w[:4], [1, 0, 1]),
    "QubitUnitary": lambda t, w: qml.QubitUnitary(random_unitary(3), w[:3]),
    "ControlledQubitUnitary": lambda t, w: qml.ControlledQubitUnitary(random_unitary(1), w[:3]),
    "DiagonalQubitUnitary": lambda t, w: qml.DiagonalQubitUnitary(np.exp(1j * numbers(4)), w[:2]),
    "SpecialUnitary": lambda t, w: qml.SpecialUnitary(numbers(15), w[:2]),
    "BlockEncode": lambda t, w: qml.BlockEncode(numbers(2, 2) / 4, w[:2]),
    "QFT": lambda t, w: qml.QFT(w[:4]),
    "GroverOperator": lambda t, w: qml.GroverOperator(w[:3]),
    "root": lambda t, w: qml.pow(qml.RX(7.0, w[0]), 0.5),
    "evolve": lambda t, w: qml.evolve(qml.X(w[0]) @ qml.Y(w[1]), t[0]),
    "evolve a sum": lambda t, w: qml.evolve(qml.X(w[0]) + qml.Z(w[0]) @ qml.Y(w[1]), 0.4),
    "evolve commuting terms": lambda t, w: qml.evolve(
        qml.X(w[0]) @ qml.X(w[1]) - 0.5 * qml.Y(w[0]) @ qml.Y(w[1]) + 2 * qml.I(w[0]), t[1]
    ),
    "DoubleExcitationPlus": lambda t, w: qml.DoubleExcitationPlus(0.3, w[:4]),
    "exp": lambda t, w: qml.exp(2 * qml.Z(w[0]) @ qml.Y(w[1]), 0.3j),
    "prod": lambda t, w: qml.prod(qml.RX(t[0], w[0]), qml.RY(t[1], w[0]), qml.S(w[1])),
}


def scramble(wires):
    qml.StronglyEntanglingLayers(numbers(2, len(wires), 3), wires)


@pytest.mark.parametrize("name", GATES)
def test_a_gate_is_exact_with_its_phase_inverted_and_controlled(name):
    def program(t):
        scramble(LABELS)
        GATES[name](t, LABELS)
        qml.adjoint(GATES[name](t[::-1], LABELS[::-1]))
        qml.ctrl(GATES[name](t, LABELS[1:]), LABELS[0], control_values=0)
        qml.adjoint(qml.ctrl(GATES[name](t, LABELS[:-1]), LABELS[-1]))
        return qml.state()

    compare(program, numbers(3), wires=LABELS)


@pytest.mark.parametrize("framework", ["autograd", "torch", "jit"])
@pytest.mark.parametrize("seed", range(6))
def test_a_random_program(framework, seed):
    # Under Autograd, default.qubit's own gradient of that one is wrong by orders of magnitude.
    names = [name for name in GATES if name != "evolve commuting terms"]

    def program(x, w):
        rng = np.random.default_rng(seed)
        angles = [x[:, 0], x[:, 1] * w[0], w[1], w[2], 2 * w[3], w[1], 0.3]
        qml.AngleEmbedding(x, LABELS[:2])
        scramble(LABELS)
        for name in rng.choice(names, 14):
            wires = [LABELS[i] for i in rng.permutation(5)]
            # default.qubit takes a batch in only some places of a gate with several angles.
            first = 2 if name in ("prod", "evolve", "U2", "U3", "CRot") else 0
            op = GATES[name]([angles[i] for i in rng.integers(first, 7, 3)], wires)
            op = qml.adjoint(op) if rng.random() < 0.3 else op
        if seed % 3 == 2:
            return qml.state()
        energy = 0.5 * qml.Z("b") @ qml.X(0) - qml.Y(3) + 0.2 * qml.I("a")
        return qml.expval(energy), qml.probs(wires=[0, "b"]), qml.var(qml.X("a"))

    compare(program, numbers(3, 2), numbers(4), framework=framework, wires=LABELS)


@pytest.mark.parametrize(
    "name", [*TURNING.split(), "GlobalPhase", "MultiRZ", "PauliRot", "PCPhase", "evolve"]
)
def test_a_gate_takes_a_batch_and_has_its_gradient(name):
    def program(x, w):
        scramble(LABELS[:4])
        GATES[name]([x, w[0], w[1]], LABELS)
        return qml.state()

    compare(program, numbers(3), numbers(2), framework="autograd", wires=LABELS[:4])


W = ["c", 0, "a"]
TEMPLATES = {
    "angle": ((2,), lambda p: qml.AngleEmbedding(p, W, rotation="Y")),
    "iqp": ((3,), lambda p: qml.IQPEmbedding(p, W, n_repeats=2)),
    "iqp pattern": ((3,), lambda p: qml.IQPEmbedding(p, W, pattern=[["a", "c"], [0, "a"]])),
    "qaoa": ((3,), lambda p: qml.QAOAEmbedding(p, numbers(2, 6), W)),
    "basic": ((2, 3), lambda p: qml.BasicEntanglerLayers(p, W, rotation=qml.RZ)),
    "basic pair": ((2, 2), lambda p: qml.BasicEntanglerLayers(p, W[1:])),
    "basic phase": ((2, 3), lambda p: qml.BasicEntanglerLayers(p, W, rotation=qml.PhaseShift)),
    "strong": ((3, 3, 3), lambda p: qml.StronglyEntanglingLayers(p, W)),
    "strong one": ((2, 1, 3), lambda p: qml.StronglyEntanglingLayers(p, W[:1])),
    "strong cz": ((2, 3, 3), lambda p: qml.StronglyEntanglingLayers(p, W, [2, 1], qml.CZ)),
    "strong swap": ((1, 3, 3), lambda p: qml.StronglyEntanglingLayers(p, W, None, qml.ISWAP)),
    "controlled": ((1, 2, 3), lambda p: qml.ctrl(qml.StronglyEntanglingLayers(p, W[1:]), "c")),
    "inverted": ((3,), lambda p: qml.adjoint(qml.IQPEmbedding)(p, W)),
}


@pytest.mark.parametrize("rows", [(), (1,), (4,)], ids=str)
@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template(name, rows):
    shape, template = TEMPLATES[name]

    def program(p):
        scramble(W)
        template(p)
        return qml.state()

    compare(program, numbers(*rows, *shape), framework="torch", wires=W)


def test_a_batch_of_one_broadcasts_against_a_longer_one():
    def program(one, four):
        qml.RX(one, 0)
        qml.RY(four, 0)
        return qml.probs(0)

    compare(program, numbers(1), numbers(4), framework="torch")


@in_each_framework
def test_the_coefficients_of_a_generator_have_gradients(framework):
    def evolving(t):
        scramble([0, 1])
        qml.evolve(qml.Hamiltonian([t[0], 0.3], [qml.Z(0) @ qml.Z(1), qml.Z(1)]), t[1])
        qml.evolve(qml.s_prod(t[1], qml.X(0)), 0.7)
        return qml.probs()

    def turning(t):
        scramble([0, 1])
        qml.IsingZZ(2 * t[0] * t[1], [0, 1])
        qml.RZ(0.6 * t[1], 1)
        qml.RX(1.4 * t[1], 0)
        return qml.probs()

    found, expected = (
        value_and_gradients(framework, qml.QNode(program, device(2)), [numbers(2)])
        for program in (evolving, turning)
    )
    assert_same(found, expected)


def test_a_template_takes_a_list_of_traced_numbers():
    def program(a, b):
        qml.AngleEmbedding([a, 2 * b], [0, 1])
        return qml.probs()

    compare(program, 0.3, 0.4, framework="autograd")


STARTS = {
    "padded": lambda v: qml.AmplitudeEmbedding(v[..., :3], ["a", "c"], pad_with=0.5),
    "complex": lambda v: qml.StatePrep((v + 1j * v**2) / 2, [0, "c"]),
    "not normalised": lambda v: qml.StatePrep(v, [0, "a"]),
}


@in_each_framework
@pytest.mark.parametrize("rows", [(), (3,)], ids=str)
@pytest.mark.parametrize("name", STARTS)
@pytest.mark.parametrize("needs_state", [False, True])
def test_a_start_from_amplitudes(framework, rows, name, needs_state):
    def program(v):
        STARTS[name](v)
        scramble(W)
        return qml.state() if needs_state else (qml.var(qml.Z(0) + qml.I(0)), qml.probs("a"))

    compare(program, numbers(*rows, 4), framework=framework, wires=W)


@in_each_framework
@pytest.mark.parametrize("rows", [(), (3,)], ids=str)
@pytest.mark.parametrize("wires", [W, None], ids=str)
def test_a_later_start_is_as_a_first_one_though_an_amplitude_is_zero(framework, rows, wires):
    def program(v, t, is_first):
        steps = [
            lambda: (qml.RY(t, "c"), qml.Barrier(W[:1] if wires is None else W)),
            lambda: qml.AmplitudeEmbedding(v, W[1:], pad_with=0.0),
        ]
        for step in reversed(steps) if is_first else steps:
            step()
        scramble(W)
        return qml.state()

    arguments = numbers(*rows, 3), 0.3
    later = qml.QNode(lambda v, t: program(v, t, False), device(wires))
    first = qml.QNode(lambda v, t: program(v, t, True), qml.device("default.qubit", wires=W))
    found = value_and_gradients(framework, later, arguments)
    expected = value_and_gradients("autograd", first, arguments)
    assert_same(list(map(plain, leaves(found))), list(map(plain, leaves(expected))))


def test_only_the_first_start_counts_its_length():
    def program(u, v):
        qml.StatePrep(u, "c")
        qml.StatePrep(v, ["a", 0])
        scramble(W)
        return qml.probs()

    compare(program, numbers(2), np.array([0.2, -0.4, 0.4, 0.8]), framework="torch")
    with pytest.raises(ValueError, match="has to be of norm 1"):
        qml.QNode(program, device())(numbers(2), np.ones(4))


@pytest.mark.parametrize(
    "start",
    [
        lambda: qml.BasisState(np.array([1, 0, 1]), W),
        lambda: qml.BasisEmbedding(2, W[1:]),
        lambda: qml.StatePrep(scipy.sparse.csr_matrix([[0, 0.6, 0, 0.8j]]), W[:2]),
        lambda: qml.CosineWindow(W),
        lambda: (qml.H("c"), qml.StatePrep(random_unitary(2)[0], W[1:])),
        lambda: (qml.H("c"), qml.BasisState(np.array([1, 1]), W[:2])),
    ],
)
def test_a_constant_start(start):
    def program():
        start()
        scramble(W)
        return qml.state()

    compare(program, wires=W)


def test_wide_and_batched_constant_matrices():
    def program():
        qml.QubitUnitary(random_unitary(5), LABELS)
        qml.DiagonalQubitUnitary(np.exp(1j * numbers(32)), LABELS)
        qml.QubitUnitary(np.stack([random_unitary(1, seed) for seed in range(3)]), "a")
        return qml.state()

    compare(program, wires=LABELS)


@pytest.mark.parametrize("labels", [[2, 0, 1, 3, 4], [3, 0, 1, 5, 9], LABELS], ids=str)
def test_a_device_without_wires_orders_them_like_default_qubit(labels):
    def program():
        qml.DoubleExcitation(0.3, labels[:4])
        qml.AngleEmbedding(numbers(4), labels[3::-1])
        return qml.probs(), qml.state(), qml.expval(qml.X(labels[4]))

    compare(program)


@in_each_framework
def test_mid_circuit_measurements_are_deferred(framework):
    def program(x, w):
        qml.AngleEmbedding(x, [0, 1])
        first = qml.measure(0, reset=True)
        qml.cond(first, qml.RY, qml.RX)(w[0], 1)
        qml.RY(w[1], 0)
        second = qml.measure(1)
        qml.cond(first & ~second, qml.BasicEntanglerLayers)(w[None], [0, 2])
        return qml.probs([2, 0]), qml.expval(first + 2 * second), qml.probs(op=[second, first])

    compare(program, numbers(3, 2), numbers(2), framework=framework)


@pytest.mark.parametrize("graph", [False, True])
def test_wires_that_are_allocated(graph):
    def program(t):
        scramble([0, 1])
        with qml.allocate(1, state="zero", restored=True) as spare:
            qml.Toffoli([0, 1, spare[0]])
            qml.SingleExcitation(t, [spare[0], 0])
        return qml.probs([0, 1])

    with qml.decomposition.toggle_graph_ctx(graph):
        compare(program, 0.4, wires=4)
