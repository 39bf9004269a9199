"""Lowers a forward or backward primitive to one XLA custom call, for python/native/xla.c."""

from itertools import compress
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from jax.core import ShapedArray
from jax.interpreters import mlir

from .. import _derivatives, _native, _shapes, _shared
from .._derivatives import Flags, Orders, Part
from .._runner import Runner

PLATFORMS = ("cpu", "cuda")
_NAME = "qshard_run"


class Target(NamedTuple):
    """Stands in for a runner in JAX's caches, so that they do not keep its memory alive.

    `key` and `sizes` are those of the circuit, and `orders` names one of its derivatives. Reverse
    mode names derivatives that never run, so their runners are made only when they are needed.
    """

    key: str
    sizes: _shapes.Sizes
    orders: Orders = ()

    @property
    def parts(self) -> tuple[Part, ...]:
        return _derivatives.parts_of(self.sizes, self.orders)

    def along(self, moving: Flags) -> Self:
        """Returns the target whose outputs are the derivative along tangents of these parts."""
        return self._replace(orders=(*self.orders, moving))

    def runner(self) -> Runner:
        return _derivatives.runner_of(_shared.lookup(self.key), self.orders)

    def __repr__(self) -> str:
        # The key holds the whole circuit, which is too long for a printed jaxpr.
        return f"{self.sizes!r}, order {len(self.orders)}" if self.orders else repr(self.sizes)


def kept_row_bytes(target: Target, x: Any, w: Any, *, on_gpu: bool) -> int:
    """Returns the bytes of each row's kept state, or 0 if a call of these shapes keeps none."""
    rows, weight_rows = _shapes.count(x.shape[:-1]), _shapes.count(w.shape[:-1])
    if not isinstance(rows, int) or not rows:  # jax.export may have symbols for shapes
        return 0
    return target.runner().kept_row_bytes(on_gpu, x.dtype == np.float32, rows, weight_rows)


def roles(kept: int, wanted: Flags | None) -> tuple[str, str]:
    """Returns a letter for each operand and each result of a primitive, which gives its role.

    `wanted` is None for the forward primitive. The head of python/native/xla.c lists the letters.
    """
    if wanted is None:
        return "xw", "yK" if kept else "y"
    return "xwkc" if kept else "xwc", "".join(compress("XW", wanted))


def lower(
    platform: str,
    context: Any,
    *values: Any,
    target: Target,
    kept: int,
    wanted: Flags | None = None,
) -> Any:
    """Emits the custom call, for all the rows that `values` have. The target has two parts."""
    operand_letters, result_letters = roles(kept, wanted)
    x, w = context.avals_in[:2]
    if not _shapes.count(x.shape[:-1]):
        return [_zeros(context, result) for result in context.avals_out]

    # The states were asked for before the platform was known, and may be of no use on this one.
    # An exported program does without them too, as their form may differ in another release.
    is_exported = context.module_context.lowering_parameters.for_export
    if kept and (
        is_exported or not (platform == "cuda" or kept_row_bytes(target, x, w, on_gpu=False))
    ):
        kept = 0
    operands = dict(zip(operand_letters, zip(values, context.avals_in, strict=True), strict=True))
    operands = {
        letter: (value, aval)
        for letter, (value, aval) in operands.items()
        if aval.shape[-1] and (kept or letter != "k")
    }
    wished = dict(zip(result_letters, context.avals_out, strict=True))
    results = {letter: aval for letter, aval in wished.items() if kept or letter != "K"}
    if wanted:  # the library writes the outputs in a backward call too, so that needs a buffer
        results["y"] = context.avals_in[-1]
    if platform == "cuda":
        size = _scratch_bytes(target, x, w, wanted or (False, False), kept)
        results["s"] = ShapedArray((size,), np.dtype(np.uint8))

    call = jax.ffi.ffi_lowering(_NAME)(
        context.replace(
            avals_in=[aval for _, aval in operands.values()], avals_out=list(results.values())
        ),
        *(value for value, _ in operands.values()),
        key=target.key,
        operands="".join(operands),
        results="".join(results),
    )
    found = dict(zip(results, call, strict=True))
    return [found[r] if r in found else _zeros(context, aval) for r, aval in wished.items()]


def _zeros(context: Any, aval: Any) -> Any:
    rule = mlir.lower_fun(lambda: jax.lax.full(aval.shape, 0, aval.dtype), multiple_results=False)
    return rule(context.replace(avals_in=[], avals_out=[aval]))[0]


def _scratch_bytes(target: Target, x: Any, w: Any, wanted: Flags, kept: int) -> int:
    """Returns the size of a call's scratch memory.

    JAX reserves most of a GPU's memory, so the scratch is allocated by JAX, as an extra result.
    """
    runner = target.runner()
    # The executable may run on another GPU. This size works there too, but may not be the fastest.
    gpu = jax.local_devices(backend="cuda")[0].local_hardware_id
    rows, weight_rows = _shapes.count(x.shape[:-1]), _shapes.count(w.shape[:-1])
    single, (need_dx, need_dw) = x.dtype == np.float32, wanted
    best = runner.scratch_bytes(gpu, single, rows, weight_rows, need_dx, need_dw, kept)
    return max(1, min(best, runner.options.max_memory or best))


jax.ffi.register_ffi_target(_NAME, _native.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_NAME, _native.xla_handler(True), platform="CUDA")
