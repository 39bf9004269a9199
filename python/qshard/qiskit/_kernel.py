"""FidelityQuantumKernel, from the overlaps of states or from one batch of noisy circuits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import ParameterVector, QuantumCircuit
from qiskit_machine_learning import kernels
from qiskit_machine_learning.state_fidelities import ComputeUncompute

from .._options import Devices
from . import _replacing, _simulators
from ._primitives import Sampler, frequencies

Array = NDArray[np.float64]

_MOST_PROBABILITIES = 2**24  # that one call of the noisy circuits gives


class FidelityQuantumKernel(kernels.FidelityQuantumKernel):
    """Qiskit Machine Learning's `FidelityQuantumKernel`. N points cost N simulations.

    The entries are exact, unless the sampler of `fidelity` asks for shots. With noise, or with a
    local fidelity, each entry is a row of its own that runs the compute-uncompute circuit.
    """

    def __init__(
        self,
        *,
        feature_map: QuantumCircuit | None = None,
        fidelity: Any = None,
        enforce_psd: bool = True,
        evaluate_duplicates: str = "off_diagonal",
        max_circuits_per_job: int | None = None,
        devices: Devices = None,
        noise_model: Any = None,
    ) -> None:
        # Only compute-uncompute is known to give the fidelity, so any other method runs as given.
        given = fidelity._sampler if type(fidelity) is ComputeUncompute else fidelity
        self._sampler = _replacing.replacement(Sampler, given, devices, noise_model)
        super().__init__(
            feature_map=feature_map,
            fidelity=fidelity or ComputeUncompute(self._sampler),
            enforce_psd=enforce_psd,
            evaluate_duplicates=evaluate_duplicates,
            max_circuits_per_job=max_circuits_per_job,  # type: ignore[arg-type]
        )

    def evaluate(self, x_vec: Array, y_vec: Array | None = None) -> Array:
        """Returns the kernel matrix [len(x_vec), len(y_vec)]. `y_vec` defaults to `x_vec`."""
        sampler = self._sampler
        if sampler is None or sampler._noise is not None or self.fidelity._local:
            return np.asarray(super().evaluate(x_vec, y_vec))
        A, B = self._validate_input(x_vec, y_vec)
        others = None if B is None or np.array_equal(A, B) else B.astype(float)
        simulator = _simulators.of_state(sampler._model(self.feature_map))
        matrix = simulator.gram(A.astype(float), others)
        if (shots := self._shots(sampler)) is not None:
            matrix = np.random.default_rng(sampler.seed).binomial(shots, matrix.clip(0, 1)) / shots
        if others is not None:
            return matrix
        upper = np.triu(matrix, 1)
        matrix = upper + upper.T + np.eye(len(upper))
        # Exact overlaps are positive semidefinite already.
        return self._make_psd(matrix) if self.enforce_psd and shots else matrix

    def _shots(self, sampler: Sampler) -> int | None:
        return self.fidelity._default_options.get("shots") or sampler._shots

    def _get_kernel_entries(self, left_parameters: Array, right_parameters: Array) -> Any:
        """The base class's hook for the fidelities of pairs of points."""
        if (sampler := self._sampler) is None:
            return super()._get_kernel_entries(left_parameters, right_parameters)
        left, right = (ParameterVector(name, self.feature_map.num_parameters) for name in "ab")
        halves = (self.feature_map.assign_parameters(half) for half in (left, right))
        circuit = self.fidelity.create_fidelity_circuit(*halves)
        measured = [circuit.find_bit(bit).index for bit in circuit.cregs[-1]]
        model = sampler._model(circuit, [*left, *right])
        # Uncomputing returns the qubits of a transpiled feature map to where they began.
        layout = self.feature_map.layout
        own = layout.initial_index_layout(True) if layout else range(self.feature_map.num_qubits)
        bits = _simulators.Bits(model, [measured[qubit] for qubit in own], shots=False)
        # Each outcome scores the share of its bits that are 0, or else whether all of them are.
        ones = np.array([outcome.bit_count() for outcome in bits.integers().tolist()])
        scores = 1 - ones / len(own) if self.fidelity._local else 1.0 * (ones == 0)
        rows = np.hstack([left_parameters, right_parameters], dtype=float)
        rng, shots = np.random.default_rng(sampler.seed), self._shots(sampler)
        parts = np.array_split(rows, 1 + len(rows) * len(scores) // _MOST_PROBABILITIES)
        return np.concatenate(
            [frequencies(bits.simulator.run(part), shots, rng) @ scores for part in parts]
        )
