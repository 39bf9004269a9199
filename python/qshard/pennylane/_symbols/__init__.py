"""Symbols, which stand for real parameters while PennyLane or a user's function runs once.

Arithmetic on symbols builds expressions, which belong to no circuit until a `Writer` adds them to
one. Whatever would need a symbol's value raises `ValueNeededError`, so code that finishes on
symbols has computed something that holds for all values.

scalars.py has the expressions, and arrays.py their arrays. numpy_names.py and torch_names.py have
those libraries' functions, and protocols.py connects them. trace.py says what more symbols can do
for `compile`, and writer.py turns symbols into a circuit's angles.
"""

from . import protocols
from .arrays import Symbols, entries, fresh, is_symbolic
from .errors import ValueNeededError
from .scalars import ComplexSymbol, Symbol
from .writer import Writer

__all__ = [
    "ComplexSymbol",
    "Symbol",
    "Symbols",
    "ValueNeededError",
    "Writer",
    "entries",
    "fresh",
    "is_symbolic",
]

protocols.install()
