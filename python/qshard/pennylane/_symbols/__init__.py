"""Symbols, which stand for real parameters while PennyLane or a user's function runs once.

Arithmetic on symbols builds expressions, which belong to no circuit until a `Writer` adds them to
one. Whatever would need a symbol's value raises `ValueNeededError`, so code that finishes on
symbols has computed something that holds for all values.

scalars.py has the expressions, and arrays.py their arrays and NumPy's functions of both.
torch_names.py has PyTorch's functions, and writer.py turns symbols into a circuit's angles.
"""

import autoray

from .arrays import Symbols, entries, fresh, is_symbolic
from .scalars import ComplexSymbol, Symbol, ValueNeededError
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

# This makes qml.math call NumPy's functions on symbols, as it does on their arrays.
autoray.register_backend(Symbol, "numpy")
autoray.register_backend(ComplexSymbol, "numpy")
