"""Fermionic excitations, against the exponentials of creation and annihilation operators."""

import functools
import itertools

import numpy as np
import pytest

import qshard as qs
from reference import PAULI, Dense, assert_close

N_WIRES = 6
START = np.random.default_rng(0).normal(size=(2**N_WIRES, 2)) @ [1, 1j]


@functools.cache
def annihilator(wire):
    factors = [PAULI["Z"]] * wire + [[[0, 1], [0, 0]]] + [PAULI["I"]] * (N_WIRES - 1 - wire)
    return functools.reduce(np.kron, factors)


def exponential(angle, wires):
    """exp(angle (T - T†) / 2), where T is a†(p) a(r) or a†(p) a†(q) a(r) a(s)."""
    half = len(wires) // 2
    operators = [annihilator(w) if i < half else annihilator(w).T for i, w in enumerate(wires)]
    transfer = functools.reduce(np.matmul, reversed(operators))
    values, vectors = np.linalg.eigh(1j * (transfer - transfer.T))
    return vectors * np.exp(-0.5j * angle * values) @ vectors.conj().T


def state_after(wires, **how):
    c = qs.Circuit(N_WIRES)
    c.amplitudes(START)
    gate = c.single_excitation if len(wires) == 2 else c.double_excitation
    gate(c.weights(1)[0], *wires, fermionic=True, **how)
    c.state()
    return qs.Simulator(c, "cpu").run(None, [0.8])


def test_every_order_of_wires_is_the_fermionic_operator_or_is_refused():
    start = START / np.linalg.norm(START)
    for n_targets in 2, 4:
        for wires in itertools.permutations(range(N_WIRES), n_targets):
            if n_targets == 2 or (wires[0] < wires[1] and wires[2] < wires[3]):
                assert_close(state_after(wires), exponential(0.8, wires) @ start)
            else:
                with pytest.raises(ValueError, match="first < second and third < fourth"):
                    state_after(wires)


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize("controls", [{1: 0}, {1: 1}, {1: 1, 4: 1}, {4: 0, 1: 1}], ids=str)
@pytest.mark.parametrize("wires", [(3, 0), (0, 2, 3, 5)], ids=str)
def test_a_control_may_be_in_the_z_string(wires, controls, inverse):
    plain = Dense(N_WIRES)
    plain.amplitudes(START, range(N_WIRES))
    expected = plain.ket.copy()
    plain.unitary(exponential(0.8, wires), range(N_WIRES), inverse=inverse)
    where = tuple(controls.get(wire, slice(None)) for wire in range(N_WIRES))
    expected[where] = plain.ket[where]
    assert_close(state_after(wires, controls=controls, inverse=inverse), expected.ravel())


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        ((1, 0, 2), {"fermionic": "yes"}, "fermionic is 'yes'; it must be True or False"),
        ((1, 0, 50), {"fermionic": True}, "second is 50; it must be an integer from 0 to 49"),
        ((1, 0.0, 2), {"fermionic": True}, "first is 0.0"),
        (("t", 0, 2), {"fermionic": True}, "angle is 't'"),
        ((1, 2, 2), {"fermionic": True}, "wire 2 is used twice"),
        ((1, 0, 2), {"fermionic": True, "controls": [2]}, "wire 2 is used twice"),
        ((1, 0, 40), {"fermionic": True}, "33 wires in use"),
    ],
)
def test_bad_arguments_are_named_and_change_nothing(arguments, options, words):
    c = qs.Circuit(50)
    before = c.__getstate__()
    with pytest.raises(ValueError, match=words):
        c.single_excitation(*arguments, **options)
    assert c.__getstate__() == before
