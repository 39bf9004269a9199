"""Three primitives, and their rules for JAX's transformations.

    forward(*parts) -> y, states
    tangent(*parts, states, *tangents) -> dy
    backward(*parts, states, cotangent) -> *gradients

`target` is a circuit or one of its derivatives, and its parts begin with x and w (_derivatives.py).
`wanted` has a flag for each part, which says whether its tangent or gradient is there. `kept` is
the bytes of each row's kept state, and the states are there unless it is 0. They only save time:
any rule may leave them out, and a row of zeros makes the library simulate that row again.

Reverse mode transposes `tangent` into `backward`. Where `tangent` runs, or is differentiated, it is
`forward` for the target of the next order. So the rules recur.

All arrays have the same leading axes, except that the parts of the weights, with their tangents and
gradients, have none if the rows share the weights. A missing x or w has no columns.

With custom_vjp in their place, grad(vmap(g)) would batch the backward rule, and so make a gradient
of the weights for each row only to add them up. Here vmap comes first, and the weights stay shared.
"""

# The parts of JAX that define primitives have no annotations.
# mypy: allow-untyped-calls

import functools
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, partial_eval

from .. import _arrays, _derivatives
from .._derivatives import Flags
from . import _lowering, _sharding
from ._lowering import Target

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
    x: Any, *others: Any, target: Target, kept: int, wanted: Flags | None = None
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


def _gradient_types(*operands: Any, wanted: Flags, **_: Any) -> list[Any]:
    return [part.update(weak_type=False) for part in compress(operands, wanted)]


def _row_bytes_to_keep(target: Target, x: Any, w: Any) -> int:
    """The platform is not known until the call is lowered, so this assumes the default one."""
    return _lowering.kept_row_bytes(target, x, w, on_gpu=jax.default_backend() == "gpu")


def _zero_like(array: jax.Array) -> Any:
    return ad.Zero(jax.typeof(array).to_tangent_aval())


def _is_moving(tangent: Any) -> bool:
    return not isinstance(tangent, ad.Zero) and tangent.shape[-1] > 0


def _without_states(operands: Sequence[Any], target: Target, kept: int) -> list[Any]:
    count = len(target.parts)
    return [*operands[:count], *operands[count + bool(kept) :]]


def _narrow(wanted: Flags, needed: Sequence[bool]) -> Flags:
    """Returns `wanted` without the parts that are not needed. `needed` has a flag for each."""
    flags = iter(needed)
    return tuple(is_wanted and next(flags) for is_wanted in wanted)


def _spread(values: Sequence[Any], flags: Sequence[bool]) -> list[Any]:
    """The inverse of `compress`, with None where a flag is false."""
    remaining = iter(values)
    return [next(remaining) if flag else None for flag in flags]


def _jvp_of_forward(primals: Any, tangents: Any, *, target: Target, kept: int) -> tuple[Any, Any]:
    wanted = tuple(map(_is_moving, tangents))
    n_results = 2 if kept else 1
    kept = kept or (_row_bytes_to_keep(target, *primals[:2]) if any(wanted) else 0)
    results = forward.bind(*primals, target=target, kept=kept)
    derivatives = list(map(_zero_like, results))
    if any(wanted):
        operands = *primals, *results[1:], *compress(tangents, wanted)
        derivatives[:1] = tangent.bind(*operands, target=target, kept=kept, wanted=wanted)
    return results[:n_results], derivatives[:n_results]


def _jvp_of_tangent(*both: Any, target: Target, kept: int, wanted: Flags) -> tuple[Any, Any]:
    primals, tangents = (_without_states(operands, target, kept) for operands in both)
    return _jvp_of_forward(primals, tangents, target=target.along(wanted), kept=0)


def _jvp_of_backward(
    primals: Any, tangents: Any, *, target: Target, kept: int, wanted: Flags
) -> tuple[Any, Any]:
    """The gradients are linear in the cotangent, and the next order gives the rest."""
    bind = functools.partial(backward.bind, target=target, kept=kept, wanted=wanted)
    gradients = bind(*primals)
    terms = [list(map(_zero_like, gradients))]
    if _is_moving(tangents[-1]):
        terms.append(bind(*primals[:-1], tangents[-1]))
    moving = tuple(map(_is_moving, tangents[: len(wanted)]))
    if any(moving):
        parts, directions = primals[: len(wanted)], list(compress(tangents, moving))
        terms.append(_hessian_product(target, parts, primals[-1], moving, directions, wanted))
    return gradients, [functools.reduce(ad.add_tangents, each) for each in zip(*terms, strict=True)]


def _hessian_product(
    target: Target, parts: Any, cotangent: Any, moving: Flags, directions: Any, wanted: Flags
) -> Any:
    """Returns the derivative of the wanted gradients along directions of the moving parts."""
    wanted = *wanted, *[False] * len(directions)
    operands = *parts, *directions, cotangent
    return backward.bind(*operands, target=target.along(moving), kept=0, wanted=wanted)


def _transpose_tangent(
    cotangents: Any, *operands: Any, target: Target, kept: int, wanted: Flags
) -> list[Any]:
    if isinstance(cotangents[0], ad.Zero):
        return [None] * len(operands)
    known = operands[: -sum(wanted)]
    _require_known(known)
    linear = list(map(ad.is_undefined_primal, operands))
    wanted = _narrow(wanted, linear[len(known) :])
    # JAX's convention is Re sum(cotangent * dy), and the library's is Re sum(conj(cotangent) * dy).
    cotangent = jnp.conj(cotangents[0])
    return _spread(
        backward.bind(*known, cotangent, target=target, kept=kept, wanted=wanted), linear
    )


