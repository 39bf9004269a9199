"""Checks that measurements with shots have default.qubit's statistics, types and shapes.

Three wires have eight outcomes. So with FEW shots the library draws each shot, and with MANY one
multinomial draw gives the counts.
"""

import collections

import jax
import numpy as np
import pennylane as qml
import pytest
import scipy.stats
from pennylane.tape import QuantumScript

from pennylane_support import device, no_fallback, numbers, objects_built, random_unitary
from qshard._runner import Runner
from reference import assert_close

pytestmark = no_fallback

FEW, MANY = 3, 64
WIRES = ["c", 0, "a"]
HERMITIAN = random_unitary(2) + random_unitary(2).conj().T
DEVICES = "qshard.qubit", "default.qubit"

in_both_ways = pytest.mark.parametrize("shots", [FEW, MANY])


def entangled(x):
    """Wires "c" and 0 nearly agree in Z, and wire "a" is near an eigenstate of X + Z."""
    qml.RY(1.3 + x, "c")
    qml.CNOT(["c", 0])
    qml.RX(0.3, 0)
    qml.RY(0.7, "a")


def generic(x):
    qml.RX(x, 0)
    qml.StronglyEntanglingLayers(numbers(2, 3, 3), WIRES)


def run(prepare, measure, x, shots, name="qshard.qubit"):
    def program():
        prepare(x)
        return measure()

    return qml.QNode(program, qml.device(name, wires=WIRES, seed=5), shots=shots)()


def with_own_groups():
    hamiltonian = qml.Hamiltonian([1.0, -1.0], [qml.Z("c"), qml.Z(0)])
    hamiltonian.grouping_indices = (0,), (1,)
    return hamiltonian


def all_words_of_two_wires():
    words = list(qml.pauli.pauli_group(2, wire_map={"c": 0, 0: 1}))
    return qml.Hamiltonian(numbers(16), words)


def nested():
    return qml.ops.Sum(qml.ops.Sum(qml.Z("c"), 0.1 * qml.X("a")), -1.0 * qml.Z(0))


def scaled():
    return qml.s_prod(2.0, qml.X("a") + qml.Z("a"))


# In most of these, another way of sharing the shots would change a variance several times over.
SHARING = {
    "words": lambda: [qml.Z("c"), qml.Z(0), qml.X("c"), qml.Z("c") @ qml.X("a")],
    "a sum": lambda: [qml.Z("c") - qml.Z(0)],
    "two sums": lambda: [qml.Z("c") + qml.Z(0), qml.Z("c") + 0.5 * qml.Z(0), qml.Z("c")],
    "own groups": lambda: [with_own_groups()],
    "many groups": lambda: [all_words_of_two_wires()],
    "nested and alone": lambda: [nested()],
    "nested and simplified": lambda: [nested(), qml.Y("a")],
    "scaled and alone": lambda: [scaled()],
    "scaled and simplified": lambda: [scaled(), qml.Y("a")],
    "a Hadamard": lambda: [qml.H("a") + 0.1 * qml.Z(0)],
    "matrices": lambda: [qml.Hermitian(HERMITIAN, ["a", 0]) + qml.Z(0), qml.Projector([1], [0])],
}


@in_both_ways
@pytest.mark.parametrize("name", SHARING)
def test_estimates_have_default_qubits_means_and_covariances(name, shots):
    def estimates(shots, x, device_name):
        results = run(
            entangled, lambda: list(map(qml.expval, SHARING[name]())), x, shots, device_name
        )
        return np.array(results)

    n_runs = 1500
    ours, theirs = (estimates(shots, np.zeros(n_runs), device_name) for device_name in DEVICES)
    spread = theirs.std(1)
    exact = estimates(None, 0.0, "default.qubit")
    assert (abs(ours.mean(1) - exact) < 4.5 * spread / n_runs**0.5).all()
    # A covariance is a mean of products, whose own spread gives its standard error.
    products = [(y - exact[:, None])[:, None] * (y - exact[:, None]) for y in (ours, theirs)]
    error = np.sqrt(2 * products[1].var(-1) / n_runs)
    assert (abs(products[0].mean(-1) - products[1].mean(-1)) < 4.5 * error).all()


