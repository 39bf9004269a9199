"""The state that symbols share during the one call of a user's function that `compile` makes."""

import inspect
import traceback
from collections.abc import Hashable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from .._caching.snapshots import is_library
from .errors import ValueNeededError

# The modules that pass a test on to a symbol, on behalf of the code that called them.
_ARITHMETIC = "qshard.", "numpy.", "autoray.", "autograd.", "pennylane.math", "pennylane.numpy"


@dataclass
class Trace:
    """While a trace is current, symbols do two more things.

    They take functions that no angle can express, such as `abs` and `<`. `compile` has the user's
    framework evaluate those nodes before the circuit runs.

    They also let some of PennyLane's constructors pass their tests of values, by assuming an
    answer. Each assumption is noted here. `compile` fails unless the tape has the operator that
    accounts for it, and with which the answer makes no difference:

        "bit"     the symbol is in {0, 1}       a BasisState of it, whose bits each call checks
        "below n" the symbol is less than n     a BasisState of that integer, which is checked too
        "norm"    a norm is close to 1          a preparation of the state with those amplitudes
        "not 1"   the symbol is not 1           an SProd, which `qml.dot` omits for a factor of 1

    A PauliError accounts for "greater_equal 0" and "less_equal 1", which each call checks too.
    """

    # The symbols that stand for entries of PyTorch's tensors, by their `id`.
    tensors: dict[int, object]
    arrays: dict[int, Any] = field(default_factory=dict)  # the argument of each leaf, by its `id`
    depends_on_types: bool = False  # whether the function's meaning depends on those two
    # For each (kind, id of its subject), the subject and the line of each time it was assumed.
    assumed: dict[tuple[str, Hashable], list[tuple[object, str]]] = field(default_factory=dict)
    # The symbols that a set is testing: those hashed since the last conversion to integers.
    hashed: set[int] = field(default_factory=set)
    # The complex symbols of which nothing has read either part, by their `id`.
    unread: dict[int, object] = field(default_factory=dict)

    def assume(self, kind: str, key: Hashable, subject: object) -> None:
        """Raises ValueNeededError unless the test is PennyLane's own."""
        frames = traceback.walk_stack(inspect.currentframe())
        modules = (frame.f_globals.get("__name__", "") for frame, _ in frames)
        asker = next((name for name in modules if not name.startswith(_ARITHMETIC)), "")
        if not asker.startswith("pennylane."):
            raise ValueNeededError("a test needs the value of a symbol")
        self.assumed.setdefault((kind, key), []).append((subject, current_line()))

    def account_for(self, kind: str, key: Hashable) -> bool:
        """Strikes out one time that this was assumed, and says whether there was any."""
        times = self.assumed.get((kind, key))
        return bool(times and times.pop())


current: ContextVar[Trace | None] = ContextVar("trace", default=None)

# Whether a symbol refuses to be hashed. A set or a dictionary of numbers would else be found not to
# hold it, whatever its value.
is_unhashable = ContextVar("is_unhashable", default=False)


def users_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """Names the first of the frames that is the user's own code, for a message."""
    for frame, line in frames:
        if not is_library(frame.f_globals.get("__name__")):
            return f"{frame.f_code.co_filename}, line {line}"
    return "an unknown line"


def current_line() -> str:
    return users_line(traceback.walk_stack(inspect.currentframe()))
