"""Channels, mixed starts and density matrices on a Circuit. tests/results tests the engine."""

import itertools
import pickle

import jax
import numpy as np
import pytest
import torch

import qshard as qs
from reference import PAULI, Dense, assert_close, build, check_model, rotation

ONE, X, Y, Z = (PAULI[letter] for letter in "IXYZ")
UNITS = np.eye(4).reshape(4, 2, 2)  # |0><0|, |0><1|, |1><0| and |1><1|


def mixture(errors):
    """The Kraus matrices that apply each matrix with its probability, or else do nothing."""
    rest = 1 - sum(p for p, _ in errors)
    return [p**0.5 * matrix for p, matrix in [(rest, np.eye(len(errors[0][1]))), *errors]]


def damping(gamma):
    return [np.diag([1, (1 - gamma) ** 0.5]), gamma**0.5 * UNITS[1]]


def warm_damping(gamma, p):
    return [
        *((1 - p) ** 0.5 * k for k in damping(gamma)),
        *(p**0.5 * X @ k @ X for k in damping(gamma)),
    ]


def relaxation(p, t1, t2, time):
    flips = mixture([((1 - np.exp(time / (2 * t1) - time / t2)) / 2, Z)])
    return [flip @ k for flip in flips for k in warm_damping(1 - np.exp(-time / t1), p)]


def depolarizing_of_two(p):
    strings = [np.kron(a, b) for a, b in itertools.product((ONE, X, Y, Z), repeat=2)]
    return mixture([(p / 15, string) for string in strings[1:]])


def reset_error(p0, p1):
    shares = np.array([p0, p0, p1, p1])[:, None, None]
    return [(1 - p0 - p1) ** 0.5 * ONE, *(shares**0.5 * UNITS)]


# For strengths a and b from 0.2 to 0.8: how a Circuit gets a channel, its matrices, and its wires.
CHANNELS = {
    "depolarizing": (
        lambda c, a, b: c.depolarizing(a * b, 1),
        lambda a, b: mixture([(a * b / 3, pauli) for pauli in (X, Y, Z)]),
        [1],
    ),
    "depolarizing of two": (
        lambda c, a, b: c.depolarizing(b, 2, 0),
        lambda a, b: depolarizing_of_two(b),
        [2, 0],
    ),
    "bit flip": (lambda c, a, b: c.bit_flip(a, 0), lambda a, b: mixture([(a, X)]), [0]),
    "phase flip": (lambda c, a, b: c.phase_flip(b, 2), lambda a, b: mixture([(b, Z)]), [2]),
    "amplitude damping": (lambda c, a, b: c.amplitude_damping(b, 1), lambda a, b: damping(b), [1]),
    "phase damping": (
        lambda c, a, b: c.phase_damping(a, 1),
        lambda a, b: [np.diag([1, (1 - a) ** 0.5]), a**0.5 * UNITS[3]],
        [1],
    ),
    "generalized damping": (
        lambda c, a, b: c.generalized_amplitude_damping(a, b, 0),
        warm_damping,
        [0],
    ),
    "thermal relaxation": (
        lambda c, a, b: c.thermal_relaxation(a, 1 + b, 1.5, a + b, 2),
        lambda a, b: relaxation(a, 1 + b, 1.5, a + b),
        [2],
    ),
    "reset": (lambda c, a, b: c.reset(1), lambda a, b: UNITS[:2], [1]),
    "reset error": (
        lambda c, a, b: c.reset_error(a / 2, b / 3, 0),
        lambda a, b: reset_error(a / 2, b / 3),
        [0],
    ),
    "pauli error": (
        lambda c, a, b: c.pauli_error({"X0 Z2": a / 2, "Y0": b / 3}),
        lambda a, b: mixture([(a / 2, np.kron(X, Z)), (b / 3, np.kron(Y, ONE))]),
        [0, 2],
    ),
    "constant matrices": (
        lambda c, a, b: c.channel(mixture([(0.3, rotation("XY", 1))]), [2, 1]),
        lambda a, b: mixture([(0.3, rotation("XY", 1))]),
        [2, 1],
    ),
    "matrices of angles": (
        lambda c, a, b: c.channel(
            [[[1, 0], [0, np.cos(a * b)]], [[0, 0], [0, 0]]],
            [1],
            imag=[[[0, 0], [0, 0]], [[0, np.sin(a * b)], [0, 0]]],
        ),
        lambda a, b: damping(np.sin(a * b) ** 2),
        [1],
    ),
}


