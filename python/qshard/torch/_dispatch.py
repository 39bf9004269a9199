"""Chooses whether a call goes to the library directly, or through the registered operators.

Going through an operator doubles the time of a small step, so ordinary tensors take the direct
path. Whatever PyTorch traces, transforms or subclasses goes through the operators.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._derivatives import Request
from .._runner import Runner
from . import _autograd, _kept, _library_calls, _operators, _rules
from ._layout import layout_of
from ._parts import are_ordinary


def run(runner: Runner, x: Tensor | None, w: Tensor | None) -> Tensor:
    if torch.compiler.is_dynamo_compiling():
        from . import _compiled  # this import loads the compiler, which takes seconds

        return _compiled.run(runner.key, x, w)
    if x is None or w is None or not are_ordinary(x, w) or x.dtype is not w.dtype:
        x, w = _rules.as_tensors(runner.sizes, x, w)
        if not are_ordinary(x, w):
            return _operators.run(runner, x, w)
    if forward_ad._current_level >= 0:  # the tensors may have tangents
        return _operators.run(runner, x, w)
    return _apply_directly(x, w, runner, _rules.may_need_gradient(x, w))


class _Direct(torch.autograd.Function):
    """The direct path, for outputs and their first derivatives in reverse mode.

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
        # A gradient that may itself be differentiated must come from a node of autograd's.
        if (
            torch.is_grad_enabled()
            or forward_ad._current_level >= 0
            or not are_ordinary(x, w, cotangent)
        ):
            request = Request(runner, with_outputs=False, wanted=_autograd.needed(ctx)[:2])
            _, dx, dw = _autograd.evaluate(request, cotangent, (x, w))
        else:
            layout = layout_of(runner, x, w)  # a hook may have returned other tensors
            kept = None if holder is None else _kept.held_by(holder, earlier, layout)
            needs = ctx.needs_input_grad[:2]
            _, dx, dw = _library_calls.backward(runner, layout, x, w, kept, cotangent, *needs)
        return dx, dw, None, None


_apply_directly: Callable[[Tensor, Tensor, Runner, bool], Tensor] = _Direct.apply
