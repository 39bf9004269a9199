"""The contenders that are PennyLane's own devices."""

import itertools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml

from .steps import Step, UnsuitedError, in_jax, in_torch
from .workload import Workload

_GATES = {"h": qml.H, "cx": qml.CNOT, "cz": qml.CZ, "rx": qml.RX, "ry": qml.RY, "rz": qml.RZ}
_GATES |= {"cry": qml.CRY, "rxx": qml.IsingXX, "ryy": qml.IsingYY, "rzz": qml.IsingZZ}
_GATES |= {"amplitude_damping": qml.AmplitudeDamping, "depolarizing": qml.DepolarizingChannel}

# default.qubit asks for complex128, and JAX says that it gets complex64, which is what we want.
warnings.filterwarnings("ignore", "Explicitly requested dtype")


def _program(work: Workload, fuses: bool, x: Any, w: Any) -> Any:
    """`fuses` joins rz, ry, rz into Rot. default.qubit gains, but Lightning would decompose it."""
    if work.embeds:
        qml.AmplitudeEmbedding(x.T, range(work.n_wires), normalize=True)
    for _, group in itertools.groupby(work.gates, lambda gate: (gate.wires, gate.weight is None)):
        gates = list(group)
        if fuses and [gate.name for gate in gates] == ["rz", "ry", "rz"]:
            qml.Rot(*(gate.angles(x, w)[0] for gate in gates), gates[0].wires)
            continue
        for gate in gates:
            _GATES[gate.name](*gate.angles(x, w), gate.wires)
    if work.output == "gram":
        return qml.state()
    return [qml.expval(_observable(terms)) for terms in work.observables()]


def _observable(terms: list[tuple[float, dict[int, str]]]) -> Any:
    return qml.pauli.PauliSentence({qml.pauli.PauliWord(word): k for k, word in terms}).operation()


def _function(
    work: Workload, device: Any, method: str | None, stack: Any
) -> Callable[[Any, Any], Any]:
    if work.is_noisy != (device.name == "default.mixed"):
        raise UnsuitedError("default.mixed takes the noisy workloads, and other devices the rest")

    def program(x: Any, w: Any) -> Any:
        return _program(work, method != "adjoint", x.T if x.ndim == 2 else x, w)

    options = {"device_vjp": True} if method == "adjoint" else {}
    qnode = qml.QNode(program, device, diff_method=method, **options)
    if work.output == "gram":
        return qnode
    return lambda x, w: stack(qnode(x, w), -1).reshape(*x.shape[:-1], -1)


def under_torch(work: Workload, rows: int, on_gpu: bool, name: str = "default.qubit") -> Step:
    import torch

    if on_gpu:  # default.qubit starts its state on the default device, and cannot move a batch
        torch.set_default_device("cuda")
    device = qml.device(name, wires=work.n_wires)
    return in_torch(_function(work, device, "backprop", torch.stack), work, rows, on_gpu)


def mixed(work: Workload, rows: int, on_gpu: bool) -> Step:
    """Under `jax.jit`, default.mixed would take minutes to compile even noisy-4."""
    return under_torch(work, rows, on_gpu, "default.mixed")


def under_jit(work: Workload, rows: int, on_gpu: bool) -> Step:
    import jax

    f = _function(
        work, qml.device("default.qubit", wires=work.n_wires), "backprop", jax.numpy.stack
    )
    return in_jax(jax.vmap(f, (0, None)), work, rows, on_gpu)


def lightning(work: Workload, rows: int, on_gpu: bool) -> Step:
    """Lightning gets one row at a time. It would split a batch, and lose the inputs' gradient."""
    import torch

    name = "lightning.gpu" if on_gpu else "lightning.qubit"
    device = qml.device(name, wires=work.n_wires, c_dtype=np.complex64)
    f = _function(work, device, "adjoint" if work.weight_grad else None, torch.stack)
    return in_torch(lambda x, w: torch.stack([f(row, w) for row in x]), work, rows, False)
