"""Aer's noise models, against its density-matrix method."""

import functools

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit import Parameter
from qiskit.circuit.library import XGate, real_amplitudes, zz_feature_map
from qiskit.primitives import StatevectorEstimator
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import SparsePauliOp, SuperOp, random_quantum_channel, random_unitary
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator, noise
from qiskit_machine_learning import gradients

import qshard as qs
from qiskit_support import differences, generic_start, random_observable, values_for
from qshard.qiskit import (
    VQC,
    VQR,
    Estimator,
    EstimatorQNN,
    FidelityQuantumKernel,
    Sampler,
    SamplerQNN,
)
from reference import assert_close

READOUT = np.array([[0.9, 0.1], [0.25, 0.75]])


def aer_state(circuit, model, values=(), qubits=None):
    bound = circuit.assign_parameters(values)
    bound.save_density_matrix(qubits)
    simulator = AerSimulator(method="density_matrix", noise_model=model, max_parallel_threads=1)
    return simulator.run(bound, shots=1).result().data()["density_matrix"]


def our_density_matrix(circuit, model, values=()):
    c = qs.Circuit.from_qiskit(circuit, noise_model=model)
    c.density_matrix(range(circuit.num_qubits)[::-1])
    return qs.Simulator(c).run(None, np.array(values, float)).reshape(2**circuit.num_qubits, -1)


def random_error(n_qubits, seed):
    channel = 0.2 * SuperOp(random_quantum_channel(2**n_qubits, rank=3, seed=seed))
    return noise.QuantumError(channel + 0.8 * SuperOp(np.eye(4**n_qubits)))


def model_of(**errors):
    model = noise.NoiseModel()
    for name, error in errors.items():
        model.add_all_qubit_quantum_error(error, name)
    return model


ERRORS = {
    "kraus": lambda: model_of(u=random_error(1, 1), cx=random_error(2, 2)),
    "wide kraus": lambda: model_of(ccx=random_error(3, 3)),
    "depolarizing": lambda: model_of(
        cx=noise.depolarizing_error(0.1, 2), ccx=noise.depolarizing_error(0.2, 3)
    ),
    "pauli": lambda: model_of(cx=noise.pauli_error([("XZ", 0.1), ("IY", 0.2), ("II", 0.7)])),
    "PauliError": lambda: model_of(ccx=noise.PauliError(["III", "XIZ", "IIY"], [0.7, 0.1, 0.2])),
    "lindblad": lambda: model_of(cx=noise.PauliLindbladError(["XI", "ZY"], [0.1, 0.3])),
    "relaxation": lambda: model_of(
        u=noise.thermal_relaxation_error(50, 70, 20, 0.1),
        cx=noise.thermal_relaxation_error(50, 30, 20, 0.2).tensor(noise.phase_damping_error(0.3)),
    ),
    "coherent": lambda: model_of(cx=noise.coherent_unitary_error(random_unitary(4, 1).data)),
    "reset and id": lambda: model_of(reset=noise.reset_error(0.1, 0.2), id=random_error(1, 4)),
    "labels": lambda: model_of(
        x=random_error(1, 5), slow=random_error(1, 6), unitary=random_error(2, 7)
    ),
}


@pytest.mark.parametrize("name", ERRORS)
def test_each_kind_of_error(name):
    circuit, model = generic_start(3), ERRORS[name]()
    circuit.cx(2, 0)
    circuit.ccx(1, 2, 0)
    circuit.reset(1)
    circuit.id(2)
    circuit.x(0)
    circuit.append(XGate(label="slow"), [1])
    circuit.append(XGate(label="exact"), [2])
    circuit.cx(0, 1, ctrl_state=0)
    circuit.unitary(random_unitary(4, 2), [2, 0])
    circuit.rzx(0.3, 1, 2)
    expected = aer_state(circuit, model).data
    assert np.abs(expected - aer_state(circuit, None).data).max() > 1e-3
    assert_close(our_density_matrix(circuit, model), expected, 1e-9)


def test_a_local_error_overrides_a_general_one_and_reaches_into_subcircuits():
    model, part = model_of(cx=random_error(2, 1)), QuantumCircuit(2)
    model.add_quantum_error(random_error(2, 2), "cx", [2, 0], warnings=False)
    part.cx([0, 1], [1, 0])
    nested, flat = generic_start(3), generic_start(3).compose(part, [2, 0])
    nested.append(part, [2, 0])
    nested.dcx(0, 1)  # a standard gate that Aer lacks
    flat.cx([0, 1], [1, 0])
    assert_close(our_density_matrix(nested, model), aer_state(flat, model).data, 1e-9)


def test_channels_in_a_circuit_need_no_model():
    circuit = generic_start(3)
    circuit.append(random_error(2, 1), [2, 0])
    circuit.append(random_quantum_channel(4, seed=2).to_instruction(), [1, 0])
    assert_close(our_density_matrix(circuit, None), aer_state(circuit, None).data, 1e-9)


