"""Translates an operation into its matrix, with the entries as parameters of a dense op.

The operation's own framework computes the matrix, and takes the entries' gradient back to the
operation's parameters. So one circuit serves all values.
"""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pennylane as qml
import scipy.linalg
from pennylane import math
from pennylane.operation import Operation, Operator
from pennylane.ops.op_math import Evolution, Exp
from pennylane.ops.qubit.special_unitary import pauli_basis_matrices

from ..._native import MAX_UNITARY_WIRES
from .._arrays import frameworks
from .._arrays.values import (
    COMPLEX_PLAIN,
    REAL_PLAIN,
    is_complex,
    is_constant,
    is_hidden,
    is_plain,
    kind_of,
    parameters_of,
    shape_of,
    type_name,
)
from .._caching import cache
from .paulis import all_commute, hermitian_sentence_of
from .pitfalls import has_wrong_matrix, with_dense_exponent
from .steps import FEW_WIRES, Step, Taken, constant_step, is_unitary, strip_modifiers

# For each type that `take_together` takes: the axes of its parameter, and the most wires. The Pauli
# basis of a wider SpecialUnitary would take too much memory.
TAKEN_TOGETHER = {qml.QubitUnitary: (2, MAX_UNITARY_WIRES), qml.SpecialUnitary: (1, 5)}
_GIVEN = qml.QubitUnitary, qml.DiagonalQubitUnitary


def take(op: Operator) -> Taken | None:
    """Translates an operation, or gives None if it has no matrix that the library can run.

    The values are the real parts of the entries, and then any imaginary parts.
    """
    base = strip_modifiers(op)[0]
    # The matrix of a pulse comes from an ODE solver, and is only as unitary as that is accurate.
    if isinstance(base, qml.pulse.ParametrizedEvolution):
        return None
    if not (_fits(base, parameters_of(base)) and base.has_matrix):
        return None
    matrix = (with_dense_exponent(base) if has_wrong_matrix(base) else base).matrix()
    can_run = _is_meant_to_be_unitary(base) if is_hidden(matrix) else _passes_probe(matrix)
    return _taken(op, matrix) if can_run else None


def _fits(op: Operator, parameters: Iterable[Any]) -> bool:
    kinds = set(map(kind_of, parameters))
    has_numbers = not any(kind.framework == "symbols" or kind.is_odd for kind in kinds)
    return has_numbers and 1 <= len(op.wires) <= MAX_UNITARY_WIRES


def _taken(op: Operator, matrix: Any) -> Taken:
    """`matrix` is that of the operation without its modifiers."""
    base, controls, inverse = strip_modifiers(op)
    parts = (math.real(matrix), math.imag(matrix)) if is_complex(matrix) else (matrix,)
    return Taken(_step_of(base)._replace(controls=controls, inverse=inverse), parts, 2)


def take_diagonal(op: Operator) -> Taken | None:
    """Translates a wide diagonal unitary of NumPy into the phases of its entries, or gives None."""
    base, controls, inverse = strip_modifiers(op)
    if type(base) is not qml.DiagonalQubitUnitary or len(base.wires) <= FEW_WIRES:
        return None
    if kind_of(base.data[0]) not in (REAL_PLAIN, COMPLEX_PLAIN):
        return None
    entries = np.asarray(base.data[0], complex)
    step = Step("diagonal", base.wires.labels, None, controls, inverse)
    return Taken(step, (np.angle(entries),), 1) if is_unitary(entries[..., None, None]) else None


def take_together(operations: Sequence[Operator]) -> dict[int, Taken]:
    """Translates the commonest matrices of NumPy and PyTorch, and gives them by their places.

    A batch of small matrices takes those about as long as one, so like gates share each call. A
    gate has one value, which holds the real parts of its entries and then any imaginary parts.
    """
    groups: dict[Any, dict[int, Any]] = {}
    for place, op in enumerate(operations):
        if (kind := type(op)) in TAKEN_TOGETHER:
            (value,), (ndim, most_wires) = op.data, TAKEN_TOGETHER[kind]
            own = kind_of(value)
            is_known = own.framework in ("numpy", "torch") and not own.is_odd
            if is_known and value.ndim == ndim and 1 <= (n_wires := len(op.wires)) <= most_wires:
                groups.setdefault((kind, n_wires, own, value.dtype, value.device), {})[place] = (
                    value
                )
    found = {}
    for (kind, n_wires, own, *_), group in groups.items():
        values = list(group.values())
        xp = frameworks.of_array(values[0]).xp
        if own.framework == "torch":
            matrices = xp.stack(values)
        else:  # A single matrix may be large, and needs no copy.
            matrices = np.asarray(values) if len(values) > 1 else np.asarray(values[0])[None]
        if kind is qml.SpecialUnitary:
            matrices = _special_unitaries(matrices, n_wires)
        if is_hidden(matrices) or _passes_probe(matrices):
            if is_complex(matrices):
                matrices = xp.concatenate([matrices.real, matrices.imag], 1)
            for place, entries in zip(group, matrices.reshape(len(group), -1), strict=True):
                found[place] = Taken(_step_of(operations[place]), (entries,), 1)
    return found


