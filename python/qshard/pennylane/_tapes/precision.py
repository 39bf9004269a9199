"""Decides whether a tape runs in single or double precision."""

from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices import ExecutionConfig
from pennylane.math import Interface
from pennylane.tape import QuantumScript

from .._arrays.values import kind_of, parameters_of
from .._operators.steps import GATE_TYPES


class SingleTape(QuantumScript):
    """A tape whose tensors ask for single precision.

    PennyLane's transforms keep a tape's class. So this carries the choice past decompositions that
    widen a tensor, and past the conversion to NumPy that `parameter-shift` makes.
    """


def is_single_type(c_dtype: Any) -> bool:
    if c_dtype not in (np.complex64, np.complex128):
        raise TypeError(f"c_dtype is {c_dtype!r}; it must be numpy.complex64 or numpy.complex128")
    return bool(c_dtype == np.complex64)


def marked(tape: QuantumScript) -> QuantumScript:
    """Makes the tape a `SingleTape` if its tensors ask for single precision."""
    if isinstance(tape, SingleTape) or not asks_for_single(tape):
        return tape
    return SingleTape(tape.operations, tape.measurements, tape.shots, tape.trainable_params)


def rule(single: bool | None, config: ExecutionConfig) -> bool | None:
    """Whether an execution runs in single precision, or None if each tape's tensors decide.

    `single` is the choice that c_dtype made, or None.
    """
    # Rounding to single precision would swamp finite differences.
    is_exact = config.gradient_method in (None, "backprop", qml.gradients.param_shift)
    return None if single is None and is_exact and not _is_callback(config) else bool(single)


def for_callback(results: Any, single: bool | None, config: ExecutionConfig) -> Any:
    """Widens results under `jax.jit`, where PennyLane's callback takes only JAX's widest types."""
    if not (single and _is_callback(config)):
        return results
    import jax

    return jax.tree.map(lambda y: np.asarray(y, np.result_type(y, np.int64)), results)


def _is_callback(config: ExecutionConfig) -> bool:
    return config.interface is Interface.JAX_JIT and config.gradient_method != "backprop"


def asks_for_single(tape: QuantumScript) -> bool:
    if isinstance(tape, SingleTape):
        return True
    widths = set()
    for op in (*tape.operations, *(mp.obs for mp in tape.measurements if mp.obs is not None)):
        for value in op.data if type(op) in GATE_TYPES else parameters_of(op):
            widths.add(kind_of(value).width)
        if "double" in widths:
            break
    return is_single(widths)


def is_single(widths: set[str | None]) -> bool:
    """Whether there are floating PyTorch or JAX tensors, and none in double precision."""
    return "single" in widths and "double" not in widths