@functools.cache
def on_a_device():
    """A scheduled circuit on three qubits of 40, whose idle ones have delays too."""
    device = GenericBackendV2(
        40, coupling_map=CouplingMap.from_line(40, bidirectional=False), seed=1
    )
    circuit = zz_feature_map(3, reps=1).compose(real_amplitudes(3, reps=0))
    options = {"initial_layout": [31, 30, 32], "scheduling_method": "asap", "seed_transpiler": 1}
    mapped = transpile(circuit, device, optimization_level=1, **options)
    assert mapped.count_ops()["delay"] > 37
    return mapped, device, noise.NoiseModel.from_backend(device)


def test_a_model_from_a_backend_with_its_relaxation_and_readout():
    circuit, device, model = on_a_device()
    values, qubits = values_for(circuit), circuit.layout.final_index_layout()
    state, observable = aer_state(circuit, model, values, qubits), random_observable(1)
    mapped = observable.apply_layout(circuit.layout)
    found = Estimator(noise_model=model).run([(circuit, mapped, values)]).result()[0].data.evs
    assert_close(found, state.expectation_value(observable).real, 1e-9)
    c = qs.Circuit.from_qiskit(circuit, noise_model=model)
    c.expval(mapped)
    assert_close(qs.Simulator(c).run(None, values), [found])

    flips = [device.target["measure"][(qubit,)].error for qubit in reversed(qubits)]
    confusion = functools.reduce(np.kron, [np.array([[1 - p, p], [p, 1 - p]]) for p in flips])
    network = SamplerQNN(circuit=circuit, weight_params=circuit.parameters, noise_model=model)
    assert_close(network.forward(None, values), [state.probabilities() @ confusion], 1e-9)


def test_gradients_through_noise():
    circuit, model = (
        real_amplitudes(2, reps=1),
        model_of(ry=random_error(1, 1), cx=random_error(2, 2)),
    )
    observable, values = random_observable(1, 2), values_for(circuit)
    roles = {"input_params": circuit.parameters[:1], "weight_params": circuit.parameters[1:]}
    options = {"circuit": circuit, "input_gradients": True, "noise_model": model, **roles}

    def outputs(point):
        state = aer_state(circuit, model, point)
        return np.array([state.expectation_value(observable).real, *state.probabilities()])

    networks = EstimatorQNN(observables=observable, **options), SamplerQNN(**options)
    found = [np.dstack(network.backward(values[:1], values[1:])) for network in networks]
    assert_close(np.hstack(found)[0], differences(outputs, values), 1e-8)


def one_rotation():
    circuit = real_amplitudes(1, reps=0)
    return {"circuit": circuit, "weight_params": circuit.parameters}


def flips(p):
    return noise.pauli_error([("X", p), ("I", 1 - p)])


@pytest.mark.parametrize("primitive", [Estimator, StatevectorEstimator])
@pytest.mark.parametrize("is_shared", [True, False])
def test_the_noise_of_a_network_reaches_any_gradient(primitive, is_shared):
    estimator = primitive()
    options = {
        "estimator": estimator if is_shared else None,
        "noise_model": model_of(ry=flips(0.2)),
    }
    for gradient in (
        gradients.ParamShiftEstimatorGradient(estimator),
        gradients.SPSAEstimatorGradient(estimator, epsilon=1e-5),
    ):
        network = EstimatorQNN(**one_rotation(), gradient=gradient, **options)
        assert_close(network.backward(None, [0.7])[1], [[[-0.6 * np.sin(0.7)]]], 1e-8)
        assert gradient._estimator is estimator


def test_a_gradient_over_its_own_primitive_keeps_that_ones_noise():
    network = EstimatorQNN(
        **one_rotation(),
        estimator=Estimator(noise_model=model_of(ry=flips(0.2))),
        gradient=gradients.ParamShiftEstimatorGradient(StatevectorEstimator()),
    )
    assert_close(network.forward(None, [0.7]), [[0.6 * np.cos(0.7)]])
    assert_close(network.backward(None, [0.7])[1], [[[-np.sin(0.7)]]])


@pytest.mark.parametrize(("kind", "outputs"), [(VQC, [0.8, 0.2]), (VQR, [0.6])])
def test_variational_models_take_noise(kind, outputs):
    features = QuantumCircuit(1)
    features.rx(Parameter("x"), 0)
    model = kind(1, features, real_amplitudes(1, reps=0), noise_model=model_of(ry=flips(0.2)))
    assert_close(model.neural_network.forward([0], [0]), [outputs])