def entangle(c, angle):
    for wire in range(3):
        c.u3(angle + wire, 0.4, 0.9 * wire, wire)
        c.cx(wire, (wire + 1) % 3)


def noisy_model(name, outputs):
    add, matrices, wires = CHANNELS[name]

    def model(c, x, w):
        entangle(c, x[1])
        if isinstance(c, Dense):
            c.channel(matrices(x[0], w[0]), wires)
        else:
            add(c, x[0], w[0])
        entangle(c, w[1])
        outputs(c)

    return model


def real_outputs(c):
    c.expval({"X0 Y1": 1, "Z2": 0.5})
    c.probs([2, 0])


@pytest.mark.parametrize("name", CHANNELS)
def test_a_channel_has_the_values_and_gradients_of_its_kraus_matrices(name):
    check_model(noisy_model(name, real_outputs), 3, 2, 2)


def test_a_density_matrix_is_a_complex_output():
    check_model(noisy_model("generalized damping", lambda c: c.density_matrix([2, 0])), 3, 2, 2)


def test_a_start_from_a_density_matrix():
    c = qs.Circuit(2)
    p, coherence = c.inputs(2)
    c.mixed_state([[1 - p, 0.1], [0.1, p]], [1], imag=[[0, -coherence], [coherence, 0]])
    c.mixed_state([[0.75, 0.25j], [-0.25j, 0.25]], [0])
    for observable in "X1", "Y1", "Z1", "Y0":
        c.expval(observable)
    y, dx, _ = qs.Simulator(c).vjp([0.3, 0.2], None, [1, 1, 1, 1])
    assert_close(y, [0.2, 0.4, 0.4, -0.5])
    assert_close(dx, [-2, 2])


def test_a_readout_error_changes_outcomes_and_no_state():
    c = qs.Circuit(1)
    c.readout_error(0.1, 0.3, 0)
    c.x(0)
    bits = qs.Simulator(c).sample(shots=4000, seed=1)
    assert_close(bits.mean(), 0.7, 0.04)
    probabilities, density = c, pickle.loads(pickle.dumps(c))
    probabilities.probs()
    density.density_matrix()
    assert_close(qs.Simulator(probabilities).run(), [0.3, 0.7])
    assert_close(qs.Simulator(density).run(), [0, 0, 0, 1])


@pytest.mark.parametrize("outputs", [real_outputs, lambda c: c.density_matrix([1])])
def test_pytorch_and_jax_take_a_noisy_circuit(outputs):
    c = build(noisy_model("generalized damping", outputs), 3, 2, 2)
    x, w = np.random.default_rng(0).uniform(0.2, 0.8, (2, 5, 2))
    sim, w = qs.Simulator(c), w[0]
    y = sim.run(x, w)
    _, *expected = sim.vjp(x, w, 2 * y)

    tensors = [torch.tensor(a, requires_grad=True) for a in (x, w)]
    loss = qs.torch.function(c)(*tensors).abs().square().sum()
    f = qs.jax.function(c)
    with jax.enable_x64():
        in_jax = jax.jit(jax.grad(lambda *a: (abs(f(*a)) ** 2).sum(), (0, 1)))(x, w)
    for found in torch.autograd.grad(loss, tensors), in_jax:
        for gradient, wanted in zip(found, expected, strict=True):
            assert_close(np.asarray(gradient), wanted)


