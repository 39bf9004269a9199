"""What follows from the shapes, types and devices of a call's tensors.

A small step on a GPU spends most of its time in Python, so that is worked out once for each kind of
call.
"""

import torch
from torch import Tensor

from .._runner import Runner
from . import _rules


class CallLayout:
    """The shapes and types in which the library takes the arrays of a call."""

    def __init__(self, runner: Runner, x: Tensor, w: Tensor) -> None:
        sizes = runner.sizes
        axes, rows, weight_rows = _rules.check(sizes, x, w)
        self.dtype = _rules.working_type(sizes, x, w)
        self.y_dtype = _rules.output_type(sizes, self.dtype)
        self.x_shape = *axes, sizes.n_inputs
        self.w_shape = w.shape if weight_rows == 1 else (*axes, sizes.n_weights)
        self.y_shape = *axes, sizes.n_outputs
        self.batch = self.dtype is torch.float32, rows, weight_rows  # as Runner.run takes them
        self.device = x.device
        self.gpu = x.get_device()  # -1 for the CPU
        # The library's answers, once it has been asked. The scratch depends on whether a call has
        # each gradient, and on the size of its kept states.
        self.kept_row_bytes: int | None = None
        self.scratch_bytes: dict[tuple[bool, bool, int], int] = {}


def layout_of(runner: Runner, x: Tensor, w: Tensor) -> CallLayout:
    """Checks the tensors' shapes, types and devices, unless an earlier call had the same."""
    kind = x.shape, w.shape, x.dtype, w.dtype, x.device, w.device
    layout: CallLayout | None = runner.memo.get(kind)
    if layout is None:
        layout = CallLayout(runner, x, w)
        runner.remember(kind, layout)
    return layout
