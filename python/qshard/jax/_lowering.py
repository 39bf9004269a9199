"""A forward or backward call as one custom call of XLA, which python/native/xla.c answers."""

from itertools import compress
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.core import ShapedArray
from jax.interpreters import mlir

from .. import _native, _shapes, _shared

PLATFORMS = ("cpu", "cuda")
_NAME = "qshard_run"

# Whether a call has the gradient of the inputs, and that of the weights.
Wanted = tuple[bool, bool]


class Target(NamedTuple):
    """Stands for a runner in JAX's caches, which must not keep its memory alive."""

    key: str
    sizes: _shapes.Sizes

    def __repr__(self) -> str:
        return repr(self.sizes)  # the key has the whole circuit, and would swamp a printed jaxpr


def lower(
    platform: str, context: Any, *values: Any, target: Target, wanted: Wanted = (False, False)
) -> Any:
    """`values` are x, w and, in a backward call, the cotangent."""
    x, w, *cotangent = context.avals_in
    rows = _shapes.count(x.shape[:-1])
    if not rows:
        return [mlir.ir_constant(np.zeros(a.shape, a.dtype)) for a in context.avals_out]

    # The letters are the handler's. It writes the outputs in a backward call too.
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
    """JAX reserves most of a card, so the memory that a call works in is one of its results."""
    runner = _shared.lookup(target.key)
    # The program may run on another card, for which the size is at worst not the fastest.
    card = jax.local_devices(backend="cuda")[0].local_hardware_id
    rows, weight_rows = _shapes.count(x.shape[:-1]), _shapes.count(w.shape[:-1])
    best = runner.scratch_bytes(card, x.dtype == np.float32, rows, weight_rows, *wanted)
    return max(1, min(best, runner.options.max_memory or best))


jax.ffi.register_ffi_target(_NAME, _native.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_NAME, _native.xla_handler(True), platform="CUDA")
