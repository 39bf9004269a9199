"""Calls a QNode's function with symbols, and checks that its tape holds for all their values."""

import contextlib
import itertools
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.exceptions import QuantumFunctionError
from pennylane.measurements import MeasurementProcess
from pennylane.operation import Operator
from pennylane.queuing import AnnotatedQueue
from pennylane.tape import QuantumScript

from .._arrays.values import framework_of, parameters_of, parts_of, shape_of
from .._symbols import Symbol, ValueNeededError, entries, fresh, is_symbolic, trace
from .._symbols.arrays import TrainedValueError, constant, leaf_ids, wrapped
from .._symbols.scalars import nodes
from . import silent, type_tests
from .arguments import Arguments, Parameters
from .closure import Closure
from .pipeline import arguments_of_transforms

_NO_VALUES = "compile calls the function with symbols, which have no values"
_TRAINED = (
    "the function takes a trained tensor from its closure, which compile would turn into a "
    "constant; pass the tensor as an argument"
)


@dataclass
class Recording:
    """A tape whose parameters are expressions of the entries of a call's arrays."""

    tape: QuantumScript
    inputs: list[Any]  # a symbol for each entry of one row of the inputs
    weights: list[Any]
    nesting: Any  # the pytree structure of the function's result
    lines: dict[int, str]  # where each operation and measurement was made, by its `id`
    closure: Closure
    depends_on_types: bool  # whether the tape holds only for arrays of the same types

    def depending_on_inputs(self, roots: Iterable[Any]) -> set[Symbol]:
        """Those of the roots and of the nodes within them whose values differ from row to row."""
        found = set(self.inputs)
        for node in nodes(roots):
            if any(part in found for part in node.operands):
                found.add(node)
        return found

    def line_of(self, item: Any) -> str:
        return self.lines.get(id(item), "from a transform")


class _Queue(AnnotatedQueue):
    def append(self, obj: Any, **info: Any) -> None:
        super().append(obj, **info | {"line": trace.current_line()})


def record(
    qnode: Any, parameters: Parameters, arguments: Arguments, rows: tuple[int, ...] = ()
) -> Recording:
    """Runs the function on one row, or on inputs with the leading axis `rows`."""
    current = trace.Trace({})
    leaves: tuple[list[Any], list[Any]] = [], []

    def symbols_for(array: Any, is_input: bool) -> Any:
        symbols = fresh((*rows, *array.shape[1:]) if is_input else shape_of(array))
        leaves[not is_input].extend(entries(symbols))
        current.arrays |= dict.fromkeys(map(id, entries(symbols)), array)
        if framework_of(array) == "torch":
            current.tensors |= {id(entry): entry for entry in entries(symbols)}
        return symbols

    named = arguments.replaced(symbols_for)
    functions = qnode.func, *filter(callable, named.values())
    closure = Closure([*functions, *arguments_of_transforms(qnode)])
    silent.refuse_detaching(closure)
    silent.refuse_comparing_types(closure)
    with guarding(closure):
        with _explaining(), _tracing(current), _Queue() as queue, type_tests.answering(closure):
            output = parameters.call(qnode.func, named)
        tape = QuantumScript.from_queue(queue, qnode.shots)
        lines = {id(item): info.get("line", "") for item, info in queue.items()}
        for item in tape:
            _check(item, current, lines[id(item)])
    silent.refuse_lost_imaginary_parts(closure, current, tape)
    for times in current.assumed.values():
        for _, line in times:
            raise ValueError(f"{line}: a test needs the value of a symbol; {_NO_VALUES}")
    results, nesting = qml.pytrees.flatten(output, lambda x: isinstance(x, MeasurementProcess))
    if not results or list(map(id, results)) != list(map(id, tape.measurements)):
        raise QuantumFunctionError(
            "a QNode's function must return its measurements, in the order in which it makes them"
        )
    closure.settle()
    return Recording(tape, *leaves, nesting, lines, closure, current.depends_on_types)


def apply_transforms(pipeline: Any, tape: QuantumScript) -> Any:
    """Calls a pipeline on a recorded tape. It may do with symbols whatever the function may."""
    current, known = trace.Trace({}), set(map(id, tape))
    with _tracing(current):
        tapes, finish = pipeline([tape])
    for item in itertools.chain(*tapes):
        if id(item) not in known:
            _check(item, current, "a transform")
    if any(current.assumed.values()):
        raise ValueNeededError("a transform tests the value of a symbol")
    return tapes, finish