@in_both_ways
def test_counts_and_probabilities_follow_the_exact_distribution(shots):
    order, x = ["a", "c", 0], np.full(6000 // shots, 0.4)

    def measure():
        return qml.counts(wires=order, all_outcomes=True), qml.probs(order), qml.probs(["a", 0])

    counts, probabilities, marginals = run(generic, measure, x, shots)
    table = np.array([list(row.values()) for row in counts])
    assert_close(probabilities * shots, table)
    assert_close(marginals, probabilities.reshape(-1, 2, 2, 2).sum(2).reshape(-1, 4))
    exact = run(generic, lambda: qml.probs(order), 0.4, None, "default.qubit")
    assert scipy.stats.chisquare(table.sum(0), exact * table.sum()).pvalue > 1e-3


@pytest.mark.parametrize("with_samples", [False, True])
def test_the_statistics_of_one_word_come_from_the_same_shots(with_samples):
    def measure():
        word = -2.5 * qml.Y("a") @ qml.X("c")
        statistics = (
            qml.counts(word),
            qml.expval(word),
            qml.var(word),
            qml.probs(op=qml.Y("a") @ qml.X("c")),
        )
        return *statistics, *([qml.sample(word)] if with_samples else [])

    first, second = run(generic, measure, 0.4, (300, 500))
    for shots, (counts, mean, variance, probabilities, *samples) in (300, first), (500, second):
        values = np.repeat(list(counts), list(counts.values()))
        assert (len(values), set(values)) == (shots, {-2.5, 2.5})
        assert_close([mean, variance], [values.mean(), values.var()])
        assert_close(probabilities @ [-2.5, 2.5, 2.5, -2.5], mean)
        assert all(collections.Counter(one) == counts for one in samples)


@pytest.mark.parametrize("size", [1, 50])
def test_the_entries_of_a_shot_vector_are_independent(size):
    means = np.array(run(entangled, lambda: qml.expval(qml.Z(0)), np.zeros(2000), (size, size)))
    assert abs(np.corrcoef(means)[0, 1]) < 4.5 / 2000**0.5


MEASUREMENTS = {
    "words": lambda: (qml.expval(qml.X(0)), qml.var(qml.Y("a")), qml.probs(op=qml.X(0))),
    "bits": lambda: (qml.probs(), qml.counts(all_outcomes=True)),
    "samples": lambda: (
        qml.sample(wires=["a", "c"], dtype="int8"),
        qml.sample(qml.X(0), dtype="float32"),
    ),
    "eigenvalues": lambda: (
        qml.counts(qml.Projector([1, 0], ["a", 0]), all_outcomes=True),
        qml.sample(qml.Hermitian(HERMITIAN, ["a", 0])),
        qml.var(qml.H(0)),
        qml.counts(qml.I(0)),
    ),
    "own eigenvalues": lambda: qml.measurements.SampleMP(eigvals=np.arange(4.0), wires=["a", 0]),
    "a Hamiltonian": lambda: qml.expval(with_own_groups()),
}


@pytest.mark.parametrize("shots", [FEW, (MANY, MANY + 1)], ids=str)
@pytest.mark.parametrize("rows", [(), (2,)], ids=str)
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_results_have_default_qubits_types_and_shapes(name, rows, shots):
    def layout(leaf):
        if isinstance(leaf, dict):
            return [(key, type(key), type(n)) for key, n in leaf.items()], sum(leaf.values())
        return type(leaf), leaf.shape, leaf.dtype

    results = (run(generic, MEASUREMENTS[name], numbers(*rows), shots, dev) for dev in DEVICES)
    ours, theirs = (jax.tree.map(layout, r, is_leaf=lambda v: type(v) is dict) for r in results)
    assert ours == theirs


@in_both_ways
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_batch_of_one_keeps_its_axis(name, shots):
    def layout(rows):
        results = run(generic, MEASUREMENTS[name], numbers(*rows), shots)
        return [np.shape(result) for result in (results if type(results) is tuple else [results])]

    assert layout((1,)) == [(1, *shape) for shape in layout(())]


def test_a_measurement_of_the_users_own_gets_the_bits():
    class Ones(qml.measurements.SampleMeasurement):
        def process_samples(self, samples, wire_order, shot_range=None, bin_size=None):
            return samples[..., wire_order.index(self.wires[0])].sum(-1)

        def process_counts(self, counts, wire_order):
            raise NotImplementedError

    def measure():
        return (
            Ones(wires=qml.wires.Wires("a")),
            qml.probs("a"),
            Ones(qml.X(0)),
            qml.expval(qml.X(0)),
        )

    for x in 0.4, numbers(1), numbers(3):
        ones, probabilities, ones_in_x, mean = run(generic, measure, x, 100)
        assert_close(ones, 100 * probabilities[..., 1])
        assert_close(ones_in_x, 50 * (1 - mean))


@pytest.fixture
def calls(monkeypatch):
    """The rows and the shots of each call to the library."""
    made, original = [], Runner.run

    def spy(self, single, rows, *arguments, shots=None, **options):
        made.append((rows, shots and shots[0]))
        return original(self, single, rows, *arguments, shots=shots, **options)

    monkeypatch.setattr(Runner, "run", spy)
    return made


def test_an_expectation_of_a_trillion_shots_draws_none_of_them(calls):
    mean = run(generic, lambda: qml.expval(qml.Y(0)), 0.4, 10**12)
    assert 0 < abs(mean - run(generic, lambda: qml.expval(qml.Y(0)), 0.4, None, DEVICES[1])) < 5e-6
    assert calls == [(1, None)]


@in_both_ways
def test_all_groups_of_all_tapes_run_as_one_batch(calls, shots):
    measurements = [qml.expval(all_words_of_two_wires())]
    device().execute([QuantumScript([qml.RX(x, 0)], measurements, shots) for x in numbers(5, 2)])
    assert calls == [(5 * 9 * 2, FEW if shots == FEW else None)]


@pytest.mark.parametrize("shots", [1, MANY])
def test_groups_that_run_in_several_jobs_keep_their_rows(monkeypatch, shots):
    monkeypatch.setattr("qshard.pennylane._measuring.shots._MOST_NUMBERS", 8 if shots == 1 else 32)
    flips = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])

    def bell_states(angles):
        qml.RY(angles[0], "c")
        qml.RY(angles[1], 0)
        qml.H("c")
        qml.CNOT(["c", 0])

    def measure():
        xx, yy, zz = (pauli("c") @ pauli(0) for pauli in (qml.X, qml.Y, qml.Z))
        return qml.expval(xx + 10 * yy + 100 * zz), *map(qml.counts, (xx, yy, zz))

    total, *counts = run(bell_states, measure, np.pi * flips, shots)
    x, z = 1 - 2 * flips
    assert_close(total, x - 10 * x * z + 100 * z)
    assert counts == [[{value: shots} for value in values] for values in (x, -x * z, z)]


