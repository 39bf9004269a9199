"""Puts this device's decompositions ahead of those of a gradient transform.

A `diff_method` such as `parameter-shift` decomposes trainable operations before the device sees the
tape. PennyLane's decompositions would then take the wrong root of a power, lose a global phase
under a control, or give NaN for a state preparation.
"""

import copy
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.operation import Operator
from pennylane.ops import MidMeasure
from pennylane.ops.op_math import CompositeOp, Conditional, Evolution, Exp, SymbolicOp
from pennylane.tape import QuantumScript
from pennylane.transforms.core import Transform

from .._arrays.refusals import refuse_gradient
from .._arrays.values import framework_of, is_complex, is_trained, parameters_of, parts_of, shape_of
from .._operators import givens, noise, powers, templates
from .._operators.decompose import NAME, decompose_once, expanded, is_final
from .._operators.steps import as_evolution, strip_modifiers, take, with_modifiers
from .._tapes import mid_circuit
from .._tapes.prepare import private_queue
from . import shifted_observables
from .postselection import refuse_shift_rule


class GradientTransform(Transform):
    """One of PennyLane's gradient transforms with steps added. It equals the original."""

    original: Transform

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.original

    def __hash__(self) -> int:
        return hash(self.original)


class _ShiftedConditional(Conditional):
    """A conditional gate that has the shift rule of its base.

    Without a rule, PennyLane would take a finite difference with a step of 1e-7, which the noise of
    shots or of single precision swamps.
    """

    @property
    def grad_method(self) -> Any:
        return getattr(self.base, "grad_method", None)

    @property
    def parameter_frequencies(self) -> Any:
        return self.base.parameter_frequencies


def _is_bare_phase(op: Operator) -> bool:
    base, controls, _ = strip_modifiers(op)
    return isinstance(base, qml.GlobalPhase) and not controls


def _with_shift_rules(tape: QuantumScript) -> QuantumScript:
    """Gives conditional gates and global phases the shift rules that they lack in PennyLane."""

    def rewrite(op: Operator) -> Operator:
        if _is_bare_phase(op):  # PennyLane finds no frequencies for a global phase, and then fails.
            op = copy.copy(op)
            strip_modifiers(op)[0].grad_recipe = ([[0.5, 1, np.pi / 2], [-0.5, 1, -np.pi / 2]],)
        if not isinstance(op, Conditional):
            return op
        base = rewrite(op.base)
        shifted = _ShiftedConditional(op.meas_val, base)
        shifted.grad_recipe = getattr(base, "grad_recipe", None) or shifted.grad_recipe
        return shifted

    if not any(isinstance(op, Conditional) or _is_bare_phase(op) for op in tape.operations):
        return tape
    with private_queue():
        operations = list(map(rewrite, tape.operations))
    return tape.copy(operations=operations, trainable_params=tape.trainable_params)


def with_own_decompositions(method: Any) -> Any:
    """Wraps a gradient transform in this device's steps. Any other method is returned as it is."""
    is_unwrapped = getattr(method, "expand_transform", None) is not None
    return (
        _wrapped(method) if is_unwrapped and not isinstance(method, GradientTransform) else method
    )


def without_expansion(method: Any) -> Any:
    """The method for tapes that nothing can differentiate, which need not be prepared for it."""
    return _unexpanded(method.original) if isinstance(method, GradientTransform) else method


@functools.lru_cache(maxsize=16)
def _unexpanded(method: Any) -> GradientTransform:
    transform = GradientTransform(_wrapped(method).tape_transform, final_transform=True)
    transform.original = method
    return transform


@functools.lru_cache(maxsize=16)
def _wrapped(method: Any) -> GradientTransform:
    expand = method.expand_transform

    def expand_both(tape: QuantumScript, *args: Any, **options: Any) -> Any:
        with private_queue():
            ours = expanded(
                tape, _needs_no_decomposition, _decompose, skip_initial_state_prep=False
            )
            if any(map(_has_trained_basis, ours.operations)):
                ours = mid_circuit.simplified(ours)
            ours = shifted_observables.rewritten(ours)
        if ours is not tape:
            parameters = ours.get_parameters(trainable_only=False)
            ours.trainable_params = math.get_trainable_indices(parameters)
        return expand(ours, *args, **options)

    @functools.wraps(method.tape_transform)
    def differentiate(tape: QuantumScript, *args: Any, **options: Any) -> Any:
        uses_rules = method not in (qml.gradients.finite_diff, qml.gradients.spsa_grad)
        if uses_rules:
            refuse_shift_rule(tape)
        _refuse_what_cannot_be_shifted(tape, uses_rules)
        return method.tape_transform(_with_shift_rules(tape), *args, **options)

    transform = GradientTransform(
        differentiate,
        expand_transform=expand_both,
        classical_cotransform=method.classical_cotransform,
        final_transform=method.is_final_transform,
    )
    transform.original = method
    return transform


def _has_trained_basis(op: Operator) -> bool:
    """Whether the operation measures in a basis with a trainable angle.

    A gradient transform sees that angle only after the change of basis has become a gate.
    """
    measurements = [part for part in parts_of(op) if isinstance(part, MidMeasure)]
    return any(is_trained(gate) for one in measurements for gate in one.diagonalizing_gates())


