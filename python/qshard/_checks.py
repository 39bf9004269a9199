"""Checks of plain arguments. Each error names the argument, its value and what was expected."""

import operator
import reprlib
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

_quoter = reprlib.Repr()
_quoter.maxother = _quoter.maxstring = 60


def refusal(name: str, value: object, expected: str) -> ValueError:
    return ValueError(f"{name} is {_quoter.repr(value)}; it must be {expected}")


def integer(name: str, value: Any, lowest: int, highest: int) -> int:
    try:
        number = operator.index(value)
        if lowest <= number <= highest and not isinstance(value, bool):
            return number
    except TypeError:
        pass
    raise refusal(name, value, f"an integer from {lowest} to {highest}")


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refusal(name, value, "True or False")
    return bool(value)


def text(name: str, value: object, example: str) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise refusal(name, value, f'a string such as "{example}"')
    return value


def sequence(name: str, value: Any, of: str) -> list[Any]:
    """Returns the items as a list. Refuses text, sets, mappings and arrays that are not flat."""
    unordered = isinstance(value, str | bytes | Set | Mapping)
    if unordered or not isinstance(value, Iterable) or getattr(value, "ndim", 1) != 1:
        raise refusal(name, value, f"a flat sequence of {of}")
    return list(value)


def wires(name: str, value: Any, n_wires: int) -> list[int]:
    items = sequence(name, value, "wires")
    found = [integer(f"{name}[{i}]", wire, 0, n_wires - 1) for i, wire in enumerate(items)]
    if len(set(found)) != len(found):
        raise refusal(name, found, "wires that all differ")
    return found
