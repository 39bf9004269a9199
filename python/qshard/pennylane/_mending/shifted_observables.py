"""Rewrites an observable with a trainable matrix so that a gradient transform can shift it."""

import itertools

import pennylane as qml
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.measurements import ExpectationMP, MeasurementProcess, VarianceMP
from pennylane.operation import Operator
from pennylane.ops.op_math import Prod, SProd, Sum, SymbolicOp
from pennylane.ops.qubit.observables import StateVectorProjector
from pennylane.pauli import PauliWord
from pennylane.tape import QuantumScript

from .._arrays.values import is_trained, parts_of
from .._operators.decompose import NAME


def rewritten(tape: QuantumScript) -> QuantumScript:
    if not any(_has_trained_matrix(mp.obs) for mp in tape.measurements):
        return tape
    return tape.copy(measurements=[_shiftable(mp, tape) for mp in tape.measurements])


def _has_trained_matrix(observable: Operator | None) -> bool:
    return observable is not None and any(
        isinstance(part, (qml.Hermitian, StateVectorProjector)) and is_trained(part)
        for part in parts_of(observable)
    )


def _shiftable(mp: MeasurementProcess, tape: QuantumScript) -> MeasurementProcess:
    """Rewrites the observable as a sum of Pauli words, whose coefficients can be shifted.

    Shifting one entry of a matrix would leave it not Hermitian, and give a wrong gradient.
    """
    if not _has_trained_matrix(mp.obs) or (tape.shots and type(mp) is not ExpectationMP):
        return mp
    if type(mp) not in (ExpectationMP, VarianceMP):
        raise DeviceError(
            f"{type(mp).__name__} of an observable with trainable eigenvectors is not supported by "
            f"{NAME}"
        )
    return type(mp)(_in_pauli_words(mp.obs))


def _in_pauli_words(op: Operator) -> Operator:
    if not _has_trained_matrix(op):
        return op
    if isinstance(op, (Sum, Prod)):
        return (Prod if isinstance(op, Prod) else Sum)(*map(_in_pauli_words, op.operands))
    if isinstance(op, SProd):
        return SProd(op.scalar, _in_pauli_words(op.base))
    if isinstance(op, SymbolicOp):
        raise DeviceError(
            f"the trainable observable {op.name} is supported by {NAME} only under backpropagation"
        )
    matrix, terms = op.matrix(), []
    for letters in itertools.product("IXYZ", repeat=len(op.wires)):
        word = PauliWord(dict(zip(op.wires, letters, strict=True)))
        dual = math.convert_like(word.to_mat(op.wires).T / len(matrix), matrix)
        terms.append(SProd(math.real((dual * matrix).sum()), word.operation(op.wires)))
    return Sum(*terms)
