"""The autograd.Function for the outputs and the gradients of a derivative of any order.

Its rules for reverse mode, forward mode and vmap all apply the same Function again, so they nest.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .. import _derivatives
from .._derivatives import Request
from . import _parts


def evaluate(
    request: Request,
    cotangent: Tensor | None,
    tensors: Sequence[Tensor],
    states: Tensor | None = None,
) -> Sequence[Any]:
    """Returns the request's results, which are differentiable by the cotangent and the parts."""
    # is_grads_batched and vectorize=True use an older vmap, which drops the autograd node that a
    # Function attaches to its results. The operators keep theirs, since they attach it beneath.
    if any(map(_is_in_older_vmap, (cotangent, *tensors))):
        return _parts.evaluate(request, 0, states, cotangent, tensors)[1:]
    may_keep = torch.is_grad_enabled() and any(map(_requires_grad, tensors))
    return apply(request, None if may_keep else 0, states, cotangent, *tensors)[1:]


def _is_in_older_vmap(tensor: Tensor | None) -> bool:
    return tensor is not None and torch._C._functorch.is_legacy_batchedtensor(tensor)


def _requires_grad(tensor: Tensor) -> bool:
    """A tensor that vmap or jvp has wrapped does not say so itself."""
    functorch = torch._C._functorch
    while not tensor.requires_grad and functorch.is_functorch_wrapped_tensor(tensor):
        tensor = functorch.get_unwrapped(tensor)
    return tensor.requires_grad


def needed(ctx: Any) -> tuple[bool, ...]:
    """Says for each argument of a Function whether the present backward pass uses its gradient.

    `needs_input_grad` is true for the weights even in a pass that asks only for dx.
    """
    if not _will_run(ctx):  # the node was called by hand
        return tuple(ctx.needs_input_grad)
    # Only tensors have an edge, and one that requires no gradient has None for its node.
    nodes = iter([node for node, _ in ctx.next_functions if node is not None])
    return tuple(needs and _will_run(next(nodes)) for needs in ctx.needs_input_grad)


def _will_run(node: Any) -> bool:
    try:
        return torch._C._will_engine_execute_node(node)
    except RuntimeError:  # PyTorch does not answer for a leaf whose gradient was asked for
        return True


class _Evaluation(torch.autograd.Function):
    """Has the arguments and the results of `_parts.evaluate`."""

    @staticmethod
    def forward(*arguments: Any) -> tuple[Tensor | None, ...]:
        request, row_bytes, states, cotangent, *tensors = arguments
        with torch._C._AutoDispatchBelowAutograd():
            return _parts.evaluate(request, row_bytes, states, cotangent, tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: tuple[Tensor | None, ...]) -> None:
        ctx.request, _, _, *at = inputs
        ctx.save_for_backward(output[0], *at)
        ctx.save_for_forward(output[1], *at)
        ctx.set_materialize_grads(False)  # a tangent of zeros would cost gates

    @staticmethod
    def backward(ctx: Any, _: None, *cotangents: Tensor | None) -> tuple[Tensor | None, ...]:
        states, *at = ctx.saved_tensors
        by_cotangent, *by_parts = needed(ctx)[3:]
        request = ctx.request.asking(by_cotangent, by_parts)

        def from_states(asked: Request, cotangent: Any, tensors: Sequence[Tensor]) -> Any:
            is_same_circuit = asked.orders == request.orders
            return evaluate(asked, cotangent, tensors, states if is_same_circuit else None)

        return None, None, None, *_derivatives.change_of(from_states, request, at, cotangents)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor | None) -> tuple[Tensor | None, ...]:
        y, *at = ctx.saved_tensors
        # PyTorch turns forward mode off in this method, which would silently hide its work from an
        # outer torch.func.jvp. It can be on again once the tensors have lost this level's tangents.
        with forward_ad._set_fwd_grad_enabled(True):
            at = [None if tensor is None else torch._unpack_dual(tensor, 0)[0] for tensor in at]
            changes = _derivatives.change_of(evaluate, ctx.request, at, tangents[3:])
        # Each result that is a tensor must get a tangent.
        for place in ctx.request.places:
            if changes[place] is None:
                changes[place] = torch.zeros_like(at[place] if place else y)
        return None, *changes

    @staticmethod
    def vmap(
        info: Any, axes: tuple[int | None, ...], *arguments: Any
    ) -> tuple[tuple[Tensor | None, ...], tuple[int | None, ...]]:
        request, row_bytes, states, cotangent, *tensors = arguments
        _, _, states_axis, cotangent_axis, *part_axes = axes
        shapes = list(map(_unmapped_shape, tensors, part_axes))
        mapped = functools.partial(_mapped_first, max(map(len, shapes)), info.batch_size)

        # A part that the mapped calls share still has a gradient of its own in each.
        tensors = list(map(mapped, tensors, part_axes, request.wanted))
        if cotangent is not None:
            cotangent = mapped(cotangent, cotangent_axis, True)
        # States that the mapped calls share are left unused, as each call would need a copy.
        states = None if states_axis is None else mapped(states, states_axis, False)
        # The call has more rows than before, so it decides anew whether to keep their states.
        row_bytes = 0 if row_bytes == 0 else None
        kept, y, *gradients = apply(request, row_bytes, states, cotangent, *tensors)
        gradients = [
            None if gradient is None else gradient.reshape(info.batch_size, *shape)
            for gradient, shape in zip(gradients, shapes, strict=True)
        ]
        results = kept, y, *gradients
        return results, tuple(None if result is None else 0 for result in results)


class _Untransformed(_Evaluation):
    """Has no `setup_context`, which torch.func needs but which makes each call slower."""

    setup_context = torch.autograd.Function.setup_context

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> tuple[Tensor | None, ...]:
        results = _Evaluation.forward(*arguments)
        _Evaluation.setup_context(ctx, arguments, results)
        return results


def apply(*arguments: Any) -> tuple[Any, ...]:
    function: Any = _Evaluation if torch._C._are_functorch_transforms_active() else _Untransformed
    return function.apply(*arguments)  # type: ignore[no-any-return]


def _mapped_first(rank: int, count: int, tensor: Tensor, axis: int | None, repeat: bool) -> Tensor:
    """Moves the mapped axis to the front, and pads to `rank` other axes.

    A tensor that is not mapped gets a new axis, whose length is 1 or, with `repeat`, `count`.
    """
    tensor = tensor.unsqueeze(0) if axis is None else tensor.movedim(axis, 0)
    tensor = tensor[(slice(None), *[None] * (rank + 1 - tensor.ndim))]
    return tensor.expand(count, *tensor.shape[1:]) if repeat and axis is None else tensor


def _unmapped_shape(tensor: Tensor, axis: int | None) -> list[int]:
    return [length for i, length in enumerate(tensor.shape) if i != axis]
