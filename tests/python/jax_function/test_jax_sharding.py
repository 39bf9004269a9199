"""qshard.jax on sharded arrays, without shard_map: the results, and each device's rows."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding

import qshard as qs
from jax_support import assert_all_close, circuit, numbers, one_wire, state_model, value_and_vjp
from reference import assert_close

pytest_plugins = ["jax_support"]
pytestmark = pytest.mark.usefixtures("cpu")

P = jax.P
each_axis_type = pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])


@pytest.fixture(scope="module")
def g():
    return qs.jax.function(circuit())


@pytest.fixture(scope="module")
def sim():
    return qs.Simulator(circuit(), "cpu")


@pytest.fixture(params=["shardy", "gspmd"])
def partitioner(request):
    jax.config.update("jax_use_shardy_partitioner", request.param == "shardy")
    yield
    jax.config.update("jax_use_shardy_partitioner", True)


def grid(axis_type=AxisType.Auto):
    """The devices are out of order, as they often are in a real mesh."""
    devices = np.array(jax.devices("cpu"))[[[2, 0], [3, 1]]]
    return Mesh(devices, ("a", "b"), axis_types=(axis_type,) * 2)


def put(mesh, arrays, *specs):
    return jax.device_put(tuple(arrays), tuple(NamedSharding(mesh, spec) for spec in specs))


def run_compiled(function, *arguments):
    """Returns the results, the leading axes of one device's calls, and the compiled program."""
    compiled = jax.jit(function).lower(*arguments).compile()
    text = compiled.as_text()
    calls = [line for line in text.splitlines() if 'custom_call_target="qshard_run"' in line]
    shapes = {re.search(r"operand_layout_constraints=\{\w+\[([\d,]*)", call)[1] for call in calls}
    return compiled(*arguments), {tuple(map(int, s.split(",")[:-1])) for s in shapes}, text


@each_axis_type
@pytest.mark.parametrize(
    ("x_axes", "rows", "shard"),
    [
        ((8,), P(("a", "b")), (2,)),
        ((8,), P(("b", "a")), (2,)),
        ((8,), P("b"), (4,)),
        ((3, 8), P(None, ("a", "b")), (3, 2)),
        ((6, 4), P("b", "a"), (3, 2)),
        ((8,), P(), (8,)),
    ],
    ids=str,
)
def test_each_device_runs_its_own_rows(g, sim, axis_type, x_axes, rows, shard):
    mesh, arguments = grid(axis_type), (numbers(*x_axes, 2), numbers(4), numbers(*x_axes, 3))
    with jax.set_mesh(mesh):
        found, shards, text = run_compiled(value_and_vjp(g), *put(mesh, arguments, rows, P(), rows))
    assert_all_close(found, sim.vjp(*arguments))
    assert shards == {shard}
    assert sum(shard.rows for shard in g.report()) == np.prod(shard)
    assert found[0].sharding.is_equivalent_to(NamedSharding(mesh, rows), len(x_axes) + 1)
    assert not re.search("all-gather|all-to-all|collective-permute", text), "rows were moved"


def test_neither_a_current_mesh_nor_jit_is_needed(partitioner):
    g, rows = qs.jax.function(circuit(state_model)), P(("a", "b"))
    x, w, cotangent = numbers(8, 2), numbers(4), numbers(8, 4) * (1 + 2j)
    found = value_and_vjp(g)(*put(grid(), (x, w, cotangent), rows, P(), rows))
    assert_all_close(found, qs.Simulator(circuit(state_model), "cpu").vjp(x, w, cotangent.conj()))
    assert [shard.rows for shard in g.report()] == [2]


@each_axis_type
def test_sharded_columns_are_gathered(g, sim, axis_type):
    mesh, arguments = grid(axis_type), (numbers(8, 2), numbers(4), numbers(8, 3))
    with jax.set_mesh(mesh):
        sharded = put(mesh, arguments, P("b", "a"), P("a"), P("b"))
        found, shards, _ = run_compiled(value_and_vjp(g), *sharded)
    assert_all_close(found, sim.vjp(*arguments))
    assert shards == {(4,)}


