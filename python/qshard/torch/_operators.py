"""The forward and backward operators, for tensors that PyTorch traces, transforms or subclasses.

`torch.library.register_autograd` would make forward-mode derivatives silently zero, and does not
work with torch.func. So each operator has an autograd.Function, which is also registered as the
operator's implementation for the Autograd dispatch key.

Each operator has a twin that writes or reads kept states, which are bytes of the shape
[..., row_bytes] with the outputs' leading axes. In the Functions, None stands for no states.

Exported programs store the operators' names and schemas, so neither may change.
"""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch._compile import _disable_dynamo

from .. import _shared
from .._runner import Kept, Runner
from . import _kept, _library_calls, _rules
from ._layout import layout_of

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
    """Returns the outputs and the kept states.

    `row_bytes` is None if no gradient can be asked for, and 0 if the states are not worth keeping.
    """

    @staticmethod
    def forward(x: Tensor, w: Tensor, circuit: str, row_bytes: int | None) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            if row_bytes:
                return torch.ops.qshard.forward_keeping.default(x, w, circuit, row_bytes)
            return torch.ops.qshard.forward.default(x, w, circuit), None

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: tuple[Tensor, Tensor | None]) -> None:
        x, w, ctx.circuit, _ = inputs
        ctx.save_for_backward(x, w, output[1])
        ctx.set_materialize_grads(False)  # else the states would get a cotangent of their own size

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor | None, _: None) -> tuple[Tensor | None, ...]:
        if cotangent is None:
            return None, None, None, None
        x, w, states = ctx.saved_tensors
        return (
            *backward(x, w, states, cotangent, ctx.circuit, *ctx.needs_input_grad[:2]),
            None,
            None,
        )

    jvp = staticmethod(refuse_forward_mode)

    @staticmethod
    def vmap(
        info: Any,
        axes: tuple[int | None, ...],
        x: Tensor,
        w: Tensor,
        circuit: str,
        row_bytes: int | None,
    ) -> tuple[tuple[Tensor, Tensor | None], tuple[int, int | None]]:
        rank = max(len(_unmapped_shape(x, axes[0])), len(_unmapped_shape(w, axes[1])))
        x, w = _mapped_first(x, axes[0], rank), _mapped_first(w, axes[1], rank)
        # The call has more rows than before, so it decides anew whether to keep their states.
        y, states = _forward_and_states(x, w, circuit, keep=row_bytes is not None)
        return (y, states), (0, None if states is None else 0)


