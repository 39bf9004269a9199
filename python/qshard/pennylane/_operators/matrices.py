"""Translates an operation into its matrix, with the entries as parameters of a dense op.

The operation's own framework computes the matrix, and takes the entries' gradient back to the
operation's parameters. So one circuit serves all values.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.operation import Operation, Operator
from pennylane.ops.op_math import Evolution, Exp

from ..._native import MAX_UNITARY_WIRES
from .._arrays.values import is_complex, is_constant, kind_of, parameters_of, type_name
from .pitfalls import has_wrong_matrix, with_dense_exponent
from .steps import Step, Taken, strip_modifiers, with_entries

# PennyLane computes a batch of SpecialUnitary matrices on up to this many wires.
_MOST_BATCHED_WIRES = 5


def take(op: Operator) -> Taken | None:
    """Translates an operation, or gives None if it has no matrix that the library can run."""
    base, controls, inverse = strip_modifiers(op)
    # The matrix of a pulse comes from an ODE solver, and is only as unitary as that is accurate.
    if isinstance(base, qml.pulse.ParametrizedEvolution):
        return None
    if not (1 <= len(base.wires) <= MAX_UNITARY_WIRES and base.has_matrix):
        return None
    if any(
        kind.framework == "symbols" or kind.is_odd for kind in map(kind_of, parameters_of(base))
    ):
        return None
    if has_wrong_matrix(base):
        base = with_dense_exponent(base)
    matrix = base.matrix()
    if not (_is_meant_to_be_unitary(base) if _is_unknown(matrix) else _passes_probe(matrix)):
        return None
    taken = with_entries(base.wires.labels, matrix)
    return taken._replace(step=taken.step._replace(controls=controls, inverse=inverse))


def special_unitaries(operations: Sequence[Operator]) -> dict[int, Taken]:
    """Translates the SpecialUnitary gates of PyTorch's tensors, and gives them by their places.

    A batch of small exponentials takes PyTorch about as long as one, so like gates share a call.
    """
    groups: dict[object, dict[int, Any]] = {}
    for place, op in enumerate(operations):
        if type(op) is qml.SpecialUnitary and len(op.wires) <= _MOST_BATCHED_WIRES:
            (theta,) = op.data
            if kind_of(theta).framework == "torch" and theta.ndim == 1:
                groups.setdefault((len(theta), theta.dtype, theta.device), {})[place] = theta
    found = {}
    for group in groups.values():
        import torch

        n_wires = len(operations[next(iter(group))].wires)
        matrices = qml.SpecialUnitary.compute_matrix(torch.stack(list(group.values())), n_wires)
        if _is_unknown(matrices) or _passes_probe(matrices):
            parts = torch.cat([matrices.real, matrices.imag], 1).flatten(1).unbind()
            for place, part in zip(group, parts, strict=True):
                step = Step("unitary_angles", operations[place].wires.labels)
                found[place] = Taken(step, (part,), 1)
    return found


def _is_unknown(matrix: Any) -> bool:
    """Whether a transform such as `jax.jit` or `torch.vmap` hides the matrix's values."""
    if kind_of(matrix).framework == "torch":
        import torch

        return bool(torch._C._functorch.is_functorch_wrapped_tensor(matrix))
    return bool(math.is_abstract(matrix))


def _is_meant_to_be_unitary(op: Operator) -> bool:
    """The library checks such a matrix in each call, and raises an error if it is not unitary."""
    if isinstance(op, Evolution):
        return bool(op.base.is_verified_hermitian) and not is_complex(op.param)
    return isinstance(op, Operation) and not isinstance(op, Exp)


def _passes_probe(matrix: Any) -> bool:
    """Whether the adjoint undoes the matrix on one random vector, which is far cheaper than U^H U.

    The library normalises its results and default.qubit does not. So the tolerances are those of
    rounding, and a matrix that has been moved by a finite difference does not pass.
    """
    is_single = type_name(matrix) in ("float32", "complex64")
    tolerance = 2e-5 if is_single else 2e-6 if is_constant(matrix) else 1e-8
    entries = np.asarray(math.to_numpy(math.detach(matrix)))
    probe = _probe(entries.shape[-1])
    back = ((entries @ probe).conj().mT @ entries).conj().mT
    return bool(np.abs(back - probe).max() < tolerance)


@functools.cache
def _probe(size: int) -> Any:
    return np.exp(2j * np.pi * np.random.default_rng(0).random((size, 1)))
