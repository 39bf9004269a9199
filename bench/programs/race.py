"""Times one program on qshard.qubit, on the floor and on its peers, and compares their results."""

import gc
import math
import time
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pennylane as qml
import torch

from .floor import Floor
from .program import Program, SetUp, Step

OURS, FLOOR = "qshard.qubit", "floor"
ROUNDS = 7
SECONDS = 1.5  # a device sits out the remaining rounds once its steps have taken this long


@dataclass
class Outcome:
    seconds: dict[str, float] = field(default_factory=dict)  # the best step of each device
    difference: float = math.nan  # the largest between our first result and the first peer's
    fell_back: bool = False
    refusal: str = ""  # the error with which qshard.qubit refused the program


def step_on(name: str, set_up: SetUp) -> Step:
    """Sets a program up on the device of that name. Every device gets the same data."""

    def device(n_wires: int) -> qml.devices.Device:
        return Floor(n_wires) if name == FLOOR else qml.device(name, wires=n_wires, seed=0)

    torch.manual_seed(0)
    return set_up(device, np.random.default_rng(0))


def seconds_of(step: Step) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def race(program: Program, rounds: int = ROUNDS) -> Outcome:
    outcome = Outcome()
    names = (OURS, FLOOR, *program.peers) if program.has_floor else (OURS, *program.peers)
    steps = {name: step_on(name, program.set_up) for name in names}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        others = {name: step() for name, step in steps.items() if name != OURS}
        try:
            ours = _numbers(steps[OURS]())
            outcome.difference = abs(ours - _numbers(others[program.peers[0]])).max()
        except (qml.exceptions.DeviceError, NotImplementedError) as error:
            outcome.refusal = str(error)
            del steps[OURS]
        outcome.seconds = _best_times(steps, rounds)
    outcome.fell_back = any("so default.qubit runs" in str(entry.message) for entry in caught)
    return outcome


def _best_times(steps: dict[str, Step], rounds: int) -> dict[str, float]:
    # Freezing keeps the objects of earlier programs out of the collections during this one.
    gc.collect()
    gc.freeze()
    times: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(rounds):
        for name, step in steps.items():
            if sum(times[name]) < SECONDS:
                times[name].append(seconds_of(step))
    gc.unfreeze()
    return {name: min(samples) for name, samples in times.items()}


def _numbers(result: Any) -> Any:
    if isinstance(result, (list, tuple)):
        return np.concatenate([_numbers(part) for part in result])
    return np.ravel(result.detach() if torch.is_tensor(result) else result)
