"""Computes the expectation of a sparse matrix with SciPy, whatever the framework of the state.

For a Hermitian H, the differential of <ψ|H|ψ> is 2 Re <dψ|Hψ>. So NumPy computes φ = Hψ, and the
framework differentiates 2 Re <ψ|φ> with φ as a constant. That is right for first derivatives,
which are all that the library has. No matrix of the user's is copied or kept.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from pennylane import math
from pennylane.pauli import PauliSentence
from pennylane.wires import Wires

from .._arrays.values import is_constant, is_hidden
from .._caching import cache
from .observables import Ket

# A Pauli sentence is kept as a matrix if that has at most this many entries.
_MOST_ENTRIES = 2**19

# A linear map of NumPy's complex128 columns, [2^k, n].
Map = Callable[[Any], Any]


def is_on_host(ket: Ket) -> bool:
    """Whether NumPy can get the amplitudes, without a copy from a GPU."""
    if ket.framework.name == "torch":
        return ket.amplitudes.is_cpu and not is_hidden(ket.amplitudes)
    if ket.framework.name == "jax":
        import jax

        return jax.default_backend() == "cpu"
    return True


def mean(matrix: Any, wires: Wires, ket: Ket) -> Any:
    """Re <ψ|M|ψ> for any sparse matrix M, whose Hermitian part decides the gradient."""

    def hermitian_part(columns: Any) -> Any:
        return (_times(matrix, columns) + _times(matrix.T, columns.conj()).conj()) / 2

    if is_constant(ket.amplitudes):
        return quadratic_form(lambda columns: _times(matrix, columns), wires, ket)
    return quadratic_form(hermitian_part, wires, ket)


def mean_by_gathering(matrix: Any, wires: Wires, ket: Ket) -> Any:
    """Like `mean`, but wholly in the framework. It is slower, and has derivatives of any order."""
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


def quadratic_form(apply: Map, wires: Wires, ket: Ket) -> Any:
    """Re <ψ|H|ψ> for the map H of some wires, which must be Hermitian if ψ has a gradient."""

    def image_of(matrices: Any) -> Any:
        moved = np.moveaxis(np.asarray(matrices), -2, 0)
        columns = np.ascontiguousarray(moved.reshape(len(moved), -1), np.complex128)
        image = np.asarray(apply(columns)).reshape(moved.shape)
        return np.ascontiguousarray(np.moveaxis(image, 0, -2), moved.dtype)

    matrices, on = ket.as_matrix(wires), ket.framework
    detached = math.detach(matrices)
    if on.name == "jax" and not is_constant(detached):
        import jax

        image = jax.pure_callback(image_of, detached, detached, vmap_method="expand_dims")
    else:
        image = on.take(image_of(math.to_numpy(detached)), is_complex=True)
    if on.name == "jax":
        return _jitted_overlap()(image, matrices, on.xp)
    return _overlap(image, matrices, on.xp)


def _overlap(image: Any, matrices: Any, xp: Any) -> Any:
    """Re <φ|ψ>, with twice its own derivative."""
    value = xp.real((xp.conj(image) * matrices).sum((-2, -1)))
    return value if is_constant(value) else 2 * value - math.detach(value)


@functools.cache
def _jitted_overlap() -> Any:
    """Outside `jax.jit`, JAX is slow to differentiate each operation, and this makes them one."""
    import jax

    return jax.jit(_overlap, static_argnums=2)


def _times(matrix: Any, columns: Any) -> Any:
    if np.iscomplexobj(matrix):
        return matrix @ columns
    # SciPy would first make a complex copy of the matrix.
    parts = np.ascontiguousarray(columns).view(np.float64)
    return np.ascontiguousarray(matrix @ parts, np.float64).view(np.complex128)
