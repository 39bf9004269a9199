"""Checks exact measurements against default.qubit, and sampled ones against exact ones."""

import jax
import numpy as np
import pennylane as qml
import pytest
import torch

from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    leaves,
    no_fallback,
    numbers,
    random_unitary,
    value_and_gradients,
)
from reference import assert_close

pytestmark = no_fallback

WIRES = ["c", 0, "a", "idle"]
HERMITIAN = random_unitary(2) + random_unitary(2).conj().T


def ansatz(x):
    qml.AngleEmbedding(x, WIRES[:3])
    qml.StronglyEntanglingLayers(numbers(2, 3, 3), WIRES[:3])


def energy(c=(0.5, -1.0, 0.3)):
    return qml.Hamiltonian(c, [qml.X("c") @ qml.Y("a"), qml.Z("c"), qml.I(0)])


OBSERVABLES = {
    "word": lambda: qml.Y("a") @ qml.X("c"),
    "scaled": lambda: -2.5 * qml.Y(0),
    "overlapping word": lambda: qml.X(0) @ qml.Z("a") @ qml.Y(0) @ qml.X(0),
    "idle": lambda: qml.X("idle"),
    "identity": lambda: qml.I(0),
    "hadamard": lambda: qml.H(0) @ qml.Z("a"),
    "hamiltonian": energy,
    "one term": lambda: qml.Hamiltonian([2.0], [qml.X(0) @ qml.Z("c")]),
    "sum": lambda: 2 * (qml.X(0) + qml.Z(0) @ qml.Y("c")),
    "hermitian": lambda: qml.Hermitian(HERMITIAN, ["a", 0]),
    "projector": lambda: qml.Projector([1, 0], ["a", "c"]),
    "mixed sum": lambda: qml.Hermitian(HERMITIAN, ["a", 0]) + 0.5 * qml.X("c"),
}
OTHERS = {
    "probs": lambda: (qml.probs(["a", "c"]), qml.probs()),
    "probs of an observable": lambda: qml.probs(op=qml.X("a") @ qml.I("c") @ qml.Y(0)),
    "state": lambda: (qml.state(), qml.expval(energy())),
    "density matrix": lambda: qml.density_matrix(["a", "c"]),
    "purity": lambda: qml.purity([0]),
    "entropies": lambda: (qml.vn_entropy(["c"], log_base=2), qml.mutual_info(["a"], [0])),
    "of most wires": lambda: (qml.vn_entropy(["c", 0]), qml.purity([0, "a"])),
}


def measuring(measure):
    def program(x):
        ansatz(x)
        return measure()

    return program


@in_each_framework
@pytest.mark.parametrize("name", OBSERVABLES)
def test_mean_and_variance(framework, name):
    program = measuring(lambda: (qml.expval(OBSERVABLES[name]()), qml.var(OBSERVABLES[name]())))
    compare(program, numbers(2, 3), framework=framework, wires=WIRES)


@in_each_framework
@pytest.mark.parametrize("rows", [(), (1,), (2,)], ids=str)
@pytest.mark.parametrize("name", OTHERS)
def test_what_follows_from_the_state(framework, rows, name):
    compare(measuring(OTHERS[name]), numbers(*rows, 3), framework=framework, wires=WIRES)


@pytest.mark.parametrize("framework", ["autograd", "torch", "jax", "jit"])
def test_trainable_coefficients_and_matrices(framework):
    def pauli(x, c):
        ansatz(x)
        return qml.expval(energy(c)), qml.expval(qml.s_prod(c[0], qml.X(0)) + qml.Y("a"))

    def dense(x, c):
        ansatz(x)
        return qml.expval(qml.Hermitian(qml.math.diag(c), 0))

    compare(pauli, numbers(2, 3), [0.0, 0.7, -0.4], framework=framework)
    compare(dense, numbers(2, 3), [0.2, 0.9], framework=framework)


