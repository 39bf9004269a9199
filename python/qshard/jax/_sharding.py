"""Makes each device of a sharded program run only its own rows.

XLA decides the shardings while it compiles, long after the primitives are traced. So in a program
on several devices, a primitive lowers to a `custom_partitioning`. XLA then calls `_partition` with
the shardings that it chose, and gets back a program for one device, which binds the same primitive
on that device's rows. A *shard* is those rows: a block of the leading axes, with all columns.
"""

# The parts of JAX that lower primitives have no annotations.
# mypy: allow-untyped-calls

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.custom_partitioning import custom_partitioning
from jax.extend.core import Primitive
from jax.extend.sharding import GSPMDSharding
from jax.interpreters import mlir
from jax.sharding import AbstractMesh, Mesh
from jaxlib.xla_client import HloSharding, OpSharding

from .._shapes import Shape
from . import _lowering

_AXIS = "qshard_device"  # the one axis of the mesh in a device's program

# The identity, but for the type. JAX puts the user's mesh into the types of a device's arguments,
# and would then annotate that program with shardings, which XLA does not take at that stage.
_without_mesh = Primitive("qshard_without_mesh")
_without_mesh.def_abstract_eval(lambda array: jax.core.ShapedArray(array.shape, array.dtype))
mlir.register_lowering(_without_mesh, lambda _, value: [value])


def if_explicit(sharding: Any) -> Any:
    """Returns the sharding of an array's type, or None if it leaves everything to the compiler."""
    return sharding if any(sharding.spec) else None


def broadcast_like(w: jax.Array, x: jax.Array) -> jax.Array:
    """Broadcasts w to the leading axes of x, with their explicit sharding."""
    w = jnp.broadcast_to(w, (*x.shape[:-1], w.shape[-1]))
    return _with_rows(w, jax.typeof(x).sharding, jax.typeof(x).sharding.spec[:-1])


