"""One level of a tangent runner: a qs_tangent, which is stored as a line of the runner's key."""

import json
from array import array
from typing import NamedTuple, Self

from ._shapes import Sizes


class Tangent(NamedTuple):
    """The chosen columns, and the options that qshard.h describes."""

    inputs: tuple[int, ...]
    weights: tuple[int, ...]
    with_outputs: bool = False
    weights_by_row: bool = False

    @classmethod
    def from_line(cls, line: str) -> Self:
        inputs, weights, *options = json.loads(line)
        return cls(tuple(inputs), tuple(weights), *options)

    def line(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    def native(self) -> tuple[bytes, bytes, bool, bool]:
        inputs, weights = (array("L", columns).tobytes() for columns in (self.inputs, self.weights))
        return inputs, weights, self.with_outputs, self.weights_by_row

    def sizes(self, below: Sizes) -> Sizes:
        """Returns the tangent's sizes, given those of the runner that it differentiates."""
        by_row = len(self.weights) if self.weights_by_row else 0
        return below._replace(
            n_inputs=below.n_inputs + len(self.inputs) + by_row,
            n_weights=below.n_weights + len(self.weights) - by_row,
            n_outputs=below.n_outputs << self.with_outputs,
        )
