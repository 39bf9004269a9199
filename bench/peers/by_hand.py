"""`layers` written in JAX by hand: one fused matrix for each wire, and a ring as one gather."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from .steps import Step, UnsuitedError, in_jax
from .workload import Workload


def jitted(work: Workload, rows: int, on_card: bool) -> Step:
    if work.family != "layers" or not work.weight_grad:
        raise UnsuitedError("it is written for the gradient of layers")
    n = work.n_wires
    index = np.arange(1 << n)  # wire q is bit q
    signs = (1 - 2 * (index[:, None] >> np.arange(n) & 1)).astype(np.float32)

    def circuit(x: Any, w: Any) -> Any:
        state = jnp.ones((len(x), 1), "complex64")
        for q in range(n):
            half = x[:, q, None] / 2
            state = jnp.concatenate([state * jnp.cos(half), state * -1j * jnp.sin(half)], 1)
        phi, theta, omega = jnp.moveaxis(w.reshape(-1, n, 3), -1, 0)
        a = jnp.exp(-0.5j * (phi + omega)) * jnp.cos(theta / 2)
        b = jnp.exp(-0.5j * (phi - omega)) * jnp.sin(theta / 2)
        for layer in range(len(a)):
            for q in range(n):
                view, u, v = state.reshape(len(x), -1, 2, 1 << q), a[layer, q], b[layer, q]
                low, high = view[:, :, 0], view[:, :, 1]
                pair = u * low - v.conj() * high, v * low + u.conj() * high
                state = jnp.stack(pair, 2).reshape(len(x), -1)
            order = index
            for q in range(n):
                order = order[index ^ (index >> q & 1) << (q + layer % (n - 1) + 1) % n]
            state = state.at[:, order].get(unique_indices=True, mode="promise_in_bounds")
        return (state.real**2 + state.imag**2) @ signs

    return in_jax(circuit, work, rows, on_card)