def shard_alike(x: jax.Array, w: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Under explicit sharding, shards each leading axis of both as x has it, or else as w does."""
    of_x, of_w = (jax.typeof(array).sharding for array in (x, w))
    taken = set(jax.tree.leaves(tuple(of_x.spec[:-1])))
    rows = [
        own or (other if taken.isdisjoint(jax.tree.leaves(other)) else None)
        for own, other in zip(of_x.spec[:-1], of_w.spec[:-1], strict=True)
    ]
    like = of_x if taken else of_w
    return _with_rows(x, like, rows), _with_rows(w, like, rows)


def _with_rows(array: jax.Array, like: Any, rows: Sequence[Any]) -> jax.Array:
    if not any(rows) or tuple(rows) == tuple(jax.typeof(array).sharding.spec[:-1]):
        return array
    moved: jax.Array = jax.sharding.reshard(array, like.update(spec=jax.P(*rows, None)))
    return moved


def lower(primitive: Primitive, platform: str, context: Any, *values: Any, **params: Any) -> Any:
    """The lowering rule of the forward and the backward primitive."""
    module, batch = context.module_context, context.avals_in[0].shape[:-1]
    axes = module.axis_context
    # Under shard_map, the rows are already those of one device. An exported program could not hold
    # the callback.
    if (
        not isinstance(axes, mlir.ShardingContext)
        or axes.num_devices == 1
        or module.lowering_parameters.for_export
        or np.prod(batch) <= 1
    ):
        return _lowering.lower(platform, context, *values, **params)

    # Lowering knows only how many devices there are. Shards go by the devices' positions in the
    # program, so any devices can stand in for them.
    devices = tuple(jax.devices(platform)[: axes.num_devices])
    if len(devices) < axes.num_devices:  # the program is for another machine
        return _lowering.lower(platform, context, *values, **params)
    axes = dataclasses.replace(axes, device_assignment=devices, abstract_mesh=None)

    call = functools.partial(primitive.bind, **params)
    operand_letters, result_letters = _lowering.roles(params["kept"], params.get("wanted"))
    partition = functools.partial(_partition, call, operand_letters, devices)
    leading = [f"rows{i}" for i in range(len(batch))]

    def axes_of(letters: str, avals: Sequence[Any]) -> list[str]:
        return [
            " ".join([*leading[: aval.ndim - 1], f"columns_{letter}"])
            for letter, aval in zip(letters, avals, strict=True)
        ]

    operands = ", ".join([*axes_of(operand_letters, context.avals_in), "digest"])
    results = ", ".join(axes_of(result_letters, context.avals_out))
    partitioned = custom_partitioning(lambda *arrays: tuple(call(*arrays[:-1])))
    partitioned.def_partition(
        partition,
        infer_sharding_from_operands=lambda *arguments: partition(*arguments)[2],
        decode_shardings=False,
        sharding_rule=f"{operands} -> {results}",
    )
    # The program names the callback only by an address. This last operand makes it differ with the
    # circuit, so that JAX's persistent cache can never mistake one program for another.
    named = f"{params['target'].key} {result_letters}".encode()
    digest = np.frombuffer(hashlib.sha256(named).digest(), np.uint8)
    rule = mlir.lower_fun(lambda *arrays: partitioned(*arrays, digest), multiple_results=True)
    return rule(context.replace(module_context=module.replace(axis_context=axes)), *values)


def _partition(
    call: Callable[..., Any], letters: str, devices: Any, _: Any, operands: Any, results: Any
) -> tuple[Any, ...]:
    """Returns a mesh, one device's program, and the shardings of its results and its operands.

    The shards are those of whichever array has the most. XLA moves the other arrays to match.
    """
    batch = operands[0].shape[:-1]
    grids = [
        _grid(array.sharding, devices, array.ndim)
        for array in (*operands, *results)
        if array.ndim > 1 and array.size and isinstance(array.sharding, GSPMDSharding)
    ]
    grid = min(grids or [_grid(None, devices, 1 + len(batch))], key=lambda g: g.shape[-1])
    whole = GSPMDSharding(devices, HloSharding.replicate())
    by_rows = GSPMDSharding(
        devices,
        HloSharding.subgroup_with_device_ordering(grid[..., None, :], [OpSharding.Type.REPLICATED]),
    )

    def shardings(arrays: Any) -> tuple[Any, ...]:
        return tuple(by_rows if array.ndim > 1 else whole for array in arrays)

    def on_one_device(*arrays: jax.Array) -> tuple[jax.Array, ...]:
        # XLA may call this on the user's thread or on its own, so the thread's settings are reset.
        with jax.enable_x64(True), jax.sharding.use_abstract_mesh(AbstractMesh((), ())):
            local = [_without_mesh.bind(array) for array in arrays[:-1]]
            # A result without leading axes is the gradient of shared weights. Each group of devices
            # has one copy of every shard.
            groups = grid.reshape(-1, grid.shape[-1]).T.tolist()
            return tuple(
                array if array.ndim > 1 else jax.lax.psum(array, _AXIS, axis_index_groups=groups)
                for array in _run_shard(call, letters, local, batch, grid)
            )

    mesh = Mesh(np.array(devices), _AXIS)
    return mesh, on_one_device, shardings(results), shardings(operands)


def _grid(sharding: Any, devices: Sequence[Any], ndim: int) -> Any:
    """Returns the positions of the devices, as an array [*shard, copy].

    It has an axis for each of an array's leading axes, and the last one lists the devices that have
    the same rows. Those include devices that had different columns.
    """
    count = len(devices)
    if sharding is None:
        return np.arange(count).reshape(*[1] * (ndim - 1), count)
    blocks = sharding.devices_indices_map((count,) * ndim)  # every sharding divides this shape
    starts = np.array([[part.start or 0 for part in blocks[device][:-1]] for device in devices])
    return np.lexsort(starts.T[::-1]).reshape(*(len(set(column)) for column in starts.T), -1)


def _run_shard(
    call: Callable[..., Any], letters: str, arrays: Sequence[jax.Array], batch: Shape, grid: Any
) -> Any:
    """Runs a device's shard, which XLA has padded with undefined rows if the shards are uneven.

    A row of padding could be invalid, and must add nothing to a gradient. So it becomes a copy of
    the shard's last real row, with a zero cotangent. A shard of only padding does not run.
    """
    shard = arrays[0].shape[:-1]
    if all(n * length == total for n, length, total in zip(grid.shape, shard, batch, strict=False)):
        return call(*arrays)

    places = np.stack(np.unravel_index(np.argsort(grid, None), grid.shape)[:-1], -1)
    table = np.clip(np.subtract(batch, places * shard), 0, shard).astype(np.int32)
    lengths = jnp.asarray(table)[jax.lax.axis_index(_AXIS)]  # of the real rows, along each axis

    def without_padding(letter: str, array: jax.Array) -> jax.Array:
        for axis in range(array.ndim - 1):
            is_real = jax.lax.broadcasted_iota(np.int32, array.shape, axis) < lengths[axis]
            last = jax.lax.dynamic_index_in_dim(array, lengths[axis] - 1, axis)
            array = jnp.where(is_real, array, jnp.zeros_like(last) if letter == "c" else last)
        return array

    def run() -> Any:
        return call(*map(without_padding, letters, arrays))

    if table.all():
        return run()
    return jax.lax.cond(
        lengths.all(), run, lambda: [jnp.zeros_like(result) for result in jax.eval_shape(run)]
    )
