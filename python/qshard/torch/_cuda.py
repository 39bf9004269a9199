"""Finds the stream of a call on a GPU, and allocates its scratch memory."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from .._runner import CudaPlace, Runner
from . import _graphs
from ._layout import CallLayout

# The modes for which each runner has already loaded a plan on a GPU.
_prepared: WeakKeyDictionary[Runner, set[tuple[int | bool, ...]]] = WeakKeyDictionary()


def place(
    runner: Runner, layout: CallLayout, kind: tuple[bool, bool, int]
) -> tuple[CudaPlace, Tensor | None]:
    """Returns the place of a call on the current stream, and the tensor that owns its scratch.

    The call's GPU must be the current one. `kind` is a key of `layout.scratch_bytes`.
    """
    gpu = layout.gpu
    # torch.cuda.current_stream builds an object, which takes longer than queuing the kernels.
    stream = torch._C._cuda_getCurrentRawStream(gpu)
    capturing = torch._C._cuda_isCurrentStreamCapturing()
    if capturing:
        _graphs.keep_for_capture(runner, stream)
    elif _graphs.captured:
        _graphs.release_finished()
    size = layout.scratch_bytes.get(kind)
    if size is None:
        size = _best_size(runner, layout, kind, capturing)
    while size:
        try:
            scratch = torch.empty(size, dtype=torch.uint8, device=layout.device)
            return CudaPlace(gpu, stream, scratch.data_ptr(), size), scratch
        except torch.OutOfMemoryError:
            # With less scratch the call runs in more chunks. The library refuses scratch that is
            # too small for one row.
            size = size * 3 // 4
    return CudaPlace(gpu, stream), None


def _best_size(
    runner: Runner, layout: CallLayout, kind: tuple[bool, bool, int], capturing: bool
) -> int:
    """Returns the size of a call's scratch, or 0 to let the library allocate its own."""
    if runner.options.max_memory:  # only the library knows how much of the cap its plans leave
        return 0
    single, _, weight_rows = layout.batch
    mode = layout.gpu, single, weight_rows == 1, *kind[:2]
    prepared = _prepared.setdefault(runner, set())
    if capturing and mode not in prepared:
        # Asking for the size would load a plan, which would invalidate the capture. The call itself
        # raises a clear error without doing so.
        return 0
    size = layout.scratch_bytes[kind] = runner.scratch_bytes(layout.gpu, *layout.batch, *kind)
    prepared.add(mode)
    return size
