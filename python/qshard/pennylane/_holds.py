"""Decides which engines keep their states for as long as a device lives."""

from .. import _shared
from .._engine import Engine

# A training loop may alternate between this many structures without allocating in each step.
_MOST_REMEMBERED = 4


class Holds:
    """Holds the latest engine, and those that came back after another had run, as in a loop.

    Any other engine comes under the process's budget for engines that nothing holds.
    """

    def __init__(self) -> None:
        self._latest: tuple[str, _shared.Hold] | None = None
        self._recent: dict[str, _shared.Hold | None] = {}  # by the engine's key, the oldest first

    def before_running(self, engine: Engine) -> None:
        if self._latest is not None and self._latest[0] == engine.key:
            return
        # Threads may share a device, so this replaces the table and never changes it in place.
        hold, recent = _shared.hold(engine), dict(self._recent)
        came_back = engine.key in recent
        recent.pop(engine.key, None)
        recent[engine.key] = hold if came_back else None
        self._recent = dict(list(recent.items())[-_MOST_REMEMBERED:])
        self._latest = engine.key, hold
