"""Circuits as JAX functions, for jit, grad, vmap and shard_map, on the CPU and on CUDA."""

try:
    import jax as _jax
except ImportError as error:
    raise ImportError('qshard.jax needs JAX: pip install "qshard[jax]"') from error

# Another package may have pinned an older JAX, as PennyLane's program capture does.
if _jax.__version_info__ < (0, 10, 2):
    raise ImportError(f"qshard.jax needs JAX 0.10.2 or later, and this is {_jax.__version__}")

from ._function import function

__all__ = ["function"]

# A pickle names a class by its module. Naming the public one lets the private module move.
function.__module__ = __name__
