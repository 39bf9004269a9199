"""Chooses the steps that the outputs depend on, and gives their wires the numbers of a Circuit."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

from .noise import kraus_of
from .reading import Flat
from .steps import Step

_CHANNELS = ("channel", "pauli_error", "readout_error")


class Placed(NamedTuple):
    """Steps on a Circuit's wires, without measurements."""

    n_wires: int
    steps: list[Step]
    wire_of: dict[int, int]  # the Circuit's wire for each wire of the Flat that an output reads


def place(flat: Flat, observed: Collection[int], outcomes: Collection[int], whole: bool) -> Placed:
    """Places a circuit whose outputs read the `observed` qubits in any basis, and the `outcomes`.

    If `whole`, qubit k stays wire k and the global phase is kept. Otherwise the qubits in the
    outputs' light cone are numbered from 0.
    """
    steps, aliases = _light_cone(flat, set(observed), set(outcomes), whole)
    read = {*observed, *(aliases.get(wire, wire) for wire in outcomes)}
    used = read.union(*(step.wires + step.control_wires for step in steps))
    qubits = range(flat.n_qubits) if whole else sorted(w for w in used if w < flat.n_qubits)
    placed = _numbered(steps, qubits, read, mixed=any(step.name in _CHANNELS for step in steps))
    if placed.n_wires > len(qubits):
        # A density matrix on N wires is as large as a state on 2 N. Idle qubits count in neither.
        mixed, n_idle = _numbered(steps, qubits, read, mixed=True), len(set(qubits) - used)
        if 2 * (mixed.n_wires - n_idle) < placed.n_wires - n_idle:
            placed = mixed
    placed.wire_of.update({w: placed.wire_of[aliases[w]] for w in outcomes if w in aliases})
    return placed


def _light_cone(
    flat: Flat, observed: set[int], outcomes: set[int], keeps_phase: bool
) -> tuple[list[Step], dict[int, int]]:
    """The steps that matter, and the qubit that holds each outcome which needs no wire of its own.

    A qubit can hold its outcome if no later step acts on it. That collapses nothing, which is the
    meaning of a final measurement. But if a condition tests the outcome and an output reads the
    qubit in another basis, the outcome must be a copy.
    """
    tested = {wire for step in flat.steps for wire in step.control_wires}
    live, acted_on = observed | outcomes, set[int]()
    kept, aliases = [], {}
    for step in reversed(flat.steps):
        if step.name == "measure" and not step.controls:
            qubit, wire = step.wires
            if qubit not in acted_on and not (wire in tested and qubit in observed):
                if wire in live:
                    aliases[wire] = qubit
                    live.add(qubit)
                    acted_on.add(qubit)
                continue
        # Testing an outcome does not change it, whereas a control on a qubit may entangle that.
        changed = step.wires + tuple(w for w in step.control_wires if w < flat.n_qubits)
        if not live.isdisjoint(changed) or (keeps_phase and not changed and not step.controls):
            live.update(step.wires, step.control_wires)
            acted_on.update(changed)
            if step.name == "readout_error" and step.wires[0] in tested:
                step = Step("channel", step.wires, (kraus_of(step),))  # noqa: PLW2901
            kept.append(step)
    return [_renamed(step, aliases) if aliases else step for step in reversed(kept)], aliases


def _renamed(step: Step, names: dict[int, int]) -> Step:
    wires = tuple([names.get(wire, wire) for wire in step.wires])
    controls = tuple([(names.get(wire, wire), bit) for wire, bit in step.controls])
    return Step(step.name, wires, step.arguments, controls, step.inverse)


def _numbered(steps: list[Step], qubits: Collection[int], read: set[int], mixed: bool) -> Placed:
    """Numbers the qubits from 0, and the further wires as they are first needed.

    In a pure state, a reset exchanges its qubit with a new wire. If the state is `mixed`, a reset
    is a channel, and a wire that is no longer needed is reset to be used again.
    """
    wire_of = {qubit: number for number, qubit in enumerate(qubits)}
    last_use = {w: i for i, step in enumerate(steps) for w in step.wires + step.control_wires}
    counter, free, placed = itertools.count(len(qubits)), list[int](), []
    for index, step in enumerate(steps):
        wires = step.wires + step.control_wires
        for wire in wires:
            if wire not in wire_of and free and step.name != "amplitudes":
                wire_of[wire] = free.pop()
                placed.append(Step("reset", (wire_of[wire],)))
            elif wire not in wire_of:
                wire_of[wire] = next(counter)
        moved = _renamed(step, wire_of)
        if step.name == "reset" and not mixed:
            moved = Step("swap", (*moved.wires, next(counter)))
        placed.append(moved._replace(name="cx") if step.name == "measure" else moved)
        if mixed:
            free += [
                wire_of[w]
                for w in wires
                if last_use[w] == index and w not in read and w not in qubits
            ]
    return Placed(max(1, next(counter)), placed, wire_of)
