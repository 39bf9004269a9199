"""Finds the ground state of a molecule through PennyLane, and compares its energy with the exact.

Usage: python molecule.py [DEVICE]

The molecule is a chain of four hydrogen atoms in the STO-3G basis, which takes eight wires. DEVICE
is qshard.qubit by default.
"""

import sys
from typing import Any

import numpy as np
import pennylane as qml
import scipy.optimize

SPACING = 1.8  # between neighbouring atoms, in bohr
ATOMS = 4
CHEMICAL_ACCURACY = 1.6e-3  # in hartree


def main(device_name: str = "qshard.qubit") -> None:
    positions = np.array([[0.0, 0.0, SPACING * atom] for atom in range(ATOMS)])
    molecule = qml.qchem.Molecule(["H"] * ATOMS, positions)
    hamiltonian, n_wires = qml.qchem.molecular_hamiltonian(molecule)
    occupied = qml.qchem.hf_state(molecule.n_electrons, n_wires)
    excitations = qml.qchem.excitations(molecule.n_electrons, n_wires)
    singles, doubles = qml.qchem.excitations_to_wires(*excitations)

    @qml.qnode(qml.device(device_name, wires=n_wires))
    def energy(weights: Any) -> Any:
        qml.UCCSD(weights, range(n_wires), singles, doubles, occupied)
        return qml.expval(hamiltonian)

    def energy_and_gradient(weights: Any) -> Any:
        gradient = qml.grad(energy, argnums=0)
        slopes = gradient(weights)
        return gradient.forward, slopes

    # With all weights at zero, the circuit prepares the Hartree-Fock state.
    start = np.zeros(len(singles) + len(doubles))
    found = scipy.optimize.minimize(energy_and_gradient, start, jac=True, tol=1e-4)
    exact = np.linalg.eigvalsh(hamiltonian.sparse_matrix().toarray())[0]

    print(f"Hartree-Fock: {energy(start):.6f} hartree")
    print(f"UCCSD:        {found.fun:.6f} hartree")
    print(f"exact:        {exact:.6f} hartree")
    if abs(found.fun - exact) > CHEMICAL_ACCURACY:
        sys.exit("the energy is not within chemical accuracy of the exact one")


if __name__ == "__main__":
    main(*sys.argv[1:2])
