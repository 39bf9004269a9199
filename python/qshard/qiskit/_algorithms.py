"""VQC and VQR. The base classes build a network of Qiskit's, which these replace with qshard's."""

from typing import Any

from qiskit_machine_learning import algorithms

from .._options import Devices
from . import EstimatorQNN, SamplerQNN  # the package gives them the names that pickles store


class VQC(algorithms.VQC):
    """Qiskit Machine Learning's `VQC`, whose network is qshard's `SamplerQNN`."""

    def __init__(
        self, *arguments: Any, devices: Devices = None, noise_model: Any = None, **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        self._neural_network = SamplerQNN(
            circuit=self.circuit,
            sampler=options.get("sampler"),
            input_params=self.feature_map.parameters,
            weight_params=self.ansatz.parameters,
            interpret=self.interpret,
            output_shape=self.output_shape,
            pass_manager=options.get("pass_manager"),
            devices=devices,
            noise_model=noise_model,
        )


class VQR(algorithms.VQR):
    """Qiskit Machine Learning's `VQR`, whose network is qshard's `EstimatorQNN`."""

    def __init__(
        self,
        num_qubits: int | None = None,
        feature_map: Any = None,
        ansatz: Any = None,
        observable: Any = None,
        *arguments: Any,
        devices: Devices = None,
        noise_model: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(num_qubits, feature_map, ansatz, observable, *arguments, **options)
        built: Any = self.neural_network  # its circuit and observables are transpiled already
        self._neural_network = EstimatorQNN(
            circuit=built.circuit,
            estimator=options.get("estimator"),
            observables=None if observable is None else built.observables,
            input_params=built.input_params,
            weight_params=built.weight_params,
            pass_manager=options.get("pass_manager"),
            devices=devices,
            noise_model=noise_model,
        )
