"""The backward call starts from the states that the forward call kept, within a bound on memory."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType, Mesh, NamedSharding

import qshard as qs
from jax_support import assert_all_close, numbers
from models import layers_circuit
from reference import assert_close

pytest_plugins = ["jax_support"]
pytestmark = pytest.mark.usefixtures("cpu")

P = jax.P
WIRES = 13
STATE_BYTES = 16 << WIRES
BOTH = (0, 1)


def circuit():
    return layers_circuit(WIRES, 7)


@pytest.fixture(scope="module")
def g():
    return qs.jax.function(circuit())


def arguments(*axes):
    return numbers(*axes, WIRES), numbers(circuit().n_weights)


def loss_of(g):
    return lambda x, w: jnp.sin(g(x, w)).sum()


def expected(x, w):
    """The gradients of `loss_of`, from one call that keeps nothing."""
    sim = qs.Simulator(circuit(), "cpu")
    return sim.vjp(x, w, np.cos(sim.run(x, w)))[1:]


def run(function, *arguments):
    """Returns the results, and what the compiled calls do with states: "write", "read" or "-"."""
    compiled = jax.jit(function).lower(*arguments).compile()
    calls = re.findall(r'operands = \\?"(\w*)\\?", results = \\?"(\w*)', compiled.as_text())
    uses = ["read" if "k" in old else "write" if "K" in new else "-" for old, new in calls]
    return compiled(*arguments), sorted(uses)


def test_a_gradient_reads_what_the_forward_call_wrote(device, g):
    x, w = arguments(2)
    found, uses = run(jax.grad(loss_of(g), BOTH), x, w)
    assert_all_close(found, expected(x, w))
    assert uses == ["read", "write"]
    assert run(lambda x, w: jax.value_and_grad(loss_of(g))(x, w)[0], x, w)[1] == ["-"]


def test_the_backward_call_does_not_simulate_the_rows_again(device):
    """The pull-back is given zeros for its inputs, and then for its states."""
    # "auto" could send the host's rows to a GPU, which keeps no states for them.
    g = qs.jax.function(circuit(), "cpu" if device.platform == "cpu" else "auto")
    x, w = arguments(2)
    _, pull_back = jax.vjp(lambda w: g(x, w), w)
    cotangent = np.cos(g(x, w))

    def with_zeros(is_chosen):
        assert sum(map(is_chosen, jax.tree.leaves(pull_back))) == 1
        return jax.tree.map(lambda a: jnp.zeros_like(a) if is_chosen(a) else a, pull_back)

    for changed in (
        pull_back,
        with_zeros(lambda array: array.shape == x.shape),
        with_zeros(lambda array: array.dtype == np.uint8),
    ):
        assert_close(changed(cotangent)[0], expected(x, w)[1])


def test_a_narrow_state_is_not_kept_on_the_cpu():
    g = qs.jax.function(layers_circuit(8, 6))
    assert run(jax.grad(loss_of(g), 1), numbers(2048, 8), numbers(144))[1] == ["-", "-"]


def test_a_narrow_state_is_kept_on_a_gpu(gpu):
    c, x, w = layers_circuit(8, 6), numbers(33, 8), numbers(144)
    found, uses = run(jax.grad(loss_of(qs.jax.function(c)), BOTH), x, w)
    sim = qs.Simulator(c, "cpu")
    assert_all_close(found, sim.vjp(x, w, np.cos(sim.run(x, w)))[1:], 1e-9)
    assert uses == ["read", "write"]


def test_vmap(device, g):
    x, w = arguments(3)
    for function, weights in (
        (jax.grad(loss_of(jax.vmap(g, (0, None))), BOTH), w),
        (jax.vmap(jax.grad(loss_of(g), BOTH), (0, None)), np.tile(w, (3, 1))),
    ):
        found, uses = run(function, x, w)
        assert_all_close(found, expected(x, weights))
        assert uses == ["read", "write"]
    found, uses = run(jax.jacrev(loss_of(g), BOTH), x, w)
    assert_all_close(found, expected(x, w))
    assert uses == ["-", "-"], "each cotangent would need a copy of the states"


def test_rows_beyond_the_bound_keep_nothing(device):
    g, (x, w) = qs.jax.function(circuit(), max_memory=40 * STATE_BYTES), arguments(2, 21)
    assert run(jax.grad(loss_of(g)), x[0], w)[1] == ["read", "write"]
    for function in jax.grad(loss_of(g)), jax.vmap(jax.grad(loss_of(g)), (0, None)):
        dx, uses = run(function, x, w)
        assert_close(dx, expected(x, w)[0])
        assert uses == ["-", "-"]


@pytest.mark.parametrize("is_checkpointed", [False, True])
def test_scan_and_cond(device, g, is_checkpointed):
    def loss(x, w):
        def add(total, item):
            return total + jax.lax.cond(item[1], lambda: loss_of(g)(item[0], w), lambda: 0.0), None

        step = jax.checkpoint(add) if is_checkpointed else add
        return jax.lax.scan(step, 0.0, (x, np.arange(3) < 2))[0]

    x, w = arguments(3, 2)
    (_, dw), uses = run(jax.value_and_grad(loss, 1), x, w)
    assert_close(dw, expected(x[:2], w)[1])
    assert uses == ["-"] * is_checkpointed + ["read", "write"]
    residuals = jax.tree.leaves(jax.eval_shape(lambda w: jax.vjp(lambda w: loss(x, w), w)[1], w))
    assert any(array.dtype == np.uint8 for array in residuals) != is_checkpointed


@pytest.mark.parametrize(
    ("way", "rows"), [("auto", 8), ("auto", 5), ("explicit", 8), ("shard_map", 8)]
)
def test_each_device_keeps_its_own_rows(g, way, rows):
    axis_type = AxisType.Explicit if way == "explicit" else AxisType.Auto
    mesh, (x, w) = Mesh(jax.devices("cpu"), "rows", axis_types=axis_type), arguments(rows)
    by_rows = NamedSharding(mesh, P("rows"))
    sharded = {
        "auto": lambda x, w: g(jax.lax.with_sharding_constraint(x, by_rows), w),
        "explicit": lambda x, w: jax.vmap(g, (0, None))(jax.sharding.reshard(x, by_rows), w),
        "shard_map": jax.shard_map(g, mesh=mesh, in_specs=(P("rows"), P()), out_specs=P("rows")),
    }[way]
    with jax.set_mesh(mesh):
        found, uses = run(jax.grad(loss_of(sharded), BOTH), x, w)
    assert_all_close(found, expected(x, w))
    assert uses == ["read", "write"]
    assert sum(shard.rows for shard in g.report()) == 2


def test_an_exported_program_keeps_nothing(g):
    x, w = arguments(2)
    allowed = [jax.export.DisabledSafetyCheck.custom_call("qshard_run")]
    gradient = jax.jit(jax.grad(loss_of(g), BOTH))
    exported = jax.export.export(gradient, platforms=["cpu"], disabled_checks=allowed)(x, w)
    found, uses = run(exported.call, x, w)
    assert_all_close(found, expected(x, w))
    assert uses == ["-", "-"]


def test_second_derivatives_with_kept_states(device, g):
    x, w = arguments(2)
    direction = np.cos(x)

    def forward_first(w):
        return jax.jvp(lambda x: loss_of(g)(x, w), (x,), (direction,))[1]

    def reverse_first(w):
        return (jax.grad(loss_of(g))(x, w) * direction).sum()

    ahead, behind = (expected(x + step * direction, w)[1] for step in (1e-5, -1e-5))
    for slope in forward_first, reverse_first:
        found, uses = run(jax.grad(slope), w)
        assert_close(found, (ahead - behind) / 2e-5, 1e-8)
        assert "read" in uses
