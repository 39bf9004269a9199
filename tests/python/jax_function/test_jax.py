"""qshard.jax: values, gradients, shapes, types and errors."""

import copy
import gc
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

import models
import qshard as qs
import reference
from jax_support import (
    assert_all_close,
    calls_in,
    circuit,
    numbers,
    one_wire,
    real_model,
    state_model,
    value_and_vjp,
)
from manual import code_and_output
from processes import run_python
from qshard import _shared
from reference import assert_close

pytest_plugins = ["jax_support"]
pytestmark = pytest.mark.usefixtures("cpu")

# XLA reports a failed call as one or the other, by the way that it was dispatched.
XLA_ERRORS = (ValueError, jax.errors.JaxRuntimeError)


@pytest.mark.parametrize("x64", [False, True])
def test_moons_losses(device, x64):
    g = qs.jax.function(models.moons_circuit())

    def loss(params, x, label):
        w, head, bias = params
        return jnp.abs((g(x, w) * head).sum(-1) + bias - label).mean()

    @jax.jit
    def step(params, x, label):
        value, gradients = jax.value_and_grad(loss)(params, x, label)
        return value, jax.tree.map(lambda p, d: p - 0.2 * d, params, gradients)

    X, labels = models.moons_data()
    with jax.enable_x64(x64):
        params = np.array(models.MOONS_WEIGHTS), np.array([0.5, -0.3]), np.array(0.1)
        losses = []
        for rows in 6 * list(np.arange(len(X)).reshape(-1, 200)):
            value, params = step(params, X[rows], labels[rows])
            losses.append(value)
    assert value.dtype == (np.float64 if x64 else np.float32)
    assert_close(np.reshape(losses, (6, -1)).mean(1), models.MOONS_LOSSES, 1e-6)


@pytest.mark.parametrize("model", [real_model, state_model])
def test_against_the_dense_simulator(device, model):
    x, w = numbers(3, 2), numbers(4)
    y = np.array([reference.outputs(model, 2, row, w) for row in x])
    JX, JW = map(np.array, zip(*(reference.jacobians(model, 2, row, w) for row in x), strict=True))
    cotangent = numbers(*y.shape) + (1j * numbers(4, 3).T if model is state_model else 0)
    # Unlike PyTorch, JAX does not conjugate a cotangent.
    dx = np.einsum("ro,roi->ri", cotangent, JX).real
    dw = np.einsum("ro,roi->i", cotangent, JW).real

    run = value_and_vjp(qs.jax.function(circuit(model)))
    for found in run(x, w, cotangent), jax.jit(run)(x, w, cotangent):
        assert_all_close(found, (y, dx, dw), 1e-9)
        assert found[0].devices() == {device}


@pytest.mark.parametrize("model", [real_model, state_model])
def test_check_grads(device, model):
    g = qs.jax.function(circuit(model))
    check_grads(g, (numbers(3, 2), numbers(4)), order=1, modes=["rev"])


@pytest.mark.parametrize(
    ("x_axes", "w_axes"),
    [((), ()), ((3,), (3,)), ((3,), (5, 1)), ((), (3,)), ((2, 3), (1, 1, 1)), ((0,), ()),
     ((1,), (0,))],
)  # fmt: skip
def test_broadcasting(device, x_axes, w_axes):
    arguments = numbers(*x_axes, 2), numbers(*w_axes, 4)
    cotangent = numbers(*np.broadcast_shapes(x_axes, w_axes), 3)
    found = jax.jit(value_and_vjp(qs.jax.function(circuit())))(*arguments, cotangent)
    assert_all_close(found, qs.Simulator(circuit(), "cpu").vjp(*arguments, cotangent))
    assert {array.dtype.name for array in found} == {"float64"}


def test_missing_arguments(device):
    angles = np.array([[0.3], [0.9]])
    inputs_only = one_wire(lambda c, x, w: c.ry(x[0], 0))
    weights_only = one_wire(lambda c, x, w: c.ry(w[0], 0), 0, 1)
    for g in inputs_only, lambda w: weights_only(w=w):
        found = jax.jit(jax.value_and_grad(lambda a, g=g: g(a).sum()))(angles)
        assert_all_close(found, (np.cos(angles).sum(), -np.sin(angles)))

    found = jax.jit(value_and_vjp(weights_only))(np.empty((3, 0)), angles[0], np.ones((3, 1)))
    assert_all_close(found, (np.full((3, 1), np.cos(0.3)), np.empty((3, 0)), [-3 * np.sin(0.3)]))
    assert weights_only(np.empty((3, 0)), np.float32([0.3])).dtype == np.float32
    assert_close(one_wire(lambda c, x, w: c.ry(0.3, 0), 0, 0)(), [np.cos(0.3)])


