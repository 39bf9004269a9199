"""Operations that run as dense ops, with the entries of their matrices as parameters."""

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from pennylane import math

from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    no_fallback,
    numbers,
    random_unitary,
)
from qshard.pennylane import compile
from qshard.pennylane._caching import cache
from qshard.pennylane._tapes import structure

pytestmark = no_fallback


def turned(t, n_wires):
    """A full unitary, whose rows have phases that depend on t."""
    phases = math.exp(1j * t[..., None, None] * math.convert_like(numbers(2**n_wires, 1), t))
    return phases * math.convert_like(random_unitary(n_wires), t)


def rotation(t):
    c, s = math.cos(t), math.sin(t)
    return math.stack([math.stack([c, -s]), math.stack([s, c])])


class Own(qml.operation.Operation):
    ndim_params = (0,)

    @staticmethod
    def compute_matrix(t):
        return turned(t, 2)


def ising():
    return qml.Z(0) @ qml.Z(3) + 0.4 * qml.X(0) - 0.7 * qml.Y(2)


# Each of these takes four angles.
OPERATIONS = {
    "real": lambda t: qml.QubitUnitary(rotation(t[0]), 1),
    "complex": lambda t: qml.QubitUnitary(turned(t[0], 3), [2, 0, 3]),
    "wide": lambda t: qml.QubitUnitary(turned(t[0], 5), [4, 2, 0, 3, 1]),
    "batched": lambda t: qml.QubitUnitary(turned(t, 2), [3, 1]),
    "modified": lambda t: qml.ctrl(qml.adjoint(qml.QubitUnitary(turned(t[1], 2), [3, 1])), 0, 0),
    "controlled": lambda t: qml.ControlledQubitUnitary(turned(t[1], 1), [4, 3, 1]),
    "own": lambda t: Own(t[2], [4, 0]),
    "SpecialUnitary": lambda t: (
        qml.SpecialUnitary(t[:3], 2),
        qml.SpecialUnitary(t[np.arange(15) % 4], [3, 2]),
        qml.adjoint(qml.SpecialUnitary(t[1:], 3)),
        qml.SpecialUnitary(t[1:] * t[0], 0),
    ),
    "one SpecialUnitary": lambda t: qml.SpecialUnitary(t[:3], 0),
    "evolve": lambda t: qml.evolve(ising(), t[0]),
    "evolve coefficients": lambda t: qml.evolve(t[0] * qml.X(1) + 0.3 * qml.Z(1), 0.7),
    "exp of a real 0": lambda t: qml.exp(qml.X(1), t[0] - math.detach(t[0])),
    "exp": lambda t: qml.exp(qml.dot([t[0], 0.3], [qml.X(1), qml.Z(1)]), -0.7j),
}


def scramble():
    qml.StronglyEntanglingLayers(numbers(1, 5, 3), range(5))


def program_with(name):
    def program(t):
        scramble()
        OPERATIONS[name](t)
        qml.RY(t[3], 3)
        return qml.expval(ising() + qml.X(1)), qml.probs([4, 0])

    return program


@pytest.mark.parametrize("name", OPERATIONS)
def test_values_and_gradients_are_those_of_default_qubit(name):
    compare(program_with(name), numbers(4), framework="torch")


@pytest.mark.parametrize(
    ("name", "framework"),
    [
        ("real", "jax"),
        ("batched", "jit"),
        ("own", "jit"),
        ("batched", "autograd"),
        ("modified", "autograd"),
    ],
)
def test_other_frameworks(name, framework):
    compare(program_with(name), numbers(4), framework=framework)


