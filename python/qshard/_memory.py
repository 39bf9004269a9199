"""Gets back memory that is not in use, in the cases that the C library cannot see."""

import functools
import gc
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from . import _native

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

# The least that all simulators have kept together at any check since the last collection.
_lowest = 0


def collect_garbage_if_grown() -> None:
    """Runs before a simulator is made, so that dropped ones do not pile up.

    A model that was dropped may sit in a reference cycle, as a compiled module does. The garbage
    collector counts objects and not bytes, so it may leave gigabytes of states there for long. A
    collection is slow, so there is one only after simulators have grown by the unheld budget.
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
    """A decorator for a call that allocates arrays in NumPy or PyTorch.

    After one of these errors, it frees the idle states of all simulators and tries once more.
    """

    def decorate(call: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        @functools.wraps(call)
        def attempt(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
            try:
                return call(*args, **kwargs)
            except errors:
                _native.release_memory()
            return call(*args, **kwargs)  # out here, the first try's arrays are gone

        return attempt

    return decorate
