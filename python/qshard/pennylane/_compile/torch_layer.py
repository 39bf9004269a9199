"""`TorchLayer`, which is PennyLane's layer around a compiled QNode."""

import types
from typing import Any

import pennylane as qml
import torch
from torch import Tensor

from ..._devices import Shard
from ..._options import Devices
from .function import Compiled, checked_options

_FIXED = ("qnode", "qnode_weights", "func", "diff_method", "gradient_kwargs", "execute_kwargs")


class TorchLayer(qml.qnn.TorchLayer):
    """Has the arguments, shapes and `state_dict` of `qml.qnn.TorchLayer`, and compiles its QNode.

    `devices`, `max_workers` and `max_memory` are as for `qshard.Simulator`.
    """

    def __init__(
        self,
        qnode: Any,
        weight_shapes: dict[str, Any],
        init_method: Any = None,
        *,
        devices: Devices = None,
        max_workers: int | None = None,
        max_memory: float | None = None,
    ) -> None:
        options = checked_options(qnode, devices, max_workers, max_memory)
        super().__init__(qnode, weight_shapes, init_method)
        # A replica or `functional_call` replaces the module's parameters, so only their names stay.
        attributes: Any = vars(self)
        del attributes["qnode_weights"], attributes["qnode"]
        attributes.update(
            _input_arg=self.input_arg,
            _weight_names=tuple(weight_shapes),
            _compiled=Compiled(qnode, [self.input_arg], options, is_layer=True),
        )

    def __getattr__(self, name: str) -> Any:
        if "_compiled" not in vars(self) or name in self._parameters:
            return torch.nn.Module.__getattr__(self, name)
        if name == "qnode":
            return self._compiled.qnode
        if name == "qnode_weights":
            return types.MappingProxyType({key: getattr(self, key) for key in self._weight_names})
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        # PennyLane's layer sets the QNode's attribute, which a compiled QNode would not notice.
        if "_compiled" in vars(self) and name in _FIXED and name not in self._weight_names:
            raise AttributeError(f"the layer's {name} is fixed; make a new layer instead")
        torch.nn.Module.__setattr__(self, name, value)

    def forward(self, inputs: Tensor) -> Tensor:
        if torch.compiler.is_dynamo_compiling():
            return torch.compiler.disable(self._forward)(inputs)  # type: ignore[no-any-return, no-untyped-call]
        return self._forward(inputs)

    def report(self) -> list[Shard]:
        """Says which device ran which rows in the last forward or backward call."""
        return list(self._compiled.report())

    def _forward(self, inputs: Tensor) -> Tensor:
        arguments, own, device = {}, self._parameters, inputs.device
        for name in self._weight_names:
            weight = own[name] if name in own else getattr(self, name)
            arguments[name] = weight if weight.device == device else weight.to(device)
        dtype = inputs.dtype
        if not dtype.is_floating_point:
            dtype = next((w.dtype for w in arguments.values()), torch.get_default_dtype())
        batch = inputs.shape[:-1]
        rows = inputs if len(batch) == 1 else inputs.reshape(batch.numel(), *inputs.shape[-1:])
        program, call = self._compiled.prepare((), {self._input_arg: rows, **arguments})
        if program.runnable.is_columns and program.nesting.type_ is list:
            y = program.runnable.outputs(*call)
            return _like(y if len(batch) == 1 else y.reshape(*batch, y.shape[1]), dtype)
        results = program.nested(program.runnable.run(*call))
        if isinstance(results, Tensor):
            return _like(results.reshape((*batch, *results.shape[1:])), dtype)
        if isinstance(results, tuple) and len(results) > 1:
            parts = [[part] if isinstance(part, Tensor) else part for part in results]
            return _like(torch.stack([_side_by_side(part, batch) for part in parts]), dtype)
        return _like(_side_by_side(results, batch), dtype)


def _side_by_side(results: Any, batch: torch.Size) -> Tensor:
    if not batch:
        return torch.hstack([result[0] for result in results])
    return torch.cat([result.reshape(*batch, result.shape[1:].numel()) for result in results], -1)


def _like(result: Tensor, dtype: torch.dtype) -> Tensor:
    """Gives a result this precision. A complex one keeps its imaginary part."""
    if result.dtype is dtype:
        return result
    if result.is_complex():
        return result.to(torch.promote_types(dtype, torch.complex64))
    return result.to(dtype)


# A checkpoint names the class by its module, which must be the public one.
TorchLayer.__module__ = "qshard.pennylane"
