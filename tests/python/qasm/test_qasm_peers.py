"""What Qiskit, Cirq and PennyLane export gives their own results, and Qiskit reads our export."""

import cirq
import numpy as np
import pennylane as qml
import pytest
import qiskit
from qiskit import qasm2, qasm3
from qiskit.circuit import Parameter, ParameterVector, library
from qiskit.circuit.classical import expr
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Statevector, random_statevector, random_unitary

import qasm_specification
import qshard as qs
from reference import GATES, arity, assert_close

EXPORTERS = pytest.mark.parametrize("dumps", [qasm2.dumps, qasm3.dumps], ids=["2", "3"])


def state_of(text, inputs=(), x=None, w=None):
    c = qs.Circuit.from_qasm(text, inputs)
    c.state()
    return qs.Simulator(c, "cpu").run(x, w)


def probabilities_of(text):
    c = qs.Circuit.from_qasm(text)
    c.probs()
    return qs.Simulator(c, "cpu").run()


def qiskit_state(circuit):
    return Statevector(circuit).reverse_qargs().data


def assert_same_ray(found, expected):
    """The exporters drop global phases."""
    overlap = np.vdot(found, expected)
    assert_close(found * overlap / abs(overlap), expected, 1e-9)


@EXPORTERS
@pytest.mark.parametrize("seed", range(12))
def test_qiskit_random_circuits(dumps, seed):
    circuit = random_circuit(5, 12, max_operands=4, seed=seed)
    circuit.unitary(random_unitary(4, seed=seed), [3, 1])
    circuit.append(
        library.RYGate(0.3).control(3, ctrl_state=seed % 8, annotated=False), [4, 0, 2, 1]
    )
    assert_same_ray(state_of(dumps(circuit)), qiskit_state(circuit))


@pytest.mark.parametrize(
    "gate",
    [gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if gate.name != "delay"],
    ids=lambda gate: gate.name,
)
def test_each_gate_that_qiskit_assumes_has_its_phase(gate):
    lines = ['OPENQASM 2.0; include "qelib1.inc"; qreg q[5];']
    lines += [f"u3({1 + 0.3 * q}, {q}, 1) q[{q}];" for q in range(5)]
    angles = ", ".join(["2", "-0.7", "1.9", "0.4"][: gate.num_params])
    qubits = ", ".join(f"q[{q}]" for q in [3, 0, 4, 1, 2][: gate.num_qubits])
    text = "\n".join([*lines, f"{gate.name}({angles}) {qubits};"])
    assert_close(state_of(text), qiskit_state(qiskit.QuantumCircuit.from_qasm_str(text)))


@pytest.mark.parametrize(
    "feature_map",
    [
        lambda: library.z_feature_map(3),
        lambda: library.zz_feature_map(3, reps=2),
        lambda: library.pauli_feature_map(3, paulis=["Y", "XZ", "ZYX"]),
        lambda: library.zz_feature_map(11, reps=1, entanglement="linear"),
    ],
)
@pytest.mark.parametrize("ansatz", [library.real_amplitudes, library.efficient_su2])
def test_qiskit_feature_maps(feature_map, ansatz):
    features = feature_map()
    trained = ansatz(features.num_qubits, reps=2)
    circuit = features.compose(trained)
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=features.num_parameters), rng.normal(size=trained.num_parameters)
    values = zip([*features.parameters, *trained.parameters], [*x, *w], strict=True)
    bound = circuit.assign_parameters(dict(values))
    assert_same_ray(state_of(qasm3.dumps(circuit), ["x"], x, w), qiskit_state(bound))
    assert_same_ray(state_of(qasm2.dumps(bound)), qiskit_state(bound))


def test_qiskit_expressions_and_parameters_in_gates():
    x, t = Parameter("x"), ParameterVector("θ", 2)
    inner = qiskit.QuantumCircuit(2, name="block")
    inner.rxx(x**0.5 / 3 + (t[0] * x).sin() + abs(t[1]), 0, 1)
    inner.ry(x.arcsin() ** -2 + x.log() * x.exp() + 1 / (x + 1) - (-x) ** 3 + 2**x, 0)
    circuit = qiskit.QuantumCircuit(3)
    circuit.h(range(3))
    circuit.append(inner.to_gate(), [2, 0])
    circuit.append(library.PauliEvolutionGate(qiskit.quantum_info.Pauli("XYZ"), t[0]), range(3))
    circuit.delay(10, 0)
    bound = circuit.decompose().assign_parameters({x: 0.6, t: [0.3, -1.1]})
    assert_same_ray(state_of(qasm3.dumps(circuit), ["x"], [0.6], [0.3, -1.1]), qiskit_state(bound))


