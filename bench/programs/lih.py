"""Times the workload `lih` through `Simulator.vjp`, against lightning.qubit's adjoint method.

A step is lithium hydride's energy and its gradient by the angles of all 92 excitations, in float64.
Both must agree. The exit status is 1 if the target is missed.
"""

import argparse
import sys
from typing import Any

import numpy as np
import pennylane as qml
from front_ends.timing import medians

import qshard as qs

from . import molecule
from .molecule import Molecule
from .program import Step

LEAST_LEAD = 20
SECONDS = 5


def on_simulator(lih: Molecule, weights: Any) -> Step:
    circuit = qs.Circuit(lih.n_wires)
    angles = circuit.weights(lih.n_excitations)
    for wire in np.flatnonzero(lih.occupied):
        circuit.x(wire)
    # AllSinglesDoubles applies the doubles first, although the singles' angles come first.
    for angle, wires in zip(angles[len(lih.singles) :], lih.doubles, strict=True):
        circuit.double_excitation(angle, *wires)
    for angle, wires in zip(angles[: len(lih.singles)], lih.singles, strict=True):
        circuit.single_excitation(angle, *wires)
    circuit.expval(lih.terms)
    simulator = qs.Simulator(circuit, "cpu")

    def step() -> Any:
        energy, _, gradient = simulator.vjp(None, weights, [1.0])
        return energy[0], gradient

    return step


def on_lightning(lih: Molecule, weights: Any) -> Step:
    hamiltonian = lih.hamiltonian()

    @qml.qnode(qml.device("lightning.qubit", wires=lih.n_wires), diff_method="adjoint")
    def energy(weights: Any) -> Any:
        lih.ansatz(weights)
        return qml.expval(hamiltonian)

    def step() -> Any:
        gradient = qml.grad(energy, argnums=0)
        slopes = gradient(weights)
        return gradient.forward, slopes

    return step


def main() -> None:
    argparse.ArgumentParser("python -m programs.lih", description=__doc__).parse_args()
    lih = molecule.lithium_hydride()
    weights = np.random.default_rng(0).normal(size=lih.n_excitations) / 10
    steps = on_simulator(lih, weights), on_lightning(lih, weights)
    for found, expected in zip(steps[0](), steps[1](), strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)
    ours, theirs = medians(steps, SECONDS)
    lead = theirs / ours
    print(f"qshard {1e3 * ours:.2f} ms, lightning.qubit {1e3 * theirs:.2f} ms")
    print(f"lead {lead:.1f} (target {LEAST_LEAD})")
    sys.exit(lead < LEAST_LEAD)


if __name__ == "__main__":
    main()
