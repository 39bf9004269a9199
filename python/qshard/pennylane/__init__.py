"""The PennyLane devices, which `qml.device` finds by their entry points, and `compile`.

_device.py implements PennyLane's interface, _seeds.py supplies its random numbers, and _planner.py
decides how each tape runs. The packages call only those that are listed below them:

    _compile      `compile` and `TorchLayer`, which also call the three modules above
    _mending      guards default.qubit, gradient transforms and noise models
    _measuring    makes results from a circuit's outputs, exactly or with shots
    _running      runs the tapes of one structure as one batch
    _tapes        translates a tape into a cached structure and its values
    _operators    translates or decomposes one operator
    _symbols      stand for parameters while a decomposition or a user's function runs once
    _caching      keeps work between calls
    _arrays       treats the arrays of all frameworks alike
"""

from typing import TYPE_CHECKING

try:
    import pennylane as _pennylane  # noqa: F401
except ImportError as error:
    raise ImportError('qshard.qubit needs PennyLane: pip install "qshard[pennylane]"') from error

from ._compile.function import Compiled as _Compiled
from ._compile.function import compile
from ._device import QshardMixed, QshardQubit

__all__ = ["QshardMixed", "QshardQubit", "TorchLayer", "compile"]

# A pickle names a class by its module. Naming this public one lets the private modules move.
QshardQubit.__module__ = QshardMixed.__module__ = __name__
_Compiled.__module__ = compile.__module__ = __name__
_Compiled.__qualname__ = "_Compiled"

if TYPE_CHECKING:
    from ._compile.torch_layer import TorchLayer
else:

    def __getattr__(name: str) -> type:
        # The layer imports PyTorch, so it is loaded only on demand.
        if name == "TorchLayer":
            from .. import torch as _checked  # noqa: F401 (its ImportError says what to install)
            from ._compile.torch_layer import TorchLayer

            return TorchLayer
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
