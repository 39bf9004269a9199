"""Computes measurements from a state vector, so that the state's framework differentiates them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.devices.qubit import measure
from pennylane.exceptions import DeviceError
from pennylane.measurements import (
    DensityMatrixMP,
    ExpectationMP,
    MeasurementProcess,
    MutualInfoMP,
    ProbabilityMP,
    PurityMP,
    StateMP,
    VarianceMP,
    VnEntropyMP,
)
from pennylane.operation import Operator
from pennylane.ops.op_math import SProd, Sum
from pennylane.wires import Wires

from .._arrays.refusals import refuse_if
from .._arrays.values import is_complex, is_plain, parameters_of, shape_of, type_name
from .._operators.decompose import NAME
from .._operators.paulis import hermitian_sentence_of, is_surely_real
from .._operators.pitfalls import is_misread, is_sparse
from .._operators.steps import Controls, Labels
from . import sparse
from .observables import Ket, image, is_hermitian

# A constant sum of more Pauli words than this is applied as a sparse matrix, and not word by word.
_FEW_WORDS = 4

# A reader takes the state, and the measurement or the observable of the present call.
Reader = Callable[[Ket, Any], Any]


def wires_of(measurements: Sequence[MeasurementProcess], wires: Iterable[Hashable]) -> Labels:
    """A tape's wires, in the order of its `qml.state()` if it has one."""
    whole = [mp.wires.labels for mp in measurements if type(mp) is StateMP]
    return tuple(dict.fromkeys([*(whole[0] if whole else ()), *wires]))


def coefficients_of(measurements: Sequence[MeasurementProcess]) -> list[Any]:
    return [value for mp in measurements if mp.obs is not None for value in parameters_of(mp.obs)]


def projected(ket: Ket, selected: Controls) -> Ket:
    """The part of a state in which these wires have these values."""
    mask = np.ones([2] * len(ket.wires))
    for wire, bit in selected:
        np.moveaxis(mask, ket.wires.index(wire), 0)[1 - bit] = 0
    return ket._replace(amplitudes=ket.amplitudes * ket.framework.take(mask.ravel()))


def postselected(ket: Ket, selected: Controls) -> Ket:
    """Like `projected`, but normalised."""
    if not selected:
        return ket
    part = projected(ket, selected)
    length = part.overlap(part)[..., None] ** 0.5
    refuse_if_impossible(math.detach(length), ket.framework.single)
    return part._replace(amplitudes=part.amplitudes / length)


def refuse_if_impossible(length: Any, single: bool) -> None:
    """A shorter projection is rounding error, which normalising would make into a state."""
    message = "the circuit postselects on an outcome whose probability is 0, so it has no result"
    least = 1e-6 if single or type_name(length) == "float32" else 1e-8
    refuse_if(length <= least, ValueError(message))


class Readers:
    """Reads any list of measurements that has the same key as the one that it was made for."""

    def __init__(self, measurements: Sequence[MeasurementProcess]) -> None:
        self._readers = [self._reader(mp) for mp in measurements]

    def read(self, measurements: Sequence[MeasurementProcess], ket: Ket) -> tuple[Any, ...]:
        pairs = zip(self._readers, measurements, strict=True)
        return tuple(in_precision(read(ket, mp), ket) for read, mp in pairs)

    def _reader(self, mp: MeasurementProcess) -> Reader:
        if mp.obs is None:
            return _OF_WIRES.get(type(mp), _by_pennylane) if mp.wires else _by_pennylane
        if type(mp) is ExpectationMP:
            read = self._mean(mp.obs)
        elif type(mp) is VarianceMP and is_hermitian(mp.obs):
            read = self._moment(mp.obs, is_variance=True)
        else:
            return _by_pennylane
        return lambda ket, mp: read(ket, mp.obs)

    def _mean(self, op: Operator) -> Reader:
        if is_hermitian(op):
            return self._moment(op, is_variance=False)
        if not is_sparse(op):
            return lambda ket, op: _by_pennylane(ket, ExpectationMP(op))
        if isinstance(op, Sum):
            terms = [self._mean(term) for term in op.operands]
            return lambda ket, op: sum(f(ket, term) for f, term in zip(terms, op, strict=True))
        if isinstance(op, SProd) and is_surely_real(op.scalar):
            base = self._mean(op.base)
            return lambda ket, op: ket.framework.take(_real(op.scalar)) * base(ket, op.base)
        if not all(map(is_plain, parameters_of(op))):
            raise DeviceError(
                f"a {op.name} of a SparseHamiltonian and a framework's tensor is not supported by "
                f"{NAME}; a real coefficient may multiply a whole term"
            )
        return self._sparse_mean

    def _sparse_mean(self, ket: Ket, op: Operator) -> Any:
        is_whole = type(op) is qml.SparseHamiltonian
        matrix = op.data[0] if is_whole else op.sparse_matrix(wire_order=op.wires)
        return sparse.mean(matrix, op.wires, ket)

    def _moment(self, op: Operator, is_variance: bool) -> Reader:
        """The reader of a Hermitian observable's mean or variance."""
        in_framework = _variance if is_variance else _mean
        is_plain_data = all(map(is_plain, parameters_of(op)))
        sentence = hermitian_sentence_of(op) if is_plain_data else None
        if sentence is None or len(sentence) <= _FEW_WORDS:
            return _constant_mean if is_plain_data and not is_variance else in_framework
        wires = op.wires
        apply = sparse.map_of(sentence, wires)

        def read(ket: Ket, op: Operator) -> Any:
            mean = sparse.quadratic_form(apply, partial(_mean, op=op), wires, ket)
            if not is_variance:
                return mean
            square = partial(_mean_square, op=op)
            return sparse.quadratic_form(lambda x: apply(apply(x)), square, wires, ket) - mean**2

        return read


