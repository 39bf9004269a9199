"""The two passes, on tensors that have memory of their own. Autograd sees none of this."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor

from .. import _memory, _shapes
from .._runner import CudaPlace, Runner
from .._shapes import Shape, Sizes
from . import _cuda, _rules

# In the order of Runner.run: inputs, weights, outputs, cotangents, input and weight gradients.
_Arrays = tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None, Tensor | None]


class _Plan(NamedTuple):
    """The arrays of a call, as the library takes them."""

    batch: tuple[bool, int, int]  # whether it is in float32, its rows, and those of its weights
    x_shape: Shape
    w_shape: Shape
    y_shape: Shape
    dtype: torch.dtype
    y_dtype: torch.dtype


# A training loop repeats its shapes, and working them out anew would show in a step.
@functools.lru_cache(maxsize=64)
def _plan(sizes: Sizes, x_shape: Shape, w_shape: Shape, dtype: torch.dtype) -> _Plan:
    axes, rows, weight_rows = _shapes.layout(sizes, x_shape, w_shape)
    return _Plan(
        (dtype is torch.float32, rows, weight_rows),
        (*axes, sizes.n_inputs),
        w_shape if weight_rows == 1 else (*axes, sizes.n_weights),
        (*axes, sizes.n_outputs),
        dtype,
        _rules.output_type(sizes, dtype),
    )


@_memory.retrying(torch.OutOfMemoryError, MemoryError)
def forward(runner: Runner, x: Tensor, w: Tensor) -> Tensor:
    plan, inputs, weights = _prepare(runner.sizes, x, w)
    y = x.new_empty(*plan.y_shape, dtype=plan.y_dtype)
    _run(runner, plan.batch, (inputs, weights, y, None, None, None))
    return y


@_memory.retrying(torch.OutOfMemoryError, MemoryError)
def backward(
    runner: Runner, x: Tensor, w: Tensor, cotangent: Tensor, need_dx: bool, need_dw: bool
) -> tuple[Tensor | None, Tensor | None]:
    """The library runs forward again here, so that no state is held between the passes."""
    plan, inputs, weights = _prepare(runner.sizes, x, w)
    _rules.check_cotangent(cotangent, plan.y_shape, x.device)
    dx = torch.empty_like(inputs) if need_dx else None
    dw = torch.empty_like(weights) if need_dw else None
    if (need_dx and runner.sizes.n_inputs) or (need_dw and runner.sizes.n_weights):
        cotangent = _dense(cotangent, plan.y_shape, plan.y_dtype)
        _run(runner, plan.batch, (inputs, weights, torch.empty_like(cotangent), cotangent, dx, dw))
    return _gradient_of(x, dx), _gradient_of(w, dw)


def _prepare(sizes: Sizes, x: Tensor, w: Tensor) -> tuple[_Plan, Tensor, Tensor]:
    _rules.check_kinds(x, w)
    plan = _plan(sizes, x.shape, w.shape, _rules.working_type(sizes, x, w))
    return plan, _dense(x, plan.x_shape, plan.dtype), _dense(w, plan.w_shape, plan.dtype)


def _dense(tensor: Tensor, shape: Shape, dtype: torch.dtype) -> Tensor:
    """The tensor in this shape, as the library reads it. It is copied only if need be."""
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
    """Undoes `_dense`: sums over the axes that were broadcast, and gives the argument's type."""
    if gradient is None:
        return None
    if gradient.shape != argument.shape:
        gradient = gradient.sum_to_size(argument.shape)
    return gradient if gradient.dtype is argument.dtype else gradient.to(argument.dtype)


def _run(runner: Runner, batch: tuple[bool, int, int], arrays: _Arrays) -> None:
    inputs, _, _, _, dx, dw = arrays
    if inputs.is_cpu:
        _launch(runner, batch, arrays, None, None)
        return
    card = inputs.device.index
    with torch.cuda.device(card):
        scratch = _cuda.scratch(runner, card, *batch, dx is not None, dw is not None)
        _launch(runner, batch, arrays, torch.cuda.current_stream(card).cuda_stream, scratch)


def _launch(
    runner: Runner,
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
    runner.run(*batch, *addresses, cuda=place, allow_nonfinite_grads=True)
