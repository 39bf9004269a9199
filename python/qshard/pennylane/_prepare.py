"""Turns a user's tape into one of operations that the library, or else default.qubit, takes."""

from typing import Any

import pennylane as qml
from pennylane.allocation import Allocate
from pennylane.devices import default_qubit, preprocess
from pennylane.operation import Operator
from pennylane.ops import MidMeasure
from pennylane.queuing import AnnotatedQueue
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from . import _operations, _pitfalls, _starts
from ._decompose import NAME, apply, decomposed, refuse_noise
from ._paulis import common_basis, is_tied_to_history
from ._values import is_trained


def alone() -> Any:
    """A context for making operators. PennyLane records them process-wide, so without the lock
    that a queue holds they could land on a tape that another thread is building."""
    return AnnotatedQueue()


def _prepare(tape: QuantumScript, wires: Wires | None) -> tuple[tuple[QuantumScript], Any]:
    for mp in tape.measurements:
        if mp.obs is not None:
            _pitfalls.refuse_coefficients(mp.obs)
    with alone():
        if not wires and any(mp.obs is None and not mp.wires for mp in tape.measurements):
            tape = _with_default_order(tape)
        tape = decomposed(tape, wires)
        if any(isinstance(op, Allocate) for op in tape.operations):
            tape = apply(preprocess.device_resolve_dynamic_wires, tape, wires, allow_resets=False)
        # Deferral comes afterwards, so the wires that it adds need not be the device's.
        tape = apply(preprocess.validate_device_wires, tape, wires, name=NAME)
        collapses = [op for op in tape.operations if isinstance(op, MidMeasure)]
        if collapses and all(op.postselect is None for op in collapses):
            deferred = apply(qml.defer_measurements, tape)
            # Samples that share a history but no basis need a simulator that collapses the state.
            results = deferred.measurements
            if common_basis(mp for mp in results if is_tied_to_history(mp, results)) is not None:
                tape = decomposed(deferred, None)
        tape = apply(
            preprocess.validate_measurements,
            tape,
            analytic_measurements=default_qubit.accepted_analytic_measurement,
            sample_measurements=default_qubit.accepted_sample_measurement,
            name=NAME,
        )
    return (tape,), preprocess.null_postprocessing


prepare = qml.transform(_prepare)


def _with_default_order(tape: QuantumScript) -> QuantumScript:
    """Gives measurements without wires those that default.qubit would, in its order.

    That order follows the gates that it runs, so it is fixed before they are decomposed further.
    """
    # A constant start loses its gates of zero angle, so its wires' order depends on its values.
    constant = {
        id(op) for op in tape.operations[1:] if isinstance(op, qml.StatePrep) and not is_trained(op)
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
    return apply(
        preprocess.validate_device_wires, tape, Wires(sorted(place, key=place.__getitem__))
    )


def _is_whole(op: Operator) -> bool:
    """A template whose decomposition first uses its wires in their order."""
    refuse_noise(op)
    _pitfalls.refuse_operation(_operations.peel(op)[0])
    return not op.has_matrix and bool(op.data) and _operations.take(op) is not None
