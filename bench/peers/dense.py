"""`layers` written in JAX by hand as one matrix, which each step makes once for all rows.

The rows then cost one matrix product whatever the depth, so this is the strongest rival that we
know for many rows on few wires.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np

from .by_hand import fused_rotations, ring_order, z_signs
from .steps import Step, UnsuitedError, in_jax
from .workload import Workload

MOST_WIRES = 10  # the matrix has 4^N entries


def jitted(work: Workload, rows: int, on_gpu: bool, precision: str = "highest") -> Step:
    """`precision` is JAX's name for the algorithm of the product with the rows."""
    n = work.n_wires
    if work.family != "layers" or n > MOST_WIRES:
        raise UnsuitedError(f"it is written for layers of up to {MOST_WIRES} wires")
    signs = z_signs(n)
    # RX(x)|0> is RY(x)|0> with a factor of -i on |1>. With those in the matrix, the rows are real.
    start_phases = np.prod(np.where(signs < 0, -1j, 1), axis=1).astype(np.complex64)

    def circuit(x: Any, w: Any) -> Any:
        matrix = jnp.diag(start_phases)
        for layer, (a, b) in enumerate(zip(*fused_rotations(w, n), strict=True)):
            rotations = jnp.ones((1, 1), "complex64")
            for q in range(n):
                gate = jnp.array([[a[q], -b[q].conj()], [b[q], a[q].conj()]])
                rotations = jnp.kron(gate, rotations)
            matrix = (rotations @ matrix)[ring_order(n, layer)]
        starts = jnp.ones((len(x), 1), "float32")
        for half in (x / 2).T[..., None]:
            starts = jnp.hstack([starts * jnp.cos(half), starts * jnp.sin(half)])
        parts = jnp.matmul(starts, jnp.hstack([matrix.real.T, matrix.imag.T]), precision=precision)
        return parts**2 @ np.vstack([signs, signs])

    return in_jax(circuit, work, rows, on_gpu)
