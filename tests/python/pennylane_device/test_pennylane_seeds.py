"""Checks seeds: NumPy's global stream, and JAX's keys, traced or not."""

import jax
import numpy as np
import pennylane as qml
import pytest

from pennylane_support import device, no_fallback
from reference import assert_close

pytestmark = no_fallback

SHOTS = 2000
LIMIT = 4.5 / SHOTS**0.5  # for the error of a mean of values of 1 and -1


def program(t):
    qml.RX(t, 0)
    qml.CNOT([0, 1])
    return qml.expval(qml.Z(1)), qml.sample(), qml.probs([0])


def with_key(key, t, measure=program, shots=SHOTS, **options):
    return qml.QNode(measure, device(2, seed=key), shots=shots, **options)(t)


def assert_equal_leaves(found, expected):
    for one, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert_close(np.asarray(one), np.asarray(other), 1e-6)


@pytest.mark.parametrize("seed", ["global", None, 3])
def test_making_a_device_leaves_numpys_stream_as_default_qubit_does(seed):
    def next_numbers(name):
        np.random.seed(0)
        for _ in range(20):  # NumPy sometimes rejects a number, and then draws one more
            qml.device(name, seed=seed)
        return np.random.random(3).tolist()

    state = np.random.get_state()
    try:
        assert next_numbers("qshard.qubit") == next_numbers("default.qubit")
    finally:
        np.random.set_state(state)


@pytest.mark.parametrize("make_key", [jax.random.key, jax.random.PRNGKey])
@pytest.mark.parametrize("is_angle_traced", [False, True])
def test_a_traced_key_gives_the_samples_of_that_key(make_key, is_angle_traced):
    jitted = jax.jit(with_key, static_argnums=() if is_angle_traced else 1)
    first, second = (jitted(make_key(seed), 1.0) for seed in (1, 2))
    assert_equal_leaves(first, with_key(make_key(1), 1.0))
    assert_equal_leaves(second, with_key(make_key(2), 1.0))
    assert (first[1] != second[1]).any()
    assert abs(first[0] - np.cos(1.0)) < LIMIT


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit], ids=["eager", "jit"])
@pytest.mark.parametrize("axes", [(0, None), (0, 0), (None, 0)], ids=str)
def test_vmap_over_keys_and_angles(wrap, axes):
    both = jax.random.split(jax.random.key(0), 3), jax.numpy.array([0.5, 1.5, 2.5])

    def row(index):
        return [
            values[0 if axis is None else index] for values, axis in zip(both, axes, strict=True)
        ]

    arguments = [
        values[0] if axis is None else values for values, axis in zip(both, axes, strict=True)
    ]
    results = wrap(jax.vmap(with_key, axes))(*arguments)
    for index in range(3):
        assert_equal_leaves([result[index] for result in results], with_key(*row(index)))


@pytest.mark.parametrize(
    "wrap",
    [
        jax.jit,
        lambda f: lambda key, w: jax.tree.map(lambda y: y[0], jax.vmap(f, (0, None))(key[None], w)),
    ],
    ids=["jit", "vmap"],
)
def test_parameter_shift_with_a_traced_key(wrap):
    def energy(w):
        qml.RX(w[0], 0)
        qml.RY(w[1], 1)
        return qml.expval(qml.Z(0) + qml.X(1))

    def loss(key, w):
        return with_key(key, w, energy, diff_method="parameter-shift")

    step, w = jax.value_and_grad(loss, 1), jax.numpy.array([0.4, 0.9])
    value, gradient = wrap(step)(jax.random.key(1), w)
    assert abs(value - np.cos(0.4) - np.sin(0.9)) < 2**0.5 * LIMIT
    assert_close(np.asarray(gradient), [-np.sin(0.4), np.cos(0.9)], LIMIT)
    assert_equal_leaves((value, gradient), step(jax.random.key(1), w))
    assert (gradient != step(jax.random.key(2), w)[1]).any()


def test_a_traced_key_with_a_batch_a_shot_vector_and_counts():
    def measure(t):
        qml.RX(t, 0)
        outcome = qml.measure(0)
        return qml.counts(wires=0, all_outcomes=True), qml.var(qml.Z(0)), qml.sample(outcome)

    def f(key, t):
        return with_key(key, t, measure, (50, 70))

    arguments = jax.random.key(4), jax.numpy.array([1.0, 2.0])
    assert_equal_leaves(jax.jit(f)(*arguments), f(*arguments))


@pytest.mark.parametrize("method", ["best", "parameter-shift"])
def test_a_traced_key_is_idle_without_shots(method):
    def f(key, t):
        return with_key(
            key, t, lambda t: (qml.RX(t, 0), qml.expval(qml.Z(0)))[1], None, diff_method=method
        )

    assert_close(float(jax.jit(jax.grad(f, 1))(jax.random.key(0), 0.4)), -np.sin(0.4), 1e-6)


def test_counts_whose_keys_are_unknown_are_refused_under_a_traced_key():
    with pytest.raises(qml.exceptions.DeviceError, match="all_outcomes=True"):
        jax.jit(lambda key: with_key(key, 0.0, lambda _: qml.counts()))(jax.random.key(0))
