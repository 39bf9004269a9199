"""Translates the PennyLane operations that the library takes whole into steps of a structure."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from autograd.tracer import getval
from pennylane import math
from pennylane.operation import Operator
from pennylane.ops.op_math import Adjoint, CompositeOp, Controlled, Evolution, Exp, Pow, SymbolicOp

from .._arrays.values import is_complex, is_constant, is_plain, shape_of
from .excitations import as_excitation
from .paulis import hermitian_sentence_of, is_surely_real
from .pitfalls import holds_condition

Labels = tuple[Hashable, ...]
Controls = tuple[tuple[Hashable, int], ...]


class Step(NamedTuple):
    """An operation without the values of its angles, so that a cache can be keyed on it."""

    name: str  # a gate of the library, or one of the cases in _tapes/structure.py
    wires: Labels
    detail: Any = None
    controls: Controls = ()
    inverse: bool = False


class Taken(NamedTuple):
    """An operation's step, with the values of its angles."""

    step: Step
    angles: tuple[Any, ...] = ()
    ndim: int = 0  # the number of axes of each value, not counting a batch axis in front


# Gates are matched by exact type, since a subclass may mean something else. A controlled gate is
# matched by its base.
_GATES = {
    qml.X: "x",
    qml.Y: "y",
    qml.Z: "z",
    qml.H: "h",
    qml.S: "s",
    qml.T: "t",
    qml.SX: "sx",
    qml.RX: "rx",
    qml.RY: "ry",
    qml.RZ: "rz",
    qml.Rot: "rot",
    qml.PhaseShift: "p",
    qml.U1: "p",
    qml.U2: "u2",
    qml.U3: "u3",
    qml.SWAP: "swap",
    qml.IsingXX: "rxx",
    qml.IsingYY: "ryy",
    qml.IsingZZ: "rzz",
    **dict.fromkeys((qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot), "nothing"),
}

# The operators that are defined by their type, their wires and their scalar angles alone.
GATE_TYPES = {*_GATES, qml.GlobalPhase, qml.MultiRZ, qml.SingleExcitation, qml.DoubleExcitation}

# The parameter of each of these operations is a whole matrix, or defines one.
MATRICES = (qml.QubitUnitary, qml.DiagonalQubitUnitary, qml.SpecialUnitary, qml.BlockEncode)

# The library may factor a constant matrix on up to this many wires into rotations.
FEW_WIRES = 4

# The target gates for PennyLane's graph of decompositions.
_NAMES = {kind.__name__ for kind in _GATES} | {"GlobalPhase", "MultiRZ", "PauliRot", "QubitUnitary"}
TARGET_GATES = {
    *(form.format(name) for name in _NAMES for form in ("{}", "C({})", "Adjoint({})")),
    *("CNOT", "CY", "CZ", "CH", "CRX", "CRY", "CRZ", "CRot", "ControlledPhaseShift"),
    *("CSWAP", "CCZ", "Toffoli", "MultiControlledX", "ControlledQubitUnitary", "MidMeasureMP"),
}


def strip_modifiers(op: Operator) -> tuple[Operator, Controls, bool]:
    """Gives the base within all controls and adjoints, the controls, and if it is inverted."""
    controls: Controls = ()
    inverse = False
    while type(op) not in _GATES:
        if isinstance(op, Controlled):
            controls += tuple(zip(op.control_wires, map(int, op.control_values), strict=True))
        elif isinstance(op, Adjoint):
            inverse = not inverse
        else:
            break
        op = op.base
    return op, controls, inverse


def with_modifiers(controls: Controls, inverse: bool, parts: Sequence[Operator]) -> list[Operator]:
    """Applies controls and an adjoint to a sequence of operations, such as the parts of a base."""
    if inverse:
        parts = [Adjoint(part) for part in reversed(parts)]
    if controls:
        wires, values = zip(*controls, strict=True)
        parts = [Controlled(part, wires, values) for part in parts]
    return list(parts)


def when_wires_are(wires: Sequence[Hashable], index: int, gate: Operator) -> Operator:
    """The gate, controlled on a basis state of the wires. The first wire is its highest bit."""
    bits = [(index >> place) & 1 for place in reversed(range(len(wires)))]
    return Controlled(gate, wires, bits) if bits else gate


