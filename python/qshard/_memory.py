"""Reclaims unused memory in two cases that the C library cannot see.

One is a simulator that only Python's garbage collector can free. The other is an allocation that
fails in NumPy or PyTorch while simulators keep idle states.
"""

import functools
import gc
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _native

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# The smallest total size of all simulators, in bytes, at any check since the last collection.
_lowest = 0


def collect_garbage_if_grown() -> None:
    """Runs before a simulator is created, so that unreachable simulators do not pile up.

    A model that was dropped may sit in a reference cycle, as a compiled module does. The garbage
    collector counts objects and not bytes, so it may leave gigabytes of states there for long. A
    collection is slow, so it runs only after simulators have grown by `_native.UNHELD_BYTES`.
    """
    global _lowest  # noqa: PLW0603
    kept = _native.memory(None)
    _lowest = min(_lowest, kept)
    if kept > _lowest + _native.UNHELD_BYTES and gc.isenabled():
        gc.collect()
        _lowest = _native.memory(None)


def retrying(
    *errors: type[Exception],
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Decorates a function that allocates arrays in NumPy or PyTorch.

    If the function raises one of `errors`, the idle states of all simulators are freed, and the
    function is called once more.
    """

    def decorate(call: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        @functools.wraps(call)
        def attempt(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
            try:
                return call(*args, **kwargs)
            except errors:
                _native.release_memory()
            # Retry outside the except clause, whose traceback keeps the first try's arrays alive.
            return call(*args, **kwargs)

        return attempt

    return decorate
