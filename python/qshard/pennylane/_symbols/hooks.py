"""Makes `qml.math` treat symbols correctly. For any other value it behaves as it does without this.

PennyLane takes symbols for NumPy's values, which have no gradient and can always be read. It has no
way to register a new kind of traced value, so this file replaces the few functions that would
answer wrongly for one.
"""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import autoray
import numpy as np
import pennylane as qml

from .arrays import is_symbolic, wrapped
from .scalars import ComplexSymbol, Symbol, ValueNeededError

# PennyLane has branches for the abstract values of `jax.jit`. In these modules such a branch only
# skips a shortcut, such as dropping a term whose coefficient is 0, so it is right for all values.
# Elsewhere it may assume something about the value: `Exp` takes its coefficient for imaginary.
_EXACT_WHEN_ABSTRACT = frozenset(
    f"pennylane.{name}"
    for name in (
        "operation",
        "ops.functions.dot",
        "ops.op_math.controlled",
        "ops.qubit.parametric_ops_single_qubit",
        "pauli.pauli_arithmetic",
        "transforms.optimization.cancel_inverses",
        "transforms.optimization.merge_rotations",
        "transforms.split_non_commuting",
    )
)


def install() -> None:
    for kind in (Symbol, ComplexSymbol):
        autoray.register_backend(kind, "numpy")
    _install_is_abstract()
    _install_tensor()
    qml.math.detach = _refusing(qml.math.detach, "detach")
    to_numpy = autoray.get_lib_fn("numpy", "to_numpy")
    autoray.register_function("numpy", "to_numpy", _refusing(to_numpy, "conversion to NumPy"))
    for name in ("imag", "iscomplex", "isreal"):
        autoray.register_function("numpy", name, _of_wrapped(getattr(np, name)))


def _install_is_abstract() -> None:
    original = qml.math.is_abstract

    @functools.wraps(original)
    def is_abstract(tensor: Any, like: Any = None) -> Any:
        if is_symbolic(tensor):
            return sys._getframe(1).f_globals.get("__name__") in _EXACT_WHEN_ABSTRACT
        return original(tensor, like)

    for module in (qml.math, *map(importlib.import_module, _EXACT_WHEN_ABSTRACT)):
        if hasattr(module, "is_abstract"):
            vars(module)["is_abstract"] = is_abstract


def _install_tensor() -> None:
    """Keeps symbols out of the tensors of pennylane.numpy, whose ufuncs fail on them."""
    original = qml.numpy.tensor.__new__

    def new(cls: type, *args: Any, **options: Any) -> Any:
        made = original(cls, *args, **options)
        return wrapped(made) if is_symbolic(made) else made

    qml.numpy.tensor.__new__ = new


def _of_wrapped(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Wraps a function that takes any plain array of objects for real, whatever its entries."""
    return lambda value: function(wrapped(value) if is_symbolic(value) else value)


def _refusing(function: Callable[..., Any], what: str) -> Callable[..., Any]:
    """Wraps a function that cuts a tensor off from its gradient, which no angle can express."""

    @functools.wraps(function)
    def checked(value: Any, *args: Any, **options: Any) -> Any:
        if is_symbolic(value):
            raise ValueNeededError(f"{what} needs the value of a symbol")
        return function(value, *args, **options)

    return checked
