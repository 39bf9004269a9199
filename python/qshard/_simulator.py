"""The NumPy face."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _checks, _engine, _shapes
from ._arrays import FLOAT32, FLOAT64, Array
from ._circuit import Circuit, describe
from ._description import Description
from ._devices import Shard
from ._engine import Engine

# The most overlaps of `gram` that are held as complex numbers at once.
_GRAM_BLOCK = 2**20

# A training loop repeats its shapes, and checking them anew would show in a small call.
_layout = functools.lru_cache(maxsize=64)(_shapes.layout)


class _Call:
    """The inputs and weights of one call, checked, and as the library's rows."""

    __slots__ = ("batch", "dtype", "engine", "inputs", "layout", "w", "weights", "x")

    def __init__(self, engine: Engine, x: ArrayLike | None, w: ArrayLike | None) -> None:
        self.engine = engine
        self.x = x = None if x is None else _arrays.numbers("X", x)
        self.w = w = None if w is None else _arrays.numbers("W", w)
        self.layout = layout = _layout(
            engine.sizes, None if x is None else x.shape, None if w is None else w.shape, ("X", "W")
        )
        self.batch = layout.batch
        leader = x if engine.sizes.n_inputs or w is None else w
        self.dtype = dtype = FLOAT64 if leader is None else _arrays.working_type(leader.dtype)
        self.inputs = None if x is None else _arrays.dense(x, layout.batch, dtype)
        self.weights = None
        if w is not None:
            models = w.shape[:-1] if layout.weight_rows == 1 else layout.batch
            self.weights = _arrays.dense(w, models, dtype)

    def new_outputs(self) -> Array:
        sizes = self.engine.sizes
        _shapes.require_outputs(sizes)
        dtype = _arrays.complex_type(self.dtype) if sizes.is_state else self.dtype
        return np.empty((*self.batch, sizes.n_outputs), dtype)


class Simulator:
    """Runs a copy of `circuit` on NumPy arrays.

    Inputs X are [..., n_inputs] and weights W are [..., n_weights], each None if the circuit has
    none; their leading axes broadcast. A call is in float32 if X, or without inputs W, is float32
    or a 16-bit float, and otherwise in float64. `progress=True` shows a bar, and needs tqdm.

    `devices` is "auto", "all", a list such as "cuda:0,cpu" or fixed shares such as
    "cuda:0=3,cpu=1"; the default is QSHARD_DEVICES, else "auto". `max_workers` caps the CPU's
    threads, and `max_memory` the bytes held on each device. Threads may share a simulator.
    No device is looked for until the first call, so a process may fork before that.
    """

    def __init__(
        self,
        circuit: Circuit,
        devices: str | None = None,
        *,
        max_workers: int | None = None,
        max_memory: int | None = None,
    ) -> None:
        self.__setstate__((describe(circuit), devices, max_workers, max_memory))

    def __getstate__(self) -> tuple[Any, ...]:
        engine = self._engine
        return engine.description, engine.devices, engine.max_workers, engine.max_memory

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._engine = self._latest = _engine.private(*state)
        self._gram_engine = self._engine if self._engine.sizes.is_state else None

    def run(
        self, X: ArrayLike | None = None, W: ArrayLike | None = None, *, progress: bool = False
    ) -> Array:
        """The outputs, [..., n_outputs]."""
        call = _Call(self._engine, X, W)
        y = call.new_outputs()
        self._run(call, progress, y)
        return y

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
        call = _Call(self._engine, X, W)
        y = call.new_outputs()
        given = _arrays.numbers("cotangent", cotangent, allow_complex=call.engine.sizes.is_state)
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

    def jacobian(
        self, X: ArrayLike | None = None, W: ArrayLike | None = None, *, progress: bool = False
    ) -> tuple[Any, Any]:
        """Each row's derivatives: [..., n_outputs, n_inputs] and [..., n_outputs, n_weights].

        They are complex for a state, and None where the argument is. Each output costs a `vjp`.
        """
        call = _Call(self._engine, X, W)
        y = call.new_outputs()
        is_state = call.engine.sizes.is_state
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

        The circuit needs no outputs. One seed gives the same samples however rows are split.
        """
        shots = _checks.integer("shots", shots, 1, 2**40)
        seed = None if seed is None else _checks.integer("seed", seed, 0, 2**64 - 1)
        call = _Call(self._engine, X, W)
        outcomes = np.empty((*call.batch, shots), np.int64)
        self._run(call, progress, outcomes, shots=(shots, seed))
        bits = outcomes[..., None] >> np.arange(call.engine.sizes.n_wires)[::-1]
        bits &= 1
        return bits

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
        sizes = self._engine.sizes
        named = {"A": A} if B is None or B is A else {"A": A, "B": B}
        tables = [_arrays.numbers(name, value) for name, value in named.items()]
        w = None if W is None else _arrays.numbers("W", W)
        batch = _shapes.leading_axes(
            "W", None if w is None else w.shape, sizes.n_weights, "weights"
        )
        others = "W"
        for name, table in zip(named, tables, strict=True):
            if not _shapes.leading_axes(name, table.shape, sizes.n_inputs, "inputs"):
                raise ValueError(f"{name} has shape {table.shape}; it must have an axis of rows")
            batch = _shapes.broadcast(table.shape[:-2], batch, (name, others))
            others = "A with W"
        dtype = np.result_type(*(_arrays.working_type(table.dtype) for table in tables))
        x = np.concatenate([_arrays.dense(t, (*batch, t.shape[-2]), dtype) for t in tables], -2)

        call = _Call(self._state_engine(), x, None if w is None else w[..., None, :])
        states = call.new_outputs()
        self._run(call, progress, states)
        m, n = tables[0].shape[-2], tables[-1].shape[-2]
        return _fidelities(states[..., :m, :], states[..., x.shape[-2] - n :, :])

    def report(self) -> list[Shard]:
        """Which device ran which rows in the last call, with leading axes flattened."""
        return self._latest.report()

    def _state_engine(self) -> Engine:
        if self._gram_engine is None:
            description, *options = self.__getstate__()
            text = Description.from_text(description).with_state_output().text()
            self._gram_engine = _engine.private(text, *options)
        return self._gram_engine

    def _run(self, call: _Call, progress: bool, *arrays: Array | None, **how: Any) -> None:
        if call.engine is not self._latest:
            if call.engine.max_memory:  # two engines at once could hold twice the cap
                self._latest.close()
            self._latest = call.engine
        _, rows, weight_rows = call.layout
        batch: tuple[Any, ...] = call.dtype is FLOAT32, rows, weight_rows, call.inputs, call.weights
        if not progress:
            call.engine.run(*batch, *arrays, **how)
            return
        with _progress_bar(rows) as bar:
            call.engine.run(*batch, *arrays, progress=lambda done: bar.update(done - bar.n), **how)


def _progress_bar(rows: int) -> Any:
    try:
        from tqdm.auto import tqdm
    except ImportError as error:
        raise ImportError('progress=True needs tqdm: pip install "qshard[tqdm]"') from error
    return tqdm(total=rows, unit="row")


def _fidelities(a: Array, b: Array) -> Array:
    result = np.empty((*a.shape[:-1], b.shape[-2]), a.real.dtype)
    step = max(256, _GRAM_BLOCK // max(1, b.size // b.shape[-1]))
    for first in range(0, a.shape[-2], step):
        rows = np.s_[..., first : first + step, :]
        overlaps = a[rows].conj() @ b.mT
        np.add(np.square(overlaps.real), np.square(overlaps.imag), out=result[rows])
    return result