@pytest.mark.parametrize("name", ["one SpecialUnitary", "evolve"])
def test_exponentials_under_jit(name):
    t, f = numbers(4), qml.QNode(program_with(name), device())
    with jax.enable_x64():
        found = jax.jit(jax.grad(lambda t: f(t)[0]))(t)
    expected = torch.func.grad(lambda t: f(t)[0])(torch.tensor(t))
    assert_same(np.asarray(found), expected.numpy())


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor], ids=["numpy", "torch"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_new_values_need_no_new_circuit(name, convert, monkeypatch):
    built, write = [], structure.write
    monkeypatch.setattr(structure, "write", lambda *given: built.append(1) or write(*given))
    cache._entries.clear()
    ours, theirs = (
        qml.QNode(program_with(name), d) for d in (device(), qml.device("default.qubit"))
    )
    for seed in range(2):
        t = convert(numbers(4, seed=seed))
        assert_same(ours(t), theirs(t))
    assert len(built) == 1


@in_each_framework
@pytest.mark.parametrize(
    "measurements",
    [
        lambda: (qml.expval(qml.Z(0) + 0.5 * qml.I(1)), qml.var(qml.X(3)), qml.probs(4)),
        qml.state,
    ],
    ids=["columns", "state"],
)
def test_the_gradient_by_entries_is_that_of_the_result_without_normalisation(
    framework, measurements
):
    def program(real, imag):
        scramble()
        qml.QubitUnitary(real + 1j * imag, [3, 1])
        return measurements()

    compare(program, random_unitary(2).real, random_unitary(2).imag, framework=framework)


@pytest.mark.parametrize("framework", ["autograd", "torch"])
@pytest.mark.parametrize("scale", [1 + 1e-6, 2])
def test_a_trained_matrix_that_is_not_unitary_goes_to_default_qubit(framework, scale):
    def program(t):
        qml.QubitUnitary(scale * rotation(t[0]), 0)
        return qml.expval(qml.Z(0))

    with pytest.warns(UserWarning, match="cannot run the operation QubitUnitary"):
        compare(program, numbers(1), framework=framework)


def test_a_traced_matrix_that_is_not_unitary_is_an_error():
    @jax.jit
    @qml.qnode(device(devices="cpu"))
    def program(matrices):
        qml.QubitUnitary(matrices, 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(Exception, match=r"row 1: .* not unitary"):
        program(np.stack([np.eye(2), 2 * np.eye(2)])).block_until_ready()


@pytest.mark.parametrize("framework", ["numpy", "autograd", "torch"])
def test_small_constant_matrices_are_part_of_the_circuit_of_a_large_batch(framework, monkeypatch):
    """As constants they are fused and pruned, and as parameters they need no new circuit."""
    monkeypatch.setattr("qshard.pennylane._tapes.translation._MANY_AMPLITUDES", 2**6)
    counts, write = [], structure.write

    def spy(description, *given):
        write(description, *given)
        counts.append([step[0] for step in description.steps].count("unitary"))

    monkeypatch.setattr(structure, "write", spy)
    cache._entries.clear()
    matrix = random_unitary(2)

    def program(x, t):
        qml.AngleEmbedding(x, range(3))
        qml.QubitUnitary(matrix, [2, 0])
        qml.RY(t[0], 0)
        qml.ctrl(qml.adjoint(qml.QubitUnitary(random_unitary(1), 1)), 0)
        qml.QubitUnitary(rotation(0.3), 2)
        return qml.expval(qml.X(0) @ qml.Y(1) + qml.Z(2))

    for rows in 7, 8:
        for seed in 1, 2:
            matrix[:] = random_unitary(2, seed)
            compare(program, numbers(rows, 3), numbers(1), framework=framework)
        assert set(counts) == {0 if rows < 8 else 3}
        counts.clear()


def test_a_trained_matrix_stays_a_parameter_in_a_large_batch(monkeypatch):
    monkeypatch.setattr("qshard.pennylane._tapes.translation._MANY_AMPLITUDES", 1)
    for name in "real", "SpecialUnitary", "batched":
        compare(program_with(name), numbers(4), framework="torch")


@pytest.mark.parametrize("rows", [(), (2,)])
def test_a_wide_diagonal_takes_rows_and_modifiers(rows):
    def program(phases):
        qml.StronglyEntanglingLayers(numbers(1, 6, 3), range(6))
        qml.DiagonalQubitUnitary(np.exp(4j * phases), [3, 0, 4, 1, 5])
        qml.ctrl(qml.adjoint(qml.DiagonalQubitUnitary(np.exp(1j * numbers(32)), range(5))), 5, 0)
        return qml.state()

    compare(program, numbers(*rows, 32))


def test_an_evolution_sees_a_change_of_its_generator():
    factors = numbers(2)

    def program(t):
        qml.evolve(qml.dot(factors, [qml.X(0) @ qml.Y(1), qml.Z(0)]), t)
        return qml.state()

    for seed in range(2):
        factors[:] = numbers(2, seed=seed)
        compare(program, numbers(3))


@pytest.mark.parametrize("method", ["parameter-shift", "finite-diff"])
def test_a_gradient_transform_takes_an_imaginary_coefficient_that_jit_hides(method):
    @qml.qnode(device(), diff_method=method)
    def program(t, real):
        qml.exp(qml.X(0) @ qml.Y(1), real + 1j * t)
        return qml.expval(qml.Z(0))

    with jax.enable_x64():
        gradient = jax.jit(jax.grad(program))
        assert gradient(0.4, 0.0) == pytest.approx(-2 * np.sin(0.8), abs=1e-6)


def test_vmap_and_single_precision():
    t, f = torch.tensor(numbers(3, 4)), qml.QNode(program_with("SpecialUnitary"), device())
    expected = torch.stack([f(row)[0] for row in t])
    assert_same(torch.vmap(f)(t)[0], expected)
    single = f(t[0].float())[0]
    assert single.dtype == torch.float32
    assert_same(single, expected[0], 1e-5)


def test_a_wide_constant_matrix_is_part_of_a_compiled_circuit(recwarn):
    @qml.qnode(device())
    def program(x):
        qml.AngleEmbedding(x, range(6))
        qml.QubitUnitary(random_unitary(6), range(6))
        return qml.expval(qml.Z(2))

    assert_same(compile(program, "x")(numbers(3, 6)), program(numbers(3, 6)))
    assert not recwarn
