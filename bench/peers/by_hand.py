"""Workloads written in JAX by hand: one fused matrix for each wire, and CNOTs as one gather."""

from collections.abc import Iterable
from typing import Any

import jax.numpy as jnp
import numpy as np

from .steps import Step, UnsuitedError, in_jax
from .workload import Workload


def z_signs(n: int) -> np.ndarray:
    """The value of Z on each wire at each index, where wire q is bit q: [2^n, n]."""
    return (1 - 2 * (np.arange(1 << n)[:, None] >> np.arange(n) & 1)).astype(np.float32)


def fused_rotations(w: Any, n: int) -> tuple[Any, Any]:
    """The first column (a, b) of each Rot's matrix [[a, -b*], [b, a*]], as [layers, n] each."""
    phi, theta, omega = jnp.moveaxis(w.reshape(-1, n, 3), -1, 0)
    a = jnp.exp(-0.5j * (phi + omega)) * jnp.cos(theta / 2)
    return a, jnp.exp(-0.5j * (phi - omega)) * jnp.sin(theta / 2)


def gather_order(n: int, cnots: Iterable[tuple[int, int]]) -> np.ndarray:
    """CNOTs, as (control, target), give index i the amplitude of index gather_order[i]."""
    order = index = np.arange(1 << n)
    for control, target in cnots:
        order = order[index ^ (index >> control & 1) << target]
    return order


def layers_of(work: Workload, w: Any) -> list[tuple[Any, Any, np.ndarray]]:
    """Returns each layer's rotations, as for `fused_rotations`, and its `gather_order`."""
    n = work.n_wires
    if work.family == "real":
        order = gather_order(n, work.cnots[: n - 1])
        return [(jnp.cos(half), jnp.sin(half), order) for half in w.reshape(-1, n) / 2]
    return [
        (a, b, gather_order(n, work.cnots[layer * n : (layer + 1) * n]))
        for layer, (a, b) in enumerate(zip(*fused_rotations(w, n), strict=True))
    ]


def product_states(x: Any, factor: complex = 1) -> Any:
    """Applies RY of each row's inputs to |0...0>, or RX if the `factor` on each |1> is -i."""
    state = jnp.ones((len(x), 1), "float32")
    for half in (x / 2).T[..., None]:
        state = jnp.hstack([state * jnp.cos(half), state * (factor * jnp.sin(half))])
    return state


def jitted(work: Workload, rows: int, on_gpu: bool) -> Step:
    """The states of `real` are held as real numbers."""
    if work.family not in ("layers", "real") or not work.weight_grad:
        raise UnsuitedError("it is written for the gradients of layers and real")

    def circuit(x: Any, w: Any) -> Any:
        state = product_states(x, 1 if work.family == "real" else -1j)
        for a, b, order in layers_of(work, w):
            for q, (u, v) in enumerate(zip(a, b, strict=True)):
                view = state.reshape(len(x), -1, 2, 1 << q)
                low, high = view[:, :, 0], view[:, :, 1]
                pair = u * low - v.conj() * high, v * low + u.conj() * high
                state = jnp.stack(pair, 2).reshape(len(x), -1)
            state = state.at[:, order].get(unique_indices=True, mode="promise_in_bounds")
        return (state.real**2 + state.imag**2) @ z_signs(work.n_wires)

    return in_jax(circuit, work, rows, on_gpu)
