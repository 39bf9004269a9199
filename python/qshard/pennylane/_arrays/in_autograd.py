"""Calls a runner on NumPy arrays, and makes that call a primitive of Autograd."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import autograd.builtins
import autograd.numpy as anp
import numpy as np
from autograd.extend import Box, defjvp, defjvp_argnums, defvjp, defvjp_argnums, primitive, vspace
from pennylane import numpy as pnp

from ... import _checks, _derivatives, _memory, _native
from ..._call import Call
from ..._derivatives import Request
from ..._runner import Runner
from ..._simulator import Simulator


class RunnerSimulator(Simulator):
    """A `Simulator` that uses an existing runner instead of making its own."""

    def __init__(self, runner: Runner) -> None:
        self._runner = self._latest = runner

    @_memory.retrying(MemoryError)
    def outcomes(self, x: Any, w: Any, shots: int, seed: int) -> Any:
        """Like `sample`, but gives [..., shots], with the bits of each shot packed in a number."""
        shots = _checks.integer("shots", shots, 1, _native.MAX_SHOTS)
        call = Call(self._runner, x, w)
        outcomes = np.empty((*call.batch, shots), np.int64)
        self._run(call, False, outcomes, shots=(shots, seed))
        return outcomes


def evaluate(runner: Runner, x: Any, w: Any) -> Any:
    return RunnerSimulator(runner).run(x, w)


@primitive
def run(runner: Runner, x: Any, w: Any) -> Any:
    return pnp.array(evaluate(runner, x, w))


def _pull_back(places: Sequence[int], y: Any, args: Any, kwargs: Any) -> Callable[[Any], Any]:
    runner, x, w = args
    request = Request(runner, with_outputs=False, wanted=(1 in places, 2 in places))
    # Autograd differentiates Re(cotangent * y), and the library Re(conj(cotangent) * y).
    return lambda cotangent: _asked_for(request, anp.conj(cotangent), x, w)


def _push_forward(places: Sequence[int], tangents: Any, y: Any, args: Any, kwargs: Any) -> Any:
    runner, x, w = args
    along = _by_place(places, tangents, 3)
    dy = _derivatives.change_of(_results, Request(runner), (None, x, w), along)[0]
    return vspace(y).zeros() if dy is None else dy


@primitive
def _asked_for(request: Request, cotangent: Any, *arrays: Any) -> tuple[Any, ...]:
    """Those of a request's results that it asks for. This is the primitive of all derivatives."""
    simulator = RunnerSimulator(_derivatives.runner_of(request.runner, request.orders))
    parts = request.parts
    x, w = map(_joined, _derivatives.sides(parts, arrays))
    if cotangent is None:
        return (simulator.run(x, w),)
    need_dx = any(_derivatives.sides(parts, request.wanted)[0])
    y, dx, dw = simulator.vjp(x, w, cotangent, input_grad=need_dx)
    gradients = [_derivatives.columns_of(p, dx, dw) for p in compress(parts, request.wanted)]
    return (y, *gradients) if request.with_outputs else tuple(gradients)


def _joined(arrays: list[Any]) -> Any:
    first = np.asarray(arrays[0])
    return first if len(arrays) == 1 else np.concatenate(arrays, -1, dtype=first.dtype)


def _by_place(places: Sequence[int], values: Any, count: int) -> list[Any]:
    """Puts values in a list. Zeros that nothing differentiates become None, to save their gates."""
    found = [None] * count
    for place, value in zip(places, values, strict=True):
        if isinstance(value, Box) or np.any(value):
            found[place] = value
    return found


def _results(request: Request, cotangent: Any, arrays: Sequence[Any]) -> list[Any]:
    found = dict(zip(request.places, _asked_for(request, cotangent, *arrays), strict=True))
    return [found.get(place) for place in range(1 + len(arrays))]


def _vjp(argnums: Sequence[int], _: Any, args: Any, kwargs: Any) -> Callable[[Any], Any]:
    request, *at = args
    by_cotangent, *by_parts = (1 + place in argnums for place in range(len(at)))

    def pull_back(cotangents: Any) -> list[Any]:
        along = _conjugated(_by_place(request.places, cotangents, len(at)))
        found = _derivatives.change_of(_results, request.asking(by_cotangent, by_parts), at, along)
        return _or_zeros([_conjugated(found)[n - 1] for n in argnums], [args[n] for n in argnums])

    return pull_back


def _jvp(argnums: Sequence[int], tangents: Any, results: Any, args: Any, kwargs: Any) -> Any:
    request, *at = args
    along = _by_place([n - 1 for n in argnums], tangents, len(at))
    found = _derivatives.change_of(_results, request, at, along)
    return autograd.builtins.tuple(_or_zeros([found[p] for p in request.places], results))


def _conjugated(values: list[Any]) -> list[Any]:
    """Converts between the conventions for cotangents. Only the first value can be complex."""
    first, *others = values
    return [None if first is None else anp.conj(first), *others]


def _or_zeros(values: list[Any], like: Any) -> list[Any]:
    return [vspace(b).zeros() if a is None else a for a, b in zip(values, like, strict=True)]


@primitive
def expectation(state: Any, image: Any) -> Any:
    """<ψ|H|ψ> from ψ and Hψ, for a constant Hermitian H. Only its first derivative is right."""
    return pnp.array(np.vecdot(np.asarray(state), image).real)


def has_higher_derivatives(value: Any) -> bool:
    """Autograd wraps a value in one box for each derivative that is being taken."""
    return isinstance(value, Box) and isinstance(value._value, Box)


defvjp(expectation, lambda _, state, image: lambda g: 2 * anp.expand_dims(g, -1) * image.conj())
defjvp(expectation, lambda g, _, state, image: 2 * anp.real(anp.sum(g * image.conj(), -1)))
defvjp_argnums(run, _pull_back)
defjvp_argnums(run, _push_forward)
defvjp_argnums(_asked_for, _vjp)
defjvp_argnums(_asked_for, _jvp)
