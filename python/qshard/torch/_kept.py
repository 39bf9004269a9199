"""Allocates the memory in which a forward call keeps its final states for the backward call.

The library bounds the states of one call. A graph may hold any number of calls, as that of a
recurrent model does, so this module applies the same bound to all the states that are alive on a
device. A call that would exceed it keeps nothing, and its backward call runs the circuit again.
"""

import weakref
from collections import Counter

import torch
from torch import Tensor

from .._native import DeviceError
from .._runner import KEPT_BYTES, Kept, Runner
from .._shapes import Shape
from . import _rules
from ._layout import CallLayout

# A step on few narrow rows waits for Python and not for the GPU, and keeping adds to Python's work.
_LEAST_BYTES = 8 << 20
_NARROW_BYTES = 8 << 13  # a float32 state of 13 wires, with its header, takes more

# The bytes of living states, by the number of their GPU. The CPU has the number -1.
_totals: Counter[int] = Counter()
_storages: "weakref.WeakSet[torch.UntypedStorage]" = weakref.WeakSet()


def _bound(runner: Runner) -> int:
    return min(KEPT_BYTES, runner.options.max_memory or KEPT_BYTES)


def _ask(runner: Runner, on_gpu: bool, single: bool, rows: int, weight_rows: int) -> int:
    """Returns the library's size for a row's state, or 0 if keeping would slow PyTorch down."""
    size = runner.kept_row_bytes(on_gpu, single, rows, weight_rows)
    return size if size > _NARROW_BYTES or rows * size >= _LEAST_BYTES else 0


def allocate(like: Tensor, shape: Shape) -> Tensor:
    """Returns bytes on the device of `like`, which count against the bound while they live."""
    states = torch.empty(shape, dtype=torch.uint8, device=like.device)
    storage, device, size = states.untyped_storage(), like.get_device(), states.numel()
    _storages.add(storage)
    _totals[device] += size
    weakref.finalize(storage, _forget, device, size).atexit = False
    return states


def _forget(device: int, size: int) -> None:
    _totals[device] -= size


def row_bytes(runner: Runner, x: Tensor, w: Tensor) -> int:
    """Returns the size of each row's state in a call of the operators, or 0 to keep none.

    A traced program must not depend on the states that happen to be alive, so there only the bound
    for one call applies. An exported program decides when it runs.
    """
    if torch.compiler.is_exporting() or x.is_meta:
        return 0
    _, rows, weight_rows = _rules.check(runner.sizes, x, w)
    single = _rules.working_type(runner.sizes, x, w) is torch.float32
    if torch._guards.detect_fake_mode((x, w)) is None:
        # A hook may copy what is saved, and a checkpoint needs the same shapes when it recomputes.
        if torch._C._autograd._top_saved_tensors_default_hooks(False) is not None:
            return 0
        size = _ask(runner, x.is_cuda, single, rows, weight_rows)
        return size if _totals[x.get_device()] + rows * size <= _bound(runner) else 0

    from torch.fx.experimental.symbolic_shapes import guard_or_false  # this import is slow

    # With dynamic shapes, the first call's rows decide, and the bound becomes a guard.
    first_rows, first_weight_rows = (
        n.node.hint if isinstance(n, torch.SymInt) else n for n in (rows, weight_rows)
    )
    if first_rows is None or first_weight_rows is None:
        return 0
    try:
        size = _ask(runner, x.is_cuda, single, first_rows, first_weight_rows)
    except DeviceError:  # fake tensors need no device, and a real call reports a missing one
        return 0
    return size if size and guard_or_false(rows * size <= _bound(runner)) else 0


def new_holder(
    runner: Runner, layout: CallLayout, like: Tensor
) -> tuple[Tensor | None, Kept | None]:
    """Returns a holder, if the call's states are worth keeping, and the states, if there is room.

    A holder is a tensor without elements, whose storage has the states. Autograd frees a saved
    holder, and so its storage, as it does any saved tensor. Hooks on saved tensors see no elements.
    So offloading copies nothing, and a checkpoint finds the same shape when it recomputes, whether
    or not there is room then.
    """
    if layout.kept_row_bytes is None:
        layout.kept_row_bytes = _ask(runner, layout.gpu >= 0, *layout.batch)
    size = layout.batch[1] * layout.kept_row_bytes
    if not size:
        return None, None
    try:
        if _totals[layout.gpu] + size <= _bound(runner):
            states = allocate(like, (size,))
            return states[:0], (states.data_ptr(), layout.kept_row_bytes, False)
    except RuntimeError:  # on the CPU, PyTorch has no narrower error for a lack of memory
        pass
    return torch.empty(0, dtype=torch.uint8, device=layout.device), None


def held_by(holder: Tensor, written: CallLayout, layout: CallLayout) -> Kept | None:
    """Returns the states that a call with the layout `written` left, if they are there and fit."""
    storage = holder.untyped_storage()
    if storage not in _storages or (written.batch, written.gpu) != (layout.batch, layout.gpu):
        return None
    return storage.data_ptr(), written.kept_row_bytes or 0, True