@each_axis_type
@pytest.mark.parametrize("is_mapped", [False, True])
def test_models_and_rows_on_two_axes(g, sim, axis_type, is_mapped):
    mesh, x, w, cotangent = grid(axis_type), numbers(8, 2), numbers(6, 4), numbers(6, 8, 3)
    ensemble = jax.vmap(g, (None, 0)) if is_mapped else lambda x, w: g(x, w[:, None])
    with jax.set_mesh(mesh):
        sharded = put(mesh, (x, w, cotangent), P("a"), P("b"), P("b", "a"))
        found, shards, _ = run_compiled(value_and_vjp(ensemble), *sharded)
    y, dx, dw = sim.vjp(x, w[:, None], cotangent)
    assert_all_close(found, (y, dx, dw[:, 0]))
    assert shards == {(3, 4)}


def test_explicit_models_need_no_current_mesh(g, sim):
    x, w = numbers(3, 2), numbers(4, 1, 4)
    assert_close(g(x, *put(grid(AxisType.Explicit), [w], P(("a", "b")))), sim.run(x, w))
    assert [shard.rows for shard in g.report()] == [3]


@each_axis_type
def test_vmap_inside_and_outside_of_grad(g, sim, axis_type):
    mesh, rows = grid(axis_type), P(("a", "b"))
    x, w, cotangent = numbers(8, 2), numbers(4), numbers(8, 3)
    for function, weights in (
        (value_and_vjp(jax.vmap(g, (0, None))), w),
        (jax.vmap(value_and_vjp(g), (0, None, 0)), np.tile(w, (8, 1))),
    ):
        with jax.set_mesh(mesh):
            found, shards, _ = run_compiled(
                function, *put(mesh, (x, w, cotangent), rows, P(), rows)
            )
        assert_all_close(found, sim.vjp(x, weights, cotangent))
        assert shards == {(2,)}


@pytest.mark.parametrize(
    ("axes", "rows", "shard"),
    [((7,), P(("b", "a")), (2,)), ((5,), P(("a", "b")), (2,)), ((3, 5), P("b", "a"), (2, 3))],
    ids=str,
)
def test_uneven_shards_add_no_rows(partitioner, axes, rows, shard):
    """A row of zeros is an error for this circuit. Of five rows, the last device gets none."""
    c = qs.Circuit(1)
    c.amplitudes(c.inputs(2))
    c.ry(c.weights(1)[0], 0)
    c.expval("Z0")
    g, mesh = qs.jax.function(c), grid()

    def uneven(x, w):
        return g(jax.lax.with_sharding_constraint(x, NamedSharding(mesh, rows)), w)

    arguments = numbers(*axes, 2), numbers(1), numbers(*axes, 1)
    found, shards, _ = run_compiled(value_and_vjp(uneven), *put(mesh, arguments, P(), P(), P()))
    assert_all_close(found, qs.Simulator(c, "cpu").vjp(*arguments))
    assert shards == {shard}


def test_uneven_shards_in_a_mesh_with_explicit_axes(g, sim):
    mesh = Mesh(grid().devices, ("a", "b"), axis_types=(AxisType.Explicit, AxisType.Auto))
    arguments = numbers(2, 3, 2), numbers(4), numbers(2, 3, 3)

    def uneven(x, w):
        return g(jax.lax.with_sharding_constraint(x, P(None, "b")), w)

    with jax.set_mesh(mesh):
        sharded = put(mesh, arguments, P("a"), P(), P("a"))
        found, shards, _ = run_compiled(value_and_vjp(uneven), *sharded)
    assert_all_close(found, sim.vjp(*arguments))
    assert shards == {(1, 2)}


