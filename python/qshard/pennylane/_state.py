"""Computes measurements from a state vector, so that the state's framework differentiates them."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.devices.qubit import apply_operation, measure
from pennylane.exceptions import DeviceError
from pennylane.measurements import ExpectationMP, MeasurementProcess, StateMP, VarianceMP
from pennylane.operation import Operator
from pennylane.ops.op_math import Exp, Pow, Prod, SProd, Sum

from ._decompose import NAME
from ._frameworks import Framework
from ._operations import Labels
from ._pitfalls import has_wrong_matrix, is_misread, is_sparse
from ._values import is_complex, is_plain, is_trained, parameters_of, parts_of, shape_of, type_name


def wires_of(measurements: Sequence[MeasurementProcess], wires: Iterable[Hashable]) -> Labels:
    """A tape's wires, in the order of its `qml.state()` if it has one."""
    whole = [mp.wires.labels for mp in measurements if type(mp) is StateMP]
    return tuple(dict.fromkeys([*(whole[0] if whole else ()), *wires]))


def coefficients_of(measurements: Sequence[MeasurementProcess]) -> list[Any]:
    return [value for mp in measurements if mp.obs is not None for value in parameters_of(mp.obs)]


def read(
    measurements: Sequence[MeasurementProcess], state: Any, wires: Labels, framework: Framework
) -> tuple[Any, ...]:
    """Measures a state whose last axis has the amplitudes of `wires`, after any batch axis."""
    index = {label: wire for wire, label in enumerate(wires)}
    return tuple(_read(mp.map_wires(index), state, len(wires), framework) for mp in measurements)


def _read(mp: MeasurementProcess, state: Any, n_wires: int, framework: Framework) -> Any:
    if is_sparse(mp.obs):
        return _sparse_mean(mp.obs, state, n_wires, framework)
    rows = shape_of(state)[:-1]
    ket = state.reshape((*rows, *[2] * n_wires))
    if not is_misread(mp):
        result = measure(mp, ket, bool(rows))
    elif type(mp) in (ExpectationMP, VarianceMP):
        result = _moment(mp, ket, rows, framework)
    else:
        raise DeviceError(
            f"{type(mp).__name__} of an observable with trainable eigenvectors is not supported by "
            f"{NAME}"
        )
    # Some of PennyLane's measurements drop the axis of a batch of one.
    if rows == (1,) and not shape_of(result):
        result = math.reshape(result, (1,))
    if framework.single and type_name(result) in ("float64", "complex128"):
        return framework.take(result, is_complex=is_complex(result))
    return result


def _moment(mp: MeasurementProcess, ket: Any, rows: tuple[int, ...], framework: Framework) -> Any:
    """A mean or a variance, computed without eigenvectors because those lose their gradient."""

    def bracket(image: Any) -> Any:
        return framework.xp.real((framework.xp.conj(ket) * image).reshape((*rows, -1)).sum(-1))

    image = _image(mp.obs, ket, bool(rows), framework)
    if type(mp) is ExpectationMP:
        return bracket(image)
    return bracket(_image(mp.obs, image, bool(rows), framework)) - bracket(image) ** 2


def _image(op: Operator, ket: Any, has_rows: bool, framework: Framework) -> Any:
    """Applies an observable to a state."""
    if isinstance(op, Sum):
        return sum(_image(term, ket, has_rows, framework) for term in op.operands)
    if isinstance(op, SProd):
        scalar = framework.take(op.scalar, is_complex=is_complex(op.scalar))
        return scalar * _image(op.base, ket, has_rows, framework)
    if isinstance(op, Prod) or (
        isinstance(op, Pow) and isinstance(op.z, (int, np.integer)) and op.z >= 0
    ):
        for factor in reversed(op.operands) if isinstance(op, Prod) else [op.base] * int(op.z):
            ket = _image(factor, ket, has_rows, framework)
        return ket
    is_function = any(isinstance(p, (Pow, Exp)) and is_trained(p.base) for p in parts_of(op))
    if is_function or has_wrong_matrix(op):
        raise DeviceError(f"the trainable observable {op.name} is not supported by {NAME}")
    matrix = framework.take(op.matrix(), is_complex=True)
    return apply_operation(qml.QubitUnitary(matrix, op.wires), ket, has_rows) if op.wires else ket


def _sparse_mean(op: Operator, state: Any, n_wires: int, framework: Framework) -> Any:
    if isinstance(op, Sum):
        return sum(_read(ExpectationMP(term), state, n_wires, framework) for term in op.operands)
    if isinstance(op, SProd) and not is_complex(op.scalar):
        return framework.take(op.scalar) * _sparse_mean(op.base, state, n_wires, framework)
    if not all(map(is_plain, parameters_of(op))):
        raise DeviceError(
            f"a {op.name} of a SparseHamiltonian and a framework's tensor is not supported by "
            f"{NAME}; a real coefficient may multiply a whole term"
        )
    matrix = op.sparse_matrix(wire_order=range(n_wires)).tocoo()
    entries = framework.take(matrix.data, is_complex=True)
    bra, ket = (state[..., places.astype(np.int64)] for places in (matrix.row, matrix.col))
    return framework.xp.real((framework.xp.conj(bra) * entries * ket).sum(-1))
