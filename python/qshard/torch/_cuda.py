"""The memory that a call on a card works in, and what a captured graph needs kept."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from .._runner import Runner

# A graph uses its runner's programs, and nothing says when the graph is gone.
_captured: set[Runner] = set()

# The kinds of call for which a runner has a program on a card.
_prepared: WeakKeyDictionary[Runner, set[tuple[int | bool, ...]]] = WeakKeyDictionary()


def scratch(
    runner: Runner, card: int, single: bool, rows: int, weight_rows: int, dx: bool, dw: bool
) -> Tensor | None:
    """Memory from torch's allocator, or None for the library's own. `card` must be current."""
    capturing = torch.cuda.is_current_stream_capturing()
    if capturing:
        _captured.add(runner)
    if runner.options.max_memory:  # only the library knows how much of the cap its programs leave
        return None
    kind = card, single, weight_rows == 1, dx, dw
    prepared = _prepared.setdefault(runner, set())
    if capturing and kind not in prepared:
        # Asking for the size would load a program, and spoil the capture. Running refuses cleanly.
        return None
    size = runner.scratch_bytes(card, single, rows, weight_rows, dx, dw)
    prepared.add(kind)
    while size:
        try:
            return torch.empty(size, dtype=torch.uint8, device=torch.device("cuda", card))
        except torch.OutOfMemoryError:
            size = size * 3 // 4  # less takes more chunks; the library refuses less than one row's
    return None
