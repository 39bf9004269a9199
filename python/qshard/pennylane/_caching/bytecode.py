"""Reads a user's function, to tell whether one call with symbols can stand for all later calls.

That holds if the result depends only on variables that a snapshot can hold, and if the function
cannot tell a symbol from a number. The tests here err towards no, which costs only time.
"""

import builtins
import dis
import functools
import itertools
import re
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

# The libraries whose functions read no clock, file or environment, but for those in _UNTRACEABLE.
_PURE_LIBRARIES = {
    *("pennylane", "autograd", "autoray", "jax", "numpy", "scipy", "torch", "qshard", "builtins"),
    *("abc", "cmath", "collections", "copy", "dataclasses", "enum", "functools", "itertools"),
    *("math", "operator", "reprlib", "types", "typing", "warnings", "_functools", "_operator"),
}

_PURE_BUILTINS = {
    *("abs", "all", "any", "bin", "bool", "complex", "dict", "divmod", "enumerate", "filter"),
    *("float", "frozenset", "int", "iter", "len", "list", "map", "max", "min", "next", "pow"),
    *("print", "range", "reversed", "round", "set", "slice", "sorted", "sum", "super", "tuple"),
    "zip",
}

_UNTRACEABLE = re.compile(
    # These draw random numbers,
    r"rand.*|default_rng|rvs|normal_?|uniform_?|bernoulli_?|multinomial|poisson|dropout"
    # these read files,
    r"|load.*|fromfile|genfromtxt|memmap"
    # these treat a gradient specially,
    r"|detach.*|stop_gradient|no_grad|requires_grad.*|unwrap|toarray|to_numpy|getval"
    # and these may answer differently for symbols. NumPy takes any array of objects for real.
    r"|dtype|isscalar|is_tensor|get_interface|imag|iscomplex.*|isreal.*"
)

_LOADS = "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR"


class Names(NamedTuple):
    """The names in a function, and in the functions within it."""

    globals: frozenset[str] = frozenset()
    used: frozenset[str] = frozenset()  # the globals and the attributes
    whole: frozenset[str] = frozenset()  # those whose value is used other than for an attribute
    is_traceable: bool = True


@functools.lru_cache(maxsize=1024)
def is_pure(module: str, name: str = "") -> bool:
    """Whether a decomposition may be cached that uses a library's module, or this name of it."""
    if module == "builtins" and name and name not in _PURE_BUILTINS:
        return name[:1].isupper()  # an exception, or a constant such as NotImplemented
    parts = [*module.split("."), name]
    return parts[0] in _PURE_LIBRARIES and not any(map(_UNTRACEABLE.fullmatch, parts))


def uses_impure_builtin(names: Names, scope: dict[str, object]) -> bool:
    return not all(
        is_pure("builtins", name)
        for name in names.globals
        if name not in scope and hasattr(builtins, name)
    )


def codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    """Yields a function's code, and that of the functions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes_in(constant)


@functools.lru_cache(maxsize=64)
def instructions(code: types.CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


@functools.lru_cache(maxsize=1024)
def names_used(body: types.CodeType) -> frozenset[str]:
    """The globals and the attributes that a function names. This is far quicker than `names_in`."""
    return frozenset(name for code in codes_in(body) for name in code.co_names)


@functools.lru_cache(maxsize=1024)
def names_in(body: types.CodeType) -> Names:
    pairs = [pair for code in codes_in(body) for pair in itertools.pairwise(instructions(code))]
    loaded = frozenset(step.argval for step, _ in pairs if step.opname == "LOAD_GLOBAL")
    whole = frozenset(
        step.argval
        for step, then in pairs
        if step.opname in _LOADS and then.opname not in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR")
    )
    # An import reaches variables that the function's scope lacks. An `except` clause may hide the
    # error by which a symbol says that its value is needed.
    is_opaque = any(
        step.opname == "IMPORT_NAME"
        or (step.opname == "PUSH_EXC_INFO" and then.opname != "WITH_EXCEPT_START")
        for step, then in pairs
    ) or any(map(_UNTRACEABLE.fullmatch, names_used(body)))
    return Names(loaded, names_used(body), whole, not is_opaque)


def function_of(attribute: Any) -> Any:
    """The function within a property, a static method or a class method, or else the attribute."""
    if isinstance(attribute, staticmethod | classmethod):
        return attribute.__func__
    return attribute.fget if isinstance(attribute, property) else attribute
