"""Everything that a circuit can hold, against the dense simulator."""

import operator

import numpy as np
import pytest

import qshard as qs
from qshard._gates import Gates
from reference import GATES, arity, assert_close, build, check_model, outputs

MODIFIERS = [{}, {"inverse": True}, {"controls": [1]}, {"controls": {4: 0, 1: 1}, "inverse": True}]


def scramble(c, x):
    for wire in range(c.n_wires):
        c.u3(x[0] + wire, 0.3 * wire, 0.7, wire)


def random_unitary(n_wires):
    rng = np.random.default_rng(n_wires)
    return np.linalg.qr(rng.normal(size=(2**n_wires,) * 2 + (2,)) @ [1, 1j])[0]


def test_the_reference_has_every_gate():
    assert {name for name in vars(Gates) if not name.startswith("_")} == set(GATES)


@pytest.mark.parametrize("name", GATES)
def test_gate(name):
    n_angles, n_wires = arity(name)

    def model(c, x, w):
        scramble(c, x)
        for how in MODIFIERS:
            getattr(c, name)(*[w[0], x[1], 0.4, w[1]][:n_angles], *[3, 0, 2, 5][:n_wires], **how)
            c.rxx(0.9, 0, 3)
            c.ry(0.5, 2)
        c.state()

    check_model(model, 6, 2, 2)


@pytest.mark.parametrize("how", MODIFIERS, ids=str)
def test_pauli_rotation(how):
    def model(c, x, w):
        scramble(c, x)
        c.pauli_rotation(w[0] * x[0], "Y3 X0 Z2", **how)
        c.state()

    check_model(model, 5, 1, 1)


@pytest.mark.parametrize("how", MODIFIERS, ids=str)
@pytest.mark.parametrize("wires", [[2], [3, 0], [5, 0, 3, 2]], ids=str)
def test_unitary(wires, how):
    def model(c, x, w):
        scramble(c, x)
        c.unitary(np.asfortranarray(random_unitary(len(wires))), wires, **how)
        c.ry(w[0], 2)
        c.expval("X2 Z0")
        c.probs([3, 2])

    check_model(model, 6, 1, 1)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow"])
def test_operator_on_angles_numbers_and_arrays(name):
    op = getattr(operator, name)

    def model(c, x, w):
        c.h(0)
        numbers = np.array([1.5, 0.75])
        singles = op(x[0], w[0]), op(x[1], 2), op(np.float64(2), w[1]), op(0.5, -x[0] + 1), +w[0]
        for angle in (*singles, *op(x, w), *op(x[0], numbers), *op(numbers, w[1])):
            c.rz(angle, 0)
            c.sx(0)
        c.expval("Z0")

    check_model(model, 1, 2, 2)


@pytest.mark.parametrize(
    "name", ["sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "sqrt", "tanh"]
)
def test_function_of_angles_numbers_and_arrays(name):
    def model(c, x, w):
        function = getattr(qs if isinstance(c, qs.Circuit) else np, name)
        c.rx(function(x[0] * w[0]) + function(0.25), 0)
        c.ry(function(x).sum(), 0)
        c.expval("Z0")

    check_model(model, 1, 2, 1)


def test_starts():
    def model(c, x, w):
        c.amplitudes(x[:3], wires=[3, 1], imag=[w[0], 0, x[0] * w[1]])
        c.amplitudes([1, 2j], wires=[2])
        c.basis_state([1, 0], wires=[4, 0])
        c.cry(w[1], 1, 0)
        c.state()

    check_model(model, 5, 3, 2)


def test_bits_may_be_inputs_and_wires_default_to_all():
    c = qs.Circuit(2)
    c.basis_state(c.inputs(2))
    c.probs()
    assert_close(qs.Simulator(c).run([[0, 1], [1, 0], [True, True]]), np.eye(4)[1:])


def test_outputs_stand_in_the_order_declared():
    def model(c, x, w):
        scramble(c, x)
        c.cry(w[0], 2, 0)
        c.expval("Z0")
        c.probs([2, 0])
        c.expval({"Z0 X1": 0.5, "I": -1, "Y2": np.float32(2)})
        c.probs([1])

    check_model(model, 3, 1, 1)
    assert build(model, 3, 1, 1).n_outputs == 8


def test_further_calls_append_columns_in_row_major_order():
    c = qs.Circuit(1)
    first, x, second = c.weights(2, 3), c.inputs(1), c.weights(1)
    assert (first.shape, type(first), type(x[0])) == ((2, 3), np.ndarray, qs.Angle)
    c.rx(first[1, 0] + 10 * second[0], 0)
    c.expval("Z0")
    assert (c.n_wires, c.n_inputs, c.n_weights, c.n_outputs) == (1, 1, 7, 1)
    assert c.input_names == ["x[0]"]
    assert c.weight_names == [f"w[{i}]" for i in range(7)]
    assert_close(qs.Simulator(c).run([0], np.arange(7)), [np.cos(63)])


def test_a_simulator_takes_a_copy():
    c = qs.Circuit(1)
    c.expval("Z0")
    before = qs.Simulator(c)
    c.x(0)
    assert_close(before.run(), [1])
    assert_close(qs.Simulator(c).run(), [-1])


def test_a_constant_keeps_every_bit_and_an_integer_is_a_constant():
    def model(c, x, w):
        c.rx(1e6 + 0.1234567890123, 0)
        c.ry(1, 0)
        c.rz(np.array(0), 0)
        c.state()

    assert_close(qs.Simulator(build(model, 1, 2, 0)).run([5, 6]), outputs(model, 1, [], []))


@pytest.mark.parametrize(
    "name", ["sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log", "sqrt", "tanh"]
)
def test_numpy_functions_take_angles(name):
    c, function = qs.Circuit(1), getattr(np, name)
    x = c.inputs((1, 2))
    c.ry(function(x).sum() + function(x[0, 0]), 0)
    c.expval("Z0")
    assert_close(qs.Simulator(c).run([0.2, 0.6]), [np.cos(2 * function(0.2) + function(0.6))])
