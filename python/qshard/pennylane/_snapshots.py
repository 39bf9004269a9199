"""Takes snapshots: hashable copies of values, which later changes in place do not affect.

Equal snapshots mean equal values, so a key that is made of them is never stale. PennyLane's own
hashes cannot serve, because they round numbers and abbreviate long arrays.

An operator of the user's own class decomposes by the user's code, whose result may depend on more
than the operator. So the snapshot of a user's class or function holds the variables that it reads.
"""

import dis
import enum
import functools
import numbers
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
from pennylane import math
from pennylane.measurements import MeasurementProcess
from pennylane.operation import Operator
from pennylane.wires import Wires

from ._cache import Key
from ._values import framework_of, is_constant

# The code of these packages is taken to give the same result for the same arguments.
_LIBRARIES = {"pennylane", "autograd", "autoray", "jax", "numpy", "scipy", "torch", "qshard"}
_LIBRARIES |= sys.stdlib_module_names - {"__main__"}

# The attributes that an operator or a class derives from its others, or that only identify it.
_DERIVED = {"_batch_size", "_ndim_params", "_pauli_rep", "_hash", "_id", "_abc_impl", "_primitive"}
_DERIVED |= {"_has_overlapping_wires", "_overlapping_ops", "_name", "_num_params"}

_ATOMS = {int, str, bool, type(None)}

# Code that uses a name which begins so may draw random numbers, or treat a gradient specially.
_UNTRACEABLE = (
    "rand",
    "default_rng",
    "detach",
    "stop_gradient",
    "no_grad",
    "requires_grad",
    "unwrap",
)

# Code that uses one of these names may read a file, the clock or the environment.
_OUTSIDE = {"open", "input", "eval", "load", "loadtxt", "read_text", "environ", "getenv", "now"}
_OUTSIDE |= {"perf_counter", "monotonic", "time_ns"}

# A variable is a name or an index within a class, a code object or another variable.
Variable = tuple[object, Key]

# The variables that a decomposition was seen to change, such as a log or a count of calls.
_written: set[Variable] = set()


class NoSnapshotError(Exception):
    """A value may change in a way that no snapshot would show."""


@functools.lru_cache(maxsize=1024)
def is_from_library(kind: type) -> bool:
    return is_library(kind.__module__)


def is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def require_repeatable(op: Operator) -> None:
    """Refuses an operator that is random for want of a seed, and a mid-circuit measurement."""
    given = op.hyperparameters
    if given.get("seed", 0) is None or "meas_uid" in given:
        raise NoSnapshotError


class Camera:
    """Takes the snapshots of one moment, in which it visits each class or function once."""

    def __init__(self) -> None:
        self._code: dict[object, Key] = {}

    def has_seen_variables(self) -> bool:
        return bool(self._code)

    def of(self, value: Any) -> Key:
        kind = type(value)
        if kind in _ATOMS:
            return value
        if kind is Wires:
            return kind, value.labels
        if isinstance(value, (list, tuple)):
            return kind, *map(self.of, value)
        if isinstance(value, dict):
            return kind, *map(self.of, value), *map(self.of, value.values())
        if isinstance(value, (set, frozenset)):
            return frozenset(map(self.of, value))
        if isinstance(value, np.ndarray):
            entries = self.of(value.tolist()) if value.dtype == object else value.tobytes()
            return value.dtype, value.shape, entries
        if isinstance(value, numbers.Number | np.generic | bytes | range | enum.Enum | np.dtype):
            return kind, value
        if isinstance(value, type | types.FunctionType):
            return self._of_code(value)
        return self._of_object(value)

    def attributes(self, value: Any, *left_out: str) -> Key:
        """The snapshot of an object's class and of its attributes."""
        if isinstance(value, Operator):
            require_repeatable(value)
        return self._of_code(type(value)), *[
            (name, item if type(item) in _ATOMS else self.of(item))
            for name, item in vars(value).items()
            if name not in _DERIVED and name not in left_out
        ]

    def _of_object(self, value: Any) -> Key:
        kind = type(value)
        if isinstance(value, np.ufunc) or (
            kind is types.BuiltinFunctionType and isinstance(value.__self__, types.ModuleType)
        ):
            return value
        if isinstance(value, functools.partial):
            return kind, self.of((value.func, value.args, value.keywords))
        if isinstance(value, staticmethod | classmethod | property):
            return self.of(value.fget if isinstance(value, property) else value.__func__)
        if _is_users(value) or isinstance(
            value, Operator | MeasurementProcess | types.SimpleNamespace
        ):
            return self.attributes(value)
        if (
            hasattr(value, "dtype")
            and framework_of(value) in ("torch", "jax")
            and is_constant(value)
        ):
            return kind, self.of(np.asarray(math.to_numpy(value)))
        raise NoSnapshotError

    def _of_code(self, code: Any) -> Key:
        """The snapshot of a class or a function."""
        if isinstance(code, type) and is_from_library(code):
            return code
        if code not in self._code:
            self._code[code] = _name_of(code)  # this ends the recursion of code that names itself
            try:
                self._code[code] = _name_of(code), *self._variables(code)
            except BaseException:
                self._code.clear()
                raise
        return self._code[code]

    def _variables(self, code: Any) -> list[tuple[Variable, Key]]:
        return [
            (name, self.of(value)) for name, value in _variables_of(code) if name not in _written
        ]


