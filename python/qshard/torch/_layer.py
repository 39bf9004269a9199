"""The public classes `function` and `QuantumLayer`, and how a checkpoint stores them."""

import math
from typing import Any

import torch
from torch import Tensor

from .. import _shared
from .._circuit import Circuit, describe
from .._devices import Shard
from .._options import Devices
from . import _dispatch

# The key of the entry that replaces the runner in a checkpoint. Every release must be able to read
# the entry as any earlier release wrote it.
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
    """Wraps a copy of `circuit` as a differentiable function of tensors: `f(x, w)`.

    Inputs x are [..., n_inputs] and weights w are [..., n_weights], on one device. Pass None for
    either if the circuit has none. Their leading axes broadcast. The result is [..., n_outputs], on
    the same device.

    The call runs in the type to which NumPy would promote x and w, and at least in float32.
    It has higher derivatives, in reverse and in forward mode.

    `devices`, `max_workers` and `max_memory` are as for `qshard.Simulator`. Devices are looked for
    only at the first call. By default, a call on tensors that are on a GPU runs on that GPU, on the
    current stream.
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
        """Says which device ran which rows in the last forward or backward call.

        Layers and functions with equal circuits and options share one report.
        """
        return self._runner.report()

    def __getstate__(self) -> dict[str, Any]:
        return _saved(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_restored(state))


class QuantumLayer(torch.nn.Module):
    """Wraps a copy of `circuit` as a module: `layer(x)` is `function(circuit)(x, layer.weight)`.

    `weight` is [n_weights], in the order declared, and starts uniform on [0, 2 pi). `device` and
    `dtype` apply to `weight`, as in any module. `devices` says where the rows are simulated.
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
        """Says which device ran which rows in the last forward or backward call.

        Layers and functions with equal circuits and options share one report.
        """
        return self._runner.report()

    def extra_repr(self) -> str:
        return str(self._runner.sizes)

    def __getstate__(self) -> dict[str, Any]:
        return _saved(super().__getstate__())  # type: ignore[no-untyped-call]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(_restored(state))  # type: ignore[no-untyped-call]
