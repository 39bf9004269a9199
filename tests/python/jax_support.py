"""Helpers for the tests of qshard.jax. Import this module before JAX first computes.

Tests import it before they name it as a plugin, which is too late for pytest: PYTEST_DONT_REWRITE.
"""

import os

import jax
import numpy as np
import pytest

import qshard as qs
import reference

# Other tests, and their child processes, use the GPU too.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax.config.update("jax_num_cpu_devices", 4)


def gpus():
    try:
        return jax.devices("cuda")
    except RuntimeError as error:
        pytest.skip(f"JAX has no CUDA GPU: {error}")


@pytest.fixture
def cpu():
    """Runs the test on the CPU, with 64-bit types."""
    with jax.default_device(jax.devices("cpu")[0]), jax.enable_x64(True):
        yield


@pytest.fixture
def gpu(cpu):
    with jax.default_device(gpus()[0]):
        yield gpus()[0]


@pytest.fixture(params=["cpu", "cuda"])
def device(request, cpu):
    return request.getfixturevalue("gpu") if request.param == "cuda" else jax.devices("cpu")[0]


def gates(c, x, w):
    c.ry(x[0] * w[3], 0)
    c.rx(x[1], 1)
    c.cry(w[0], 0, 1)
    c.p(w[1] - x[0], 1)
    c.crx(w[2], 1, 0)


def real_model(c, x, w):
    gates(c, x, w)
    c.expval("Z0")
    c.expval({"X1": 0.5, "Y0 Z1": -2})
    c.expval("Y1")


def state_model(c, x, w):
    gates(c, x, w)
    c.state()


def circuit(model=real_model):
    """The circuit has 2 inputs and 4 weights."""
    return reference.build(model, 2, 2, 4)


def numbers(*shape):
    return np.random.default_rng(shape).uniform(0.2, 1.2, shape)


def value_and_vjp(g):
    """Returns the same three arrays as Simulator.vjp, from a JAX function."""

    def run(x, w, cotangent):
        y, pull_back = jax.vjp(g, x, w)
        return y, *pull_back(cotangent)

    return run


def assert_all_close(found, expected, tolerance=1e-11):
    for one, other in zip(found, expected, strict=True):
        reference.assert_close(np.asarray(one), other, tolerance)


def calls_in(function, *arguments):
    """The lines of a lowered program that call qshard. It must have no callback or loop."""
    text = jax.jit(function).lower(*arguments).as_text()
    assert "callback" not in text
    assert "while" not in text
    return [line for line in text.splitlines() if "custom_call @qshard_run" in line]


def one_wire(build, n_inputs=1, n_weights=0, observable="Z0"):
    c = qs.Circuit(1)
    build(c, c.inputs(n_inputs), c.weights(n_weights))
    c.expval(observable)
    return qs.jax.function(c)