@EXPORTERS
def test_qiskit_prepared_states_and_empty_registers(dumps):
    registers = qiskit.QuantumRegister(3), qiskit.QuantumRegister(0), qiskit.ClassicalRegister(0)
    circuit = qiskit.QuantumCircuit(*registers)
    circuit.prepare_state(random_statevector(8, seed=1))
    circuit.prepare_state(random_statevector(8, seed=2))
    circuit.prepare_state([0.6, 0, 0, -0.8], [2, 0])
    assert_same_ray(state_of(dumps(circuit)), qiskit_state(circuit))


def test_qiskit_transpiled_circuits():
    circuit = qiskit.transpile(
        random_circuit(4, 6, seed=1),
        coupling_map=[[0, 1], [1, 2], [2, 3]],
        basis_gates=["rz", "sx", "x", "ecr"],
        seed_transpiler=1,
    )
    assert "$3" in qasm3.dumps(circuit)
    assert_same_ray(state_of(qasm3.dumps(circuit)), qiskit_state(circuit))


def test_qiskit_control_flow():
    circuit = qiskit.QuantumCircuit(3, 3)
    with circuit.for_loop(range(0, 6, 2)) as i:
        circuit.ry(i / 5, 0)
    circuit.h(1)
    circuit.measure([0, 1], [0, 1])
    low = expr.logic_and(expr.less(circuit.cregs[0], 3), circuit.clbits[0])
    with circuit.if_test(low) as otherwise:
        circuit.x(2)
    with otherwise, circuit.box():
        circuit.reset(2)
    circuit.measure(2, 2)
    zero, one = np.cos(0.6) ** 2 / 2, np.sin(0.6) ** 2 / 2
    assert_close(probabilities_of(qasm3.dumps(circuit)), [zero, 0, zero, 0, 0, one, one, 0])


@pytest.mark.filterwarnings("ignore:OpenQASM 2.0 does not support global phase")
@pytest.mark.parametrize("version", ["2.0", "3.0"])
@pytest.mark.parametrize("seed", range(8))
def test_cirq_random_circuits(version, seed):
    gates = [
        *(gate**0.37 for gate in (cirq.X, cirq.Y, cirq.Z, cirq.H, cirq.CZ, cirq.CX, cirq.CCZ)),
        *(gate**-0.6 for gate in (cirq.ISWAP, cirq.SWAP, cirq.XX, cirq.YY, cirq.ZZ)),
        *(cirq.X**-0.5, cirq.S**-1, cirq.T, cirq.H, cirq.I, cirq.CCX, cirq.CSWAP, cirq.SWAP),
        cirq.PhasedXPowGate(phase_exponent=0.2, exponent=0.5),
        cirq.PhasedXZGate(x_exponent=0.2, z_exponent=0.3, axis_phase_exponent=0.4),
        cirq.FSimGate(0.3, 0.8),
        cirq.ry(0.4).controlled(),
        cirq.MatrixGate(cirq.testing.random_unitary(4, random_state=seed)),
    ]
    qubits = cirq.LineQubit.range(4)
    domain = {gate: cirq.num_qubits(gate) for gate in gates}
    circuit = cirq.Circuit(cirq.H.on_each(qubits))
    circuit += cirq.testing.random_circuit(qubits, 15, 1, domain, random_state=seed)
    text = circuit.to_qasm(precision=15, version=version)
    assert_same_ray(state_of(text), circuit.final_state_vector(dtype=np.complex128))


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_cirq_classical_control(version):
    a, b = cirq.LineQubit.range(2)
    circuit = cirq.Circuit(
        cirq.ry(1)(a),
        cirq.measure(a, key="first"),
        cirq.X(b).with_classical_controls("first"),
        cirq.reset(a),
        cirq.measure(a, b, key="second", invert_mask=(True, False)),
    )
    expected = np.zeros(8)
    expected[[0b010, 0b111]] = np.cos(0.5) ** 2, np.sin(0.5) ** 2
    assert_close(probabilities_of(circuit.to_qasm(precision=15, version=version)), expected)


@pytest.mark.parametrize("seed", range(6))
def test_pennylane_random_circuits_and_embeddings(seed):
    kinds = [qml.RX, qml.Rot, qml.U2, qml.U3, qml.PhaseShift, qml.SX, qml.T, qml.CRX, qml.CRot]
    kinds += [qml.IsingXY, qml.IsingZZ, qml.SingleExcitation, qml.CY, qml.Toffoli, qml.CSWAP]

    @qml.qnode(qml.device("default.qubit", wires=4))
    def circuit():
        rng = np.random.default_rng(seed)
        qml.AmplitudeEmbedding(rng.normal(size=16), range(4), normalize=True)
        qml.IQPEmbedding(rng.normal(size=4), range(4))
        qml.GlobalPhase(0.3)
        for kind in rng.choice(kinds, 20):
            wires = rng.permutation(4)[: kind.num_wires].tolist()
            gate = kind(*rng.normal(size=kind.num_params), wires=wires)
            if rng.integers(2):
                qml.adjoint(gate)
        qml.StronglyEntanglingLayers(rng.normal(size=(2, 4, 3)), range(4))
        return qml.probs()

    assert_close(probabilities_of(qml.to_openqasm(circuit)()), circuit(), 1e-9)