class _Backward(torch.autograd.Function):
    """An unneeded gradient is an empty tensor, as PyTorch's fallbacks allow no optional results."""

    @staticmethod
    def forward(x: Tensor, w: Tensor, states: Tensor | None, cotangent: Tensor, *rest: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return _call_backward(x, w, states, cotangent, *rest)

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
        states: Tensor | None,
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
        # States that the mapped calls share are left unused, as each call would need a copy.
        states = None if states is None or axes[2] is None else mapped(states, axes[2], False)
        cotangent = mapped(cotangent, axes[3], True)
        dx, dw = _apply_backward(x, w, states, cotangent, circuit, need_dx, need_dw)
        dx = dx.reshape(count, *x_shape) if need_dx else dx
        dw = dw.reshape(count, *w_shape) if need_dw else dw
        return (dx, dw), (0 if need_dx else None, 0 if need_dw else None)


_apply_forward: Callable[..., tuple[Tensor, Tensor | None]] = _Forward.apply
_apply_backward: Callable[..., tuple[Tensor, Tensor]] = _Backward.apply


def _forward_and_states(
    x: Tensor, w: Tensor, circuit: str, keep: bool = False
) -> tuple[Tensor, Tensor | None]:
    keep = keep or _rules.may_need_gradient(x, w)
    row_bytes = _kept.row_bytes(_runner_of(circuit), x, w) if keep else None
    return _apply_forward(x, w, circuit, row_bytes)


def forward(x: Tensor, w: Tensor, circuit: str) -> Tensor:
    return _forward_and_states(x, w, circuit)[0]


def run(runner: Runner, x: Tensor, w: Tensor) -> Tensor:
    """Checks the arguments, and calls the forward operator."""
    # The check must come first. Beneath vmap, a mapped axis could be mistaken for the columns.
    _rules.check(runner.sizes, x, w)
    return forward(x, w, encode_key(runner.key))


def _call_backward(x: Tensor, w: Tensor, states: Tensor | None, *rest: Any) -> Any:
    if states is None:
        return torch.ops.qshard.backward.default(x, w, *rest)
    return torch.ops.qshard.backward_from_kept.default(x, w, states, *rest)


def backward(
    x: Tensor,
    w: Tensor,
    states: Tensor | None,
    cotangent: Tensor,
    circuit: str,
    need_dx: bool,
    need_dw: bool,
) -> tuple[Tensor | None, Tensor | None]:
    # is_grads_batched and vectorize=True use an older vmap, which drops the autograd node that a
    # Function attaches to its results. That node is what refuses second derivatives. Calling the
    # operator keeps the node, because the operator's autograd implementation runs beneath the vmap.
    transformed = torch._C._are_functorch_transforms_active()
    apply = _apply_backward if transformed else _call_backward
    dx, dw = apply(x, w, states, cotangent, circuit, need_dx, need_dw)
    return dx if need_dx else None, dw if need_dw else None


def _real_forward(x: Tensor, w: Tensor, circuit: str, kept: Kept | None = None) -> Tensor:
    runner = _runner_of(circuit)
    return _library_calls.forward(runner, layout_of(runner, x, w), x, w, kept)


def _real_forward_keeping(
    x: Tensor, w: Tensor, circuit: str, row_bytes: int
) -> tuple[Tensor, Tensor]:
    states = _kept.allocate(x, (*_rules.check(_runner_of(circuit).sizes, x, w).batch, row_bytes))
    return _real_forward(x, w, circuit, (states.data_ptr(), row_bytes, False)), states


def _real_backward(
    x: Tensor,
    w: Tensor,
    states: Tensor | None,
    cotangent: Tensor,
    circuit: str,
    need_dx: bool,
    need_dw: bool,
) -> tuple[Tensor, Tensor]:
    runner, kept = _runner_of(circuit), None
    layout = layout_of(runner, x, w)
    if states is not None:
        _rules.check_states(states, layout.y_shape, x.device)
        states = states.contiguous()
        kept = states.data_ptr(), states.shape[-1], True
    dx, dw = _library_calls.backward(runner, layout, x, w, kept, cotangent, need_dx, need_dw)
    return x.new_empty(0) if dx is None else dx, w.new_empty(0) if dw is None else dw


def _fake_forward(x: Tensor, w: Tensor, circuit: str) -> Tensor:
    sizes = _runner_of(circuit).sizes
    dtype = _rules.output_type(sizes, _rules.working_type(sizes, x, w))
    return x.new_empty((*_rules.check(sizes, x, w).batch, sizes.n_outputs), dtype=dtype)


def _fake_forward_keeping(
    x: Tensor, w: Tensor, circuit: str, row_bytes: int
) -> tuple[Tensor, Tensor]:
    y = _fake_forward(x, w, circuit)
    return y, y.new_empty((*y.shape[:-1], row_bytes), dtype=torch.uint8)


def _fake_backward(
    x: Tensor,
    w: Tensor,
    states: Tensor | None,
    cotangent: Tensor,
    circuit: str,
    need_dx: bool,
    need_dw: bool,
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


def _without_states(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, w, *rest: function(x, w, None, *rest)


_BACKWARD = _real_backward, _fake_backward, _apply_backward
_REST = "Tensor cotangent, str circuit, bool need_dx, bool need_dw) -> (Tensor, Tensor)"

_define("forward(Tensor x, Tensor w, str circuit) -> Tensor", _real_forward, _fake_forward, forward)
_define(
    "forward_keeping(Tensor x, Tensor w, str circuit, int row_bytes) -> (Tensor, Tensor)",
    _real_forward_keeping,
    _fake_forward_keeping,
    _apply_forward,
)
_define(f"backward(Tensor x, Tensor w, {_REST}", *map(_without_states, _BACKWARD))
_define(f"backward_from_kept(Tensor x, Tensor w, Tensor states, {_REST}", *_BACKWARD)
