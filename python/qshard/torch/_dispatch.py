"""Chooses whether a call goes to the library directly, or through the registered operators.

Going through an operator doubles the time of a small step, so ordinary tensors take the direct
path. Whatever PyTorch traces, transforms or subclasses goes through the operators.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.utils._device import DeviceContext

from .._runner import Runner
from . import _kept, _library_calls, _operators, _rules
from ._layout import layout_of

_ORDINARY_TYPES = (Tensor, torch.nn.Parameter)


def run(runner: Runner, x: Tensor | None, w: Tensor | None) -> Tensor:
    if torch.compiler.is_dynamo_compiling():
        from . import _compiled  # this import loads the compiler, which takes seconds

        return _compiled.run(runner.key, x, w)
    if x is None or w is None or not _are_ordinary(x, w) or x.dtype is not w.dtype:
        x, w = _rules.as_tensors(runner.sizes, x, w)
        if not _are_ordinary(x, w):
            return _operators.run(runner, x, w)
    return _apply_directly(x, w, runner, _rules.may_need_gradient(x, w))


def _are_ordinary(*tensors: Tensor) -> bool:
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


def _is_dual(tensor: Tensor) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None  # type: ignore[no-untyped-call]


class _Direct(torch.autograd.Function):
    """The direct path.

    It has no `setup_context`, because some releases of PyTorch then inspect a signature per call.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, runner: Runner, keep: bool) -> Tensor:
        layout = layout_of(runner, x, w)
        holder = kept = None
        if keep and layout.kept_row_bytes != 0:
            holder, kept = _kept.new_holder(runner, layout, x)
        ctx.call = runner, layout
        ctx.save_for_backward(x, w, holder)
        return _library_calls.forward(runner, layout, x, w, kept)

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        runner, earlier = ctx.call
        x, w, holder = ctx.saved_tensors
        needs = ctx.needs_input_grad[:2]
        # If the gradient may itself be differentiated, in forward or reverse mode, it must come
        # from the operator, whose autograd node raises the error for second derivatives.
        if (
            not torch.is_grad_enabled()
            and _are_ordinary(x, w, cotangent)
            and (forward_ad._current_level < 0 or not _is_dual(cotangent))
        ):
            layout = layout_of(runner, x, w)  # a hook may have returned other tensors
            kept = None if holder is None else _kept.held_by(holder, earlier, layout)
            dx, dw = _library_calls.backward(runner, layout, x, w, kept, cotangent, *needs)
        else:
            circuit = _operators.encode_key(runner.key)
            dx, dw = _operators.backward(x, w, None, cotangent, circuit, *needs)
        return dx, dw, None, None

    jvp = staticmethod(_operators.refuse_forward_mode)


_apply_directly: Callable[[Tensor, Tensor, Runner, bool], Tensor] = _Direct.apply