def test_a_reshape_may_divide_an_axis_of_the_mesh(g, sim):
    x, w = put(Mesh(jax.devices("cpu"), "rows"), (numbers(12, 2), numbers(4)), P("rows"), P())
    y, shards, _ = run_compiled(lambda x, w: g(x.reshape(2, 6, 2), w), x, w)
    assert_close(y, sim.run(numbers(12, 2), numbers(4)).reshape(2, 6, 3))
    assert shards == {(1, 3)}


def test_missing_arguments():
    (angles,) = put(grid(), [numbers(8, 1)], P(("a", "b")))
    inputs_only = one_wire(lambda c, x, w: c.ry(x[0], 0))
    weights_only = one_wire(lambda c, x, w: c.ry(w[0], 0), 0, 1)
    for g, function in (inputs_only, inputs_only), (weights_only, lambda w: weights_only(w=w)):
        found = jax.jit(jax.value_and_grad(lambda a, f=function: f(a).sum()))(angles)
        assert_all_close(found, (np.cos(numbers(8, 1)).sum(), -np.sin(numbers(8, 1))))
        assert [shard.rows for shard in g.report()] == [2]


def test_scan_and_checkpoint(g, sim):
    def loss(w, x):
        add = jax.checkpoint(lambda total, rows: (total + jnp.sin(g(rows, w)).sum(), None))
        return jax.lax.scan(add, 0.0, x)[0]

    w, x = numbers(4), numbers(3, 8, 2)
    dw, shards, _ = run_compiled(jax.grad(loss), *put(grid(), (w, x), P(), P(None, ("a", "b"))))
    assert_close(dw, sim.vjp(x, w, np.cos(sim.run(x, w)))[2])
    assert shards == {(2,)}


def test_pmap_and_a_shard_map_over_some_axes(g, sim):
    x, w = numbers(4, 6, 2), numbers(4)
    assert_close(jax.pmap(g, in_axes=(0, None), backend="cpu")(x, w), sim.run(x, w))
    some = jax.shard_map(g, mesh=grid(), in_specs=(P("a"), P()), out_specs=P("a"), axis_names={"a"})
    assert_close(jax.jit(some)(*put(grid(), (x, w), P("a", "b"), P())), sim.run(x, w))


def test_a_program_may_have_two_meshes(g, sim):
    line = Mesh(grid().devices.flatten(), "rows")
    (x,), (w,) = put(line, [numbers(8, 2)], P("rows")), put(grid(), [numbers(4)], P("a"))
    assert_close(jax.jit(g)(x, w), sim.run(numbers(8, 2), numbers(4)))


def test_a_sharded_program_is_exported(g, sim):
    arguments, specs = (numbers(8, 2), numbers(4), numbers(8, 3)), (P("a"), P(), P("a"))
    mesh = AbstractMesh((2, 2), ("a", "b"))
    types = [
        jax.ShapeDtypeStruct(array.shape, array.dtype, sharding=NamedSharding(mesh, spec))
        for array, spec in zip(arguments, specs, strict=True)
    ]
    allowed = [jax.export.DisabledSafetyCheck.custom_call("qshard_run")]
    export = jax.export.export(
        jax.jit(value_and_vjp(g)), platforms=["cpu"], disabled_checks=allowed
    )
    assert_all_close(export(*types).call(*put(grid(), arguments, *specs)), sim.vjp(*arguments))


def test_programs_of_different_circuits_differ_in_more_than_an_address():
    """JAX's persistent cache can be told to ignore the address of a partitioner."""
    (x,) = put(grid(), [numbers(8, 1)], P("a"))
    texts = [
        re.sub(r'backend_config = "\d+"', "", jax.jit(g).lower(x).as_text())
        for g in (one_wire(lambda c, x, w: c.ry(x[0], 0), observable=o) for o in ("Z0", "Z0", "X0"))
    ]
    assert texts[0] == texts[1] != texts[2]
