"""`layers` written in JAX by hand: one fused matrix for each wire, and a ring as one gather."""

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


def ring_order(n: int, layer: int) -> np.ndarray:
    """A layer's ring of CNOTs gives index i the amplitude of index ring_order[i]."""
    order = index = np.arange(1 << n)
    for q in range(n):
        order = order[index ^ (index >> q & 1) << (q + layer % (n - 1) + 1) % n]
    return order


def jitted(work: Workload, rows: int, on_gpu: bool) -> Step:
    if work.family != "layers" or not work.weight_grad:
        raise UnsuitedError("it is written for the gradient of layers")
    n = work.n_wires

    def circuit(x: Any, w: Any) -> Any:
        state = jnp.ones((len(x), 1), "complex64")
        for q in range(n):
            half = x[:, q, None] / 2
            state = jnp.concatenate([state * jnp.cos(half), state * -1j * jnp.sin(half)], 1)
        a, b = fused_rotations(w, n)
        for layer in range(len(a)):
            for q in range(n):
                view, u, v = state.reshape(len(x), -1, 2, 1 << q), a[layer, q], b[layer, q]
                low, high = view[:, :, 0], view[:, :, 1]
                pair = u * low - v.conj() * high, v * low + u.conj() * high
                state = jnp.stack(pair, 2).reshape(len(x), -1)
            order = ring_order(n, layer)
            state = state.at[:, order].get(unique_indices=True, mode="promise_in_bounds")
        return (state.real**2 + state.imag**2) @ z_signs(n)

    return in_jax(circuit, work, rows, on_gpu)
