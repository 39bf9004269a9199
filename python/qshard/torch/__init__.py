"""Circuits as PyTorch modules and functions."""

try:
    import torch as _torch  # noqa: F401
except ImportError as error:
    raise ImportError('qshard.torch needs PyTorch: pip install "qshard[torch]"') from error

from ._layer import QuantumLayer, function

__all__ = ["QuantumLayer", "function"]

# Checkpoints then name the public place of a class, and its private one is free to move.
QuantumLayer.__module__ = function.__module__ = __name__
