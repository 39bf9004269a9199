"""Reads lithium hydride from lih.json, whose entry "about" says where the Hamiltonian is from."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pennylane as qml


class Molecule(NamedTuple):
    terms: dict[str, float]  # the coefficient of each Pauli word, such as "X0 Z1 X2"
    n_wires: int
    occupied: Any  # the bits of the Hartree-Fock state
    singles: list[list[int]]  # the wires of each excitation
    doubles: list[list[int]]

    @property
    def n_excitations(self) -> int:
        return len(self.singles) + len(self.doubles)

    def hamiltonian(self) -> qml.operation.Operator:
        def word(label: str) -> qml.pauli.PauliWord:
            return qml.pauli.PauliWord({int(p[1:]): p[0] for p in label.split() if p != "I"})

        sentence = {word(label): coefficient for label, coefficient in self.terms.items()}
        return qml.pauli.PauliSentence(sentence).operation()

    def ansatz(self, weights: Any) -> None:
        """Applies every excitation to the Hartree-Fock state."""
        wires = range(self.n_wires)
        qml.AllSinglesDoubles(weights, wires, self.occupied, self.singles, self.doubles)


def lithium_hydride() -> Molecule:
    data = json.loads(Path(__file__).with_name("lih.json").read_text())
    size = data["electrons"], data["wires"]
    return Molecule(
        data["terms"], data["wires"], qml.qchem.hf_state(*size), *qml.qchem.excitations(*size)
    )
