"""The ways in which the device refuses a tape.

Some refusals depend on a parameter's value, or on whether it is being differentiated. Under
`jax.jit` neither is known when the device sees the tape, so that check is left to JAX.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pennylane import math
from pennylane.exceptions import DeviceError

from .values import framework_of, is_constant


class UnsupportedError(Exception):
    """The library cannot run a tape. The message names the cause, as a noun phrase."""


class UnpreparedError(Exception):
    """A tape cannot be translated operation by operation until it has been prepared as a whole."""


def refuse_if(condition: Any, error: Exception) -> None:
    """Raises the error if any entry of the condition is true; under `jax.jit`, when that runs."""

    def check(known: Any) -> None:
        if np.any(math.to_numpy(known)):
            raise error

    if math.is_abstract(condition):
        import jax

        jax.debug.callback(check, condition)
    else:
        check(condition)


def refuse_gradient(values: Iterable[Any], message: str, where: Any = None) -> None:
    """Raises DeviceError if one of the values is differentiated.

    `where` limits that to the values for which this function gives a true entry.
    """

    def refuse(value: Any) -> None:
        refuse_if(True if where is None else where(math.detach(value)), DeviceError(message))

    for value in values:
        if is_constant(value):
            continue
        if framework_of(value) == "jax":
            _call_when_differentiated(refuse, value)
        elif framework_of(value) != "torch" or _is_torch_differentiating():
            refuse(value)


def _is_torch_differentiating() -> bool:
    import torch

    return torch.is_grad_enabled() or torch.autograd.forward_ad._current_level >= 0


def _call_when_differentiated(function: Any, value: Any) -> None:
    """JAX applies a custom rule when it differentiates, even if nothing uses the result."""
    import jax

    def rule(primals: Any, tangents: Any) -> Any:
        function(primals[0])
        return primals[0], tangents[0]

    identity = jax.custom_jvp(lambda x: x)
    identity.defjvp(rule)
    identity(value)
