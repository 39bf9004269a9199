"""The steps of Qiskit's unitary operations, with their global phase."""

from typing import Any

import numpy as np
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    CircuitInstruction,
    ControlledGate,
    ControlModifier,
    Delay,
    InverseModifier,
    QuantumCircuit,
)
from qiskit.circuit.library import HamiltonianGate, IGate, PauliEvolutionGate, UnitaryGate
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Operator, SparsePauliOp
from qiskit.transpiler.passes import HighLevelSynthesis

from ..._native import MAX_UNITARY_WIRES
from .observables import as_pauli_sum
from .steps import Step, Wires, controlled, when_wires_are

# The Circuit's method for each standard gate that has one. The others follow their definitions.
_SAME_NAMES = (
    *("x", "y", "z", "h", "s", "sdg", "t", "tdg", "sx", "sxdg", "rx", "ry", "rz", "p", "u1", "u2"),
    *("u3", "cx", "cy", "cz", "ch", "crx", "cry", "crz", "cp", "cu", "swap", "rxx", "ryy", "rzz"),
    *("ccx", "cswap"),
)
_METHODS = {name: name for name in _SAME_NAMES} | {"u": "u3", "global_phase": "gphase"}

# These are translated from what they mean, since a definition is missing, long or approximate.
WHOLE = (AnnotatedOperation, ControlledGate, HamiltonianGate, PauliEvolutionGate, UnitaryGate)

MOST_STEPS = 2**24  # the library's limit on gates


def steps_of(item: CircuitInstruction, wires: Wires) -> list[Step]:
    """The steps of a unitary instruction whose qubits are these wires."""
    if item.is_standard_gate() and item.name in _METHODS:
        return [Step(_METHODS[item.name], wires, tuple(item.params))]
    op = item.operation
    if isinstance(op, Barrier | Delay | IGate):
        return []
    if isinstance(op, ControlledGate) and _is_its_base_under_controls(op):
        count = op.num_ctrl_qubits
        base = steps_of(CircuitInstruction(op.base_gate), wires[count:])
        return controlled(when_wires_are(wires[:count], op.ctrl_state), base)
    if isinstance(op, AnnotatedOperation):
        return _annotated(op, wires)
    if isinstance(op, PauliEvolutionGate):
        return _pauli_evolution(op, wires)
    if isinstance(op, UnitaryGate) and len(wires) <= MAX_UNITARY_WIRES:
        return [Step("unitary", wires[::-1], (op.params[0],))]
    if isinstance(op, HamiltonianGate) and len(wires) <= MAX_UNITARY_WIRES:
        return _evolution(op.params[0], op.params[1], wires)
    body = definition(op)
    wire_of = dict(zip(body.qubits, wires, strict=True))
    parts = (steps_of(part, tuple(wire_of[q] for q in part.qubits)) for part in body.data)
    return [*phase_of(body), *(step for steps in parts for step in steps)]


def phase_of(circuit: QuantumCircuit) -> list[Step]:
    phase = circuit.global_phase
    return [] if isinstance(phase, float) and not phase else [Step("gphase", (), (phase,))]


def definition(op: Any) -> QuantumCircuit:
    """A circuit of simpler operations: the one that defines `op`, its synthesis or its matrix."""
    try:
        if (body := getattr(op, "definition", None)) is not None:
            return body
        alone = QuantumCircuit(op.num_qubits, op.num_clbits)
        body = alone.copy()
        alone.append(op, alone.qubits, alone.clbits)
        synthesised = HighLevelSynthesis(qubits_initially_zero=False)(alone)
        if op.name not in synthesised.count_ops():
            return synthesised
        if hasattr(op, "__array__"):
            body.unitary(op.to_matrix(), body.qubits)
            return body
    except (QiskitError, TypeError) as error:
        raise ValueError(f"Qiskit cannot decompose the instruction {op.name!r}: {error}") from error
    raise ValueError(f"the instruction {op.name!r} has no definition or matrix to simulate")


