"""The NumPy work before and after the simulation in `Simulator.gram`.

The Gram matrix is K[i, j] = |<a_i|b_j>|^2, where a_i is the state of row i of A, and b_j is that
of row j of B. One call simulates all of the states, and matrix products give the overlaps.
"""

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _shapes
from ._arrays import Array

# About this many overlaps are held as complex numbers at once, or those of 256 rows if more.
_MOST_OVERLAPS = 2**20


def stack(
    sizes: _shapes.Sizes, named: dict[str, ArrayLike], W: ArrayLike | None
) -> tuple[Array, Array | None, int, int]:
    """Joins the rows of A, and of B if `named` has it, into the inputs of one call.

    Returns those inputs, the call's weights, and the numbers of rows of the first and last operand.
    """
    operands = [_arrays.numbers(name, value) for name, value in named.items()]
    w = None if W is None else _arrays.numbers("W", W)
    batch = _shapes.leading_axes("W", None if w is None else w.shape, sizes.n_weights, "weights")
    others = "W"
    for name, operand in zip(named, operands, strict=True):
        if not _shapes.leading_axes(name, operand.shape, sizes.n_inputs, "inputs"):
            raise ValueError(f"{name} has shape {operand.shape}; it must have an axis of rows")
        batch = _shapes.broadcast(operand.shape[:-2], batch, (name, others))
        others = "A with W"
    weights = [w] if w is not None and sizes.n_weights else []
    dtype = _arrays.working_type(*(array.dtype for array in operands + weights))
    x = np.concatenate([_arrays.dense(t, (*batch, t.shape[-2]), dtype) for t in operands], -2)
    return x, None if w is None else w[..., None, :], operands[0].shape[-2], operands[-1].shape[-2]


def fidelities(a: Array, b: Array) -> Array:
    """Returns |<a_i|b_j>|^2 as [..., m, n], for states a [..., m, size] and b [..., n, size]."""
    result = np.empty((*a.shape[:-1], b.shape[-2]), a.real.dtype)
    step = max(256, _MOST_OVERLAPS // max(1, b.size // b.shape[-1]))
    for first in range(0, a.shape[-2], step):
        rows = np.s_[..., first : first + step, :]
        overlaps = a[rows].conj() @ b.mT
        np.add(np.square(overlaps.real), np.square(overlaps.imag), out=result[rows])
    return result
