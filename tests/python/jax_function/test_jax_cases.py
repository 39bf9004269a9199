"""Inputs that other simulators got wrong, through qshard.jax. Values have six places."""

import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy import pi

import models
import qshard as qs
from jax_support import assert_all_close, one_wire, value_and_vjp
from reference import assert_close

pytest_plugins = ["jax_support"]
pytestmark = pytest.mark.usefixtures("cpu")

PLACES = 1e-6


def test_rows_keep_their_layout_whatever_their_strides(device):
    c = qs.Circuit(2)
    qs.templates.angle_embedding(c, c.inputs(2), rotation="Y")
    c.cx(0, 1)
    c.expval("Z0")
    c.expval("Z1")
    g = qs.jax.function(c)
    X = np.array([[0, pi / 3], [pi / 3, pi], [pi, pi / 2]])
    y = np.array([[1, 0.5], [0.5, -0.5], [-1, 0]])
    assert_close(g(X), y)
    assert_close(g(X[::2]), y[::2])
    assert_close(g(X[::-1]), y[::-1])
    assert_close(g(np.asfortranarray(X)), y)
    assert_close(jax.jit(lambda columns: g(columns.T).T)(X.T), y.T)


def test_a_batch_of_one_keeps_its_axis(device):
    g = one_wire(lambda c, x, w: (c.h(0), c.p(x[0], 0)), observable="X0")
    assert_close(g([[pi / 3]]), [[0.5]])


def test_the_gradient_of_a_weight_adds_up_over_a_batch(device):
    g = qs.jax.function(models.cosine_circuit())
    step = jax.value_and_grad(lambda w: (g(np.full((12, 1), 0.4), w) ** 2).sum())
    assert_all_close(jax.jit(step)(np.array([0.3])), (7.019803, [-11.825397]), PLACES)


def test_two_threads_get_results_on_their_inputs_devices(device):
    c = qs.Circuit(2)
    c.rx(c.inputs(1)[0], 0)
    c.cry(c.weights(1)[0], 0, 1)
    c.expval("Z1")
    run = jax.jit(value_and_vjp(qs.jax.function(c)))
    arguments = np.float32([[0], [pi / 2], [pi]]), np.float32([pi / 3]), np.ones((3, 1), "float32")

    def work(place):
        for _ in range(20):
            y, _, dw = run(*jax.device_put(arguments, place))
            assert y.devices() == dw.devices() == {place}
            assert_all_close((y, dw), ([[1], [0.75], [0.5]], [-1.299038]), PLACES)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, [device, jax.devices(device.platform)[-1]]))


def test_one_weight_drives_several_gates(device):
    g = one_wire(lambda c, x, w: [c.ry(w[0], 0) for _ in range(3)], 0, 1)
    found = jax.jit(jax.value_and_grad(lambda w: g(None, w)[0]))(np.array([0.25]))
    assert_all_close(found, (0.731689, [-2.044916]), PLACES)


def test_gradients_of_batched_probabilities(device):
    c = qs.Circuit(2)
    x, w = c.inputs(1), c.weights(2)
    c.ry(x[0], 0)
    c.ry(w[0], 0)
    c.cry(w[1], 0, 1)
    c.probs([0, 1])
    X, cotangent = np.array([[pi / 6], [2 * pi / 3], [-pi / 3]]), np.eye(4)[[3, 3, 3]]
    y, _, dw = jax.jit(value_and_vjp(qs.jax.function(c)))(X, np.full(2, pi / 3), cotangent)
    y = np.asarray(y)
    expected = [0.5, 0, 0.375, 0.125], [0.125, 0.25, 0], [0.125, 0.649519]
    assert_all_close((y[0], y[:, 3], dw), expected, PLACES)


def embedding():
    c = qs.Circuit(3)
    c.amplitudes(c.inputs(3), wires=[1, 2])
    c.ry(pi / 3, 0)
    c.expval("Z0 Z1")
    return qs.jax.function(c)


def test_gradients_of_padded_amplitudes(device):
    X = np.array([[1.0, 2, 2], [0, 3, 4]])
    y, dx, _ = jax.jit(value_and_vjp(embedding()))(X, None, np.ones((2, 1)))
    assert_close(y, [[0.055556], [-0.14]], PLACES)
    assert_close(dx, [[0.098765, 0.197531, -0.246914], [0, 0.1536, -0.1152]], PLACES)


def test_a_row_of_zero_amplitudes_is_named():
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match=r"row 1: .*zero"):
        embedding()(np.array([[1.0, 2, 2], [0, 0, 0]])).block_until_ready()


def test_a_second_derivative_does_not_drop_the_quantum_term(device):
    g = one_wire(lambda c, x, w: c.ry(x[0], 0))
    slope = jax.grad(lambda x: g(jnp.reshape(x * x, 1))[0])
    assert_close(jax.jit(slope)(0.8), -0.955513, PLACES)
    assert_close(jax.jit(jax.grad(slope))(0.8), -3.247756, PLACES)


def test_the_hessian_of_a_loss_that_is_not_linear(device):
    g = qs.jax.function(models.curved_circuit())
    hessian = jax.jit(jax.hessian(lambda w: 2 * g(None, w)[0] + g(None, w)[1] ** 2))
    assert_close(hessian(np.array(models.CURVED_WEIGHTS)), models.CURVED_HESSIAN, PLACES)


def test_a_loss_of_second_derivatives_is_trained(device):
    g = qs.jax.function(models.wave_circuit())

    def loss(w):
        u_xx = jax.vmap(jax.hessian(lambda x: g(x, w)[0]))(np.array(models.WAVE_ROWS))[:, 0]
        return (u_xx**2).sum(), u_xx

    dw, u_xx = jax.jit(jax.grad(loss, has_aux=True))(np.array([0.7]))
    assert_all_close((u_xx, dw), (models.WAVE_CURVATURES, [-0.778318]), PLACES)


def test_float32_is_not_promoted(device):
    y = one_wire(lambda c, x, w: c.ry(x[0], 0))(np.float32([0.7]))
    assert y.dtype == np.float32
    assert_close(y, [0.764842], PLACES)


def test_memory_levels_off_over_many_calls():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    run = jax.jit(value_and_vjp(qs.jax.function(models.cosine_circuit(), "cpu")))
    arguments = jax.device_put((np.full((12, 1), 0.4), np.array([0.3]), np.ones((12, 1))))
    sizes = []
    for count in 1000, 29000:
        for _ in range(count):
            run(*arguments)[0].block_until_ready()
        sizes.append(resident_bytes())
    assert sizes[1] - sizes[0] < 5e6
