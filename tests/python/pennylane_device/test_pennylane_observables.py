"""Checks observables that are matrices or long sums, and the measurements of a reduced state."""

import jax
import numpy as np
import pennylane as qml
import pytest
import scipy.sparse
import torch
from pennylane.tape import QuantumScript

from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    no_fallback,
    numbers,
    objects_built,
    random_unitary,
    value_and_gradients,
)
from qshard._runner import Runner
from reference import assert_close

pytestmark = no_fallback

WIRES = ["c", 0, "a", 3, 1]


def hermitian(n_wires, seed=0):
    return random_unitary(n_wires, seed) + random_unitary(n_wires, seed).conj().T


def ansatz(x):
    qml.AngleEmbedding(x, WIRES[:3])
    qml.StronglyEntanglingLayers(numbers(2, 5, 3), WIRES)


def measuring(measure):
    def program(x):
        ansatz(x)
        return measure()

    return program


@qml.QueuingManager.stop_recording()
def long_sum():
    """Has too many words for the library to take its square."""
    words = list(qml.pauli.pauli_group(4, wire_map={1: 0, "a": 1, "c": 2, 0: 3}))[::3]
    return qml.dot(numbers(len(words)), words)


OBSERVABLES = {
    "three wires": lambda: qml.Hermitian(hermitian(3), [1, "c", "a"]),
    "four wires": lambda: qml.Hermitian(hermitian(4), [1, "c", 3, "a"]),
    "bits": lambda: qml.Projector([1, 0, 1, 1], [3, "c", 1, "a"]),
    "short vector": lambda: qml.Projector(random_unitary(2)[0], [1, "c"]),
    "long vector": lambda: qml.Projector(random_unitary(4)[0], [1, "c", 3, "a"]),
    "composite": lambda: (
        qml.Y(0) - 2 * qml.Projector([1], [0]) @ qml.Hermitian(hermitian(1), "a") @ qml.X(1)
    ),
    "long sum": long_sum,
}


@in_each_framework
@pytest.mark.parametrize("name", OBSERVABLES)
def test_moments_are_those_of_the_matrix(framework, name):
    make = OBSERVABLES[name]
    matrix = qml.matrix(make(), wire_order=WIRES)

    def expected(x):
        mean, square = qml.QNode(measuring(moments), qml.device("default.qubit"))(x)
        return mean, mean, square - mean**2

    def moments():
        return tuple(qml.expval(qml.Hermitian(m, WIRES)) for m in (matrix, matrix @ matrix))

    def found(x):
        alone = qml.QNode(measuring(lambda: qml.expval(make())), device())(x)
        return alone, *qml.QNode(
            measuring(lambda: (qml.expval(make()), qml.var(make()))), device()
        )(x)

    results = value_and_gradients(framework, found, [numbers(2, 3)])
    if framework == "jit":
        results, framework = jax.tree.map(np.asarray, results), "autograd"
    assert_same(results, value_and_gradients(framework, expected, [numbers(2, 3)]))


def test_a_sum_that_is_too_large_to_keep_as_a_matrix(monkeypatch):
    monkeypatch.setattr("qshard.pennylane._measuring.sparse._MOST_ENTRIES", 0)
    program = measuring(lambda: (qml.var(0.5 * long_sum()), qml.purity([0])))
    compare(program, numbers(2, 3), framework="autograd")


def test_new_entries_of_a_small_matrix_need_no_new_circuit_and_no_state(monkeypatch):
    runners, original = set(), Runner.run
    monkeypatch.setattr(Runner, "run", lambda r, *a, **k: runners.add(r) or original(r, *a, **k))
    for matrix in hermitian(2), hermitian(2, seed=1), np.diag([1.0, 0, 0, 0]):
        compare(measuring(lambda m=matrix: qml.expval(qml.Hermitian(m, [1, 0]))), numbers(3))
    assert [runner.sizes.is_state for runner in runners] == [False]


def test_the_entropies_of_a_wide_state_need_only_its_reduced_state():
    @qml.qnode(device(18))
    def circuit():
        qml.H(0)
        for wire in range(17):
            qml.CNOT([wire, wire + 1])
        return qml.purity([17, 2]), qml.vn_entropy([9], log_base=2), qml.mutual_info([4], [1, 3])

    assert_close(circuit(), [0.5, 1, np.log(2)])


