"""The PennyLane device, which `qml.device("qshard.qubit")` finds by its entry point.

_device.py implements PennyLane's interface. _prepare.py decomposes a tape into operations that the
library takes. _exact.py or _shots.py turns the tape into jobs, and _jobs.py runs the jobs of one
structure as one batch. _fallback.py gives default.qubit the tapes that the library cannot run.
"""

try:
    import pennylane as _pennylane  # noqa: F401
except ImportError as error:
    raise ImportError('qshard.qubit needs PennyLane: pip install "qshard[pennylane]"') from error

from ._device import QshardQubit

__all__ = ["QshardQubit"]

# A pickle names the class by its module, which must be this public one.
QshardQubit.__module__ = __name__