def _is_its_base_under_controls(op: ControlledGate) -> bool:
    base = op.base_gate
    if base is None or op.num_qubits != op.num_ctrl_qubits + base.num_qubits:
        return False  # it has ancillas, or several targets
    if not op.params or isinstance(base, UnitaryGate):
        return True
    # Assigning parameters does not reach the definition of a composite base. A `cu` has a fourth
    # angle, which its base lacks.
    return len(op.params) < 4 and bool(CircuitInstruction(base).is_standard_gate())


def _inverse(steps: list[Step]) -> list[Step]:
    return [step._replace(inverse=not step.inverse) for step in reversed(steps)]


def _annotated(op: AnnotatedOperation, wires: Wires) -> list[Step]:
    if not op.modifiers:
        return steps_of(CircuitInstruction(op.base_op), wires)
    *others, last = op.modifiers
    inner = AnnotatedOperation(op.base_op, others)
    if isinstance(last, ControlModifier):
        count = last.num_ctrl_qubits
        controls = when_wires_are(wires[:count], last.ctrl_state)
        return controlled(controls, _annotated(inner, wires[count:]))
    power = -1 if isinstance(last, InverseModifier) else last.power
    if power == int(power):
        steps = _annotated(inner, wires)
        if abs(power) * len(steps) > MOST_STEPS:
            raise ValueError(f"the power {power} of {op.base_op.name!r} has too many gates")
        return (steps if power > 0 else _inverse(steps)) * abs(int(power))
    if CircuitInstruction(op.base_op).is_parameterized() or len(wires) > MAX_UNITARY_WIRES:
        raise ValueError(
            f"the power {power} of {op.base_op.name!r} needs a gate without parameters, on at most "
            f"{MAX_UNITARY_WIRES} qubits"
        )
    return [Step("unitary", wires[::-1], (Operator(op).data,))]


def _pauli_evolution(op: PauliEvolutionGate, wires: Wires) -> list[Step]:
    """The exact exp(-i t H), which is also what Qiskit's reference primitives apply."""
    parts = op.operator if isinstance(op.operator, list) else [op.operator]
    total = SparsePauliOp.sum([as_pauli_sum(part) for part in parts])
    x, z = total.paulis.x, total.paulis.z
    overlaps = x.astype(np.float32) @ z.T.astype(np.float32)
    if not np.any((overlaps + overlaps.T) % 2):  # all terms commute
        return [
            Step("pauli_rotation", tuple(wires[q] for q in on), (2 * k.real * op.time, letters))
            if letters
            else Step("gphase", (), (-k.real * op.time,))
            for letters, on, k in total.to_sparse_list()
        ]
    support = np.flatnonzero(np.any(x | z, axis=0)).tolist()
    if len(support) > MAX_UNITARY_WIRES:
        raise ValueError(
            f"a PauliEvolution has terms that do not commute on {len(support)} qubits, and its "
            f"exact matrix may have at most {MAX_UNITARY_WIRES}; decompose or transpile the "
            "circuit to run the gate's product formula"
        )
    terms = [(word, [*map(support.index, on)], k) for word, on, k in total.to_sparse_list()]
    matrix = SparsePauliOp.from_sparse_list(terms, len(support)).to_matrix()
    return _evolution(matrix, op.time, tuple(wires[q] for q in support))


def _evolution(hamiltonian: Any, time: Any, wires: Wires) -> list[Step]:
    """exp(-i time H) as a phase on each eigenvector, so that the time may be a parameter."""
    energies, vectors = np.linalg.eigh(hamiltonian)
    basis = Step("unitary", wires[::-1], (vectors,))
    phases = (
        Step("gphase", (), (-energy * time,), when_wires_are(wires, index))
        for index, energy in enumerate(energies.tolist())
    )
    return [basis._replace(inverse=True), *phases, basis]
