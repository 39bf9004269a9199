"""Matrices whose entries are angles, and constant matrices on many wires."""

import json
import pickle

import numpy as np
import pytest

import qshard as qs
from reference import Dense, assert_close

RNG = np.random.default_rng(0)


def random_unitaries(count, n_wires):
    shape = count, 2**n_wires, 2**n_wires
    return np.linalg.qr(RNG.normal(size=shape) + 1j * RNG.normal(size=shape))[0]


def columns(matrices):
    return np.concatenate([matrices.real, matrices.imag], -2).reshape(*matrices.shape[:-2], -1)


def format_of(circuit):
    return json.loads(circuit._description.text())["format"]


def test_each_row_has_its_own_matrix_and_its_own_gradient():
    start = random_unitaries(1, 3)[0, 0]
    c = qs.Circuit(3)
    c.amplitudes(start)
    real, imag = c.inputs(2, 4, 4)
    c.unitary(real, [2, 0], imag=imag, controls={1: 0}, inverse=True)
    c.expval({"Z0": 1, "X2": 0.5, "I": 2})

    def plain(x):
        dense = Dense(3)
        dense.amplitudes(start, range(3))
        dense.unitary((x[:16] + 1j * x[16:]).reshape(4, 4), [2, 0], {1: 0}, inverse=True)
        ket = dense.ket.reshape(2, 2, 2)
        image = ket * np.array([3, 1])[:, None, None] + 0.5 * ket[..., ::-1]
        return np.vdot(ket, image).real

    x = columns(random_unitaries(3, 2))
    simulator = qs.Simulator(pickle.loads(pickle.dumps(c)))
    assert_close(simulator.run(x)[:, 0], [plain(row) for row in x])
    # The result is quadratic in the entries, so a central difference is exact.
    expected = [[(plain(row + step) - plain(row - step)) / 2 for step in np.eye(32)] for row in x]
    assert_close(simulator.vjp(x, None, np.ones((3, 1)))[1], expected)

    x[1, 5] += 0.01
    with pytest.raises(ValueError, match=r"row 1: the 2-wire matrix .* is not unitary"):
        simulator.run(x)


def test_angles_mix_with_complex_numbers():
    c = qs.Circuit(2)
    (t,) = c.weights(1)
    cos, sin = qs.cos(t), qs.sin(t)
    c.h(0)
    c.unitary([[cos, -sin, 0, 0], [sin, cos, 0, 0], [0, 0, 1j, 0], [0, 0, 0, 1]], [0, 1])
    c.state()
    assert_close(qs.Simulator(c).run(None, [0.4]) * 2**0.5, [np.cos(0.4), np.sin(0.4), 1j, 0])
    assert "unitary" in c.draw()
    assert format_of(c) == 2
    with pytest.raises(ValueError, match="cannot express a unitary whose entries depend on"):
        c.to_qasm()


@pytest.mark.parametrize(("n_wires", "stored_format"), [(4, 1), (7, 2)])
@pytest.mark.parametrize("split", [False, True])
def test_a_constant_matrix(n_wires, stored_format, split):
    (matrix,) = random_unitaries(1, n_wires)
    c = qs.Circuit(n_wires)
    c.x(n_wires - 1)
    if split:
        c.unitary(matrix.real, range(n_wires), imag=matrix.imag)
    else:
        c.unitary(matrix, range(n_wires))
    c.state()
    assert_close(qs.Simulator(c).run(None), matrix[:, 1])
    assert format_of(c) == (2 if split else stored_format)
    if n_wires > 4:
        with pytest.raises(ValueError, match="a unitary on 7 wires cannot be written as OpenQASM"):
            c.to_qasm()


def test_a_small_matrix_that_is_nearly_unitary_runs_as_a_unitary():
    matrix = random_unitaries(1, 3)[0].astype(np.complex64)
    c = qs.Circuit(3)
    for _ in range(20):
        c.unitary(matrix, range(3))
        c.unitary(matrix, range(3), inverse=True)
    c.state()
    assert_close(qs.Simulator(c).run(None), np.eye(8)[0], 1e-13)


def test_too_many_wires_are_refused_before_the_matrix_is_read():
    with pytest.raises(ValueError, match="at most 10 wires"):
        qs.Circuit(11).unitary(None, range(11))
