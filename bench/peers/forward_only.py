"""Simulators without gradients. Each gets its circuits ready-made, and fuses gates as it likes."""

import os
from typing import Any

import numpy as np

from .steps import Step, UnsuitedError
from .workload import Workload

_CORES = len(os.sched_getaffinity(0))


def _require_forward(work: Workload) -> None:
    if work.weight_grad or work.output != "z":
        raise UnsuitedError("it is timed on values alone")


def qsim(work: Workload, rows: int, on_gpu: bool, *, fused_wires: int) -> Step:
    import cirq
    import qsimcirq

    _require_forward(work)
    wires, (x, w, _) = cirq.LineQubit.range(work.n_wires), work.data(rows)
    kinds: dict[str, Any] = {"rx": cirq.rx, "ry": cirq.ry, "rz": cirq.rz, "cx": cirq.CXPowGate}
    circuits = [
        cirq.Circuit(
            kinds[g.name](*map(float, g.angles(row, w))).on(*(wires[q] for q in g.wires))
            for g in work.gates
        )
        for row in x
    ]
    options = qsimcirq.QSimOptions(max_fused_gate_size=fused_wires, cpu_threads=_CORES)
    simulator, each_z = qsimcirq.QSimSimulator(options), [cirq.Z(wire) for wire in wires]
    return lambda: [np.real([simulator.simulate_expectation_values(c, each_z) for c in circuits])]


def aer(work: Workload, rows: int, on_gpu: bool, *, fused_wires: int) -> Step:
    from qiskit import QuantumCircuit
    from qiskit.quantum_info import Pauli
    from qiskit_aer import AerSimulator

    _require_forward(work)
    (x, w, _), circuits = work.data(rows), []
    for row in x:
        circuits.append(c := QuantumCircuit(work.n_wires))
        for gate in work.gates:
            getattr(c, gate.name)(*map(float, gate.angles(row, w)), *gate.wires)
        for wire in range(work.n_wires):
            c.save_expectation_value(Pauli("Z"), [wire], label=str(wire))
    simulator = AerSimulator(method="statevector", precision="single", fusion_max_qubit=fused_wires)

    def step() -> list[Any]:
        result = simulator.run(circuits, shots=1).result()
        return [
            np.array([[result.data(i)[str(q)] for q in range(work.n_wires)] for i in range(rows)])
        ]

    return step
