"""Hides the differences between NumPy, Autograd, PyTorch and JAX for one call."""

import functools
import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pennylane.exceptions import DeviceError

from ..._runner import Runner
from . import in_autograd
from .values import framework_of, type_name

_MODULES = {"numpy": "numpy", "autograd": "autograd.numpy", "torch": "torch", "jax": "jax.numpy"}
_module = functools.cache(importlib.import_module)

_STACKED_AT_ONCE = 64


@dataclass(frozen=True)
class Framework:
    name: str
    single: bool
    torch_device: Any = None  # the torch.device of the results

    @property
    def xp(self) -> Any:
        """The framework's module of functions that have NumPy's names."""
        return _module(_MODULES[self.name])

    def take(self, value: Any, *, is_complex: bool = False) -> Any:
        """Converts a value of this framework or of NumPy to the call's precision and device."""
        names = ("complex128", "complex64") if is_complex else ("float64", "float32")
        dtype = names[self.single]
        if framework_of(value) == "numpy":
            # This copies, since PyTorch takes neither negative strides nor read-only memory.
            value = np.array(value, dtype)
        if self.name == "torch":
            torch = self.xp
            return torch.as_tensor(value, dtype=getattr(torch, dtype), device=self.torch_device)
        if self.name == "jax":
            import jax

            return jax.numpy.asarray(value, jax.dtypes.canonicalize_dtype(dtype))
        if not hasattr(value, "dtype"):  # a Python float that Autograd traces
            return value * np.ones((), dtype)
        return value if value.dtype == dtype else value.astype(dtype)

    def stack(self, values: Sequence[Any], axis: int) -> Any:
        """Stacks PyTorch's or JAX's tensors, and converts the result as `take` does."""
        is_alike = len({value.dtype for value in values}) == 1
        if self.name == "torch":
            is_alike = is_alike and len({value.device for value in values}) == 1
        stack = _stack_in_jax if self.name == "jax" else self.xp.stack
        return self.take(stack(values if is_alike else list(map(self.take, values)), axis))

    def matmul(self, a: Any, b: Any) -> Any:
        """On a GPU, JAX would by default round the factors to ten bits."""
        return self.xp.matmul(a, b, **{"precision": "highest"} if self.name == "jax" else {})

    def part(self, value: Any) -> Any:
        """Makes a result of a slice of the outputs.

        Under PyTorch this copies, since changing one view in place would affect all of the results.
        """
        if self.name != "torch":
            return value
        return value.clone(memory_format=self.xp.contiguous_format)

    def run(self, runner: Runner, x: Any, w: Any) -> Any:
        """Computes the outputs for inputs x and weights w, differentiably in this framework."""
        if self.name == "torch":
            from ...torch import _dispatch

            return _dispatch.run(runner, x, w)
        if self.name == "jax":
            from ...jax import _function, _lowering

            runner.open()
            return _function.apply(_lowering.Target(runner.key, runner.sizes), x, w)
        return (in_autograd.run if self.name == "autograd" else in_autograd.evaluate)(runner, x, w)


def _stack_in_jax(values: Sequence[Any], axis: int) -> Any:
    """Stacks a few values at a time, with one compiled function.

    Outside `jax.jit`, the plain `stack` is an operation for each value, and each is slow to
    differentiate. One function of thousands of values would take many seconds to compile.
    """
    import jax

    firsts = range(0, len(values), _STACKED_AT_ONCE)
    parts = [_jitted_stack()(values[first : first + _STACKED_AT_ONCE], axis) for first in firsts]
    return parts[0] if len(parts) == 1 else jax.numpy.concatenate(parts, axis)


@functools.cache
def _jitted_stack() -> Any:
    import jax

    return jax.jit(jax.numpy.stack, static_argnums=1)


def choose(values: Sequence[Any], default: str, single: bool) -> Framework:
    """The framework of the values, or `default` if they are all from NumPy.

    Under PyTorch, the first tensor that is on a GPU decides the device of the results.
    """
    names = {framework_of(value) for value in values} - {"numpy"} or {default}
    if len(names) > 1 or not names <= _MODULES.keys():
        raise DeviceError(
            f"parameters from {' and '.join(sorted(names))} are not supported by qshard; "
            "they must be from one of Autograd, PyTorch and JAX, or from NumPy"
        )
    (name,) = names
    if name != "torch":
        return Framework(name, single)
    tensors = [value for value in values if framework_of(value) == "torch"]
    away = [tensor for tensor in tensors if not tensor.is_cpu] or tensors
    return Framework(name, single, away[0].device if away else None)


def of_array(value: Any) -> Framework:
    """The framework of one array, in single precision only if that is a narrow tensor."""
    is_narrow = type_name(value) not in ("float64", "complex128", "int64")
    return choose([value], "numpy", single=is_narrow and framework_of(value) in ("torch", "jax"))