def _transpose_backward(
    cotangents: Any, *operands: Any, target: Target, kept: int, wanted: Flags
) -> list[Any]:
    """Transposes either term of `_jvp_of_backward`."""
    moving = _narrow(wanted, list(map(_is_moving, cotangents)))
    directions = list(filter(_is_moving, cotangents))
    linear = list(map(ad.is_undefined_primal, operands))
    if not directions:
        return [None] * len(operands)
    if linear[-1]:
        _require_known(operands[:-1])
        (dy,) = tangent.bind(*operands[:-1], *directions, target=target, kept=kept, wanted=moving)
        return _spread([jnp.conj(dy)], linear)

    # This is a product with the Hessian of the order below, and a Hessian is symmetric.
    below = target._replace(orders=target.orders[:-1])
    count = len(below.parts)
    _require_known(operands if any(moving[count:]) else operands[:count])
    wanted = _narrow(target.orders[-1], linear[count:])
    parts, cotangent = operands[:count], operands[-1]
    gradients = _hessian_product(below, parts, cotangent, moving[:count], directions, wanted)
    return _spread(gradients, linear)


def _require_known(operands: Sequence[Any]) -> None:
    if any(map(ad.is_undefined_primal, operands)):
        raise NotImplementedError(
            "a derivative of a circuit can be transposed only in its cotangent or its last "
            "tangents; use jax.vjp in place of jax.linear_transpose"
        )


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
    target, kept, wanted = params["target"], params["kept"], params.get("wanted", ())
    parts, at_states = target.parts, len(target.parts)
    reads_states = kept and primitive is not forward
    if reads_states and dims[at_states] is None:
        # Each mapped call would need a copy of the states, and those could exceed the bound.
        others, other_dims = (_without_states(each, target, kept) for each in (arrays, dims))
        return _batch(primitive, axis, others, other_dims, **params | {"kept": 0})
    weight_like = [i for i, part in enumerate(parts) if part.is_weights]
    wanted_weights = [i for i, part in enumerate(compress(parts, wanted)) if part.is_weights]
    if primitive is tangent:
        weight_like += [len(arrays) - sum(wanted) + i for i in wanted_weights]
    weight_gradients = wanted_weights if primitive is backward else []
    were_shared = arrays[1].ndim - (dims[1] is not None) == 1
    # Each mapped call has its own weight gradient, so the library must not sum over them.
    stay_shared = were_shared and all(dims[i] is None for i in weight_like) and not weight_gradients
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
    if kept and not _row_bytes_to_keep(target, *operands[:2]):  # the rows are too many
        params["kept"] = 0
        operands = _without_states(operands, target, kept)
    results = list(primitive.bind(*operands, **params))
    if primitive is forward and kept != params["kept"]:
        return [*results, _unmapped_zeros(results[0], kept)], [0, None]
    for i in weight_gradients if inner_axes else ():
        results[i] = results[i].sum(inner_axes)
    return results, [0] * len(results)


def _unmapped_zeros(y: jax.Array, kept: int) -> jax.Array:
    """Returns empty states for one of the mapped calls that gave the outputs y."""
    sharding = jax.typeof(y).sharding
    sharding = sharding.update(spec=jax.P(*sharding.spec[1:]))
    zeros = jnp.zeros(
        (*y.shape[1:-1], kept), np.uint8, out_sharding=_sharding.if_explicit(sharding)
    )
    return _vary_alike(zeros, y)[0]


def _run_tangent(*operands: Any, target: Target, kept: int, wanted: Flags) -> Any:
    parts = _without_states(operands, target, kept)
    return forward.bind(*parts, target=target.along(wanted), kept=0)


def _run_joined(primitive: Primitive, *operands: Any, target: Target, **params: Any) -> Any:
    """Runs a derivative as a circuit of its own, whose x and w are the parts side by side."""
    parts, runner = target.parts, target.runner()
    runner.open()  # so that an order past a limit raises our error, and not one of XLA's
    x, w = (jnp.concatenate(side, -1) for side in _derivatives.sides(parts, operands[: len(parts)]))
    bind = functools.partial(
        primitive.bind, x, w, *operands[len(parts) :], target=Target(runner.key, runner.sizes)
    )
    if primitive is forward:
        return bind(**params)
    wanted = params["wanted"]
    needs = tuple(map(any, _derivatives.sides(parts, wanted)))
    dx, dw = _spread(bind(kept=params["kept"], wanted=needs), needs)
    return [_derivatives.columns_of(part, dx, dw) for part in compress(parts, wanted)]


def _lower(primitive: Primitive, platform: str, context: Any, *values: Any, **params: Any) -> Any:
    if params["target"].orders:
        return mlir.lower_fun(functools.partial(_run_joined, primitive))(context, *values, **params)
    return _sharding.lower(primitive, platform, context, *values, **params)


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
        mlir.register_lowering(
            _primitive, functools.partial(_lower, _primitive, _platform), _platform
        )
mlir.register_lowering(tangent, mlir.lower_fun(_run_tangent))

ad.primitive_jvps[forward] = _jvp_of_forward
ad.primitive_jvps[tangent] = _jvp_of_tangent
ad.primitive_jvps[backward] = _jvp_of_backward
ad.primitive_transposes[tangent] = _transpose_tangent
ad.primitive_transposes[backward] = _transpose_backward
partial_eval.dce_rules[forward] = partial_eval.dce_rules[backward] = _drop_unused
