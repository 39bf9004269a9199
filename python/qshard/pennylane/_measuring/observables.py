"""Applies an observable to a state, or expands it in Pauli words, without diagonalising it."""

import functools
import itertools
import operator
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from pennylane.exceptions import DeviceError
from pennylane.operation import Operator
from pennylane.ops.op_math import Exp, Pow, Prod, SProd, Sum
from pennylane.ops.qubit.observables import BasisStateProjector, StateVectorProjector
from pennylane.pauli import PauliSentence, PauliWord

from .._arrays.frameworks import Framework
from .._arrays.values import is_complex, is_plain, is_trained, parts_of, shape_of
from .._operators.decompose import NAME
from .._operators.paulis import hermitian_sentence_of, is_surely_real, sentence_of
from .._operators.pitfalls import has_wrong_matrix
from .._operators.steps import Labels

# A matrix on k wires has 4^k Pauli words. Beyond this many, it is quicker to measure the state.
_MOST_WORDS = 64

_PAULIS = np.array([kind.compute_matrix() for kind in (qml.I, qml.X, qml.Y, qml.Z)])


class Ket(NamedTuple):
    """States in a framework. The last axis has the amplitudes, after any batch axis."""

    amplitudes: Any
    wires: Labels
    framework: Framework

    def as_matrix(self, wires: Iterable[Hashable]) -> Any:
        """The amplitudes as [*rows, 2^k, 2^(n - k)], with these k wires on the second last axis."""
        first = [self.wires.index(wire) for wire in wires]
        amplitudes = self._permuted(self.amplitudes, self._order(first))
        sizes = 2 ** len(first), 2 ** (len(self.wires) - len(first))
        return amplitudes.reshape((*self.amplitudes.shape[:-1], *sizes))

    def with_matrix(self, matrix: Any, wires: Iterable[Hashable]) -> "Ket":
        """The ket whose `as_matrix(wires)` is `matrix`."""
        order = np.argsort(self._order([self.wires.index(wire) for wire in wires])).tolist()
        return self._replace(
            amplitudes=self._permuted(matrix, order).reshape(self.amplitudes.shape)
        )

    def overlap(self, other: "Ket") -> Any:
        """Re <self|other> for each row."""
        xp = self.framework.xp
        return xp.real((xp.conj(self.amplitudes) * other.amplitudes).sum(-1))

    def _order(self, first: list[int]) -> list[int]:
        return first + [axis for axis in range(len(self.wires)) if axis not in first]

    def _permuted(self, array: Any, order: list[int]) -> Any:
        if order == sorted(order):
            return array
        rows = self.amplitudes.shape[:-1]
        axes = *range(len(rows)), *(len(rows) + axis for axis in order)
        permute = getattr(self.framework.xp, "permute", self.framework.xp.transpose)
        return permute(array.reshape((*rows, *[2] * len(order))), axes)


def image(op: Operator, ket: Ket) -> Ket:
    """Applies an observable to a state, differentiably by both."""
    if isinstance(op, Sum):
        return ket._replace(amplitudes=sum(image(term, ket).amplitudes for term in op.operands))
    if isinstance(op, SProd):
        scalar = ket.framework.take(op.scalar, is_complex=is_complex(op.scalar))
        return ket._replace(amplitudes=scalar * image(op.base, ket).amplitudes)
    if isinstance(op, Prod) or (
        isinstance(op, Pow) and isinstance(op.z, (int, np.integer)) and op.z >= 0
    ):
        for factor in reversed(op.operands) if isinstance(op, Prod) else [op.base] * int(op.z):
            ket = image(factor, ket)
        return ket
    if isinstance(op, qml.Identity):
        return ket
    return ket.with_matrix(_times(op, ket.as_matrix(op.wires), ket.framework), op.wires)


def _times(op: Operator, columns: Any, on: Framework) -> Any:
    """Multiplies columns of amplitudes by an operator. A projector never becomes a matrix."""
    if isinstance(op, BasisStateProjector):
        return on.take(op.eigvals())[:, None] * columns
    if isinstance(op, StateVectorProjector):
        vector = _complex(op.data[0], on)[:, None]
        return vector * (on.xp.conj(vector) * columns).sum(-2)[..., None, :]
    is_function = any(isinstance(p, (Pow, Exp)) and is_trained(p.base) for p in parts_of(op))
    if is_function or has_wrong_matrix(op):
        raise DeviceError(f"the trainable observable {op.name} is not supported by {NAME}")
    return on.matmul(_complex(op.matrix(), on), columns)


def _complex(value: Any, on: Framework) -> Any:
    """Autograd warns at the gradient of a cast to a complex type, but not at that of a sum."""
    return on.take(value, is_complex=True) if is_complex(value) else on.take(value) + 0j


def is_hermitian(op: Operator) -> bool:
    """Whether the operator is surely Hermitian. A tensor in `qml.Hermitian` is taken to be."""
    if isinstance(op, qml.Projector | qml.Hadamard):
        return True
    if isinstance(op, qml.Hermitian):
        (matrix,) = op.data
        if not is_plain(matrix):
            return True
        matrix = np.asarray(matrix, complex)
        return bool(abs(matrix - matrix.conj().T).max() <= 1e-14 * abs(matrix).max())
    if hermitian_sentence_of(op) is not None:
        return True
    if isinstance(op, SProd):
        return not shape_of(op.scalar) and is_surely_real(op.scalar) and is_hermitian(op.base)
    is_composite = isinstance(op, Sum) or (isinstance(op, Prod) and not op.has_overlapping_wires)
    return is_composite and all(map(is_hermitian, op.operands))


def expansion_of(op: Operator) -> Any:
    """A constant Hermitian observable as a Pauli sentence, or None if that would be too long.

    A matrix gives all the words on its wires, so the words do not depend on the matrix's entries.
    """
    if (sentence := sentence_of(op)) is not None:
        return sentence
    if isinstance(op, SProd):
        base = expansion_of(op.base)
        return base and PauliSentence({word: op.scalar * k for word, k in base.items()})
    if not isinstance(op, Sum | Prod):
        return _expansion(op) if 4 ** len(op.wires) <= _MOST_WORDS else None
    parts = [expansion_of(part) for part in op.operands]
    if any(part is None for part in parts):
        return None
    if isinstance(op, Prod):
        is_short = np.prod([len(part) for part in parts], dtype=float) <= _MOST_WORDS
        return functools.reduce(operator.matmul, parts) if is_short else None
    total = PauliSentence()
    for word, factor in itertools.chain.from_iterable(part.items() for part in parts):
        total[word] += factor
    return total


def _expansion(op: Operator) -> PauliSentence:
    """The coefficient of a word P in a matrix M on k wires is trace(P M) / 2^k."""
    words, matrices = _words(op.wires.labels)
    factors = np.einsum("pij,ji->p", matrices, op.matrix()).real / 2 ** len(op.wires)
    return PauliSentence(zip(words, factors.tolist(), strict=True))


@functools.lru_cache(maxsize=64)
def _words(wires: Labels) -> tuple[list[PauliWord], Any]:
    """All the Pauli words on these wires, and their matrices."""
    spellings = itertools.product("IXYZ", repeat=len(wires))
    words = [PauliWord(dict(zip(wires, letters, strict=True))) for letters in spellings]
    return words, functools.reduce(np.kron, [_PAULIS] * len(wires))
