"""Runs one quantum circuit on many rows of data, with gradients, on every device at once."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import _native, templates
from ._angles import Angle, acos, asin, atan, cos, exp, log, sin, sqrt, tan, tanh
from ._circuit import Circuit
from ._devices import Device, Shard, devices
from ._native import DeviceError
from ._simulator import Simulator

__version__ = _native.VERSION

__all__ = [
    "Angle",
    "Circuit",
    "Device",
    "DeviceError",
    "Shard",
    "Simulator",
    "acos",
    "asin",
    "atan",
    "cos",
    "devices",
    "exp",
    "log",
    "sin",
    "sqrt",
    "tan",
    "tanh",
    "templates",
]

# A pickle names a class by its module. Naming the public one lets the private modules move.
for _class in (Angle, Circuit, Device, Shard, Simulator):
    _class.__module__ = __name__

if TYPE_CHECKING:
    from . import jax as jax
    from . import pennylane as pennylane
    from . import qiskit as qiskit
    from . import torch as torch
else:

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

    def __getattr__(name: str) -> ModuleType:
        # Each of these front ends imports its framework, so it is loaded only on demand.
        if name in ("torch", "jax", "pennylane", "qiskit"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
