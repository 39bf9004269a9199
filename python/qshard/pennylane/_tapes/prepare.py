"""Rewrites a whole tape with PennyLane's transforms, which is slow and is seldom needed.

It is needed where wires are allocated, where a measurement is in another basis than Z, and before
default.qubit runs a tape. It also raises PennyLane's own errors for a tape that no device takes.
"""

from typing import Any

import pennylane as qml
from pennylane.allocation import Allocate
from pennylane.devices import default_qubit, preprocess
from pennylane.measurements import MeasurementProcess
from pennylane.operation import Operator
from pennylane.ops import Conditional, MidMeasure
from pennylane.ops.op_math import Exp, Pow
from pennylane.queuing import AnnotatedQueue
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from .._arrays.values import is_trained, parts_of
from .._operators import amplitudes, steps
from .._operators.decompose import NAME, apply, decomposed, expanded
from .._operators.starts import start_ids
from . import measurements, mid_circuit, precision


def private_queue() -> Any:
    """A context in which new operators cannot join a tape that another thread is building.

    PennyLane records operators process-wide, and a queue holds the lock that keeps threads apart.
    """
    return AnnotatedQueue()


def spans_all_wires(mp: MeasurementProcess) -> bool:
    return mp.obs is None and mp.mv is None and not mp.wires


def prepared(tape: QuantumScript, wires: Wires | None) -> QuantumScript:
    """The tape in operations that the library or default.qubit takes, on the device's `wires`."""
    measurements.validate(tape)
    needs_order = not wires and any(map(spans_all_wires, tape.measurements))
    order = default_order(tape) if needs_order else None
    tape = decomposed(precision.marked(tape), wires)
    if any(isinstance(op, Allocate) for op in tape.operations):
        tape = apply(preprocess.device_resolve_dynamic_wires, tape, wires, allow_resets=False)
    if order is not None:
        wires = order + tape.wires
    tape = apply(preprocess.validate_device_wires, tape, wires, name=NAME)
    if any(isinstance(op, (MidMeasure, Conditional)) for op in tape.operations):
        tape = mid_circuit.simplified(tape)
    return tape


def _preparation(tape: QuantumScript, wires: Wires | None) -> Any:
    with private_queue():
        return (prepared(tape, wires),), preprocess.null_postprocessing


preparation = qml.transform(_preparation)


def _before_conversion(tape: QuantumScript, wires: Wires | None) -> Any:
    """Protects a tape from the conversion to NumPy that PennyLane makes without backpropagation.

    That conversion would lose the tensors' precision, and it fails on some exponentials.
    """
    tape = precision.marked(tape)
    compound = (op for op in tape.operations if type(op) not in steps.GATE_TYPES and op.data)
    if any(isinstance(part, Exp) for op in compound for part in parts_of(op)):
        with private_queue():
            tape = decomposed(tape, wires)
    return (tape,), preprocess.null_postprocessing


before_conversion = qml.transform(_before_conversion)


def default_order(tape: QuantumScript) -> Wires:
    """The wires, in order, that default.qubit gives a measurement that names none.

    The order follows the gates that default.qubit would run, so this decomposes the tape its way.
    """
    # PennyLane drops the gates of angle 0 from a constant preparation, so the order of the wires
    # depends on the amplitudes.
    constant = {
        id(op)
        for op in tape.operations
        if isinstance(op, amplitudes.PREPARATIONS) and not is_trained(op)
    }
    starts = start_ids(tape.operations) - constant
    tape = expanded(
        tape,
        lambda op: id(op) in starts or _is_whole(op) or default_qubit.stopping_condition(op),
        target_gates=default_qubit.ALL_DQ_GATES_PLUS_MCM,
    )
    tape = apply(preprocess.device_resolve_dynamic_wires, tape, None, allow_resets=False)
    place = dict(zip(tape.wires, tape.map_to_standard_wires().wires, strict=True))
    return Wires(sorted(place, key=place.__getitem__))


def _is_whole(op: Operator) -> bool:
    """Whether `default_order` need not decompose the operation, or cannot."""
    base = steps.strip_modifiers(op)[0]
    if op.has_matrix:
        return isinstance(base, Pow)
    return amplitudes.is_trained_preparation(base) or not op.has_decomposition
