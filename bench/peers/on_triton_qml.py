"""triton-qml, the fused Triton kernels of Kawase's arXiv:2603.02804, under PyTorch."""

import itertools
from typing import Any

import torch
from triton_qml.simulator import FunctionalQuantumSimulator

from .steps import Step, UnsuitedError, WarmedUp, in_torch
from .workload import Workload


def fused(work: Workload, rows: int, on_gpu: bool, *, fused_wires: int) -> Step:
    """One kernel applies the rotations of `fused_wires` wires, and one a layer's CNOTs or CZs.

    PyTorch itself measures, which takes one pass over the states for all wires.
    """
    if work.family not in ("layers", "real", "reupload") or not work.weight_grad:
        raise UnsuitedError("it is written for the gradients of layers, real and reupload")
    n, device = work.n_wires, "cuda" if on_gpu else "cpu"
    simulator = FunctionalQuantumSimulator(n, device)
    entanglers = {"cx": simulator.apply_fused_cnot_gate, "cz": simulator.apply_fused_cz_gate}
    signs = (1.0 - 2 * (torch.arange(1 << n)[:, None] >> torch.arange(n) & 1)).to(device)
    layers = [
        (name, list(gates))
        for name, gates in itertools.groupby(work.gates, lambda g: g.name in entanglers and g.name)
    ]

    def circuit(x: Any, w: Any) -> Any:
        state, x, w = simulator.create_initial_state(len(x)), x.T.contiguous().unbind(), w.unbind()
        for entangler, gates in layers:
            if entangler:
                state = entanglers[entangler](state, [list(gate.wires) for gate in gates])
                continue
            for first in range(0, n, fused_wires):
                block = [g for g in gates if 0 <= g.wires[0] - first < fused_wires]
                rotations = [[g.name, g.wires[0], *g.angles(x, w)] for g in block]
                state = simulator.apply_1q2q_pauli_rotation_gate_sequence(state, rotations)
        return torch.view_as_real(state).square().sum(-1) @ signs

    return WarmedUp(in_torch(circuit, work, rows, on_gpu))