def test_a_network_follows_a_model_that_changes():
    model = noise.NoiseModel()
    network = SamplerQNN(**one_rotation(), noise_model=model)
    for change, ones in (
        (lambda: None, 0),
        (lambda: model.add_all_qubit_quantum_error(flips(0.1), "ry"), 0.1),
        (lambda: model.add_all_qubit_quantum_error(flips(0.1), "ry", warnings=False), 0.18),
        (lambda: model.add_quantum_error(flips(0.4), "ry", [0], warnings=False), 0.4),
        (lambda: model.add_all_qubit_readout_error(READOUT), 0.36),
        (lambda: model.add_readout_error(READOUT[::-1], [0], warnings=False), 0.49),
        (model.reset, 0),
    ):
        change()
        assert_close(network.forward(None, [0]), [[1 - ones, ones]])


def test_errors_of_measurement_and_readout():
    circuit, error = generic_start(2), random_error(1, 1)
    model, before = model_of(measure=error), circuit.copy()
    model.add_all_qubit_readout_error(READOUT)
    model.add_readout_error(READOUT[::-1], [1], warnings=False)
    for qubit in 0, 1:
        before.append(error, [qubit])
    expected = aer_state(before, None).probabilities() @ np.kron(READOUT[::-1], READOUT)
    circuit.measure_all()
    assert_close(
        SamplerQNN(circuit=circuit, noise_model=model).forward(None, None), [expected], 1e-9
    )
    c = qs.Circuit.from_qiskit(circuit, noise_model=model)
    c.probs([1, 0])
    assert_close(qs.Simulator(c).run(), expected, 1e-9)
    shots = Sampler(seed=1, noise_model=model).run([circuit], shots=40_000).result()[0].data.meas
    assert_close(np.bincount(shots.array.ravel()) / 40_000, expected, 0.01)


def test_a_condition_tests_the_recorded_bit_and_governs_the_errors():
    circuit, model = QuantumCircuit(2, 1), model_of(x=noise.pauli_error([("X", 0.2), ("I", 0.8)]))
    model.add_all_qubit_readout_error(READOUT)
    circuit.ry(1.0, 0)
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.x(1)
    recorded = np.array([np.cos(0.5), np.sin(0.5)]) ** 2 @ READOUT
    found = Estimator(noise_model=model).run([(circuit, ["IZ", "ZI"])]).result()[0].data.evs
    assert_close(found, [np.cos(1.0), recorded @ [1, -0.6]])


def test_a_noisy_dynamic_circuit_matches_the_shots_of_aer():
    circuit = generic_start(2)
    circuit.add_register(ClassicalRegister(3, "c"))
    model = model_of(h=random_error(1, 1), cx=random_error(2, 2), measure=random_error(1, 3))
    model.add_all_qubit_readout_error(READOUT)
    circuit.measure(0, 0)
    with circuit.if_test((0, 0)):
        circuit.h(0)
        circuit.cx(0, 1)
    circuit.measure([0, 1], [1, 2])
    simulator, shots = (
        AerSimulator(method="density_matrix", noise_model=model, seed_simulator=1),
        5000,
    )
    counts = simulator.run(circuit, shots=shots).result().get_counts()
    network = SamplerQNN(circuit=circuit, interpret=int, output_shape=8, noise_model=model)
    found = network.forward(None, None)[0]
    errors = np.array([counts.get(f"{n:03b}", 0) / shots for n in range(8)]) - found
    assert np.all(np.abs(errors) < 4 * np.sqrt(found / shots))


def test_a_noisy_kernel_runs_compute_uncompute():
    features, model = (
        zz_feature_map(2, reps=1),
        model_of(h=random_error(1, 1), cx=random_error(2, 2)),
    )
    A, B = np.split(values_for(features, 4), 2)

    def entry(a, b):
        circuit = features.assign_parameters(a).compose(features.assign_parameters(b).inverse())
        return aer_state(circuit, model).probabilities()[0]

    found = FidelityQuantumKernel(feature_map=features, noise_model=model).evaluate(A, B)
    assert_close(found, [[entry(a, b) for b in B] for a in A], 1e-9)


def test_what_cannot_be_represented_is_named():
    def refused(circuit, model, message):
        with pytest.raises(ValueError, match=message):
            Estimator(noise_model=model).run(
                [(circuit, SparsePauliOp("ZZ"), values_for(circuit))]
            ).result()

    measured, model = generic_start(2).measure_all(inplace=False), noise.NoiseModel()
    model.add_readout_error(np.kron(READOUT, READOUT), [0, 1])
    refused(measured, model, r"joint readout error on the qubits \[0, 1\]")
    model = noise.NoiseModel()
    model._custom_noise_passes.append(noise.LocalNoisePass(lambda op, qubits: None))
    refused(measured, model, "LocalNoisePass")
    model._crosstalk = {}
    refused(measured, model, "'_crosstalk'")
    circuit = QuantumCircuit(2)
    circuit.unitary(np.eye(4), [0, 1])
    refused(circuit, model_of(unitary=random_error(1, 1)), "error on 1 qubits for 'unitary'")
    circuit.delay(Parameter("t"), 0)
    refused(circuit, on_a_device()[2], "delay of t needs a fixed duration")
