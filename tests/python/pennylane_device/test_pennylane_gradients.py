"""Checks gradients by the arrays of PennyLane's templates against finite differences of the values.

Each case makes an operation from a vector v of four numbers. One point is generic. The other has
zeros and equal entries, where decompositions into angles tend to be singular.
"""

import jax
import numpy as np
import pennylane as qml
import pytest
from pennylane import math
from pennylane.exceptions import DeviceError

from pennylane_support import compare, device, mix, numbers, plain, value_and_gradients
from reference import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:qshard.qubit cannot run")

POINTS = {"generic": (0.6, -0.5, 0.3, 0.45), "special": (0.5, 0.0, 0.0, 0.5)}
HERMITIAN = np.array([[1.0, 0.3], [0.3, 0.2]])
OCCUPIED = np.array([1, 1, 0, 0])


def unit(v):
    return v / (v * v).sum() ** 0.5


def filled(v, *shape):
    """An array of this shape that repeats the entries of v."""
    return v[np.arange(np.prod(shape)) % 4].reshape(shape)


def rotation(t):
    c, s = math.cos(t), math.sin(t)
    return math.stack([math.stack([c, -s]), math.stack([s, c])])


def unitary(v):
    return rotation(v[1]) * math.exp(1j * v[2:]) * math.exp(1j * v[:2])[:, None]


def reflection(v):
    """A real 4 x 4 matrix of determinant -1."""
    return math.convert_like(np.eye(4), v) - 2 * unit(v)[:, None] * unit(v)


def energy(v):
    return qml.dot(v[:3], [qml.X(0), qml.Z(1), qml.Y(0)])


def commuting(v):
    return qml.dot(v[:2], [qml.X(0) @ qml.X(1), qml.Z(0) @ qml.Z(1)])


def block(weights, wires):
    qml.CRY(weights[0], wires)


def trotter_step(time, angle, wires):
    qml.RX(time * angle, wires[0])
    qml.IsingZZ(time, wires)


