"""Runs a tape on default.qubit, and reports that with a warning and in the shards."""

import time
import warnings
from dataclasses import replace
from typing import Any

import pennylane as qml
from pennylane.devices import DefaultQubit, ExecutionConfig
from pennylane.exceptions import DeviceError
from pennylane.measurements import StateMP
from pennylane.ops import MidMeasure
from pennylane.tape import QuantumScript

from ..._devices import Shard
from .._arrays import frameworks
from .._arrays.values import has_gradients
from .._measuring.observables import Ket
from .._measuring.state import Readers, coefficients_of, wires_of
from .._operators import pitfalls
from .._operators.decompose import NAME, for_default_qubit
from .._running.jobs import Execution, unwrapped
from .._tapes import mid_circuit, precision
from . import postselection


def run(
    tape: QuantumScript, name: str, cause: str, config: ExecutionConfig, execution: Execution
) -> Any:
    """Gives the result of a prepared tape that the device of this name cannot run.

    Raises DeviceError if default.qubit cannot run it either.
    """
    start = time.perf_counter()
    tape = for_default_qubit(tape)
    reads_state = _needs_own_reading(tape)
    handed = (
        tape.copy(measurements=[StateMP(wires_of(tape.measurements, tape.wires))])
        if reads_state
        else tape
    )
    device = DefaultQubit(seed=execution.rng)
    config = device.setup_execution_config(replace(config, device_options={}), handed)
    pipeline = device.preprocess_transforms(config)
    if config.mcm_config.mcm_method == "deferred":
        pipeline = qml.CompilePipeline(mid_circuit.defer) + pipeline
    tapes, finish = pipeline([handed])
    single = execution.is_single(precision.asks_for_single(tape))
    tapes = [postselection.guarded(one, single) for one in tapes]
    reason = f"{name} cannot run {cause}"
    warnings.warn(f"{reason}, so default.qubit runs this circuit, more slowly", stacklevel=2)
    (result,) = finish(device.execute(tapes, config))
    postselection.refuse_if_no_shot_is_left(tape, result)
    if reads_state:
        result = _read(tape, result, execution)
    execution.shards += [
        Shard(device.name, 0, tape.batch_size or 1, time.perf_counter() - start, ""),
        Shard(name, 0, 0, 0.0, reason),
    ]
    return result


def _needs_own_reading(tape: QuantumScript) -> bool:
    """Whether default.qubit would get a measurement wrong, and so must give the state instead."""
    misread = [mp.obs for mp in tape.measurements if pitfalls.is_misread(mp)]
    if tape.shots or not misread:
        return False
    if all(map(pitfalls.is_sparse, misread)) and not has_gradients(tape):
        return False
    # After postselection, default.qubit has no state to give.
    if any(isinstance(op, MidMeasure) for op in tape.operations):
        raise DeviceError(
            f"after postselection, {NAME} cannot backpropagate through an observable that is "
            "sparse or has trainable eigenvectors, nor measure a sum of products on one wire"
        )
    return True


def _read(tape: QuantumScript, state: Any, execution: Execution) -> Any:
    values = [state, *coefficients_of(tape.measurements)]
    framework = frameworks.choose(values, execution.interface, single=False)
    wires = wires_of(tape.measurements, tape.wires)
    ket = Ket(framework.take(state, is_complex=True), wires, framework)
    return unwrapped(Readers(tape.measurements).read(tape.measurements, ket))
