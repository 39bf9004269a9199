"""Three primitives, and their rules for JAX's transformations.

    forward(x, w) -> y
    tangent(x, w, dx, dw) -> dy             never runs: reverse mode transposes it into `backward`
    backward(x, w, cotangent) -> dx, dw

`wanted` is two flags that say which of dx and dw are there. All arrays have the same leading axes,
except that w and dw have none if the rows share the weights. A missing x or w has no columns.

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
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir, partial_eval

from .. import _arrays
from . import _lowering
from ._lowering import Target, Wanted

forward = Primitive("qshard_forward")
tangent = Primitive("qshard_tangent")
backward = Primitive("qshard_backward")


def run(target: Target, x: jax.Array, w: jax.Array) -> jax.Array:
    """Binds the forward primitive. x and w must have the same floating type."""
    y: jax.Array = forward.bind(*_vary_alike(x, w), target=target)[0]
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


def _output_types(x: Any, *others: Any, target: Target, wanted: Wanted | None = None) -> list[Any]:
    if any(a.manual_axis_type.unreduced or a.sharding.spec.unreduced for a in (x, *others)):
        raise ValueError("x or w is unreduced; a circuit is not linear, so it must be summed first")
    sharding = x.sharding.update(spec=jax.P(*x.sharding.spec[:-1], None))
    dtype = _arrays.complex_type(x.dtype) if target.sizes.is_state else x.dtype
    shape = (*x.shape[:-1], target.sizes.n_outputs)
    return [x.update(shape=shape, dtype=dtype, weak_type=False, sharding=sharding)]


def _gradient_types(x: Any, w: Any, cotangent: Any, *, target: Target, wanted: Wanted) -> list[Any]:
    return [argument.update(weak_type=False) for argument in compress((x, w), wanted)]


def _differentiate(primals: Any, tangents: Any, *, target: Target) -> tuple[Any, Any]:
    outputs = forward.bind(*primals, target=target)
    wanted = tuple(not isinstance(t, ad.Zero) and t.shape[-1] > 0 for t in tangents)
    if not any(wanted):
        return outputs, [ad.Zero(jax.typeof(outputs[0]).to_tangent_aval())]
    return outputs, tangent.bind(
        *primals, *compress(tangents, wanted), target=target, wanted=wanted
    )


def _keep_wanted(wanted: Wanted, kept: Sequence[bool]) -> Wanted:
    """Returns `wanted` without the gradients that are not kept. `kept` has a flag for each."""
    flags = iter(kept)
    return wanted[0] and next(flags), wanted[1] and next(flags)


def _transpose(
    cotangents: Any, x: Any, w: Any, *tangents: Any, target: Target, wanted: Wanted
) -> list[Any]:
    if isinstance(cotangents[0], ad.Zero):
        return [None] * (2 + len(tangents))
    linear = [ad.is_undefined_primal(t) for t in tangents]
    # JAX's convention is Re sum(cotangent * dy), and the library's is Re sum(conj(cotangent) * dy).
    cotangent = jnp.conj(cotangents[0])
    gradients = iter(
        backward.bind(x, w, cotangent, target=target, wanted=_keep_wanted(wanted, linear))
    )
    return [None, None, *(next(gradients) if is_linear else None for is_linear in linear)]


def _drop_unused_gradients(used: list[bool], *rest: Any) -> tuple[list[bool], Any]:
    equation = rest[-1]  # from 0.12 on, JAX passes another argument, the live operands, first
    if not any(used):
        return [False] * 3, None
    params = equation.params | {"wanted": _keep_wanted(equation.params["wanted"], used)}
    return [True] * 3, equation.replace(
        params=params, outvars=list(compress(equation.outvars, used))
    )


def _batch(
    primitive: Primitive, axis: Any, arrays: Any, dims: Any, **params: Any
) -> tuple[Any, list[int | None]]:
    """The rule for vmap: the mapped axis becomes the first leading axis, and so adds rows."""
    if all(dim is None for dim in dims):
        results = primitive.bind(*arrays, **params)
        return results, [None] * len(results)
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
            operands[i] = jnp.broadcast_to(expanded, (*batch, expanded.shape[-1]))
    results = primitive.bind(*operands, **params)
    if inner_axes and primitive is backward and has_dw:
        results = [*results[:-1], results[-1].sum(inner_axes)]
    return results, [0] * len(results)


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError(
        "qshard has no forward mode (jax.jvp, jax.jacfwd) and no second derivatives; "
        "take a first derivative with jax.grad, jax.vjp or jax.jacrev, or give a QNode max_diff=2"
    )


def _eagerly(primitive: Primitive) -> Callable[..., Any]:
    """Returns the rule for eager calls, which compiles the primitive even under jax.disable_jit."""
    compiled = jax.jit(primitive.bind, static_argnames=("target", "wanted"))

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
    _rule = functools.partial(_lowering.lower, _platform)
    mlir.register_lowering(forward, _rule, _platform)
    mlir.register_lowering(backward, _rule, _platform)
mlir.register_lowering(tangent, _refuse)

ad.primitive_jvps[forward] = _differentiate
ad.primitive_jvps[tangent] = ad.primitive_jvps[backward] = _refuse
ad.primitive_transposes[tangent] = _transpose
partial_eval.dce_rules[backward] = _drop_unused_gradients
