"""The forward and backward operators, for tensors that PyTorch traces, transforms or subclasses.

`torch.library.register_autograd` would make forward-mode derivatives silently zero, and does not
work with torch.func. So each operator has an autograd.Function, which is also registered as the
operator's implementation for the Autograd dispatch key.

Exported programs store the operators' names and schemas, so neither may change.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch._compile import _disable_dynamo

from .. import _shared
from .._runner import Runner
from . import _library_calls, _rules

_library = torch.library.Library("qshard", "DEF")  # type: ignore[no-untyped-call]


def encode_key(key: str) -> str:
    """Returns a runner's key as the operators' `circuit` argument.

    Compilers paste the argument into source code, so it is hexadecimal, which needs no escaping.
    """
    return key.encode().hex()


def _runner_of(circuit: str) -> Runner:
    return _shared.lookup(bytes.fromhex(circuit).decode())


def refuse_forward_mode(ctx: Any, *tangents: Any) -> NoReturn:
    raise NotImplementedError(
        "qshard has no forward-mode derivatives (jvp, jacfwd, hessian); "
        "use reverse mode (backward, grad, vjp, jacrev), or give a QNode max_diff=2"
    )


def _mapped_first(tensor: Tensor, axis: int | None, rank: int) -> Tensor:
    """Moves the mapped axis, or a new one of length 1, to the front, and pads to `rank` others."""
    tensor = tensor.unsqueeze(0) if axis is None else tensor.movedim(axis, 0)
    return tensor[(slice(None), *[None] * (rank + 1 - tensor.ndim))]


def _unmapped_shape(tensor: Tensor, axis: int | None) -> list[int]:
    return [length for i, length in enumerate(tensor.shape) if i != axis]


class _Forward(torch.autograd.Function):
    @staticmethod
    def forward(x: Tensor, w: Tensor, circuit: str) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return torch.ops.qshard.forward.default(x, w, circuit)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor, str], output: Tensor) -> None:
        x, w, ctx.circuit = inputs
        ctx.save_for_backward(x, w)

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        x, w = ctx.saved_tensors
        need_dx, need_dw, _ = ctx.needs_input_grad
        return *backward(x, w, cotangent, ctx.circuit, need_dx, need_dw), None

    jvp = staticmethod(refuse_forward_mode)

    @staticmethod
    def vmap(
        info: Any, axes: tuple[int | None, ...], x: Tensor, w: Tensor, circuit: str
    ) -> tuple[Tensor, int]:
        rank = max(len(_unmapped_shape(x, axes[0])), len(_unmapped_shape(w, axes[1])))
        x, w = _mapped_first(x, axes[0], rank), _mapped_first(w, axes[1], rank)
        return forward(x, w, circuit), 0


class _Backward(torch.autograd.Function):
    """An unneeded gradient is an empty tensor, as PyTorch's fallbacks allow no optional results."""

    @staticmethod
    def forward(
        x: Tensor, w: Tensor, cotangent: Tensor, circuit: str, need_dx: bool, need_dw: bool
    ) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return torch.ops.qshard.backward.default(x, w, cotangent, circuit, need_dx, need_dw)

    @staticmethod
    def setup_context(ctx: Any, inputs: object, output: object) -> None:
        """Saves nothing, because `backward` only raises an error."""

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor) -> NoReturn:
        raise NotImplementedError(
            "qshard has no second derivatives: the gradient of a circuit cannot be differentiated. "
            "To compile torch.func.grad, detach its arguments. "
            "A QNode with max_diff=2 gets second derivatives from default.qubit"
        )

    jvp = staticmethod(refuse_forward_mode)

    @staticmethod
    def vmap(
        info: Any,
        axes: tuple[int | None, ...],
        x: Tensor,
        w: Tensor,
        cotangent: Tensor,
        circuit: str,
        need_dx: bool,
        need_dw: bool,
    ) -> tuple[tuple[Tensor, Tensor], tuple[int | None, int | None]]:
        x_shape, w_shape = _unmapped_shape(x, axes[0]), _unmapped_shape(w, axes[1])
        rank, count = max(len(x_shape), len(w_shape)), info.batch_size

        # An argument that the mapped calls share still has a gradient of its own in each.
        def mapped(tensor: Tensor, axis: int | None, repeat: bool) -> Tensor:
            tensor = _mapped_first(tensor, axis, rank)
            return tensor.expand(count, *tensor.shape[1:]) if repeat else tensor

        x, w = mapped(x, axes[0], need_dx), mapped(w, axes[1], need_dw)
        dx, dw = _apply_backward(x, w, mapped(cotangent, axes[2], True), circuit, need_dx, need_dw)
        dx = dx.reshape(count, *x_shape) if need_dx else dx
        dw = dw.reshape(count, *w_shape) if need_dw else dw
        return (dx, dw), (0 if need_dx else None, 0 if need_dw else None)


