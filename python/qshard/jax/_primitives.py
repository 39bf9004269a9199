"""Three primitives, and their rules for JAX's transformations.

    forward(x, w) -> y, states
    tangent(x, w, states, dx, dw) -> dy     never runs: reverse mode transposes it into `backward`
    backward(x, w, states, cotangent) -> dx, dw

`wanted` is two flags that say which of dx and dw are there. `kept` is the bytes of each row's kept
state, and the states are there unless it is 0. They only save time: any rule may leave them out,
and a row of zeros makes the library simulate that row again.

All arrays have the same leading axes, except that w and dw have none if the rows share the weights.
A missing x or w has no columns.

With custom_vjp in their place, grad(vmap(g)) would batch the backward rule, and so make a gradient
of the weights for each row only to add them up. Here vmap comes first, and the weights stay shared.
"""

# The parts of JAX that define primitives have no annotations.
# mypy: allow-untyped-calls

import functools
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, partial_eval

from .. import _arrays
from . import _lowering, _sharding
from ._lowering import Target, Wanted

forward = Primitive("qshard_forward")
tangent = Primitive("qshard_tangent")
backward = Primitive("qshard_backward")


def run(target: Target, x: jax.Array, w: jax.Array) -> jax.Array:
    """Binds the forward primitive. x and w must have the same floating type."""
    y: jax.Array = forward.bind(*_vary_alike(x, w), target=target, kept=0)[0]
    return y


def _vary_alike(*arrays: jax.Array) -> list[jax.Array]:
    """Under shard_map, casts each array to vary over every mesh axis that any of them does.

    The cast is free, and its transpose adds up the devices' gradients of what they replicate.
    """
    axes = [jax.typeof(array).manual_axis_type.varying for array in arrays]
    mesh_axes = jax.sharding.get_abstract_mesh().axis_names
    varying = [axis for axis in mesh_axes if any(axis in own for own in axes)]
    return [
        jax.lax.pcast(array, tuple(axis for axis in varying if axis not in own), to="varying")
        for array, own in zip(arrays, axes, strict=True)
    ]


def _output_types(
    x: Any, *others: Any, target: Target, kept: int, wanted: Wanted | None = None
) -> list[Any]:
    if any(a.manual_axis_type.unreduced or a.sharding.spec.unreduced for a in (x, *others)):
        raise ValueError("x or w is unreduced; a circuit is not linear, so it must be summed first")
    sharding = x.sharding.update(spec=jax.P(*x.sharding.spec[:-1], None))

    def rows_of(columns: int, dtype: Any) -> Any:
        shape = (*x.shape[:-1], columns)
        return x.update(shape=shape, dtype=dtype, weak_type=False, sharding=sharding)

    dtype = _arrays.complex_type(x.dtype) if target.sizes.is_state else x.dtype
    y = rows_of(target.sizes.n_outputs, dtype)
    return [y, rows_of(kept, np.dtype(np.uint8))] if kept and wanted is None else [y]


def _gradient_types(x: Any, w: Any, *_: Any, wanted: Wanted, **__: Any) -> list[Any]:
    return [argument.update(weak_type=False) for argument in compress((x, w), wanted)]


def _row_bytes_to_keep(target: Target, x: Any, w: Any) -> int:
    """The platform is not known until the call is lowered, so this assumes the default one."""
    return _lowering.kept_row_bytes(target, x, w, on_gpu=jax.default_backend() == "gpu")


def _differentiate(primals: Any, tangents: Any, *, target: Target, kept: int) -> tuple[Any, Any]:
    wanted = tuple(not isinstance(t, ad.Zero) and t.shape[-1] > 0 for t in tangents)
    n_results = 2 if kept else 1
    kept = kept or (_row_bytes_to_keep(target, *primals) if any(wanted) else 0)
    results = forward.bind(*primals, target=target, kept=kept)
    derivatives = [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]
    if any(wanted):
        operands = *primals, *results[1:], *compress(tangents, wanted)
        derivatives[:1] = tangent.bind(*operands, target=target, kept=kept, wanted=wanted)
    return results[:n_results], derivatives[:n_results]


def _narrow(wanted: Wanted, needed: Sequence[bool]) -> Wanted:
    """Returns `wanted` without the gradients that are not needed. `needed` has a flag for each."""
    flags = iter(needed)
    return wanted[0] and next(flags), wanted[1] and next(flags)


def _transpose(
    cotangents: Any, *operands: Any, target: Target, kept: int, wanted: Wanted
) -> list[Any]:
    if isinstance(cotangents[0], ad.Zero):
        return [None] * len(operands)
    known = operands[: -sum(wanted)]
    linear = [ad.is_undefined_primal(t) for t in operands[len(known) :]]
    # JAX's convention is Re sum(cotangent * dy), and the library's is Re sum(conj(cotangent) * dy).
    cotangent = jnp.conj(cotangents[0])
    gradients = iter(
        backward.bind(*known, cotangent, target=target, kept=kept, wanted=_narrow(wanted, linear))
    )
    return [None] * len(known) + [next(gradients) if is_linear else None for is_linear in linear]


