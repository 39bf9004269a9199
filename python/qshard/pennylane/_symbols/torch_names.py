"""PyTorch's names for the arithmetic of symbols. This file does not import PyTorch.

Each of PyTorch's functions, and the method of the same name, is written here in terms of NumPy's.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import numpy_names, trace
from .arrays import constant, entries, is_symbolic
from .errors import ValueNeededError
from .scalars import nodes


def _sizes(arguments: tuple[Any, ...]) -> tuple[int, ...]:
    """PyTorch takes a shape as one sequence, or as several integers."""
    return tuple(arguments[0] if arguments and np.ndim(arguments[0]) else arguments)


def _of_numpy(function: Any) -> Any:
    """A ufunc finds only the methods of a scalar symbol, so this applies it directly."""
    if not isinstance(function, np.ufunc):
        return function
    return lambda *operands: numpy_names.apply_ufunc(function, "__call__", operands, {})


def _axes(dim: Any) -> Any:
    return tuple(dim) if isinstance(dim, list) else dim


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(x: Any, dim: Any = None, keepdim: bool = False, **numpy_names: Any) -> Any:
        return function(x, **{"axis": _axes(dim), "keepdims": keepdim} | numpy_names)

    return reduce


def _extremum(of_one: Callable[..., Any], of_two: Callable[..., Any]) -> Callable[..., Any]:
    def extremum(x: Any, other: Any = None, dim: Any = None, **_: Any) -> Any:
        if dim is not None or isinstance(other, int):
            raise ValueNeededError("the index of an extremum needs the values of symbols")
        return of_one(x) if other is None else of_two(x, other)

    return extremum


def _var(
    x: Any, dim: Any = None, unbiased: bool = True, keepdim: bool = False, *, correction: Any = None
) -> Any:
    if isinstance(dim, bool):
        dim, unbiased = None, dim
    ddof = int(unbiased) if correction is None else correction
    return np.var(x, _axes(dim), ddof=ddof, keepdims=keepdim)


def _vector_norm(x: Any, ord: Any = 2, dim: Any = None, keepdim: bool = False) -> Any:
    order = 2 if ord in (None, "fro") else ord
    return np.linalg.vector_norm(x, ord=order, axis=_axes(dim), keepdims=keepdim)


def _normalize(x: Any, p: float = 2, dim: int = 1, eps: float = 1e-12, out: None = None) -> Any:
    # The bound is applied before the root, whose gradient at zero is infinite.
    powers = np.sum(x * x if p == 2 else abs(x) ** p, dim, keepdims=True)
    return x / numpy_names.clip(powers, eps**p, None) ** (1 / p)


def _softmax(x: Any, dim: int, _stacklevel: int = 0, dtype: Any = None) -> Any:
    powers = np.exp(x - np.max(x, dim, keepdims=True))
    return powers / np.sum(powers, dim, keepdims=True)


def _sigmoid(x: Any) -> Any:
    return (np.tanh(x / 2) + 1) / 2


def _clamp(x: Any, min: Any = None, max: Any = None) -> Any:
    x = x if min is None else np.where(x < min, min, x)
    return x if max is None else np.where(x > max, max, x)


def _flatten(x: Any, start_dim: int = 0, end_dim: int = -1) -> Any:
    shape = np.shape(x) or (1,)
    start, end = start_dim % len(shape), end_dim % len(shape) + 1
    return np.reshape(x, (*shape[:start], math.prod(shape[start:end]), *shape[end:]))


def _squeeze(x: Any, dim: Any = None) -> Any:
    axes = range(np.ndim(x)) if dim is None else np.atleast_1d(dim)
    return np.squeeze(x, tuple(axis for axis in axes if np.shape(x)[axis] == 1))


def _expand(x: Any, *sizes: Any) -> Any:
    wanted = _sizes(sizes)
    own = (1,) * (len(wanted) - np.ndim(x)) + np.shape(x)
    return np.broadcast_to(x, [a if b == -1 else b for a, b in zip(own, wanted, strict=True)])


def _split(x: Any, size: Any, dim: int = 0) -> Any:
    ends = range(size, x.shape[dim], size) if isinstance(size, int) else np.cumsum(size)[:-1]
    return tuple(np.split(x, list(ends), dim))


def _pad(x: Any, pad: Any, mode: str = "constant", value: float | None = None) -> Any:
    if mode != "constant":
        raise ValueNeededError(f"padding in the mode {mode!r} needs the value of a symbol")
    widths = np.reshape(pad, (-1, 2))[::-1].tolist()
    return np.pad(x, [(0, 0)] * (x.ndim - len(widths)) + widths, constant_values=value or 0.0)


def _to(x: Any, *args: Any, **options: Any) -> Any:
    """Symbols have no device or precision, so only a conversion to integers changes them."""
    for wanted in (*args, *options.values()):
        dtype = getattr(wanted, "dtype", wanted)
        if not getattr(dtype, "is_floating_point", True):
            return x.astype(str(dtype).removeprefix("torch."))
    return x


_NUMPY_NAMES = {
    **{
        name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2", "expm1")
    },
    **{name: name for name in ("log", "log2", "log10", "log1p", "sqrt", "square", "reciprocal")},
    **{name: name for name in ("abs", "sign", "floor", "ceil", "trunc", "round", "remainder")},
    **{name: name for name in ("maximum", "minimum", "hypot", "deg2rad", "rad2deg", "where")},
    **{name: name for name in ("matmul", "dot", "inner", "outer", "kron", "einsum", "trace")},
    **{
        name: name for name in ("hstack", "vstack", "ravel", "diag", "real", "conj", "tril", "triu")
    },
    **{f"{arc}{name}": f"arc{name}" for arc in ("a", "arc") for name in ("sin", "cos", "tan")},
    **{f"{arc}{name}": f"arc{name}" for arc in ("a", "arc") for name in ("tan2", "tanh")},
    **dict.fromkeys(("neg", "negative"), "negative"),
    **dict.fromkeys(("mul", "multiply"), "multiply"),
    **dict.fromkeys(("div", "divide", "true_divide"), "divide"),
    **dict.fromkeys(("mm", "mv", "bmm"), "matmul"),
    "pow": "power",
    "t": "transpose",
    "numel": "size",
    "dim": "ndim",
    "clone": "copy",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _of_numpy(getattr(np, own)) for name, own in _NUMPY_NAMES.items()},
    "add": lambda x, other, alpha=1: x + alpha * other,
    **dict.fromkeys(("sub", "subtract"), lambda x, other, alpha=1: x - alpha * other),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    **dict.fromkeys(("sigmoid", "special_expit"), _sigmoid),
    "relu": lambda x, inplace=False: np.where(x > 0, x, 0.0),
    "leaky_relu": lambda x, negative_slope=0.01, **_: np.where(x > 0, x, negative_slope * x),
    "silu": lambda x, inplace=False: x * _sigmoid(x),
    "softplus": lambda x: np.where(x > 0, x, 0.0) + np.log1p(np.exp(-np.where(x > 0, x, -x))),
    "pad": _pad,
    "softmax": _softmax,
    **dict.fromkeys(("clamp", "clip"), _clamp),
    "linear": lambda x, weight, bias=None: x @ np.transpose(weight) + (0 if bias is None else bias),
    "tensordot": lambda a, b, dims=2, out=None: np.tensordot(a, b, dims),
    **{name: _reduction(getattr(np, name)) for name in ("sum", "mean", "prod", "amax", "amin")},
    "max": _extremum(np.max, _of_numpy(np.maximum)),
    "min": _extremum(np.min, _of_numpy(np.minimum)),
    "cumsum": lambda x, dim: np.cumsum(x, axis=dim),
    "var": _var,
    "std": lambda *args, **options: np.sqrt(_var(*args, **options)),
    "norm": lambda x, p=2, dim=None, keepdim=False, **_: _vector_norm(x, p, dim, keepdim),
    "linalg_vector_norm": _vector_norm,
    "linalg_norm": lambda x, ord=None, dim=None, keepdim=False: np.linalg.norm(
        x, ord, _axes(dim), keepdim
    ),
    "normalize": _normalize,
    "stack": lambda tensors, dim=0, axis=0: np.stack(tensors, dim or axis),
    **dict.fromkeys(
        ("cat", "concat", "concatenate"),
        lambda tensors, dim=0, axis=0: np.concatenate(tensors, dim or axis),
    ),
    **dict.fromkeys(
        ("reshape", "view"), lambda x, *sizes, shape=(): np.reshape(x, _sizes(sizes) or shape)
    ),
    "flatten": _flatten,
    "squeeze": _squeeze,
    "unsqueeze": lambda x, dim: np.expand_dims(x, axis=dim),
    "transpose": lambda x, dim0, dim1: np.swapaxes(x, axis1=dim0, axis2=dim1),
    "permute": lambda x, *dims: np.transpose(x, _sizes(dims)),
    "flip": lambda x, *given, dims=(): np.flip(x, _sizes(given) or tuple(dims)),
    "roll": lambda x, shifts, dims=None: np.roll(x, shifts, dims),
    "expand": _expand,
    **dict.fromkeys(("repeat", "tile"), lambda x, *sizes: np.tile(x, _sizes(sizes))),
    "repeat_interleave": lambda x, repeats, dim=None: np.repeat(x, repeats, dim),
    "unbind": lambda x, dim=0: tuple(np.moveaxis(x, dim, 0)),
    "split": _split,
    "chunk": lambda x, chunks, dim=0: _split(x, -(-x.shape[dim] // chunks), dim),
    "zeros_like": lambda x, **_: np.zeros_like(x),
    "ones_like": lambda x, **_: np.ones_like(x),
    **dict.fromkeys(("to", "type", "type_as", "as_tensor", "asarray"), _to),
    **dict.fromkeys(("float", "double", "cpu", "cuda", "contiguous"), lambda x, *_: x),
    **dict.fromkeys(("int", "long"), lambda x: x.astype(int)),
    "detach": lambda x: x.detach(),
}

# The operators of a tensor reach `call` under these names, or under those above.
_OPERATORS = {
    **{name: name for name in ("add", "sub", "mul", "div", "pow", "matmul")},
    "truediv": "div",
    "mod": "remainder",
}
for _name, _own in _OPERATORS.items():
    FUNCTIONS[f"__{_name}__"] = FUNCTIONS[_own]
    FUNCTIONS[f"__r{_name}__"] = functools.partial(lambda f, a, b: f(b, a), FUNCTIONS[_own])


def _without_tensors(value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = map(_without_tensors, value)
        return list(items) if isinstance(value, list) else tuple(items)
    return constant(value)


def call(name: str, /, *args: Any, **options: Any) -> Any:
    """Calls the function that PyTorch names so, with NumPy's arrays in place of any tensors."""
    if name not in FUNCTIONS:
        raise ValueNeededError(f"PyTorch's {name} needs the value of a symbol")
    if "input" in options:
        args = (options.pop("input"), *args)
    options = {key: _without_tensors(value) for key, value in options.items()}
    result = FUNCTIONS[name](*_without_tensors(args), **options)
    if (current := trace.current.get()) is not None and is_symbolic(result):
        current.tensors |= {id(x): x for x in entries(result)}
    return result


def stands_for_tensor(array: Any) -> bool:
    """Whether the traced function would have had a tensor here, and not a NumPy array."""
    current = trace.current.get()
    if current is None:
        return False
    current.depends_on_types = True
    return any(id(node) in current.tensors for node in nodes(np.asarray(array).flat))
