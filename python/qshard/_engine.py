"""What every face runs on: a frozen circuit with its options, and its simulator in the library."""

import functools
import json
import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _checks, _native
from ._description import Description
from ._devices import Shard

# Engines that nothing else holds keep their memory, so only this many of them stay.
_IDLE_ENGINES = 8

# None, the address of dense memory, or an object with a dense buffer, whose size is checked.
Array = Any


class CudaPlace(NamedTuple):
    """Where a call's arrays are. Without scratch, the simulator uses its own."""

    card: int
    stream: int
    scratch: int = 0
    scratch_bytes: int = 0


def make_key(
    description: str, devices: str | None, max_workers: int | None, max_memory: int | None
) -> str:
    """All that makes an engine, as one ASCII string: a line of options, then the description."""
    if devices is not None:
        _checks.text("devices", devices, "cuda:0,cpu")
    if max_workers is not None:
        max_workers = _checks.integer("max_workers", max_workers, 1, 2**31 - 1)
    if max_memory is not None:
        max_memory = _checks.integer("max_memory", max_memory, 1, sys.maxsize)
    default = os.environ.get("QSHARD_DEVICES") or "auto"
    options = [devices, max_workers, max_memory, default if devices is None else devices]
    return f"{json.dumps(options)}\n{description}"


class Engine:
    """Touches no device until `open`. Threads may share one, and so may a forked child."""

    def __init__(self, key: str, *, is_shared: bool = False) -> None:
        options, self.description = key.split("\n")
        self.key = key
        self.devices, self.max_workers, self.max_memory, self._chosen = json.loads(options)
        circuit = Description.from_text(self.description)
        self.sizes = circuit.sizes
        self._circuit = circuit.native
        self._is_shared = is_shared
        self._simulator: _native.Simulator | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.description, self.devices, self.max_workers, self.max_memory
        return shared if self._is_shared else private, arguments

    def open(self) -> "_native.Simulator":
        """The library's simulator. Making it checks the choice of devices, and loads drivers."""
        simulator = self._simulator
        if simulator is None:
            simulator = self._simulator = _native.simulator(
                self._circuit,
                self._chosen,
                self.max_workers or 0,
                self.max_memory or 0,
                self.key if self._is_shared else "",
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
        shots: tuple[int, int | None] | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> None:
        """Runs the qs_batch of these arrays, without the GIL. `shots` is a count and a seed."""
        arrays = inputs, weights, outputs, cotangents, input_grads, weight_grads
        call = self.open(), single, rows, weight_rows, *arrays
        _native.run(call, cuda, jacobian, shots, progress)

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


_lock = threading.RLock()
_living: weakref.WeakValueDictionary[str, Engine] = weakref.WeakValueDictionary()


def _renew_lock() -> None:
    global _lock  # noqa: PLW0603 (a thread that the child does not have may hold the old one)
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


@functools.lru_cache(maxsize=_IDLE_ENGINES)
def lookup(key: str) -> Engine:
    """This process's one engine for a key. It lives while it is held, or was lately looked up."""
    with _lock:
        engine = _living.get(key)
        if engine is None:
            engine = _living[key] = Engine(key, is_shared=True)
        return engine


def shared(
    description: str, devices: str | None, max_workers: int | None, max_memory: int | None
) -> Engine:
    """The engine that `lookup`, and native code, find again by its key."""
    return lookup(make_key(description, devices, max_workers, max_memory))


def private(
    description: str, devices: str | None, max_workers: int | None, max_memory: int | None
) -> Engine:
    """A new engine, whose memory and report are its holder's alone."""
    return Engine(make_key(description, devices, max_workers, max_memory))
