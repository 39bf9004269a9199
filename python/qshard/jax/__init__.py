"""Circuits as JAX functions, for jit, grad, vmap and shard_map, on the CPU and on CUDA."""

try:
    import jax as _jax  # noqa: F401
except ImportError as error:
    raise ImportError('qshard.jax needs JAX: pip install "qshard[jax]"') from error

from ._function import function

__all__ = ["function"]

# Pickles then name the public place of the class.
function.__module__ = __name__