@in_each_framework
def test_a_variance_with_trainable_coefficients(framework):
    def variance(x, c):
        ansatz(x)
        return qml.var(energy(c))

    def moments(x, c):
        ansatz(x)
        return qml.expval(energy(c)), qml.expval(qml.Z("c")), qml.expval(qml.X("c") @ qml.Y("a"))

    def by_hand(x, c):  # the two words anticommute, and the identity only shifts
        _, z, xy = qml.QNode(moments, qml.device("default.qubit"))(x, numbers(3))
        return c[0] ** 2 + c[1] ** 2 - (c[0] * xy + c[1] * z) ** 2

    arguments = numbers(2, 3), numbers(3)
    found = value_and_gradients(framework, qml.QNode(variance, device()), arguments)
    assert_same(found, value_and_gradients(framework, by_hand, arguments))


SPARSE = energy().sparse_matrix(WIRES[:3])


def sparse_energy():
    return qml.SparseHamiltonian(SPARSE, WIRES[:3])


AROUND = {
    "alone": lambda h, k: h,
    "in a sum": lambda h, k: qml.sum(h, qml.X(0), qml.Hermitian(HERMITIAN, [0, "a"])),
    "scaled": lambda h, k: qml.s_prod(k, h),
    "in a combination": lambda h, k: qml.dot([k, 0.7], [qml.sum(h, qml.Y(0)), qml.Z("a")]),
    "in a product": lambda h, k: qml.prod(h, qml.Z("idle")),
}


def with_sparse_and_with_words(framework, form, rows, more=lambda k: None):
    """Values and gradients of one program, with its energy in each of two forms."""

    def run(observable):
        def program(x, k):
            ansatz(x)
            qml.RY(0.4, "idle")
            more(k)
            return qml.expval(AROUND[form](observable(), k)), qml.probs(0)

        return value_and_gradients(
            framework, qml.QNode(program, device()), [numbers(*rows, 3), 0.6]
        )

    return run(sparse_energy), run(energy)


@in_each_framework
@pytest.mark.parametrize("form", AROUND)
@pytest.mark.filterwarnings("ignore:Output seems independent")
def test_a_sparse_hamiltonian_has_a_gradient(framework, form):
    assert_same(*with_sparse_and_with_words(framework, form, (2,)))


@in_each_framework
@pytest.mark.parametrize(("form", "rows"), [("alone", ()), ("in a combination", (2,))])
def test_a_sparse_hamiltonian_keeps_its_gradient_in_default_qubit(framework, form, rows):
    with pytest.warns(UserWarning, match="default.qubit runs"):
        results = with_sparse_and_with_words(framework, form, rows, lambda k: qml.exp(qml.X(0), k))
    assert_same(*results)


def test_a_sparse_hamiltonian_whose_gradient_would_be_lost_is_refused():
    def inside_a_product(t):
        return qml.expval(qml.prod(sparse_energy(), t * qml.Z("idle")))

    def postselected(t):
        qml.RY(t, 0)
        qml.measure(0, postselect=1)
        qml.QubitUnitary(np.diag([1, 2]), 0)  # This sends the circuit to default.qubit.
        return qml.expval(sparse_energy())

    for program, cause in (inside_a_product, "Prod of a Sparse"), (postselected, "postselection"):
        with pytest.raises(qml.exceptions.DeviceError, match=cause):
            qml.QNode(program, device())(torch.tensor(0.3, requires_grad=True))


def test_an_observable_follows_a_coefficient_that_is_trained_in_place():
    def train(dev):
        j = torch.tensor(0.5, dtype=torch.float64, requires_grad=True)
        observable, losses = j * qml.Z(0) + j * (qml.X(0) @ qml.Z(1)), []
        for _ in range(3):
            tape = qml.tape.QuantumScript([qml.RY(0.4, 0)], [qml.expval(observable)])
            losses += qml.execute([tape], dev, "backprop")
            j.data -= 0.5 * torch.autograd.grad(losses[-1], j)[0]
        return losses

    assert_same(train(device()), train(qml.device("default.qubit")))