def test_a_strength_out_of_range_names_the_channel_and_the_row():
    c = qs.Circuit(1)
    c.amplitude_damping(c.inputs(1)[0], 0)
    c.expval("Z0")
    with pytest.raises(ValueError, match=r"(?s)(?=.*amplitude_damping)(?=.*row 2)"):
        qs.Simulator(c).run([[0], [1], [1.01]])


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda c: c.bit_flip(1.5, 0), "bit_flip.*from 0 to 1"),
        (lambda c: c.bit_flip("a", 0), "bit_flip: p is 'a'"),
        (lambda c: c.reset(2), "reset: wire is 2"),
        (lambda c: c.depolarizing(0.1), "depolarizing"),
        (lambda c: c.depolarizing(0.1, 1, 1), "depolarizing"),
        (lambda c: c.thermal_relaxation(0, 1, 3, 1, 0), "thermal_relaxation.*twice t1"),
        (lambda c: c.pauli_error("X0"), "a dict"),
        (lambda c: c.pauli_error({"X0": 0.6, "Z1": 0.6}), "pauli_error.*add up to 1.2"),
        (lambda c: c.channel([0.9 * X], [0]), "do not keep the trace"),
        (lambda c: c.channel(X, [0]), r"a list of matrices of shape \(2, 2\)"),
        (lambda c: c.channel([X], [0], imag=[0 * X, 0 * X]), "imag has 8 items"),
        (lambda c: c.mixed_state(ONE, [0]), "the trace is 2"),
    ],
)
def test_a_refused_channel_leaves_the_circuit_as_it_was(add, message):
    c = qs.Circuit(2)
    before = c.__getstate__()
    with pytest.raises(ValueError, match=message):
        add(c)
    assert c.__getstate__() == before
    c.state()


def test_a_noisy_circuit_has_no_state_and_so_no_gram_matrix():
    c = qs.Circuit(1)
    c.bit_flip(c.inputs(1)[0], 0)
    with pytest.raises(ValueError, match="density matrix"):
        c.state()
    c.density_matrix()
    with pytest.raises(ValueError, match="density matrix"):
        qs.Simulator(c).gram([[0.1], [0.2]])


def test_a_gram_matrix_is_of_the_states_whatever_the_output():
    c = qs.Circuit(2)
    c.ry(c.inputs(1)[0], 0)
    c.density_matrix([1])
    assert_close(qs.Simulator(c).gram([[0.0]], [[0.6]]), [[np.cos(0.3) ** 2]])


# Every kind of noisy step. Circuits that were saved like this must always load.
STORED = (
    '{"format":2,"wires":2,"steps":[["weights",1],["mixed_state",[0.75,0.0,0.0,0.25],[],[1]],'
    '["channel","bit_flip",[0],[0]],["channel","reset",[],[0]],["pauli_error",["X0 Z1"],[0]],'
    '["kraus",[0.0,0.0,1.0,0.0,1.0,0.0,0.0,0.0],1,[1]],["operate","/",[0,0]],'
    '["kraus_angles",[1,0.0,0.0,-1.0],[],1,[0]],["density_matrix",[1,0]]]}'
)


def every_kind_of_step():
    c = qs.Circuit(2)
    (p,) = c.weights(1)
    c.mixed_state(np.diag([0.75, 0.25]), [1])
    c.bit_flip(p, 0)
    c.reset(0)
    c.pauli_error({"X0 Z1": p})
    c.channel([X], [1])
    c.channel([[[p / p, 0], [0, -1]]], [0])
    c.density_matrix([1, 0])
    return c


def test_noise_is_stored_in_the_second_format():
    assert every_kind_of_step().__getstate__() == STORED
    loaded = qs.Circuit.__new__(qs.Circuit)
    loaded.__setstate__(STORED)
    expected = np.diag(np.kron([0.25, 0.75], [0.9, 0.1]))
    assert_close(qs.Simulator(loaded).run(None, [0.1]), expected.ravel())


def test_noise_is_drawn():
    assert every_kind_of_step().draw().splitlines() == [
        "0: ──bit_flip(w[0])──reset──pauli_error(X0 Z1: w[0])──channel─",
        "                                       │",
        "1: ───mixed_state───────────pauli_error(X0 Z1: w[0])──channel─",
        "outputs: density_matrix(1, 0)",
    ]


def test_openqasm_has_resets_and_no_other_channel():
    c = qs.Circuit(2)
    c.h(0)
    c.cx(0, 1)
    c.reset(0)
    read = qs.Circuit.from_qasm(c.to_qasm())
    read.probs([0, 1])
    assert_close(qs.Simulator(read).run(), [0.5, 0.5, 0, 0])
    c.phase_damping(0.1, 1)
    with pytest.raises(ValueError, match="phase_damping"):
        c.to_qasm()
