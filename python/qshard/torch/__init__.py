"""Circuits as PyTorch modules and functions."""

try:
    import torch as _torch
except ImportError as error:
    raise ImportError('qshard.torch needs PyTorch: pip install "qshard[torch]"') from error

if _torch.__version__ < "2.10":  # this string compares as a version number
    raise ImportError(f"qshard.torch needs PyTorch 2.10 or later, and this is {_torch.__version__}")

from ._layer import QuantumLayer, function

__all__ = ["QuantumLayer", "function"]

# A checkpoint names a class by its module. Naming the public one lets the private module move.
QuantumLayer.__module__ = function.__module__ = __name__
