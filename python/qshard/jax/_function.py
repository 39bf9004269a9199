"""The function that users call: it checks its arguments, and casts and broadcasts them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy.typing

from .. import _arrays, _pickling, _shapes, _shared
from .._circuit import Circuit, describe
from .._devices import Shard
from .._options import Devices
from . import _primitives
from ._lowering import Target

Argument = jax.Array | numpy.typing.ArrayLike | None


class function:  # noqa: N801 (a class only so that it has `report`, and pickles)
    """A copy of `circuit` as a function g(x, w), with first derivatives in reverse mode.

    Inputs x are [..., n_inputs] and weights w are [..., n_weights], each None if the circuit has
    none; their leading axes broadcast. A call runs in the type to which NumPy would promote x and
    w, and at least in float32. If JAX's 64-bit types are off, it always runs in float32.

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

        # A jit of its own lets the compiled programs go when the function does.
        self._compiled = jax.jit(qshard)

    def __call__(self, x: Argument = None, w: Argument = None) -> jax.Array:
        """The outputs, [..., n_outputs]."""
        self._runner.open()  # a missing device is then a DeviceError, and not one of XLA's
        y: jax.Array = self._compiled(_accept("x", x), _accept("w", w))
        return y

    def report(self) -> list[Shard]:
        """Which device ran which rows in the last call that JAX has run, forward or backward."""
        return self._runner.report()


def _accept(name: str, value: Argument) -> Any:
    """The argument as jit takes it."""
    if value is None or isinstance(value, jax.Array):
        return value
    array = _arrays.numbers(name, value)
    if (
        array.dtype.name in _shapes.NARROW_INTEGERS
    ):  # these leave the precision to the other argument
        return array.astype(array.dtype.name, copy=False)
    return array.astype(_arrays.working_type(array.dtype), copy=False)


def apply(target: Target, x: jax.Array | None, w: jax.Array | None) -> jax.Array:
    for name, value in (("x", x), ("w", w)):
        if value is not None and not _is_real(value.dtype):
            raise ValueError(f"{name} has dtype {value.dtype}; it must hold real numbers")
    sizes = target.sizes
    layout = _shapes.layout(sizes, None if x is None else x.shape, None if w is None else w.shape)
    # A weakly typed float64 counts like any other, since its value has the digits of one.
    single = _shapes.is_single(*(array.dtype.name for array in _shapes.deciding(sizes, x, w)))
    dtype = jnp.float32 if single else jax.dtypes.canonicalize_dtype(jnp.float64)

    # Casting first makes the gradient of what is broadcast add up in the working precision.
    x, w = (jnp.zeros(0, dtype) if value is None else value.astype(dtype) for value in (x, w))
    x = jnp.broadcast_to(x, (*layout.batch, sizes.n_inputs))
    if layout.weight_rows == 1 or not sizes.n_weights:
        w = w.reshape(sizes.n_weights)
    else:
        w = jnp.broadcast_to(w, (*layout.batch, sizes.n_weights))
    return _primitives.run(target, x, w)


def _is_real(dtype: Any) -> bool:
    return any(jnp.issubdtype(dtype, kind) for kind in (jnp.floating, jnp.integer, jnp.bool_))
