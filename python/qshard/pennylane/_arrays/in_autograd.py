"""Calls a runner on NumPy arrays, and makes that call a primitive of Autograd."""

from collections.abc import Callable
from typing import Any, NoReturn

import autograd.numpy as anp
import numpy as np
from autograd.extend import defjvp_argnums, defvjp, defvjp_argnums, primitive
from pennylane import numpy as pnp

from ... import _checks, _memory, _native
from ..._call import Call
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


@primitive
def _gradients(runner: Runner, x: Any, w: Any, cotangent: Any, wanted: tuple[int, ...]) -> Any:
    """The vector-Jacobian product. `wanted` has 1 for the gradient by x, and 2 for that by w."""
    results = RunnerSimulator(runner).vjp(x, w, cotangent, input_grad=1 in wanted)
    return tuple(np.asarray(results[place]) for place in wanted)


def _pull_back(wanted: tuple[int, ...], y: Any, args: Any, kwargs: Any) -> Callable[[Any], Any]:
    # Autograd differentiates Re(cotangent * y), and the library Re(conj(cotangent) * y).
    return lambda cotangent: _gradients(*args, anp.conj(cotangent), wanted)


@primitive
def expectation(state: Any, image: Any) -> Any:
    """<ψ|H|ψ> from ψ and Hψ, for a constant Hermitian H. Only its first derivative is right."""
    return pnp.array(np.vecdot(np.asarray(state), image).real)


def refuse_derivative(*_: Any) -> NoReturn:
    raise NotImplementedError(
        "qshard has no second derivatives and no forward mode; "
        "give the QNode max_diff=2, and default.qubit computes them"
    )


defvjp(expectation, lambda _, state, image: lambda g: 2 * anp.expand_dims(g, -1) * image.conj())
defvjp_argnums(run, _pull_back)
defvjp_argnums(_gradients, refuse_derivative)
defjvp_argnums(run, refuse_derivative)
defjvp_argnums(_gradients, refuse_derivative)
