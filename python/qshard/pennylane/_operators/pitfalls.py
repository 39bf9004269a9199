"""Detects the operators and observables that PennyLane gets wrong without raising an error."""

import numpy as np
import pennylane as qml
import scipy.sparse
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.measurements import ExpectationMP, MeasurementProcess
from pennylane.operation import Operator
from pennylane.ops.op_math import CompositeOp, Conditional, Exp, Prod, SProd, Sum
from pennylane.ops.qubit.observables import BasisStateProjector

from .._arrays.values import is_complex, is_trained, parts_of, shape_of, type_name


def holds_condition(op: Operator) -> bool:
    """Whether an operator contains a condition, which PennyLane's matrix for it would ignore."""
    return any(isinstance(part, Conditional) for part in parts_of(op))


def refuse_coefficients(observable: Operator) -> None:
    """Refuses the coefficients with which PennyLane computes wrong eigenvalues.

    It broadcasts a batch of coefficients against the eigenvalues, and it rounds the eigenvalues of
    an exponential whose coefficient is an integer.
    """
    for part in parts_of(observable):
        if isinstance(part, SProd) and shape_of(part.scalar) not in ((), (1,)):
            raise DeviceError(
                f"an observable has a coefficient of shape {shape_of(part.scalar)}, and a batch of "
                "them is not supported; measure the terms, and multiply the results"
            )
        is_rounded = isinstance(part, Exp) and "int" in type_name(part.scalar)
        if is_rounded and not _has_integer_eigenvalues(part.base):
            raise DeviceError(
                "PennyLane rounds the eigenvalues of an exponential whose coefficient is an "
                "integer; make it a float"
            )


def _has_integer_eigenvalues(op: Operator) -> bool:
    """True only for a plain Pauli word.

    The eigenvalues of another operator may be costly to find, or just short of an integer.
    """
    return not op.data and list((op.pauli_rep or {}).values()) == [1]


def has_wrong_matrix(op: Operator) -> bool:
    """Whether the operator contains an exponential whose matrix is wrong under Autograd.

    There PennyLane records the terms that share a wire as a gate of their own, and casts the
    eigenvalues of the exponent's operator to the type of the coefficient.
    """
    return any(
        isinstance(part, Exp)
        and math.get_interface(part.scalar) == "autograd"
        and math.requires_grad(part.scalar)
        and (
            shares_a_wire(part.base, CompositeOp)
            or not (is_complex(part.scalar) or part.base.is_verified_hermitian)
        )
        for part in parts_of(op)
    )


def with_dense_exponent(op: Operator) -> Operator:
    """Rewrites an exponential with a dense Hermitian operator, for which its matrix is right."""
    if isinstance(op, Exp) and not (is_trained(op.base) or has_wrong_matrix(op.base)):
        for phase in 1, 1j:
            matrix = np.asarray(op.base.matrix()) / phase
            if np.allclose(matrix, matrix.conj().T, rtol=0, atol=1e-12):
                return Exp(qml.Hermitian(matrix, op.wires), phase * op.coeff)
    raise DeviceError(
        f"PennyLane gets the matrix of {op.name} wrong under Autograd, unless the exponent's "
        "operator is constant, and Hermitian or anti-Hermitian; use PyTorch or JAX"
    )


def is_sparse(op: Operator | None) -> bool:
    return op is not None and any(map(scipy.sparse.issparse, op.data))


def is_misread(mp: MeasurementProcess) -> bool:
    """Whether PennyLane would get the value or gradient of this measurement of a state wrong."""
    if type(mp) is ExpectationMP:
        return is_sparse(mp.obs) or _has_misread_mean(mp.obs)
    return has_trained_eigenvectors(mp.obs)


def _has_misread_mean(op: Operator | None) -> bool:
    """Whether PennyLane would get the observable's expectation value or its gradient wrong.

    It diagonalises each term of a sum, though a product on one wire need not be Hermitian.
    """
    if isinstance(op, Sum):
        return shares_a_wire(op, Prod) or any(map(_has_misread_mean, op.operands))
    return not isinstance(op, qml.Hermitian) and has_trained_eigenvectors(op)


def has_trained_eigenvectors(op: Operator | None) -> bool:
    """Whether the observable's eigenvectors depend on a trainable parameter.

    PennyLane loses their gradient: it finds them in NumPy, or reuses those of an earlier call.
    """
    if isinstance(op, (SProd, Exp)):
        return has_trained_eigenvectors(op.base)
    # `jax.jit` may trace the bits of a projector, but they have no gradient.
    return is_trained(op) and not isinstance(op, BasisStateProjector)


def shares_a_wire(op: Operator, kind: type[CompositeOp]) -> bool:
    return any(isinstance(part, kind) and part.has_overlapping_wires for part in parts_of(op))
