"""Sees every use of PyTorch while a QNode's function is recorded."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch._functorch.pyfunctorch import temporarily_clear_interpreter_stack
from torch.utils._pytree import tree_leaves

from .._arrays.values import is_constant
from .._symbols import is_symbolic, torch_names, trace
from .._symbols.arrays import TrainedValueError
from .closure import Closure

# These read no entry of a tensor.
_OF_LAYOUT = frozenset(("shape", "size", "ndim", "dim", "numel", "__len__", "dtype", "device"))


class _Guard(torch.overrides.TorchFunctionMode):
    """Refuses a trained tensor at its first use.

    Later it would be too late: under `no_grad`, or after `item`, nothing shows where a value came
    from. Any other tensor that the function did not make is watched for changes.
    """

    def __init__(self, closure: Closure) -> None:
        super().__init__()
        self._closure = closure
        self._made: dict[int, object] = {}
        self.line_of_no_grad = ""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        operands = tree_leaves((args, kwargs))
        name = function.__self__.__name__ if function.__name__ == "__get__" else function.__name__
        if name == "_set_grad_enabled" and not args[0]:
            self.line_of_no_grad = self.line_of_no_grad or trace.current_line()
        for operand in operands if name not in _OF_LAYOUT else ():
            if isinstance(operand, torch.Tensor):
                if not is_constant(operand):
                    raise TrainedValueError
                if id(operand) not in self._made:
                    self._closure.watch_tensor(operand)
        if any(map(is_symbolic, operands)):
            return torch_names.call(function.__name__, *args, **kwargs or {})
        result = function(*args, **kwargs or {})
        self._made |= {id(part): part for part in tree_leaves(result)}
        return result


@contextlib.contextmanager
def guarding(closure: Closure) -> Iterator[None]:
    # Under torch.func's transforms, the function's own constants would look trained.
    with temporarily_clear_interpreter_stack(), _Guard(closure) as guard:
        yield
    if guard.line_of_no_grad:
        raise ValueError(
            f"{guard.line_of_no_grad}: no_grad cannot stop the gradient of a symbol; "
            "call the method detach instead"
        )
