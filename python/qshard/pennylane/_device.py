"""PennyLane's device interface.

Gradients take its backpropagation route: `execute` gets the user's own tensors, and calls a
differentiable operation of their framework. The other routes lose the axis of a batch.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices import Device, ExecutionConfig
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.exceptions import DeviceError
from pennylane.math import Interface
from pennylane.tape import QuantumScript

from .. import _shared
from .._devices import Shard
from .._options import Devices, Options
from . import _exact, _fallback, _prepare, _shots
from ._decompose import NAME
from ._jobs import Session, UnsupportedError
from ._values import framework_of, is_constant, is_plain

_OWN_METHODS = ("best", "backprop", "adjoint")


@simulator_tracking
@single_tape_support
class QshardQubit(Device):
    """Gives default.qubit's results, with each batch spread over this machine's devices.

    `wires`, `shots` and `seed` are as for default.qubit, and `devices`, `max_workers` and
    `max_memory` as for `qshard.Simulator`. Results have the precision of the parameters.
    """

    def __init__(
        self,
        wires: Any = None,
        shots: Any = None,
        seed: Any = "global",
        *,
        devices: Devices = None,
        max_workers: int | None = None,
        max_memory: float | None = None,
    ) -> None:
        super().__init__(wires=wires, shots=shots)
        self._options: tuple[Any, ...] = tuple(Options.checked(devices, max_workers, max_memory))
        self._rng = _generator(seed)
        self._shards: list[Shard | str] = []

    @property
    def name(self) -> str:
        return NAME

    def report(self) -> list[Shard]:
        """Which device ran which rows in the last execution, circuit by circuit.

        A circuit that went to default.qubit has a shard of that name, and one without rows whose
        `failure` says why.
        """
        return [
            shard
            for entry in self._shards
            for shard in (_shared.lookup(entry).report() if isinstance(entry, str) else [entry])
        ]

    def supports_derivatives(
        self, execution_config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> bool:
        if execution_config is None:
            return True
        has_shots = circuit is not None and circuit.shots
        return execution_config.gradient_method in _OWN_METHODS and not has_shots

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> ExecutionConfig:
        config = config or ExecutionConfig()
        if qml.capture.enabled():
            raise DeviceError(f"program capture is not supported by {self.name}")
        for option in config.device_options:
            raise DeviceError(f"the device option {option!r} is not supported by {self.name}")
        # Without gradients the route is still the best: tensors stay where they are.
        is_exact = circuit is not None and not circuit.shots
        if config.gradient_method in _OWN_METHODS or (config.gradient_method is None and is_exact):
            return replace(
                config,
                gradient_method="backprop",
                use_device_gradient=True,
                use_device_jacobian_product=False,
                grad_on_execution=False,
            )
        return config

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> Any:
        pipeline = qml.CompilePipeline()
        pipeline.add_transform(_prepare.prepare, self.wires)
        return pipeline

    def execute(self, circuits: Any, execution_config: ExecutionConfig | None = None) -> Any:
        config = execution_config or ExecutionConfig()
        is_traced = config.gradient_method == "backprop"
        session = Session(
            Options(*self._options),
            interface=(Interface(config.interface).get_like() if is_traced else None) or "numpy",
            # A callback of JAX's must give the widest type that JAX has.
            allows_single=is_traced or config.interface != Interface.JAX_JIT,
            rng=self._rng,
        )
        with _prepare.alone():
            finishers = [_plan(tape, config, session) for tape in circuits]
        session.run()
        with _prepare.alone():
            results = tuple(finish() for finish in finishers)
        self._shards = session.shards
        return results


def _generator(seed: Any) -> np.random.Generator:
    if isinstance(seed, str) and seed == "global":
        seed = np.random.randint(2**31)
    elif framework_of(seed) == "jax":
        import jax

        if not is_constant(seed):
            raise DeviceError(f"a traced seed is not supported by {NAME}")
        seed = np.asarray(jax.random.key_data(seed))
    return np.random.default_rng(seed)


def _plan(tape: QuantumScript, config: ExecutionConfig, session: Session) -> Callable[[], Any]:
    """Submits the tape's work. What it returns gives the result, once the session has run."""
    is_traced = config.gradient_method == "backprop"
    if tape.shots:
        tape = _with_plain_parameters(tape, is_traced)
    try:
        if not tape.measurements:
            return lambda: ()
        if tape.shots:
            sampled = _shots.plan(tape, session)
            is_vector = tape.shots.has_partitioned_shots
            return lambda: tuple(map(_bare, sampled())) if is_vector else _bare(sampled()[0])
        if is_traced and config.derivative_order > 1 and _has_gradients(tape):
            raise UnsupportedError(f"derivatives of order {config.derivative_order}")
        exact = _exact.plan(tape, session)
        return lambda: _bare(exact())
    except UnsupportedError as cause:
        return functools.partial(_fallback.run, tape, str(cause), config, session)


def _has_gradients(tape: QuantumScript) -> bool:
    return not all(map(is_constant, tape.get_parameters(trainable_only=False)))


def _with_plain_parameters(tape: QuantumScript, is_traced: bool) -> QuantumScript:
    if all(map(is_plain, tape.get_parameters(trainable_only=False))):
        return tape
    if is_traced and _has_gradients(tape):
        raise DeviceError(f"shots are not supported by {NAME} under backpropagation")
    (plain,), _ = qml.transforms.convert_to_numpy_parameters(tape)
    return plain


def _bare(results: tuple[Any, ...]) -> Any:
    """One measurement stands without a tuple."""
    return results[0] if len(results) == 1 else results
