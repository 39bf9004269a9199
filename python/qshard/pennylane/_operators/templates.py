"""Decomposes the templates whose value or gradient PennyLane's own decomposition gets wrong."""

from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.operation import Operator

from .._arrays import frameworks
from .._arrays.frameworks import Framework
from .._arrays.refusals import refuse_gradient
from .._arrays.values import is_trained, parameters_of, parts_of, shape_of
from . import givens

_MENDED = (qml.BasisRotation, qml.BlockEncode, qml.FABLE, qml.PrepSelPrep)

# An eigenvalue of I - A^H A below this counts as 0, where the square root has no derivative.
_LEAST_EIGENVALUE = 1e-6

# Each step multiplies a small eigenvalue by 2.25, so the least takes 17 steps to come near to 1.
_NEWTON_SCHULZ_STEPS = 24


def is_mended(op: Operator) -> bool:
    if not isinstance(op, _MENDED):
        return False
    # PennyLane has a shortcut for a real BasisRotation, which gets the signs of its angles wrong.
    return is_trained(op) or (
        isinstance(op, qml.BasisRotation) and math.is_real_obj_or_close(op.data[0])
    )


def refuse_within_matrix(op: Operator) -> None:
    """For an operator that runs as one matrix, so that the templates in it are not decomposed."""
    for part in filter(is_mended, parts_of(op)):
        message = f"qshard cannot differentiate a {part.name} within {op.name}"
        refuse_gradient(parameters_of(part), message)


def decomposition(op: Operator) -> list[Operator]:
    if isinstance(op, qml.BasisRotation):
        return givens.basis_rotation(op)
    if isinstance(op, qml.BlockEncode):
        return [qml.QubitUnitary(_block_encoding(op), op.wires)]
    if isinstance(op, qml.FABLE):
        message = "FABLE has no derivative by an entry of 1 or -1, since it takes the arccosine"
        refuse_gradient(op.data, message, where=lambda a: abs(a) >= 1)
        # With a tolerance of 0, PennyLane drops each rotation by exactly 0, and so its gradient.
        tolerance = op.hyperparameters["tol"] or -1
        return list(op.compute_decomposition(op.data[0], op.wires, tolerance))
    message = "PrepSelPrep has no derivative by a coefficient of 0, since it takes the square root"
    refuse_gradient(op.lcu.terms()[0], message, where=lambda k: k == 0)
    return list(op.decomposition())


def _block_encoding(op: Operator) -> Any:
    """[[A, sqrt(I - A A^H)], [sqrt(I - A^H A), -A^H]], and the identity on any further indices."""
    framework = frameworks.of_array(op.data[0])
    if framework.name == "torch":  # the operation's constructor has already detached the matrix
        message = "PennyLane loses the gradient of a BlockEncode's matrix under PyTorch; detach it"
        refuse_gradient(op.data, f"{message}, or use Autograd or JAX")
    xp, a = framework.xp, framework.take(op.data[0], is_complex=True)
    adjoint = xp.conj(a).T
    top = xp.concatenate([a, _root_of_complement(a @ adjoint, framework)], 1)
    bottom = xp.concatenate([_root_of_complement(adjoint @ a, framework), -adjoint], 1)
    identity = np.eye(2 ** len(op.wires))
    used, unused = np.split(identity, [sum(shape_of(a))])
    used, rest = (framework.take(m, is_complex=True) for m in (used, unused.T @ unused))
    return used.T @ xp.concatenate([top, bottom], 0) @ used + rest


def _root_of_complement(gram: Any, framework: Framework) -> Any:
    """sqrt(I - gram), by the Newton-Schulz iteration.

    PennyLane uses eigenvectors, which have no gradient where eigenvalues repeat. Here they give
    only the value of a singular root, for which the iteration does not converge.
    """
    xp, identity = framework.xp, framework.take(np.eye(shape_of(gram)[0]), is_complex=True)
    square = identity - gram
    refuse_gradient(
        [square],
        "BlockEncode has no derivative where its matrix has a singular value of 1",
        where=lambda known: xp.linalg.eigh(known)[0][0] < _LEAST_EIGENVALUE,
    )
    values, vectors = xp.linalg.eigh(math.detach(square))
    is_singular = values[0] < _LEAST_EIGENVALUE
    root, inverse = xp.where(is_singular, identity, square), identity
    for _ in range(_NEWTON_SCHULZ_STEPS):
        step = 1.5 * identity - 0.5 * inverse @ root
        root, inverse = root @ step, step @ inverse
    constant = (vectors * xp.sqrt(xp.where(values > 0, values, 0.0))) @ xp.conj(vectors).T
    return xp.where(is_singular, constant, root)
