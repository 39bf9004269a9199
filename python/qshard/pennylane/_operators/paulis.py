"""Expresses operators as sums of Pauli words, which PennyLane calls Pauli sentences."""

import functools
import itertools
import operator
from typing import Any

import numpy as np
from pennylane.operation import Operator
from pennylane.ops.op_math import Prod, SProd, Sum
from pennylane.pauli import PauliSentence, PauliWord

from .._arrays.values import PAULIS, is_complex, is_plain, shape_of


def sentence_of(op: Operator | None) -> Any:
    """The operator as a Pauli sentence, or None if it is not one or has batched coefficients.

    An operator's own `pauli_rep` has the coefficients with which it was made, and an optimiser may
    have changed those in place since.
    """
    if isinstance(op, SProd):
        base = None if shape_of(op.scalar) else sentence_of(op.base)
        return (
            None
            if base is None
            else PauliSentence({w: _times(op.scalar, k) for w, k in base.items()})
        )
    if not isinstance(op, (Sum, Prod)):
        return op.pauli_rep if op is not None and all(map(is_plain, op.data)) else None
    if type(op) is Prod:
        word = {part.wires.labels[0]: PAULIS[type(part)] for part in op if type(part) in PAULIS}
        if word and len(word) == len(op):  # PennyLane is slow to multiply sentences
            return PauliSentence({PauliWord(word): 1.0})
    parts = [sentence_of(part) for part in op.operands]
    if any(part is None for part in parts):
        return None
    if isinstance(op, Prod):
        return functools.reduce(operator.matmul, parts) if parts else None
    total: dict[Any, Any] = {}
    for word, factor in itertools.chain.from_iterable(part.items() for part in parts):
        total[word] = total[word] + factor if word in total else factor
    return PauliSentence(total)


def _times(scalar: Any, factor: Any) -> Any:
    return scalar if is_plain(factor) and factor == 1 else scalar * factor


def hermitian_sentence_of(op: Operator | None) -> Any:
    """Like `sentence_of`, but gives None unless every coefficient is known to be real."""
    sentence = sentence_of(op)
    if sentence is None or not all(map(is_surely_real, sentence.values())):
        return None
    return PauliSentence({w: np.real(k) if is_complex(k) else k for w, k in sentence.items()})


def is_surely_real(value: Any) -> bool:
    return not is_complex(value) or (is_plain(value) and not np.any(np.imag(value)))


def all_commute(sentence: PauliSentence) -> bool:
    return all(a.commutes_with(b) for a, b in itertools.combinations(sentence, 2))