@contextlib.contextmanager
def _tracing(current: trace.Trace) -> Iterator[None]:
    token = trace.current.set(current)
    try:
        yield
    finally:
        trace.current.reset(token)


@contextlib.contextmanager
def guarding(closure: Closure) -> Iterator[None]:
    """Keeps the caller's transforms, such as `jax.jit`, from tracing the function's constants."""
    with contextlib.ExitStack() as stack:
        if jax := sys.modules.get("jax"):
            stack.enter_context(jax.ensure_compile_time_eval())
        if sys.modules.get("torch"):
            from . import torch_guard

            stack.enter_context(torch_guard.guarding(closure))
        yield


@contextlib.contextmanager
def _explaining() -> Iterator[None]:
    """Names the user's line in an error, which is often raised deep within a library."""
    try:
        yield
    except Exception as error:
        line = trace.users_line(reversed(list(traceback.walk_tb(error.__traceback__))))
        if isinstance(error, TrainedValueError) or "differentiate w.r.t. type" in str(error):
            raise ValueError(f"{line}: {_TRAINED}") from error
        if isinstance(error, ValueNeededError | TypeError | AttributeError) or "symbol" in str(
            error
        ):
            raise ValueError(f"{line}: {str(error).rstrip('.')}; {_NO_VALUES}") from error
        error.add_note(f"This came from {line}, as compile called the function with symbols.")
        raise


def _operators_in(op: Any) -> Iterator[Any]:
    for part in parts_of(op):
        yield part
        for name, value in part.hyperparameters.items():
            if isinstance(value, Operator) and value is not getattr(part, name, None):
                yield from _operators_in(value)


def _check(item: Any, current: trace.Trace, line: str) -> None:
    """Refuses an item's trained constants, and lets it account for assumptions of the trace."""
    op = item.obs if isinstance(item, MeasurementProcess) else item
    if op is None:
        return
    try:
        for value in parameters_of(op):
            constant(value)
    except TrainedValueError:
        raise ValueError(f"{line}: {_TRAINED}") from None
    for part in _operators_in(op):
        # `np.array([a, b])` is a plain array, which the device would take for constants.
        if not part.arithmetic_depth and any(map(_is_plain_but_symbolic, part.data)):
            part.data = tuple(wrapped(v) if is_symbolic(v) else v for v in part.data)
        if not (part.data and is_symbolic(value := part.data[0])):
            continue
        if isinstance(part, qml.BasisState):
            part.data = (_unchecked_bits(value, current),)
        elif isinstance(part, qml.StatePrep):
            current.account_for("norm", leaf_ids(value))
            part.hyperparameters["normalize"] |= part.hyperparameters["pad_with"] is not None
        elif isinstance(part, qml.MottonenStatePreparation):
            current.account_for("norm", leaf_ids(value))
        elif isinstance(part, qml.ops.SProd):
            current.account_for("not 1", id(value))
        elif isinstance(part, qml.PauliError):
            current.account_for("greater_equal 0", id(value))
            current.account_for("less_equal 1", id(value))


def _is_plain_but_symbolic(value: Any) -> bool:
    return is_symbolic(value) and framework_of(value) != "symbols"


def _unchecked_bits(state: Any, current: trace.Trace) -> Any:
    """Undoes a BasisState's conversion to bits, so that each call can refuse a 0.5 or a 2."""
    bits = [
        bit.operands[0] if isinstance(bit, Symbol) and bit.operator == "trunc" else bit
        for bit in entries(state)
    ]
    for bit in bits:
        current.account_for("bit", id(bit))
    kind = f"below {2.0 ** len(bits)}"
    number: Any = next((x for x in nodes(bits[:1]) if current.account_for(kind, id(x))), None)
    if number is not None:
        # The first bit keeps whatever is too large, and the last bit any fraction.
        with _tracing(current):
            for place in reversed(range(1, len(bits))):
                bits[place], number = number % 2, number // 2
        bits[0] = number
    return wrapped(np.array(bits))
