"""Finds the ground state of an Ising chain by natural-gradient descent, and by plain descent.

The natural gradient is the gradient divided by the state's metric tensor. Its steps are short in
the directions where the state changes quickly, and long where it changes slowly.
"""

import numpy as np

import qshard as qs

WIRES, LAYERS, STEPS = 6, 4, 60
FIELD = 1.0
RATE = 0.05
DAMPING = 1e-3  # the metric is singular wherever two weights move the state alike


def ising_circuit() -> qs.Circuit:
    """The output is the energy of a ring, -sum Z Z - FIELD sum X."""
    bonds = [(wire, (wire + 1) % WIRES) for wire in range(WIRES)]
    c = qs.Circuit(WIRES)
    for wire in range(WIRES):
        c.h(wire)
    for couplings, fields in c.weights(LAYERS, 2, WIRES):
        for coupling, bond in zip(couplings, bonds, strict=True):
            c.rzz(coupling, *bond)
        for wire, field in enumerate(fields):
            c.rx(field, wire)
    energy = {f"Z{a} Z{b}": -1.0 for a, b in bonds} | {f"X{wire}": -FIELD for wire in range(WIRES)}
    c.expval(energy)
    return c


def exact_energy() -> float:
    """The ring is a system of free fermions, whose modes' energies add up."""
    momenta = np.pi * (2 * np.arange(WIRES) + 1) / WIRES
    return -float(np.sqrt(1 + FIELD**2 - 2 * FIELD * np.cos(momenta)).sum())


def descend(circuit: qs.Circuit, *, natural: bool) -> float:
    sim = qs.Simulator(circuit)
    w = np.random.default_rng(0).uniform(0, 0.5, circuit.n_weights)
    for _ in range(STEPS):
        _, _, gradient = sim.vjp(None, w, [1.0])
        if natural:
            metric = sim.metric_tensor(None, w)
            gradient = np.linalg.solve(metric + DAMPING * np.eye(len(w)), gradient)
        w -= RATE * gradient
    return float(sim.run(None, w)[0])


def main() -> None:
    circuit = ising_circuit()
    print(f"plain descent:   {descend(circuit, natural=False):.6f}")
    print(f"natural descent: {descend(circuit, natural=True):.6f}")
    print(f"exact:           {exact_energy():.6f}")


if __name__ == "__main__":
    main()
