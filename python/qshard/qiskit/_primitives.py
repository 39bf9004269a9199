"""Qiskit's V2 primitives. All the parameter sets of a PUB are the rows of one call."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import Parameter, QuantumCircuit
from qiskit.primitives import (
    BaseEstimatorV2,
    BaseSamplerV2,
    BitArray,
    DataBin,
    PrimitiveJob,
    PrimitiveResult,
    PubResult,
    SamplerPubResult,
)
from qiskit.primitives.containers.estimator_pub import EstimatorPub
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit.quantum_info import SparseObservable

from .. import _checks, _native
from .._angles import real_number
from .._options import Devices, Options
from . import _simulators
from ._translation.noise import Noise

Seed: TypeAlias = np.random.Generator | int | None

_QISKIT_SHOTS = 1024


class Primitive:
    """What both primitives have: a seed, devices and noise."""

    def __init__(self, seed: Seed, devices: Devices, noise_model: Any) -> None:
        self._seed = seed
        self._devices = Options.checked(devices, None, None).devices
        self._noise = None if noise_model is None else Noise(noise_model)

    @property
    def seed(self) -> Seed:
        """An integer gives the same random numbers in each run, and a Generator new ones."""
        return self._seed

    def _model(
        self,
        circuit: QuantumCircuit,
        inputs: Sequence[Parameter] | None = None,
        weights: Sequence[Parameter] = (),
    ) -> _simulators.Model:
        inputs = list(circuit.parameters) if inputs is None else inputs
        return _simulators.Model(circuit, inputs, weights, self._devices, self._noise)


class Estimator(Primitive, BaseEstimatorV2):
    """Takes the place of `StatevectorEstimator`, or with a `noise_model` that of Aer's estimator.

    Expectations are exact. A precision above 0 adds normal noise of that standard deviation.
    """

    def __init__(
        self,
        *,
        default_precision: float = 0.0,
        seed: Seed = None,
        devices: Devices = None,
        noise_model: Any = None,
    ) -> None:
        super().__init__(seed, devices, noise_model)
        self._default_precision = checked_precision(default_precision)

    @property
    def default_precision(self) -> float:
        """The precision where neither a PUB nor `run` gives one."""
        return self._default_precision

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> PrimitiveJob:
        """Runs PUBs to the end. Each is (circuit, observables, parameter values, precision)."""
        precision = self._default_precision if precision is None else precision
        coerced = [EstimatorPub.coerce(pub, precision) for pub in pubs]
        return _job(self._estimate_all, coerced)

    def _estimate_all(self, pubs: list[EstimatorPub]) -> PrimitiveResult:
        return PrimitiveResult([self._estimate(pub) for pub in pubs], metadata={"version": 2})

    def _estimate(self, pub: EstimatorPub) -> PubResult:
        given = np.asarray(pub.observables)
        distinct: dict[tuple[tuple[str, float], ...], int] = {}
        columns = [distinct.setdefault(tuple(terms.items()), len(distinct)) for terms in given.flat]
        values = np.empty(pub.shape)
        if values.size:
            n_qubits = pub.circuit.num_qubits
            observables = (
                SparseObservable.from_list(list(t), num_qubits=n_qubits) for t in distinct
            )
            simulator = _simulators.of_expectations(self._model(pub.circuit), observables)
            outputs = simulator.run(_rows(pub)).reshape(-1, len(distinct))
            rows = np.arange(len(outputs)).reshape(pub.parameter_values.shape)
            values[...] = outputs[rows, np.reshape(columns, given.shape)]
        return PubResult(
            DataBin(
                evs=self._blurred(values, pub.precision),
                stds=np.full(pub.shape, float(pub.precision)),
                shape=pub.shape,
            ),
            metadata={"target_precision": pub.precision, "circuit_metadata": pub.circuit.metadata},
        )

    def _blurred(self, values: NDArray[Any], precision: float) -> NDArray[Any]:
        if not precision:
            return values
        return np.asarray(np.random.default_rng(self._seed).normal(values, precision))


class Sampler(Primitive, BaseSamplerV2):
    """Takes the place of `StatevectorSampler`, or with a `noise_model` that of Aer's sampler.

    Without `default_shots`, `run` draws 1024 shots, and a network or a kernel that is given this
    sampler is exact.
    """

    def __init__(
        self,
        *,
        default_shots: int | None = None,
        seed: Seed = None,
        devices: Devices = None,
        noise_model: Any = None,
    ) -> None:
        super().__init__(seed, devices, noise_model)
        if default_shots is not None:
            default_shots = _checks.integer("default_shots", default_shots, 1, _native.MAX_SHOTS)
        self._shots = default_shots

    @property
    def default_shots(self) -> int:
        """The number of shots where neither a PUB nor `run` gives one."""
        return self._shots or _QISKIT_SHOTS

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> PrimitiveJob:
        """Runs PUBs to the end. Each is (circuit, parameter values, shots)."""
        shots = self.default_shots if shots is None else shots
        coerced = [SamplerPub.coerce(pub, shots) for pub in pubs]
        if not all(pub.circuit.cregs for pub in coerced):
            warnings.warn("a circuit has no classical register, so it gives no data", stacklevel=2)
        seeds = np.random.default_rng(self._seed).integers(2**63, size=len(coerced)).tolist()
        return _job(self._sample_all, coerced, seeds)

    def _sample_all(self, pubs: list[SamplerPub], seeds: list[int]) -> PrimitiveResult:
        results, latest = [], None
        for pub, seed in zip(pubs, seeds, strict=True):
            circuit = pub.circuit
            if circuit is not latest:  # Qiskit's algorithms often repeat a circuit in many PUBs
                bits = _simulators.Bits(self._model(circuit), range(circuit.num_clbits), shots=True)
                latest = circuit
            samples = dict(
                zip(circuit.clbits, bits.sample(_rows(pub), pub.shots, seed), strict=True)
            )
            registers = {
                register.name: _packed([samples[bit] for bit in register], (*pub.shape, pub.shots))
                for register in circuit.cregs
            }
            metadata = {"shots": pub.shots, "circuit_metadata": circuit.metadata}
            results.append(SamplerPubResult(DataBin(**registers, shape=pub.shape), metadata))
        return PrimitiveResult(results, metadata={"version": 2})


def frequencies(probabilities: NDArray[Any], shots: int | None, seed: Seed) -> NDArray[Any]:
    """The share of `shots` that each outcome on the last axis gets; for None, its probability."""
    if shots is None:
        return probabilities
    weights = np.maximum(probabilities, 0)  # a density matrix may round below 0
    weights /= weights.sum(axis=-1, keepdims=True)
    return np.random.default_rng(seed).multinomial(shots, weights) / shots


def checked_precision(value: Any) -> float:
    if real_number("default_precision", value) < 0:
        raise _checks.refusal("default_precision", value, "0 or more")
    return float(value)


def _rows(pub: EstimatorPub | SamplerPub) -> NDArray[np.float64]:
    return np.asarray(pub.parameter_values.as_array(pub.circuit.parameters))


def _packed(bits: list[NDArray[np.uint8]], shape: tuple[int, ...]) -> BitArray:
    """A register's bits as big-endian bytes, in which the first bit is the lowest."""
    array = np.zeros((*shape, (len(bits) + 7) // 8), np.uint8)
    for place, bit in enumerate(bits):
        array[..., -1 - place // 8] |= bit << place % 8
    return BitArray(array, len(bits))


def _job(work: Callable[..., PrimitiveResult], *arguments: Any) -> PrimitiveJob:
    """A job that is already done, and whose `result` raises any error, as Qiskit's does.

    Qiskit gives each job a new thread. That would also need a new team of OpenMP threads, which
    takes longer than a small PUB, and Ctrl-C could not end the work.
    """
    job = PrimitiveJob(work, *arguments)
    job._future = Future()
    try:
        job._future.set_result(work(*arguments))
    except Exception as error:
        job._future.set_exception(error)
    return job
