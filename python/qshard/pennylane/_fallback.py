"""Hands a tape to default.qubit, and says so."""

import time
import warnings
from dataclasses import replace
from typing import Any

from pennylane.devices import DefaultQubit, ExecutionConfig
from pennylane.tape import QuantumScript

from .._devices import Shard
from ._decompose import NAME
from ._jobs import Execution


def run(tape: QuantumScript, cause: str, config: ExecutionConfig, execution: Execution) -> Any:
    """Raises DeviceError if default.qubit cannot run the tape either."""
    start = time.perf_counter()
    device = DefaultQubit(seed=execution.rng)
    config = device.setup_execution_config(replace(config, device_options={}), tape)
    tapes, finish = device.preprocess_transforms(config)([tape])
    reason = f"{NAME} cannot run {cause}"
    warnings.warn(f"{reason}, so default.qubit runs this circuit, more slowly", stacklevel=2)
    (result,) = finish(device.execute(tapes, config))
    execution.shards += [
        Shard(device.name, 0, tape.batch_size or 1, time.perf_counter() - start, ""),
        Shard(NAME, 0, 0, 0.0, reason),
    ]
    return result
