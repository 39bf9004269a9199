"""Qiskit's V2 primitives, and the networks, kernel and models of Qiskit Machine Learning.

Everything here follows Qiskit's order of bits and parameters. Each module calls only those below:

    _algorithms           VQC and VQR
    _networks, _kernel    subclasses of Qiskit Machine Learning's classes
    _replacing            decides which of the primitives given to those classes qshard replaces
    _primitives           Estimator and Sampler
    _simulators           makes a Simulator of a QuantumCircuit's expectations, outcomes or state
    _translation          turns a QuantumCircuit and its noise into a Circuit
"""

import importlib
from typing import TYPE_CHECKING

try:
    import qiskit as _qiskit  # noqa: F401
except ImportError as error:
    raise ImportError('qshard.qiskit needs Qiskit: pip install "qshard[qiskit]"') from error

from ._primitives import Estimator, Sampler

__all__ = [
    "VQC",
    "VQR",
    "Estimator",
    "EstimatorQNN",
    "FidelityQuantumKernel",
    "Sampler",
    "SamplerQNN",
]

# A pickle names a class by its module. Naming the public one lets the private modules move.
Estimator.__module__ = Sampler.__module__ = __name__

if TYPE_CHECKING:
    from ._algorithms import VQC, VQR
    from ._kernel import FidelityQuantumKernel
    from ._networks import EstimatorQNN, SamplerQNN
else:

    def __getattr__(name: str) -> type:
        # Qiskit Machine Learning takes seconds to import, so it is loaded only on demand.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            importlib.import_module("qiskit_machine_learning")
        except ImportError as error:
            raise ImportError(
                f'{name} needs Qiskit Machine Learning: pip install "qshard[qiskit]"'
            ) from error
        modules = {
            "FidelityQuantumKernel": "._kernel",
            "VQC": "._algorithms",
            "VQR": "._algorithms",
        }
        found = getattr(importlib.import_module(modules.get(name, "._networks"), __name__), name)
        found.__module__ = __name__
        return found