def test_the_variance_of_what_is_not_hermitian_is_default_qubits():
    compare(measuring(lambda: qml.var(0.4 * qml.X(0) @ qml.Y(0))), numbers(3))


def test_a_tape_without_wires_or_gates():
    compare(lambda: qml.expval(2 * qml.I()))
    compare(lambda: (qml.state(), qml.expval(qml.Z(1))), wires=2)


SHOTS = 40_000


def sampled(measure, x, shots=SHOTS, name="qshard.qubit"):
    dev = qml.device(name, wires=WIRES, seed=3)
    return qml.QNode(measuring(measure), dev, shots=shots)(x)


@pytest.mark.parametrize("rows", [(), (1,), (3,)], ids=str)
def test_shots_estimate_the_exact_results(rows):
    def measure():
        means = [qml.expval(make()) for make in OBSERVABLES.values()]
        spreads = [qml.var(OBSERVABLES[name]() / 4) for name in ("word", "hermitian", "sum")]
        return *means, *spreads, *OTHERS["probs"](), OTHERS["probs of an observable"]()

    x = numbers(*rows, 3)
    # The tolerance is five standard deviations of the widest observable, whose values are +-2.5.
    assert_same(sampled(measure, x), sampled(measure, x, None), 5 * 3 / SHOTS**0.5)


@pytest.mark.parametrize("rows", [(), (3,)], ids=str)
@pytest.mark.parametrize("shots", [7, (5, (9, 2))], ids=str)
def test_samples_and_counts_are_laid_out_like_default_qubits(rows, shots):
    def measure():
        word = qml.X(0) @ qml.Z("a")
        return (
            *(qml.sample(), qml.sample(wires=[0]), qml.sample(word), qml.expval(energy())),
            *(qml.counts(wires=["a", 0], all_outcomes=True), qml.counts(word, all_outcomes=True)),
        )

    def layout(leaf):
        if isinstance(leaf, dict):
            return sorted(leaf), sum(leaf.values())
        return np.shape(leaf), np.asarray(leaf).dtype

    found, expected = (
        jax.tree.map(
            layout,
            sampled(measure, numbers(*rows, 3), shots, name),
            is_leaf=lambda v: isinstance(v, dict),
        )
        for name in ("qshard.qubit", "default.qubit")
    )
    assert found == expected


def test_measurements_that_commute_share_their_shots():
    @qml.qnode(device(seed=0), shots=(200, 200))
    def bell():
        qml.H(0)
        qml.CNOT([0, 1])
        return qml.sample(wires=0), qml.sample(qml.Y(1)), qml.sample(wires=1), qml.sample(qml.Y(0))

    first, second = bell()
    for bit, y, other_bit, other_y in first, second:
        assert_close(bit, other_bit)
        assert_close(y, -other_y)
        assert set(y) == {-1, 1}
    assert (first[0] != second[0]).any()


def test_shots_of_a_measurement_in_mid_circuit_need_no_spare_device_wire():
    @qml.qnode(device(2, seed=0), shots=500)
    def copy_and_reset():
        qml.H(0)
        outcome = qml.measure(0, reset=True)
        qml.cond(outcome, qml.X)(1)
        return qml.sample(outcome), qml.sample()

    outcomes, bits = leaves(copy_and_reset())
    assert_close(bits, np.stack([np.zeros(500), outcomes.ravel()], 1))
    assert 200 < outcomes.sum() < 300


def test_final_samples_share_their_shots_with_a_mid_circuit_outcome():
    @qml.qnode(device(seed=0), shots=100)
    def program(*others):
        qml.H(0)
        qml.CNOT([0, 1])
        qml.H(1)
        outcome = qml.measure(0)
        return qml.sample(outcome), qml.sample(qml.X(1)), *(qml.sample(f()) for f in others)

    outcome, x = program()
    assert_close(x, 1 - 2 * outcome.ravel())
    assert set(x) == {-1, 1}
    with pytest.warns(UserWarning, match="default.qubit runs"):
        outcome, x, _ = program(lambda: qml.Z(1))
    assert_close(x, 1 - 2 * outcome.ravel())
