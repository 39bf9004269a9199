"""Draws classical shadows from a state: in each shot, every wire is measured in a random basis.

The wires are measured one after another. Shots that agree in their bases and outcomes so far share
one branch of the state, so after k of n wires there are at most 6^k branches of 2^(n - k) entries.
A density matrix is first purified, which doubles its wires.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.measurements import ClassicalShadowMP, MeasurementProcess, ShadowExpvalMP
from pennylane.operation import Operator
from pennylane.shadows import median_of_means

from .._operators.paulis import sentence_of
from .._operators.steps import Labels
from .._running.jobs import Execution
from .._tapes.structure import Output
from .._tapes.translation import Translation
from .observables import Ket

KINDS = ClassicalShadowMP, ShadowExpvalMP

# Row b of matrix r is the bra of outcome b in basis r, where PennyLane's bases are X, Y and Z.
_BRAS = np.array([[[1, 1], [1, -1]], [[1, -1j], [1, 1j]], np.sqrt(2) * np.eye(2)]) / np.sqrt(2)


def plan_shadows(tape: Translation, execution: Execution) -> Callable[[], list[tuple[Any, ...]]]:
    """Like `plan_with_shots`, for a tape whose measurements are all of KINDS."""
    states: list[Any] = []
    read = tuple(dict.fromkeys(wire for mp in tape.measurements for wire in mp.wires))
    structure = tape.structure(
        (Output("density_matrix", read) if tape.is_mixed else Output("state"),)
    )
    job = execution.sampling_job(structure, tape.values, tape.asks_for_single, 0, states.append)
    execution.submit([job])

    def result(mp: MeasurementProcess, shots: int) -> Any:
        state, wires = _purified(states[0], read) if tape.is_mixed else (states[0], tape.wires)
        matrices = Ket(state, wires, job.framework).as_matrix(mp.wires)
        draw = functools.partial(_result, mp, shots, tape.readout_prob, execution.rng)
        return qml.math.stack(list(map(draw, matrices))) if job.rows else draw(matrices)

    return lambda: [tuple(result(mp, shots) for mp in tape.measurements) for shots in tape.shots]


def _purified(entries: Any, wires: Labels) -> tuple[Any, Labels]:
    """The amplitudes and wires of a pure state, in which these wires have this density matrix."""
    size = 2 ** len(wires)
    values, vectors = np.linalg.eigh(entries.reshape(*entries.shape[:-1], size, size))
    amplitudes = vectors * np.sqrt(values.clip(0))[..., None, :]
    return amplitudes.reshape(entries.shape), (*wires, *(object() for _ in wires))


def _result(mp: Any, shots: int, readout_prob: float, rng: np.random.Generator, matrix: Any) -> Any:
    # This is PennyLane's very draw, so that a measurement's seed gives the same bases.
    bases = np.random.RandomState(mp.seed).randint(0, 3, size=(shots, len(mp.wires)))
    bits = _outcomes(matrix.ravel(), bases.T, rng).T
    if readout_prob:
        bits ^= rng.random(bits.shape) < readout_prob
    shadow = np.array([bits, bases], np.int8)
    if type(mp) is ClassicalShadowMP:
        return shadow
    observables = mp.H if isinstance(mp.H, list | tuple) else [mp.H]
    return np.squeeze([_estimate(op, mp, *shadow.transpose(0, 2, 1)) for op in observables])


def _estimate(op: Operator, mp: Any, bits: Any, bases: Any) -> Any:
    """Estimates each Pauli word by the median of its means in `mp.k` batches of the shots.

    A shot gives 3 times the sign of the outcome for each of the word's wires, or 0 if it measured
    one of them in another basis.
    """
    if (sentence := sentence_of(op)) is None:
        raise ValueError(f"a classical shadow estimates sums of Pauli words, and {op} is not one")
    total = 0.0
    for word, factor in sentence.items():
        values = np.ones(bits.shape[1])
        for wire, letter in word.items():
            place = mp.wires.index(wire)
            values *= (bases[place] == "XYZ".index(letter)) * (3 - 6 * bits[place])
        total += factor * (median_of_means(values, mp.k) if mp.k > 1 else values.mean())
    return total


def _outcomes(state: Any, bases: Any, rng: np.random.Generator) -> Any:
    """The bits [wire, shot] for bases [wire, shot]. The first wire is a state's highest bit."""
    branches, branch_of_shot, bits = state[None], np.zeros(len(bases[0]), np.intp), []
    for basis in bases:
        wanted = 3 * branch_of_shot + basis
        occurs = np.bincount(wanted) > 0
        cases, case_of_shot = np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[wanted]
        halves = _BRAS[cases % 3] @ branches[cases // 3].reshape(len(cases), 2, -1)
        zero, one = np.vecdot(halves, halves).real[case_of_shot].T
        bits.append(rng.random(len(basis)) * (zero + one) >= zero)
        branches, branch_of_shot = halves.reshape(2 * len(cases), -1), 2 * case_of_shot + bits[-1]
    return np.array(bits)
