"""Splits an observable into the terms whose expectations default.qubit estimates separately."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.operation import Operator
from pennylane.ops.op_math import LinearCombination, Prod, SProd, Sum
from pennylane.pauli import PauliWord

from .._operators.paulis import sentence_of
from .observables import is_hermitian

# default.qubit diagonalises a multiple or product of sums if that is the only measurement. On more
# wires than this, the change of basis would cost far more than measuring the terms.
_MOST_WIRES_TO_DIAGONALISE = 6

# A term is a coefficient, and a Pauli word or any other observable.
Term = tuple[Any, Any]


def as_given(op: Operator) -> Any:
    """An operator or, for a Hamiltonian, its list of terms with their present coefficients.

    A Hamiltonian has each coefficient twice. A change of the user's array shows only in `terms()`,
    and new `data` only in the operands, which then differ from the Pauli sentences that they keep.
    """
    if not isinstance(op, LinearCombination):
        return op
    return [
        term if sentence_of(operand) == operand.pauli_rep else (1, operand)
        for operand, term in zip(op.operands, zip(*op.terms(), strict=True), strict=True)
    ]


def terms_of(observable: Any, is_alone: bool) -> list[Term]:
    """The terms that are measured separately, of an operator, a Pauli word or a list of terms.

    default.qubit simplifies an observable first, unless it is the only one.
    """
    merged = _merged(observable)
    if len(merged) > 1 and not isinstance(observable, list | Sum | SProd | Prod):
        return [(1, observable)]  # such as a Hadamard, which is a sum only when simplified
    if len(merged) > 1 and is_alone:
        if isinstance(observable, list | Sum):
            given = observable if isinstance(observable, list) else [(1, op) for op in observable]
            if len(given) > 1:
                return [(np.asarray(factor).item(), op) for factor, op in given]
        elif len(observable.wires) <= _MOST_WIRES_TO_DIAGONALISE and is_hermitian(observable):
            return [(1, observable)]
    return [term for term in merged if term[0]] or [(0, PauliWord({}))]


def _merged(op: Any) -> list[Term]:
    """The summands of an observable, with one term for each Pauli word."""
    merged: dict[Any, Term] = {}
    for place, (factor, part) in enumerate(_summands(op)):
        key = part if isinstance(part, PauliWord) else place
        merged[key] = (merged[key][0] + factor if key in merged else factor), part
    return list(merged.values())


def _summands(op: Any) -> Iterator[Term]:
    """Multiplies out an observable, into terms of which none is a sum or a multiple."""
    if isinstance(op, list | Sum | SProd):
        if isinstance(op, SProd):
            op = [(op.scalar, op.base)]
        for scale, part in op if isinstance(op, list) else ((1, part) for part in op):
            yield from ((np.asarray(scale).item() * k, term) for k, term in _summands(part))
    elif isinstance(op, PauliWord):
        yield 1, op
    elif (sentence := sentence_of(op)) is not None:
        yield from ((factor, word) for word, factor in sentence.items())
    elif isinstance(op, Prod) and not op.has_overlapping_wires:
        for choice in itertools.product(*map(_merged, op)):
            parts = [operator_of(p) if isinstance(p, PauliWord) else p for _, p in choice]
            product = qml.prod(*(part for part in parts if part.wires))
            sentence = sentence_of(product)
            yield math.prod(k for k, _ in choice), next(iter(sentence)) if sentence else product
    else:
        yield 1, op


def operator_of(word: PauliWord) -> Operator:
    """PennyLane's own `operation` takes a wire whose label is a tuple for several wires."""
    factors = [getattr(qml, letter)([wire]) for wire, letter in word.items()]
    return qml.prod(*factors) if factors else qml.Identity()
