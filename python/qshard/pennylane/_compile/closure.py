"""Notices when something that a QNode's function read, other than its arguments, has changed.

This watches the variables that the function and its helpers name, and the attributes of those that
they name. It compares arrays by their contents, and anything else by its identity.
"""

import functools
import types
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from autograd.numpy.numpy_boxes import ArrayBox

from .._symbols.trace import is_library
from .._values import framework_of, is_constant
from .arguments import fingerprint, is_array

_MISSING = object()


class Closure:
    """Make one before the function runs, and call `settle` afterwards."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.codes: list[types.CodeType] = []  # of the user's functions that it may call
        self._variables: list[tuple[Callable[[], Any], Any]] = []
        self._arrays: list[tuple[Callable[[], Any], Any]] = []
        self._seen: set[object] = set()
        for root in roots:
            self._visit(root, frozenset())

    def settle(self) -> None:
        """Forgets what the function itself has changed, such as a count of its calls."""
        self._variables = [(read, value) for read, value in self._variables if read() is value]
        self._arrays = [(read, state) for read, state in self._arrays if _state(read()) == state]
        self._seen.clear()

    def has_changed(self) -> bool:
        for read, value in self._variables:
            if read() is not value:
                return True
        return any(_state(read()) != state for read, state in self._arrays)

    def watch_array(self, array: Any) -> None:
        """An array that no longer exists has been replaced, and so counts as changed."""
        if id(array) not in self._seen and not isinstance(array, np.generic | ArrayBox):
            self._seen.add(id(array))
            self._arrays.append((weakref.ref(array), _state(array)))

    def _watch(self, read: Callable[[], Any], names: frozenset[str]) -> None:
        value = read()
        if not (isinstance(value, types.ModuleType) and is_library(value.__name__)):
            self._variables.append((read, value))
            self._visit(value, names)

    def _watch_entries(self, mapping: dict[Any, Any], names: frozenset[str]) -> None:
        for name in names & mapping.keys():
            if (id(mapping), name) not in self._seen:
                self._seen.add((id(mapping), name))
                self._watch(functools.partial(mapping.get, name, _MISSING), names)

    def _visit(self, value: Any, names: frozenset[str]) -> None:
        """Follows a value that code with these names and strings can reach."""
        if is_array(value):
            self.watch_array(value)
        elif isinstance(value, types.MethodType):
            self._visit(value.__func__, names)
            self._visit(value.__self__, _names_in(value.__func__))
        elif isinstance(value, functools.partial):
            for part in (value.func, *value.args, *value.keywords.values()):
                self._visit(part, names)
        elif isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, dict):
            self._watch_entries(value, names)
        elif hasattr(value, "__dict__") and not isinstance(value, type):
            self._watch_entries(vars(value), names)

    def _visit_function(self, function: types.FunctionType) -> None:
        if function in self._seen or is_library(function.__module__):
            return
        self._seen.add(function)
        self.codes += _codes_in(function.__code__)
        names = _names_in(function)
        self._watch_entries(function.__globals__, names)
        for cell in function.__closure__ or ():
            self._watch(functools.partial(_contents, cell), names)


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # The variable has no value yet.
        return _MISSING


def _codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes_in(constant)


def _names_in(function: Any) -> frozenset[str]:
    codes = _codes_in(function.__code__) if isinstance(function, types.FunctionType) else ()
    words = (word for code in codes for word in (*code.co_names, *code.co_consts))
    return frozenset(word for word in words if isinstance(word, str))


def _state(array: Any) -> Any:
    if array is None:
        return None
    name = framework_of(array)
    if name == "torch" and not array.is_cpu:  # Reading its contents would wait for the GPU.
        return is_constant(array), array._version, array.data_ptr()
    return name if name == "jax" or array.dtype == object else fingerprint(array)
