"""Defines a program of this benchmark, and keeps the list of all of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pennylane as qml
import torch

# A step gives numbers, in any nesting of lists, tuples and arrays.
Step = Callable[[], Any]
# This makes the device under test, for a number of wires.
MakeDevice = Callable[[int], qml.devices.Device]
SetUp = Callable[[MakeDevice, np.random.Generator], Step]


@dataclass(frozen=True)
class Program:
    set_up: SetUp
    peers: tuple[str, ...]  # results are compared with those of the first
    tolerance: float  # the largest difference from that peer that counts as agreement
    has_floor: bool = True


PROGRAMS: dict[str, Program] = {}


def program(
    peers: tuple[str, ...] = ("default.qubit", "lightning.qubit"),
    tolerance: float = 1e-9,
    has_floor: bool = True,
) -> Callable[[SetUp], SetUp]:
    """Lists a function that sets a program up and returns its step.

    With shots, the tolerance is about five standard deviations of the difference between two runs.
    """

    def add(set_up: SetUp) -> SetUp:
        PROGRAMS[set_up.__name__] = Program(set_up, peers, tolerance, has_floor)
        return set_up

    return add


def torch_step(loss: Callable[[], torch.Tensor], parameters: Iterable[torch.Tensor]) -> Step:
    """Returns a step that gives a loss and its gradients."""
    trained = list(parameters)

    def step() -> Any:
        value = loss()
        return value, torch.autograd.grad(value, trained, materialize_grads=True)

    return step
