"""Measurements, resets and control flow, against a walk over every branch of the outcomes."""

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.classical import expr, types
from qiskit.quantum_info import Operator, SparsePauliOp, Statevector
from qiskit_aer import AerSimulator
from qiskit_machine_learning.circuit.library import raw_feature_vector

import qshard as qs
from qiskit_support import generic_start, random_observable
from qshard.qiskit import Estimator, EstimatorQNN, Sampler, SamplerQNN
from reference import assert_close


def branches(circuit, paths):
    """Takes each (unnormalised state, bits) through a circuit whose blocks use its own bits."""
    for item in circuit.data:
        paths = [after for path in paths for after in branches_of(item, *path)]
    return paths


def branches_of(item, state, bits):
    op, qubits = item.operation, [qubit._index for qubit in item.qubits]
    if op.name == "if_else":
        target, value = op.condition
        register = target if isinstance(target, ClassicalRegister) else [target]
        holds = sum(bits.get(bit, 0) << place for place, bit in enumerate(register)) == value
        body = op.params[0 if holds else 1]
        return [(state, bits)] if body is None else branches(body, [(state, bits)])
    if op.name not in ("measure", "reset"):
        return [(state.evolve(op, qubits), bits)]
    kets = np.eye(2)
    return [
        (
            state.evolve(Operator(np.outer(kets[k if item.clbits else 0], kets[k])), qubits),
            bits | dict.fromkeys(item.clbits, k),
        )
        for k in (0, 1)
    ]


def started(n_bits=3):
    circuit = generic_start(3)
    circuit.add_register(ClassicalRegister(n_bits, "c"))
    return circuit


def grow(circuit, rng, length, depth):
    for _ in range(length):
        (first, second), bit = rng.permutation(3)[:2].tolist(), int(rng.integers(3))
        kind = rng.integers(6 if depth else 4)
        if kind < 2:
            circuit.ry(rng.normal(), first)
            circuit.crx(rng.normal(), first, second)
        elif kind == 2:
            circuit.measure(first, bit)
            if rng.random() < 0.3:
                circuit.reset(first)
        elif kind == 3 and rng.random() < 0.5:
            circuit.reset(first)
        elif kind > 3:
            target = circuit.clbits[bit] if kind == 4 else circuit.cregs[0]
            with circuit.if_test((target, int(rng.integers(2 if kind == 4 else 3)))) as otherwise:
                grow(circuit, rng, 2, depth - 1)
            with otherwise:
                grow(circuit, rng, 1, depth - 1)


def distribution(circuit):
    return SamplerQNN(circuit=circuit, interpret=int, output_shape=2**circuit.num_clbits).forward(
        None, None
    )[0]


@pytest.mark.parametrize("seed", range(25))
def test_random_dynamic_circuits(seed):
    circuit, observable = started(), random_observable(seed)
    circuit.measure(seed % 3, 0)
    grow(circuit, np.random.default_rng(seed), 6, 2)
    expected = np.zeros(8)
    for state, bits in branches(circuit, [(Statevector.from_int(0, 8), {})]):
        index = sum(bits.get(bit, 0) << place for place, bit in enumerate(circuit.clbits))
        expected[index] += np.vdot(state.data, state.data).real
    assert_close(distribution(circuit), expected)

    circuit.rx(0.3, range(3))  # no measurement is final now
    paths = branches(circuit, [(Statevector.from_int(0, 8), {})])
    value = sum(np.vdot(state.data, observable.to_matrix() @ state.data).real for state, _ in paths)
    assert_close(Estimator().run([(circuit, observable)]).result()[0].data.evs, value)
    c = qs.Circuit.from_qiskit(circuit)
    c.expval(observable)
    assert_close(qs.Simulator(c).run(), [value])


def test_a_tested_measurement_collapses_whichever_qubits_are_observed():
    circuit = QuantumCircuit(2, 1)
    circuit.h(0)
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.x(1)
    results = Estimator().run([(circuit, "IX"), (circuit, ["IX", "ZZ"])]).result()
    assert_close(results[0].data.evs, 0.0)
    assert_close(results[1].data.evs, [0, 1])


def test_teleportation_has_the_gradient_of_its_state():
    t, circuit = Parameter("t"), QuantumCircuit(3, 2)
    circuit.ry(t, 0)
    circuit.h(1)
    circuit.cx([1, 0], [2, 1])
    circuit.h(0)
    circuit.measure([0, 1], [0, 1])
    with circuit.if_test((1, 1)):
        circuit.x(2)
    with circuit.if_test((0, 1)):
        circuit.z(2)
    network = EstimatorQNN(circuit=circuit, observables=SparsePauliOp("XII"), weight_params=[t])
    assert_close(network.forward(None, [0.4]), [[np.sin(0.4)]])
    assert_close(network.backward(None, [0.4])[1], [[[np.cos(0.4)]]])