class Inventory(Camera):
    """A camera that lists all the variables that it reads, each without those of any code in it."""

    def __init__(self) -> None:
        super().__init__()
        self._listed: set[tuple[Variable, Key]] = set()

    def ignore_changes_since(self, earlier: "Inventory") -> None:
        """Leaves out of all later snapshots the variables that differ from `earlier`'s.

        Call this with the inventories from just before and just after a decomposition. A variable
        that the decomposition itself changes would otherwise make every key a new one.
        """
        _written.update(variable for variable, _ in self._listed ^ earlier._listed)

    def _variables(self, code: Any) -> list[tuple[Variable, Key]]:
        self._listed.update(super()._variables(code))
        return []


def _name_of(code: Any) -> Key:
    """A function that is defined anew in each call is still the same code."""
    return code if isinstance(code, type) else code.__code__


def _is_users(value: Any) -> bool:
    """Whether it is an object that is nothing but its attributes and the user's own class."""
    return hasattr(value, "__dict__") and not any(map(is_from_library, type(value).__mro__[:-1]))


def _variables_of(code: Any) -> Iterator[tuple[Variable, Any]]:
    """Yields the variables that a class or a function may read, with their values."""
    if isinstance(code, type):
        for kind in code.__mro__:
            for name, value in () if is_from_library(kind) else vars(kind).items():
                if name not in _DERIVED and (callable(value) or not name.startswith("__")):
                    yield from _items((kind, name), value, frozenset())
        return
    body = code.__code__
    cells = zip(body.co_freevars, code.__closure__ or (), strict=True)
    scope = {name: cell.cell_contents for name, cell in cells}
    scope["<defaults>"] = code.__defaults__, code.__kwdefaults__
    names: frozenset[str] = frozenset()
    if not is_library(code.__globals__.get("__name__", "")):
        loaded, names = _names_in(body)
        if any(name.startswith(_UNTRACEABLE) or name in _OUTSIDE for name in names):
            raise NoSnapshotError
        scope |= {name: code.__globals__[name] for name in loaded if name in code.__globals__}
    for name, value in scope.items():
        yield from _items((body, name), value, names)


def _items(variable: Variable, value: Any, names: frozenset[str]) -> Iterator[tuple[Variable, Any]]:
    """Yields a variable, or each item of one that can be changed in part.

    Of a module, only the attributes in `names` count, and only if it is the user's.
    """
    items: Any
    if isinstance(value, types.ModuleType):
        named = () if is_library(value.__name__) else sorted(names & vars(value).keys())
        items, names = [(name, vars(value)[name]) for name in named], names - {value.__name__}
    elif isinstance(value, dict):
        items = value.items()
    elif isinstance(value, list):
        is_log = (variable, "length") in _written
        items = [] if is_log else [("length", len(value)), *enumerate(value)]
    elif isinstance(value, types.SimpleNamespace) or _is_users(value):
        items = [("__class__", type(value)), *vars(value).items()]
    else:
        yield variable, value
        return
    for name, item in items:
        yield from _items((variable, name), item, names)


@functools.lru_cache(maxsize=1024)
def _names_in(body: types.CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The global names that a function or one within it loads, and all the names that it uses."""
    names = {step.argval for step in dis.get_instructions(body) if step.opname == "LOAD_GLOBAL"}
    attributes = set(body.co_names)
    for inner in body.co_consts:
        if isinstance(inner, types.CodeType):
            inner_names, inner_attributes = _names_in(inner)
            names |= inner_names
            attributes |= inner_attributes
    return frozenset(names), frozenset(attributes)
