"""The process's registry of runners, in which a framework's operators look them up by key.

The operators of PyTorch and XLA can take text but not objects, so they carry a runner's key. Equal
circuits with equal options have equal keys, and share one runner.

A layer, function or PennyLane device keeps a `Hold` on its runner, and a held runner keeps its
states between calls. A mere reference to a runner, as from an autograd graph, is not a hold.
A hold on a runner covers its tangents too.

A runner without a hold must still run: an exported program has only the key, and a training loop
may create its function anew in each step. So the most recently used of these runners stay open,
within a budget of `_native.UNHELD_BYTES` for all together. Two places enforce the budget.
python/native/simulator.c frees the states that exceed it, because XLA's calls never enter Python.
This module drops whole runners, and so frees their compiled programs too.
"""

import os
import threading
import weakref
from typing import Any

from . import _native, _shapes
from ._description import Description
from ._options import Options
from ._runner import Runner

# The most runners that stay open without a hold. An open runner also has threads and streams,
# which the budget in bytes does not count.
_MOST_RECENT = 8

_lock = threading.RLock()
_living: "weakref.WeakValueDictionary[str, _SharedRunner]" = weakref.WeakValueDictionary()
_holds: "weakref.WeakValueDictionary[str, Hold]" = weakref.WeakValueDictionary()
# An ordered set that keeps alive the open runners without a hold, the least recently used first.
_recent: dict["_SharedRunner", None] = {}


def _renew_lock() -> None:
    """In a forked child, the inherited lock may belong to a thread that does not exist."""
    global _lock  # noqa: PLW0603
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


class _SharedRunner(Runner):
    is_shared = True

    def open(self) -> "_native.Simulator":
        was_open = self._simulator is not None
        simulator = super().open()
        if not was_open:
            self.update_budget()
        return simulator

    def _find_tangent(self, key: str) -> Runner:
        return lookup(key, self)

    def update_budget(self) -> None:
        """Records whether this runner is held. If it is not, marks it as the most recently used."""
        with _lock:
            _recent.pop(self, None)
            if self._simulator is None:
                return
            found = _holds.get(self.primal_key)
            is_held = found is not None
            if found is not None:
                found.runners.add(self)
            self.is_budgeted = not is_held
            _native.set_held(self._simulator, is_held)
            if not is_held:
                _recent[self] = None
                _drop_oldest()

    def kept_bytes(self) -> int:
        return 0 if self._simulator is None else _native.memory(self._simulator)


def _drop_oldest() -> None:
    """Keeps the most recently used runners that fit in the budget, and forgets the others."""
    total = 0
    for count, recent in enumerate(reversed(list(_recent))):
        size = recent.kept_bytes()
        if count < _MOST_RECENT and total + size <= _native.UNHELD_BYTES:
            total += size
        else:
            _recent.pop(recent, None)


class Hold:
    """While a hold exists, its runner keeps its states, and does not count against the budget."""

    def __init__(self, held: _SharedRunner) -> None:
        self.runners = {held}  # and those of its tangents that have been opened
        weakref.finalize(self, _update_budgets, self.runners).atexit = False


def _update_budgets(runners: set[_SharedRunner]) -> None:
    for each in runners:
        each.update_budget()


def hold(held: Runner) -> Hold:
    """Returns the hold on a runner from `lookup` or `runner`. All holders share one `Hold`."""
    with _lock:
        found = _holds.get(held.key)
        if found is None:
            shared = _living[held.key]
            found = _holds[held.key] = Hold(shared)
            shared.update_budget()
        return found


def lookup(key: str, built: Description | Runner | None = None) -> Runner:
    """Returns this process's runner for `key`, and creates the runner if there is none."""
    with _lock:
        found = _living.get(key)
        if found is None:
            found = _living[key] = _SharedRunner(key, built)
        return found


def runner(description: str, *options: Any) -> Runner:
    """Returns the shared runner for the values that `Runner.saved` gives.

    Raises ValueError if an option is invalid, or the circuit has no outputs.
    """
    found = lookup(Options.stored(options).key(description))
    _shapes.require_outputs(found.sizes)
    return found