@in_both_ways
def test_a_repeated_call_builds_no_operator_or_measurement(shots):
    measurements = [
        mp
        for make in MEASUREMENTS.values()
        for mp in jax.tree.leaves([make()], lambda v: hasattr(v, "obs"))
    ]
    tape, dev = QuantumScript([qml.RX(0.3, 0)], measurements, shots), device(WIRES)
    assert objects_built(lambda: dev.execute(tape))
    assert objects_built(lambda: dev.execute(tape)) == []


def test_an_observable_that_changes_in_place_is_measured_as_it_is():
    coefficients, scale, matrix = np.array([1.0, 2.0]), np.array(3.0), np.diag([4.0, 5.0])
    hamiltonian = qml.Hamiltonian(coefficients, [qml.Z(0), qml.X(1)])
    total = qml.s_prod(scale, qml.Z(0)) + qml.X(1)
    measurements = [
        *map(qml.expval, (hamiltonian, total, qml.Hermitian(matrix, 0))),
        qml.sample(total),
    ]
    tape, dev = QuantumScript([qml.X(0), qml.H(1)], measurements, 1), device()
    assert_close(np.hstack(dev.execute(tape)), [1, -2, 5, -2])
    coefficients[0], scale[()], matrix[1, 1] = 7, 10, -1
    assert_close(np.hstack(dev.execute(tape)), [-5, -9, -1, -9])
    hamiltonian.data = 0.5, 4.0
    assert_close(dev.execute(tape)[0], 3.5)


def test_a_wire_whose_label_is_a_tuple():
    observable = qml.Z([(0, 1)]) + 2 * qml.Z("a") @ qml.Projector([1], [(0, 1)])
    tape = QuantumScript([qml.X([(0, 1)])], [qml.expval(observable), qml.expval(qml.Z("a"))], 5)
    assert_close(device().execute(tape), [1, 1])


def test_a_small_coefficient_is_not_dropped():
    measurements = [qml.expval(1e-12 * qml.Z(0) + 2e-12 * qml.Z(1)), qml.expval(qml.Z(0))]
    assert_close(1e12 * device().execute(QuantumScript([], measurements, 10))[0], 3)


def test_rounding_does_not_change_a_seeds_counts():
    def counts(error):
        gates = [qml.RY(np.pi / 2 + error, 1), qml.RY(abs(error), 0), qml.H(2)]
        return device(3, seed=1).execute(QuantumScript(gates, [qml.counts()], 1000))

    assert counts(-1e-15) == counts(0.0) == counts(1e-15)
