"""OpenQASM for a large device runs at the cost of the qubits that it uses."""

import pickle

import numpy as np
import pytest
import qiskit
from qiskit import qasm2, qasm3
from qiskit.circuit.random import random_circuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Statevector
from qiskit.transpiler import CouplingMap

import qshard as qs
from reference import assert_close

LITTLE_MEMORY = 4 << 20


def run(c):
    return qs.Simulator(c, "cpu", max_memory=LITTLE_MEMORY).run()


def probabilities_of(text, wires=None):
    c = qs.Circuit.from_qasm(text)
    c.probs(wires)
    return run(c)


@pytest.fixture(scope="module")
def device():
    grid = CouplingMap.from_grid(12, 13)
    return GenericBackendV2(
        156, ["ecr", "rz", "sx", "x", "id"], coupling_map=grid, seed=1, noise_info=True
    )


@pytest.mark.parametrize("dumps", [qasm2.dumps, qasm3.dumps], ids=["2", "3"])
@pytest.mark.parametrize("scheduling", [None, "alap", "asap"])
def test_circuits_that_qiskit_mapped_to_a_device(device, dumps, scheduling):
    circuit = random_circuit(4, 5, seed=len(str(scheduling)))
    expected = Statevector(circuit).reverse_qargs().probabilities()
    circuit.measure_all()
    mapped = qiskit.transpile(
        circuit,
        device,
        initial_layout=[78, 91, 92, 80],
        scheduling_method=scheduling,
        seed_transpiler=1,
    )
    c = qs.Circuit.from_qasm(dumps(mapped))
    assert c.n_wires > 92
    assert_close(probabilities_of(c.to_qasm()), expected, 1e-9)
    c.probs()
    c.probs(mapped.layout.final_index_layout())
    assert_close(run(pickle.loads(pickle.dumps(c))), np.r_[expected, expected], 1e-9)


@pytest.mark.parametrize("n_qubits", [2, 40])
@pytest.mark.parametrize(
    ("statements", "is_final"),
    [
        ("opaque delay(p) a; delay(100.0) q[0];", True),
        ("opaque delay_1399(p) a; delay_1399(100.0) q;", True),
        ("gate delay(p) a {} delay(100.0) q[0];", True),
        ("delay(100.0) q[0];", True),
        ("delay[100ns] q[0];", True),
        ("id q[0];", False),
        ("gate empty a {} empty q;", False),
        ("opaque delay(p) a; gate empty a { delay(1) a; } empty q;", False),
        ("gate delay(p) a { z a; z a; } delay(100.0) q[0];", False),
    ],
)
def test_a_measurement_stays_final_before_a_delay_but_not_a_gate(n_qubits, statements, is_final):
    start = f"OPENQASM 2.0; qreg q[{n_qubits}]; creg c[1]; ry(0.8) q[0]; measure q[0] -> c[0];"
    c = qs.Circuit.from_qasm(start + statements)
    c.expval("X0")
    assert_close(run(c), [np.sin(0.8) * is_final])


def test_delays_after_measurements_take_no_wires_on_a_small_device():
    circuit = qiskit.QuantumCircuit(27, 17)
    circuit.h(0)
    circuit.cx(0, range(1, 17))
    circuit.measure(range(17), range(17))
    for qubit in range(27):
        circuit.delay(16 * (qubit + 1), qubit)
    c = qs.Circuit.from_qasm(qasm2.dumps(circuit))
    c.probs([0, 16])
    assert_close(qs.Simulator(c, "cpu", max_memory=16 * LITTLE_MEMORY).run(), [0.5, 0, 0, 0.5])


def random_text(seed, n_qubits, labels):
    """Gates, measurements, resets and conditions on four qubits, in any order."""
    rng = np.random.default_rng(seed)
    lines = [f"qubit[{n_qubits}] q; bit[3] c; reset q; barrier q; id q; delay[4dt] q;"]
    for _ in range(14):
        a, b = (f"q[{labels[i]}]" for i in rng.permutation(4)[:2])
        bit, angle = f"c[{rng.integers(3)}]", rng.uniform(1, 2)
        choices = [f"ry({angle}) {a};", f"cry({angle}) {a}, {b};", f"pow(0.3) @ swap {a}, {b};"]
        choices += [f"h {a};", f"{bit} = measure {a};", f"reset {a};"]
        lines.append(f"if (!c[{rng.integers(3)}]) " * (rng.random() < 0.2) + rng.choice(choices))
    return "\n".join([*lines, f"c[1] = measure q[{labels[0]}];"])


@pytest.mark.parametrize("seed", range(30))
def test_scattered_qubits_give_what_adjacent_ones_do(seed):
    n_qubits = [31, 33, 4096][seed % 3]
    results = []
    scattered = np.random.default_rng(seed).permutation(n_qubits)[:4].tolist()
    for n, labels in (4, range(4)), (n_qubits, scattered):
        c = qs.Circuit.from_qasm(random_text(seed, n, labels))
        c.probs()
        c.probs(labels)
        c.expval(f"X{labels[0]} X{labels[1]}")
        results.append(run(c))
    assert_close(*results)


def test_gates_may_be_appended_on_idle_qubits_after_hidden_wires():
    c = qs.Circuit.from_qasm("bit c; h $78; c = measure $78; if (c) x $5; reset $78;")
    c.cx(5, 40)
    again = qs.Circuit.from_qasm(c.to_qasm())
    for circuit in c, again:
        circuit.probs([5, 40, 78])
        assert_close(run(circuit), [0.5, 0, 0, 0, 0, 0, 0.5, 0])


def test_a_measured_idle_qubit_gives_a_bit():
    text = "qubit[156] q; bit[3] c; x q[78]; c = measure q[{3, 78, 155}];"
    assert_close(probabilities_of(text), np.eye(8)[0b010])


@pytest.mark.parametrize(
    ("end", "words"),
    [("", "all the circuit's 156 wires"), ("measure q -> c;", "idle qubits that are measured")],
)
def test_too_many_bits_leave_the_other_outputs(end, words):
    text = f"qreg q[156]; creg c[156]; ry(0.8) q[78]; cx q[78], q[3]; {end}"
    c = qs.Circuit.from_qasm(text)
    for ask in c.probs, lambda: qs.Simulator(c).sample(shots=1):
        with pytest.raises(ValueError, match=words):
            ask()
    c.expval("Z3 Z100")
    assert_close(run(c), [np.cos(0.8)])


def test_measurements_are_never_dropped_from_the_written_text():
    with pytest.raises(ValueError, match="cannot be written"):
        qs.Circuit.from_qasm("qreg q[40]; creg c[40]; measure q -> c;").to_qasm()


def test_a_large_circuit_is_written_and_drawn_with_its_own_numbers():
    c = qs.Circuit(156)
    assert str(c) == "0: ─"
    c.h(140)
    c.cx(140, 7)
    c.x(78)
    assert c.to_qasm().endswith("qubit[156] q;\nh q[140];\ncx q[140], q[7];\nx q[78];\n")
    for circuit in c, qs.Circuit.from_qasm(c.to_qasm()):
        assert str(circuit).split("\n")[::2] == [
            "  7: ─────x────",
            " 78: ─────┼──x─",
            "140: ──h──●────",
        ]
