"""Refuses the uses of symbols that give a wrong result without asking the symbols anything."""

import dis
import types
from collections.abc import Iterator

import pennylane as qml
from pennylane.tape import QuantumScript

from .._arrays.values import parameters_of
from .._caching.bytecode import instructions
from .._symbols import trace
from .closure import Closure

_DETACHING = {name: getattr(qml.math, name) for name in ("detach", "unwrap", "toarray")}
_NUMERIC_TYPES = frozenset(("float", "float32", "float64", "ndarray", "tensor", "Tensor"))


def refuse_detaching(closure: Closure) -> None:
    """qml.math takes symbols for NumPy's values, so it would let their gradients through."""
    places = [place for code in closure.codes for place in _detaching_places(code)]
    places += [
        (f"the function's variables hold qml.math.{name}", name)
        for name, function in _DETACHING.items()
        if function in closure.library_functions
    ]
    for place, name in places:
        raise ValueError(
            f"{place}: qml.math.{name} cannot stop the gradient of a symbol; call it outside the "
            "function, or call the method detach"
        )


def _detaching_places(code: types.CodeType) -> Iterator[tuple[str, str]]:
    """Yields each line that names such a function, with the name. A method takes no arguments."""
    if _DETACHING.keys().isdisjoint(code.co_names):
        return
    steps = instructions(code)
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM") and step.argval in _DETACHING:
            is_method = after.opname in ("PRECALL", "CALL") and not after.arg
            is_distinct = step.argval == "detach" or step.opname == "IMPORT_FROM"
            if (
                not is_method
                and before.argval != "torch"
                and (is_distinct or before.argval == "math")
            ):
                yield _place(code, step), step.argval


def refuse_comparing_types(closure: Closure) -> None:
    """Refuses a line such as `type(x) is float`, since `type` gives a symbol's own class."""
    for code in closure.codes:
        if "type" not in code.co_names or _NUMERIC_TYPES.isdisjoint(code.co_names):
            continue
        steps = instructions(code)
        places = {_place(code, step) for step in steps if step.argval in _NUMERIC_TYPES}
        for step in steps:
            if (step.opname, step.argval) == ("LOAD_GLOBAL", "type") and _place(
                code, step
            ) in places:
                raise ValueError(
                    f"{_place(code, step)}: type gives the class of a symbol; use isinstance"
                )


def refuse_lost_imaginary_parts(
    closure: Closure, current: trace.Trace, tape: QuantumScript
) -> None:
    """NumPy gives zeros for the `imag` of an array of objects, and does not look at its entries.

    The sign of that is a function that names `imag`, and a complex symbol that nothing has read.
    """
    for op in (*tape.operations, *(mp.obs for mp in tape.measurements if mp.obs is not None)):
        for value in parameters_of(op):
            current.unread.pop(id(value), None)
    for code in closure.codes if current.unread else ():
        for step in instructions(code):
            if step.argval == "imag":
                raise ValueError(
                    f"{_place(code, step)}: an array of symbols cannot hold complex numbers; take "
                    "the imaginary part of each number on its own"
                )


def _place(code: types.CodeType, step: dis.Instruction) -> str:
    line = step.positions.lineno if step.positions else code.co_firstlineno
    return f"{code.co_filename}, line {line}"
