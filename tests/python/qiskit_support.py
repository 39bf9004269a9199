"""Circuits, and the results of Qiskit's own simulators, for the tests of qshard.qiskit."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import SparsePauliOp, Statevector

import qshard as qs

STANDARD_GATES = {
    name: gate
    for name, gate in get_standard_gate_name_mapping().items()
    if name not in ("delay", "measure", "reset")
}


def generic_start(n_qubits):
    """A circuit whose state has no symmetry that could hide a wrong order of qubits."""
    circuit = QuantumCircuit(n_qubits)
    for qubit in range(n_qubits):
        circuit.u(0.7 + 0.4 * qubit, 0.3 * qubit - 1, 0.5, qubit)
    return circuit


def random_circuit(seed, n_qubits=3, n_parameters=12):
    """Each parameter of one vector is used, in a shuffled order, and some in expressions."""
    rng, theta = np.random.default_rng(seed), ParameterVector("theta", n_parameters)
    gates = [gate for gate in STANDARD_GATES.values() if 0 < gate.num_qubits <= n_qubits]
    circuit, unused = generic_start(n_qubits), rng.permutation(n_parameters).tolist()
    while unused:
        gate = gates[rng.integers(len(gates))]
        angles = [theta[unused.pop()] if unused else 0.4 for _ in gate.params]
        if angles and rng.random() < 0.3:
            angles[0] = 2 * angles[0] - theta[int(rng.integers(n_parameters))].sin()
        circuit.append(
            gate.base_class(*angles), rng.permutation(n_qubits)[: gate.num_qubits].tolist()
        )
    return circuit


def random_observable(seed, n_qubits=3):
    rng = np.random.default_rng(seed)
    labels = ["".join(rng.choice(list("IXYZ"), n_qubits)) for _ in range(4)]
    return SparsePauliOp(labels, rng.normal(size=4))


def values_for(circuit, *rows):
    return np.random.default_rng(1).uniform(0.1, 0.9, (*rows, circuit.num_parameters))


def state_of(circuit, values=()):
    return Statevector(circuit.assign_parameters(values))


def our_state(circuit, values=()):
    """The state from `Circuit.from_qiskit`, in Qiskit's order."""
    c = qs.Circuit.from_qiskit(circuit)
    c.state()
    return Statevector(qs.Simulator(c).run(None, np.array(values, float))).reverse_qargs().data


def differences(function, point, step=1e-3):
    """The Jacobian by the last axis of `point`, from central differences of the fourth order."""

    def along(e):
        near, far = (function(point + k * e) - function(point - k * e) for k in (1, 2))
        return (8 * near - far) / (12 * step)

    return np.stack([along(step * e) for e in np.eye(point.shape[-1])], -1)
