"""Lowers a forward or backward primitive to one XLA custom call, for python/native/xla.c."""

from itertools import compress
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.core import ShapedArray
from jax.interpreters import mlir

from .. import _native, _shapes, _shared

PLATFORMS = ("cpu", "cuda")
_NAME = "qshard_run"

# Two flags: whether a call computes the gradient of the inputs, and that of the weights.
Wanted = tuple[bool, bool]


class Target(NamedTuple):
    """Stands in for a runner in JAX's caches, so that they do not keep its memory alive."""

    key: str
    sizes: _shapes.Sizes

    def __repr__(self) -> str:
        return repr(self.sizes)  # the key holds the whole circuit, too long for a printed jaxpr


def lower(
    platform: str, context: Any, *values: Any, target: Target, wanted: Wanted = (False, False)
) -> Any:
    """Emits the custom call. `values` are x, w and, in a backward call, the cotangent."""
    x, w, *cotangent = context.avals_in
    rows = _shapes.count(x.shape[:-1])
    if not rows:
        return [mlir.ir_constant(np.zeros(a.shape, a.dtype)) for a in context.avals_out]

    # A letter tells the handler each buffer's role: see the head of python/native/xla.c. The
    # library writes the outputs in a backward call too, so that call needs a spare buffer for them.
    letters = "".join(compress("XW", wanted)) if cotangent else "y"
    results = dict(zip(letters, context.avals_out, strict=True))
    if cotangent:
        results["y"] = cotangent[0]
    if platform == "cuda":
        results["s"] = ShapedArray((_scratch_bytes(target, x, w, wanted),), np.dtype(np.uint8))

    has_columns = [a.shape[-1] > 0 for a in context.avals_in]
    context = context.replace(
        avals_in=list(compress(context.avals_in, has_columns)), avals_out=list(results.values())
    )
    return jax.ffi.ffi_lowering(_NAME)(
        context,
        *compress(values, has_columns),
        key=target.key,
        operands="".join(compress("xwc", has_columns)),
        results="".join(results),
    )[: len(letters)]


def _scratch_bytes(target: Target, x: Any, w: Any, wanted: Wanted) -> int:
    """Returns the size of a call's scratch memory.

    JAX reserves most of a GPU's memory, so the scratch is allocated by JAX, as an extra result.
    """
    runner = _shared.lookup(target.key)
    # The executable may run on another GPU. This size works there too, but may not be the fastest.
    gpu = jax.local_devices(backend="cuda")[0].local_hardware_id
    rows, weight_rows = _shapes.count(x.shape[:-1]), _shapes.count(w.shape[:-1])
    best = runner.scratch_bytes(gpu, x.dtype == np.float32, rows, weight_rows, *wanted)
    return max(1, min(best, runner.options.max_memory or best))


jax.ffi.register_ffi_target(_NAME, _native.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_NAME, _native.xla_handler(True), platform="CUDA")