CASES = {
    "AllSinglesDoubles": lambda v: qml.AllSinglesDoubles(
        v[:2], range(4), OCCUPIED, [[0, 2]], [[0, 1, 2, 3]]
    ),
    "AmplitudeAmplification": lambda v: qml.AmplitudeAmplification(
        qml.RY(v[0], 0) @ qml.RY(v[1], 1), qml.FlipSign(1, [0, 1])
    ),
    "AmplitudeEmbedding": lambda v: qml.AmplitudeEmbedding(v[:3], [0, 1], pad_with=0.0),
    "AngleEmbedding": lambda v: qml.AngleEmbedding(v, range(4)),
    "ApproxTimeEvolution": lambda v: qml.ApproxTimeEvolution(energy(v), v[3], 1),
    "ArbitraryStatePreparation": lambda v: qml.ArbitraryStatePreparation(v[:2], [0]),
    "ArbitraryUnitary": lambda v: qml.ArbitraryUnitary(v[:3], [0]),
    "BasicEntanglerLayers": lambda v: qml.BasicEntanglerLayers(filled(v, 2, 2), [0, 1]),
    "BasisRotation": lambda v: qml.BasisRotation([0, 1], rotation(v[1])),
    "BasisRotation complex": lambda v: qml.BasisRotation([1, 0], unitary(v)),
    "BasisRotation reflection": lambda v: qml.BasisRotation(range(4), reflection(v)),
    "BlockEncode": lambda v: qml.BlockEncode(filled(v, 2, 2), [0, 1]),
    "BlockEncode complex": lambda v: qml.BlockEncode(unitary(v) * v[0], [0, 1]),
    "BlockEncode large": lambda v: qml.BlockEncode(filled(v, 2, 2) * v[:2] * 9 + 1, [0, 1]),
    "BlockEncode row": lambda v: qml.BlockEncode(v[:2], [0, 1]),
    "BlockEncode scalar": lambda v: qml.BlockEncode(v[1], [0]),
    "CommutingEvolution": lambda v: qml.CommutingEvolution(commuting(v), v[3]),
    "CommutingEvolution frequencies": lambda v: qml.CommutingEvolution(
        commuting(np.ones(2)), v[3], frequencies=(2, 4)
    ),
    "ControlledQubitUnitary": lambda v: qml.ControlledQubitUnitary(unitary(v), [1, 0]),
    "ControlledSequence": lambda v: qml.ControlledSequence(qml.RX(v[1], 0), [1, 2]),
    "DiagonalQubitUnitary": lambda v: qml.DiagonalQubitUnitary(math.exp(1j * v), [0, 1]),
    "FABLE": lambda v: qml.FABLE(filled(v, 2, 2), [0, 1, 2]),
    "FermionicDoubleExcitation": lambda v: qml.FermionicDoubleExcitation(v[1], [0, 1], [2, 3]),
    "FermionicSingleExcitation": lambda v: qml.FermionicSingleExcitation(v[1], [0, 1, 2]),
    "GQSP": lambda v: qml.GQSP(qml.RX(v[0], 0), filled(v, 3, 2), 1),
    "GateFabric": lambda v: qml.GateFabric(filled(v, 1, 1, 2), range(4), OCCUPIED),
    "IQPEmbedding": lambda v: qml.IQPEmbedding(v[:3], range(3)),
    "MERA": lambda v: qml.MERA(range(4), 2, block, 1, filled(v, 5, 1)),
    "MPS": lambda v: qml.MPS(range(3), 2, block, 1, filled(v, 2, 1)),
    "MottonenStatePreparation": lambda v: qml.MottonenStatePreparation(unit(v), [0, 1]),
    "MultiplexerStatePreparation": lambda v: qml.MultiplexerStatePreparation(unit(v), [0, 1]),
    "ParticleConservingU1": lambda v: qml.ParticleConservingU1(filled(v, 1, 1, 2), [0, 1], [1, 0]),
    "ParticleConservingU2": lambda v: qml.ParticleConservingU2(filled(v, 1, 3), [0, 1], [1, 0]),
    "PCPhase": lambda v: qml.PCPhase(v[1], 3, [0, 1]),
    "PrepSelPrep": lambda v: qml.PrepSelPrep(energy(v), [2, 3]),
    "QAOAEmbedding": lambda v: qml.QAOAEmbedding(v[2:], filled(v, 1, 3), [0, 1]),
    "QDrift": lambda v: qml.QDrift(energy(numbers(3)), v[1], 3, seed=1),
    "QSVT": lambda v: qml.QSVT(qml.RX(v[0], 0), [qml.PCPhase(v[k], 1, 0) for k in (1, 2, 3)]),
    "QSVT matrix": lambda v: qml.QSVT(
        qml.BlockEncode(filled(v, 2, 2), [0, 1]), [qml.PCPhase(k, 2, [0, 1]) for k in (0.3, 0.8)]
    ),
    "QuantumPhaseEstimation": lambda v: qml.QuantumPhaseEstimation(unitary(v), [0], [1, 2]),
    "QuantumPhaseEstimation gate": lambda v: qml.QuantumPhaseEstimation(
        qml.RX(v[1], 0), estimation_wires=[1, 2]
    ),
    "QubitUnitary": lambda v: qml.QubitUnitary(unitary(v), 0),
    "QubitUnitary wide": lambda v: qml.QubitUnitary(reflection(v), [0, 1]),
    "PrepSelPrep repeated": lambda v: qml.PrepSelPrep(energy(v[np.array([0, 3, 0])]), [2, 3]),
    "Qubitization": lambda v: qml.Qubitization(energy(v), [2, 3]),
    "RandomLayers": lambda v: qml.RandomLayers(filled(v, 1, 4), [0, 1]),
    "Reflection": lambda v: qml.Reflection(qml.RY(v[1], 0), v[0]),
    "Select": lambda v: qml.Select([qml.RX(v[0], 0), qml.RY(v[1], 0)], [1]),
    "SelectPauliRot": lambda v: qml.SelectPauliRot(v, [1, 2], 0, "Y"),
    "SimplifiedTwoDesign": lambda v: qml.SimplifiedTwoDesign(v[2:], filled(v, 1, 1, 2), [0, 1]),
    "SpecialUnitary": lambda v: qml.SpecialUnitary(v[:3], 0),
    "SpecialUnitary zero": lambda v: qml.SpecialUnitary(v[:3] * v[1], 0),
    "StatePrep": lambda v: qml.StatePrep(unit(v), [0, 1]),
    "StronglyEntanglingLayers": lambda v: qml.StronglyEntanglingLayers(filled(v, 1, 2, 3), [0, 1]),
    "Superposition": lambda v: qml.Superposition(unit(v[:3]), [[0, 0], [1, 1], [0, 1]], [0, 1], 2),
    "TTN": lambda v: qml.TTN(range(4), 2, block, 1, filled(v, 3, 1)),
    "TrotterProduct": lambda v: qml.TrotterProduct(energy(v), v[3], 1, 2),
    "TrotterizedQfunc": lambda v: qml.trotterize(trotter_step)(v[0], v[1], wires=[0, 1]),
    "TwoLocalSwapNetwork": lambda v: qml.templates.TwoLocalSwapNetwork(
        range(3), lambda index, wires, param: qml.CRY(param, wires), v[:3]
    ),
    "UCCSD": lambda v: qml.UCCSD(v[:2], range(4), [[0, 1, 2]], [[[0, 1], [2, 3]]], OCCUPIED),
    "kUpCCGSD": lambda v: qml.kUpCCGSD(filled(v, 1, 6), range(4), init_state=OCCUPIED),
    "evolve": lambda v: qml.evolve(energy(v), v[3]),
    "evolve coefficients": lambda v: qml.evolve(energy(v), 0.7),
    "evolve time": lambda v: qml.evolve(energy(numbers(3)), v[1]),
    "exp imaginary": lambda v: qml.exp(energy(numbers(3)), 1j * v[1]),
    "exp real": lambda v: qml.exp(qml.X(0), v[1]),
    "exp coefficients": lambda v: qml.exp(energy(v), 0.7j),
    "evolve Hermitian": lambda v: qml.evolve(qml.Hermitian(HERMITIAN, 0), v[1]),
    "root of exp": lambda v: qml.pow(qml.exp(qml.Z(0), 1j * v[1]), 0.5),
    "square of evolve": lambda v: qml.pow(qml.evolve(qml.Hermitian(HERMITIAN, 0), v[1]), 2),
}

