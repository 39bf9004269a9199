"""Speeds up a call whose arguments are all arrays, of the same kinds as in an earlier call."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from autograd.numpy.numpy_boxes import ArrayBox

from .._arrays.frameworks import Framework
from .._running.columns import side_by_side
from .arguments import Arguments


class Shortcut(NamedTuple):
    """`inputs` and `weights` have each array's place in the call, and whether to convert it."""

    on: Framework
    inputs: list[tuple[int, bool]]
    weights: list[tuple[int, bool]]
    rows: tuple[int, ...]

    def columns(self, given: Sequence[Any]) -> tuple[Framework, Any, Any, tuple[int, ...]]:
        on, inputs, weights, rows = self
        x = [on.take(given[place]) if converts else given[place] for place, converts in inputs]
        w = [on.take(given[place]) if converts else given[place] for place, converts in weights]
        return on, side_by_side(x, rows, on), side_by_side(w, (), on), rows


def key_of(keywords: Iterable[str], given: Sequence[Any]) -> Hashable:
    """Gives None unless each argument is an array that JAX is not tracing."""
    try:
        return *keywords, *[
            (type(one), one.dtype, one.shape, type(one) is ArrayBox or one.device) for one in given
        ]
    except AttributeError:
        return None


def of(on: Framework, arguments: Arguments, names: list[str]) -> Shortcut | None:
    """`names` has the name of each argument that the call gave, in order.

    This gives None unless those are all the arguments, and each is itself an input or a weight.
    """
    named, arrays = arguments.named, [*arguments.inputs, *arguments.weights]
    order = sorted(named, key=lambda name: name not in arguments.input_names)
    is_whole = [id(named[name]) for name in order] == list(map(id, arrays))
    if not is_whole or sorted(names) != sorted(named) or any(map(np.ma.isMaskedArray, arrays)):
        return None
    places = [(names.index(name), on.take(named[name]) is not named[name]) for name in order]
    count = len(arguments.inputs)
    return Shortcut(on, places[:count], places[count:], arguments.rows)
