"""The NumPy front end."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _checks, _forward_mode, _gram, _memory, _native, _pickling
from ._arrays import FLOAT32, Array
from ._call import Call
from ._circuit import Circuit, describe
from ._description import Description
from ._devices import Shard
from ._options import Devices, Options
from ._runner import Runner


class Simulator:
    """Runs a copy of `circuit` on NumPy arrays.

    Inputs X are [..., n_inputs] and weights W are [..., n_weights]. Pass None for either if the
    circuit has none. Their leading axes broadcast. A call runs in the type to which NumPy promotes
    X and W, and at least in float32. A list counts as float64. `progress=True` shows a progress
    bar, and needs tqdm.

    `devices` is "auto", "all", a list such as "cuda:0,cpu" or fixed shares such as
    "cuda:0=3,cpu=1"; the default is QSHARD_DEVICES, else "auto". `max_workers` caps the CPU's
    threads, and `max_memory` caps the bytes held on each device. Threads may share a simulator.
    A simulator looks for devices only at its first call, so a process may fork before that.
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
        return _pickling.pack(
            self, self._runner.saved(), "_runner", "_latest", "_repeats", "_gram_runner"
        )

    def __setstate__(self, state: Any) -> None:
        description, *options = _pickling.unpack(self, state)
        self._runner = self._latest = Runner(Options.stored(options).key(description))
        self._repeats = 1  # the rows that the latest runner ran for each of the caller's
        self._gram_runner: Runner | None = None

    def __repr__(self) -> str:
        return f"<Simulator: {self._runner.sizes}>"

    @_memory.retrying(MemoryError)
    def run(
        self, X: ArrayLike | None = None, W: ArrayLike | None = None, *, progress: bool = False
    ) -> Array:
        """Returns the outputs, [..., n_outputs]."""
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
        """Returns (y, dX, dW): the outputs and their vector-Jacobian product with `cotangent`.

        dX and dW are the gradients of the real part of sum(conj(cotangent) * y), and `cotangent`
        has the shape of y. A gradient is None if its argument is None. dX is also None if
        `input_grad` is false.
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
    def jvp(
        self,
        X: ArrayLike | None,
        W: ArrayLike | None,
        dX: ArrayLike | None = None,
        dW: ArrayLike | None = None,
        *,
        progress: bool = False,
    ) -> tuple[Array, Array]:
        """Returns (y, dy): the outputs, and their derivative in the direction (dX, dW).

        dX is [..., n_inputs] and dW is [..., n_weights], and either may be None for zeros. Their
        leading axes broadcast with those of X and W, so one call can take many directions. Columns
        that are zero in all rows cost nothing.
        """
        call = _forward_mode.product_call(Call(self._runner, X, W), dX, dW)
        both = call.new_outputs()
        self._run(call, progress, both)
        half = self._runner.sizes.n_outputs
        return both[..., :half].copy(), both[..., half:].copy()

    @_memory.retrying(MemoryError)
    def jacobian(
        self,
        X: ArrayLike | None = None,
        W: ArrayLike | None = None,
        *,
        input_grad: bool = True,
        progress: bool = False,
    ) -> tuple[Any, Any]:
        """Returns each row's Jacobians, [..., n_outputs, n_inputs] and [..., n_outputs, n_weights].

        They are complex if the output is the state. A Jacobian is None if its argument is None,
        and the first also if `input_grad` is false. The call costs one `vjp` for each output, or
        one `jvp` for each parameter if that is less.
        """
        call = Call(self._runner, X, W)
        wanted = call.x if input_grad else None, call.w
        count = sum(argument.shape[-1] for argument in wanted if argument is not None)
        jacobians = None
        if _forward_mode.is_cheaper(call, count):
            # Reverse mode has fewer limits, and names the right row if the data is at fault.
            with (
                contextlib.suppress(ValueError, MemoryError),
                self._repeated_runs(call, count, progress) as run,
            ):
                jacobians = [
                    None if argument is None else _forward_mode.columns(run, call, of_weights).mT
                    for argument, of_weights in zip(wanted, (False, True), strict=True)
                ]
        jx, jw = jacobians or self._jacobians_by_rows(call, wanted, progress)

        def finish(derivatives: Array | None, argument: Array | None) -> Array | None:
            if derivatives is None or argument is None:
                return None
            dtype = _arrays.gradient_type(argument.dtype)
            if call.runner.sizes.is_state:
                dtype = _arrays.complex_type(dtype)
            return derivatives.astype(dtype, copy=False)

        return finish(jx, call.x), finish(jw, call.w)

    @_memory.retrying(MemoryError)
    def metric_tensor(
        self, X: ArrayLike | None = None, W: ArrayLike | None = None, *, progress: bool = False
    ) -> Array:
        """Returns each row's Fubini-Study metric by the weights, [..., n_weights, n_weights].

        Entry (i, j) is Re(<di|dj> - <di|psi><psi|dj>), where di is the derivative of the whole
        state psi by weight i. That is a quarter of the quantum Fisher information. The circuit
        needs no outputs. The call holds a row's derivatives by all weights in memory.
        """
        call = Call(self._state_runner(), X, W)
        with self._repeated_runs(call, call.runner.sizes.n_weights, progress) as run:
            return _forward_mode.metric(run, call)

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
        """Measures every wire `shots` times, and returns [..., shots, n_wires] of 0 and 1.

        If the circuit came from OpenQASM with measurements, the last axis has the classical bits
        that they write. The circuit needs no outputs. One seed gives the same samples however the
        rows are split among devices.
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
        """Returns |<a|b>|^2 for the state a of each row of A and the state b of each row of B.

        A is [..., m, n_inputs], B is [..., n, n_inputs] and the result is [..., m, n]. B defaults
        to A. The circuit needs no outputs. One call simulates all m + n states, A's rows first, and
        holds them in memory.
        """
        named = {"A": A} if B is None or B is A else {"A": A, "B": B}
        x, w, m, n = _gram.stack(self._runner.sizes, named, W)
        call = Call(self._state_runner(), x, w)
        states = call.new_outputs()
        self._run(call, progress, states)
        return _gram.fidelities(states[..., :m, :], states[..., x.shape[-2] - n :, :])

    def report(self) -> list[Shard]:
        """Says which device ran which rows in the last call. Rows count leading axes flattened."""
        shards = []
        for shard in self._latest.report():
            # A row counts for the device that ran the first of its repeats.
            first = -(-shard.first_row // self._repeats)
            rows = -(-(shard.first_row + shard.rows) // self._repeats) - first
            if rows or not shard.rows:
                shards.append(dataclasses.replace(shard, first_row=first, rows=rows))
        return shards

    def _jacobians_by_rows(
        self, call: Call, wanted: Sequence[Array | None], progress: bool
    ) -> list[Array | None]:
        y = call.new_outputs()
        is_state = call.runner.sizes.is_state
        shape = (*y.shape, 2) if is_state else y.shape
        both = [
            None if argument is None else np.empty((*shape, argument.shape[-1]), call.dtype)
            for argument in wanted
        ]
        if any(derivatives is not None and derivatives.shape[-1] for derivatives in both):
            self._run(call, progress, y, None, *both, jacobian=True)
        if is_state:
            return [None if j is None else j[..., 0, :] + 1j * j[..., 1, :] for j in both]
        return both

    @contextlib.contextmanager
    def _repeated_runs(
        self, whole: Call, total: int, progress: bool
    ) -> Iterator[_forward_mode.Run]:
        """Gives a function for calls that together repeat each row of `whole` `total` times."""
        before = 0

        def run(call: Call, outputs: Array, repeats: int) -> None:
            nonlocal before
            counts = show is not None and repeats > 0
            self._run_now(call, outputs, progress=advance if counts else None)
            self._repeats = max(repeats, 1)
            before += call.layout.rows if counts else 0

        def advance(done: int) -> None:
            if show is not None:
                show((before + done) // total)

        with _progress_bar(whole.layout.rows) if progress else contextlib.nullcontext() as show:
            yield run

    def _state_runner(self) -> Runner:
        """Returns a runner for the same circuit with the state as its output."""
        if self._gram_runner is None:
            text = Description.from_text(self._runner.description).with_state_output().text()
            is_same = text == self._runner.description
            self._gram_runner = self._runner if is_same else Runner(self._runner.options.key(text))
        return self._gram_runner

    def _run(self, call: Call, progress: bool, *arrays: Array | None, **how: Any) -> None:
        if not progress:
            self._run_now(call, *arrays, **how)
            return
        with _progress_bar(call.layout.rows) as show:
            self._run_now(call, *arrays, progress=show, **how)

    def _run_now(self, call: Call, *arrays: Array | None, **how: Any) -> None:
        if call.runner is not self._latest:
            if call.runner.options.max_memory:  # two runners at once could hold twice the cap
                self._latest.close()
            self._latest = call.runner
        self._repeats = 1
        _, rows, weight_rows = call.layout
        single = call.dtype is FLOAT32
        call.runner.run(single, rows, weight_rows, call.inputs, call.weights, *arrays, **how)


@contextlib.contextmanager
def _progress_bar(rows: int) -> Iterator[Callable[[int], object]]:
    """Gives a function that takes the number of rows done."""
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError('progress=True needs tqdm: pip install "qshard[tqdm]"') from error
    with tqdm(total=rows, unit="row") as bar:
        yield lambda done: bar.update(done - bar.n)
