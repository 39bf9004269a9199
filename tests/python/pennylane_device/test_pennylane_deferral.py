"""Tests mid-circuit measurements: their deferral, and default.qubit where there are too many."""

import numpy as np
import pennylane as qml
import pytest
from pennylane.exceptions import DeviceError

from pennylane_support import compare, device, in_each_framework, no_fallback, numbers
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


@pytest.mark.parametrize(("count", "options"), [(40, {}), (26, {}), (10, {"max_memory": 2**14})])
def test_more_resets_than_deferral_can_afford_go_to_default_qubit(count, options):
    dev = device(2, seed=1, **options)
    with pytest.warns(UserWarning, match=f"cannot run {count} mid-circuit measurements"):
        value = qml.QNode(rounds, dev, shots=150)(count)
    assert_close(value, np.cos(0.3) ** count, 0.25)
    assert dev.report()[0].device == "default.qubit"


def test_tree_traversal_runs_exactly_what_deferral_cannot():
    @qml.qnode(device(2), mcm_method="tree-traversal")
    def program():
        for _ in range(40):
            qml.RY(0.3, 0), qml.X(1), qml.cond(qml.measure(1, reset=True), qml.RY)(0.1, 0)
        return qml.expval(qml.Z(0))

    with pytest.warns(UserWarning, match="so default.qubit runs"):
        assert_close(program(), np.cos(40 * 0.4))


def test_what_default_qubit_would_defer_as_well_is_refused():
    with pytest.raises(DeviceError, match="42 wires, with any that defer a measurement"):
        qml.QNode(rounds, device(2))(40)


def test_the_state_after_a_measurement_is_refused():
    with pytest.raises(DeviceError, match=r"qml.state\(\) after a mid-circuit measurement"):
        qml.QNode(lambda: (qml.H(0), qml.measure(0), qml.state())[-1], device(2))()
