"""Decides whether a tape runs in single or double precision."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices import ExecutionConfig
from pennylane.math import Interface
from pennylane.tape import QuantumScript

from ._values import framework_of, parameters_of, type_name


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
    if not _asks_for_single(tape):
        return tape
    return SingleTape(tape.operations, tape.measurements, tape.shots, tape.trainable_params)


def rule(single: bool | None, config: ExecutionConfig) -> Callable[[QuantumScript], bool]:
    """Returns a function that says whether a tape runs in single precision.

    `single` is the choice that c_dtype made, or None.
    """
    # Rounding to single precision would swamp finite differences.
    is_exact = config.gradient_method in (None, "backprop", qml.gradients.param_shift)
    if single is None and is_exact and not _is_callback(config):
        return lambda tape: isinstance(tape, SingleTape) or _asks_for_single(tape)
    return lambda _: bool(single)


def for_callback(results: Any, single: bool | None, config: ExecutionConfig) -> Any:
    """Widens results under `jax.jit`, where PennyLane's callback takes only JAX's widest types."""
    if not (single and _is_callback(config)):
        return results
    import jax

    return jax.tree.map(lambda y: np.asarray(y, np.result_type(y, np.int64)), results)


def _is_callback(config: ExecutionConfig) -> bool:
    return config.interface is Interface.JAX_JIT and config.gradient_method != "backprop"


def _asks_for_single(tape: QuantumScript) -> bool:
    """Whether the tape has floating PyTorch or JAX tensors, and none in double precision."""
    observables = [mp.obs for mp in tape.measurements if mp.obs is not None]
    types = {
        type_name(value)
        for op in (*tape.operations, *observables)
        for value in parameters_of(op)
        if framework_of(value) in ("torch", "jax")
    }
    is_floating = any("float" in name or "complex" in name for name in types)
    return is_floating and types.isdisjoint(("float64", "complex128"))
