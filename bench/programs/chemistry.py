"""Programs that look for a molecule's ground state."""

from typing import Any

import pennylane as qml
from numpy.random import Generator
from pennylane import numpy as pnp

from . import molecule
from .program import MakeDevice, Step, program


def _ansatz_gradient(device: MakeDevice, rng: Generator, lih: Any, hamiltonian: Any) -> Step:
    @qml.qnode(device(lih.n_wires))
    def energy(weights: Any) -> Any:
        lih.ansatz(weights)
        return qml.expval(hamiltonian)

    weights = pnp.array(rng.normal(size=lih.n_excitations) / 10)
    return lambda: qml.grad(energy)(weights)


@program()
def lithium_hydride(device: MakeDevice, rng: Generator) -> Step:
    lih = molecule.lithium_hydride()
    hamiltonian = lih.hamiltonian()
    return _ansatz_gradient(device, rng, lih, hamiltonian)


@program()
def coupled_cluster(device: MakeDevice, rng: Generator) -> Step:
    lih = molecule.lithium_hydride()
    hamiltonian = lih.hamiltonian()
    singles, doubles = qml.qchem.excitations_to_wires(lih.singles, lih.doubles[::4])

    @qml.qnode(device(lih.n_wires))
    def energy(weights: Any) -> Any:
        qml.UCCSD(weights, range(lih.n_wires), singles, doubles, lih.occupied)
        return qml.expval(hamiltonian)

    weights = pnp.array(rng.normal(size=len(singles) + len(doubles)) / 10)
    return lambda: qml.grad(energy)(weights)


# default.qubit cannot backpropagate through a sparse matrix.
@program(peers=("lightning.qubit",))
def sparse_energy(device: MakeDevice, rng: Generator) -> Step:
    lih = molecule.lithium_hydride()
    wires = range(lih.n_wires)
    hamiltonian = qml.SparseHamiltonian(lih.hamiltonian().sparse_matrix(wires), wires)
    return _ansatz_gradient(device, rng, lih, hamiltonian)


# default.qubit takes many seconds for a step, and is far behind Lightning.
@program(peers=("lightning.qubit",))
def growing_ansatz(device: MakeDevice, rng: Generator) -> Step:
    """An adaptive ansatz, which gains an excitation before each gradient. No circuit repeats."""
    lih = molecule.lithium_hydride()
    hamiltonian = lih.hamiltonian()

    @qml.qnode(device(lih.n_wires))
    def energy(weights: Any, excitations: list[list[int]]) -> Any:
        qml.BasisState(lih.occupied, range(lih.n_wires))
        for weight, wires in zip(weights, excitations, strict=True):
            qml.DoubleExcitation(weight, wires)
        return qml.expval(hamiltonian)

    def step() -> Any:
        chosen = rng.permutation(lih.doubles)[:8].tolist()
        weights = pnp.array(rng.normal(size=4) / 10)
        for count in range(5, 9):
            weights = pnp.append(weights, 0.0)
            weights -= 0.5 * qml.grad(energy, argnums=0)(weights, chosen[:count])
        return weights

    return step
