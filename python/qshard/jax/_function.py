"""The public JAX function, which checks, casts and broadcasts its arguments for the primitives."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy.typing

from .. import _arrays, _pickling, _shapes, _shared
from .._circuit import Circuit, describe
from .._devices import Shard
from .._options import Devices
from . import _primitives, _sharding
from ._lowering import Target

Argument = jax.Array | numpy.typing.ArrayLike | None


class function:  # noqa: N801 (a class only so that it has `report`, and pickles)
    """Wraps a copy of `circuit` as a function g(x, w), with higher derivatives in both modes.

    Inputs x are [..., n_inputs] and weights w are [..., n_weights]. Pass None for either if the
    circuit has none. Their leading axes broadcast. A call runs in the type to which NumPy would
    promote x and w, and at least in float32. If JAX's 64-bit types are off, it runs in float32.

    The options are those of qshard.Simulator.
    """

    def __init__(
        self,
        circuit: Circuit,
        devices: Devices = None,
        *,
        max_workers: int | None = None,
        max_memory: float | None = None,
    ) -> None:
        self.__setstate__((describe(circuit), devices, max_workers, max_memory))

    def __getstate__(self) -> Any:
        return _pickling.pack(self, self._runner.saved(), "_runner", "_hold", "_compiled")

    def __setstate__(self, state: Any) -> None:
        self._runner = runner = _shared.runner(*_pickling.unpack(self, state))
        self._hold = _shared.hold(runner)
        target = Target(runner.key, runner.sizes)

        def qshard(x: jax.Array | None, w: jax.Array | None) -> jax.Array:
            return apply(target, x, w)

        # Each function has its own jit, so that XLA's executables are freed with the function.
        self._compiled = jax.jit(qshard)

    def __call__(self, x: Argument = None, w: Argument = None) -> jax.Array:
        """Returns the outputs, [..., n_outputs]."""
        # Opening here makes a missing device raise DeviceError, and not an error of XLA's.
        self._runner.open()
        y: jax.Array = self._compiled(_accept("x", x), _accept("w", w))
        return y

    def report(self) -> list[Shard]:
        """Says which device ran which rows in the last forward or backward call that has run."""
        return self._runner.report()


def _accept(name: str, value: Argument) -> Any:
    """Converts a NumPy array or a list to an array of a type that jax.jit takes."""
    if value is None or isinstance(value, jax.Array):
        return value
    array = _arrays.numbers(name, value)
    # Short integers keep their type, so that the other argument decides the precision.
    if array.dtype.name in _shapes.SHORT_INTEGERS:
        return array.astype(array.dtype.name, copy=False)
    return array.astype(_arrays.working_type(array.dtype), copy=False)


def apply(target: Target, x: jax.Array | None, w: jax.Array | None) -> jax.Array:
    """Checks x and w, gives them one type and the same leading axes, and runs the circuit."""
    for name, value in (("x", x), ("w", w)):
        if value is not None and not _is_real(value.dtype):
            raise ValueError(f"{name} has dtype {value.dtype}; it must hold real numbers")
    sizes = target.sizes
    layout = _shapes.layout(sizes, None if x is None else x.shape, None if w is None else w.shape)
    # A weakly typed float64 counts as a float64, since float32 would round its value.
    single = _shapes.is_single(*(array.dtype.name for array in _shapes.deciding(sizes, x, w)))
    dtype = jnp.float32 if single else jax.dtypes.canonicalize_dtype(jnp.float64)

    # Cast before broadcasting, so that the gradient sums over those axes in the call's precision.
    x, w = (jnp.zeros(0, dtype) if value is None else value.astype(dtype) for value in (x, w))
    x = jnp.broadcast_to(x, (*layout.batch, sizes.n_inputs))
    if layout.weight_rows == 1 or not sizes.n_weights:
        w = w.reshape(sizes.n_weights)
    else:
        w = jnp.broadcast_to(w, (*layout.batch, sizes.n_weights))
        x, w = _sharding.shard_alike(x, w)
    return _primitives.run(target, x, w)


def _is_real(dtype: Any) -> bool:
    return any(jnp.issubdtype(dtype, kind) for kind in (jnp.floating, jnp.integer, jnp.bool_))
