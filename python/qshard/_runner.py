"""The runner, through which every front end calls the library.

A runner is a frozen circuit, its options, and the library's simulator for them. All three follow
from one string, the runner's key (see `Options.key`), so a pickle or a compiled program needs to
store only text. The simulator is created on first use.

The tangent of a runner is a runner too. Its key is the runner's with one more line (`Tangent`).
"""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _memory, _native
from ._description import Description
from ._devices import Shard
from ._options import Options
from ._shapes import Sizes
from ._tangent import Tangent

# An array is None, the address of dense memory, or an object with a dense buffer. Only a buffer
# has its size checked.
Array = Any


# The most bytes of kept states for one call: the library's default for max_kept.
KEPT_BYTES = 1 << 30

_MEMO_ENTRIES = 64
_MOST_TANGENTS = 20  # enough for the groups of columns of both Jacobians

# A qs_kept_states: the address, the bytes of each row, and whether the call reads them.
Kept = tuple[int, int, bool]


class CudaPlace(NamedTuple):
    """The GPU and stream of a call's arrays. If `scratch` is 0, the simulator allocates its own."""

    gpu: int
    stream: int
    scratch: int = 0
    scratch_bytes: int = 0


class Runner:
    """A runner touches no device until `open`. Threads and forked children may share one."""

    is_shared = False  # whether C code, such as XLA's handler, can find the simulator by the key
    is_budgeted = False  # whether each call must end with `update_budget`

    def __init__(self, key: str, built: "Description | Runner | None" = None) -> None:
        """`built` is the key's description, if the caller has it and will not change it.

        It may also be another runner of that description.
        """
        line, self.description, *levels = key.split("\n")
        *options, self._resolved_devices = json.loads(line)
        self.key, self.options = key, Options.stored(options)
        self.primal_key = f"{line}\n{self.description}" if levels else key
        built = built or Description.from_text(self.description)
        self._primal: tuple[_native.Circuit, Sizes] = (
            built._primal if isinstance(built, Runner) else (built.native, built.sizes)
        )
        self._levels = [Tangent.from_line(level) for level in levels]
        self.sizes = self._primal[1]
        for level in self._levels:
            self.sizes = level.sizes(self.sizes)
        self._tangents: dict[str, Runner] = {}
        self._simulator: _native.Simulator | None = None
        # What follows from a call's shapes alone, since a training loop repeats those in each step.
        self.memo: dict[tuple[Any, ...], Any] = {}

    def saved(self) -> tuple[Any, ...]:
        """Returns what a pickle stores: the circuit's description, followed by each option."""
        return self.description, *self.options

    def tangent(
        self,
        inputs: bool | Sequence[int],
        weights: bool | Sequence[int],
        *,
        with_outputs: bool = False,
        weights_by_row: bool = False,
    ) -> "Runner":
        """Returns the runner of the Jacobian-vector product, as qs_simulator_tangent defines it.

        `inputs` and `weights` are the chosen columns, or True for all and False for none. A tangent
        that the library refuses fails when it is opened.
        """
        chosen = (
            tuple(range(count * columns) if isinstance(columns, bool) else columns)
            for columns, count in ((inputs, self.sizes.n_inputs), (weights, self.sizes.n_weights))
        )
        level = Tangent(next(chosen), next(chosen), with_outputs, weights_by_row)
        key = self.memo.get(level)
        if key is None:
            key = f"{self.key}\n{level.line()}"
            self.remember(level, key)
        return self._find_tangent(key)

    def _find_tangent(self, key: str) -> "Runner":
        """Keeps the most recently used tangents, with their compiled programs."""
        found = self._tangents.pop(key, None)
        found = self._tangents[key] = Runner(key, self) if found is None else found
        for oldest in list(self._tangents)[:-_MOST_TANGENTS]:
            self._tangents.pop(oldest, None)
        return found

    def open(self) -> "_native.Simulator":
        """Returns the simulator. Creating it checks the choice of devices, and loads drivers."""
        simulator = self._simulator
        if simulator is None:
            _memory.collect_garbage_if_grown()
            # If the devices came from QSHARD_DEVICES, let the library read that variable itself,
            # so that its error messages name the variable.
            is_default = self.options.devices is None
            is_from_environment = is_default and self._resolved_devices == os.environ.get(
                "QSHARD_DEVICES"
            )
            simulator = self._simulator = _native.simulator(
                self._primal[0],
                None if is_from_environment else self._resolved_devices,
                self.options.max_workers or 0,
                self.options.max_memory or 0,
                self.key if self.is_shared else "",
                tuple(level.native() for level in self._levels),
            )
        return simulator

    def close(self) -> None:
        """Frees the simulator once the calls in progress end. A later call creates a new one."""
        self._simulator = None

    def run(
        self,
        single: bool,
        rows: int,
        weight_rows: int,
        inputs: Array,
        weights: Array,
        outputs: Array,
        cotangents: Array = None,
        input_grads: Array = None,
        weight_grads: Array = None,
        *,
        cuda: CudaPlace | None = None,
        kept: Kept | None = None,
        jacobian: bool = False,
        allow_nonfinite_grads: bool = False,
        shots: tuple[int, int | None] | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        """Runs the qs_batch that these arrays make up, with the GIL released.

        `single` chooses float32 over float64. `weight_rows` is 1 if all rows share the weights, and
        otherwise equals `rows`. `shots` is (count, seed). `progress` gets the number of rows done.
        """
        arrays = inputs, weights, outputs, cotangents, input_grads, weight_grads
        call = self._simulator or self.open(), single, rows, weight_rows, *arrays, kept
        try:
            _native.run(call, cuda, jacobian, allow_nonfinite_grads, shots, progress)
        finally:
            if self.is_budgeted:
                self.update_budget()

    def update_budget(self) -> None:
        """Only a shared runner has a budget: see _shared.py."""

    def scratch_bytes(
        self,
        gpu: int,
        single: bool,
        rows: int,
        weight_rows: int,
        input_grads: bool = False,
        weight_grads: bool = False,
        kept_row_bytes: int = 0,
    ) -> int:
        """Returns the size of scratch memory with which such a call on a GPU is fastest."""
        # No array is read, so the address 0 stands for each array that the call would have.
        wanted = input_grads or weight_grads, input_grads, weight_grads
        cotangents, dx, dw = (0 if is_wanted else None for is_wanted in wanted)
        kept = (0, kept_row_bytes, wanted[0]) if kept_row_bytes else None
        call = self.open(), single, rows, weight_rows, 0, 0, 0, cotangents, dx, dw, kept
        return _native.scratch_bytes(call, gpu)

    def kept_row_bytes(self, on_gpu: bool, single: bool, rows: int, weight_rows: int) -> int:
        """Returns the bytes of each row's kept state, or 0 if such a call should keep none."""
        call = self.open(), single, rows, weight_rows, 0, 0, 0, None, None, None, None
        return _native.kept_bytes(call, on_gpu)

    def remember(self, key: tuple[Any, ...], value: Any) -> None:
        if len(self.memo) >= _MEMO_ENTRIES:
            self.memo.clear()
        self.memo[key] = value

    def report(self) -> list[Shard]:
        simulator = self._simulator
        return [
            Shard(device, first_row, rows, seconds, failure.decode(errors="replace"))
            for device, first_row, rows, seconds, failure in (
                [] if simulator is None else _native.report(simulator)
            )
        ]