def _real(value: Any) -> Any:
    return value.real if is_complex(value) else value


def in_precision(result: Any, ket: Ket) -> Any:
    if ket.framework.single and type_name(result) in ("float64", "complex128"):
        return ket.framework.take(result, is_complex=is_complex(result))
    return result


def _mean(ket: Ket, op: Operator) -> Any:
    return ket.overlap(image(op, ket))


def _constant_mean(ket: Ket, op: Operator) -> Any:
    """Autograd is slow to record each step, so there NumPy applies a constant observable."""
    if ket.framework.name != "autograd":
        return _mean(ket, op)
    return sparse.expectation(partial(image, op), partial(_mean, op=op), ket)


def _mean_square(ket: Ket, op: Operator) -> Any:
    applied = image(op, ket)
    return applied.overlap(applied)


def _variance(ket: Ket, op: Operator) -> Any:
    applied = image(op, ket)
    return applied.overlap(applied) - ket.overlap(applied) ** 2


def _amplitudes(ket: Ket, mp: MeasurementProcess) -> Any:
    return ket.amplitudes if mp.wires.labels == ket.wires else _by_pennylane(ket, mp)


def _probabilities(ket: Ket, mp: MeasurementProcess) -> Any:
    matrix, xp = ket.as_matrix(mp.wires), ket.framework.xp
    return xp.real(xp.conj(matrix) * matrix).sum(-1)


def _density_matrix(ket: Ket, mp: MeasurementProcess) -> Any:
    return _gram(ket.as_matrix(mp.wires), ket)


def _gram(matrix: Any, ket: Ket) -> Any:
    xp = ket.framework.xp
    return ket.framework.matmul(matrix, xp.conj(xp.swapaxes(matrix, -1, -2)))


def _smaller_side(ket: Ket, wires: Wires) -> Any:
    """The density matrix of these wires or of the others. Both have the same nonzero spectrum."""
    matrix = ket.as_matrix(wires)
    is_larger = 2 * len(wires) > len(ket.wires)
    return _gram(ket.framework.xp.swapaxes(matrix, -1, -2) if is_larger else matrix, ket)


def purity_of(rho: Any, xp: Any) -> Any:
    return xp.real(xp.conj(rho) * rho).sum((-2, -1))


def entropy_of(rho: Any, xp: Any, log_base: float | None) -> Any:
    values = math.eigvalsh(rho)
    values = xp.where(values > 0, values, 1.0)
    return (values * xp.log(values)).sum(-1) / -float(np.log(log_base or np.e))


def _purity(ket: Ket, mp: MeasurementProcess) -> Any:
    return purity_of(_smaller_side(ket, mp.wires), ket.framework.xp)


def _entropy(ket: Ket, mp: VnEntropyMP | MutualInfoMP, wires: Wires | None = None) -> Any:
    return entropy_of(_smaller_side(ket, wires or mp.wires), ket.framework.xp, mp.log_base)


def _mutual_information(ket: Ket, mp: MutualInfoMP) -> Any:
    return sum(_entropy(ket, mp, part) for part in mp.raw_wires) - _entropy(ket, mp)


# PennyLane's own last three would build the density matrix of all the wires.
_OF_WIRES: dict[type, Reader] = {
    StateMP: _amplitudes,
    ProbabilityMP: _probabilities,
    DensityMatrixMP: _density_matrix,
    PurityMP: _purity,
    VnEntropyMP: _entropy,
    MutualInfoMP: _mutual_information,
}


def _by_pennylane(ket: Ket, mp: MeasurementProcess) -> Any:
    """Leaves a measurement to PennyLane, unless that would get it wrong."""
    if is_misread(mp):
        if type(mp) not in (ExpectationMP, VarianceMP):
            raise DeviceError(
                f"{type(mp).__name__} of an observable with trainable eigenvectors is not "
                f"supported by {NAME}"
            )
        applied = image(mp.obs, ket)
        mean = ket.overlap(applied)
        return mean if type(mp) is ExpectationMP else ket.overlap(image(mp.obs, applied)) - mean**2
    rows = shape_of(ket.amplitudes)[:-1]
    mp = mp.map_wires({label: wire for wire, label in enumerate(ket.wires)})
    result = measure(mp, ket.amplitudes.reshape((*rows, *[2] * len(ket.wires))), bool(rows))
    # Some of PennyLane's measurements drop the axis of a batch of one.
    return math.reshape(result, (1,)) if rows == (1,) and not shape_of(result) else result
