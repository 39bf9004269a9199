"""The steps of Aer's errors, and the rules by which a NoiseModel attaches them to instructions.

A model has no public tables, and its `to_dict` leaves out the relaxation during delays. So this
module reads the model's attributes, and refuses a model that has one that it does not know.
"""

import collections
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import CircuitInstruction, Delay
from qiskit.quantum_info import Choi, Pauli, SuperOp

from ..._checks import refusal
from .steps import Step, Wires

# The names of the instructions that are channels themselves.
CHANNELS = ("kraus", "quantum_channel", "superop")

_KNOWN_ATTRIBUTES = {
    *("_basis_gates", "_noise_instructions", "_noise_qubits", "_custom_noise_passes"),
    *("_default_quantum_errors", "_local_quantum_errors"),
    *("_default_readout_error", "_local_readout_errors"),
}

_PAULI_GATES = {"id", "x", "y", "z", "pauli"}

_LEAST_WEIGHT = 1e-15  # a smaller eigenvalue of a Choi matrix is rounding
_MOST_KRAUS_QUBITS = 5  # a Choi matrix on more would take minutes to diagonalise


class Noise:
    """A NoiseModel, which is read as it stands whenever a circuit is translated."""

    def __init__(self, model: Any) -> None:
        if not any(kind.__name__ == "NoiseModel" for kind in type(model).__mro__):
            raise refusal("noise_model", model, "a NoiseModel of qiskit_aer, or None")
        from qiskit_aer.backends.backend_utils import BASIS_GATES

        for name in vars(model).keys() - _KNOWN_ATTRIBUTES:
            raise ValueError(f"noise_model has the part {name!r}, which qshard cannot represent")
        self.model = model
        self._aer_names = set(BASIS_GATES["automatic"])
        self._converted: dict[str, list[Step]] = {}  # by each error's id, which is never reused

    def contents(self) -> list[Any]:
        """A value that changes if the model does. Aer gives each new or composed error a new id."""
        model = self.model
        tables = model._default_quantum_errors, *model._local_quantum_errors.values()
        readouts = {None: model._default_readout_error, **model._local_readout_errors}
        return [
            list(model._local_quantum_errors),
            [{key: error.id for key, error in table.items()} for table in tables],
            {key: error and error.probabilities.tobytes() for key, error in readouts.items()},
            list(model._custom_noise_passes),
        ]

    def ends_at(self, item: CircuitInstruction, qubits: Wires) -> bool:
        """Whether the instruction is one operation to Aer, so that its parts have no errors."""
        return item.name in self._aer_names or self._error(item, qubits) is not None

    def errors(self, item: CircuitInstruction, qubits: Wires) -> list[Step]:
        """The steps that follow an instruction, or that come before it if it is a measurement."""
        steps: list[Step] = []
        if (error := self._error(item, qubits)) is not None:
            if error.num_qubits != len(qubits):
                raise ValueError(
                    f"noise_model has an error on {error.num_qubits} qubits for {item.name!r}, "
                    f"which acts on {len(qubits)}"
                )
            if error.id not in self._converted:
                self._converted[error.id] = _steps_of_error(error)
            steps += _moved(self._converted[error.id], qubits)
        for custom in self.model._custom_noise_passes:
            if type(custom).__name__ != "RelaxationNoisePass" or custom._ops != (Delay,):
                raise ValueError(
                    f"noise_model has a {type(custom).__name__} other than the relaxation during "
                    "delays; run that pass on the circuit instead"
                )
            if item.name == "delay":
                steps += _relaxation(custom, item.operation, qubits)
        return steps

    def readout(self, qubit: int) -> NDArray[np.float64] | None:
        """P[i, j], the probability that an outcome of i is recorded as j; None if it is exact."""
        local = self.model._local_readout_errors
        _refuse_joint("readout error", local, qubit)
        error = local.get((qubit,), self.model._default_readout_error)
        return None if error is None else np.asarray(error.probabilities, float)

    def _error(self, item: CircuitInstruction, qubits: Wires) -> Any:
        """A gate's label takes the place of its name, and a local error that of a general one."""
        name = item.name
        is_gate = name not in ("measure", "reset", "initialize")
        key = item.label or name if is_gate else name
        local = self.model._local_quantum_errors.get(key, {})
        if name in ("measure", "reset"):
            _refuse_joint(f"error of {name!r}", local, qubits[0])
        return local.get(qubits, self.model._default_quantum_errors.get(key))


