"""The expectation of a matrix that only NumPy can apply quickly, as a function of JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .values import is_constant


def expectation(state: Any, image_of: Callable[[Any], Any], in_framework: Any) -> Any:
    """JAX applies the rule of `mean` for a first derivative, and that of `image` for the next."""

    def on_host(state: Any) -> Any:
        return image_of(np.asarray(state))

    @jax.custom_jvp
    def image(state: Any) -> Any:
        if is_constant(state):
            return jnp.asarray(on_host(state))
        return jax.pure_callback(on_host, state, state, vmap_method="expand_dims")

    @image.defjvp
    def _(primals: Any, tangents: Any) -> Any:
        gradient = jax.grad(lambda state: in_framework(state).sum())
        return image(*primals), jnp.conj(jax.jvp(gradient, primals, tangents)[1]) / 2

    @jax.custom_jvp
    def mean(state: Any) -> Any:
        return _overlap(image(state), state, 1)

    @mean.defjvp
    def _(primals: Any, tangents: Any) -> Any:
        applied = image(*primals)
        return _overlap(applied, *primals, 1), _overlap(applied, *tangents, 2)

    return mean(state)


@jax.jit
def _overlap(image: Any, state: Any, factor: int) -> Any:
    """Outside `jax.jit`, JAX is slow to differentiate each operation, and this makes them one."""
    return factor * jnp.real((jnp.conj(image) * state).sum(-1))
