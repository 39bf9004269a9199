"""A call as torch.compile's front end sees it: one node, which only the back end looks into.

The front end would trace an autograd.Function without its rules for vmap and forward mode.
"""

import torch
from torch import Tensor

from .. import _shared
from . import _operators, _rules


def run(key: str, x: Tensor | None, w: Tensor | None) -> Tensor:
    runner = _shared.lookup(key)
    return _operators.run(runner, *_rules.as_pair(runner.sizes, x, w))


torch.compiler.allow_in_graph(run)  # type: ignore[no-untyped-call]
