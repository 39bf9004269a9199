"""Computes measurements from a density matrix, so that its framework differentiates them.

A density matrix is held as a `Ket` on twice the wires, one of each pair for its rows and one for
its columns. An operator on the original wires then multiplies it from the left.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from pennylane import math
from pennylane.exceptions import DeviceError
from pennylane.measurements import (
    DensityMatrixMP,
    ExpectationMP,
    MeasurementProcess,
    MutualInfoMP,
    ProbabilityMP,
    PurityMP,
    VarianceMP,
    VnEntropyMP,
)
from pennylane.operation import Operator
from pennylane.ops.op_math import SProd, Sum
from pennylane.wires import Wires

from .._arrays.frameworks import Framework
from .._arrays.refusals import refuse_if
from .._arrays.values import is_complex, type_name
from .._operators.decompose import NAME
from .._operators.pitfalls import has_trained_eigenvectors, is_sparse
from .._operators.steps import Controls, Labels
from .observables import Ket, image
from .state import entropy_of, in_precision, projected, purity_of


@dataclass(frozen=True)
class _Column:
    wire: Hashable


def _doubled(wires: Iterable[Hashable]) -> Labels:
    return *wires, *map(_Column, wires)


class Density:
    """The density matrix of `wires`. Each bit of an outcome is misread with `readout_prob`."""

    def __init__(self, entries: Any, wires: Labels, on: Framework, readout_prob: float) -> None:
        self._rho, self._wires, self._on = Ket(entries, _doubled(wires), on), wires, on
        self._readout_prob = readout_prob

    def postselect(self, selected: Controls) -> None:
        """Dividing by a probability magnifies the rounding of entries that are as large as 1."""
        if not selected:
            return
        part = projected(self._rho, (*selected, *((_Column(w), bit) for w, bit in selected)))
        probability = _trace(part)[..., None]
        least = 1e-4 if type_name(probability) == "float32" else 1e-8
        message = (
            f"the circuit postselects on an outcome whose probability is 0, or below {least:g}, "
            "which a density matrix in this precision cannot resolve"
        )
        refuse_if(math.detach(probability) < least, ValueError(message))
        self._rho = part._replace(amplitudes=part.amplitudes / probability)

    def read(self, measurements: Sequence[MeasurementProcess]) -> tuple[Any, ...]:
        return tuple(in_precision(self._result(mp), self._rho) for mp in measurements)

    def _result(self, mp: MeasurementProcess) -> Any:
        kind, xp = type(mp), self._on.xp
        if kind in (ExpectationMP, VarianceMP):
            mean = self._moment(mp, 1) if mp.obs is None else self._mean(mp.obs)
            return mean if kind is ExpectationMP else self._moment(mp, 2) - mean**2
        if kind is ProbabilityMP:
            return self._probabilities(mp)
        if kind is MutualInfoMP:
            parts = *mp.raw_wires, mp.wires
            a, b, both = (entropy_of(_reduced(self._rho, w), xp, mp.log_base) for w in parts)
            return a + b - both
        if kind is VnEntropyMP:
            return entropy_of(_reduced(self._rho, mp.wires), xp, mp.log_base)
        if kind in (PurityMP, DensityMatrixMP):
            matrix = _reduced(self._rho, mp.wires)
            return purity_of(matrix, xp) if kind is PurityMP else matrix
        return mp.process_density_matrix(_reduced(self._rho, self._wires), Wires(self._wires))

    def _mean(self, op: Operator) -> Any:
        """With readout errors, each term of a sum is measured in its own basis, as by shots."""
        if isinstance(op, Sum):
            return sum(map(self._mean, op.operands))
        if isinstance(op, SProd) and not is_complex(op.scalar):
            return self._on.take(op.scalar) * self._mean(op.base)
        return self._moment(ExpectationMP(op), 1)

    def _moment(self, mp: MeasurementProcess, power: int) -> Any:
        if mp.obs is None or self._readout_prob or not mp.obs.has_matrix:
            probabilities, values = self._probabilities(mp), mp.eigvals()
            values = self._on.take(math.real(values) if is_complex(values) else values)
            return self._on.matmul(probabilities, values**power)
        product = self._rho
        for _ in range(power):
            product = image(mp.obs, product)
        return _trace(product)

    def _probabilities(self, mp: MeasurementProcess) -> Any:
        """Those of the outcomes as they are read, in the eigenbasis of any observable."""
        if has_trained_eigenvectors(mp.obs) or is_sparse(mp.obs):
            raise DeviceError(
                f"{NAME} cannot measure {mp.obs.name} in its eigenbasis, as probabilities and "
                "readout errors need, because it is sparse or has trainable eigenvectors"
            )
        rho, on, wires = self._rho, self._on, mp.wires.labels
        for gate in mp.diagonalizing_gates():
            rho = image(gate, _adjoint(image(gate, rho)))
        outcomes = Ket(on.xp.real(_diagonal(_reduced(rho, wires))), wires, on)
        if p := self._readout_prob:
            confusion = on.take(np.array([[1 - p, p], [p, 1 - p]]))
            for wire in wires:
                misread = on.matmul(confusion, outcomes.as_matrix([wire]))
                outcomes = outcomes.with_matrix(misread, [wire])
        return outcomes.amplitudes


def _adjoint(rho: Ket) -> Ket:
    """Transposing only exchanges the labels of rows and columns."""
    half = len(rho.wires) // 2
    conjugate = rho.framework.xp.conj(rho.amplitudes)
    return Ket(conjugate, rho.wires[half:] + rho.wires[:half], rho.framework)


def _reduced(rho: Ket, wires: Sequence[Hashable]) -> Any:
    """The matrix of these wires, [*rows, 2^k, 2^k], with the others traced out."""
    blocks, size = rho.as_matrix(_doubled(wires)), 2 ** len(wires)
    traces = blocks[..., :: isqrt(blocks.shape[-1]) + 1].sum(-1)
    return traces.reshape((*blocks.shape[:-2], size, size))


def _diagonal(matrix: Any) -> Any:
    *rows, size, _ = matrix.shape
    return matrix.reshape((*rows, size * size))[..., :: size + 1]


def _trace(rho: Ket) -> Any:
    return rho.framework.xp.real(_reduced(rho, ())[..., 0, 0])
