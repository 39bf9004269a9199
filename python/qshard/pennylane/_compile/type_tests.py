"""Makes `isinstance` answer for a symbol as it would for the number or array that it stands for.

No method of a symbol is told which class is asked for. So while a function that tests types is
recorded, the built-in `isinstance` is replaced by one that differs only for the user's own tests of
symbols. PennyLane's lock lets only one thread record at a time.
"""

import builtins
import contextlib
import inspect
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._caching.snapshots import is_library
from .._symbols import ComplexSymbol, Symbol, Symbols, ValueNeededError, entries, trace
from .._symbols.scalars import nodes
from .._symbols.torch_names import stands_for_tensor
from .._symbols.writer import EXPRESSIBLE
from .closure import Closure

# The libraries' functions that only pass a test on to `isinstance`.
_PASSING_ON = frozenset(("isscalar", "is_tensor"))
_TESTS = _PASSING_ON | {"isinstance"}

_isinstance = isinstance


@contextlib.contextmanager
def answering(closure: Closure) -> Iterator[None]:
    before = builtins.isinstance
    if not all(_TESTS.isdisjoint(code.co_names) for code in closure.codes):
        builtins.isinstance = _answer
    try:
        yield
    finally:
        builtins.isinstance = before


def _answer(value: Any, kinds: Any) -> bool:
    current = trace.current.get()
    if type(value) not in (Symbol, ComplexSymbol, Symbols) or current is None:
        return _isinstance(value, kinds)
    frame: Any = inspect.currentframe()
    asker = frame.f_back.f_back if frame.f_back.f_code.co_name in _PASSING_ON else frame.f_back
    if is_library(asker.f_globals.get("__name__")):
        return _isinstance(value, kinds)
    current.depends_on_types = True
    answers = {_isinstance(example, kinds) for example in _examples(value, current)}
    if len(answers) > 1:
        raise ValueNeededError("this test of a type needs the value of a symbol")
    return answers.pop()


def _examples(value: Any, current: trace.Trace) -> list[Any]:
    """A value of each class that the function might have had here, if it were given the arrays."""
    parts = [value.real, value.imag] if type(value) is ComplexSymbol else entries(value)
    if stands_for_tensor(np.array(parts, object)):
        return [sys.modules["torch"].empty(0)]
    within = nodes(parts)
    arrays = [current.arrays[id(node)] for node in within if id(node) in current.arrays]
    # The result of NumPy's array and any other has the other's class.
    if others := [a for a in arrays if type(a) is not np.ndarray and not np.isscalar(a)]:
        return others
    if type(value) is Symbols:
        return [np.empty(0)]
    kinds = {array.dtype.type for array in arrays}
    if type(value) is ComplexSymbol:
        kinds = {np.complex64, np.complex128}
    elif value.operator is not None:
        kinds |= {np.float64} if value.operator in EXPRESSIBLE else {np.float64, np.int64, np.bool_}
    return [kind(0) for kind in kinds]