def _step_of(op: Operator) -> Step:
    """The detail says whether the matrix is small, and is given and not computed."""
    wires = op.wires.labels
    return Step("unitary_angles", wires, type(op) in _GIVEN and len(wires) <= FEW_WIRES)


def as_constant(step: Step, values: Sequence[Any]) -> Step | None:
    """A step of `take` or `take_together` with its values as part of it, if they are constant."""
    if not all(map(is_constant, values)):
        return None
    size = 2 ** len(step.wires)
    arrays = [value if is_plain(value) else math.to_numpy(value) for value in values]
    parts = np.reshape(arrays, (-1, size, size))
    return constant_step(step, parts[0] + 1j * parts[1] if len(parts) == 2 else parts[0])


def _special_unitaries(angles: Any, n_wires: int) -> Any:
    """exp(i sum_k angles[:, k] P_k) in double precision, over all Pauli words but the identity."""
    on, size = replace(frameworks.of_array(angles), single=False), 2**n_wires
    basis = on.take(1j * pauli_basis_matrices(n_wires).reshape(-1, size * size), is_complex=True)
    exponents = (on.take(angles, is_complex=True) @ basis).reshape(-1, size, size)
    return exponents.matrix_exp() if on.name == "torch" else scipy.linalg.expm(exponents)


@dataclass
class _Eigenbasis:
    rates: Any
    vectors: Any


def take_evolution(op: Operator) -> Taken | None:
    """Translates an evolution under constant Pauli terms that do not commute, or gives None.

    Its matrix is V diag(exp(-i t rates)) V^H, and the generator's eigenbasis V serves all times t.
    """
    base = strip_modifiers(op)[0]
    if type(base) is not Evolution or not _fits(base, [base.param]) or is_complex(base.param):
        return None
    terms = hermitian_sentence_of(base.base)
    if not terms or not all(map(is_plain, terms.values())):
        return None
    key = _Eigenbasis, base.wires.labels, tuple(terms), tuple(map(float, terms.values()))
    if (basis := cache.find(key)) is None:
        if all_commute(terms) or not np.isfinite(key[-1]).all():
            return None
        basis = _Eigenbasis(*np.linalg.eigh(terms.to_mat(base.wires)))
        cache.keep(key, basis, basis.vectors.nbytes + cache.BYTES_PER_ITEM * len(terms))
    on = replace(frameworks.of_array(base.param), single=False)
    times = on.take(base.param).reshape((*shape_of(base.param), 1, 1))
    phases = on.xp.exp(-1j * times * on.take(basis.rates))
    left, right = (on.take(v, is_complex=True) for v in (basis.vectors, basis.vectors.conj().T))
    return _taken(op, on.matmul(left * phases, right))


def _is_meant_to_be_unitary(op: Operator) -> bool:
    """The library checks such a matrix in each call, and raises an error if it is not unitary."""
    if isinstance(op, Evolution):
        return bool(op.base.is_verified_hermitian) and not is_complex(op.param)
    return isinstance(op, Operation) and not isinstance(op, Exp)


def _passes_probe(matrix: Any) -> bool:
    """Whether the adjoint undoes the matrix on one random vector, which is far cheaper than U^H U.

    The library normalises its results and default.qubit does not. So the tolerances are those of
    rounding, and a matrix that has been moved by a finite difference does not pass.
    """
    is_single = type_name(matrix) in ("float32", "complex64")
    tolerance = 2e-5 if is_single else 2e-6 if is_constant(matrix) else 1e-8
    entries = np.asarray(matrix if is_plain(matrix) else math.to_numpy(math.detach(matrix)))
    probe = _probe(entries.shape[-1])
    # `matmul` would wake the threads of BLAS, which then compete with the library's.
    image = np.einsum("...ij,j->...i", entries, probe)
    back = np.einsum("...ij,...i->...j", entries, image.conj()).conj()
    return bool(np.abs(back - probe).max() < tolerance)


@functools.cache
def _probe(size: int) -> Any:
    return np.exp(2j * np.pi * np.random.default_rng(0).random(size))
