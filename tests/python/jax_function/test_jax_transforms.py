"""qshard.jax under vmap, jacrev, control flow and shard_map, against the NumPy front end."""

import jax
import numpy as np
import pytest
from jax.sharding import AxisType, Mesh, NamedSharding

import qshard as qs
from jax_support import (
    assert_all_close,
    calls_in,
    circuit,
    numbers,
    real_model,
    state_model,
    value_and_vjp,
)
from reference import assert_close

pytest_plugins = ["jax_support"]
pytestmark = pytest.mark.usefixtures("cpu")

P = jax.P


@pytest.fixture(scope="module")
def g():
    return qs.jax.function(circuit())


@pytest.fixture(scope="module")
def sim():
    return qs.Simulator(circuit(), "cpu")


def mapped(shapes, axes, size=5):
    """Arrays with a further axis where `axes` says, and the list of their slices along it."""
    arrays = [
        numbers(*(shape if axis is None else (*shape[:axis], size, *shape[axis:])))
        for shape, axis in zip(shapes, axes, strict=True)
    ]
    slices = [
        [a if axis is None else a.take(i, axis) for a, axis in zip(arrays, axes, strict=True)]
        for i in range(size)
    ]
    return arrays, slices


MAPS = [
    ((), (), (0, None)),
    ((3,), (), (1, None)),
    ((3,), (), (None, 0)),
    ((2, 3), (), (3, 1)),
    ((3,), (3,), (0, None)),
    ((3,), (2, 1), (None, 2)),
]


@pytest.mark.parametrize(("x_axes", "w_axes", "axes"), [*MAPS, ((3,), (), (None, None))])
def test_vmap_of_vjp(device, g, sim, x_axes, w_axes, axes):
    shapes = (*x_axes, 2), (*w_axes, 4), (*np.broadcast_shapes(x_axes, w_axes), 3)
    arrays, slices = mapped(shapes, (*axes, 0))
    expected = map(np.array, zip(*(sim.vjp(*one) for one in slices), strict=True))
    assert_all_close(jax.jit(jax.vmap(value_and_vjp(g), (*axes, 0)))(*arrays), expected)


@pytest.mark.parametrize(("x_axes", "w_axes", "axes"), MAPS)
def test_vjp_of_vmap(device, g, sim, x_axes, w_axes, axes):
    shapes = (*x_axes, 2), (*w_axes, 4), (*np.broadcast_shapes(x_axes, w_axes), 3)
    arrays, slices = mapped(shapes, (*axes, 0))
    y, *gradients = map(np.array, zip(*(sim.vjp(*one) for one in slices), strict=True))
    expected = [
        d.sum(0) if axis is None else np.moveaxis(d, 0, axis)
        for d, axis in zip(gradients, axes, strict=True)
    ]
    assert_all_close(jax.jit(value_and_vjp(jax.vmap(g, axes)))(*arrays), [y, *expected])


def test_nested_vmap(device, g, sim):
    x, w, cotangent = numbers(3, 2), numbers(5, 4), numbers(3)
    run = jax.vmap(jax.vmap(value_and_vjp(g), (0, None, None)), (None, 0, None))
    each = [[sim.vjp(row, model, cotangent) for row in x] for model in w]
    expected = [np.array([[one[i] for one in row] for row in each]) for i in range(3)]
    assert_all_close(jax.jit(run)(x, w, cotangent), expected)


def test_vmap_over_nothing(g):
    found = jax.vmap(value_and_vjp(g), (0, None, 0))(numbers(0, 2), numbers(4), numbers(0, 3))
    assert [array.shape for array in found] == [(0, 3), (0, 2), (0, 4)]


def test_vmap_of_a_linearised_function(g, sim):
    x, w, cotangent = numbers(3, 2), numbers(4), numbers(5, 3, 3)
    _, linear = jax.linearize(lambda w: g(x, w), w)
    (dw,) = jax.linear_transpose(jax.vmap(linear), numbers(5, 4))(cotangent)
    assert_close(dw, np.array([sim.vjp(x, w, one)[2] for one in cotangent]))


@pytest.mark.parametrize("model", [real_model, state_model])
def test_jacrev(device, model):
    g = qs.jax.function(circuit(model))
    x, w = numbers(5, 2), numbers(4)
    JX, JW = qs.Simulator(circuit(model), "cpu").jacobian(x, w)
    part = np.imag if model is state_model else np.real
    found = jax.jit(jax.jacrev(lambda x, w: part(g(x, w)), (0, 1)))(x, w)
    assert_all_close(found, (np.einsum("roi,rs->rosi", part(JX), np.eye(5)), part(JW)))


