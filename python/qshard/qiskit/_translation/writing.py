"""Appends placed steps to a Circuit, with Qiskit's parameter expressions as its angles."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from qiskit.circuit import Parameter, ParameterExpression, QuantumCircuit

from ... import _angles, _checks
from .noise import Noise, kraus_of
from .observables import pauli_string
from .placement import Placed, place
from .reading import read
from .steps import Step

if TYPE_CHECKING:
    from ..._circuit import Circuit

_Circuit = TypeVar("_Circuit", bound="Circuit")

_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "DIV": operator.truediv,
    "POW": operator.pow,
    "RSUB": lambda a, b: b - a,
    "RDIV": lambda a, b: b / a,
    "RPOW": lambda a, b: b**a,
}
_UNARY: dict[str, Callable[[Any], Any]] = {
    **{
        name.upper(): getattr(_angles, name)
        for name in ("sin", "cos", "tan", "asin", "acos", "atan", "exp", "log")
    },
    "CONJ": lambda a: a,
    "ABS": lambda a: _angles.sqrt(a * a),
    "SIGN": lambda a: a / _angles.sqrt(a * a),
}


def from_qiskit(
    kind: type[_Circuit], source: QuantumCircuit, inputs: Iterable[Parameter], noise_model: Any
) -> _Circuit:
    """Does the work of `Circuit.from_qiskit`."""
    flat = read(source, None if noise_model is None else Noise(noise_model))
    inputs = _checks.sequence("inputs", inputs, "Parameters, such as feature_map.parameters")
    remaining = dict.fromkeys(source.parameters)
    for index, parameter in enumerate(inputs):
        if not isinstance(parameter, Parameter) or parameter not in remaining:
            expected = "a Parameter of the circuit, and be listed only once"
            raise _checks.refusal(f"inputs[{index}]", parameter, expected)
        del remaining[parameter]
    outcomes = {wire for bit in flat.bits for wire in bit.wires}
    placed = place(flat, range(flat.n_qubits), outcomes, whole=True)
    return write(kind, placed, inputs, list(remaining))


def write(
    kind: type[_Circuit], placed: Placed, inputs: Sequence[Parameter], weights: Sequence[Parameter]
) -> _Circuit:
    """Makes a circuit without outputs, whose columns are these parameters."""
    circuit = kind(placed.n_wires)
    columns = dict(zip(inputs, circuit.inputs(len(inputs)), strict=True))
    columns.update(zip(weights, circuit.weights(len(weights)), strict=True))
    for step in placed.steps:
        _append(circuit, step, columns)
    return circuit


def _append(circuit: "Circuit", step: Step, columns: Mapping[Parameter, Any]) -> None:
    name, wires, arguments, controls, inverse = step
    how: Any = {"controls": dict(controls), "inverse": inverse} if controls or inverse else {}
    if name == "unitary":
        circuit.unitary(arguments[0], wires, **how)
    elif name == "pauli_rotation":
        paulis = pauli_string(arguments[1], wires)
        circuit.pauli_rotation(_angle(arguments[0], columns), paulis, **how)
    elif name == "amplitudes":
        circuit.amplitudes([_angle(amplitude, columns) for amplitude in arguments], wires)
    elif name == "readout_error":
        circuit.readout_error(arguments[0][0, 1], arguments[0][1, 0], *wires)
    elif name == "pauli_error" and not controls:
        circuit.pauli_error({pauli_string(word, wires): p for word, p in arguments[0].items()})
    elif name in ("channel", "pauli_error"):
        circuit.channel(kraus_of(step), step.control_wires + wires)
    else:
        getattr(circuit, name)(*[_angle(angle, columns) for angle in arguments], *wires, **how)


def _angle(value: Any, columns: Mapping[Parameter, Any]) -> Any:
    """A number as it is, or the Angle of an expression.

    Qiskit shows an expression's structure only as the program of a stack machine that QPY stores.
    Each instruction pushes the operands that it has, and then applies its operator.
    """
    if not isinstance(value, ParameterExpression):
        return value.real if np.iscomplexobj(value) and not value.imag else value
    if isinstance(value, Parameter):
        return columns[value]
    if not value.parameters:
        return _angle(value.numeric(), columns)
    stack: list[Any] = []
    for instruction in value._qpy_replay:
        for operand in instruction.lhs, instruction.rhs:
            if isinstance(operand, complex) and operand.imag:
                raise _checks.refusal("an angle", str(value), "an expression of real numbers")
            if operand is not None:
                stack.append(_angle(operand, columns))
        name = str(instruction.op).removeprefix("OpCode.")
        if name in _BINARY:
            stack[-2:] = [_BINARY[name](*stack[-2:])]
        elif name in _UNARY:
            stack[-1] = _UNARY[name](stack[-1])
        else:
            raise ValueError(f"the angle {value} has the operator {name}, which qshard lacks")
    return stack.pop()
