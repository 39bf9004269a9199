"""The runners that a framework's operators, which take only text, find again by their keys.

A layer, function or device keeps a `Hold` on its runner, and the runner then keeps its states
between calls. A mere reference to a runner, as from an autograd graph, does not count.

Runners without a hold still run: an exported program has only the key, and a training loop may
make its function anew in each step. So the most recently used of them stay open, within a budget
of `_native.UNHELD_BYTES` for all together. native/simulator.c frees the states that pass the
budget, since XLA's calls never enter Python. This module drops whole runners, with their programs.
"""

import os
import threading
import weakref
from typing import Any

from . import _native, _shapes
from ._options import Options
from ._runner import Runner

# An open runner also has threads and streams, which the budget does not count.
_MOST_RECENT = 8

_lock = threading.RLock()
_living: "weakref.WeakValueDictionary[str, _SharedRunner]" = weakref.WeakValueDictionary()
_holds: "weakref.WeakValueDictionary[str, Hold]" = weakref.WeakValueDictionary()
# Its keys are the open runners without a hold that are kept alive. The oldest is first.
_recent: dict["_SharedRunner", None] = {}


def _renew_lock() -> None:
    global _lock  # noqa: PLW0603 (a thread that the child does not have may hold the old one)
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


class _SharedRunner(Runner):
    is_shared = True

    def open(self) -> "_native.Simulator":
        was_open = self._simulator is not None
        simulator = super().open()
        if not was_open:
            self.settle()
        return simulator

    def run(self, *arguments: Any, **options: Any) -> None:
        try:
            super().run(*arguments, **options)
        finally:
            if self.key not in _holds:
                self.settle()

    def settle(self) -> None:
        """Brings the budget up to date with whether this runner is held, and with its size."""
        with _lock:
            _recent.pop(self, None)
            if self._simulator is None:
                return
            is_held = self.key in _holds
            _native.set_held(self._simulator, is_held)
            if not is_held:
                _recent[self] = None
                _drop_oldest()

    def kept_bytes(self) -> int:
        return 0 if self._simulator is None else _native.memory(self._simulator)


def _drop_oldest() -> None:
    total = 0
    for count, recent in enumerate(reversed(list(_recent))):
        size = recent.kept_bytes()
        if count < _MOST_RECENT and total + size <= _native.UNHELD_BYTES:
            total += size
        else:
            _recent.pop(recent, None)


class Hold:
    """While this lives, a runner keeps its states and is outside the budget."""

    def __init__(self, held: _SharedRunner) -> None:
        weakref.finalize(self, held.settle).atexit = False


def hold(held: Runner) -> Hold:
    """The one hold on a runner that `lookup` or `runner` gave."""
    with _lock:
        found = _holds.get(held.key)
        if found is None:
            shared = _living[held.key]
            found = _holds[held.key] = Hold(shared)
            shared.settle()
        return found


def lookup(key: str) -> Runner:
    """This process's one runner for a key."""
    with _lock:
        found = _living.get(key)
        if found is None:
            found = _living[key] = _SharedRunner(key)
        return found


def runner(description: str, *options: Any) -> Runner:
    """Checks the options, and that the circuit has outputs. It takes what `Runner.saved` gives."""
    found = lookup(Options.stored(options).key(description))
    _shapes.require_outputs(found.sizes)
    return found
