"""Notices when something that a QNode's function read, other than its arguments, has changed.

This follows the variables that the function and its helpers name. Within their values it follows
the attributes that they name, the methods of the user's classes, the items of containers, and the
parameters of operators. It compares arrays by their contents, and anything else by its identity.

A snapshot of _caching follows the same variables, but cannot serve here. It copies all that it
reaches in each call, and gives up on a value that it cannot copy, such as a PyTorch module.
"""

import functools
import operator
import site
import sys
import types
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._arrays.values import is_constant, is_operator, parts_of
from .._caching.bytecode import codes_in, function_of, names_used
from .._caching.snapshots import is_from_library, is_library
from .arguments import fingerprint

_MISSING = object()
_OF_OPERATORS = frozenset(("data", "_data", "scalar", "_hyperparameters"))
# The objects of these modules are data, so every attribute of one counts.
_OF_DATA = "scipy.sparse.", "networkx.classes."
# Code that names a class reaches these methods without naming them.
_CALLED_FOR_A_CLASS = frozenset(
    ("__init__", "decomposition", "compute_decomposition", "matrix", "compute_matrix")
)
_INSTALLED = *site.getsitepackages(), site.getusersitepackages()
_Watched = list[tuple[Callable[[], Any], Any]]


class Closure:
    """Make one before the function runs, and call `settle` afterwards."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.codes: list[types.CodeType] = []  # of the user's functions that it may call
        self.library_functions: set[types.FunctionType] = set()  # those that its variables hold
        # Each entry is a function that reads something, and what it gave.
        self._identical: _Watched = []
        self._equal: _Watched = []
        self._seen: set[object] = set()
        self._pending = [(root, frozenset[str]()) for root in roots]
        while self._pending:
            self._visit(*self._pending.pop())

    def settle(self) -> None:
        """Forgets what the function itself has changed, such as a count of its calls."""
        self._identical = [(read, value) for read, value in self._identical if read() is value]
        self._equal = [(read, value) for read, value in self._equal if read() == value]
        self._seen.clear()

    def has_changed(self) -> bool:
        for read, value in self._identical:
            if read() is not value:
                return True
        return bool(self._equal) and any(read() != value for read, value in self._equal)

    def watch_value(self, read: Callable[[], Any]) -> None:
        """It counts as a change if `read` later gives a value that is not equal to this one."""
        self._equal.append((read, read()))

    def watch_tensor(self, tensor: Any) -> None:
        """A tensor that no longer exists has been replaced, and so counts as changed."""
        if self._is_new(id(tensor)):
            self.watch_value(functools.partial(_state_of_tensor, weakref.ref(tensor)))

    def _is_new(self, key: object) -> bool:
        count = len(self._seen)
        self._seen.add(key)
        return len(self._seen) > count

    def _watch(self, read: Callable[[], Any], names: frozenset[str]) -> None:
        value = read()
        if not (isinstance(value, types.ModuleType) and is_library(value.__name__)):
            self._identical.append((read, value))
            self._pending.append((value, names))

    def _watch_attributes(self, attributes: dict[str, Any], names: frozenset[str]) -> None:
        for name in names & attributes.keys():
            if self._is_new((id(attributes), name)):
                self._watch(functools.partial(attributes.get, name, _MISSING), names)

    def _visit(self, value: Any, names: frozenset[str]) -> None:
        """Follows a value that code with these names can reach."""
        if isinstance(value, np.ndarray):
            if self._is_new(id(value)):
                self.watch_value(value.tobytes)
        elif isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, types.MethodType):
            self._pending += [(value.__func__, names), (value.__self__, _names_in(value.__func__))]
        elif isinstance(value, functools.partial):
            self._pending.append(((value.func, value.args, value.keywords), names))
        elif isinstance(value, list | tuple | set | dict):
            self._visit_container(value, names)
        elif isinstance(value, staticmethod | classmethod | property):
            self._pending.append((function_of(value), names))
        elif isinstance(value, type):
            self._visit_class(value, names | _CALLED_FOR_A_CLASS)
        elif is_operator(value):
            self._pending.append((type(value), names))
            for part in parts_of(value):
                if part.num_params:
                    self._watch_attributes(vars(part), _OF_OPERATORS)
        else:
            self._visit_object(value, names)

    def _visit_object(self, value: Any, names: frozenset[str]) -> None:
        kind: type = type(value)
        attributes = getattr(value, "__dict__", {})
        if kind.__module__.startswith(_OF_DATA):
            self._watch_attributes(attributes, frozenset(attributes))
            return
        names = self._visit_class(kind, names | {"__call__"})
        self._watch_attributes(attributes, names)
        for name in () if is_from_library(kind) else names:
            is_slot = isinstance(getattr(kind, name, None), types.MemberDescriptorType)
            if is_slot and self._is_new((id(value), name)):
                self._watch(functools.partial(getattr, value, name, _MISSING), names)

    def _visit_class(self, kind: type, names: frozenset[str]) -> frozenset[str]:
        """Watches a user's class, and gives `names` with those in the methods that they reach."""
        own = [vars(base) for base in kind.__mro__ if _is_users_own(base)]
        count = 0
        while own and len(names) > count:
            count = len(names)
            methods = [function_of(one[name]) for one in own for name in names & one.keys()]
            names = names.union(*map(_names_in, methods))
        if own and self._is_new((kind, names)):
            for attributes in own:
                for name in names & attributes.keys():
                    self._watch(functools.partial(attributes.get, name, _MISSING), names)
        return names

    def _visit_container(self, container: Any, names: frozenset[str]) -> None:
        if isinstance(container, tuple):
            self._pending += [(item, names) for item in container]
        elif self._is_new(id(container)):
            items = container.values() if isinstance(container, dict) else container
            self.watch_value(functools.partial(_are_identical, items, list(items)))
            self._pending += [(item, names) for item in items]

    def _visit_function(self, function: types.FunctionType) -> None:
        if not self._is_new(function):
            return
        # A decorator gives its function the module of the one that it wraps, but not its globals.
        self._pending.append((getattr(function, "__wrapped__", None), frozenset()))
        if is_library(function.__globals__.get("__name__")):
            self.library_functions.add(function)
            return
        self._pending.append(((function.__defaults__, function.__kwdefaults__), frozenset()))
        self.codes += codes_in(function.__code__)
        names = _names_in(function)
        self._watch_attributes(function.__globals__, names)
        for cell in function.__closure__ or ():
            self._watch(functools.partial(_contents, cell), names)


@functools.lru_cache(maxsize=1024)
def _is_users_own(kind: type) -> bool:
    """The methods of an installed class, such as a table of pandas, reach too much to watch."""
    path = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return not (is_from_library(kind) or path.startswith(_INSTALLED))


def _are_identical(items: Any, before: list[Any]) -> bool:
    return len(items) == len(before) and all(map(operator.is_, items, before))


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # The variable has no value yet.
        return _MISSING


def _names_in(function: Any) -> frozenset[str]:
    return names_used(function.__code__) if type(function) is types.FunctionType else frozenset()


def _state_of_tensor(reference: Callable[[], Any]) -> Any:
    if (tensor := reference()) is None:
        return None
    if not tensor.is_cpu:  # Reading its contents would wait for the GPU.
        return is_constant(tensor), tensor._version, tensor.data_ptr()
    return fingerprint(tensor)
