"""Makes a Simulator for the expectations, the classical bits or the state of a QuantumCircuit.

Only the light cone of the outputs is translated, so a circuit for a large device is as small as
the circuit that it was transpiled from.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import Parameter, QuantumCircuit

from .._circuit import Circuit
from .._options import Devices
from .._simulator import Simulator
from ._translation.noise import Noise
from ._translation.observables import as_pauli_sum, on_wires, terms_of
from ._translation.placement import place
from ._translation.reading import read
from ._translation.writing import write


class Model(NamedTuple):
    """A circuit, the parameters that are its inputs and its weights, and how it is simulated."""

    circuit: QuantumCircuit
    inputs: Sequence[Parameter]
    weights: Sequence[Parameter]
    devices: Devices
    noise: Noise | None


def of_expectations(model: Model, observables: Iterable[Any]) -> Simulator:
    """A simulator with an output for each observable."""
    flat, all_terms = read(model.circuit, model.noise), []
    for observable in map(as_pauli_sum, observables):
        if observable.num_qubits != flat.n_qubits:
            raise ValueError(
                f"an observable has {observable.num_qubits} qubits, and the circuit has "
                f"{flat.n_qubits}; for a transpiled circuit, use observable.apply_layout"
            )
        all_terms.append(terms_of(observable))
    observed = {qubit for terms in all_terms for _, qubits in terms for qubit in qubits}
    placed = place(flat, observed, (), whole=False)
    circuit = write(Circuit, placed, model.inputs, model.weights)
    for terms in all_terms:
        circuit.expval(on_wires(terms, placed.wire_of.__getitem__))
    return Simulator(circuit, model.devices)


def of_state(model: Model) -> Simulator:
    """A simulator of the state of the qubits in use, up to its global phase."""
    flat = read(model.circuit, model.noise)
    wires = {wire for step in flat.steps for wire in step.wires + step.control_wires}
    qubits = [wire for wire in wires if wire < flat.n_qubits]
    placed = place(flat, qubits, (), whole=False)
    if placed.n_wires > max(1, len(qubits)) or any(step.name == "reset" for step in placed.steps):
        raise ValueError("the circuit resets or measures a qubit midway, so it has no single state")
    circuit = write(Circuit, placed, model.inputs, model.weights)
    circuit.state()
    return Simulator(circuit, model.devices)


class Bits:
    """Simulates the classical bits of these numbers, as shots or else as probabilities."""

    def __init__(self, model: Model, numbers: Iterable[int], *, shots: bool) -> None:
        flat = read(model.circuit, model.noise)
        self._values = [flat.bits[number] for number in numbers]
        outcomes = sorted({wire for value in self._values for wire in value.wires})
        placed = place(flat, (), outcomes, whole=False)
        circuit = write(Circuit, placed, model.inputs, model.weights)
        self._wire_of = placed.wire_of
        self._read = [placed.wire_of[wire] for wire in outcomes] or [0]
        if not shots:
            circuit.probs(self._read)
        self.simulator = Simulator(circuit, model.devices)

    def sample(self, X: NDArray[Any], shots: int, seed: int) -> list[NDArray[np.uint8]]:
        """An array [..., shots] for each bit."""
        samples = self.simulator.sample(X, shots=shots, seed=seed)
        return self._bits(np.moveaxis(samples, -1, 0), samples.shape[:-1])

    def integers(self) -> NDArray[Any]:
        """For each output's probability, the integer of the bits. The first bit is the lowest."""
        outputs = np.arange(2 ** len(self._read))
        on_wire = {
            wire: (outputs >> place & 1).astype(np.uint8)
            for place, wire in enumerate(reversed(self._read))
        }
        total = np.zeros(outputs.shape, np.int64 if len(self._values) < 64 else object)
        for bit in reversed(self._bits(on_wire, outputs.shape)):
            total = 2 * total + bit.astype(total.dtype)
        return total

    def _bits(self, on_wire: Any, shape: tuple[int, ...]) -> list[NDArray[np.uint8]]:
        """Each bit's values, given those that the Circuit's wires were found to have."""
        return [
            np.broadcast_to(
                value.table.astype(np.uint8)[tuple(on_wire[self._wire_of[w]] for w in value.wires)],
                shape,
            )
            for value in self._values
        ]
