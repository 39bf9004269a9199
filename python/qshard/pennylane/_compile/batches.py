"""Records a layer's function, which may be written for one row or for a batch.

PennyLane's layer gives its function the whole batch, so users write `inputs[:, 0]` there.
"""

import dataclasses
from typing import Any

import pennylane as qml

from .._arrays.values import parameters_of, parts_of, shape_of
from .._operators import noise
from .._symbols import is_symbolic
from .._symbols.arrays import leaf_ids
from .arguments import Arguments, Parameters
from .recording import Recording, record


def record_row_or_batch(qnode: Any, parameters: Parameters, arguments: Arguments) -> Recording:
    try:
        one = record(qnode, parameters, arguments)
    except IndexError:
        return _record_batch(qnode, parameters, arguments)
    except Exception as error:
        try:
            return _record_batch(qnode, parameters, arguments)
        except Exception:
            raise error from error.__cause__
    return one if one.tape.batch_size is None else _record_batch(qnode, parameters, arguments)


def _record_batch(qnode: Any, parameters: Parameters, arguments: Arguments) -> Recording:
    """Records a batch of two rows, and keeps the circuit of the first."""
    both = record(qnode, parameters, arguments, (2,))
    count = len(both.inputs) // 2
    second = set(map(id, both.inputs[count:]))
    for item in both.tape:
        op = getattr(item, "obs", item)
        if op is None:
            continue
        is_batch_of_rows = op.batch_size in (None, 2)
        for part in parts_of(op):
            _keep_first_row(part)
        values = filter(is_symbolic, parameters_of(op))
        is_mixed = any(second & (leaf_ids(value.real) | leaf_ids(value.imag)) for value in values)
        if is_mixed or not is_batch_of_rows:
            raise ValueError(
                f"{both.line_of(item)}: the function must treat each row of its inputs apart from "
                "the others"
            )
    return dataclasses.replace(both, inputs=both.inputs[:count])


def _keep_first_row(op: Any) -> None:
    if type(op) in noise.NAMED:  # PennyLane gives a channel no batch size
        op.data = tuple(value[0] if shape_of(value) == (2,) else value for value in op.data)
    elif op.batch_size is not None and not op.arithmetic_depth:
        axes = zip(op.data, op.ndim_params, strict=True)
        op.data = tuple(value[0] if qml.math.ndim(value) > ndim else value for value, ndim in axes)
    op._batch_size = None
