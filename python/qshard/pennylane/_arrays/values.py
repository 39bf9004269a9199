"""Inspects parameters of any framework, without computing with them."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pennylane as qml
from autograd.tracer import getval
from pennylane import math
from pennylane.operation import Operator
from pennylane.ops.op_math import LinearCombination, Pow, Prod, SProd, Sum
from pennylane.tape import QuantumScript
from scipy.sparse import issparse

PAULIS = {qml.X: "X", qml.Y: "Y", qml.Z: "Z"}
_WITHOUT_OWN_DATA = {*PAULIS, Prod, Sum, LinearCombination}

_frameworks: dict[type, str] = {}


def framework_of(value: Any) -> str:
    """PennyLane's name for the value's framework, or "symbols".

    An array of pennylane.numpy that Autograd is not tracing counts as NumPy's.
    """
    kind = type(value)
    if kind not in _frameworks:
        name = math.get_interface(value)
        if kind.__module__.startswith("qshard.pennylane._symbols"):
            name = "symbols"
        elif isinstance(value, np.ndarray) or name == "scipy":
            name = "numpy"
        _frameworks[kind] = name
    return _frameworks[kind]


def is_plain(value: Any) -> bool:
    return framework_of(value) == "numpy"


def is_constant(value: Any) -> bool:
    """Whether the value is known already, and nothing will ask for a derivative by it."""
    name = framework_of(value)
    if name == "torch":
        import torch

        dual: Any = torch.autograd.forward_ad.unpack_dual
        return not (value.requires_grad or is_hidden(value) or dual(value).tangent is not None)
    return name == "numpy" or not (name == "symbols" or math.requires_grad(value))


def is_hidden(value: Any) -> bool:
    """Whether a transform such as `jax.jit` or `torch.vmap` hides the value."""
    name = framework_of(value)
    if name == "torch":
        import torch

        return bool(torch._C._functorch.is_functorch_wrapped_tensor(value))
    return name == "jax" and bool(math.is_abstract(value))


def shape_of(value: Any) -> tuple[int, ...]:
    return tuple(getattr(value, "shape", ()))


_type_names: dict[object, str] = {}


def type_name(value: Any) -> str:
    """The name of the value's dtype, such as "float32", or of its class for a Python number."""
    dtype = getattr(value, "dtype", None)
    if dtype is None:
        return type(getval(value)).__name__
    if dtype not in _type_names:
        _type_names[dtype] = getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")
    return _type_names[dtype]


def is_complex(value: Any) -> bool:
    return "complex" in type_name(value)


@dataclass(frozen=True, eq=False)
class Kind:
    """What a parameter's type says about it. Equal kinds are the same object."""

    framework: str
    is_complex: bool
    is_odd: bool  # it is no dense array of numbers, but for instance a sparse matrix or a list
    width: str | None  # "single" or "double" for a floating tensor of PyTorch or JAX


_kind = functools.cache(Kind)
REAL_PLAIN = _kind("numpy", False, False, None)
COMPLEX_PLAIN = _kind("numpy", True, False, None)
_kinds: dict[object, Kind] = {(float, None): REAL_PLAIN, (int, None): REAL_PLAIN}


def kind_of(value: Any) -> Kind:
    key = type(value), getattr(value, "dtype", None)
    if (kind := _kinds.get(key)) is not None:
        return kind
    framework, name = framework_of(value), type_name(value)
    is_floating = "float" in name or "complex" in name
    is_number = is_floating or "int" in name or "bool" in name or framework == "symbols"
    width = None
    if is_floating and framework in ("torch", "jax"):
        width = "double" if name in ("float64", "complex128") else "single"
    kind = _kind(framework, "complex" in name, not is_number or issparse(value), width)
    if key[1] is not None:
        _kinds[key] = kind
    return kind


def is_operator(value: Any) -> bool:
    """For each new type, `isinstance` would ask all the hundreds of subclasses of `Operator`."""
    return Operator in type(value).__mro__


def parts_of(op: Any) -> Iterator[Any]:
    """Yields an operator, and all the operators within it."""
    pending = [op]
    while pending:
        yield (part := pending.pop())
        if type(part) not in PAULIS:
            parts = getattr(part, "operands", None) or (
                [part.base] if hasattr(part, "base") else []
            )
            pending += reversed(parts)


def parameters_of(op: Any) -> Iterator[Any]:
    """Yields an operator's `data`, and the coefficients and exponents that `data` omits."""
    for part in parts_of(op):
        if type(part) is SProd:
            yield part.scalar
        elif type(part) not in _WITHOUT_OWN_DATA:
            yield from part.data
            if isinstance(part, Pow):
                yield part.z


def is_trained(op: Any) -> bool:
    """Whether the operator has a parameter that is trainable, or that JAX traces."""
    return op is not None and not all(map(is_constant, parameters_of(op)))


def has_gradients(tape: QuantumScript) -> bool:
    return any(map(is_trained, [*tape.operations, *(mp.obs for mp in tape.measurements)]))
