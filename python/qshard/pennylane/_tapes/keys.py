"""Separates an operator into its parameters' values and a key, which holds all the rest.

Operators with equal keys differ only in those values and in the length of their batch. `rebuilt`
goes the other way: it copies an operator with other values, such as symbols.
"""

import copy
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from pennylane import math
from pennylane.operation import Operator
from pennylane.ops.op_math import Adjoint, Controlled, Evolution, Exp, Prod, SProd, Sum

from .._arrays.values import COMPLEX_PLAIN, PAULIS, REAL_PLAIN, Kind, is_operator, kind_of, shape_of
from .._caching.cache import Key
from .._caching.snapshots import Camera, is_from_library, require_repeatable
from .._operators import noise
from .._operators.steps import GATE_TYPES, is_imaginary_exponential


class Form(NamedTuple):
    """The layout of one parameter."""

    per_row: bool
    shape: tuple[int, ...]  # without the batch axis


_SCALAR = Form(False, ())
_FLOATS = {float, np.float64}
_FACTORS = {*PAULIS, qml.I}
_labels_of = operator.attrgetter("_wires._labels")


class Parameters:
    """Collects the parameters of operators as it makes their keys, in three lists of one order."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.kinds: list[Kind] = []
        self.forms: list[Form] = []
        self.camera = Camera()
        self.hides_tensors = False  # whether some tensor of the operators is not among the values

    def key(self, op: Operator) -> Key:
        """Adds the operator's parameters, and gives its key. May raise NoSnapshotError."""
        return (_rules.get(type(op)) or _rule_for(op)).key(self, op)

    def add(self, value: Any, ndim: int) -> Key:
        """Adds a parameter that has `ndim` axes in each row, and gives its part of the key."""
        if type(value) in _FLOATS:  # the commonest case needs none of the tests below
            self.values.append(value)
            self.kinds.append(REAL_PLAIN)
            self.forms.append(_SCALAR)
            return _SCALAR
        kind = kind_of(value)
        if kind.is_odd and _is_array_of_objects(value) and value.ndim == ndim:
            return value.shape, *[self.add(item, 0) for item in value.flat]
        # The coefficients of a Hamiltonian often have a complex type, though they are real.
        if kind is COMPLEX_PLAIN and not np.count_nonzero(value.imag):
            value, kind = value.real, REAL_PLAIN
        form = _SCALAR
        if shape := getattr(value, "shape", ()):
            per_row = len(shape) > ndim
            form = Form(per_row, tuple(shape[per_row:]))
        self.values.append(value)
        self.kinds.append(kind)
        self.forms.append(form)
        return (form, None) if kind.is_complex or kind.is_odd else form

    def drop_from(self, start: int) -> None:
        del self.values[start:], self.kinds[start:], self.forms[start:]


def rebuilt(op: Operator, values: Iterator[Any]) -> Operator:
    """A copy of an operator that has a key, with the next of `values` for each parameter."""
    return _rule_for(op).rebuilt(op, values)


class _Rule(NamedTuple):
    """How to take apart one type of operator. Both functions visit parameters in the same order."""

    key: Callable[[Parameters, Any], Key]
    rebuilt: Callable[[Any, Iterator[Any]], Operator]


def _gate_key(parameters: Parameters, op: Operator) -> Key:
    data = op.data
    if not data:
        return type(op), op.wires.labels
    if len(data) == 1:
        return type(op), op.wires.labels, parameters.add(data[0], 0)
    return type(op), op.wires.labels, *[parameters.add(value, 0) for value in data]


def _channel_key(parameters: Parameters, op: Operator) -> Key:
    strengths: list[Key] = []
    for value in op.data:
        if noise.is_fixed_strength(value):
            parameters.hides_tensors |= bool(kind_of(value).width)
            strengths.append(float(value))
        else:
            strengths.append(parameters.add(value, 0))
    return noise.named_step(op), *strengths


def _channel_rebuilt(op: Operator, values: Iterator[Any]) -> Operator:
    op = copy.copy(op)
    op.data = tuple(p if noise.is_fixed_strength(p) else next(values) for p in op.data)
    return op


def _matrix_key(parameters: Parameters, op: Operator) -> Key:
    return type(op), op.wires.labels, parameters.add(op.data[0], 2)


def _plain_key(parameters: Parameters, op: Operator) -> Key:
    key, pairs = parameters.camera.attributes(op, "data"), zip(op.data, _ndims(op), strict=True)
    return key, *[parameters.add(value, ndim) for value, ndim in pairs]


def _ndims(op: Operator) -> Any:
    """The axes of each parameter in one row. `Operator` is slow to work out a `batch_size`."""
    kind = type(op)
    if isinstance(kind.ndim_params, tuple):
        return kind.ndim_params
    ndims = [len(shape_of(value)) for value in op.data]
    if not any(ndims):
        return ndims
    if kind.batch_size is Operator.batch_size and kind._check_batching is Operator._check_batching:
        own = ndims if kind.ndim_params is Operator.ndim_params else op.ndim_params
        if all(found - ndim in (0, 1) for found, ndim in zip(ndims, own, strict=True)):
            return own
    return ndims if op.batch_size is None else op.ndim_params


def _is_array_of_objects(value: Any) -> bool:
    """PennyLane makes such an array of a list of traced numbers. Each item is a parameter."""
    return type(value) is np.ndarray and value.dtype == object


