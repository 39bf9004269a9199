"""Higher derivatives and forward mode in JAX, against those of a circuit's closed form."""

import functools
import itertools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType
from jax.test_util import check_grads

import qshard as qs
from jax_support import assert_all_close, calls_in, numbers, one_wire
from reference import assert_close

pytest_plugins = ["jax_support"]
pytestmark = pytest.mark.usefixtures("cpu")

P = jax.P
X, W = numbers(4, 2), numbers(3)


@functools.cache
def function(state=False):
    c = qs.Circuit(2)
    x, w = c.inputs(2), c.weights(3)
    c.ry(x[0] * w[0] + w[1], 0)
    c.rx(x[1] + 2 * w[2], 1)
    c.cx(0, 1)
    if state:
        c.state()
    else:
        c.expval("X0 X1")
        c.expval("Y1")
    return qs.jax.function(c)


def formula(x, w, state=False):
    a, b = x[..., 0] * w[..., 0] + w[..., 1], x[..., 1] + 2 * w[..., 2]
    if not state:
        return jnp.stack([jnp.sin(a), -jnp.cos(a) * jnp.sin(b)], -1)
    c, s, stay, flip = jnp.cos(a / 2), jnp.sin(a / 2), jnp.cos(b / 2), -1j * jnp.sin(b / 2)
    return jnp.stack([c * stay, c * flip, s * flip, s * stay], -1)


def compare(transform, *arguments, state=False, tolerance=1e-10):
    found, expected = (
        jax.tree.leaves(jax.jit(transform(g))(*arguments))
        for g in (function(state), functools.partial(formula, state=state))
    )
    assert [leaf.dtype for leaf in found] == [leaf.dtype for leaf in expected]
    assert_all_close(found, expected, tolerance)


def loss_of(g):
    """It is not linear in the outputs, so their cotangent has derivatives too."""
    return lambda x, w: jnp.real((g(x, w) + (0.5 + 0.25j)) ** 3).sum()


def physics_informed(g, wrap=lambda f: f):
    """The gradient by the weights of a loss of each row's second derivatives."""

    def loss(w, x):
        curvatures = jax.vmap(jax.hessian(lambda x: wrap(g)(x, w).sum()))(x)
        return (curvatures**2).sum()

    return jax.value_and_grad(loss)


def test_the_check_of_jax_passes_at_the_third_order(device):
    check_grads(function(), (X[:2], W), order=3, modes=("fwd", "rev"))


@pytest.mark.parametrize(
    "modes", list(itertools.product(["jacfwd", "jacrev"], repeat=2)), ids=" ".join
)
def test_each_nesting_for_a_state(device, modes):
    inner, outer = (getattr(jax, mode) for mode in modes)
    compare(lambda g: outer(inner(lambda v: loss_of(g)(v[:2], v[2:]))), numbers(5), state=True)


@pytest.mark.parametrize("by", [(0, 1), (1, 0)], ids=str)
def test_mixed_derivatives_of_an_ensemble(device, by):
    def transform(g):
        inner = jax.jacrev(jax.jacfwd(g, by[0]), by[1])
        return jax.grad(lambda x, w: (jax.vmap(inner, (None, 0))(x, w) ** 2).sum(), (0, 1))

    compare(transform, X[:2], numbers(2, 3))


def scanned(g):
    return lambda x, w: jax.lax.scan(lambda _, w: (None, g(x, w)), None, jnp.stack([w, -w]))[1]


@pytest.mark.parametrize("wrap", [jax.checkpoint, scanned], ids=["checkpoint", "scan"])
def test_a_physics_informed_loss_through_control_flow(device, wrap):
    compare(lambda g: physics_informed(g, wrap), W, X)


def test_a_physics_informed_loss_keeps_the_weights_shared():
    calls = calls_in(physics_informed(function()), W, X)
    assert len(calls) == 2
    assert all("tensor<3xf64>" in call for call in calls)


def test_products_with_the_hessian_can_be_transposed():
    def transform(g):
        def product(w, v):
            along = lambda v: jax.jvp(jax.grad(loss_of(g), 1), (X, w), (0 * X, v))[1]  # noqa: E731
            return jax.linear_transpose(along, v)(v), jax.linearize(g, X, w)[1](X, v)

        return product

    compare(transform, W, np.cos(W))


@pytest.mark.parametrize("size", [0, 1e-20, 1e20])
def test_a_tangent_of_any_size(device, size):
    def transform(g):
        def total(x, w, dx):
            return jax.jvp(g, (x, w), (dx, size * w))[1].sum()

        def results(x, w, dx):
            value, (by_x, by_tangent) = jax.value_and_grad(total, (0, 2))(x, w, dx)
            return value / (size or 1), by_x / (size or 1), by_tangent

        return results

    compare(transform, *(a.astype(np.float32) for a in (X, W, size * X)), tolerance=1e-4)


def mesh_of(axis_type):
    return jax.make_mesh((4,), ("rows",), (axis_type,), devices=jax.devices("cpu"))


@pytest.mark.parametrize("rows", [8, 6], ids=["even", "uneven"])
def test_each_device_runs_its_own_rows(rows):
    sharding = jax.NamedSharding(mesh_of(AxisType.Auto), P("rows"))

    def transform(g):
        return lambda w, x: physics_informed(g)(w, jax.lax.with_sharding_constraint(x, sharding))

    compare(transform, W, numbers(rows, 2))
    text = jax.jit(transform(function())).lower(W, numbers(rows, 2)).compile().as_text()
    assert set(re.findall(r'"qshard_run", operand_layout_constraints=\{f64\[(\d+)', text)) == {"2"}


@pytest.mark.parametrize("manual", [False, True], ids=["explicit", "shard_map"])
def test_explicit_and_manual_sharding(manual):
    def transform(g):
        if manual:
            g = jax.shard_map(g, in_specs=(P("rows"), P()), out_specs=P("rows"))

        def loss(w, x):
            slopes = jax.grad(loss_of(g))(x, w)
            return (slopes**2).sum() + (jax.jvp(g, (x, w), (x, w))[1] ** 2).sum()

        return jax.grad(loss, (0, 1))

    with jax.set_mesh(mesh_of(AxisType.Explicit)):
        compare(transform, W, jax.device_put(numbers(8, 2), P("rows")))


def test_an_order_past_the_limit_is_refused_with_the_cause():
    g = one_wire(lambda c, x, w: c.ry(x[0], 0))
    u, x = lambda x: g(x[None])[0], jnp.float32(0.4)
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="order"):
        for order in range(1, 20):
            u = functools.partial(lambda u, x: jax.jvp(u, (x,), (jnp.ones_like(x),))[1], u)
            assert_close(jax.jit(u)(x), np.cos(0.4 + order * np.pi / 2), 1e-4)
