"""Derivatives of any order, in terms that PyTorch, JAX and Autograd share.

The library gives a circuit's outputs and their gradient. It also gives a *tangent runner*, whose
outputs are the Jacobian-vector product, and which takes the tangents as further columns. That is a
runner like any other, so each further order only repeats the step.

A framework holds a call's columns as a list of arrays, its *parts*: x, w, and then the tangents
that each order has added. Keeping them apart lets the framework say which are constant. Those get
no tangent in the next order, and so add no gates.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple, Self

from ._runner import Runner
from ._shapes import Sizes

Flags = tuple[bool, ...]  # one for each part
# For each order, which of the parts so far have a tangent.
Orders = tuple[Flags, ...]


class Part(NamedTuple):
    """Says which columns of a runner's inputs, or of its weights, an array holds."""

    is_weights: bool
    columns: range


@functools.lru_cache(maxsize=256)
def parts_of(sizes: Sizes, orders: Orders) -> tuple[Part, ...]:
    """Returns the parts of a derivative of a circuit that has these sizes."""
    if not orders:
        return Part(False, range(sizes.n_inputs)), Part(True, range(sizes.n_weights))
    earlier = parts_of(sizes, orders[:-1])
    ends = {part.is_weights: part.columns.stop for part in earlier}
    added = []
    for is_weights, columns in compress(earlier, orders[-1]):
        start = ends[is_weights]
        ends[is_weights] += len(columns)
        added.append(Part(is_weights, range(start, ends[is_weights])))
    return *earlier, *added


@functools.lru_cache(maxsize=64)
def _chosen_columns(sizes: Sizes, orders: Orders) -> list[tuple[int, ...]]:
    """Returns the inputs, and then the weights, that have a tangent in the last order."""
    moving = list(compress(parts_of(sizes, orders[:-1]), orders[-1]))
    return [
        tuple(column for part in moving if part.is_weights == side for column in part.columns)
        for side in (False, True)
    ]


def runner_of(runner: Runner, orders: Orders) -> Runner:
    """Returns the runner whose outputs are that derivative of this runner's."""
    if not orders:
        return runner
    return runner_of(runner, orders[:-1]).tangent(*_chosen_columns(runner.sizes, orders))


def sides(parts: Sequence[Part], values: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """Takes a value for each part, and returns those of the inputs and those of the weights."""
    found: tuple[list[Any], list[Any]] = [], []
    for part, value in zip(parts, values, strict=True):
        found[part.is_weights].append(value)
    return found


def columns_of(part: Part, dx: Any, dw: Any) -> Any:
    """Returns a part's own columns of the gradients by the inputs and by the weights."""
    whole, columns = dw if part.is_weights else dx, part.columns
    return whole if len(columns) == whole.shape[-1] else whole[..., columns.start : columns.stop]


@dataclass(frozen=True)
class Request:
    """Asks for a derivative's outputs y, for gradients of Re sum(conj(cotangent) * y), or both.

    The results are a list of y and then a gradient for each part, with None for any not asked for.
    """

    runner: Runner  # of the circuit itself
    orders: Orders = ()
    with_outputs: bool = True
    wanted: Flags = (False, False)

    @property
    def parts(self) -> tuple[Part, ...]:
        return parts_of(self.runner.sizes, self.orders)

    @property
    def places(self) -> list[int]:
        """The places of the results that are asked for."""
        return [place for place, flag in enumerate((self.with_outputs, *self.wanted)) if flag]

    def asking(self, with_outputs: bool, wanted: Sequence[bool]) -> Self:
        return replace(self, with_outputs=with_outputs, wanted=tuple(wanted))


# Computes a request's results, differentiably, from a cotangent or None, and the parts' arrays.
Evaluate = Callable[[Request, Any, Sequence[Any]], Sequence[Any]]


def change_of(
    evaluate: Evaluate, request: Request, at: Sequence[Any], along: Sequence[Any]
) -> list[Any]:
    """Returns the Jacobian-vector product of a request's results, with None for a zero.

    `at` has the cotangent and then the parts, and `along` has a tangent or None for each of those.

    The results are the gradient of one number, Re sum(conj(cotangent) * y), by the cotangent and by
    the parts. So their Jacobian is a Hessian, which is symmetric, and this is their vector-Jacobian
    product too. For that, `along` has the results' cotangents, and the request says by which
    arguments the gradients are wanted.
    """
    (cotangent, *arrays), (d_cotangent, *tangents) = at, along
    changes: list[Any] = [None] * len(at)
    pairs = zip(request.parts, tangents, strict=True)
    moving = tuple(bool(part.columns) and tangent is not None for part, tangent in pairs)
    if any(moving) and (request.with_outputs or any(request.wanted)):
        tangents = list(compress(tangents, moving))
        wanted = *request.wanted, *[False] * len(tangents)
        higher = replace(request, orders=(*request.orders, moving), wanted=wanted)
        results = evaluate(higher, cotangent if any(wanted) else None, [*arrays, *tangents])
        changes = list(results[: len(at)])
    if d_cotangent is not None and any(request.wanted):
        results = evaluate(request.asking(False, request.wanted), d_cotangent, arrays)
        changes = [
            b if a is None else a if b is None else a + b
            for a, b in zip(changes, results, strict=True)
        ]
    return changes
