"""Times a program's first step on qshard.qubit, when the device has seen none of its circuits."""

import gc
import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
import numpy as np
import pennylane as qml
import torch

from .program import Program
from .race import FLOOR, OURS, seconds_of, step_on


def best_seconds(program: Program, trials: int) -> float:
    """Each trial has a new process, so no cache can hold anything from another trial or program."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "qshard.pennylane", "qshard.torch", "qshard.jax"])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        return min(pool.map(_trial, [program] * trials))


def _trial(program: Program) -> float:
    warnings.simplefilter("ignore")
    _warm_up()
    if program.has_floor:  # this step fills PennyLane's and the frameworks' own caches
        step_on(FLOOR, program.set_up)()
    step = step_on(OURS, program.set_up)
    gc.collect()
    gc.freeze()
    return seconds_of(step)


def _warm_up() -> None:
    """Runs a circuit of gates that no program has, to load the library and each front end."""

    @qml.qnode(qml.device(OURS, wires=2))
    def circuit(angle: Any) -> Any:
        qml.SX(0)
        qml.CRX(angle, [0, 1])
        return qml.expval(qml.Y(1))

    qml.grad(circuit)(qml.numpy.array(0.5))
    circuit(torch.tensor(0.5, requires_grad=True)).backward()
    jax.grad(circuit)(0.5)
    qml.set_shots(circuit, 10)(np.array(0.5))