def test_pennylane_measurements_in_the_middle():
    @qml.qnode(qml.device("default.qubit"))
    def circuit():
        qml.RY(0.7, 0)
        qml.Hadamard(1)
        qml.cond(qml.measure(0), qml.RY)(1.1, 1)
        qml.CRX(0.5, [1, 0])
        return qml.probs([0, 1])

    found = probabilities_of(qml.to_openqasm(circuit)())
    assert_close(found.reshape(4, 2).sum(1), circuit(), 1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_qiskit_and_the_specification_read_what_we_write(seed):
    rng = np.random.default_rng(seed)
    c = qs.Circuit(5)
    x, w = c.inputs(2), c.weights(1)
    angles = [x[0], 0.7, -(x[1] - 2) * w[0], w[0] / (1 + x[0] ** 2), -1e-5]

    def modifiers(free):
        controls = {wire: int(rng.integers(2)) for wire in free[: rng.integers(2)]}
        return {"controls": controls, "inverse": bool(rng.integers(2))}

    for wire in range(5):
        c.u3(*rng.normal(size=3), wire)
    for name in GATES:
        n_angles, n_wires = arity(name)
        wires = rng.permutation(5).tolist()
        chosen = [angles[i] for i in rng.integers(len(angles), size=n_angles)]
        getattr(c, name)(*chosen, *wires[:n_wires], **modifiers(wires[n_wires:]))
    c.single_excitation(x[0], 4, 1, fermionic=True, **modifiers([0]))
    c.double_excitation(w[0], 0, 1, 2, 4, fermionic=True, inverse=bool(seed % 2))
    c.pauli_rotation(x[1], "Y0 X2 Z3", **modifiers([4]))
    c.pauli_rotation(w[0] + 1, "I", **modifiers([1]))
    c.unitary(random_unitary(4, seed=seed).data, [3, 0], **modifiers([2]))
    c.state()
    values = {"_x_0_": 0.3, "_x_1_": 0.8, "_w_0_": -0.5}
    expected = qs.Simulator(c, "cpu").run([0.3, 0.8], [-0.5])
    assert_close(qiskit_state(qasm3.loads(c.to_qasm()).assign_parameters(values)), expected, 1e-9)
    assert_close(qasm_specification.final_state(c.to_qasm(), values), expected, 1e-9)


def test_tanh_is_written_with_the_functions_that_openqasm_has():
    c = qs.Circuit(1)
    c.ry(3 / qs.tanh(c.inputs(1)[0] - 2) ** 3, 0)
    read = qs.Circuit.from_qasm(c.to_qasm(), ["x"])
    read.expval("Z0")
    x = np.array([[-1e300], [-1], [2.8], [1e300]])
    assert "tanh" not in c.to_qasm()
    assert_close(qs.Simulator(read, "cpu").run(x), np.cos(3 / np.tanh(x - 2) ** 3))


@pytest.mark.parametrize(
    ("gate", "by_specification", "here"),
    [("ctrl @ u3(1.0, 0.4, 2.3)", 0.539, 0.881), ("h q[1];\nCX", 0.25, 0.5)],
)
def test_gates_with_disputed_phases_are_written_as_others(gate, by_specification, here):
    text = f"qubit[2] q;\nh q[0];\n{gate} q[0], q[1];\nh q[0];\n"
    for version, expected in (text, by_specification), (qs.Circuit.from_qasm(text).to_qasm(), here):
        assert_close(abs(qasm_specification.final_state(version, {})[0]) ** 2, expected, 5e-4)
    assert_close(probabilities_of(text)[0], here, 5e-4)


def test_qiskit_reads_our_measurements_and_conditions():
    text = (
        "qubit[3] q; bit[3] c; ry(1) q; c[0:1] = measure q[0:1]; reset q[0];"
        "if (c == 1) h q[2]; else { cx q[2], q[0]; } c[2] = measure q[2];"
    )
    through_qiskit = qasm3.dumps(qasm3.loads(qs.Circuit.from_qasm(text).to_qasm()))
    assert_close(probabilities_of(through_qiskit), probabilities_of(text))
