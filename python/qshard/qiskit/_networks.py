"""EstimatorQNN and SamplerQNN, whose forward and backward passes are each one batch.

The base classes check the arguments and shape the results. They also run the passes if the network
has a primitive or a gradient that qshard does not replace, which a user may assign at any time.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import Parameter, QuantumCircuit
from qiskit_machine_learning import neural_networks
from scipy.sparse import csr_array

from .._options import Devices
from .._simulator import Simulator
from . import _replacing, _simulators
from ._primitives import Estimator, Primitive, Sampler, checked_precision, frequencies
from ._translation.observables import as_pauli_sum

Array = NDArray[np.float64]
_Translated = TypeVar("_Translated")

_QISKIT_PRECISION = 1 / 64  # the base class's default, which a primitive for hardware needs


class _Network(neural_networks.NeuralNetwork, Generic[_Translated]):
    """Keeps the translations of the network's circuit for its primitive and its gradient's."""

    _circuit: QuantumCircuit
    _kept: tuple[tuple[Any, _Translated], ...] = ()

    def _translate(self, model: _simulators.Model) -> _Translated:
        raise NotImplementedError

    def _translated(self, primitive: Primitive) -> _Translated:
        key = primitive._devices, primitive._noise and primitive._noise.contents()
        for known, translated in self._kept:
            if known == key:
                return translated
        # The base class has renamed the parameters, so that they sort as inputs and weights.
        columns, n = list(self._circuit.parameters), self.num_inputs
        translated = self._translate(primitive._model(self._circuit, columns[:n], columns[n:]))
        self._kept = (key, translated), *self._kept[:1]
        return translated

    def _rows(self, input_data: Array | None) -> Array | None:
        """The inputs, with one row even if the network has none."""
        return np.empty((1, 0)) if input_data is None and not self.num_inputs else input_data

    def _jacobians(self, simulator: Simulator, X: Array | None, W: Array | None) -> tuple[Any, Any]:
        return simulator.jacobian(self._rows(X), W, input_grad=self.input_gradients)


class EstimatorQNN(_Network[Simulator], neural_networks.EstimatorQNN):
    """Qiskit Machine Learning's `EstimatorQNN`, with exact gradients by the adjoint method.

    The outputs are exact too, unless `default_precision` or the `estimator` asks for a precision.
    """

    def __init__(
        self,
        *,
        circuit: QuantumCircuit,
        estimator: Any = None,
        observables: Any = None,
        input_params: Sequence[Parameter] | None = None,
        weight_params: Sequence[Parameter] | None = None,
        gradient: Any = None,
        input_gradients: bool = False,
        default_precision: float | None = None,
        pass_manager: Any = None,
        devices: Devices = None,
        noise_model: Any = None,
    ) -> None:
        own = _replacing.replacement(Estimator, estimator, devices, noise_model)
        if default_precision is None:
            default_precision = _QISKIT_PRECISION if own is None else own.default_precision
        super().__init__(
            circuit=circuit,
            estimator=own or estimator,
            observables=observables,
            input_params=input_params,
            weight_params=weight_params,
            gradient=_replacing.gradient_for(gradient, estimator, own, devices, noise_model),
            input_gradients=input_gradients,
            default_precision=checked_precision(default_precision),
            pass_manager=pass_manager,
        )
        # The base class leaves these observables on the first physical qubits, wherever the
        # circuit's own went: its default, and those of a circuit that it has transpiled itself.
        layout, n_qubits = self._circuit.layout, self.num_virtual_qubits
        if layout is not None and (observables is None or circuit.layout is None):
            given = ["Z" * n_qubits] if observables is None else self._observables
            self._observables = tuple(
                one.apply_layout(layout) if one.num_qubits == n_qubits else one
                for one in map(as_pauli_sum, given)
            )
        if own is not None:
            self._translated(own)

    def _translate(self, model: _simulators.Model) -> Simulator:
        return _simulators.of_expectations(model, self._observables)

    def _forward(self, input_data: Array | None, weights: Array | None) -> Any:
        if not isinstance(self.estimator, Estimator):
            return super()._forward(input_data, weights)
        outputs = self._translated(self.estimator).run(self._rows(input_data), weights)
        return self.estimator._blurred(outputs, self.default_precision)

    def _backward(self, input_data: Array | None, weights: Array | None) -> Any:
        primitive = _replacing.primitive_of(self.gradient)
        if not isinstance(primitive, Estimator):
            return super()._backward(input_data, weights)
        return self._jacobians(self._translated(primitive), input_data, weights)


class SamplerQNN(_Network[_simulators.Bits], neural_networks.SamplerQNN):
    """Qiskit Machine Learning's `SamplerQNN`, with exact gradients.

    The outputs are exact too, unless the `sampler` asks for shots. `interpret` is called once for
    each outcome that the measured bits can form, whatever its probability.
    """

    _interpret: Callable[[int], Any]
    _grouping: tuple[Any, ...] = ()

    def __init__(
        self,
        *,
        circuit: QuantumCircuit,
        sampler: Any = None,
        input_params: Sequence[Parameter] | None = None,
        weight_params: Sequence[Parameter] | None = None,
        sparse: bool = False,
        interpret: Callable[[int], int | tuple[int, ...]] | None = None,
        output_shape: int | tuple[int, ...] | None = None,
        gradient: Any = None,
        input_gradients: bool = False,
        pass_manager: Any = None,
        devices: Devices = None,
        noise_model: Any = None,
    ) -> None:
        own = _replacing.replacement(Sampler, sampler, devices, noise_model)
        super().__init__(
            circuit=circuit,
            sampler=own or sampler,
            input_params=input_params,
            weight_params=weight_params,
            sparse=sparse,
            interpret=interpret,
            output_shape=output_shape,
            gradient=_replacing.gradient_for(gradient, sampler, own, devices, noise_model),
            input_gradients=input_gradients,
            pass_manager=pass_manager,
        )
        if own is not None:
            self._translated(own)

    def _translate(self, model: _simulators.Model) -> _simulators.Bits:
        return _simulators.Bits(model, _outcome_bits(model.circuit), shots=False)

    def _groups(self, bits: _simulators.Bits) -> csr_array:
        """G[k, i] is 1 if `interpret` sends output i of the simulator to entry k of the result."""
        key = bits, self._interpret, self.output_shape
        if self._grouping[:-1] != key:
            size, entries = math.prod(self.output_shape), []
            numbers = np.arange(size).reshape(self.output_shape)
            for outcome in bits.integers().tolist():
                index = self._interpret(outcome)
                try:
                    entries.append(numbers[tuple(map(int, np.ravel(index)))].item())
                except (IndexError, ValueError):
                    raise ValueError(
                        f"the outcome {outcome} is interpreted as {index!r}, which is no index "
                        f"into the output_shape {self.output_shape}"
                    ) from None
            ones, outputs = np.ones(len(entries)), np.arange(len(entries))
            self._grouping = *key, csr_array((ones, (entries, outputs)), (size, len(entries)))
        return self._grouping[-1]

    def _shaped(self, values: Array | None) -> Any:
        """Splits the second axis into the output's shape, and makes the result sparse if asked."""
        if values is None:
            return None
        values = values.reshape(len(values), *self.output_shape, *values.shape[2:])
        if not self.sparse:
            return values
        from sparse import COO

        return COO.from_numpy(values)

    def _forward(self, input_data: Array | None, weights: Array | None) -> Any:
        if not isinstance(sampler := self.sampler, Sampler):
            return super()._forward(input_data, weights)
        bits = self._translated(sampler)
        values = _grouped(self._groups(bits), bits.simulator.run(self._rows(input_data), weights))
        return self._shaped(frequencies(values, sampler._shots, sampler.seed))

    def _backward(self, input_data: Array | None, weights: Array | None) -> Any:
        primitive = _replacing.primitive_of(self.gradient)
        if not isinstance(primitive, Sampler):
            return super()._backward(input_data, weights)
        bits = self._translated(primitive)
        groups, X = self._groups(bits), self._rows(input_data)
        n_entries, n_outputs = groups.shape
        if X is None or weights is None or n_entries >= min(n_outputs, self.num_weights):
            jacobians = self._jacobians(bits.simulator, X, weights)
            return tuple(
                self._shaped(None if j is None else _grouped(groups, j)) for j in jacobians
            )
        # Few entries cost one gradient each. Weights that are repeated get a gradient for each row.
        X, W, cotangents = (
            np.broadcast_to(array, (len(X), n_entries, array.shape[-1]))
            for array in (X[:, None], weights, groups.toarray())
        )
        _, *gradients = bits.simulator.vjp(X, W, cotangents, input_grad=self.input_gradients)
        return tuple(map(self._shaped, gradients))


def _grouped(groups: csr_array, values: Array) -> Array:
    """Adds up the second axis of `values`, which has the simulator's outputs, by these groups."""
    moved = values.swapaxes(0, 1)
    sums = groups @ moved.reshape(len(moved), -1)
    return np.asarray(sums.reshape(len(sums), *moved.shape[1:]).swapaxes(0, 1))


def _outcome_bits(circuit: QuantumCircuit) -> list[int]:
    """The numbers of the classical bits that form an outcome, with the lowest first."""
    bits = next((list(r) for r in circuit.cregs if r.name == "meas"), circuit.clbits)
    if circuit.layout is not None and len(bits) == circuit.num_qubits:
        # If each physical qubit was measured in order, the layout says which are the circuit's own.
        measured = {(*item.qubits, *item.clbits) for item in circuit.get_instructions("measure")}
        if measured.issuperset(zip(circuit.qubits, bits, strict=True)):
            bits = [bits[qubit] for qubit in circuit.layout.final_index_layout()]
    return [circuit.find_bit(bit).index for bit in bits]