def _drop_unused(used: list[bool], *rest: Any) -> tuple[list[bool], Any]:
    """The rule for dead code, which drops the gradients or the states that nothing reads."""
    equation = rest[-1]  # from 0.12 on, JAX passes another argument, the live operands, first
    if not any(used):
        return [False] * len(equation.invars), None
    change: dict[str, Any]
    if equation.primitive is backward:
        change = {"wanted": _narrow(equation.params["wanted"], used)}
    else:
        used = [True, *used[1:]]
        change = {} if all(used) else {"kept": 0}
    return [True] * len(equation.invars), equation.replace(
        params=equation.params | change, outvars=list(compress(equation.outvars, used))
    )


def _batch(
    primitive: Primitive, axis: Any, arrays: Any, dims: Any, **params: Any
) -> tuple[Any, list[int | None]]:
    """The rule for vmap: the mapped axis becomes the first leading axis, and so adds rows."""
    if all(dim is None for dim in dims):
        results = primitive.bind(*arrays, **params)
        return results, [None] * len(results)
    if primitive is not forward and params["kept"] and dims[2] is None:
        # Each mapped call would need a copy of the states, and those could exceed the bound.
        others, other_dims = (*arrays[:2], *arrays[3:]), (*dims[:2], *dims[3:])
        return _batch(primitive, axis, others, other_dims, **params | {"kept": 0})
    has_dw = primitive is not forward and params["wanted"][1]
    weight_like = (1, len(arrays) - 1) if primitive is tangent and has_dw else (1,)
    were_shared = arrays[1].ndim - (dims[1] is not None) == 1
    # Each mapped call has its own weight gradient, so the library must not sum over them.
    stay_shared = (
        were_shared
        and all(dims[i] is None for i in weight_like)
        and not (primitive is backward and has_dw)
    )
    operands = [
        array
        if stay_shared and i in weight_like
        else batching.bdim_at_front(array, dim, axis.size, axis.explicit_mesh_axis)
        for i, (array, dim) in enumerate(zip(arrays, dims, strict=True))
    ]
    batch = operands[0].shape[:-1]
    inner_axes = tuple(range(1, len(batch))) if were_shared and not stay_shared else ()
    if inner_axes:
        for i in weight_like:
            expanded = jnp.expand_dims(operands[i], inner_axes)
            operands[i] = _sharding.broadcast_like(expanded, operands[0])
    kept = params["kept"]
    if kept and not _row_bytes_to_keep(params["target"], *operands[:2]):  # the rows are too many
        params["kept"] = 0
        del operands[2:3]
    results = primitive.bind(*operands, **params)
    if primitive is forward and kept != params["kept"]:
        return [*results, _unmapped_zeros(results[0], kept)], [0, None]
    if inner_axes and primitive is backward and has_dw:
        results = [*results[:-1], results[-1].sum(inner_axes)]
    return results, [0] * len(results)


def _unmapped_zeros(y: jax.Array, kept: int) -> jax.Array:
    """Returns empty states for one of the mapped calls that gave the outputs y."""
    sharding = jax.typeof(y).sharding
    sharding = sharding.update(spec=jax.P(*sharding.spec[1:]))
    zeros = jnp.zeros(
        (*y.shape[1:-1], kept), np.uint8, out_sharding=_sharding.if_explicit(sharding)
    )
    return _vary_alike(zeros, y)[0]


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError(
        "qshard has no forward mode (jax.jvp, jax.jacfwd) and no second derivatives; "
        "take a first derivative with jax.grad, jax.vjp or jax.jacrev, or give a QNode max_diff=2"
    )


def _eagerly(primitive: Primitive) -> Callable[..., Any]:
    """Returns the rule for eager calls, which compiles the primitive even under jax.disable_jit."""
    compiled = jax.jit(primitive.bind, static_argnames=("target", "kept", "wanted"))

    def evaluate(*arrays: Any, **params: Any) -> Any:
        with jax.disable_jit(False):
            return compiled(*arrays, **params)

    return evaluate


for _primitive in (forward, tangent, backward):
    _primitive.multiple_results = True
    _primitive.def_abstract_eval(_gradient_types if _primitive is backward else _output_types)
    _primitive.def_impl(_eagerly(_primitive))
    batching.fancy_primitive_batchers[_primitive] = functools.partial(_batch, _primitive)

for _platform in _lowering.PLATFORMS:
    for _primitive in (forward, backward):
        _rule = functools.partial(_sharding.lower, _primitive, _platform)
        mlir.register_lowering(_primitive, _rule, _platform)
mlir.register_lowering(tangent, _refuse)

ad.primitive_jvps[forward] = _differentiate
ad.primitive_jvps[tangent] = ad.primitive_jvps[backward] = _refuse
ad.primitive_transposes[tangent] = _transpose
partial_eval.dce_rules[forward] = partial_eval.dce_rules[backward] = _drop_unused
