"""Joins the parts of a derivative into one call, and splits its gradients, below autograd."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.utils._device import DeviceContext

from .. import _derivatives
from .._derivatives import Request
from .._runner import Runner
from . import _kept, _library_calls
from ._layout import layout_of

_ORDINARY_TYPES = (Tensor, torch.nn.Parameter)


def encode_key(key: str) -> str:
    """Returns a runner's key as the operators' `circuit` argument.

    Compilers paste the argument into source code, so it is hexadecimal, which needs no escaping.
    """
    return key.encode().hex()


def are_ordinary(*tensors: Tensor) -> bool:
    """Whether the tensors' memory holds their values, and no transform or mode is watching."""
    if (
        torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or (torch.overrides.has_torch_function(tensors) and not _only_sets_default_device())
    ):
        return False
    for tensor in tensors:
        if type(tensor) not in _ORDINARY_TYPES or tensor.is_meta or tensor.is_nested:
            return False
        if not torch._C._has_storage(tensor) or torch._is_functional_tensor(tensor):
            return False
    return True


def _only_sets_default_device() -> bool:
    """Whether the only active function modes are those that set the default device.

    That mode is common, and cannot affect the direct path, which names the device of each tensor.
    """
    modes = torch.overrides._get_current_function_mode_stack()  # type: ignore[no-untyped-call]
    return all(type(mode) is DeviceContext for mode in modes)


def evaluate(
    request: Request,
    row_bytes: int | None,
    states: Tensor | None,
    cotangent: Tensor | None,
    tensors: Sequence[Tensor],
) -> tuple[Tensor | None, ...]:
    """Returns the states that the call has kept, and then the request's results.

    A call with a cotangent may start from `states`. One without keeps states of `row_bytes` each.
    If that is None, it keeps them where they are worth it.
    """
    runner, parts = _derivatives.runner_of(request.runner, request.orders), request.parts
    x, w = map(_joined, _derivatives.sides(parts, tensors))
    if cotangent is None:
        if row_bytes is None:
            row_bytes = _kept.row_bytes(runner, x, w)
        return *_forward(runner, x, w, row_bytes), *[None] * len(parts)

    need_dx, need_dw = map(any, _derivatives.sides(parts, request.wanted))
    y, dx, dw = _backward(runner, x, w, states, cotangent, need_dx, need_dw)
    if request.with_outputs and y is None:
        _, y = _forward(runner, x, w, 0)
    gradients = [
        _gradient_of(tensor, _derivatives.columns_of(part, dx, dw)) if is_wanted else None
        for part, tensor, is_wanted in zip(parts, tensors, request.wanted, strict=True)
    ]
    return None, y if request.with_outputs else None, *gradients


def _joined(tensors: list[Tensor]) -> Tensor:
    """The first tensor decides the type. Beneath vmap, the leading axes may have to broadcast."""
    first = tensors[0]
    if len(tensors) == 1:
        return first
    if any(tensor.shape[:-1] != first.shape[:-1] for tensor in tensors):
        axes = torch.broadcast_shapes(*(tensor.shape[:-1] for tensor in tensors))  # type: ignore[no-untyped-call]
        tensors = [tensor.expand(*axes, -1) for tensor in tensors]
    return torch.cat([t if t.dtype is first.dtype else t.to(first.dtype) for t in tensors], -1)


def _gradient_of(tensor: Tensor, gradient: Tensor) -> Tensor:
    """The transpose of `_joined`. It copies a view, as autograd restricts a Function's views."""
    if gradient.shape != tensor.shape:
        gradient = gradient.sum_to_size(tensor.shape)
    if gradient.dtype is not tensor.dtype:
        return gradient.to(tensor.dtype)
    return gradient.clone() if gradient._is_view() else gradient


def _forward(runner: Runner, x: Tensor, w: Tensor, row_bytes: int) -> tuple[Tensor | None, Tensor]:
    if not row_bytes:
        return None, torch.ops.qshard.forward.default(x, w, encode_key(runner.key))
    y, states = torch.ops.qshard.forward_keeping.default(x, w, encode_key(runner.key), row_bytes)
    return states, y


def _backward(
    runner: Runner, x: Tensor, w: Tensor, states: Tensor | None, cotangent: Tensor, *needs: bool
) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
    """Returns the outputs, if they come for free, and the gradients."""
    if states is None and are_ordinary(x, w, cotangent):
        layout = layout_of(runner, x, w)
        return _library_calls.backward(runner, layout, x, w, None, cotangent, *needs)
    rest = cotangent, encode_key(runner.key), *needs
    if states is None:
        dx, dw = torch.ops.qshard.backward.default(x, w, *rest)
    else:
        dx, dw = torch.ops.qshard.backward_from_kept.default(x, w, states, *rest)
    return None, dx, dw
