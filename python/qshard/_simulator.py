"""The NumPy front end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _checks, _gram, _memory, _native, _pickling
from ._arrays import FLOAT32, Array
from ._call import Call
from ._circuit import Circuit, describe
from ._description import Description
from ._devices import Shard
from ._options import Devices, Options
from ._runner import Runner


class Simulator:
    """Runs a copy of `circuit` on NumPy arrays.

    Inputs X are [..., n_inputs] and weights W are [..., n_weights], each None if the circuit has
    none; their leading axes broadcast. A call runs in the type to which NumPy promotes X and W,
    and at least in float32. A list counts as float64. `progress=True` shows a bar, and needs tqdm.

    `devices` is "auto", "all", a list such as "cuda:0,cpu" or fixed shares such as
    "cuda:0=3,cpu=1"; the default is QSHARD_DEVICES, else "auto". `max_workers` caps the CPU's
    threads, and `max_memory` the bytes held on each device. Threads may share a simulator.
    No device is looked for until the first call, so a process may fork before that.
    """

    def __init__(
        self,
        circuit: Circuit,
        devices: Devices = None,
        *,
        max_workers: int | None = None,
        max_memory: float | None = None,
    ) -> None:
        self.__setstate__((describe(circuit), devices, max_workers, max_memory))

    def __getstate__(self) -> Any:
        return _pickling.pack(self, self._runner.saved(), "_runner", "_latest", "_gram_runner")

    def __setstate__(self, state: Any) -> None:
        description, *options = _pickling.unpack(self, state)
        self._runner = self._latest = Runner(Options.stored(options).key(description))
        self._gram_runner = self._runner if self._runner.sizes.is_state else None

    def __repr__(self) -> str:
        return f"<Simulator: {self._runner.sizes}>"

    @_memory.retrying(MemoryError)
    def run(
        self, X: ArrayLike | None = None, W: ArrayLike | None = None, *, progress: bool = False
    ) -> Array:
        """The outputs, [..., n_outputs]."""
        call = Call(self._runner, X, W)
        y = call.new_outputs()
        self._run(call, progress, y)
        return y

    @_memory.retrying(MemoryError)
    def vjp(
        self,
        X: ArrayLike | None,
        W: ArrayLike | None,
        cotangent: ArrayLike,
        *,
        input_grad: bool = True,
        progress: bool = False,
    ) -> tuple[Array, Any, Any]:
        """The outputs y, and the gradients dX and dW of the real part of sum(conj(cotangent) * y).

        `cotangent` has the shape of y. A gradient is None if its argument is, or is not wanted.
        """
        call = Call(self._runner, X, W)
        y = call.new_outputs()
        given = _arrays.numbers("cotangent", cotangent, allow_complex=call.runner.sizes.is_state)
        if given.shape != y.shape:
            raise ValueError(f"cotangent has shape {given.shape}; it needs the outputs', {y.shape}")
        dx = np.empty_like(call.inputs) if call.inputs is not None and input_grad else None
        dw = np.zeros(call.weights.shape, call.dtype) if call.weights is not None else None
        self._run(call, progress, y, _arrays.dense(given, call.batch, y.dtype), dx, dw)
        return (
            y,
            None if dx is None or call.x is None else _arrays.gradient_of(call.x, dx),
            None if dw is None or call.w is None else _arrays.gradient_of(call.w, dw),
        )

    @_memory.retrying(MemoryError)
    def jacobian(
        self, X: ArrayLike | None = None, W: ArrayLike | None = None, *, progress: bool = False
    ) -> tuple[Any, Any]:
        """Each row's derivatives: [..., n_outputs, n_inputs] and [..., n_outputs, n_weights].

        They are complex for a state, and None where the argument is. Each output costs a `vjp`.
        """
        call = Call(self._runner, X, W)
        y = call.new_outputs()
        is_state = call.runner.sizes.is_state
        shape = (*y.shape, 2) if is_state else y.shape
        jx, jw = (
            None if argument is None else np.empty((*shape, argument.shape[-1]), call.dtype)
            for argument in (call.x, call.w)
        )
        if any(slopes is not None and slopes.shape[-1] for slopes in (jx, jw)):
            self._run(call, progress, y, None, jx, jw, jacobian=True)

        def finish(slopes: Array | None, argument: Array | None) -> Array | None:
            if slopes is None or argument is None:
                return None
            dtype = _arrays.gradient_type(argument.dtype)
            if is_state:
                slopes = slopes[..., 0, :] + 1j * slopes[..., 1, :]
                dtype = _arrays.complex_type(dtype)
            return slopes.astype(dtype, copy=False)

        return finish(jx, call.x), finish(jw, call.w)

    @_memory.retrying(MemoryError)
    def sample(
        self,
        X: ArrayLike | None = None,
        W: ArrayLike | None = None,
        *,
        shots: int,
        seed: int | None = None,
        progress: bool = False,
    ) -> NDArray[np.int64]:
        """Measures every wire `shots` times: [..., shots, n_wires] of 0 and 1.

        If the circuit's OpenQASM measures, the last axis has the bits that it measures into.
        The circuit needs no outputs. One seed gives the same samples however rows are split.
        """
        shots = _checks.integer("shots", shots, 1, _native.MAX_SHOTS)
        seed = None if seed is None else _checks.integer("seed", seed, 0, 2**64 - 1)
        call = Call(self._runner, X, W)
        outcomes = np.empty((*call.batch, shots), np.int64)
        self._run(call, progress, outcomes, shots=(shots, seed))
        bits = outcomes[..., None] >> np.arange(call.runner.sizes.n_bits)[::-1]
        bits &= 1
        return bits

    @_memory.retrying(MemoryError)
    def gram(
        self,
        A: ArrayLike,
        B: ArrayLike | None = None,
        W: ArrayLike | None = None,
        *,
        progress: bool = False,
    ) -> Array:
        """|<a|b>|^2 for the states of each row of A and each of B, which defaults to A.

        A is [..., m, n_inputs], B is [..., n, n_inputs] and the result is [..., m, n]. The circuit
        needs no outputs. The m + n states are held in memory, and made in one call, A's rows first.
        """
        named = {"A": A} if B is None or B is A else {"A": A, "B": B}
        x, w, m, n = _gram.stack(self._runner.sizes, named, W)
        call = Call(self._state_runner(), x, w)
        states = call.new_outputs()
        self._run(call, progress, states)
        return _gram.fidelities(states[..., :m, :], states[..., x.shape[-2] - n :, :])

    def report(self) -> list[Shard]:
        """Which device ran which rows in the last call, with leading axes flattened."""
        return self._latest.report()

    def _state_runner(self) -> Runner:
        if self._gram_runner is None:
            text = Description.from_text(self._runner.description).with_state_output().text()
            self._gram_runner = Runner(self._runner.options.key(text))
        return self._gram_runner

    def _run(self, call: Call, progress: bool, *arrays: Array | None, **how: Any) -> None:
        if call.runner is not self._latest:
            if call.runner.options.max_memory:  # two runners at once could hold twice the cap
                self._latest.close()
            self._latest = call.runner
        _, rows, weight_rows = call.layout
        batch: tuple[Any, ...] = call.dtype is FLOAT32, rows, weight_rows, call.inputs, call.weights
        if not progress:
            call.runner.run(*batch, *arrays, **how)
            return
        with _progress_bar(rows) as bar:
            call.runner.run(*batch, *arrays, progress=lambda done: bar.update(done - bar.n), **how)


def _progress_bar(rows: int) -> Any:
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError('progress=True needs tqdm: pip install "qshard[tqdm]"') from error
    return tqdm(total=rows, unit="row")