NO_DERIVATIVE_AT_ZERO = ("PrepSelPrep", "Qubitization")

# These are defined by what they make of |0...0>, so no gate comes before them.
PREPARATIONS = ("Prep", "Preparation", "AmplitudeEmbedding", "Superposition")


def qnode(name, method):
    @qml.qnode(device(), diff_method=method)
    def program(v):
        if not name.endswith(PREPARATIONS) or name == "PrepSelPrep":
            qml.StronglyEntanglingLayers(numbers(1, 4, 3), range(4))
        CASES[name](v)
        qml.StronglyEntanglingLayers(numbers(1, 4, 3, seed=1), range(4))
        return qml.probs([0, 1])

    return program


def assert_right(name, point, framework, method):
    """Checks the value, and the derivative along one generic direction."""
    f, v, step = qnode(name, None), np.array(POINTS[point]), 1e-4 * numbers(4)
    value, (gradient,) = value_and_gradients(framework, qnode(name, method), [v])
    assert_close(plain(value), f(v), 1e-7)  # PennyLane's arccosine near 1 loses half the digits
    assert_close(plain(gradient) @ step / 1e-4, (mix(f(v + step)) - mix(f(v - step))) / 2e-4, 1e-6)


@pytest.mark.parametrize("name", CASES)
def test_backpropagation_at_zeros_and_equal_entries(name):
    if name in NO_DERIVATIVE_AT_ZERO:
        with pytest.raises(DeviceError, match="no derivative by a coefficient of 0"):
            assert_right(name, "special", "torch", "best")
    else:
        has_block_encoding = name.startswith(("BlockEncode", "QSVT matrix"))
        assert_right(name, "special", "autograd" if has_block_encoding else "torch", "best")


