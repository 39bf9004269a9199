"""Implements PennyLane's device interface.

The device declares its gradients to PennyLane as backpropagation. So `execute` gets the user's own
tensors, and calls a differentiable operation of their framework, which uses the adjoint method.
PennyLane's other ways to get a device's gradients lose the axis of a batch.
"""

import functools
import numbers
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
from .._description import refuse_newer
from .._devices import Shard
from .._options import Devices, Options
from . import _seeds
from ._mending import noise_models, shifts
from ._planner import Planner
from ._running.holds import Holds
from ._running.jobs import Execution
from ._tapes import precision, prepare
from ._tapes.model import MIXED_NAME, QUBIT_NAME, Model

_FORMAT = 1  # the version of the device's pickles, which hold its attributes by name
_OWN_METHODS = ("best", "backprop", "adjoint")
# This option of a configuration says that a transform will add noise to the preprocessed tapes.
_BEFORE_NOISE = "before_noise"
_TRACED = {
    "use_device_gradient": True,
    "use_device_jacobian_product": False,
    "grad_on_execution": False,
}


@simulator_tracking
@single_tape_support
class QshardQubit(Device):
    """Gives default.qubit's results, with each batch spread over this machine's devices.

    It also takes channels, and then gives default.mixed's results.

    `wires`, `shots` and `seed` are as for default.qubit, and `devices`, `max_workers` and
    `max_memory` as for `qshard.Simulator`.

    It runs in double precision or, under PyTorch and JAX, in the widest floating type among the
    tensors. A `c_dtype` of `numpy.complex64` or `numpy.complex128` chooses the precision outright.
    """

    # Whether c_dtype chose single precision. A pickle of release 0.1 lacks this attribute.
    _single: bool | None = None

    def __init__(
        self,
        wires: Any = None,
        shots: Any = None,
        seed: Any = "global",
        *,
        c_dtype: Any = None,
        devices: Devices = None,
        max_workers: int | None = None,
        max_memory: float | None = None,
    ) -> None:
        super().__init__(wires=wires, shots=shots)
        self._options: tuple[Any, ...] = tuple(Options.checked(devices, max_workers, max_memory))
        self._single = None if c_dtype is None else precision.is_single_type(c_dtype)
        self._key, self._rng = _seeds.key_and_stream(seed)
        self._shards: list[Shard | str] = []
        self._holds = Holds()

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"_shards": [], "format": _FORMAT}
        del state["_holds"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        attributes = dict(state)
        if (found := attributes.pop("format")) != _FORMAT:
            refuse_newer("device", found, _FORMAT)
        self.__dict__.update(attributes, _holds=Holds())

    @property
    def name(self) -> str:
        return QUBIT_NAME

    @property
    def c_dtype(self) -> Any:
        """The type of the state, or None if the parameters of each circuit decide it."""
        return {None: None, True: np.complex64, False: np.complex128}[self._single]

    def report(self) -> list[Shard]:
        """Which device ran which rows in the last execution, circuit by circuit.

        A circuit that went to default.qubit has two shards: one of that name, and one without rows
        whose `failure` gives the reason.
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
        # Only `add_noise` gives a configuration without a circuit, to find the level "device".
        is_noise_added = config is not None and circuit is None
        is_noise_added |= any(map(noise_models.adds_noise, noise_models.transforms_of(self)))
        config = config or ExecutionConfig()
        if qml.capture.enabled():
            raise DeviceError(f"program capture is not supported by {self.name}")
        for option in config.device_options.keys() - {_BEFORE_NOISE}:
            raise DeviceError(f"the device option {option!r} is not supported by {self.name}")
        if is_noise_added:
            config = replace(config, device_options={_BEFORE_NOISE: True})
        if config.gradient_method == "backprop" and all(
            getattr(config, k) is v for k, v in _TRACED.items()
        ):
            return config  # PennyLane asks twice in each call, and a copy is slow to make.
        # Backpropagation is best even without gradients, since tensors then stay on their GPU.
        is_exact = circuit is not None and not circuit.shots
        if config.gradient_method in _OWN_METHODS or (config.gradient_method is None and is_exact):
            return replace(config, gradient_method="backprop", **_TRACED)
        method = shifts.with_own_decompositions(config.gradient_method)
        if config.interface is Interface.NUMPY and circuit is not None and circuit.shots:
            method = shifts.without_expansion(method)
        return _seeds.configured(replace(config, gradient_method=method), self._key, circuit)

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> Any:
        # `execute` takes any tape, so that it can skip all the work that it has done before.
        config, pipeline = execution_config or ExecutionConfig(), qml.CompilePipeline()
        if execution_config is None:  # the caller asks which tapes the device takes
            pipeline.add_transform(prepare.preparation, self.wires)
        if config.gradient_method != "backprop" and config.interface is not Interface.NUMPY:
            pipeline.add_transform(prepare.before_conversion, self.wires)
        if config.device_options.get(_BEFORE_NOISE):
            pipeline.add_transform(noise_models.as_on_default_mixed)
        return pipeline

    def execute(self, circuits: Any, execution_config: ExecutionConfig | None = None) -> Any:
        execute = functools.partial(self._execute, execution_config or ExecutionConfig())
        if self._key is None or not any(tape.shots for tape in circuits):
            return execute(circuits, self._rng)
        return _seeds.execute_with_key(execute, circuits, self._key, self.wires)

    def _execute(self, config: ExecutionConfig, circuits: Any, rng: np.random.Generator) -> Any:
        planner = self._planner(config, rng, defers=True)
        try:
            results = planner.results(circuits)
        except MemoryError:
            if not planner.may_collapse:
                raise
            planner = self._planner(config, rng, defers=False)
            results = planner.results(circuits)
        self._shards = planner.execution.shards
        return precision.for_callback(results, self._single, config)

    def _planner(self, config: ExecutionConfig, rng: np.random.Generator, defers: bool) -> Planner:
        is_traced = config.gradient_method == "backprop"
        execution = Execution(
            Options(*self._options),
            interface=(Interface(config.interface).get_like() if is_traced else None) or "numpy",
            rng=rng,
            single=precision.rule(self._single, config),
            holds=self._holds,
        )
        return Planner(Model.of(self), config, execution, defers)


class QshardMixed(QshardQubit):
    """Gives default.mixed's results. It is `QshardQubit`, except that `state` is a density matrix.

    `readout_prob` is the probability that a bit is misread, after any change of basis.
    """

    def __init__(
        self,
        wires: Any = None,
        shots: Any = None,
        seed: Any = "global",
        readout_prob: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(wires, shots, seed, **options)
        if readout_prob is not None and not isinstance(readout_prob, numbers.Real):
            raise TypeError(f"readout_prob is {readout_prob!r}; it must be a number from 0 to 1")
        if readout_prob is not None and not 0 <= readout_prob <= 1:
            raise ValueError(f"readout_prob is {readout_prob!r}; it must be from 0 to 1")
        self.readout_err = readout_prob  # this is default.mixed's name for it

    @property
    def name(self) -> str:
        return MIXED_NAME

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: QuantumScript | None = None
    ) -> ExecutionConfig:
        if self.readout_err and config and config.gradient_method == qml.gradients.hadamard_grad:
            raise DeviceError(
                "readout errors would also act on a Hadamard test's own measurement, and so "
                'change the gradient; use diff_method="backprop" or "parameter-shift"'
            )
        return super().setup_execution_config(config, circuit)
