"""noisy-N written in JAX by hand, with a density matrix held as its 4^N real Pauli coefficients.

All the gates and channels on one wire of a layer are then one real 4 x 4 matrix, and a ring of
CNOTs with their noise is one gather with factors. Wire 0 is the highest digit of an index, and the
digits stand for I, X, Y and Z.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .by_hand import fused_rotations
from .steps import Step, UnsuitedError, in_jax
from .workload import NOISE, Workload

_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def _wire_matrices(w: Any, n: int) -> Any:
    """Each Rot followed by amplitude damping, as [layers, n, 4, 4]."""
    a, b = fused_rotations(w, n)
    u = jnp.array([[a, -b.conj()], [b, a.conj()]])
    rotations = jnp.einsum("pij,jk...,qkl,il...->...pq", _PAULIS, u, _PAULIS, u.conj()).real / 2
    damping = np.diag([1, (1 - NOISE) ** 0.5, (1 - NOISE) ** 0.5, 1 - NOISE])
    damping[3, 0] = NOISE
    return damping.astype(np.float32) @ rotations


def _rings(work: Workload) -> tuple[np.ndarray, np.ndarray]:
    """A layer's CNOTs give index i factors[layer, i] times the entry at sources[layer, i]."""
    n, cnot = work.n_wires, np.eye(4)[[0, 1, 3, 2]]
    pairs = np.array([np.kron(p, q) for p in _PAULIS for q in _PAULIS])
    transfer = np.einsum("pij,qji->pq", pairs, cnot @ pairs @ cnot).real / 4
    shrinking = np.array([1, *[1 - 4 * NOISE / 3] * 3])
    source, factor = abs(transfer).argmax(1), transfer.sum(1) * np.kron(shrinking, shrinking)
    sources, factors = [], []
    for ring in np.reshape(work.cnots, (-1, n, 2)):
        order, scale = np.arange(4**n).reshape([4] * n), np.ones([4] * n)
        for wires in ring:
            for table, multiplier in (order, 1), (scale, factor[:, None]):
                view = np.moveaxis(table, wires, (0, 1))
                view[...] = (multiplier * view.reshape(16, -1)[source]).reshape(view.shape)
        sources.append(order.ravel())
        factors.append(scale.ravel())
    return np.array(sources, np.int32), np.array(factors, np.float32)


def _on_each_wire(states: Any, matrices: Any, fused_wires: int) -> Any:
    """Applies a matrix to each wire, by plain arithmetic or as products for several wires."""
    rows = len(states)
    for first in range(0, len(matrices), fused_wires):
        matrix = functools.reduce(jnp.kron, matrices[first : first + fused_wires])
        if fused_wires == 1:
            view = states.reshape(rows, 4**first, 1, 4, -1)
            states = sum(matrix[:, k, None] * view[:, :, :, k] for k in range(4))
        else:  # Each product moves its wires from the highest digits to the lowest.
            states = jnp.einsum("pq,rqi->rip", matrix, states.reshape(rows, len(matrix), -1))
    return states.reshape(rows, -1)


def _gathered(states: Any, sources: Any, inverse: Any) -> Any:
    """Permutes the columns. The gradient is a gather too, where JAX's own would be a scatter."""

    def take(array: Any, order: Any) -> Any:
        return array.at[:, order].get(unique_indices=True, mode="promise_in_bounds")

    permuted = jax.custom_vjp(lambda array: take(array, sources))
    permuted.defvjp(lambda array: (take(array, sources), None), lambda _, g: (take(g, inverse),))
    return permuted(states)


def _product_states(x: Any) -> Any:
    """The coefficients of RX(x)|0> on each wire, for each row."""
    states = jnp.ones((len(x), 1), "float32")
    for angle in x.T:
        wire = jnp.stack([jnp.ones_like(angle), 0 * angle, -jnp.sin(angle), jnp.cos(angle)], -1)
        states = (states[:, :, None] * wire[:, None]).reshape(len(x), -1)
    return states


def _z_indices(work: Workload) -> np.ndarray:
    if not work.is_noisy:
        raise UnsuitedError("it is written for noisy")
    return 3 * 4 ** np.arange(work.n_wires)[::-1]


def by_rows(work: Workload, rows: int, on_gpu: bool, fused_wires: int = 2) -> Step:
    outputs = _z_indices(work)
    sources, factors = _rings(work)

    def circuit(x: Any, w: Any) -> Any:
        states = _product_states(x)
        for layer, matrices in enumerate(_wire_matrices(w, work.n_wires)):
            states = _on_each_wire(states, matrices, fused_wires)
            states = factors[layer] * _gathered(states, sources[layer], sources[layer].argsort())
        return states[:, outputs]

    return in_jax(circuit, work, rows, on_gpu)


def by_linearity(work: Workload, rows: int, on_gpu: bool) -> Step:
    """Takes each observable back through the layers once. A row is a contraction with those."""
    outputs, n = _z_indices(work), work.n_wires
    sources, factors = _rings(work)

    def circuit(x: Any, w: Any) -> Any:
        observables = jnp.zeros((n, 4**n), "float32").at[np.arange(n), outputs].set(1)
        for layer, matrices in reversed(list(enumerate(_wire_matrices(w, n)))):
            order = sources[layer]
            observables = _gathered(factors[layer] * observables, order.argsort(), order)
            observables = _on_each_wire(observables, matrices.mT, 2)
        high, low = _product_states(x[:, : n // 2]), _product_states(x[:, n // 2 :])
        halves = jnp.einsum("rh,ohl->rol", high, observables.reshape(n, high.shape[1], -1))
        return (halves * low[:, None]).sum(-1)

    return in_jax(circuit, work, rows, on_gpu)
