"""The forward and backward calls of the library, on tensors with real memory, below autograd."""

import torch
from torch import Tensor

from .. import _memory
from .._runner import Kept, Runner
from .._shapes import Shape
from . import _cuda, _rules
from ._layout import CallLayout

# In the order of Runner.run: inputs, weights, outputs, cotangents, input and weight gradients.
_Arrays = tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None, Tensor | None]


@_memory.retrying(torch.OutOfMemoryError, MemoryError)
def forward(runner: Runner, layout: CallLayout, x: Tensor, w: Tensor, kept: Kept | None) -> Tensor:
    inputs = _dense(x, layout.x_shape, layout.dtype)
    weights = _dense(w, layout.w_shape, layout.dtype)
    y = x.new_empty(*layout.y_shape, dtype=layout.y_dtype)
    _run(runner, layout, (inputs, weights, y, None, None, None), kept)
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
) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
    """Returns the outputs, unless there was no gradient to compute, and then the gradients.

    Without the forward call's kept states, the circuit runs again.
    """
    _rules.check_cotangent(cotangent, layout.y_shape, layout.device)
    inputs = _dense(x, layout.x_shape, layout.dtype)
    weights = _dense(w, layout.w_shape, layout.dtype)
    dx = torch.empty_like(inputs) if need_dx else None
    dw = torch.empty_like(weights) if need_dw else None
    y = None
    if (need_dx and layout.x_shape[-1]) or (need_dw and layout.w_shape[-1]):
        cotangent = _dense(cotangent, layout.y_shape, layout.y_dtype)
        y = torch.empty_like(cotangent)
        _run(runner, layout, (inputs, weights, y, cotangent, dx, dw), kept)
    return (
        y,
        dx if inputs is x else _gradient_of(x, dx),
        dw if weights is w else _gradient_of(w, dw),
    )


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


def _run(runner: Runner, layout: CallLayout, arrays: _Arrays, kept: Kept | None) -> None:
    """Passes the tensors' addresses to the library. The arguments keep that memory alive meanwhile.

    On a GPU the queued work may outlast the tensors. That is safe, because the tensors made for the
    call belong to its stream, and PyTorch reuses their memory only for later work on that stream.
    """
    x, w, y, cotangent, dx, dw = arrays
    place = None
    if layout.gpu >= 0:
        if layout.gpu != torch._C._cuda_getDevice():
            with torch.cuda.device(layout.gpu):
                _run(runner, layout, arrays, kept)
            return
        kind = dx is not None, dw is not None, kept[1] if kept else 0
        place, _scratch = _cuda.place(runner, layout, kind)
    runner.run(
        *layout.batch,
        x.data_ptr(),
        w.data_ptr(),
        y.data_ptr(),
        None if cotangent is None else cotangent.data_ptr(),
        None if dx is None else dx.data_ptr(),
        None if dw is None else dw.data_ptr(),
        cuda=place,
        kept=kept,
        allow_nonfinite_grads=True,
    )