@pytest.mark.parametrize(
    ("x_type", "w_type", "x64", "y_type"),
    [
        ("float32", "float64", True, "float64"),
        ("float32", "float64", False, "float32"),
        ("uint8", "float32", True, "float32"),
        ("float64", "float32", True, "float64"),
        ("float16", "bfloat16", True, "float32"),
        ("bfloat16", "float32", False, "float32"),
        ("int32", "float32", True, "float64"),
        ("int32", "float32", False, "float32"),
        ("bool", "float64", True, "float64"),
    ],
)
def test_precision(device, x_type, w_type, x64, y_type):
    g = qs.jax.function(models.cosine_circuit())
    with jax.enable_x64(x64):
        x, w = np.array([[0], [1]], jnp.dtype(x_type)), np.array([0.5], jnp.dtype(w_type))
        y, dx, dw = jax.jit(value_and_vjp(g))(x, w, np.ones((2, 1), y_type))
        assert g(x, w).dtype == y_type
        w = jnp.asarray(w)
    assert (y.dtype, dw.dtype) == (y_type, w.dtype)
    tolerance = {"float32": 1e-6, "float64": 1e-14}[y_type]
    assert_close(y, np.cos([[0.5], [1.5]]), tolerance)
    for gradient, argument, expected in (
        (dw, w, [-np.sin([0.5, 1.5]).sum()]),
        (dx, x, -np.sin([[0.5], [1.5]])),
    ):
        if jnp.issubdtype(argument.dtype, jnp.floating):
            assert gradient.dtype == argument.dtype
            rounding = float(jnp.finfo(argument.dtype).eps)
            assert_close(np.asarray(gradient, float), expected, tolerance + rounding)


def test_a_state_follows_the_precision(device):
    g = qs.jax.function(circuit(state_model))
    x, w, cotangent = numbers(3, 2), numbers(4), numbers(3, 4) * (1 + 2j)
    found = jax.jit(value_and_vjp(g))(np.float32(x), np.float32(w), np.complex64(cotangent))
    assert [array.dtype for array in found] == [np.complex64, np.float32, np.float32]
    expected = qs.Simulator(circuit(state_model), "cpu").vjp(x, w, cotangent.conj())
    assert_all_close(found, expected, 1e-5)


def test_float32_rows_do_not_round_float64_weights():
    g, x = qs.jax.function(models.cosine_circuit()), jnp.float32([[0.3], [0.5]])
    weak = jnp.full(1, 2.5 + 1e-9)
    assert weak.weak_type
    for w in weak, np.asarray(weak), [2.5 + 1e-9]:
        assert_close(g(x, w), np.cos(np.float64(x) + 2.5 + 1e-9), 1e-14)


def test_lists_and_foreign_arrays():
    g = qs.jax.function(models.cosine_circuit())
    assert_close(g([[1], [2]], (0.5,)), np.cos([[1.5], [2.5]]))
    assert_close(g(np.array([[1], [2]], ">f8"), np.longdouble([0.5])), np.cos([[1.5], [2.5]]))
    with jax.enable_x64(False):
        assert g(np.ones((1, 1)), [0.5]).dtype == np.float32


def test_only_the_gradients_that_are_used_are_computed():
    g = qs.jax.function(circuit())
    x, w, cotangent = numbers(3, 2), numbers(4), numbers(3, 3)
    _, dx, dw = qs.Simulator(circuit()).vjp(x, w, cotangent)

    def loss(x, w):
        return (g(x, w) * cotangent).sum()

    for function, results, expected in (
        (jax.grad(loss, 0), "Xy", dx),
        (jax.grad(loss, 1), "Wy", dw),
        (lambda x, w: jax.grad(loss, (0, 1))(x, w)[1], "Wy", dw),
    ):
        (call,) = calls_in(function, x, w)
        assert f'results = "{results}"' in call
        assert_close(jax.jit(function)(x, w), expected)
    assert calls_in(jax.grad(lambda x: loss(jax.lax.stop_gradient(x), w)), x) == []


@pytest.mark.parametrize(
    ("x", "w", "message"),
    [
        (np.ones((5, 3)), np.ones(4), r"x has shape \(5, 3\); it must have shape \(\.\.\., 2\)"),
        (np.ones((5, 2)), 1.0, r"w has shape \(\); it must have shape \(\.\.\., 4\)"),
        (np.ones((5, 2)), None, r"w is None; it must have shape \(\.\.\., 4\)"),
        (np.ones((5, 2)), np.ones((3, 4)), r"x has the leading axes \(5,\) and w has \(3,\)"),
        (np.ones((5, 2), complex), np.ones(4), "x has dtype complex128; it must hold real"),
    ],
)
def test_bad_arguments(x, w, message):
    g = qs.jax.function(circuit())
    for function in g, jax.jit(g):
        with pytest.raises(ValueError, match=message):
            function(x, w)


def test_arguments_that_are_not_numbers():
    g = qs.jax.function(circuit())
    with pytest.raises(ValueError, match="w has dtype key<fry>; it must hold real numbers"):
        g(np.ones(2), jax.random.split(jax.random.key(0), 4))
    with pytest.raises(ValueError, match="x has dtype <U1; it must hold real numbers"):
        g(["a", "b"], np.ones(4))


