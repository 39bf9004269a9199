"""Takes snapshots: hashable copies of values, which later changes in place do not affect.

Equal snapshots mean equal values, so a key that is made of them is never stale. PennyLane's own
hashes cannot serve, because they round numbers and abbreviate long arrays.

An operator of the user's own class decomposes by the user's code, whose result may depend on more
than the operator. So the snapshot of a user's class or function holds the variables that it reads.
"""

import contextlib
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

from .._arrays.values import framework_of, is_constant, is_operator
from .bytecode import Names, function_of, is_pure, names_in, uses_impure_builtin
from .cache import Key

# The code of these packages is taken to give the same result for the same arguments.
_LIBRARIES = {"pennylane", "autograd", "autoray", "jax", "numpy", "scipy", "torch", "qshard"}
_LIBRARIES |= sys.stdlib_module_names - {"__main__"}

# The attributes that an operator or a class derives from its others, or that only identify it.
_DERIVED = {"_batch_size", "_ndim_params", "_pauli_rep", "_hash", "_id", "_abc_impl", "_primitive"}
_DERIVED |= {"_has_overlapping_wires", "_overlapping_ops", "_name", "_num_params"}

_ATOMS = {int, str, bool, type(None)}
_IMMUTABLE = float, np.generic, bytes, range, enum.Enum, np.dtype, numbers.Number

# A variable is a name or an index within a class, a code object or another variable.
Variable = tuple[object, Key]

# The integers that a decomposition was seen to change: counts of calls, and lengths of logs.
_counters: set[Variable] = set()


class NoSnapshotError(Exception):
    """A value may change in a way that no snapshot would show."""


@functools.lru_cache(maxsize=1024)
def is_from_library(kind: type) -> bool:
    module = kind.__module__
    if module in ("abc", "types"):  # A class that a call of `type` makes claims one of these.
        return getattr(sys.modules[module], kind.__name__, None) is kind
    return is_library(module)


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
        if isinstance(value, (type, types.FunctionType)):
            return self._of_code(value)
        if isinstance(value, _IMMUTABLE):
            return kind, value
        return self._of_object(value)

    def attributes(self, value: Any, *left_out: str) -> Key:
        """The snapshot of an object's class and of its attributes."""
        if is_operator(value):
            require_repeatable(value)
        # The user's own code may read a name or an `id`.
        kind: type = type(value)
        derived = _DERIVED if is_from_library(kind) else _DERIVED - {"_name", "_id"}
        return self._of_code(kind), *[
            (name, item if type(item) in _ATOMS else self.of(item))
            for name, item in vars(value).items()
            if name not in derived and name not in left_out
        ]

    def _of_object(self, value: Any) -> Key:
        kind = type(value)
        if isinstance(value, np.ufunc) or (
            kind is types.BuiltinFunctionType
            and isinstance(value.__self__, types.ModuleType)
            and is_pure(value.__self__.__name__, value.__name__)
        ):
            return value
        if isinstance(value, functools.partial):
            return kind, self.of((value.func, value.args, value.keywords))
        if isinstance(value, staticmethod | classmethod | property):
            return self.of(function_of(value))
        if (
            is_operator(value)
            or _is_users(value)
            or isinstance(value, MeasurementProcess | types.SimpleNamespace)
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
            if not is_pure(code.__module__.partition(".")[0]):  # such as `datetime` or `Path`
                raise NoSnapshotError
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
            (name, self.of(value)) for name, value in _variables_of(code) if name not in _counters
        ]


class Inventory(Camera):
    """A camera that lists the integer variables that it reads."""

    def __init__(self) -> None:
        super().__init__()
        self._integers: dict[Variable, int] = {}

    def ignore_counters(self, earlier: "Inventory") -> None:
        """Leaves out of all later snapshots the integers that differ from `earlier`'s.

        Call this with the inventories from just before and just after a decomposition. A count that
        the decomposition itself keeps would otherwise make every key a new one.
        """
        before = earlier._integers
        _counters.update(name for name, n in self._integers.items() if before.get(name, n) != n)

    def _variables(self, code: Any) -> list[tuple[Variable, Key]]:
        for name, value in _variables_of(code):
            if type(value) is int:
                self._integers[name] = value
            with contextlib.suppress(NoSnapshotError):  # A log may hold symbols.
                self.of(value)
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
                    yield from _items((kind, name), value, Names())
        return
    body, module = code.__code__, code.__globals__.get("__name__", "")
    cells = zip(body.co_freevars, code.__closure__ or (), strict=True)
    scope = {name: cell.cell_contents for name, cell in cells}
    scope["<defaults>"] = code.__defaults__, code.__kwdefaults__
    if is_library(module):
        names, is_traceable = Names(), is_pure(module, code.__name__)
    else:
        names = names_in(body)
        scope |= {name: code.__globals__[name] for name in names.globals & code.__globals__.keys()}
        scope["<attributes>"] = vars(code)
        is_traceable = names.is_traceable and not uses_impure_builtin(names, scope)
    if not is_traceable:
        raise NoSnapshotError
    for name in sorted(scope):
        yield from _items((body, name), scope[name], names)


def _items(variable: Variable, value: Any, names: Names) -> Iterator[tuple[Variable, Any]]:
    """Yields a variable, or each item of one that can be changed in part."""
    items: Any
    if isinstance(value, types.ModuleType):
        items = _attributes_read(value, variable[1], names)
        names = names._replace(used=names.used - {value.__name__})  # modules may import each other
    elif isinstance(value, dict):
        items = value.items()
    elif isinstance(value, list):
        is_log = (variable, "length") in _counters and variable[1] not in names.whole
        items = [] if is_log else [("length", len(value)), *enumerate(value)]
    elif isinstance(value, types.SimpleNamespace) or _is_users(value):
        items = [("__class__", type(value)), *vars(value).items()]
    else:
        yield variable, value
        return
    for name, item in items:
        yield from _items((variable, name), item, names)


def _attributes_read(module: types.ModuleType, alias: Key, names: Names) -> list[tuple[str, Any]]:
    """The variables that code with these names may read in the module that it calls `alias`."""
    if is_library(module.__name__):
        if is_pure(module.__name__):
            return []
    elif names.used and isinstance(alias, str) and alias not in names.whole:
        return [(name, vars(module)[name]) for name in sorted(names.used & vars(module).keys())]
    raise NoSnapshotError