forward: Callable[[Tensor, Tensor, str], Tensor] = _Forward.apply
_apply_backward: Callable[..., tuple[Tensor, Tensor]] = _Backward.apply


def run(runner: Runner, x: Tensor, w: Tensor) -> Tensor:
    """Checks the arguments, and calls the forward operator."""
    # The check must come first. Beneath vmap, a mapped axis could be mistaken for the columns.
    _rules.check(runner.sizes, x, w)
    return forward(x, w, encode_key(runner.key))


def backward(
    x: Tensor, w: Tensor, cotangent: Tensor, circuit: str, need_dx: bool, need_dw: bool
) -> tuple[Tensor | None, Tensor | None]:
    # is_grads_batched and vectorize=True use an older vmap, which drops the autograd node that a
    # Function attaches to its results. That node is what refuses second derivatives. Calling the
    # operator keeps the node, because the operator's autograd implementation runs beneath the vmap.
    transformed = torch._C._are_functorch_transforms_active()
    apply = _apply_backward if transformed else torch.ops.qshard.backward.default
    dx, dw = apply(x, w, cotangent, circuit, need_dx, need_dw)
    return dx if need_dx else None, dw if need_dw else None


def _real_forward(x: Tensor, w: Tensor, circuit: str) -> Tensor:
    return _library_calls.forward(_runner_of(circuit), x, w)


def _real_backward(
    x: Tensor, w: Tensor, cotangent: Tensor, circuit: str, need_dx: bool, need_dw: bool
) -> tuple[Tensor, Tensor]:
    dx, dw = _library_calls.backward(_runner_of(circuit), x, w, cotangent, need_dx, need_dw)
    return x.new_empty(0) if dx is None else dx, w.new_empty(0) if dw is None else dw


def _fake_forward(x: Tensor, w: Tensor, circuit: str) -> Tensor:
    sizes = _runner_of(circuit).sizes
    dtype = _rules.output_type(sizes, _rules.working_type(sizes, x, w))
    return x.new_empty((*_rules.check(sizes, x, w).batch, sizes.n_outputs), dtype=dtype)


def _fake_backward(
    x: Tensor, w: Tensor, cotangent: Tensor, circuit: str, need_dx: bool, need_dw: bool
) -> tuple[Tensor, Tensor]:
    _rules.check_cotangent(cotangent, _fake_forward(x, w, circuit).shape, x.device)
    return x.new_empty(x.shape if need_dx else 0), w.new_empty(w.shape if need_dw else 0)


def _define(
    schema: str, real: Callable[..., Any], fake: Callable[..., Any], autograd: Callable[..., Any]
) -> None:
    library: Any = _library
    name = library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))
    for device in "CPU", "CUDA":
        library.impl(name, _disable_dynamo(real), device)
    library.impl(name, autograd, "Autograd")
    torch.library.register_fake(f"qshard::{name}", fake, lib=library)


_define("forward(Tensor x, Tensor w, str circuit) -> Tensor", _real_forward, _fake_forward, forward)
_define(
    "backward(Tensor x, Tensor w, Tensor cotangent, str circuit, bool need_dx, bool need_dw)"
    " -> (Tensor, Tensor)",
    _real_backward,
    _fake_backward,
    _apply_backward,
)
