"""What Amazon Braket, pytket and Qiskit write beyond the standard gates gives their own results."""

import json
import operator
import re
from pathlib import Path

import numpy as np
import pytest
import pytket
import qiskit
from pytket import Circuit, OpType
from pytket.circuit import Op, reg_eq, reg_geq
from pytket.passes import AutoRebase
from pytket.qasm import circuit_to_qasm_str
from pytket.qasm.qasm import (
    NOPARAM_COMMANDS,
    NOPARAM_EXTRA_COMMANDS,
    PARAM_COMMANDS,
    PARAM_EXTRA_COMMANDS,
)
from qiskit import qasm2, qasm3
from qiskit.quantum_info import DensityMatrix, Operator, random_statevector

import qshard as qs
from reference import assert_close

BRAKET = json.loads((Path(__file__).parent / "braket_texts" / "recorded.json").read_text())


def result(text, output, *arguments):
    c = qs.Circuit.from_qasm(text)
    getattr(c, output)(*arguments)
    return qs.Simulator(c, "cpu").run()


def assert_same_ray(found, expected):
    overlap = np.vdot(found, expected)
    assert_close(found * overlap / abs(overlap), expected, 1e-9)


@pytest.mark.parametrize(
    ("text", "observable", "value"),
    [
        ("OPENQASM 3.0; qubit[2] q; ry(0.8) q[0]; cnot q[0], q[1];", "Z1", np.cos(0.8)),
        (
            'include "hqslib1.inc"; qreg q[2]; U1q(pi/2, pi/2) q[0]; RZZ(0.2*pi) q[0], q[1];',
            "X0",
            np.cos(0.2 * np.pi),
        ),
        ("gate load u { reset u; ry(0.8) u; } qubit q; h q; load q;", "Z0", np.cos(0.8)),
        ('include "hqslib1.inc"; qreg q[1]; h q; Rz(0.8) q;', "Y0", np.sin(0.8)),
        ("OPENQASM 2.0; qreg q[1]; ry(0.8) q[0]; delay(120.0) q[0];", "Z0", np.cos(0.8)),
        ("stretch s; const duration d = 2 * (s + 5ns); qubit q; delay[d] q; x q;", "Z0", -1),
        ("x $1;\npragma braket result expectation z($5)\n", "Z1 Z5", -1),
        ("gate v k { x k; } gate ms k { v k; } qubit q; ms q;", "Z0", -1),
        (
            'include "hqslib1_dev.inc"; qreg q[2]; x q; sleep(1.5) q[0]; order2 q[0], q[1];',
            "Z0",
            -1,
        ),
    ],
)
def test_small_texts(text, observable, value):
    assert_close(result(text, "expval", observable), [value])


@pytest.mark.parametrize("case", BRAKET, ids=range(len(BRAKET)))
def test_every_gate_of_braket(case):
    assert_close(result(case["text"], "state"), case["real"] + 1j * np.array(case["imag"]))


def test_a_verbatim_box_stays_within_its_condition():
    text = "qubit q; if (false)\n#pragma braket verbatim\nbox { x q; }"
    assert_close(result(text, "probs"), [1, 0])


def pytket_circuit(seed, header="hqslib1"):
    """Each gate that pytket can write under that header, once."""
    rng = np.random.default_rng(seed)
    tables = NOPARAM_COMMANDS, NOPARAM_EXTRA_COMMANDS, PARAM_COMMANDS, PARAM_EXTRA_COMMANDS
    kinds = {kind for table in tables for kind in table.values()}
    kinds -= {OpType.Measure, OpType.Reset, OpType.Barrier, OpType.CnX}
    if header == "qelib1":
        kinds.remove(OpType.PhasedX)
    circuit = Circuit(5)
    for qubit in range(5):
        circuit.U3(*rng.uniform(0.3, 0.7, 3), qubit)
    for kind in rng.permutation(sorted(kinds, key=str)):
        op = next(filter(None, (pytket_op(kind, rng.uniform(-4, 4, n)) for n in range(4))))
        circuit.add_gate(op, rng.permutation(5)[: op.n_qubits].tolist())
    for n_qubits in 4, 5:
        circuit.add_gate(OpType.CnX, rng.permutation(5)[:n_qubits].tolist())
    return circuit


def pytket_op(kind, angles):
    try:
        return Op.create(kind, list(angles))
    except RuntimeError:  # the gate takes another number of angles
        return None