def _replaced(old: Any, values: Iterator[Any]) -> Any:
    if not _is_array_of_objects(old):
        return next(values)
    return np.fromiter(values, object, old.size).reshape(old.shape)


def _with_data(op: Operator, values: Iterator[Any]) -> Operator:
    if not op.data:
        return op
    op = copy.copy(op)
    op.data, op._batch_size = tuple(_replaced(old, values) for old in op.data), None
    return op


def _controlled_key(parameters: Parameters, op: Controlled) -> Key:
    given = op.hyperparameters
    wires, bits = given["control_wires"].labels, tuple(given["control_values"])
    return type(op), wires, bits, given["work_wires"].labels, parameters.key(given["base"])


def _nested_key(parameters: Parameters, op: Operator) -> Key:
    def key(part: Any) -> Key:
        if is_operator(part):
            return parameters.key(part)
        if isinstance(part, list | tuple):
            return tuple(map(key, part))
        ndim = len(shape_of(part))
        return parameters.add(part, 0 if ndim and op.batch_size is not None else ndim)

    require_repeatable(op)
    parts, metadata = op._flatten()
    return type(op), parameters.camera.of(metadata), key(parts)


def _nested_rebuilt(op: Operator, values: Iterator[Any]) -> Operator:
    def build(part: Any) -> Any:
        if is_operator(part):
            return rebuilt(part, values)
        return list(map(build, part)) if isinstance(part, list | tuple) else _replaced(part, values)

    parts, metadata = op._flatten()
    return op._unflatten(build(parts), metadata)


def _exponential_key(parameters: Parameters, op: Exp) -> Key:
    """exp(i t G) has the real parameter t, for which a symbol can stand."""
    if not is_imaginary_exponential(op):
        return _nested_key(parameters, op)
    return Exp, parameters.add(math.imag(op.coeff), 0), parameters.key(op.base)


def _exponential_rebuilt(op: Exp, values: Iterator[Any]) -> Operator:
    if not is_imaginary_exponential(op):
        return _nested_rebuilt(op, values)
    time = -next(values)
    return Evolution(rebuilt(op.base, values), time)


def _words_key(parameters: Parameters, terms: Sequence[Any]) -> Key:
    """The key of multiples of Pauli words, or None for any other operators.

    A molecule's Hamiltonian has thousands of Paulis, so this makes no Python call for each.
    """
    bases = [term._hyperparameters["base"] if type(term) is SProd else term for term in terms]
    words = [base.operands if type(base) is Prod else (base,) for base in bases]
    factors = list(itertools.chain.from_iterable(words))
    kinds = tuple(map(type, factors))
    if not _FACTORS.issuperset(kinds):
        return None
    scalars = [parameters.add(term.scalar, 0) if type(term) is SProd else None for term in terms]
    return tuple(scalars), tuple(map(len, words)), kinds, tuple(map(_labels_of, factors))


def _operands_rule(kind: type) -> _Rule:
    def key(parameters: Parameters, op: Any) -> Key:
        return kind, _words_key(parameters, op.operands) or tuple(map(parameters.key, op.operands))

    return _Rule(
        key,
        lambda op, values: kind(*[rebuilt(part, values) for part in op.operands]),
    )


# An operator that holds no other is its attributes and its `data`. One that does hold others is
# taken apart as a pytree. The remaining rules are quicker ways for the commonest types.
_PLAIN = _Rule(_plain_key, _with_data)
_NESTED = _Rule(_nested_key, _nested_rebuilt)
_CONTROLLED = _Rule(
    _controlled_key,
    lambda op, values: Controlled(rebuilt(op.base, values), op.control_wires, op.control_values),
)
_ADJOINT = _Rule(
    lambda parameters, op: (Adjoint, parameters.key(op.base)),
    lambda op, values: Adjoint(rebuilt(op.base, values)),
)
_rules: dict[type, _Rule] = {
    **dict.fromkeys(GATE_TYPES, _Rule(_gate_key, _with_data)),
    **dict.fromkeys(noise.NAMED, _Rule(_channel_key, _channel_rebuilt)),
    **dict.fromkeys((Sum, qml.ops.LinearCombination), _operands_rule(Sum)),
    **dict.fromkeys((qml.QubitUnitary, qml.SparseHamiltonian), _Rule(_matrix_key, _with_data)),
    Prod: _operands_rule(Prod),
    Exp: _Rule(_exponential_key, _exponential_rebuilt),
    SProd: _Rule(
        lambda parameters, op: (SProd, parameters.add(op.scalar, 0), parameters.key(op.base)),
        lambda op, values: SProd(_replaced(op.scalar, values), rebuilt(op.base, values)),
    ),
}


def _rule_for(op: Operator) -> _Rule:
    kind: type = type(op)
    if kind in _rules:
        return _rules[kind]
    if isinstance(op, Controlled | Adjoint):
        rule = _CONTROLLED if isinstance(op, Controlled) else _ADJOINT
    else:
        rule = _NESTED if is_from_library(kind) and _holds_operator(op._flatten()[0]) else _PLAIN
    if is_from_library(kind):
        _rules[kind] = rule
    return rule


def _holds_operator(parts: Sequence[Any]) -> bool:
    return any(
        is_operator(part) or (isinstance(part, list | tuple) and _holds_operator(part))
        for part in parts
    )
