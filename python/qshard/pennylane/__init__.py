"""The PennyLane device, which `qml.device("qshard.qubit")` finds by its entry point."""

try:
    import pennylane as _pennylane  # noqa: F401
except ImportError as error:
    raise ImportError('qshard.qubit needs PennyLane: pip install "qshard[pennylane]"') from error

from ._device import QshardQubit

__all__ = ["QshardQubit"]

# Pickles then name the public place of the class.
QshardQubit.__module__ = __name__
