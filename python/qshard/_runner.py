"""What every face runs on: a frozen circuit with its options, and its simulator in the library."""

import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _memory, _native
from ._description import Description
from ._devices import Shard
from ._options import Options

# None, the address of dense memory, or an object with a dense buffer, whose size is checked.
Array = Any


class CudaPlace(NamedTuple):
    """Where a call's arrays are. Without scratch, the simulator uses its own."""

    card: int
    stream: int
    scratch: int = 0
    scratch_bytes: int = 0


class Runner:
    """Touches no device until `open`. Threads may share one, and so may a forked child."""

    is_shared = False  # whether code in C can find its simulator by the key

    def __init__(self, key: str) -> None:
        line, self.description = key.split("\n")
        *options, self._chosen = json.loads(line)
        self.key, self.options = key, Options.stored(options)
        circuit = Description.from_text(self.description)
        self.sizes = circuit.sizes
        self._circuit = circuit.native
        self._simulator: _native.Simulator | None = None

    def saved(self) -> tuple[Any, ...]:
        """What a pickle holds of it: the description, then each option."""
        return self.description, *self.options

    def open(self) -> "_native.Simulator":
        """The library's simulator. Making it checks the choice of devices, and loads drivers."""
        simulator = self._simulator
        if simulator is None:
            _memory.collect_garbage_if_grown()
            # Left to read the variable itself, the library names it in its errors.
            is_default = self.options.devices is None
            is_variable = is_default and self._chosen == os.environ.get("QSHARD_DEVICES")
            simulator = self._simulator = _native.simulator(
                self._circuit,
                None if is_variable else self._chosen,
                self.options.max_workers or 0,
                self.options.max_memory or 0,
                self.key if self.is_shared else "",
            )
        return simulator

    def close(self) -> None:
        """Frees the devices' memory, once the calls in progress end. A later call opens again."""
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
        jacobian: bool = False,
        allow_nonfinite_grads: bool = False,
        shots: tuple[int, int | None] | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        """Runs the qs_batch of these arrays, without the GIL. `shots` is a count and a seed."""
        arrays = inputs, weights, outputs, cotangents, input_grads, weight_grads
        call = self.open(), single, rows, weight_rows, *arrays
        _native.run(call, cuda, jacobian, allow_nonfinite_grads, shots, progress)

    def scratch_bytes(
        self,
        card: int,
        single: bool,
        rows: int,
        weight_rows: int,
        input_grads: bool = False,
        weight_grads: bool = False,
    ) -> int:
        """The scratch with which such a call on a card is fastest."""
        wanted = input_grads or weight_grads, input_grads, weight_grads
        cotangents, dx, dw = (0 if is_wanted else None for is_wanted in wanted)
        call = self.open(), single, rows, weight_rows, 0, 0, 0, cotangents, dx, dw
        return _native.scratch_bytes(call, card)

    def report(self) -> list[Shard]:
        simulator = self._simulator
        return [
            Shard(device, first_row, rows, seconds, failure.decode(errors="replace"))
            for device, first_row, rows, seconds, failure in (
                [] if simulator is None else _native.report(simulator)
            )
        ]
