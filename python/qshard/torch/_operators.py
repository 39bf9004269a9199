"""The forward and backward operators, for tensors that PyTorch traces, transforms or subclasses.

`torch.library.register_autograd` would make forward-mode derivatives silently zero, and does not
work with torch.func. So the Function of _autograd.py is each operator's implementation for the
Autograd dispatch key.

Each operator has a twin that writes or reads kept states, which are bytes of the shape
[..., row_bytes] with the outputs' leading axes.

Exported programs store the operators' names and schemas, so neither may change.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._compile import _disable_dynamo

from .. import _shared
from .._derivatives import Request
from .._runner import Kept, Runner
from . import _autograd, _kept, _library_calls, _rules
from ._layout import layout_of

_library = torch.library.Library("qshard", "DEF")  # type: ignore[no-untyped-call]


def _runner_of(circuit: str) -> Runner:
    return _shared.lookup(bytes.fromhex(circuit).decode())


def run(runner: Runner, x: Tensor, w: Tensor) -> Tensor:
    """Checks the arguments, and calls the forward operator."""
    # The check must come first. Beneath vmap, a mapped axis could be mistaken for the columns.
    _rules.check(runner.sizes, x, w)
    y: Tensor = _autograd.evaluate(Request(runner), None, (x, w))[0]
    return y


def _autograd_forward(x: Tensor, w: Tensor, circuit: str) -> Tensor:
    return run(_runner_of(circuit), x, w)


def _autograd_forward_keeping(
    x: Tensor, w: Tensor, circuit: str, row_bytes: int
) -> tuple[Tensor, Tensor]:
    states, y, *_ = _autograd.apply(Request(_runner_of(circuit)), row_bytes, None, None, x, w)
    return y, states


def _autograd_backward(
    x: Tensor, w: Tensor, states: Tensor | None, cotangent: Tensor, circuit: str, *needs: bool
) -> tuple[Tensor, Tensor]:
    request = Request(_runner_of(circuit), with_outputs=False, wanted=needs)
    return _or_empty(x, w, *_autograd.evaluate(request, cotangent, (x, w), states)[1:])


def _or_empty(x: Tensor, w: Tensor, dx: Tensor | None, dw: Tensor | None) -> tuple[Tensor, Tensor]:
    """An unneeded gradient is an empty tensor, as PyTorch's fallbacks allow no optional results."""
    return x.new_empty(0) if dx is None else dx, w.new_empty(0) if dw is None else dw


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
    _, dx, dw = _library_calls.backward(runner, layout, x, w, kept, cotangent, need_dx, need_dw)
    return _or_empty(x, w, dx, dw)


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


_BACKWARD: tuple[Callable[..., Any], ...] = _real_backward, _fake_backward, _autograd_backward
_REST = "Tensor cotangent, str circuit, bool need_dx, bool need_dw) -> (Tensor, Tensor)"

_define(
    "forward(Tensor x, Tensor w, str circuit) -> Tensor",
    _real_forward,
    _fake_forward,
    _autograd_forward,
)
_define(
    "forward_keeping(Tensor x, Tensor w, str circuit, int row_bytes) -> (Tensor, Tensor)",
    _real_forward_keeping,
    _fake_forward_keeping,
    _autograd_forward_keeping,
)
_define(f"backward(Tensor x, Tensor w, {_REST}", *map(_without_states, _BACKWARD))
_define(f"backward_from_kept(Tensor x, Tensor w, Tensor states, {_REST}", *_BACKWARD)
