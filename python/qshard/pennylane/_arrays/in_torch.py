"""The expectation of a matrix that only NumPy can apply quickly, as a function of PyTorch."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


class _Expectation(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, state: Tensor, image_of: Any, in_framework: Any) -> Tensor:
        image = torch.from_numpy(image_of(state.numpy(force=True)))
        ctx.in_framework = in_framework
        ctx.save_for_backward(state, image)
        return (image.conj() * state).sum(-1).real.clone()

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        state, image = ctx.saved_tensors
        gradient = 2 * image
        if torch.is_grad_enabled():  # the gradient may be differentiated in turn
            known, total = gradient, ctx.in_framework(state.to(torch.complex128)).sum()
            (gradient,) = torch.autograd.grad(total, state, create_graph=True)
            if (gradient - known).norm() > 1e-6 * (known.norm() + state.norm()):
                raise RuntimeError("an observable was changed in place after it had been measured")
        return cotangent[..., None] * gradient, None, None


expectation: Callable[[Tensor, Any, Any], Tensor] = _Expectation.apply
