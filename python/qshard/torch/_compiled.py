"""The function that torch.compile's tracer, Dynamo, records as one node without looking inside.

Dynamo would trace an autograd.Function without its rules for vmap and forward mode. Only the
compiler's later phases trace into this function, and they keep those rules.
"""

import torch
from torch import Tensor

from .. import _shared
from . import _operators, _rules


def run(key: str, x: Tensor | None, w: Tensor | None) -> Tensor:
    runner = _shared.lookup(key)
    return _operators.run(runner, *_rules.as_tensors(runner.sizes, x, w))


torch.compiler.allow_in_graph(run)  # type: ignore[no-untyped-call]