def _refuse_what_cannot_be_shifted(tape: QuantumScript, uses_rules: bool) -> None:
    """Checks the trainable operations that are left because they have no decomposition."""
    for op in tape.operations:
        if type(op) in noise.NAMED and any(map(shape_of, op.data)):
            raise DeviceError(
                f"PennyLane's gradient transforms do not see the batch of strengths in {op.name}; "
                'use diff_method="backprop"'
            )
    for place in {tape.par_info[index]["op_idx"] for index in tape.trainable_params}:
        if place >= len(tape.operations):  # the parameter is an observable's
            continue
        op = tape.operations[place]
        base = strip_modifiers(op.base if isinstance(op, Conditional) else op)[0]
        if isinstance(base, qml.pulse.ParametrizedEvolution):  # it has transforms of its own
            continue
        # A `qml.exp` that is left need not be unitary. Yet it claims a generator, and so a shift
        # rule, if its coefficient is 0 or is traced.
        has_false_rule = uses_rules and type(base) is Exp and base.has_generator
        if has_false_rule or _is_compound_evolution(base) or not _has_scalar_parameters(base):
            raise DeviceError(_cannot_shift(base))


def _cannot_shift(op: Operator) -> str:
    return f'{NAME} cannot shift the parameters of {op.name}; use diff_method="backprop"'


def _has_scalar_parameters(op: Operator) -> bool:
    """A gradient transform would shift all the entries of an array together, as one parameter."""
    return isinstance(op, (SymbolicOp, CompositeOp)) or not any(op.ndim_params)


def _is_compound_evolution(op: Operator) -> bool:
    """Whether it is an evolution whose generator has parameters, which a transform cannot copy."""
    return type(op) is Evolution and bool(op.base.data)


def _needs_no_decomposition(op: Operator) -> bool:
    """Whether the gradient transform has a rule for the operation, or decomposes it rightly."""
    if isinstance(op, Conditional):
        return _needs_no_decomposition(op.base)
    base, controls, _ = strip_modifiers(op)
    is_trainable = any(map(math.requires_grad, parameters_of(op)))
    if isinstance(base, Exp):
        is_mutable = isinstance(base.coeff, np.ndarray) or framework_of(base.coeff) == "torch"
        return not (is_trainable or is_mutable) or _exponential_needs_no_decomposition(op, base)
    if not is_trainable:
        return True
    has_many_angles = base.num_params > 1 and not isinstance(op, qml.CRot)
    if controls and (has_many_angles or isinstance(base, (qml.PauliRot, qml.MultiRZ))):
        return False  # PennyLane fails to find the frequencies of these under a control
    if isinstance(base, qml.QubitUnitary | qml.BlockEncode):
        return False
    if isinstance(base, qml.DiagonalQubitUnitary):
        givens.refuse_unless_unitary(base)
    is_analytic = not isinstance(op, SymbolicOp) and getattr(op, "grad_method", None) == "A"
    return (is_analytic and _has_scalar_parameters(op)) or is_final(op)


def _exponential_needs_no_decomposition(op: Operator, base: Exp) -> bool:
    """`base` is the exponential within the operation's controls and adjoints."""
    if not is_final(op) or as_pauli_rotation(base) or _has_hidden_complex_coefficient(base):
        return False
    if not _is_compound_evolution(base):
        return True
    # The transform does not see the generator's parameters, and would give them a gradient of 0.
    refuse_gradient(parameters_of(base.base), _cannot_shift(base))
    return not (math.requires_grad(base.param) and powers.has_eigenbasis(base))


def _decompose(op: Operator) -> Sequence[Operator]:
    base, controls, inverse = strip_modifiers(op)
    if rotation := as_pauli_rotation(base):
        parts = [rotation]
    elif _has_hidden_complex_coefficient(base):
        parts = _phase_and_damping(base)
    elif isinstance(base, qml.QubitUnitary):
        parts = givens.qubit_unitary(base)
    elif isinstance(base, qml.BlockEncode):
        parts = templates.decomposition(base)
    elif _is_compound_evolution(base) and is_final(op):
        parts = powers.in_eigenbasis(base)
    else:
        return decompose_once(op, None)
    return with_modifiers(controls, inverse, parts)


def _has_hidden_complex_coefficient(op: Operator) -> bool:
    return type(op) is Exp and is_complex(op.coeff) and math.is_abstract(op.coeff)


def _phase_and_damping(op: Exp) -> list[Operator]:
    """Splits exp((a + i b) G) into exp(i b G) exp(a G), as JAX can shift only real parameters.

    `jax.jit` hides whether a is 0, so the second factor stays, and a is checked when it is known.
    """
    refuse_gradient([op.coeff], _cannot_shift(op), where=lambda known: math.real(known) != 0)
    return [as_evolution(op), Exp(op.base, math.detach(math.real(op.coeff)))]


def as_pauli_rotation(op: Operator) -> Operator | None:
    """Rewrites an evolution under one Pauli word as a PauliRot, or gives None.

    An evolution hides its generator's coefficient from a gradient transform. It also multiplies its
    time by that coefficient in place whenever it is asked whether it has a decomposition.
    """
    taken = take(op) if type(op) is Evolution else None
    if taken is None or taken.step.name != "pauli_rotation":
        return None
    (angle,), step = taken.angles, taken.step
    return (
        qml.PauliRot(angle, step.detail, step.wires) if step.wires else qml.GlobalPhase(angle / 2)
    )
