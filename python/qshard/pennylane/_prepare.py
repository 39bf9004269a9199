"""Preprocesses a user's tape into operations that the library, or else default.qubit, takes."""

from typing import Any

import pennylane as qml
from pennylane.allocation import Allocate
from pennylane.devices import default_qubit, preprocess
from pennylane.operation import Operator
from pennylane.ops import Conditional, MidMeasure
from pennylane.ops.op_math import Pow
from pennylane.queuing import AnnotatedQueue
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from . import _amplitudes, _mid_circuit, _operations, _pitfalls, _precision, _starts
from ._decompose import NAME, apply, decomposed, refuse_noise
from ._paulis import common_basis, shares_shots_with_outcome
from ._values import is_trained


def private_queue() -> Any:
    """A context in which new operators cannot join a tape that another thread is building.

    PennyLane records operators process-wide, and a queue holds the lock that keeps threads apart.
    """
    return AnnotatedQueue()


def _prepare(tape: QuantumScript, wires: Wires | None) -> tuple[tuple[QuantumScript], Any]:
    for mp in tape.measurements:
        if mp.obs is not None:
            _pitfalls.refuse_coefficients(mp.obs)
    with private_queue():
        needs_order = not wires and any(mp.obs is None and not mp.wires for mp in tape.measurements)
        order = _default_order(tape) if needs_order else None
        tape = decomposed(_precision.marked(tape), wires)
        if any(isinstance(op, Allocate) for op in tape.operations):
            tape = apply(preprocess.device_resolve_dynamic_wires, tape, wires, allow_resets=False)
        if order is not None:
            wires = order + tape.wires
        # Deferral comes afterwards, so the wires that it adds need not be the device's.
        tape = apply(preprocess.validate_device_wires, tape, wires, name=NAME)
        if any(isinstance(op, (MidMeasure, Conditional)) for op in tape.operations):
            tape = _deferred_if_possible(_mid_circuit.simplified(tape))
        tape = apply(
            preprocess.validate_measurements,
            tape,
            analytic_measurements=default_qubit.accepted_analytic_measurement,
            sample_measurements=default_qubit.accepted_sample_measurement,
            name=NAME,
        )
    return (tape,), preprocess.null_postprocessing


prepare = qml.transform(_prepare)


def _deferred_if_possible(tape: QuantumScript) -> QuantumScript:
    """Defers the mid-circuit measurements, unless the tape needs a state that collapses.

    Postselection needs one. So do samples that must share their shots but have no common basis.
    """
    if any(isinstance(op, MidMeasure) and op.postselect is not None for op in tape.operations):
        return tape
    (deferred,), _ = _mid_circuit.defer(tape)
    results = deferred.measurements
    if common_basis(mp for mp in results if shares_shots_with_outcome(mp, results)) is None:
        return tape
    return decomposed(deferred, None)


def _default_order(tape: QuantumScript) -> Wires:
    """The wires, in order, that default.qubit gives a measurement that names none.

    The order follows the gates that default.qubit would run, so this decomposes the tape its way.
    """
    # PennyLane drops the gates of angle 0 from a constant preparation, so the order of the wires
    # depends on the amplitudes.
    constant = {
        id(op)
        for op in tape.operations
        if isinstance(op, _amplitudes.PREPARATIONS) and not is_trained(op)
    }
    starts = _starts.identities(tape.operations) - constant
    tape = apply(
        preprocess.decompose,
        tape,
        stopping_condition=lambda op: (
            id(op) in starts or _is_whole(op) or default_qubit.stopping_condition(op)
        ),
        target_gates=default_qubit.ALL_DQ_GATES_PLUS_MCM,
        name=NAME,
    )
    tape = apply(preprocess.device_resolve_dynamic_wires, tape, None, allow_resets=False)
    place = dict(zip(tape.wires, tape.map_to_standard_wires().wires, strict=True))
    return Wires(sorted(place, key=place.__getitem__))


def _is_whole(op: Operator) -> bool:
    """Whether `_default_order` need not decompose the operation, or cannot."""
    refuse_noise(op)
    base = _operations.strip_modifiers(op)[0]
    if op.has_matrix:
        return isinstance(base, Pow)
    if _amplitudes.is_trained_preparation(base) or not op.has_decomposition:
        return True
    # The templates that the library takes whole first use their wires in the given order.
    return bool(op.data) and _operations.take(op) is not None