@pytest.mark.parametrize("header", ["hqslib1", "qelib1"])
@pytest.mark.parametrize("seed", range(3))
def test_every_gate_of_pytket(header, seed):
    circuit = pytket_circuit(seed, header)
    expected = circuit.get_statevector()
    assert_same_ray(result(circuit_to_qasm_str(circuit, header), "state"), expected)


@pytest.mark.parametrize("entangler", [OpType.ZZMax, OpType.ZZPhase, OpType.TK2])
def test_pytket_circuits_in_the_native_gates_of_quantinuum(entangler):
    circuit = pytket_circuit(3)
    expected = circuit.get_statevector()
    AutoRebase({OpType.Rz, OpType.PhasedX, entangler}).apply(circuit)
    assert_same_ray(result(circuit_to_qasm_str(circuit, "hqslib1"), "state"), expected)


def test_every_gate_that_hqslib1_defines_is_as_the_file_has_it():
    """The exception is cu3, which pytket writes for a gate with another phase than the file's."""
    library = (Path(pytket.__file__).parent / "qasm" / "includes" / "hqslib1.inc").read_text()
    library = re.sub(r"(?m)^opaque.*", "", library)
    head = 'include "hqslib1.inc";'
    start = "qreg q[5];" + "".join(f"U1q({1 + 0.3 * q}, {q}) q[{q}];" for q in range(5))
    gates = re.findall(r"(?m)^gate (?!cu3)(\w+)(\(.*?\))? ([\w, ]+)", library)
    assert len(gates) > 35
    for name, angles, qubits in gates:
        values = ["0.3", "0.9", "1.7", "0.4"][: len(re.findall(r"\w+", angles))]
        operands = [f"q[{q}]" for q in [2, 0, 3, 1, 4][: len(qubits.split(","))]]
        body = f"{start} {name}({', '.join(values)}) {', '.join(operands)};"
        assert_same_ray(result(head + body, "state"), result(head + library + body, "state"))


def test_pytket_conditions():
    circuit = Circuit(3, 3).Ry(0.3, 0).H(1).Measure(0, 0).Measure(1, 1)
    register = circuit.get_c_register("c")
    circuit.X(2, condition=reg_geq(register, 2)).Reset(0).X(2, condition=register[0]).Measure(2, 2)
    zero, one = np.cos(0.15 * np.pi) ** 2 / 2, np.sin(0.15 * np.pi) ** 2 / 2
    found = result(circuit_to_qasm_str(circuit, "hqslib1", maxwidth=32), "probs")
    assert_close(found, [zero, 0, 0, zero, 0, one, one, 0])


@pytest.mark.parametrize("combine", [operator.xor, operator.and_, operator.or_])
def test_pytket_conditions_that_combine_bits(combine):
    circuit = Circuit(3, 3).Ry(0.3, 0).Ry(0.6, 1).Measure(0, 0).Measure(1, 1)
    c = circuit.get_c_register("c")
    circuit.X(2, condition=combine(c[0], c[1])).Measure(2, 2)
    text = circuit_to_qasm_str(circuit, "hqslib1")
    assert "tk_SCRATCH_BIT" in text
    first, second = (np.sin(np.pi / 2 * (np.array([1, 0]) - t)) ** 2 for t in (0.3, 0.6))
    expected = np.zeros((2, 2, 2))
    for a, b in np.ndindex(2, 2):
        expected[a, b, combine(a, b)] = first[a] * second[b]
    assert_close(result(text, "probs"), expected.ravel())


@pytest.mark.parametrize("combine", [operator.xor, operator.and_, operator.or_])
@pytest.mark.parametrize("width", [2, 32])
def test_pytket_conditions_that_combine_registers(combine, width):
    circuit = Circuit(5)
    a, b, c = (circuit.add_c_register(*pair) for pair in [("a", width), ("b", width), ("c", 1)])
    turns = [0.3, 0.6, 0.4, 0.8]
    for qubit, turn, bit in zip(circuit.qubits, turns, [a[0], a[1], b[0], b[1]], strict=False):
        circuit.Ry(turn, qubit).Measure(qubit, bit)
    circuit.X(4, condition=reg_eq(combine(a, b), 1)).Measure(circuit.qubits[4], c[0])
    expected = np.zeros((2,) * 5)
    for bits in np.ndindex(2, 2, 2, 2):
        flipped = combine(bits[0] + 2 * bits[1], bits[2] + 2 * bits[3]) == 1
        chances = np.sin(np.pi / 2 * (1 - np.array(bits) - turns)) ** 2
        expected[(*bits, int(flipped))] = chances.prod()
    assert_close(result(circuit_to_qasm_str(circuit, "hqslib1"), "probs"), expected.ravel())


