"""Tests mid-circuit measurements: their deferral, and the recycling of their wires."""

import functools

import numpy as np
import pennylane as qml
import pytest
import torch
from pennylane import numpy as pnp
from pennylane.exceptions import DeviceError

from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    no_fallback,
    numbers,
    value_and_gradients,
)
from qshard.pennylane import compile
from reference import assert_close


def rounds(count):
    for _ in range(count):
        qml.RY(0.3, 0)
        qml.CNOT([0, 1])
        qml.measure(1, reset=True)
    return qml.expval(qml.Z(0))


@no_fallback
@in_each_framework
def test_statistics_of_outcomes_have_gradients(framework):
    def program(t):
        qml.RY(t[0], 0), qml.CRX(t[1], [0, 1])
        first, second = qml.measure(1), qml.measure(0)
        qml.cond(first, qml.RY)(t[2], 1)
        third = qml.measure(1)
        score = 2 * first - 0.5 * second + third
        return qml.expval(score), qml.var(score), qml.probs(op=[third, second]), qml.expval(first)

    compare(program, numbers(3), framework=framework)


@no_fallback
def test_wires_that_are_not_used_again_hold_their_own_outcomes():
    """With a hidden wire for each, this would pass the limit of 32 wires."""

    @qml.qnode(device())
    def program():
        for wire in range(1, 18):
            qml.X(wire)
            qml.cond(qml.measure(wire), qml.RX)(0.1, 0)
        return qml.expval(qml.Z(0))

    assert_close(program(), np.cos(1.7))


@no_fallback
def test_a_wire_that_is_measured_again_at_the_end_has_collapsed():
    def program(t):
        qml.RY(t[0], 0)
        qml.cond(qml.measure(0), qml.RY)(t[1], 1)
        return qml.expval(qml.X(0)), qml.expval(qml.Z(0) @ qml.X(1))

    compare(program, numbers(2))


@no_fallback
def test_a_few_resets_with_shots_are_deferred():
    value = qml.QNode(rounds, device(2, seed=1), shots=10_000)(10)
    assert_close(value, np.cos(0.3) ** 10, 0.04)


@no_fallback
@pytest.mark.parametrize("name", ["qshard.qubit", "qshard.mixed"])
def test_many_resets_of_a_few_wires_stay_small(name):
    qnode = qml.QNode(rounds, qml.device(name, wires=2, seed=1, max_memory=2**20))
    assert_close(qnode(40), 0.160788, 1e-6)
    assert_close(compile(qnode)(40), 0.160788, 1e-6)
    assert_close(qml.set_shots(qnode, 10_000)(40), 0.160788, 0.04)


@no_fallback
@pytest.mark.parametrize("method", ["deferred", "tree-traversal"])
def test_many_conditions_stay_small_whatever_the_method(method):
    @qml.qnode(device(2), mcm_method=method)
    def program():
        for _ in range(40):
            qml.RY(0.3, 0), qml.X(1), qml.cond(qml.measure(1, reset=True), qml.RY)(0.1, 0)
        return qml.expval(qml.Z(0))

    assert_close(program(), np.cos(40 * 0.4))


def random_measurements(seed, t, noise=lambda wire: None):
    """Measures three wires, and makes gates depend on recent outcomes. It returns all outcomes."""
    rng, outcomes = np.random.default_rng(seed), []
    for _ in range(6):
        a, b, c = map(int, rng.permutation(3))
        qml.RY(t[0] + a, a), qml.CRX(t[1], [a, b]), noise(b)
        outcomes.append(qml.measure(b, reset=bool(rng.integers(2))))
        first, second = (outcomes[-min(age, len(outcomes))] for age in rng.integers(1, 3, 2))
        if rng.integers(3):
            qml.cond(first ^ second if rng.integers(2) else first, qml.RX)(t[2], (b, c)[seed % 2])
    return outcomes


@no_fallback
@pytest.mark.parametrize("seed", range(6))
def test_recycled_wires_give_the_results_of_deferral(seed):
    """A channel of strength 0 changes nothing, but it has the wires recycled."""

    def program(t, noise):
        outcomes = random_measurements(seed, t, noise)
        results = qml.expval(qml.X(0) @ qml.Z(1)), qml.var(outcomes[seed] + outcomes[-1])
        return *results, qml.vn_entropy(seed) if seed < 3 else qml.probs([2, 0])

    def run(noise):
        qnode = qml.QNode(functools.partial(program, noise=noise), device())
        return value_and_gradients("torch", qnode, [numbers(3)])

    assert_same(run(lambda wire: qml.BitFlip(0, wire)), run(lambda wire: None))


@no_fallback
def test_postselection_in_a_noisy_circuit():
    @qml.qnode(device())
    def program(p):
        qml.BitFlip(p, 0), qml.CNOT([0, 1]), qml.BitFlip(p, 1)
        qml.measure(1, postselect=1, reset=True)
        return qml.expval(qml.Z(0)), qml.probs(1)

    assert_same(program(0.2), (np.float64(0), np.array([1, 0])))
    with pytest.raises(ValueError, match="probability is 0"):
        program(0.0)
    with pytest.raises(ValueError, match="cannot resolve"):
        program(torch.tensor(1e-6))


def turned_rounds(t, count, measurement):
    for _ in range(count):
        qml.RY(t, 0), qml.CNOT([0, 1]), qml.measure(1, reset=True)
    return measurement()


@no_fallback
@pytest.mark.parametrize(
    "measurement",
    [lambda: qml.expval(qml.Z(0)), lambda: qml.probs(0), lambda: qml.density_matrix(0)],
)
def test_resets_have_second_derivatives(measurement):
    qnode, count = qml.QNode(turned_rounds, device()), 40

    def z(t):
        result = qnode(t, count, measurement)
        return 2 * qml.math.real(result.ravel()[0]) if result.shape else result

    cos, sin = np.cos(0.3), np.sin(0.3)
    expected = count * cos ** (count - 2) * ((count - 1) * sin**2 - cos**2)
    assert_close(qml.grad(qml.grad(z))(pnp.array(0.3)), expected, 1e-10)


def sampled_rounds(count, is_sampled=True):
    outcomes = []
    for _ in range(count):
        qml.RY(0.3, 0), qml.CNOT([0, 1])
        outcomes.append(qml.measure(1, reset=True))
    return qml.expval(qml.Z(0)), qml.sample(outcomes) if is_sampled else qml.probs(op=outcomes)


@pytest.mark.parametrize(("count", "options"), [(26, {}), (10, {"max_memory": 2**14})])
def test_more_outcomes_than_deferral_can_keep_go_to_default_qubit(count, options):
    dev = device(2, seed=1, **options)
    with pytest.warns(UserWarning, match=f"cannot run {count} mid-circuit measurements"):
        value, _ = qml.QNode(sampled_rounds, dev, shots=150)(count)
    assert_close(value, np.cos(0.3) ** count, 0.25)
    assert dev.report()[0].device == "default.qubit"


def test_what_default_qubit_would_defer_as_well_is_refused():
    with pytest.raises(DeviceError, match="42 wires, with any that defer a measurement"):
        qml.QNode(sampled_rounds, device(2))(40, is_sampled=False)


def test_the_state_after_a_measurement_is_refused():
    with pytest.raises(DeviceError, match=r"qml.state\(\) after a mid-circuit measurement"):
        qml.QNode(lambda: (qml.H(0), qml.measure(0), qml.state())[-1], device(2))()
