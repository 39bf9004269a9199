"""Computes the expectation of a sparse matrix with SciPy, whatever the framework of the state.

For a Hermitian H, the differential of <ψ|H|ψ> is 2 Re <dψ|Hψ>. So Hψ, which NumPy computes, gives
the value and the first derivative. Higher derivatives come from a slower form of the expectation,
which is wholly in the framework. No matrix of the user's is copied.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from autograd.tracer import getval
from pennylane.pauli import PauliSentence
from pennylane.wires import Wires

from .._arrays import frameworks, in_autograd
from .._arrays.values import is_constant
from .._caching import cache
from .observables import Ket

# A Pauli sentence is kept as a matrix if that has at most this many entries.
_MOST_ENTRIES = 2**19

# A linear map of NumPy's complex128 columns, [2^k, n].
Map = Callable[[Any], Any]


def expectation(
    image_of: Callable[[Ket], Ket], in_framework: Callable[[Ket], Any], ket: Ket
) -> Any:
    """Re <ψ|H|ψ> for a constant H, which must be Hermitian if ψ has a gradient.

    `image_of` applies H to a ket of NumPy, and `in_framework` is the slower form of this function.
    """
    state, wires, on = ket
    if not _suits_numpy(ket):
        return in_framework(ket)

    def image(known: Any) -> Any:
        applied = image_of(Ket(known, wires, replace(on, name="numpy"))).amplitudes
        return np.ascontiguousarray(applied, known.dtype)

    def slowly(state: Any) -> Any:
        return in_framework(Ket(state, wires, frameworks.of_array(state)))

    if on.name == "torch":
        from .._arrays import in_torch

        return in_torch.expectation(state, image, slowly)
    if on.name == "jax":
        from .._arrays import in_jax

        return in_jax.expectation(state, image, slowly)
    applied = image(np.asarray(getval(state)))
    if on.name == "autograd":
        return in_autograd.expectation(state, applied)
    return np.vecdot(state, applied).real


def _suits_numpy(ket: Ket) -> bool:
    """Whether NumPy can get the amplitudes without a copy from a GPU or a lost derivative."""
    if ket.framework.name == "torch":
        torch = ket.framework.xp
        is_forward_mode = torch.autograd.forward_ad._current_level >= 0
        is_transformed = is_forward_mode or torch._C._are_functorch_transforms_active()
        return ket.amplitudes.is_cpu and not is_transformed
    if ket.framework.name == "jax":
        import jax

        return jax.default_backend() == "cpu"
    return not in_autograd.has_higher_derivatives(ket.amplitudes)


def mean(matrix: Any, wires: Wires, ket: Ket) -> Any:
    """Re <ψ|M|ψ> for any sparse matrix M, whose Hermitian part decides the gradient."""

    def hermitian_part(columns: Any) -> Any:
        return (_times(matrix, columns) + _times(matrix.T, columns.conj()).conj()) / 2

    apply = functools.partial(_times, matrix) if is_constant(ket.amplitudes) else hermitian_part
    return quadratic_form(apply, functools.partial(_mean_by_gathering, matrix, wires), wires, ket)


def _mean_by_gathering(matrix: Any, wires: Wires, ket: Ket) -> Any:
    matrix, columns, xp = matrix.tocoo(), ket.as_matrix(wires), ket.framework.xp
    entries = ket.framework.take(matrix.data[:, None], is_complex=True)
    left, right = (columns[..., places.astype(np.int64), :] for places in (matrix.row, matrix.col))
    return xp.real((xp.conj(left) * entries * right).sum((-2, -1)))


def map_of(sentence: PauliSentence, wires: Wires) -> Map:
    """The map of a sentence with constant coefficients, on these wires."""
    flips = {frozenset(wire for wire in word if word[wire] != "Z") for word in sentence}
    if len(flips) * 2 ** len(wires) > _MOST_ENTRIES:
        return lambda columns: sentence.dot(columns.T, wires).T
    matrix = sentence.to_mat(wires, format="csr")
    cache.charge(matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes)
    return lambda columns: _times(matrix, columns)


def quadratic_form(apply: Map, in_framework: Callable[[Ket], Any], wires: Wires, ket: Ket) -> Any:
    """`expectation` for the map H of some wires."""

    def image_of(known: Ket) -> Ket:
        moved = np.moveaxis(known.as_matrix(wires), -2, 0)
        columns = np.ascontiguousarray(moved.reshape(len(moved), -1), np.complex128)
        image = np.asarray(apply(columns)).reshape(moved.shape)
        return known.with_matrix(np.moveaxis(image, 0, -2), wires)

    return expectation(image_of, in_framework, ket)


def _times(matrix: Any, columns: Any) -> Any:
    if np.iscomplexobj(matrix):
        return matrix @ columns
    # SciPy would first make a complex copy of the matrix.
    parts = np.ascontiguousarray(columns).view(np.float64)
    return np.ascontiguousarray(matrix @ parts, np.float64).view(np.complex128)
