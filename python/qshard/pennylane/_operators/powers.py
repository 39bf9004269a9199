"""Powers of operators. A fractional one is the principal power of the operator's matrix.

That is V diag(exp(i z p)) V^H, where the matrix is V diag(exp(i p)) V^H and each eigenphase p lies
between -pi and pi. PennyLane's own decompositions scale a gate's angle without first reducing it to
that range, which gives another root.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
import scipy.linalg
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.operation import Operator
from pennylane.ops import Conditional
from pennylane.ops.op_math import CompositeOp, Evolution, Exp, Pow, SProd, Sum, SymbolicOp
from pennylane.tape import QuantumScript

from ..._native import MAX_UNITARY_WIRES
from .._arrays.values import is_complex, is_constant, is_trained, parts_of, shape_of
from .noise import has_noise
from .paulis import hermitian_sentence_of
from .steps import (
    FEW_WIRES,
    as_evolution,
    is_imaginary_exponential,
    is_unitary,
    strip_modifiers,
    when_wires_are,
    with_modifiers,
)

Expand = Callable[[Operator], list[Operator]]


class _Spectrum(NamedTuple):
    """A unitary's eigenphases, and a function that builds its gates for other eigenphases."""

    phases: list[Any]
    build: Callable[[list[Any]], list[Operator]]
    rounding: float = 0.0  # an eigenphase that is this near to -pi counts as pi


def decomposition(op: Pow, expand: Expand) -> list[Operator]:
    """The gates of a power. `expand` decomposes an operator into gates with reliable matrices."""
    base, controls, inverse = strip_modifiers(op.base)
    z = op.z
    if is_complex(z):
        raise DeviceError(f"the complex power {op.name} is not supported by qshard")
    is_integer = is_constant(z) and not shape_of(z) and float(z).is_integer()
    if has_noise([base]):
        if not is_integer or z < 0:
            raise DeviceError(
                f"{op.name} is not supported by qshard; a power of a channel must be 0, 1, 2, ..."
            )
        return [op.base] * int(z)
    if is_integer:
        return with_modifiers(controls, inverse, _integer_power(base, int(z), expand))
    return with_modifiers(
        controls, False, _real_power(Pow(with_modifiers((), inverse, [base])[0], z), expand)
    )


def with_condition_outside(op: Operator) -> Conditional | None:
    """Moves a condition out of the powers, controls and adjoints around it, with which it commutes.

    This gives None if the operation has no such condition.
    """
    base, controls, inverse = strip_modifiers(op)
    if isinstance(base, Pow) and (inner := with_condition_outside(base.base)):
        base = Conditional(inner.meas_val, Pow(inner.base, base.z))
    if not isinstance(base, Conditional):
        return None
    return Conditional(base.meas_val, *with_modifiers(controls, inverse, [base.base]))


def has_eigenbasis(op: Operator) -> bool:
    """Whether an evolution's generator is constant, Hermitian and narrow enough to diagonalise."""
    return _is_rotation(op) and len(op.wires) <= MAX_UNITARY_WIRES


def in_eigenbasis(op: Operator) -> list[Operator]:
    """The gates of an evolution, as a phase on each eigenvector of its generator."""
    rates, vectors = np.linalg.eigh(math.to_numpy(qml.matrix(op.base, op.wires)))
    return _diagonal(vectors, [-float(rate) * op.param for rate in rates], op)


def _integer_power(op: Operator, count: int, expand: Expand) -> list[Operator]:
    if isinstance(op, Exp) or _is_rotation(op):
        return [_with_angle(op, count * _angle_of(op))]
    if len(op.wires) <= FEW_WIRES and op.batch_size is None:
        matrix = _constant_matrix(op, expand)
        if matrix is not None:
            return [qml.QubitUnitary(np.linalg.matrix_power(matrix, count), op.wires)]
    if count > 0:
        return [op] * count
    inverse = [_inverse(gate) for gate in reversed(expand(op))]
    # An empty list for a count of 0 would lose the axis of a batch, and the link to a gradient.
    return inverse * -count if count else [op, *inverse]


def _inverse(gate: Operator) -> Operator:
    """A gate's inverse. That is its adjoint, unless gates of its kind need not be unitary."""
    base, controls, inverse = strip_modifiers(gate)
    if isinstance(base, Conditional):
        return Conditional(base.meas_val, _inverse(base.base))
    if type(base) is Exp:
        base = Exp(base.base, -base.coeff)
    elif isinstance(base, qml.QubitUnitary | qml.DiagonalQubitUnitary | Sum | SProd):
        base = qml.QubitUnitary(math.linalg.inv(base.matrix()), base.wires)
    else:
        inverse = not inverse
    return with_modifiers(controls, inverse, [base])[0]


def _real_power(op: Pow, expand: Expand) -> list[Operator]:
    if spectrum := _spectrum(op, expand):
        return spectrum.build(spectrum.phases)
    matrix = _constant_matrix(op.base, expand)
    if matrix is None or shape_of(op.z) or not is_constant(op.z):
        raise DeviceError(
            f"the power {op.name} is not supported by qshard; the base of a fractional power "
            f"must be a rotation by one angle, or a constant operator of up to {MAX_UNITARY_WIRES} "
            "wires that holds no condition"
        )
    return [qml.QubitUnitary(scipy.linalg.fractional_matrix_power(matrix, float(op.z)), op.wires)]


