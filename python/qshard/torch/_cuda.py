"""Allocates scratch memory for a call on a GPU."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from .._runner import Runner
from . import _graphs

# The kinds of call for which each runner has already loaded a plan on a GPU.
_prepared: WeakKeyDictionary[Runner, set[tuple[int | bool, ...]]] = WeakKeyDictionary()


def scratch(
    runner: Runner, gpu: int, single: bool, rows: int, weight_rows: int, dx: bool, dw: bool
) -> Tensor | None:
    """Returns scratch from PyTorch's allocator, or None to let the library allocate its own.

    `gpu` must be the current CUDA device. `dx` and `dw` say which gradients the call computes.
    """
    capturing = torch.cuda.is_current_stream_capturing()
    if capturing:
        _graphs.keep_for_capture(runner, torch.cuda.current_stream().cuda_stream)
    elif _graphs.captured:
        _graphs.release_finished()
    if runner.options.max_memory:  # only the library knows how much of the cap its plans leave
        return None
    kind = gpu, single, weight_rows == 1, dx, dw
    prepared = _prepared.setdefault(runner, set())
    if capturing and kind not in prepared:
        # Asking for the size would load a plan, which would invalidate the capture. The call itself
        # raises a clear error without doing so.
        return None
    size = runner.scratch_bytes(gpu, single, rows, weight_rows, dx, dw)
    prepared.add(kind)
    while size:
        try:
            return torch.empty(size, dtype=torch.uint8, device=torch.device("cuda", gpu))
        except torch.OutOfMemoryError:
            # With less scratch the call runs in more chunks. The library refuses scratch that is
            # too small for one row.
            size = size * 3 // 4
    return None
