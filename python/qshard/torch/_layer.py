"""The public classes, and what a checkpoint holds of them."""

import math
from typing import Any

import torch
from torch import Tensor

from .. import _shared
from .._circuit import Circuit, describe
from .._devices import Shard
from .._options import Devices
from . import _dispatch

# In a checkpoint, this entry stands for the runner. Every release must read what any has written.
_SAVED = "qshard"


def _saved(attributes: dict[str, Any]) -> dict[str, Any]:
    state = dict(attributes)
    del state["_hold"]
    state[_SAVED] = state.pop("_runner").saved()
    return state


def _restored(state: dict[str, Any]) -> dict[str, Any]:
    attributes = dict(state)
    attributes["_runner"] = _shared.runner(*attributes.pop(_SAVED))
    attributes["_hold"] = _shared.hold(attributes["_runner"])
    return attributes


class function:  # noqa: N801 (a class only so that it has `report`, and pickles)
    """A copy of `circuit` as a differentiable function of tensors: `f(x, w)`.

    Inputs x are [..., n_inputs] and weights w are [..., n_weights], on one device, each None if the
    circuit has none; their leading axes broadcast. The result is [..., n_outputs], on that device.
    The call runs in the type to which NumPy would promote x and w, and at least in float32.
    Second derivatives and forward mode raise NotImplementedError.

    `devices`, `max_workers` and `max_memory` are as for `qshard.Simulator`, but no device is looked
    for until the first call. By default, tensors on a card are used there, on the current stream.
    """

    def __init__(
        self,
        circuit: Circuit,
        devices: Devices = None,
        *,
        max_workers: int | None = None,
        max_memory: float | None = None,
    ) -> None:
        self._runner = _shared.runner(describe(circuit), devices, max_workers, max_memory)
        self._hold = _shared.hold(self._runner)

    def __call__(self, x: Tensor | None = None, w: Tensor | None = None) -> Tensor:
        return _dispatch.run(self._runner, x, w)

    def report(self) -> list[Shard]:
        """Which device ran which rows in the last pass of this circuit with these options."""
        return self._runner.report()

    def __getstate__(self) -> dict[str, Any]:
        return _saved(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_restored(state))


class QuantumLayer(torch.nn.Module):
    """A copy of `circuit` as a module: `layer(x)` is `function(circuit)(x, layer.weight)`.

    `weight` is [n_weights], in the order declared, and starts uniform on [0, 2 pi). `device` and
    `dtype` are the weight's, as for any module; `devices` says where rows run.
    """

    def __init__(
        self,
        circuit: Circuit,
        devices: Devices = None,
        *,
        max_workers: int | None = None,
        max_memory: float | None = None,
        device: torch.device | str | int | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self._runner = _shared.runner(describe(circuit), devices, max_workers, max_memory)
        self._hold = _shared.hold(self._runner)
        n_weights = self._runner.sizes.n_weights
        self.weight = torch.nn.Parameter(torch.empty(n_weights, device=device, dtype=dtype))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        torch.nn.init.uniform_(self.weight, 0, 2 * math.pi)

    def forward(self, x: Tensor | None = None) -> Tensor:
        return _dispatch.run(self._runner, x, self.weight)

    def report(self) -> list[Shard]:
        """Which device ran which rows in the last pass of this circuit with these options."""
        return self._runner.report()

    def extra_repr(self) -> str:
        return str(self._runner.sizes)

    def __getstate__(self) -> dict[str, Any]:
        return _saved(super().__getstate__())  # type: ignore[no-untyped-call]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_restored(state))  # type: ignore[no-untyped-call]
