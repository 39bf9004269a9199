"""Records OpenQASM that Amazon Braket's SDK writes, and the state that the SDK gives for each.

The SDK pins a cloudpickle that scikit-learn cannot use, so the tests read this record. To renew it:

    uv run --no-project --with amazon-braket-sdk record.py 4 > recorded.json
"""

import inspect
import json
import sys

import numpy as np
from braket.circuits import Circuit, Gate, Instruction, Observable, gates
from braket.circuits.serialization import (
    IRType,
    OpenQASMSerializationProperties,
    QubitReferenceType,
)

N_QUBITS = 4
KINDS = [
    kind
    for _, kind in inspect.getmembers(gates, inspect.isclass)
    if kind.__module__ == gates.__name__ and kind not in (gates.PulseGate, gates.Unitary)
]


def every_gate(rng):
    """Each gate once, and two matrices, in a random order."""
    made = [
        kind(*rng.uniform(-7, 7, len(inspect.signature(kind).parameters)).round(2).tolist())
        for kind in KINDS
    ]
    for size in 2, 4:
        matrix = rng.normal(size=(size, size)) + 1j * rng.normal(size=(size, size))
        made.append(Gate.Unitary(np.linalg.qr(matrix)[0]))
    return rng.permutation(made)


def random_circuit(rng, modified):
    circuit = Circuit()
    for qubit in range(N_QUBITS):
        circuit.u(qubit, *rng.uniform(1, 2, 3).round(2))
    for gate in every_gate(rng):
        qubits = rng.permutation(N_QUBITS).tolist()
        how = {}
        if modified and gate.qubit_count and not isinstance(gate, Gate.Unitary):
            how = {"control": qubits[-1], "control_state": [int(rng.integers(2))]}
            how["power"] = int(rng.choice([1, -1, 3]))
        circuit.add(Instruction(gate, qubits[: gate.qubit_count], **how))
    return circuit


def case(seed):
    circuit = random_circuit(np.random.default_rng(seed), modified=seed % 2)
    state = circuit.to_unitary()[:, 0]
    qubits = QubitReferenceType.VIRTUAL
    if seed % 4 >= 2:
        qubits = QubitReferenceType.PHYSICAL
        circuit = Circuit().add_verbatim_box(circuit).probability([2, 0]).state_vector()
        circuit.expectation(Observable.Z(0) @ Observable.X(3)).amplitude(["0110"])
        circuit.variance(Observable.Hermitian(np.array([[1, 1j], [-1j, 2]])), 1)
    text = circuit.to_ir(IRType.OPENQASM, OpenQASMSerializationProperties(qubits)).source
    return {"text": text, "real": state.real.tolist(), "imag": state.imag.tolist()}


if __name__ == "__main__":
    print(
        "[", ",\n".join(json.dumps(case(seed)) for seed in range(int(sys.argv[1]))), "]", sep="\n"
    )