@pytest.mark.parametrize(
    ("name", "point", "framework", "method"),
    [
        ("BasisRotation", "special", "autograd", "best"),
        ("BasisRotation complex", "generic", "autograd", "parameter-shift"),
        ("BasisRotation complex", "special", "jit", "best"),
        ("BlockEncode complex", "special", "autograd", "best"),
        ("BlockEncode scalar", "generic", "autograd", "parameter-shift"),
        ("BlockEncode scalar", "special", "jit", "best"),
        ("ControlledQubitUnitary", "special", "torch", "parameter-shift"),
        ("FABLE", "special", "autograd", "parameter-shift"),
        ("MultiplexerStatePreparation", "special", "autograd", "parameter-shift"),
        ("MultiplexerStatePreparation", "generic", "torch", "finite-diff"),
        ("MultiplexerStatePreparation", "generic", "autograd", "hadamard"),
        ("PrepSelPrep repeated", "generic", "autograd", "parameter-shift"),
        ("QubitUnitary", "special", "autograd", "finite-diff"),
        ("QubitUnitary wide", "special", "torch", "parameter-shift"),
        ("TrotterProduct", "generic", "autograd", "parameter-shift"),
        ("evolve time", "generic", "torch", "parameter-shift"),
        ("root of exp", "generic", "autograd", "best"),
        ("square of evolve", "generic", "autograd", "parameter-shift"),
    ],
)
def test_other_frameworks_and_methods(name, point, framework, method):
    assert_right(name, point, framework, method)


@pytest.mark.parametrize("framework", ["autograd", "torch", "jit"])
def test_coefficients_that_a_shift_rule_cannot_see_are_refused(framework):
    with pytest.raises(DeviceError, match="cannot shift the parameters of Evolution"):
        assert_right("evolve coefficients", "generic", framework, "parameter-shift")


@pytest.mark.parametrize("phase", [1, -1, 1j])
def test_a_basis_rotation_acts_as_the_transpose_of_a_real_or_complex_matrix(phase):
    @qml.qnode(device(3))
    def program():
        qml.X(0)
        qml.BasisRotation(range(3), matrix)
        return qml.state()

    matrix = phase * np.linalg.qr(numbers(3, 3))[0]
    assert_close(program()[[4, 2, 1]], matrix[0], 1e-10)


def test_an_exponential_that_is_not_unitary_has_no_shift_rule_at_zero():
    with pytest.raises(DeviceError, match="cannot shift the parameters of Exp"):
        assert_right("exp real", "special", "torch", "parameter-shift")


def test_under_jit_only_the_gradient_is_refused():
    @qml.qnode(device())
    def program(a):
        qml.BlockEncode(a, [0])
        return qml.expval(qml.Z(0))

    assert_close(plain(jax.jit(program)(1.0)), 1, 1e-6)
    with pytest.raises(jax.errors.JaxRuntimeError, match="singular value of 1"):
        jax.jit(jax.grad(program))(1.0).block_until_ready()


@pytest.mark.parametrize("rows", [(), (2,)], ids=str)
def test_jax_scalars_keep_their_order_when_they_are_stacked_in_parts(monkeypatch, rows):
    def program(angles):
        for place, angle in enumerate(angles):
            (qml.RX, qml.RY)[place % 2](angle, 0)
        return qml.expval(qml.Z(0))

    monkeypatch.setattr("qshard.pennylane._arrays.frameworks._STACKED_AT_ONCE", 2)
    compare(program, numbers(5, *rows), framework="jit")
