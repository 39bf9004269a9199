"""NumPy's functions of symbols.

NumPy moves, adds and multiplies the entries of an array of objects by itself. This file supplies
the functions that NumPy lacks for objects, and those that it would answer wrongly.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import trace
from .arrays import each, entries, is_symbolic, leaf_ids, plain, wrapped
from .errors import ValueNeededError
from .scalars import ComplexSymbol, Scalar, Symbol, needs_value, outer


def _method(name: str) -> Callable[[Any], Any]:
    def apply(x: Any) -> Any:
        if not hasattr(type(x), name):
            raise ValueNeededError(f"the {name} of a complex number needs the value of a symbol")
        return getattr(x, name)()

    return apply


def clip(value: Any, a_min: Any, a_max: Any) -> Any:
    for ufunc, bound in (np.maximum, a_min), (np.minimum, a_max):
        value = value if bound is None else apply_ufunc(ufunc, "__call__", (value, bound), {})
    return value


def _one_bit(x: Any, mask: Any) -> Any:
    if type(mask) is not int or mask <= 0 or mask & (mask - 1):
        raise ValueNeededError("& needs the value of a symbol, unless its mask is one bit")
    return x // mask % 2 * mask


_OUTER_UFUNCS = (
    *("absolute", "sign", "floor", "ceil", "trunc", "rint", "remainder", "arctan2"),
    *("maximum", "minimum", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
)

# The formula of each ufunc, for scalars of which at least one is a symbol.
FORMULAS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "float_power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    **{name: _method(name) for name in ("sin", "cos", "tan", "arcsin", "arccos", "arctan")},
    **{name: _method(name) for name in ("exp", "log", "sqrt", "tanh", "conjugate")},
    # From NumPy 2.5 on, the parts of an array of objects come from ufuncs.
    **{name: operator.attrgetter(name) for name in ("real", "imag")},
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "hypot": lambda x, y: np.sqrt(x * x + y * y),
    "exp2": lambda x: 2**x,
    "expm1": lambda x: np.exp(x) - 1,
    "log1p": lambda x: np.log(1 + x),
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "sinh": lambda x: (np.exp(x) - np.exp(-x)) / 2,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "arctanh": lambda x: np.log((1 + x) / (1 - x)) / 2,
    "expit": lambda x: (np.tanh(x / 2) + 1) / 2,  # SciPy's name for the sigmoid
    **dict.fromkeys(("deg2rad", "radians"), lambda x: x * (math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), lambda x: x * (180 / math.pi)),
    **{name: functools.partial(outer, name) for name in _OUTER_UFUNCS},
    "fabs": abs,
    "bitwise_and": _one_bit,
    "floor_divide": lambda x, y: outer("rint", (x - x % y) / y),
    "clip": clip,
}

# NumPy's own loops over objects are right for these, and can also reduce and accumulate.
_OWN_LOOPS = frozenset(("add", "subtract", "multiply", "divide", "matmul", "vecdot", "matvec"))


_SCALARS = (Scalar, np.generic, float, int, complex)


def _of_scalars(ufunc: np.ufunc, *operands: Any) -> Any:
    if not any(map(is_symbolic, operands)):
        return ufunc(*operands).item()
    if ufunc.__name__ not in FORMULAS:
        raise ValueNeededError(f"{ufunc.__name__} needs the value of a symbol")
    return FORMULAS[ufunc.__name__](
        *[x.item() if isinstance(x, np.generic) else x for x in operands]
    )


def apply_ufunc(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    is_scalar = (
        len(inputs) < 3 and isinstance(inputs[0], _SCALARS) and isinstance(inputs[-1], _SCALARS)
    )
    if is_scalar and method == "__call__" and not options:
        return _of_scalars(ufunc, *inputs)
    options = {name: plain(value) for name, value in options.items()}
    if options.get("dtype") is not None and np.dtype(options["dtype"]).kind == "f":
        del options["dtype"]
    if any(not out.dtype.hasobject for out in options.get("out", ())):
        raise ValueNeededError("storing into an array of numbers needs the value of a symbol")
    if ufunc.__name__ not in _OWN_LOOPS:
        # An identity of None lets a reduction, such as `max`, take several axes.
        of_scalars = functools.partial(_of_scalars, ufunc)
        ufunc = np.frompyfunc(of_scalars, ufunc.nin, ufunc.nout, identity=None)
    return wrapped(getattr(ufunc, method)(*plain(inputs), **options))


def _is_real(value: Any) -> Any:
    return np.asarray(value.imag == 0, bool)[()]


def _real_if_close(value: Any, tol: float = 100) -> Any:
    return value.real if _is_real(value).all() else value


def _where(condition: Any, *choices: Any) -> Any:
    if not is_symbolic(condition):
        return wrapped(np.where(plain(condition), *plain(choices)))
    if not choices:
        raise ValueNeededError("where needs the value of a symbol")
    return each(functools.partial(outer, "where"), condition, *choices)


def _allclose(a: Any, b: Any, *_: Any, **__: Any) -> bool:
    """Holds for equal expressions. It also makes the assumption about norms that `Trace` lists."""
    if isinstance(a, Symbol) and isinstance(b, Symbol) and repr(a) == repr(b):
        return True
    current = trace.current.get()
    is_one = type(b) is float and b == 1
    if (
        current is None
        or not is_one
        or any(getattr(x, "operator", "") != "sqrt" for x in entries(a))
    ):
        raise ValueNeededError("allclose needs the value of a symbol")
    current.assume("norm", leaf_ids(a), a)
    return True


def _reduce(ufunc: np.ufunc, value: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return apply_ufunc(ufunc, "reduce", (value,), {"axis": axis, "keepdims": keepdims})


# NumPy's own statistics convert their result to its dtype, which for a symbol is float64.


def _mean(value: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = np.sum(value, axis, keepdims=keepdims)
    return total / (np.size(value) // np.size(total))


def _var(value: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    total = np.sum((value - _mean(value, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return total / (np.size(value) // np.size(total) - ddof)


def _round(value: Any, decimals: int = 0) -> Any:
    return each(functools.partial(outer, "rint"), value * 10.0**decimals) / 10.0**decimals


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.shape: operator.attrgetter("shape"),
    np.ndim: operator.attrgetter("ndim"),
    np.real: operator.attrgetter("real"),
    np.imag: operator.attrgetter("imag"),
    np.isreal: _is_real,
    np.iscomplex: lambda value: ~_is_real(value),
    np.isrealobj: lambda value: not isinstance(value, ComplexSymbol),
    np.iscomplexobj: lambda value: isinstance(value, ComplexSymbol),
    np.real_if_close: _real_if_close,
    np.mean: _mean,
    np.var: _var,
    np.std: lambda *args, **options: np.sqrt(_var(*args, **options)),
    np.allclose: _allclose,
    np.where: _where,
    np.clip: clip,
    **dict.fromkeys((np.max, np.amax), functools.partial(_reduce, np.maximum)),
    **dict.fromkeys((np.min, np.amin), functools.partial(_reduce, np.minimum)),
    **dict.fromkeys((np.round, np.around), _round),
    np.astype: lambda value, dtype, **_: value.astype(dtype),
    **{function: needs_value(function.__name__) for function in (np.angle, np.nan_to_num)},
}


def apply_function(function: Any, args: Any, options: dict[str, Any]) -> Any:
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](*args, **options)
    try:
        return wrapped(function(*plain(args), **{k: plain(v) for k, v in options.items()}))
    except TypeError as error:  # NumPy has the function only for arrays of numbers.
        raise ValueNeededError(f"{function.__name__} needs the value of a symbol") from error