def test_each_transformation_is_one_custom_call(device, g):
    x, w, models = numbers(3, 2), numbers(4), numbers(5, 4)
    over_rows = jax.vmap(g, (0, None))
    for function, weights, seen in (
        (g, w, "4"),
        (over_rows, w, "4"),
        (jax.grad(lambda x, w: over_rows(x, w).sum(), (0, 1)), w, "4"),
        (jax.vmap(jax.grad(lambda x, w: g(x, w).sum(), 0), (0, None)), w, "4"),
        (jax.vmap(jax.grad(lambda x, w: g(x, w).sum(), 1), (0, None)), w, "3x4"),
        (jax.vmap(g, (None, 0)), models, "5x3x4"),
        (jax.jacrev(g, 1), w, "9x3x4"),
    ):
        (call,) = calls_in(function, x, weights)
        assert f"x2xf64>, tensor<{seen}xf64>" in call, "the weights have another shape"


def test_scan_cond_and_checkpoint(device, g, sim):
    x, w = numbers(4, 3, 2), numbers(4)

    def loss(w):
        def add(total, item):
            rows, is_kept = item
            return total + jax.lax.cond(is_kept, lambda: g(rows, w).sum(), lambda: 0.0), None

        return jax.lax.scan(jax.checkpoint(add), 0.0, (x, np.arange(4) != 3))[0]

    y, _, dw = sim.vjp(x[:3], w, np.ones((3, 3, 3)))
    assert_all_close(jax.jit(jax.value_and_grad(loss))(w), (y.sum(), dw))


def test_disable_jit(g, sim):
    arguments = numbers(3, 2), numbers(4), numbers(3, 3)
    with jax.disable_jit():
        assert_all_close(value_and_vjp(g)(*arguments), sim.vjp(*arguments))


def mesh_of(device, axis_type=AxisType.Auto):
    devices = jax.devices(device.platform)
    return Mesh(devices[: 1 << len(devices).bit_length() - 1][:8], "rows", axis_types=axis_type)


@pytest.mark.parametrize("check_vma", [True, False])
def test_shard_map_adds_up_the_gradient_of_replicated_weights(device, g, sim, check_vma):
    sharded = jax.shard_map(
        g, mesh=mesh_of(device), in_specs=(P("rows"), P()), out_specs=P("rows"), check_vma=check_vma
    )
    arguments = numbers(8, 2), numbers(4), numbers(8, 3)
    assert_all_close(jax.jit(value_and_vjp(sharded))(*arguments), sim.vjp(*arguments))
    (call,) = calls_in(sharded, *arguments[:2])
    assert f"(tensor<{8 // mesh_of(device).size}x2xf64>, tensor<4xf64>)" in call


def test_vjp_inside_shard_map(device, g, sim):
    rows = P("rows")
    sharded = jax.shard_map(
        value_and_vjp(g),
        mesh=mesh_of(device),
        in_specs=(rows, P(), rows),
        out_specs=(rows, rows, P()),
    )
    arguments = numbers(8, 2), numbers(4), numbers(8, 3)
    assert_all_close(jax.jit(sharded)(*arguments), sim.vjp(*arguments))


def test_shard_map_over_models_and_rows(g, sim):
    sharded = jax.shard_map(
        jax.vmap(g, (None, 0)),
        mesh=Mesh(np.reshape(jax.devices("cpu"), (2, 2)), ("models", "rows")),
        in_specs=(P("rows"), P("models")),
        out_specs=P("models", "rows"),
    )
    x, w, cotangent = numbers(8, 2), numbers(6, 4), numbers(6, 8, 3)
    y, dx, dw = sim.vjp(x, w[:, None], cotangent)
    assert_all_close(jax.jit(value_and_vjp(sharded))(x, w, cotangent), (y, dx, dw[:, 0]))
    assert_close(sharded(x, w), y)


def test_unreduced_weights_are_refused(g):
    def on_each_device(w):
        return g(numbers(3, 2), jax.lax.pcast(w, "rows", to="unreduced"))

    mesh = mesh_of(jax.devices("cpu")[0], AxisType.Explicit)
    with jax.set_mesh(mesh), pytest.raises(ValueError, match="x or w is unreduced"):
        jax.jit(jax.shard_map(on_each_device, out_specs=P()))(
            jax.device_put(numbers(16), P("rows"))
        )


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
@pytest.mark.parametrize("is_mapped", [False, True])
def test_sharded_arrays_without_shard_map(g, sim, axis_type, is_mapped):
    mesh = mesh_of(jax.devices("cpu")[0], axis_type)
    arguments = numbers(8, 2), numbers(4), numbers(8, 3)
    shardings = tuple(NamedSharding(mesh, spec) for spec in (P("rows"), P(), P("rows")))
    run = value_and_vjp(jax.vmap(g, (0, None)) if is_mapped else g)
    with jax.set_mesh(mesh):
        found = jax.jit(run)(*jax.device_put(arguments, shardings))
    assert_all_close(found, sim.vjp(*arguments))
