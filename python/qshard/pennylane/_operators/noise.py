"""Translates PennyLane's channels, and its start from a density matrix, into steps."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.operation import Channel, Operator

from .._arrays.values import is_complex, is_constant, is_plain, kind_of, parts_of, shape_of
from .steps import Step, Taken

# The channels whose parameters are the strengths of one of the library's. They are matched by exact
# type, since a subclass may mean something else. Any other channel runs as its Kraus matrices.
NAMED = {
    qml.AmplitudeDamping: "amplitude_damping",
    qml.BitFlip: "bit_flip",
    qml.DepolarizingChannel: "depolarizing",
    qml.GeneralizedAmplitudeDamping: "generalized_amplitude_damping",
    qml.PauliError: "pauli_error",
    qml.PhaseDamping: "phase_damping",
    qml.PhaseFlip: "phase_flip",
    qml.ResetError: "reset_error",
    qml.ThermalRelaxationError: "thermal_relaxation",
}

# The names of the steps that make a circuit mixed.
STEPS = frozenset(("channel", "pauli_error", "kraus", "kraus_angles", "mixed_state"))

# This stands for an infinite time of relaxation, since the library takes only finite numbers.
_NEVER = 1e30


def is_noise(op: Operator) -> bool:
    return isinstance(op, Channel | qml.QubitDensityMatrix)


def has_noise(operations: Iterable[Operator]) -> bool:
    return any(is_noise(part) for op in operations for part in parts_of(op))


def is_given_by_matrices(op: Operator) -> bool:
    return is_noise(op) and type(op) not in NAMED


def is_fixed_strength(value: Any) -> bool:
    """Whether it is one number that is not trained, and so a constant of the circuit.

    The library can then fold the channel into its neighbours, and take higher derivatives by the
    other parameters.
    """
    if type(value) is float:
        return True
    kind = kind_of(value)
    return not (kind.is_complex or kind.is_odd or shape_of(value)) and is_constant(value)


def named_step(op: Operator) -> Step:
    """The detail is the channel's name or, for a PauliError, its letters."""
    if type(op) is qml.PauliError:
        return Step("pauli_error", op.wires.labels, "".join(op.hyperparameters["operators"]))
    return Step("channel", op.wires.labels, NAMED[type(op)])


def take_channel(op: Channel) -> Taken:
    """Constant Kraus matrices are part of their step, since the library runs those much faster."""
    if type(op) in NAMED:
        return Taken(named_step(op), tuple(_strength(op, value) for value in op.data))
    matrices = op.kraus_matrices()
    if not all(map(is_constant, matrices)):
        return Taken(Step("kraus_angles", op.wires.labels, len(matrices)), _parts(matrices), 2)
    entries = np.array([k if is_plain(k) else math.to_numpy(k) for k in matrices], np.complex128)
    _check_shape(op, entries.shape[1:])
    return Taken(Step("kraus", op.wires.labels, entries.tobytes()))


def take_density_matrix(op: Operator) -> Taken:
    _check_shape(op, math.shape(op.data[0])[-2:])
    return Taken(Step("mixed_state", op.wires.labels), _parts(op.data), 2)


def _strength(op: Operator, value: Any) -> Any:
    if is_complex(value):
        raise ValueError(f"{op.name} has a complex strength; it must be real")
    if not is_fixed_strength(value) or np.isfinite(value := float(value)):
        return value
    if type(op) is qml.ThermalRelaxationError and value == np.inf:
        return _NEVER
    raise ValueError(f"{op.name} has the strength {value}; it must be finite")


def _parts(matrices: Any) -> tuple[Any, ...]:
    """The real parts of all the matrices, and then any imaginary parts."""
    if not any(map(is_complex, matrices)):
        return tuple(matrices)
    real = [math.real(k) if is_complex(k) else k for k in matrices]
    return *real, *(math.imag(k) if is_complex(k) else np.zeros(k.shape) for k in matrices)


def _check_shape(op: Operator, shape: Iterable[int]) -> None:
    if (found := tuple(shape)) != (needed := (2 ** len(op.wires),) * 2):
        raise ValueError(f"{op.name} has a matrix of shape {found}; on its wires it needs {needed}")
