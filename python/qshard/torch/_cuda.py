"""Finds the stream of a call on a GPU, and allocates its scratch memory."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from .._runner import CudaPlace, Runner
from . import _graphs

# The kinds of call for which each runner has already loaded a plan on a GPU.
_prepared: WeakKeyDictionary[Runner, set[tuple[int | bool, ...]]] = WeakKeyDictionary()


def place(
    runner: Runner, gpu: int, batch: tuple[bool, int, int], dx: bool, dw: bool, kept_row_bytes: int
) -> tuple[CudaPlace, Tensor | None]:
    """Returns the place of a call on the current stream, and the tensor that owns its scratch.

    `gpu` must be the current CUDA device. `batch` is Runner.run's first three arguments, and `dx`
    and `dw` say which gradients the call computes.
    """
    # torch.cuda.current_stream builds an object, which takes longer than queuing the kernels.
    stream = torch._C._cuda_getCurrentRawStream(gpu)
    capturing = torch.cuda.is_current_stream_capturing()
    if capturing:
        _graphs.keep_for_capture(runner, stream)
    elif _graphs.captured:
        _graphs.release_finished()
    if runner.options.max_memory:  # only the library knows how much of the cap its plans leave
        return CudaPlace(gpu, stream), None
    single, _, weight_rows = batch
    kind = gpu, single, weight_rows == 1, dx, dw
    prepared = _prepared.get(runner) or _prepared.setdefault(runner, set())
    if capturing and kind not in prepared:
        # Asking for the size would load a plan, which would invalidate the capture. The call itself
        # raises a clear error without doing so.
        return CudaPlace(gpu, stream), None
    size = runner.scratch_bytes(gpu, *batch, dx, dw, kept_row_bytes)
    prepared.add(kind)
    while size:
        try:
            scratch = torch.empty(size, dtype=torch.uint8, device=gpu)
            return CudaPlace(gpu, stream, scratch.data_ptr(), size), scratch
        except torch.OutOfMemoryError:
            # With less scratch the call runs in more chunks. The library refuses scratch that is
            # too small for one row.
            size = size * 3 // 4
    return CudaPlace(gpu, stream), None