def take(op: Operator) -> Taken | None:
    """Translates a gate, or gives None for an operation that the library has no gate for."""
    base, controls, inverse = strip_modifiers(op)
    taken = _gate(base) or _constant_gate(base)
    if taken is None or base is op:
        return taken
    name, wires, detail, *_ = taken.step
    return Taken(Step(name, wires, detail, controls, inverse), taken.angles, taken.ndim)


def does_nothing(op: Operator) -> bool:
    return _GATES.get(type(op)) == "nothing"


def is_imaginary_exponential(op: Operator) -> bool:
    """Whether it is a `qml.exp` whose coefficient is known to be imaginary.

    A tensor of a real type does not count even if it is 0, since training will change it.
    """
    if type(op) is not Exp or math.is_abstract(op.coeff):
        return False
    if not is_complex(op.coeff) and (not is_plain(op.coeff) or math.requires_grad(op.coeff)):
        return False
    is_zero = getval(op.coeff).real == 0
    return bool(is_zero.all() if shape_of(is_zero) else is_zero)


def as_evolution(op: Operator) -> Operator:
    """Rewrites exp(i t G) as `qml.evolve(G, -t)`, which the library takes if G is a Pauli word."""
    return Evolution(op.base, -math.imag(op.coeff))


def is_unitary(matrix: Any) -> bool:
    """Whether a matrix is unitary to the precision of float32.

    The library replaces a matrix by the nearest unitary, so it must not be given any other.
    """
    product = matrix @ matrix.conj().mT
    return bool(np.abs(product - np.eye(matrix.shape[-1])).max() < 1e-6)


def _gate(op: Operator) -> Taken | None:
    kind, wires = type(op), op.wires.labels
    if kind in _GATES:
        step = Step(_GATES[kind], wires)
    elif kind is qml.GlobalPhase:
        step = Step("global_phase", ())
    elif excitation := as_excitation(op):
        step = Step(excitation.name, excitation.wires + excitation.z_wires)
    elif kind is qml.MultiRZ:
        step = Step("pauli_rotation", wires, "Z" * len(wires))
    elif kind is qml.PauliRot:
        step = Step("pauli_rotation", wires, op.hyperparameters["pauli_word"])
    elif kind is Evolution and len(sentence := hermitian_sentence_of(op.base) or {}) == 1:
        ((word, factor),) = sentence.items()
        step = Step("pauli_rotation", tuple(word), "".join(word.values()))
        return _with_real_angles(step, (2 * factor * op.param,))
    else:
        return None
    return _with_real_angles(step, () if step.name == "nothing" else op.data)


def _with_real_angles(step: Step, angles: tuple[Any, ...]) -> Taken | None:
    if any(map(is_complex, angles)):
        if not all(map(is_surely_real, angles)):
            return None
        angles = tuple(np.real(a) if is_complex(a) else a for a in angles)
    return Taken(step, angles)


def _constant_gate(op: Operator) -> Taken | None:
    """Takes a small gate without parameters as its matrix, if that defines it or is cheapest."""
    n_wires = len(op.wires)
    if not 1 <= n_wires <= FEW_WIRES or isinstance(op, Pow) or op.data or not op.has_matrix:
        return None
    is_plain_gate = n_wires <= 2 and not isinstance(op, (CompositeOp, SymbolicOp))
    if holds_condition(op) or (not is_plain_gate and op.has_decomposition):
        return None
    step = constant_step(Step("unitary", op.wires.labels), op.matrix())
    return step and Taken(step)


def constant_step(step: Step, matrix: Any) -> Step | None:
    """The step with this matrix as part of it, or None unless the matrix is a constant unitary."""
    if not is_constant(matrix):  # `jax.jit` traces a matrix even if it comes from constants.
        return None
    matrix = np.asarray(matrix if is_plain(matrix) else math.to_numpy(matrix), np.complex128)
    return step._replace(name="unitary", detail=matrix.tobytes()) if is_unitary(matrix) else None
