"""Walks the public names of the Python package, for its reference and for the tests that pin it."""

import importlib
import inspect
from collections.abc import Iterator
from typing import Any

MODULES = [
    "qshard",
    "qshard.templates",
    "qshard.torch",
    "qshard.jax",
    "qshard.pennylane",
    "qshard.qiskit",
]


def public() -> Iterator[tuple[str, Any]]:
    """Yields each public function, class and member of a class, with its full name."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            if not inspect.ismodule(value):
                yield f"{module.__name__}.{name}", value
            if inspect.isclass(value):
                yield from ((f"{module.__name__}.{name}.{n}", v) for n, v in _members(value))


def _members(cls: type) -> Iterator[tuple[str, Any]]:
    """Yields a class's public members, except those that it inherits from a framework."""
    for base in cls.__mro__:
        if base.__module__.startswith("qshard"):
            for name in vars(base):
                if name == "__call__" or not name.startswith("_"):
                    yield name, getattr(cls, name)


def signature(value: Any) -> str:
    """Returns a signature without annotations or `self`, or "" for what users do not call."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return ""
    if getattr(value, "__name__", "") == "Angle":  # only a circuit makes one
        return ""
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))