CONDITIONS = [
    (lambda c: expr.greater(c, 4), lambda n: n > 4),
    (lambda c: expr.logic_or(expr.logic_not(c[0]), c[2]), lambda n: not n & 1 or n & 4),
    (lambda c: expr.bit_xor(c[0], expr.index(c, 1)), lambda n: (n ^ n >> 1) & 1),
    (lambda c: expr.equal(expr.bit_and(expr.bit_not(c), 5), 4), lambda n: ~n & 5 == 4),
    (lambda c: expr.less_equal(expr.shift_left(c, 1), 2), lambda n: 2 * n % 8 <= 2),
    (lambda c: expr.less(expr.add(c, 3), expr.div(c, 2)), lambda n: (n + 3) % 8 < n // 2),
    (lambda c: expr.cast(c, types.Bool()), lambda n: n),
]


@pytest.mark.parametrize(("condition", "holds"), CONDITIONS)
def test_classical_expressions(condition, holds):
    circuit, flag = QuantumCircuit(4, 3), ClassicalRegister(1)
    circuit.add_register(flag)
    circuit.h(range(3))
    circuit.measure(range(3), range(3))
    with circuit.if_test(condition(circuit.cregs[0])):
        circuit.x(3)
    circuit.measure(3, flag)
    expected = np.zeros(16)
    expected[[n + 8 * bool(holds(n)) for n in range(8)]] = 1 / 8
    assert_close(distribution(circuit), expected)


def test_loops_and_switches_match_the_shots_of_aer():
    circuit = started()
    register = circuit.cregs[0]
    with circuit.for_loop(range(1, 4)) as index:
        circuit.rx(0.6 * index, 0)
        circuit.measure(0, 0)
        with circuit.if_test((register[0], 1)):
            circuit.break_loop()
        circuit.measure(1, 1)
        with circuit.if_test((register[1], 1)):
            circuit.continue_loop()
        circuit.ry(0.9, 2)
    with circuit.switch(register) as case:
        with case(0, 3):
            circuit.h(2)
        with case(1):
            circuit.x(2)
        with case(case.DEFAULT):
            circuit.x(0)
    circuit.measure(range(3), range(3))
    shots = 4000
    counts = AerSimulator(seed_simulator=1).run(circuit, shots=shots).result().get_counts()
    found = distribution(circuit)
    errors = np.array([counts.get(f"{n:03b}", 0) / shots for n in range(8)]) - found
    assert np.all(np.abs(errors) < 4 * np.sqrt(found / shots) + 1e-9)


def test_stores_into_bits_and_variables():
    circuit = QuantumCircuit(1, 3)
    register = circuit.cregs[0]
    circuit.ry(1.0, 0)
    circuit.measure(0, 0)
    saved = circuit.add_var("saved", register[0])
    with circuit.box():
        circuit.store(register, expr.add(register, 1))
    circuit.store(expr.index(register, 2), saved)
    assert_close(
        distribution(circuit), np.cos(0.5) ** 2 * np.eye(8)[1] + np.sin(0.5) ** 2 * np.eye(8)[6]
    )
    assert Sampler().run([circuit]).result()[0].data.c.get_int_counts().keys() == {1, 6}


@pytest.mark.parametrize("is_raw", [False, True])
def test_initialize_resets_used_qubits(is_raw):
    circuit, amplitudes = QuantumCircuit(3), np.array([1, 2, 3, 4]) / 30**0.5
    circuit.h(0)
    circuit.cx(0, 1)
    if is_raw:
        circuit.compose(raw_feature_vector(4), [2, 1], inplace=True)
    else:
        circuit.initialize(amplitudes, [2, 1])
    pub = circuit, ["ZII", "IZI", "IXX", "IZZ", "XII"], amplitudes if is_raw else None
    assert_close(Estimator().run([pub]).result()[0].data.evs, [-1 / 3, -2 / 3, 0, 0, 28 / 30])


def test_many_rounds_use_their_wires_again():
    circuit = QuantumCircuit(2, 1)
    for _ in range(40):
        circuit.ry(0.3, 0)
        circuit.cx(0, 1)
        circuit.measure(1, 0)
        circuit.reset(1)
    assert qs.Circuit.from_qiskit(circuit).n_wires == 3
    assert_close(Estimator().run([(circuit, "IZ")]).result()[0].data.evs, np.cos(0.3) ** 40)


def test_a_while_loop_is_refused():
    circuit = started()
    with circuit.while_loop((0, 0)):
        circuit.measure(0, 0)
    with pytest.raises(ValueError, match=r"'while_loop' .* use a for_loop"):
        qs.Circuit.from_qiskit(circuit)


def test_nested_loops_past_the_limit_on_gates_are_refused_at_once():
    circuit = QuantumCircuit(1)
    with circuit.for_loop(range(10**5)), circuit.for_loop(range(1000)):
        circuit.h(0)
    with pytest.raises(ValueError, match="100000 rounds has more than 16777216 gates"):
        qs.Circuit.from_qiskit(circuit)


def test_a_parameter_in_a_branch_is_trained():
    t, circuit = Parameter("t"), QuantumCircuit(2, 1)
    circuit.h(0)
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)), circuit.for_loop([1, 2]) as k:
        circuit.ry(k * t, 1)
    network = EstimatorQNN(circuit=circuit, observables=SparsePauliOp("XI"), weight_params=[t])
    assert_close(network.backward(None, [0.4])[1], [[[1.5 * np.cos(1.2)]]])
