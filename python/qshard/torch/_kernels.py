"""The two passes, on tensors that have memory of their own. Autograd sees none of this."""

import torch
from torch import Tensor

from .._engine import CudaPlace, Engine
from .._shapes import Layout, Shape
from . import _cuda, _rules

# In the order of Engine.run: inputs, weights, outputs, cotangents, input and weight gradients.
_Arrays = tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None, Tensor | None]


def forward(engine: Engine, x: Tensor, w: Tensor) -> Tensor:
    layout, inputs, weights, y = _prepare(engine, x, w)
    _run(engine, layout, (inputs, weights, y, None, None, None))
    return y


def backward(
    engine: Engine, x: Tensor, w: Tensor, cotangent: Tensor, need_dx: bool, need_dw: bool
) -> tuple[Tensor | None, Tensor | None]:
    """The library runs forward again here, so that no state is held between the passes."""
    layout, inputs, weights, y = _prepare(engine, x, w)
    _rules.check_cotangent(cotangent, y)
    dx = inputs.new_empty(inputs.shape) if need_dx else None
    dw = weights.new_empty(weights.shape) if need_dw else None
    if (need_dx and engine.sizes.n_inputs) or (need_dw and engine.sizes.n_weights):
        _run(engine, layout, (inputs, weights, y, _dense(cotangent, layout.batch, y.dtype), dx, dw))
    return _gradient_of(x, dx), _gradient_of(w, dw)


def _prepare(engine: Engine, x: Tensor, w: Tensor) -> tuple[Layout, Tensor, Tensor, Tensor]:
    sizes = engine.sizes
    layout = _rules.check(sizes, x, w)
    dtype = _rules.working_type(sizes, x, w)
    inputs = _dense(x, layout.batch, dtype)
    weights = _dense(w, w.shape[:-1] if layout.weight_rows == 1 else layout.batch, dtype)
    return layout, inputs, weights, _rules.new_outputs(sizes, layout, x, dtype)


def _dense(tensor: Tensor, batch: Shape, dtype: torch.dtype) -> Tensor:
    """The tensor with these leading axes, as the library reads it. It is copied only if need be."""
    shape = tensor.shape
    if (
        shape[:-1] == batch
        and tensor.dtype is dtype
        and tensor.is_contiguous()
        and not (tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor())
        and tensor.data_ptr() % dtype.itemsize == 0
    ):
        return tensor
    return torch.empty((*batch, shape[-1]), dtype=dtype, device=tensor.device).copy_(tensor)


def _gradient_of(argument: Tensor, gradient: Tensor | None) -> Tensor | None:
    """Undoes `_dense`: sums over the axes that were broadcast, and gives the argument's type."""
    if gradient is None:
        return None
    if gradient.shape != argument.shape:
        gradient = gradient.sum_to_size(argument.shape)
    return gradient if gradient.dtype is argument.dtype else gradient.to(argument.dtype)


def _run(engine: Engine, layout: Layout, arrays: _Arrays) -> None:
    inputs, _, _, _, dx, dw = arrays
    batch = inputs.dtype is torch.float32, layout.rows, layout.weight_rows
    if inputs.is_cpu:
        _launch(engine, batch, arrays, None, None)
        return
    card = inputs.device.index
    with torch.cuda.device(card):
        scratch = _cuda.scratch(engine, card, *batch, dx is not None, dw is not None)
        _launch(engine, batch, arrays, torch.cuda.current_stream(card).cuda_stream, scratch)


def _launch(
    engine: Engine,
    batch: tuple[bool, int, int],
    arrays: _Arrays,
    stream: int | None,
    scratch: Tensor | None,
) -> None:
    """The one place that takes addresses: its arguments keep their memory alive.

    On a card the work outlasts them. That is safe, as the tensors made for the call belong to its
    stream, and torch gives their memory only to later work on that stream.
    """
    place = None
    if stream is not None:
        memory = (0, 0) if scratch is None else (scratch.data_ptr(), scratch.numel())
        place = CudaPlace(arrays[0].device.index, stream, *memory)
    addresses = [None if array is None else array.data_ptr() for array in arrays]
    engine.run(*batch, *addresses, cuda=place)