def test_pytket_sets_and_copies_registers():
    circuit = Circuit(1)
    a, b = circuit.add_c_register("a", 3), circuit.add_c_register("b", 3)
    circuit.add_c_setreg(4, a).Ry(0.3, 0).Measure(circuit.qubits[0], a[0]).add_c_copyreg(a, b)
    expected = np.zeros(64)
    expected[[0b001001, 0b101101]] = np.cos(0.15 * np.pi) ** 2, np.sin(0.15 * np.pi) ** 2
    assert_close(result(circuit_to_qasm_str(circuit, "hqslib1"), "probs"), expected)


@pytest.mark.parametrize(
    ("statements", "bits"),
    [
        ("c[2] = 1;", lambda a, b: (a, b, 1)),
        ("c[0] = 0; c[2] = ~c[0];", lambda a, b: (0, b, 1)),
        ("c[0] = c[0] ^ c[1]; c[2] = c[0];", lambda a, b: (a ^ b, b, a ^ b)),
        ("c[2] = c[1]; if (c[0] == 1) c[2] = ~c[2];", lambda a, b: (a, b, a ^ b)),
        ("c[2] = 0; if (c[0] ^ c[1]) c[0] = 1;", lambda a, b: (a | b, b, 0)),
        ("c = 6;", lambda a, b: (0, 1, 1)),
        ("c = c << 1;", lambda a, b: (0, a, b)),
        ("c = c + 1;", lambda a, b: (1 - a, a ^ b, a & b)),
        ("c[2] = 0; if (c[0] == 1) c = c ^ 7;", lambda a, b: (0, a ^ b, a)),
        ("c[2:-1:0] = c;", lambda a, b: (0, b, a)),
    ],
)
def test_assignments_to_bits(statements, bits):
    text = """include "hqslib1.inc"; qreg q[2]; creg c[3]; ry(1) q[0]; ry(2) q[1];
    measure q[0] -> c[0]; measure q[1] -> c[1];"""
    first, second = (np.array([np.cos(t), np.sin(t)]) ** 2 for t in (0.5, 1))
    expected = np.zeros((2, 2, 2))
    for a, b in np.ndindex(2, 2):
        expected[bits(a, b)] += first[a] * second[b]
    assert_close(result(text + statements, "probs"), expected.ravel())
    with pytest.raises(ValueError, match="assigns to a bit"):
        qs.Circuit.from_qasm(text + statements).to_qasm()


@pytest.mark.parametrize("seed", range(3))
def test_qiskit_initialize_and_delays(seed):
    circuit = qiskit.QuantumCircuit(3)
    circuit.initialize(random_statevector(8, seed=seed))
    circuit.delay(120, 0)
    circuit.delay(1.5, 1, unit="us")
    circuit.initialize(random_statevector(4, seed=seed), [2, 0])
    circuit.cx(1, 2)
    circuit.initialize(["+r", "l-", "01"][seed], [1, 0])
    circuit.ch(0, 1)
    expected = DensityMatrix(circuit).reverse_qargs().probabilities()
    assert_close(result(qasm2.dumps(circuit), "probs"), expected, 1e-9)


def test_a_gate_that_resets_fresh_qubits_leaves_a_state():
    text = "gate load(a) k { reset k; ry(a) k; } gate both k, l { load(1) k; load(2) l; cx k, l; }"
    first, second = [np.cos(0.5), np.sin(0.5)], np.array([np.cos(1), np.sin(1)])
    expected = [*first[0] * second, *first[1] * second[::-1]]
    assert_close(result(text + "qubit[2] q; both q[0], q[1];", "state"), expected)


def test_a_gate_that_resets_under_a_condition():
    text = """gate load k { reset k; ry(0.8) k; } qubit[2] q; bit c;
    ry(1) q[0]; x q[1]; c = measure q[0]; if (c) load q[1];"""
    expected = np.sin(0.5) ** 2 * np.cos(0.8) - np.cos(0.5) ** 2
    assert_close(result(text, "expval", "Z1"), [expected])


def test_qiskit_basis_gates_that_are_exported_without_a_definition():
    circuit = qiskit.QuantumCircuit(2)
    circuit.u(1, 2, 3, 0)
    circuit.u(2, 1, 0.5, 1)
    for name in "ecr", "iswap", "cs", "csdg":
        getattr(circuit, name)(1, 0)
        circuit.h(0)
    text = qasm3.dumps(circuit, basis_gates=["U", "ecr", "iswap", "cs", "csdg"])
    assert "gate " not in text
    assert_close(result(text, "state"), Operator(circuit).reverse_qargs().data[:, 0])
