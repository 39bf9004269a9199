"""Separates the arguments of a call into inputs, weights and a key for everything else."""

import copy
import inspect
import io
import numbers
import pickle
import types
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
from autograd.builtins import DictBox, SequenceBox

from .._arrays.values import framework_of, is_constant, shape_of, type_name

_BY_VALUE = frozenset((type(None), bool, int, str, bytes, range))
_BY_IDENTITY = (type, types.FunctionType, types.BuiltinFunctionType, types.ModuleType)
_SEQUENCES = (list, tuple, SequenceBox)
_MAPPINGS = (dict, DictBox)
_KINDS = inspect.Parameter


class Parameters:
    """The parameters of a QNode's function, and which of them are inputs."""

    def __init__(self, function: Callable[..., Any], inputs: Iterable[str]) -> None:
        self._signature = inspect.signature(function)
        kinds = {name: parameter.kind for name, parameter in self._signature.parameters.items()}
        self._rest = next((name for name in kinds if kinds[name] is _KINDS.VAR_KEYWORD), None)
        self.names = [name for name in kinds if name != self._rest]
        self._is_plain = set(kinds.values()) <= {_KINDS.POSITIONAL_OR_KEYWORD}
        self.inputs = frozenset(inputs)
        if self._rest is None and (unknown := self.inputs - kinds.keys()):
            raise ValueError(
                f"inputs has {sorted(map(repr, unknown))[0]}, but the arguments of the QNode are "
                f"{self.names}"
            )

    def named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Gives every argument by its name, with the defaults for those that were left out."""
        if self._is_plain and not kwargs and len(args) == len(self.names):
            return dict(zip(self.names, args, strict=True))
        if self._is_plain and not args and kwargs.keys() == set(self.names):
            return {name: kwargs[name] for name in self.names}
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        rest = bound.arguments.pop(self._rest) if self._rest else {}
        named: dict[str, Any] = bound.arguments | rest
        if missing := self.inputs - named.keys():
            raise TypeError(f"the call lacks the input {min(missing)!r}")
        return named

    def call(self, function: Callable[..., Any], named: dict[str, Any]) -> Any:
        bound = self._signature.bind_partial()
        bound.arguments.update({name: named[name] for name in self.names})
        rest = {name: value for name, value in named.items() if name not in self.names}
        return function(*bound.args, **bound.kwargs, **rest)


class Arguments:
    """The arrays of one call. Calls with equal keys differ only in their values and rows."""

    __slots__ = ("input_names", "inputs", "key", "named", "rows", "weights")

    def __init__(self, named: dict[str, Any], input_names: frozenset[str]) -> None:
        self.named, self.input_names = named, input_names
        self.inputs: list[Any] = []
        self.weights: list[Any] = []
        self.rows: tuple[int, ...] = ()  # the length of the axis of rows, if there is one
        self.key = tuple([(name, self._key(name, value)) for name, value in named.items()])

    def key_with_types(self) -> Any:
        arrays = *self.inputs, *self.weights
        return self.key, tuple((type(array), type_name(array)) for array in arrays)

    def _key(self, name: str, value: Any) -> Hashable:
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
            raise ValueError(f"{name} has masked entries; every entry must be a number")
        is_input = name in self.input_names
        if is_input and (array := _as_input(value)) is not None:
            self._add_input(name, array)
            return tuple(array.shape[1:])
        if _is_weight(name, value):
            self.weights.append(value)
            return shape_of(value)
        if isinstance(value, _SEQUENCES):
            return _container_type(value), *[self._key(name, item) for item in value]
        if isinstance(value, _MAPPINGS):
            items = [(fingerprint(key), self._key(name, value[key])) for key in value]
            return _container_type(value), *items
        try:
            return "static", fingerprint(value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise TypeError(
                f"the argument {name} is static, and must be picklable so that compile can tell "
                f"when it has changed: {error}"
            ) from error

    def _add_input(self, name: str, array: Any) -> None:
        if not type_name(array).startswith(("float", "bfloat", "int", "uint", "bool")):
            raise ValueError(f"the input {name} has dtype {array.dtype}; it must hold real numbers")
        rows = shape_of(array)[:1]
        if not rows:
            raise ValueError(f"the input {name} is a scalar; it must have a leading axis of rows")
        if self.inputs and rows != self.rows:
            raise ValueError(
                f"the input {name} has {rows[0]} rows, and an earlier one has {self.rows[0]}; "
                "they must match"
            )
        self.rows = rows
        self.inputs.append(array)

    def replaced(self, replace: Callable[[Any, bool], Any]) -> dict[str, Any]:
        """Gives the arguments with `replace(array, is_input)` in place of each array, in order."""

        def visit(name: str, value: Any) -> Any:
            if name in self.input_names and (array := _as_input(value)) is not None:
                return replace(array, True)
            if _is_weight(name, value):
                return replace(value, False)
            if isinstance(value, _SEQUENCES):
                kind = _container_type(value)
                return getattr(kind, "_make", kind)([visit(name, item) for item in value])
            if isinstance(value, _MAPPINGS):
                mapping = copy.copy(value) if isinstance(value, dict) else {}
                mapping.update({key: visit(name, value[key]) for key in value})
                return mapping
            return value

        return {name: visit(name, value) for name, value in self.named.items()}


def is_array(value: Any) -> bool:
    """Whether the value is an array or a scalar of NumPy, Autograd, PyTorch or JAX."""
    if isinstance(value, (np.ndarray, np.generic)):
        return True
    return framework_of(value) in ("torch", "jax", "autograd") and hasattr(type(value), "ndim")


def _container_type(value: Any) -> Any:
    return type(value._value) if isinstance(value, (SequenceBox, DictBox)) else type(value)


def _as_input(value: Any) -> Any:
    """Gives an input as one array, or None if it is a container of arrays or is static."""
    if is_array(value):
        return value
    first = value
    while isinstance(first, (list, tuple)) and first:
        first = first[0]
    if isinstance(first, (numbers.Number, np.bool_)) or hasattr(value, "__array__"):
        return np.asarray(value)
    return None


def _is_weight(name: str, value: Any) -> bool:
    if not is_array(value):
        return False
    kind = type_name(value)
    if "float" in kind:
        return True
    if is_constant(value):
        return False
    if "complex" in kind:
        raise ValueError(f"the argument {name} is complex and trained; a weight must be real")
    return True  # JAX traces these integers, so they have no value to be static with.


class _Fingerprinter(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.kept: list[object] = []

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, _BY_IDENTITY):
            self.kept.append(value)
            return len(self.kept)
        if is_array(value) and framework_of(value) != "numpy":
            return repr(_of_array(value))
        return None


def _of_array(value: Any) -> Hashable:
    if not is_constant(value):
        return "trained"
    array = value.numpy(force=True) if framework_of(value) == "torch" else np.asarray(value)
    return array.dtype, array.shape, array.tobytes()


def fingerprint(value: Any) -> Any:
    """A key that is equal only for equal contents.

    A value's own hash will not do. An object may change and keep its hash, 1 equals 1.0 and True,
    and PennyLane's operators equal those with nearly the same parameters.
    """
    kind = type(value)
    if kind in _BY_VALUE:
        return kind, value
    if kind is float:
        return value.hex()
    if is_array(value) and type_name(value) != "object":
        return _of_array(value)
    file = io.BytesIO()
    pickler = _Fingerprinter(file)
    pickler.dump(value)
    return file.getvalue(), *pickler.kept
