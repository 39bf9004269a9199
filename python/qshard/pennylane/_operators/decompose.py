"""Decomposes operations until the library takes them, or until only default.qubit can."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.allocation import Allocate, Deallocate
from pennylane.devices import preprocess
from pennylane.exceptions import DecompositionUndefinedError, DeviceError
from pennylane.operation import Channel, Operator
from pennylane.ops import Conditional, MidMeasure
from pennylane.ops.op_math import CompositeOp, Evolution, Exp, Pow, SymbolicOp
from pennylane.tape import QuantumScript
from pennylane.wires import Wires

from ..._native import MAX_UNITARY_WIRES
from .._arrays.refusals import UnpreparedError, UnsupportedError
from .._arrays.values import is_constant
from . import amplitudes, excitations, matrices, noise, pitfalls, powers, steps, templates
from .paulis import all_commute, hermitian_sentence_of, sentence_of
from .starts import start_ids
from .steps import Taken

NAME = "qshard"  # in errors, which both devices share


def decomposed(tape: QuantumScript, wires: Wires | None) -> QuantumScript:
    """Decomposes a tape's operations.

    `wires` are the device's wires. A decomposition may borrow those that the tape does not use.
    """
    starts = start_ids(tape.operations)
    n_spare = None if wires is None else len(set(wires) - set(tape.wires))
    return expanded(
        tape, lambda op: id(op) in starts or is_final(op), lambda op: decompose_once(op, n_spare)
    )


def taken_or_parts(op: Operator) -> Taken | Sequence[Operator]:
    """Translates an operation that the library takes, and decomposes any other by one level."""
    if taken := matrices.take_evolution(op):
        return taken
    if not _must_decompose(op):
        if taken := steps.take(op) or matrices.take_diagonal(op):
            return taken
        if _runs_whole(op):
            if taken := _take_channel(op) or matrices.take(op):
                return taken
            raise UnsupportedError(f"the operation {op.name} on wires {op.wires.tolist()}")
    if not (qml.decomposition.enabled_graph() and _needs_graph(op)):
        with contextlib.suppress(DecompositionUndefinedError):
            return decompose_once(op, 0)
    raise UnpreparedError  # only the whole tape tells which wires are spare, or names the error


def _take_channel(op: Operator) -> Taken | None:
    base = steps.strip_modifiers(op)[0]
    if base is not op and noise.is_noise(base):
        raise DeviceError(f"{op.name} is not supported by {NAME}, as {base.name} is not unitary")
    return noise.take_channel(op) if isinstance(op, Channel) else None


def _needs_graph(op: Operator) -> bool:
    return not (_must_decompose(op) or steps.strip_modifiers(op)[0].has_decomposition)


def _must_decompose(op: Operator) -> bool:
    base = steps.strip_modifiers(op)[0]
    is_compound = isinstance(base, (Pow, Conditional)) or type(base) in excitations.PHASED
    return is_compound or bool(_commuting_terms(base))


def for_default_qubit(tape: QuantumScript) -> QuantumScript:
    """Rewrites the operations that the library takes whole, but default.qubit would get wrong.

    This waits until execution, because only then is it known whether Autograd traces a parameter.
    """

    def mend(op: Operator) -> Sequence[Operator]:
        base, controls, inverse = steps.strip_modifiers(op)
        if amplitudes.is_trained_preparation(base):
            return decompose_once(op, 0)
        return steps.with_modifiers(controls, inverse, [pitfalls.with_dense_exponent(base)])

    def is_right(op: Operator) -> bool:
        return not (pitfalls.has_wrong_matrix(op) or amplitudes.is_trained_preparation(op))

    return expanded(tape, is_right, mend)


def expanded(
    tape: QuantumScript, is_done: Callable[[Operator], bool], decomposer: Any = None, **options: Any
) -> QuantumScript:
    """Decomposes a tape's operations until each `is_done`, by default with PennyLane's rules."""
    return apply(preprocess.decompose, tape, is_done, decomposer=decomposer, name=NAME, **options)


def apply(transform: Any, tape: QuantumScript, *args: Any, **kwargs: Any) -> QuantumScript:
    """Applies a transform that gives one tape and needs no postprocessing."""
    (result,), _ = transform(tape, *args, **kwargs)
    return result


def is_final(op: Operator) -> bool:
    """Whether decomposition stops here: the library or default.qubit runs the operation whole."""
    if isinstance(op, Conditional):
        return is_final(op.base)
    return not _must_decompose(op) and (bool(steps.take(op)) or _runs_whole(op))


def _runs_whole(op: Operator) -> bool:
    """Whether an operation that is no gate runs as a matrix or a channel, or on default.qubit."""
    if isinstance(op, (MidMeasure, Allocate, Deallocate)):
        return True
    base = steps.strip_modifiers(op)[0]
    if noise.is_noise(base):
        return True
    if templates.is_mended(base):
        return False
    if isinstance(base, Exp) or not base.has_decomposition:
        templates.refuse_within_matrix(base)
    if pitfalls.holds_condition(base) and (isinstance(base, Exp) or not base.has_decomposition):
        raise DeviceError(f"a condition within {base.name} is not supported by {NAME}")
    if isinstance(base, Exp):
        return not steps.is_imaginary_exponential(base)
    if isinstance(base, steps.MATRICES):
        return not _is_better_as_gates(base)
    return not base.has_decomposition and (op.has_matrix or op.has_sparse_matrix)


def _is_better_as_gates(op: Operator) -> bool:
    """Whether a matrix is too wide or too sparse for a dense op, and PennyLane may decompose it.

    PennyLane's angles have singular gradients, and they assume that the matrix is unitary.
    """
    is_diagonal = isinstance(op, qml.DiagonalQubitUnitary)
    if len(op.wires) <= (steps.FEW_WIRES if is_diagonal else MAX_UNITARY_WIRES):
        return False
    if not (is_constant(op.data[0]) and op.has_matrix and op.has_decomposition) or op.batch_size:
        return False
    entries = np.asarray(math.to_numpy(op.data[0]))
    if is_diagonal:
        return steps.is_unitary(entries[..., None, None])
    return not isinstance(op, qml.QubitUnitary) or steps.is_unitary(entries)


def decompose_once(op: Operator, n_spare: int | None) -> Sequence[Operator]:
    """Decomposes an operation by one level, borrowing up to `n_spare` wires.

    The library takes controls on any gate, so the operation's controls pass to each of its parts.
    """
    if conditional := powers.with_condition_outside(op):
        return [conditional]
    base, controls, inverse = steps.strip_modifiers(op)
    parts = _parts(base, n_spare)
    # The parts of any other operation come from PennyLane's rules, so each Exp is unitary.
    if not isinstance(base, (CompositeOp, SymbolicOp)):
        parts = [steps.as_evolution(part) if type(part) is Exp else part for part in parts]
    # A borrowed wire is allocated and released whatever the values of the controls.
    taken = [part for part in parts if isinstance(part, Allocate)]
    returned = [part for part in parts if isinstance(part, Deallocate)]
    if base is op or not taken:
        return steps.with_modifiers(controls, inverse, parts)
    gates = [part for part in parts if not isinstance(part, (Allocate, Deallocate))]
    return [*taken, *steps.with_modifiers(controls, inverse, gates), *returned]


def _parts(op: Operator, n_spare: int | None) -> list[Operator]:
    """Decomposes an operation without controls, and keeps its global phase for a control to see."""
    if isinstance(op, Pow):
        return powers.decomposition(op, _gates_of)
    if parts := excitations.decompose_phased_excitation(op):
        return parts
    if type(op) is Exp:
        return [steps.as_evolution(op)]
    if terms := _commuting_terms(op):
        return [Evolution(word.operation(op.wires), k * op.param) for word, k in terms.items()]
    if amplitudes.is_trained_preparation(op):
        return amplitudes.decomposition(op)
    if templates.is_mended(op):
        return templates.decomposition(op)
    if isinstance(op, qml.ApproxTimeEvolution):
        return _trotter_steps(op)
    if type(op) is qml.SelectPauliRot:
        return _multiplexed(op)
    if isinstance(op, qml.ControlledSequence):
        return list(op.compute_decomposition(base=op.base, control_wires=op.control, lazy=True))
    if op.has_decomposition or not qml.decomposition.enabled_graph():
        return list(op.decomposition())
    # PennyLane's graph of decompositions has the same faults in powers and controls as its other
    # rules, so it is the last resort.
    options = {"num_work_wires": n_spare, "target_gates": steps.TARGET_GATES}
    return _operations_of(op, lambda part: part is not op, **options)


def _gates_of(op: Operator) -> list[Operator]:
    """Decomposes an operation all the way, without borrowing wires."""
    return _operations_of(op, is_final, decomposer=lambda part: decompose_once(part, 0))


def _operations_of(
    op: Operator, is_done: Callable[[Operator], bool], **options: Any
) -> list[Operator]:
    tape = expanded(QuantumScript([op]), is_done, skip_initial_state_prep=False, **options)
    return list(tape.operations)


def _trotter_steps(op: Operator) -> list[Operator]:
    """Decomposes an ApproxTimeEvolution, and adds the identity term that PennyLane leaves out."""
    given, time = op.hyperparameters, op.data[-1]
    terms = sentence_of(given["hamiltonian"]) or given["hamiltonian"].pauli_rep
    phases = [qml.GlobalPhase(time * factor) for word, factor in terms.items() if not word]
    return [*op.decomposition(), *phases]


def _multiplexed(op: Operator) -> list[Operator]:
    """A controlled rotation for each angle. Each touches only its own part of the state."""
    given = op.hyperparameters
    rotation, controls = getattr(qml, f"R{given['rot_axis']}"), given["control_wires"]
    return [
        steps.when_wires_are(controls, k, rotation(op.data[0][..., k], given["target_wire"]))
        for k in range(2 ** len(controls))
    ]


def _commuting_terms(op: Operator) -> Any:
    """The Pauli terms of an evolution's generator if it has several that commute, or None."""
    terms = hermitian_sentence_of(op.base) if type(op) is Evolution else None
    return terms if terms and len(terms) > 1 and all_commute(terms) else None
