"""Times PennyLane programs on qshard.qubit and on a peer, with only the device's name changed.

A step is the outputs and the weights' gradient, from float32 data that is on the device. Both must
agree. The exit status is 1 if a target is missed.
"""

import argparse
import contextlib
import functools
import runpy
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pennylane as qml
import torch

import qshard.pennylane

from .timing import medians

SECONDS = 2  # for each comparison, unless three rounds take longer
MOONS = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "pennylane_moons.py"))
ROWS = {"cpu": {4: 4096, 8: 1024, 12: 256, 16: 32, 20: 2}, "cuda": {8: 65536, 12: 4096}}
LIGHTNING_ROWS = 8  # Lightning runs rows one by one, so more rows would not change its rate

# default.qubit asks for complex128, and JAX says that it gets complex64, which is what we want.
warnings.filterwarnings("ignore", "Explicitly requested dtype")

Step = Callable[[], Any]
# A race is a title, the peer's name, the least speed-up that meets the target, a function that
# makes a step for a device's name, and our number of rows divided by the peer's.
Race = tuple[str, str, float, Callable[[str], Step], float]


def each_z(n_wires: int) -> list[Any]:
    return [qml.expval(qml.Z(wire)) for wire in range(n_wires)]


def layers(x: Any, w: Any) -> Any:
    qml.AngleEmbedding(x, range(x.shape[-1]))
    qml.StronglyEntanglingLayers(w, range(x.shape[-1]))
    return each_z(x.shape[-1])


def reupload(x: Any, w: Any) -> Any:
    n_wires = w.shape[1]
    for layer in w:
        for wire in range(n_wires):
            qml.Rot(*x[:, 3 * wire : 3 * wire + 3].T, wire)
            qml.Rot(*layer[wire], wire)
        for wire in range(n_wires):
            qml.CZ([wire, (wire + 1) % n_wires])
    return each_z(n_wires)


def ising(_: Any, w: Any) -> Any:
    wires = range(w.shape[2])
    for wire in wires:
        qml.H(wire)
    for couplings, fields in w:
        for wire in wires[:-1]:
            qml.IsingZZ(couplings[wire], [wire, wire + 1])
        for wire in wires:
            qml.RX(fields[wire], wire)
    terms = [qml.Z(wire) @ qml.Z(wire + 1) for wire in wires[:-1]] + list(map(qml.X, wires))
    return [qml.expval(qml.Hamiltonian([-1.0] * len(terms), terms))]


def iqp(x: Any, _: Any) -> Any:
    qml.IQPEmbedding(x, range(x.shape[-1]), n_repeats=5)
    return [qml.state()]


def data(*shape: int) -> Any:
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


def under_torch(program: Any, x: Any, w: Any, place: str, name: str) -> Step:
    x, w = (torch.tensor(array, device=place) for array in (x, w))
    w.requires_grad_(program is not iqp)
    # Lightning cannot differentiate a batch of inputs.
    x.requires_grad_(program is reupload and name != "lightning.qubit")
    qnode = qml.QNode(program, qml.device(name, wires=wires_of(x, w)))

    def step() -> Any:
        # default.qubit starts its state on the default device, and cannot move a batch from there.
        with torch.device(place) if place == "cuda" else contextlib.nullcontext():
            y = torch.stack(qnode(x, w), -1)
        wanted = [tensor for tensor in (w, x) if tensor.requires_grad]
        dw = torch.autograd.grad(y.sum(), wanted)[0] / len(x) if wanted else w
        return y[:1].numpy(force=True), dw.numpy(force=True)

    return step


def wires_of(x: Any, w: Any) -> int:
    return w.shape[1] if w.shape[-1] == 3 else x.shape[-1]


