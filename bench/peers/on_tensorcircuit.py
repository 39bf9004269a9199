"""TensorCircuit-NG on JAX, with jit and vmap."""

from typing import Any

import jax
import tensorcircuit as tc
from tensornetwork.backends import backend_factory

from .steps import Step, in_jax
from .workload import Workload


def _add_channel(c: Any, name: str, strength: float, wire: int) -> None:
    if name == "depolarizing":
        c.depolarizing(wire, px=strength / 3, py=strength / 3, pz=strength / 3)
    else:
        c.amplitudedamping(wire, gamma=strength, p=1.0)


def jitted(work: Workload, rows: int, on_gpu: bool) -> Step:
    # TensorCircuit asks for JAX's default precision, which on a GPU rounds factors to ten bits.
    for backend in tc.set_backend("jax"), backend_factory.get_backend("jax"):
        backend.jax_precision = jax.lax.Precision.HIGHEST

    def one_row(x: Any, w: Any) -> Any:
        start = (x / jax.numpy.linalg.norm(x)).astype("complex64") if work.embeds else None
        c = (tc.DMCircuit2 if work.is_noisy else tc.Circuit)(work.n_wires, inputs=start)
        for gate in work.gates:
            if gate.strength is not None:
                _add_channel(c, gate.name, gate.strength, *gate.wires)
                continue
            getattr(c, gate.name)(
                *gate.wires, **dict(zip(["theta"], gate.angles(x, w), strict=False))
            )
        if work.output == "gram":
            return c.state()

        def mean(word: dict[int, str]) -> Any:
            wires = {p.lower(): [q for q in word if word[q] == p] for p in "XZ"}
            return c.expectation_ps(**wires).real

        return jax.numpy.stack(
            [sum(k * mean(word) for k, word in terms) for terms in work.observables()]
        )

    return in_jax(jax.vmap(one_row, (0, None)), work, rows, on_gpu)
