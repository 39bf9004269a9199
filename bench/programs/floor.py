"""The floor: a device that computes nothing, so that its time is PennyLane's and the program's."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import autograd.extend
import autograd.tracer
import jax
import numpy as np
import pennylane as qml
import torch
from pennylane.devices import ExecutionConfig
from pennylane.measurements import CountsMP
from pennylane.tape import QuantumScript


class Floor(qml.devices.Device):
    """Its results have the right shapes, and depend on every trained parameter through one node."""

    def supports_derivatives(
        self, execution_config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> bool:
        if execution_config is None:
            return True
        has_shots = circuit is not None and circuit.shots
        return execution_config.gradient_method in ("best", "backprop") and not has_shots

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> ExecutionConfig:
        config = qml.devices.DefaultQubit().setup_execution_config(config, circuit)
        if config.interface is qml.math.Interface.NUMPY and circuit is not None and circuit.shots:
            # Nothing can ask for a gradient, so PennyLane need not prepare the tape for one.
            return replace(config, gradient_method=None)
        return config

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> Any:
        return qml.CompilePipeline()

    def execute(self, circuits: Any, execution_config: ExecutionConfig | None = None) -> Any:
        return tuple(map(self._results, circuits))

    def _results(self, tape: QuantumScript) -> Any:
        shots, measurements = tape.shots.total_shots, tape.measurements
        if isinstance(measurements[0], CountsMP):
            return {"0" * len(measurements[0].wires or self.wires): shots}
        rows = () if tape.batch_size is None else (tape.batch_size,)
        shapes = [rows + mp.shape(shots, len(self.wires)) for mp in measurements]
        trained = _trained(tape.operations)
        if len(trained) < len(tape.trainable_params):
            trained += _trained(mp.obs for mp in measurements if mp.obs is not None)
        constant = _CONSTANTS[qml.math.get_interface(*trained[:1])] if trained else _in_autograd
        flat = constant((len(shapes), max(map(math.prod, shapes))), *trained)
        results = [flat[i, : math.prod(shape)].reshape(shape) for i, shape in enumerate(shapes)]
        return tuple(results) if len(results) > 1 else results[0]


def _trained(operators: Iterable[qml.operation.Operator]) -> list[Any]:
    tracers = autograd.tracer.Box, jax.core.Tracer
    values = (value for op in operators for value in op.data)
    return [v for v in values if isinstance(v, tracers) or getattr(v, "requires_grad", False)]


@autograd.extend.primitive
def _in_autograd(shape: tuple[int, int], *_: Any) -> Any:
    return np.full(shape, 0.5)


autograd.extend.defvjp_argnums(
    _in_autograd, lambda places, _, values, __: lambda _: [np.zeros_like(values[i]) for i in places]
)


class _InTorch(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, shape: tuple[int, int], *parameters: torch.Tensor) -> torch.Tensor:
        context.parameters = parameters
        return torch.full(shape, 0.5, dtype=torch.float64)

    @staticmethod
    def backward(context: Any, _: torch.Tensor) -> Any:
        return None, *(parameter.detach() for parameter in context.parameters)


def _in_jax(shape: tuple[int, int], *parameters: Any) -> Any:
    constant = jax.custom_vjp(lambda *_: jax.numpy.full(shape, 0.5))
    constant.defvjp(lambda *values: (jax.numpy.full(shape, 0.5), values), lambda values, _: values)
    return constant(*parameters)


# Each function takes a shape and the parameters, and gives an array that seems to depend on them.
_CONSTANTS: dict[str, Callable[..., Any]] = {
    "autograd": _in_autograd,
    "torch": _InTorch.apply,
    "jax": _in_jax,
}