def test_bad_circuits_and_options():
    with pytest.raises(ValueError, match="circuit is 3"):
        qs.jax.function(3)
    with pytest.raises(ValueError, match="the circuit has no outputs"):
        qs.jax.function(qs.Circuit(1))
    with pytest.raises(ValueError, match="max_workers is 0"):
        qs.jax.function(circuit(), max_workers=0)
    with pytest.raises(qs.DeviceError, match="opencl:99"):
        qs.jax.function(circuit(), "opencl:99")(numbers(2), numbers(4))
    with pytest.raises(XLA_ERRORS, match=r"RESOURCE_EXHAUSTED.*max_memory"):
        qs.jax.function(circuit(), "cpu", max_memory=1)(numbers(2), numbers(4)).block_until_ready()


def test_a_bad_row_is_named_and_the_function_still_works():
    g = qs.jax.function(models.cosine_circuit())
    x, w = np.array([[0.1], [0.2], [np.nan]]), np.array([0.3])
    for function in g, jax.jit(jax.grad(lambda x, w: g(x, w).sum())):
        with pytest.raises(XLA_ERRORS, match="row 2, column 0 of inputs is nan"):
            function(x, w).block_until_ready()
    assert_close(g(np.nan_to_num(x), w), np.cos([[0.4], [0.5], [0.3]]))


def test_report_shows_the_devices_that_were_asked_for():
    g = qs.jax.function(circuit(), "cpu=3,cpu=1", max_workers=1)
    assert g.report() == []
    y = g(numbers(2, 4, 2), numbers(4))
    assert_close(y, qs.Simulator(circuit()).run(numbers(2, 4, 2), numbers(4)))
    assert [(shard.device, shard.rows) for shard in g.report()] == [("cpu", 6), ("cpu", 2)]


def test_copies_keep_the_circuit_as_it_was_and_the_options():
    c = models.cosine_circuit()
    g = qs.jax.function(c, "cpu=1,cpu=1")
    c.x(0)
    for twin in g, copy.deepcopy(g), pickle.loads(pickle.dumps(g)):
        assert_close(twin([[0.4], [0.4]], [0.3]), np.cos([[0.7], [0.7]]))
        assert len(twin.report()) == 2


def test_a_compiled_program_outlives_its_function():
    g = one_wire(lambda c, x, w: c.ry(x[0] + 0.125, 0))
    key = g._runner.key
    x = np.full((5000, 1), 0.25)
    compiled = jax.jit(lambda x, g=g: g(x)).lower(x).compile()
    del g
    _shared._recent.clear()
    gc.collect()
    assert key not in _shared._living
    assert_close(compiled(x), np.cos(x + 0.125))


def test_subnormal_numbers_are_not_flushed():
    c = qs.Circuit(1)
    c.amplitudes(c.inputs(2))
    c.state()
    x = np.array([1, 1e-310])
    assert np.asarray(qs.jax.function(c, "cpu")(x))[1] == qs.Simulator(c, "cpu").run(x)[1] == 1e-310


def test_the_manual_runs_and_prints_what_it_shows(capsys):
    code, shown = code_and_output("jax.md")
    with jax.default_device(None), jax.enable_x64(False):
        exec(code, {})
    assert capsys.readouterr().out == shown


@pytest.mark.parametrize("first", ["jax", "qshard"])
def test_the_order_of_imports_changes_nothing(first, tmp_path):
    """The child also loads a pickle, and so imports qshard.jax only then."""
    g = qs.jax.function(circuit(), "cpu")
    (tmp_path / "g").write_bytes(pickle.dumps(g))
    work = {
        "jax": "import jax; jax.config.update('jax_enable_x64', True)\n"
        "a = jax.numpy.tanh(np.arange(5) / 7).tolist()",
        "qshard": "import models, qshard\n"
        "b = qshard.Simulator(models.moons_circuit(), 'cpu').run(np.eye(2), np.ones(8)).tolist()",
    }
    code = [
        "import pickle, sys, numpy as np",
        *sorted(work.values(), key=lambda text: text != work[first]),
        "c = pickle.load(open(sys.argv[1], 'rb'))(np.eye(2), np.ones(4)).tolist()",
        "print([a, b, c])",
    ]
    expected = [
        jnp.tanh(np.arange(5) / 7).tolist(),
        qs.Simulator(models.moons_circuit(), "cpu").run(np.eye(2), np.ones(8)).tolist(),
        g(np.eye(2), np.ones(4)).tolist(),
    ]
    assert run_python("\n".join(code), tmp_path / "g", JAX_PLATFORMS="cpu") == f"{expected}\n"


def test_a_state_needs_no_promotion_of_types():
    c = qs.Circuit(1)
    c.rx(c.inputs(1)[0], 0)
    c.state()
    with jax.numpy_dtype_promotion("strict"):
        y = qs.jax.function(c)(np.array([0.8], np.float32))
    np.testing.assert_allclose(y, [np.cos(0.4), -1j * np.sin(0.4)], atol=1e-6)
