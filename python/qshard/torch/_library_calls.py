"""The forward and backward calls of the library, on tensors with real memory, below autograd."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor

from .. import _memory, _shapes
from .._runner import Kept, Runner
from .._shapes import Shape, Sizes
from . import _cuda, _rules

# In the order of Runner.run: inputs, weights, outputs, cotangents, input and weight gradients.
_Arrays = tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None, Tensor | None]


class CallLayout(NamedTuple):
    """The shapes and types in which the library takes the arrays of a call."""

    batch: tuple[bool, int, int]  # Runner.run's `single`, `rows` and `weight_rows`
    x_shape: Shape
    w_shape: Shape
    y_shape: Shape
    dtype: torch.dtype
    y_dtype: torch.dtype


# A training loop repeats its shapes, and working them out each time would slow a small step.
@functools.lru_cache(maxsize=64)
def _call_layout(sizes: Sizes, x_shape: Shape, w_shape: Shape, dtype: torch.dtype) -> CallLayout:
    axes, rows, weight_rows = _shapes.layout(sizes, x_shape, w_shape)
    return CallLayout(
        (dtype is torch.float32, rows, weight_rows),
        (*axes, sizes.n_inputs),
        w_shape if weight_rows == 1 else (*axes, sizes.n_weights),
        (*axes, sizes.n_outputs),
        dtype,
        _rules.output_type(sizes, dtype),
    )


def layout_of(sizes: Sizes, x: Tensor, w: Tensor) -> CallLayout:
    _rules.check_kinds(x, w)
    return _call_layout(sizes, x.shape, w.shape, _rules.working_type(sizes, x, w))


@_memory.retrying(torch.OutOfMemoryError, MemoryError)
def forward(runner: Runner, layout: CallLayout, x: Tensor, w: Tensor, kept: Kept | None) -> Tensor:
    inputs = _dense(x, layout.x_shape, layout.dtype)
    weights = _dense(w, layout.w_shape, layout.dtype)
    y = x.new_empty(*layout.y_shape, dtype=layout.y_dtype)
    _run(runner, layout.batch, (inputs, weights, y, None, None, None), kept)
    return y


@_memory.retrying(torch.OutOfMemoryError, MemoryError)
def backward(
    runner: Runner,
    layout: CallLayout,
    x: Tensor,
    w: Tensor,
    kept: Kept | None,
    cotangent: Tensor,
    need_dx: bool,
    need_dw: bool,
) -> tuple[Tensor | None, Tensor | None]:
    """Returns the gradients. Without the forward call's kept states, the circuit runs again."""
    _rules.check_kinds(x, w)
    _rules.check_cotangent(cotangent, layout.y_shape, x.device)
    inputs = _dense(x, layout.x_shape, layout.dtype)
    weights = _dense(w, layout.w_shape, layout.dtype)
    dx = torch.empty_like(inputs) if need_dx else None
    dw = torch.empty_like(weights) if need_dw else None
    if (need_dx and runner.sizes.n_inputs) or (need_dw and runner.sizes.n_weights):
        cotangent = _dense(cotangent, layout.y_shape, layout.y_dtype)
        arrays = inputs, weights, torch.empty_like(cotangent), cotangent, dx, dw
        _run(runner, layout.batch, arrays, kept)
    return _gradient_of(x, dx), _gradient_of(w, dw)


def _dense(tensor: Tensor, shape: Shape, dtype: torch.dtype) -> Tensor:
    """Returns the values in this shape and type, contiguous and aligned. Copies only if it must."""
    if (
        tensor.shape == shape
        and tensor.dtype is dtype
        and tensor.is_contiguous()
        and not (tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor())
        and tensor.data_ptr() % dtype.itemsize == 0
    ):
        return tensor
    return torch.empty(shape, dtype=dtype, device=tensor.device).copy_(tensor)


def _gradient_of(argument: Tensor, gradient: Tensor | None) -> Tensor | None:
    """The transpose of `_dense`: sums over the broadcast axes, and casts to the argument's type."""
    if gradient is None:
        return None
    if gradient.shape != argument.shape:
        gradient = gradient.sum_to_size(argument.shape)
    return gradient if gradient.dtype is argument.dtype else gradient.to(argument.dtype)


def _run(runner: Runner, batch: tuple[bool, int, int], arrays: _Arrays, kept: Kept | None) -> None:
    """Passes the tensors' addresses to the library. The arguments keep that memory alive meanwhile.

    On a GPU the queued work may outlast the tensors. That is safe, because the tensors made for the
    call belong to its stream, and PyTorch reuses their memory only for later work on that stream.
    """
    inputs, _, _, _, dx, dw = arrays
    place = None
    if inputs.is_cuda:
        gpu = inputs.get_device()
        if gpu != torch.cuda.current_device():
            with torch.cuda.device(gpu):
                _run(runner, batch, arrays, kept)
            return
        place, _scratch = _cuda.place(
            runner, gpu, batch, dx is not None, dw is not None, kept[1] if kept else 0
        )
    addresses = [None if array is None else array.data_ptr() for array in arrays]
    runner.run(*batch, *addresses, cuda=place, kept=kept, allow_nonfinite_grads=True)