def test_a_repeated_call_builds_no_operator_or_measurement():
    sparse = qml.SparseHamiltonian(scipy.sparse.csr_matrix(hermitian(2)), [1, 0])
    measurements = [qml.state(), qml.density_matrix([1, 0]), qml.probs([0]), qml.purity([1])]
    measurements += [f(make()) for make in OBSERVABLES.values() for f in (qml.expval, qml.var)]
    tape = QuantumScript([qml.RX(0.3, 0)], [*measurements, qml.expval(sparse + qml.X(0))])
    dev = device(WIRES)
    assert objects_built(lambda: dev.execute(tape))
    assert objects_built(lambda: dev.execute(tape)) == []


@pytest.mark.parametrize("name", ["three wires", "four wires", "bits", "short vector"])
@pytest.mark.parametrize("measure", [qml.expval, qml.var])
def test_an_observable_that_changes_in_place_is_measured_as_it_is(name, measure):
    op = OBSERVABLES[name]()
    program = measuring(lambda: measure(op))
    before = qml.QNode(program, device())(numbers(3))
    op.data[0][...] = np.flip(op.data[0]).copy()
    after = qml.QNode(program, device())(numbers(3))
    fresh = measuring(lambda: measure(qml.Hermitian(op.matrix(), op.wires)))
    assert_close(after, qml.QNode(fresh, qml.device("default.qubit"))(numbers(3)))
    assert abs(after - before) > 1e-4


MATRICES = {
    "complex": hermitian(3),
    "real": hermitian(3).real,
    "integer": np.diag(np.arange(8)),
    "not Hermitian": np.triu(random_unitary(3)),
}


def sparse_and_dense(matrix):
    """Two functions that should agree. The dense one measures the matrix's Hermitian part."""
    wires, dense = [1, "c", "a"], matrix.toarray()
    observables = (
        qml.SparseHamiltonian(matrix, wires),
        qml.Hermitian((dense + dense.conj().T) / 2, wires),
    )
    devices = device(), qml.device("default.qubit")
    return [
        qml.QNode(measuring(lambda op=op: qml.expval(op)), dev)
        for op, dev in zip(observables, devices, strict=True)
    ]


@pytest.mark.parametrize("framework", ["autograd", "torch", "jax", "jit"])
@pytest.mark.parametrize("name", MATRICES)
def test_a_sparse_matrix_on_some_wires(framework, name):
    sparse, dense = sparse_and_dense(scipy.sparse.csr_matrix(MATRICES[name]))
    x = numbers(3) if name == "real" else numbers(2, 3)
    found = value_and_gradients(framework, sparse, [x])
    if framework in ("jax", "jit"):
        found, framework = jax.tree.map(np.asarray, found), "autograd"
    assert_same(found, value_and_gradients(framework, dense, [x]))


@pytest.mark.parametrize("framework", ["autograd", "torch"])
def test_a_sparse_matrix_that_changes_in_place_is_measured_as_it_is(framework):
    matrix = scipy.sparse.csr_matrix(hermitian(3))
    sparse, _ = sparse_and_dense(matrix)
    for _ in range(2):
        results = [
            value_and_gradients(framework, f, [numbers(3)])
            for f in (sparse, sparse_and_dense(matrix)[1])
        ]
        assert_same(*results)
        matrix.data[0] += 1
        matrix.indices[:] = matrix.indices[::-1].copy()


def test_a_sparse_matrix_under_vmap_and_in_single_precision():
    sparse, dense = sparse_and_dense(scipy.sparse.csr_matrix(hermitian(3)))
    x = numbers(2, 3).astype(np.float32)
    expected = value_and_gradients("autograd", lambda x: dense(x).sum(), [x.astype(float)])[1][0]
    expected = expected / np.sin(1.0)  # the weight that `value_and_gradients` gives a scalar
    in_torch = torch.func.vmap(torch.func.grad(sparse))(torch.tensor(x))
    assert_close(in_torch.numpy(), expected, 1e-5)
    assert_close(np.asarray(jax.vmap(jax.grad(sparse))(jax.numpy.array(x))), expected, 1e-5)
    assert sparse(torch.tensor(x, requires_grad=True)).dtype == torch.float32


def test_a_sparse_matrix_that_changes_before_a_second_derivative_is_refused():
    matrix = scipy.sparse.csr_matrix(hermitian(3))
    x = torch.tensor(numbers(3), requires_grad=True)
    y = sparse_and_dense(matrix)[0](x)
    matrix.data *= 2
    with pytest.raises(RuntimeError, match="changed in place"):
        torch.autograd.grad(y, x, create_graph=True)
