"""Workloads written in JAX by hand as one matrix, which each step makes once for all rows.

The rows then cost one matrix product whatever the depth, so this is the strongest rival that we
know for many rows on few wires.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .by_hand import layers_of, product_states, z_signs
from .steps import Step, UnsuitedError, in_jax
from .workload import Workload

MOST_WIRES = 10  # the matrix has 4^N entries
_X, _Y, _Z = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]], np.complex64)


def _matrix_of_layers(work: Workload, w: Any) -> Any:
    """RX(x)|0> is RY(x)|0> with a factor of -i on |1>. The matrix has those, so starts are real."""
    matrix = jnp.diag(np.prod(np.where(z_signs(work.n_wires) < 0, -1j, 1), 1).astype(np.complex64))
    for a, b, order in layers_of(work, w):
        gates = jnp.moveaxis(jnp.array([[a, -b.conj()], [b, a.conj()]]), -1, 0)
        matrix = (functools.reduce(jnp.kron, gates[::-1]) @ matrix)[order]
    return matrix


def _two_wire_gate(w: Any) -> Any:
    def rotation(pauli: np.ndarray, angle: Any) -> Any:
        return jnp.cos(angle / 2) * np.eye(len(pauli)) - 1j * jnp.sin(angle / 2) * pauli

    def u3(theta: Any, phi: Any, lam: Any) -> Any:
        return rotation(_Z, phi) @ rotation(_Y, theta) @ rotation(_Z, lam)

    gate = jnp.kron(u3(*w[:3]), u3(*w[3:6]))
    for pauli, angle in zip((_X, _Y, _Z), w[6:9], strict=True):
        gate = rotation(np.kron(pauli, pauli), angle) @ gate
    return jnp.kron(u3(*w[9:12]), u3(*w[12:])) @ gate


def _matrix_of_ladder(work: Workload, w: Any) -> Any:
    """Wire 0 is the highest bit of an index here, as it is among the inputs."""
    n = work.n_wires

    @jax.checkpoint
    def layer(matrix: Any, gates: Any) -> tuple[Any, None]:
        for q, gate in enumerate(gates):
            view = matrix.reshape(1 << q, 1, 4, -1)
            matrix = (gate[:, :, None] * view).sum(2).reshape(matrix.shape)
        return matrix, None

    gates = jax.vmap(_two_wire_gate)(w.reshape(-1, 15)).reshape(-1, n - 1, 4, 4)
    return jax.lax.scan(layer, jnp.eye(1 << n, dtype="complex64"), gates)[0]


def jitted(work: Workload, rows: int, on_gpu: bool, precision: str = "highest") -> Step:
    """`precision` is JAX's name for the algorithm of the product with the rows."""
    if work.family not in ("layers", "ladder") or work.n_wires > MOST_WIRES:
        raise UnsuitedError(f"it is written for layers and ladder, on up to {MOST_WIRES} wires")
    signs = z_signs(work.n_wires)[:, :: -1 if work.embeds else 1]

    def circuit(x: Any, w: Any) -> Any:
        if work.embeds:
            matrix, starts = _matrix_of_ladder(work, w), x / jnp.linalg.norm(x, axis=1)[:, None]
        else:
            matrix, starts = _matrix_of_layers(work, w), product_states(x)
        parts = jnp.matmul(starts, jnp.hstack([matrix.real.T, matrix.imag.T]), precision=precision)
        return parts**2 @ np.vstack([signs, signs])

    return in_jax(circuit, work, rows, on_gpu)
