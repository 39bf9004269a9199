"""The NumPy work around the calls of tangent runners: products, Jacobians and metric tensors."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _shapes
from ._arrays import Array
from ._call import Call

# Runs a call into an array of outputs. The call has `repeats` rows for each of the user's.
Run = Callable[[Call, Array, int], None]

# A Jacobian's columns are divided into at most this many groups, each with a runner of its own.
# The gates of the other groups stay fused, so a smaller group is faster but has to be compiled.
_MOST_GROUPS, _SMALLEST_GROUP = 8, 4

# By rows, a Jacobian passes rows * n_outputs^2 cotangents. Fewer than these do not repay the
# further calls and circuits that it takes by columns.
_LEAST_COTANGENTS = 1 << 16

# The metric tensor holds about this many bytes of states at once, or those of one row if more.
_MOST_STATE_BYTES = 1 << 27


def _joined(dtype: np.dtype[np.floating], *parts: Array | None) -> Array | None:
    """Puts the parts' columns side by side, and broadcasts their leading axes."""
    given = [part for part in parts if part is not None]
    if not given:
        return None
    batch = np.broadcast_shapes(*(part.shape[:-1] for part in given))
    full = [np.broadcast_to(part, (*batch, part.shape[-1])) for part in given]
    return np.concatenate(full, -1, dtype=dtype)


def _chosen(name: str, tangent: Array | None, call: Call) -> tuple[tuple[int, ...], Array | None]:
    """Returns the numbers of a tangent's columns that are not all zero, and those columns."""
    if tangent is None:
        return (), None
    with np.errstate(over="ignore"):
        rounded = tangent.astype(call.dtype, copy=False)
    if not np.isfinite(rounded).all():
        raise ValueError(f"{name} must be finite, and within the range of {call.dtype}")
    columns = np.flatnonzero(rounded.any(tuple(range(rounded.ndim - 1))))
    return tuple(columns.tolist()), rounded[..., columns]


def product_call(call: Call, dX: ArrayLike | None, dW: ArrayLike | None) -> Call:
    """Returns the call whose outputs are those of `call`, and then their tangents."""
    sizes, batch = call.runner.sizes, call.batch
    _shapes.require_outputs(sizes)
    dx, dw = (None if t is None else _arrays.numbers(n, t) for n, t in (("dX", dX), ("dW", dW)))
    for name, tangent, columns, noun in (
        ("dX", dx, sizes.n_inputs, "inputs"),
        ("dW", dw, sizes.n_weights, "weights"),
    ):
        if tangent is not None:
            axes = _shapes.leading_axes(name, tangent.shape, columns, noun)
            batch = _shapes.broadcast(axes, batch, (name, "the call"))
    (inputs, dx), (weights, dw) = _chosen("dX", dx, call), _chosen("dW", dw, call)
    by_row = dw is not None and _shapes.count(dw.shape[:-1]) != 1
    runner = call.runner.tangent(inputs, weights, with_outputs=True, weights_by_row=by_row)
    x = _joined(call.dtype, np.empty((*batch, 0)), call.x, dx, dw if by_row else None)
    return Call(runner, x, _joined(call.dtype, call.w, None if by_row else dw))


def is_cheaper(call: Call, count: int) -> bool:
    """Whether a Jacobian of `count` columns is faster by columns than by rows.

    A column costs up to twice as much as the gradient that gives a row.
    """
    sizes = call.runner.sizes
    gradients = sizes.n_outputs << sizes.is_state
    return 0 < 2 * count < gradients and call.layout.rows * gradients**2 >= _LEAST_COTANGENTS


def columns(run: Run, call: Call, of_weights: bool) -> Array:
    """Returns the derivative of the outputs by each input or weight, as [..., count, n_outputs]."""
    sizes = call.runner.sizes
    count = sizes.n_weights if of_weights else sizes.n_inputs
    dtype = _arrays.complex_type(call.dtype) if sizes.is_state else call.dtype
    result = np.empty((*call.batch, count, sizes.n_outputs), dtype)
    x, w = (None if given is None else given[..., None, :] for given in (call.inputs, call.weights))
    size = max(_SMALLEST_GROUP, math.ceil(count / _MOST_GROUPS))
    for first in range(0, count, size):
        group = tuple(range(first, min(first + size, count)))
        chosen = ((), group) if of_weights else (group, ())
        runner = call.runner.tangent(*chosen, weights_by_row=True)
        directions = np.broadcast_to(np.eye(len(group)), (*call.batch, len(group), len(group)))
        part = result[..., first : first + size, :]
        outputs = part if part.flags.c_contiguous else np.empty(part.shape, dtype)
        run(Call(runner, _joined(call.dtype, x, directions), w), outputs, len(group))
        if outputs is not part:
            part[...] = outputs
    return result


def metric(run: Run, call: Call) -> Array:
    """Returns Re(<di|dj> - <di|psi><psi|dj>), for a call whose output is the state psi."""
    sizes, rows = call.runner.sizes, call.layout.rows
    result = np.empty((rows, sizes.n_weights, sizes.n_weights), call.dtype)
    states = call.new_outputs()
    run(call, states, 0)
    states = states.reshape(rows, sizes.n_outputs, 1)
    step = max(1, _MOST_STATE_BYTES // (states.itemsize * sizes.n_outputs * (sizes.n_weights or 1)))
    for first in range(0, rows, step):
        part = slice(first, first + step)
        tangents = columns(run, call.part(part), of_weights=True)
        reals, overlaps = tangents.view(call.dtype), tangents @ states[part].conj()
        result[part] = reals @ reals.mT - (overlaps * overlaps.conj().mT).real
    return result.reshape(*call.batch, *result.shape[1:])
