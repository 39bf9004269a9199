"""qshard, called from Python like its peers: through NumPy on the CPU, and JAX on a GPU."""

import functools
from collections.abc import Sequence
from typing import Any

import qshard as qs

from .steps import Step, gram, in_jax
from .workload import Workload, find


def circuit_of(work: Workload) -> qs.Circuit:
    c = qs.Circuit(work.n_wires)
    x, w = c.inputs(work.n_inputs), c.weights(work.n_weights)
    if work.embeds:
        c.amplitudes(x)
    for gate in work.gates:
        getattr(c, gate.name)(*gate.angles(x, w), *gate.wires)
    if work.output == "gram":
        c.state()
        return c
    for terms in work.observables():
        c.expval({" ".join(f"{p}{q}" for q, p in word.items()): k for k, word in terms})
    return c


@functools.cache
def _open(devices: str) -> qs.Simulator:
    """Keeps a device open, so that a first step is the cost of its circuit alone."""
    other = find("layers-3")
    sim = qs.Simulator(circuit_of(other), devices)
    sim.vjp(*other.data(1))
    return sim


def from_host(work: Workload, rows: int, devices: str) -> Step:
    _open(devices)
    sim, (x, w, cotangent) = qs.Simulator(circuit_of(work), devices), work.data(rows)

    def step() -> Sequence[Any]:
        if not work.weight_grad:
            return [gram(sim.run(x, w)) if work.output == "gram" else sim.run(x, w)]
        y, dx, dw = sim.vjp(x, w, cotangent, input_grad=work.input_grad)
        return (y, dw, dx) if work.input_grad else (y, dw)

    return step


def native(work: Workload, rows: int, on_gpu: bool) -> Step:
    if on_gpu:
        _open("cuda:0")
        return in_jax(qs.jax.function(circuit_of(work), "cuda:0"), work, rows, on_gpu)
    return from_host(work, rows, "cpu")


def opencl(work: Workload, rows: int, on_gpu: bool) -> Step:
    """No framework has arrays in OpenCL's memory, so this includes the copies."""
    return from_host(work, rows, "opencl:0")