def under_jit(x: Any, w: Any, name: str) -> Step:
    import jax

    qnode = qml.QNode(layers, qml.device(name, wires=x.shape[-1]))

    def loss(w: Any, x: Any) -> Any:
        y = jax.numpy.stack(jax.vmap(qnode, (0, None))(x, w), -1)
        return y.sum() / len(x), y[:1]

    step = jax.jit(jax.grad(loss, has_aux=True))
    arguments = jax.device_put((w, x), jax.devices("cpu")[0])
    return lambda: jax.block_until_ready(step(*arguments))


def layers_data(n_wires: int, rows: int) -> tuple[Any, Any]:
    return data(rows, n_wires), data(6, n_wires, 3)


def moons_with_layer(name: str) -> Step:
    """The moons run, with a `TorchLayer`: ours, or PennyLane's for the peer. Compiling counts."""
    kind = qshard.pennylane.TorchLayer if name == "qshard.qubit" else qml.qnn.TorchLayer

    def run() -> Any:
        given = MOONS["Classifier"](name)
        qnode = qml.QNode(lambda inputs, w: list(MOONS["circuit"](inputs, w)), given.simulator)
        layer, head = kind(qnode, {"w": (2, 4)}, {"w": given.weights}), torch.nn.Linear(2, 1)
        head.load_state_dict({"weight": given.head[None, :2], "bias": given.head[2:]})
        return [MOONS["fit"](torch.nn.Sequential(layer, head, torch.nn.Flatten(0)))]

    return run


def against_torch(place: str) -> Iterator[Race]:
    if place == "cpu":
        yield "moons run", "default.qubit", 4, lambda name: lambda: [MOONS["train"](name)], 1
        yield "with layer", "default.qubit", 20, moons_with_layer, 1
    for n in 8, 12:
        step = functools.partial(under_torch, layers, *layers_data(n, ROWS[place][n]), place)
        yield f"layers-{n}", "default.qubit", 25 if place == "cpu" else 40, step, 1


def against_jit() -> Iterator[Race]:
    for n in 8, 12:
        step = functools.partial(under_jit, *layers_data(n, ROWS["cpu"][n]))
        yield f"layers-{n}", "default.qubit", 12, step, 1


def against_lightning() -> Iterator[Race]:
    workloads = {
        "moons": (MOONS["circuit"], data(200, 2), data(2, 4)),
        **{f"layers-{n}": (layers, *layers_data(n, rows)) for n, rows in ROWS["cpu"].items()},
        "reupload-8": (reupload, data(1024, 24), data(5, 8, 3)),
        "iqp-12": (iqp, data(1000, 12), data(1)),
        "ising-20": (ising, data(1, 20), data(10, 2, 20)),
    }
    for title, (program, x, w) in workloads.items():
        few = x[: 1 if title == "layers-20" else LIGHTNING_ROWS]
        many = np.resize(few, x.shape)  # the same rows over again, so that the means agree

        def step(name: str, program: Any = program, rows: Any = (many, few), w: Any = w) -> Step:
            return under_torch(program, rows[name == "lightning.qubit"], w, "cpu", name)

        yield title, "lightning.qubit", 1, step, len(many) / len(few)


def main() -> None:
    groups = {
        "torch": functools.partial(against_torch, "cpu"),
        "cuda": functools.partial(against_torch, "cuda"),
        "jit": against_jit,
        "lightning": against_lightning,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "groups", nargs="*", help=f"of {', '.join(groups)}; by default, all that can run"
    )
    chosen = parser.parse_args().groups or [
        g for g in groups if g != "cuda" or torch.cuda.is_available()
    ]
    met = []
    for group in chosen:
        for title, peer, least, make, factor in groups[group]():
            steps = make("qshard.qubit"), make(peer)
            for ours, theirs in zip(steps[0](), steps[1](), strict=True):
                np.testing.assert_allclose(ours, theirs, atol=2e-4)
            ours, theirs = medians(steps, SECONDS)
            lead = factor * theirs / ours
            met.append(lead >= least)
            figures = f"{1e3 * ours:9.2f} ms{lead:9.1f} times {peer} (target {least})"
            print(f"{group:10}{title:11}{figures}", flush=True)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