def _refuse_joint(what: str, errors: dict[Wires, Any], qubit: int) -> None:
    for qubits in errors:
        if len(qubits) > 1 and qubit in qubits:
            raise ValueError(
                f"noise_model has a joint {what} on the qubits {list(qubits)}, but each such "
                "instruction acts on one qubit, so the error has no place in the circuit"
            )


def _relaxation(custom: Any, delay: Delay, qubits: Wires) -> list[Step]:
    if delay.is_parameterized() or delay.unit == "expr":
        raise ValueError(
            f"the relaxation during a delay of {delay.duration} needs a fixed duration"
        )
    error = custom._func(delay, list(qubits))
    return [] if error is None else _moved(_steps_of_error(error), qubits)


def keeps_zeros(step: Step) -> bool:
    """Whether a step is a channel that leaves its wires in |0>, as relaxation does."""
    if step.name != "channel":
        return False
    return bool(np.square(np.abs(step.arguments[0][:, 1:, 0])).sum() <= _LEAST_WEIGHT)


def steps_of_channel(op: Any, qubits: Wires) -> list[Step]:
    """The steps of an instruction of CHANNELS."""
    if op.name == "quantum_channel":
        return _moved(_steps_of_error(op._quantum_error), qubits)
    matrices = np.array(op.params, complex) if op.name == "kraus" else _kraus(SuperOp(op.params[0]))
    return [Step("channel", qubits[::-1], (matrices,))]


def _moved(steps: list[Step], qubits: Wires) -> list[Step]:
    return [step._replace(wires=tuple(qubits[q] for q in step.wires)) for step in steps]


def _steps_of_error(error: Any) -> list[Step]:
    """The steps of an error on the qubits 0, 1, ... Those of Pauli errors may have any width."""
    if hasattr(error, "generators"):  # a PauliLindbladError, whose terms are independent
        terms = zip(error.generators, error.rates, strict=True)
        return [
            step for pauli, rate in terms for step in _paulis([pauli], [-math.expm1(-2 * rate) / 2])
        ]
    if hasattr(error, "paulis"):
        return _paulis(error.paulis, error.probabilities)
    if all(_PAULI_GATES.issuperset(circuit.count_ops()) for circuit in error.circuits):
        return _paulis(list(map(Pauli, error.circuits)), error.probabilities)
    return [Step("channel", tuple(reversed(range(error.num_qubits))), (_kraus(error),))]


def _paulis(paulis: Any, probabilities: Any) -> list[Step]:
    """A "pauli_error" on the qubits that it changes. Its argument maps letters to probabilities."""
    support = np.flatnonzero(np.any([pauli.x | pauli.z for pauli in paulis], axis=0)).tolist()
    totals: dict[str, float] = collections.defaultdict(float)
    for pauli, probability in zip(paulis, probabilities, strict=True):
        totals["".join("IXZY"[pauli.x[q] + 2 * pauli.z[q]] for q in support)] += float(probability)
    totals.pop("I" * len(support), None)
    return [Step("pauli_error", tuple(support), (dict(totals),))] if totals else []


def _kraus(channel: Any) -> NDArray[np.complex128]:
    """The Kraus matrices. Qiskit's own conversion would drop those with a weight below 1e-8."""
    if channel.num_qubits > _MOST_KRAUS_QUBITS:
        raise ValueError(f"an error on {channel.num_qubits} qubits must consist of Pauli strings")
    weights, vectors = np.linalg.eigh(Choi(channel).data)
    size, kept = 2**channel.num_qubits, weights > _LEAST_WEIGHT
    return np.asarray((vectors[:, kept] * np.sqrt(weights[kept])).T.reshape(-1, size, size).mT)


def kraus_of(step: Step) -> NDArray[np.complex128]:
    """The Kraus matrices of a "channel", "pauli_error" or "readout_error", with its controls.

    The controls, which are outcomes, are the most significant bits of the matrices' indices.
    """
    (given,) = step.arguments
    if step.name == "pauli_error":
        totals = given | {"I" * len(step.wires): max(0.0, 1 - sum(given.values()))}
        given = np.array([math.sqrt(p) * Pauli(word).to_matrix() for word, p in totals.items()])
    elif step.name == "readout_error":
        given = np.sqrt(given.T) * np.eye(4).reshape(4, 2, 2)
    if not step.controls:
        return np.asarray(given, complex)
    holds = np.zeros(2 ** len(step.controls))
    holds[int("".join(str(bit) for _, bit in step.controls), 2)] = 1
    elsewhere = np.kron(np.diag(1 - holds), np.eye(given.shape[-1]))
    return np.array([elsewhere, *(np.kron(np.diag(holds), matrix) for matrix in given)], complex)