def _spectrum(op: Operator, expand: Expand) -> _Spectrum | None:
    """The spectrum of a rotation or constant unitary under any modifiers, or None for any other."""
    base, controls, inverse = strip_modifiers(op)
    if not isinstance(base, Pow):
        rotation = as_evolution(base) if is_imaginary_exponential(base) else base
        found = _rotation_spectrum(rotation) or _matrix_spectrum(base, expand)
    elif found := _spectrum(base.base, expand):
        z = np.asarray(base.z) if isinstance(base.z, list) else base.z
        found = found._replace(
            phases=[_times(z, _principal(p, found.rounding)) for p in found.phases]
        )
    if found is None:
        return None
    build = found.build
    return found._replace(
        phases=[-phase for phase in found.phases] if inverse else found.phases,
        build=lambda phases: with_modifiers(controls, False, build(phases)),
    )


def _times(a: Any, b: Any) -> Any:
    """Multiplies a by b, even where one is a trainable PyTorch tensor and one a NumPy array."""
    if math.get_interface(a, b) == "torch":
        like = a if math.get_interface(a) == "torch" else b
        a, b = (math.convert_like(x, like) if shape_of(x) else x for x in (a, b))
        a, b = (float(x) if isinstance(x, np.generic | np.ndarray) else x for x in (a, b))
    return a * b


def _principal(phase: Any, rounding: float) -> Any:
    """Reduces a phase to between -pi and pi. The multiple of 2 pi has no gradient."""
    turns = (math.detach(phase) - rounding) / (2 * np.pi)
    return phase - 2 * np.pi * math.sign(turns) * math.ceil(math.abs(turns) - 0.5)


def _is_rotation(op: Operator) -> bool:
    """Whether it is exp(i t G), for its one parameter t and a constant Hermitian generator G."""
    if isinstance(op, Evolution):
        return (
            not is_trained(op.base) and op.base.is_verified_hermitian and not is_complex(op.param)
        )
    return op.num_params == 1 and not isinstance(op, SymbolicOp | CompositeOp) and op.has_generator


def _angle_of(op: Operator) -> Any:
    return op.coeff if type(op) is Exp else op.data[0]


def _with_angle(op: Operator, angle: Any) -> Operator:
    if isinstance(op, Exp):
        return type(op)(op.base, angle)
    return qml.ops.functions.bind_new_parameters(op, [angle])


def _rotation_spectrum(op: Operator) -> _Spectrum | None:
    if not _is_rotation(op):
        return None
    angle = _angle_of(op)
    generator = qml.s_prod(-1, op.base) if isinstance(op, Evolution) else op.generator()
    terms = hermitian_sentence_of(generator)
    if terms is not None and len(terms) == 1:
        rates, vectors = np.array([float(*terms.values())]), None
    elif len(op.wires) <= MAX_UNITARY_WIRES:
        rates, vectors = np.linalg.eigh(qml.matrix(generator, op.wires))
    else:
        return None
    top = float(np.abs(rates).max()) or 1.0
    if np.all(np.minimum(np.abs(rates), top - np.abs(rates)) < 1e-12):
        # The eigenphases are 0 and +-p, so the power is the same gate with another angle.
        return _Spectrum([top * angle], lambda phases: [_with_angle(op, phases[0] / top)])
    return _Spectrum(
        [float(rate) * angle for rate in rates], lambda phases: _diagonal(vectors, phases, op)
    )


def _matrix_spectrum(op: Operator, expand: Expand) -> _Spectrum | None:
    matrix = _constant_matrix(op, expand)
    if matrix is None or not is_unitary(matrix):
        return None
    # The Schur form of a unitary is diagonal, and its vectors are orthonormal even where
    # eigenvalues coincide.
    forms = [scipy.linalg.schur(one, "complex") for one in matrix.reshape(-1, *matrix.shape[-2:])]
    triangles, vectors = (np.reshape(part, matrix.shape) for part in zip(*forms, strict=True))
    values = np.diagonal(triangles, axis1=-2, axis2=-1)
    rounding = 1e-12 + 16 * float(np.abs(np.abs(values) - 1).max())
    return _Spectrum(list(np.angle(values).T), lambda p: _diagonal(vectors, p, op), rounding)


def _diagonal(vectors: Any, phases: list[Any], op: Operator) -> list[Operator]:
    """The gates of V diag(exp(i phases)) V^H on the operator's wires."""
    if all(isinstance(phase, float) for phase in phases):
        matrix = (vectors * np.exp(1j * np.array(phases))) @ vectors.conj().mT
        return [qml.QubitUnitary(matrix, op.wires)]
    shifts = [when_wires_are(op.wires, k, qml.GlobalPhase(-p)) for k, p in enumerate(phases)]
    basis = qml.QubitUnitary(vectors, op.wires)
    return [qml.adjoint(basis), *shifts, basis]


def _constant_matrix(op: Operator, expand: Expand) -> Any:
    """The operator's matrix, or None if it is trainable, traced, conditional or too wide."""
    if is_trained(op) or not 1 <= len(op.wires) <= MAX_UNITARY_WIRES:
        return None
    gates = expand(op)
    is_conditional = any(isinstance(part, Conditional) for gate in gates for part in parts_of(gate))
    if is_conditional or not all(op.wires.contains_wires(gate.wires) for gate in gates):
        return None
    matrix = qml.matrix(QuantumScript([qml.Identity(op.wires), *gates]), op.wires)
    return np.array(math.to_numpy(matrix), np.complex128) if is_constant(matrix) else None
