"""Symbols compute what numbers do, or raise: they never give an answer that depends on a value."""

import copy
import operator

import numpy as np
import pennylane as qml
import pytest
import scipy.special
from pennylane import numpy as pnp
from symbolic_cases import CASES

from qshard._description import Description
from qshard.pennylane._symbols import Symbol, ValueNeededError, Writer, entries, fresh, is_symbolic

BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def evaluate(entry, values):
    if not isinstance(entry, Symbol):
        return entry
    if entry.operator is None:
        return values[entry]
    function = (BINARY | {"**": operator.pow}).get(entry.operator) or getattr(np, entry.operator)
    return function(*(evaluate(part, values) for part in entry.operands))


def evaluated(result, values):
    return np.reshape([evaluate(entry, values) for entry in entries(result)], np.shape(result))


def in_place(x):
    y = np.zeros_like(x)
    y[0] = x[1, 2]
    y += x
    y *= 2
    return y


FUNCTIONS = [
    lambda x: (1 - x) * 3 / 7 + 0 - (0 - x) ** 2 + 2**x - x**x + 1 / -x + x**1 * 0.5 * 2,
    lambda x: np.sin(x) + np.cos(x) * np.tan(x) - np.arcsin(x) * np.arccos(x) + np.arctan(x),
    lambda x: np.exp(x) + np.log(x) * np.sqrt(x) - np.tanh(x) * scipy.special.expit(x),
    lambda x: np.sinh(x) * np.cosh(x) + np.arctanh(x) - np.hypot(x, 2) * np.square(x),
    lambda x: np.log1p(x) * np.expm1(x) + np.log2(x) * np.log10(x) - np.exp2(x) / np.reciprocal(x),
    lambda x: np.deg2rad(x) + np.rad2deg(x) + np.power(x, 3),
    lambda x: x @ x.T + np.arange(3) @ x[0] + x[0].dot(x[1]) + np.einsum("ij,kj->ik", x, x),
    lambda x: x.sum(axis=0) + np.mean(x) + np.cumsum(x[0]) * x.prod() + x.std() + np.var(x, 0),
    lambda x: np.linalg.norm(x, axis=0) + qml.math.norm(x) + qml.math.linalg.norm(x[0]),
    lambda x: np.sin(np.concatenate([x[0], [0.5], np.zeros(2)])),
    lambda x: np.sinh(np.array([x[0, 0], x[1, 1]])) + np.stack([x[0, 1], 2.0]),
    lambda x: qml.math.stack([x[..., 0][..., 1], qml.math.cos(x[0, 0]), x[0, 1].reshape(1).sum()]),
    lambda x: pnp.sin(pnp.array([1.0, 2.0, 3.0]) * x)[0, 1] * pnp.array(2.0) + pnp.sum(x),
    lambda x: np.where([True, False, True], x, 1.5) + np.kron(x[0, :1], x) + np.imag(x),
    lambda x: np.float32(0.5) * x[0, 0] + np.int64(2) * x[0, 1] + np.array(3) * x[0, 2],
    lambda x: qml.math.cast(x, "float64") + qml.math.cast_like(x[0, 0], 1.0),
    lambda x: np.real((1j * x[0, 0] + x[0, 1]) / (2 - 1j * x[1, 0]) * np.complex128(1 + 2j)),
    lambda x: qml.math.imag(3 / np.conj(x[0, 0] + 2j) - np.exp(x[0, 1] + 1j * x[1, 1])),
    lambda x: np.real_if_close(2j * (-1j * x[0, 0])),
    lambda x: copy.deepcopy(x) + copy.copy(x[0, 0]),
    in_place,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_arithmetic_gives_numpys_numbers(function):
    x, numbers = fresh((2, 3)), np.random.default_rng(0).uniform(0.1, 0.9, (2, 3))
    result = function(x)
    assert is_symbolic(result)
    values = dict(zip(entries(x), numbers.flat, strict=True))
    np.testing.assert_allclose(evaluated(result, values), function(numbers), rtol=1e-12)


NEED_VALUES = [
    *(np.any, np.all, np.count_nonzero, np.abs, np.floor, np.round, np.sign),
    lambda x: np.nonzero(np.atleast_1d(x)),
    lambda x: np.sort(np.append(x, 1.0)),
    lambda x: np.max(np.append(x, 1.0)),
    lambda x: x == 0,
    lambda x: x != x,
    lambda x: np.float64(1) < x,
    lambda x: x % 2,
    lambda x: 0 in np.atleast_1d(x),
    lambda x: np.allclose(x, 0),
    lambda x: qml.math.allclose(0, x),
    lambda x: np.array_equal(x, x + 1),
    lambda x: np.clip(x, 0, 1),
    lambda x: np.where(x, 1, 2),
    lambda x: np.arctan2(x, 1),
    lambda x: np.asarray(x, float),
    lambda x: qml.math.cast(x, int),
    lambda x: np.imag(np.sum(x) * np.array([1, 1j])),
    lambda x: np.imag(np.array([1j * np.sum(x), 1])),
    lambda x: np.isreal(1j * np.sum(x)),
]


@pytest.mark.parametrize("function", NEED_VALUES)
def test_what_needs_a_value_raises(function):
    for x in (fresh(()), fresh((2,)), np.array([fresh(()), fresh(())])):
        with pytest.raises(ValueNeededError):
            function(x)


@pytest.mark.parametrize("function", [bool, float, int, complex, operator.index, round, np.angle])
def test_a_symbol_is_no_number(function):
    with pytest.raises(ValueNeededError):
        function(fresh(()))


def test_an_imaginary_symbol_has_an_exact_real_part():
    z = -1j * fresh(()) / 2
    assert z.dtype == np.complex128
    assert [z.real, np.real(z), qml.math.real(z), (1j * z).imag] == [0.0] * 4


def test_a_real_exponent_is_not_taken_for_a_rotation():
    with pytest.raises(ValueNeededError):
        qml.exp(qml.X(0), fresh(())).decomposition()


def test_operators_of_different_symbols_have_different_hashes():
    a, b = fresh((2,))
    assert (a * qml.H(0)).hash != (b * qml.H(0)).hash


def test_the_writer_adds_each_node_of_a_deep_expression_once():
    a, b = fresh((2,))
    description = Description(1)
    description.add("weights", 2)
    writer = Writer(description, [(a, 0), (b, 1)])
    total = a
    for _ in range(3000):
        total = np.sin(total) * total + b * 1 + 0
    assert writer.operand(total) == writer.operand(total) == 9001
    assert description.steps[1:4] == [
        ["operate", "sin", [0]],
        ["operate", "*", [2, 0]],
        ["operate", "+", [3, 1]],
    ]
    assert (writer.operand(b), writer.operand(0.5)) == (1, 0.5)
    with pytest.raises(KeyError):
        writer.operand(a + fresh(()))


def basic_gates(op, values):
    """Decomposes as far as rotations, and then gives those their values."""
    if not any(map(is_symbolic, op.data)):
        return [op]
    if isinstance(op, qml.ops.Controlled):
        parts = basic_gates(op.base, values)
        return [qml.ctrl(part, op.control_wires, op.control_values) for part in parts]
    if op.name in ("RX", "RY", "RZ", "PhaseShift", "PauliRot", "MultiRZ", "GlobalPhase"):
        return [qml.ops.functions.bind_new_parameters(op, [evaluated(op.data[0], values)])]
    return [gate for part in op.decomposition() for gate in basic_gates(part, values)]


# PennyLane has only a matrix for the first two, and multiplies matrices for the third. For the
# others it drops the terms whose coefficients are 0.
NOT_DECOMPOSED = (
    *("DoubleExcitationPlus", "DoubleExcitationMinus", "QuantumPhaseEstimation"),
    *("evolve_scaled", "TrotterProduct_trained"),
)


@pytest.mark.parametrize("name", [name for name in CASES if name not in NOT_DECOMPOSED])
def test_an_operation_decomposes_with_symbols(name):
    values, rng = {}, np.random.default_rng(1)

    def symbols(*shape):
        x = fresh(shape)
        values.update({entry: rng.uniform(-2, 2) for entry in entries(x)})
        return x

    gates = basic_gates(CASES[name](symbols), values)
    rng = np.random.default_rng(1)
    op = CASES[name](lambda *shape: rng.uniform(-2, 2, shape or None))
    got, expected = (
        qml.matrix(qml.tape.QuantumScript(ops), wire_order=range(4)) for ops in (gates, [op])
    )
    np.testing.assert_allclose(got, expected, atol=1e-12)
