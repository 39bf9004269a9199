"""Decides which runners keep their states for as long as a device lives."""

from ... import _shared
from ..._runner import Runner

# A training loop may alternate between this many structures without allocating in each step.
_MOST_REMEMBERED = 4


class Holds:
    """Holds a device's latest runner, and those that were used again after another, as in a loop.

    Any other runner counts against the process's budget for runners that nothing holds.
    """

    def __init__(self) -> None:
        self._latest: tuple[str, _shared.Hold] | None = None
        self._recent: dict[str, _shared.Hold | None] = {}  # by the runner's key, the oldest first

    def before_running(self, runner: Runner) -> None:
        if self._latest is not None and self._latest[0] == runner.key:
            return
        # Threads may share a device, so the dictionary is replaced and never changed in place.
        hold, recent = _shared.hold(runner), dict(self._recent)
        came_back = runner.key in recent
        recent.pop(runner.key, None)
        recent[runner.key] = hold if came_back else None
        self._recent = dict(list(recent.items())[-_MOST_REMEMBERED:])
        self._latest = runner.key, hold
