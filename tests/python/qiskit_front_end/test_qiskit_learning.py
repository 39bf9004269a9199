"""The networks and the kernel, against Qiskit Machine Learning's own and in its algorithms."""

import pickle
import runpy

import numpy as np
import pytest
import torch
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit import Parameter
from qiskit.circuit.library import efficient_su2, real_amplitudes, zz_feature_map
from qiskit.primitives import StatevectorEstimator, StatevectorSampler
from qiskit.quantum_info import SparsePauliOp
from qiskit.transpiler import CouplingMap, generate_preset_pass_manager
from qiskit_machine_learning import algorithms, gradients, kernels, neural_networks
from qiskit_machine_learning.algorithms import NeuralNetworkRegressor
from qiskit_machine_learning.circuit.library import raw_feature_vector
from qiskit_machine_learning.connectors import TorchConnector
from qiskit_machine_learning.optimizers import L_BFGS_B
from qiskit_machine_learning.primitives import QMLEstimator, QMLSampler
from qiskit_machine_learning.state_fidelities import ComputeUncompute

import qshard as qs
from manual import code_and_output
from models import ROOT
from qiskit_support import (
    differences,
    generic_start,
    random_circuit,
    random_observable,
    state_of,
    values_for,
)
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

RNG = np.random.default_rng


def model(n_qubits=2, ansatz=None):
    features, ansatz = zz_feature_map(n_qubits, reps=1), ansatz or real_amplitudes(n_qubits, reps=1)
    return {
        "circuit": features.compose(ansatz),
        "input_params": list(features.parameters)[::-1],
        "weight_params": list(ansatz.parameters),
    }


def data_for(network, *rows):
    return RNG(0).random((*rows, network.num_inputs)), RNG(1).normal(size=network.num_weights)


def check_against_qiskit(kind, *rows, **arguments):
    ours, theirs = kind(**arguments), getattr(neural_networks, kind.__name__)(**arguments)
    assert isinstance(ours, type(theirs))
    X, W = data_for(ours, *rows)
    X, W = X if ours.num_inputs else None, W if ours.num_weights else None
    assert_close(ours.forward(X, W), theirs.forward(X, W), 1e-9)
    for found, expected in zip(ours.backward(X, W), theirs.backward(X, W), strict=True):
        assert (found is None) == (expected is None)
        if found is not None:
            assert_close(found, expected, 1e-9)


def test_estimator_network_with_over_ten_weights():
    observables = [random_observable(0, 2), SparsePauliOp("IY")]
    arguments = model(2, efficient_su2(2, reps=2))
    check_against_qiskit(EstimatorQNN, **arguments, observables=observables, input_gradients=True)


@pytest.mark.parametrize("kind", [EstimatorQNN, SamplerQNN])
@pytest.mark.parametrize("role", ["input_params", "weight_params"])
def test_networks_without_inputs_or_weights(kind, role):
    circuit = real_amplitudes(2, reps=0)
    roles = {role: circuit.parameters}
    check_against_qiskit(kind, 2, 1, circuit=circuit, input_gradients=True, **roles)


def test_networks_without_parameters():
    circuit = generic_start(2)
    check_against_qiskit(EstimatorQNN, circuit=circuit, input_gradients=True)
    network = SamplerQNN(circuit=circuit)  # Qiskit's own gives zeros
    assert_close(network.forward(None, None), [state_of(circuit).probabilities()])
    assert network.backward(None, None) == (None, None)


@pytest.mark.parametrize(
    "arguments",
    [
        {"input_gradients": True},
        {"interpret": lambda n: n % 3 == 1, "output_shape": 2, "input_gradients": True},
        {"interpret": lambda n: (n // 2, n % 3), "output_shape": (2, 3)},
    ],
)
def test_sampler_network(arguments):
    check_against_qiskit(SamplerQNN, 2, **model(), **arguments)


def test_outcomes_are_the_classical_bits():
    arguments = model(3, real_amplitudes(3, reps=0))
    arguments["circuit"].add_register(ClassicalRegister(2, "meas"))
    arguments["circuit"].measure([2, 0], [0, 1])
    check_against_qiskit(SamplerQNN, **arguments)


@pytest.mark.parametrize("seed", range(3))
def test_random_circuits_and_their_gradients(seed):
    circuit, observable = random_circuit(seed), random_observable(seed)
    roles = {"input_params": circuit.parameters[:2], "weight_params": circuit.parameters[2:]}
    values = values_for(circuit)

    def outputs(point):
        state = state_of(circuit, point)
        return np.array([state.expectation_value(observable).real, *state.probabilities()])

    networks = (
        EstimatorQNN(circuit=circuit, observables=observable, input_gradients=True, **roles),
        SamplerQNN(circuit=circuit, input_gradients=True, **roles),
    )
    found = [network.forward(values[:2], values[2:]) for network in networks]
    assert_close(np.hstack(found)[0], outputs(values))
    found = [np.dstack(network.backward(values[:2], values[2:])) for network in networks]
    assert_close(np.hstack(found)[0], differences(outputs, values), 1e-8)


@pytest.mark.parametrize("kind", [EstimatorQNN, SamplerQNN])
def test_an_infinite_derivative_by_an_input_matters_only_if_it_is_wanted(kind):
    x, w, circuit = Parameter("x"), Parameter("w"), QuantumCircuit(1)
    circuit.ry(x.arccos() + w, 0)
    _, found = kind(circuit=circuit, input_params=[x], weight_params=[w]).backward([1], [0.4])
    assert_close(found[0, 0, 0], -np.sin(0.4) / (1 if kind is EstimatorQNN else 2))


@pytest.mark.parametrize("measured", ["never", "before", "after"])
def test_a_transpiled_network_reads_the_qubits_of_the_original(measured):
    arguments = model(3)
    circuit = arguments.pop("circuit")
    mapped = transpile(
        circuit.measure_all(inplace=False) if measured == "before" else circuit,
        coupling_map=CouplingMap.from_line(60),
        basis_gates=["cz", "rz", "sx"],
        initial_layout=[41, 39, 40],
        seed_transpiler=1,
    )
    if measured == "after":
        mapped.measure_all()
    for kind in EstimatorQNN, SamplerQNN:
        plain, transpiled = (kind(circuit=c, **arguments) for c in (circuit, mapped))
        X, W = data_for(plain, 2)
        assert_close(transpiled.forward(X, W), plain.forward(X, W))
        assert_close(transpiled.backward(X, W)[1], plain.backward(X, W)[1])
    with pytest.raises(ValueError, match=r"has 3 qubits, .*apply_layout"):
        EstimatorQNN(circuit=mapped, observables=SparsePauliOp("ZZI"), **arguments)


def onto_a_line(n_qubits, layout):
    line, gates = CouplingMap.from_line(n_qubits), ["cz", "rz", "sx"]
    return generate_preset_pass_manager(
        1, coupling_map=line, basis_gates=gates, initial_layout=layout, seed_transpiler=1
    )


@pytest.mark.parametrize("n_qubits", [2, 4])
def test_observables_follow_a_circuit_that_the_network_transpiles(n_qubits):
    arguments = model() | {"observables": [SparsePauliOp("IZ"), random_observable(0, 2)]}
    plain = EstimatorQNN(**arguments)
    transpiled = EstimatorQNN(**arguments, pass_manager=onto_a_line(n_qubits, [1, 0]))
    X, W = data_for(plain, 2)
    assert_close(transpiled.forward(X, W), plain.forward(X, W))


def test_a_local_fidelity_counts_only_the_qubits_of_the_original():
    features, points = zz_feature_map(2, reps=1), RNG(0).random((3, 2))
    fidelity = ComputeUncompute(QMLSampler(), local=True)
    plain, transpiled = (
        FidelityQuantumKernel(feature_map=one, fidelity=fidelity).evaluate(points)
        for one in (features, onto_a_line(40, [33, 30]).run(features))
    )
    assert_close(transpiled, plain)


@pytest.mark.parametrize("kind", [VQC, VQR])
def test_variational_models_train_as_those_of_qiskit(kind, tmp_path):
    def trained(kind, **options):
        parts = None, zz_feature_map(2, reps=1), real_amplitudes(2, reps=0)
        start = np.array([0.3, 0.8])
        return kind(*parts, optimizer=L_BFGS_B(maxiter=1), initial_point=start, **options).fit(X, y)

    X, y = np.array([[0.2, 0.9], [1.4, 0.3]]), np.array([0, 1])
    own = {"observable": SparsePauliOp("IZ")} if kind is VQR else {}
    ours, theirs = trained(kind, **own), trained(getattr(algorithms, kind.__name__), **own)
    assert isinstance(ours.neural_network, EstimatorQNN | SamplerQNN)
    assert_close(ours.weights, theirs.weights, 1e-8)
    transpiled = trained(kind, pass_manager=onto_a_line(4, [3, 1]), **own)
    assert_close(transpiled.weights, theirs.weights, 1e-8)
    ours.to_dill(tmp_path / "model")
    assert_close(kind.from_dill(tmp_path / "model").predict(X), theirs.predict(X), 1e-8)


def test_a_precision_and_shots_are_used_where_they_are_asked_for():
    arguments = model()
    exact = EstimatorQNN(**arguments)
    X, W = data_for(exact, 2000)
    for asked in (
        {"default_precision": 0.1, "estimator": Estimator(seed=1)},
        {"estimator": StatevectorEstimator(default_precision=0.1, seed=1)},
    ):
        errors = EstimatorQNN(**arguments, **asked).forward(X, W) - exact.forward(X, W)
        assert_close(errors.std(), 0.1, 0.005)
    probabilities = SamplerQNN(**arguments).forward(X, W)
    for sampler in Sampler(), QMLSampler():
        assert_close(SamplerQNN(**arguments, sampler=sampler).forward(X, W), probabilities)
    for sampler in Sampler(default_shots=50, seed=1), StatevectorSampler(default_shots=50, seed=1):
        counts = 50 * SamplerQNN(**arguments, sampler=sampler).forward(X, W)
        assert_close(counts, counts.round())
        assert_close(counts.mean(0) / 50, probabilities.mean(0), 0.005)


def test_reference_primitives_and_exact_gradients_are_replaced(monkeypatch):
    monkeypatch.delattr(StatevectorEstimator, "_run_pub")
    estimator = StatevectorEstimator()
    gradient = gradients.LinCombEstimatorGradient(estimator)
    network, plain = (
        EstimatorQNN(**model(), estimator=estimator, gradient=gradient),
        EstimatorQNN(**model()),
    )
    X, W = data_for(network, 2)
    assert_close(network.forward(X, W), plain.forward(X, W))
    assert_close(network.backward(X, W)[1], plain.backward(X, W)[1])


def test_other_primitives_and_gradients_run_as_they_are_given():
    class Hardware(QMLEstimator):
        def _run_pub_exact(self, pub):
            result = super()._run_pub_exact(pub)
            result.data.evs[...] *= 0.5
            return result

    with pytest.warns(UserWarning, match="the Hardware runs the circuits") as caught:
        network = EstimatorQNN(**model(), estimator=Hardware())
    assert caught[0].filename == __file__
    plain = EstimatorQNN(**model())
    X, W = data_for(network)
    assert_close(network.forward(X, W), plain.forward(X, W) / 2)
    assert_close(network.backward(X, W)[1], plain.backward(X, W)[1] / 2)
    with pytest.raises(ValueError, match="takes no devices or noise_model"):
        EstimatorQNN(**model(), estimator=Hardware(), devices="cpu")
    plain.gradient = gradients.SPSAEstimatorGradient(plain.estimator, epsilon=0.01, seed=1)
    assert np.ptp(np.abs(plain.backward(X, W)[1])) == 0  # SPSA's entries differ only in sign


def test_interpret_may_change_and_must_fit():
    network = SamplerQNN(**model())
    X, W = data_for(network, 2)
    probabilities = network.forward(X, W)
    network.set_interpret(lambda n: int(n == 2), 2)
    assert_close(network.forward(X, W)[:, 1], probabilities[:, 2])
    network.set_interpret(lambda n: n, 3)
    with pytest.raises(ValueError, match="outcome 3 is interpreted as 3"):
        network.forward(X, W)


@pytest.mark.parametrize("kind", [EstimatorQNN, SamplerQNN])
def test_torch_connector(kind):
    network = kind(**model(), input_gradients=True)
    X, W = data_for(network, 3)
    layer, x = TorchConnector(network, W), torch.tensor(X, requires_grad=True)
    layer(x)[:, 0].sum().backward()
    assert_close(
        layer.weight.grad.numpy(), differences(lambda w: network.forward(X, w)[:, 0].sum(), W), 1e-5
    )
    assert_close(x.grad.numpy(), differences(lambda v: network.forward(v, W)[:, 0], X), 1e-5)


def test_a_regressor_trains_and_is_saved(tmp_path):
    network = EstimatorQNN(**model())
    X, W = data_for(network, 20)
    y = network.forward(X, W)
    regressor = NeuralNetworkRegressor(network, optimizer=L_BFGS_B(), initial_point=W + 0.3).fit(
        X, y
    )
    regressor.to_dill(tmp_path / "model")
    assert_close(NeuralNetworkRegressor.from_dill(tmp_path / "model").predict(X), y, 1e-2)
    assert_close(pickle.loads(pickle.dumps(network)).forward(X, W), y)


@pytest.mark.parametrize("features", [zz_feature_map(3), raw_feature_vector(4), random_circuit(5)])
def test_the_kernel_matches_the_overlaps(features):
    A, B = np.split(values_for(features, 5), [3])
    ours = pickle.loads(pickle.dumps(FidelityQuantumKernel(feature_map=features)))
    theirs = kernels.FidelityStatevectorKernel(feature_map=features)
    for points in (A,), (A, B), (A[0], B), (A, A.copy()):
        assert_close(ours.evaluate(*points), theirs.evaluate(*points))


def test_n_points_cost_n_simulations(monkeypatch):
    rows, gram = [], qs.Simulator.gram

    def counted(self, *arguments):
        matrix = gram(self, *arguments)
        rows.append(sum(shard.rows for shard in self.report()))
        return matrix

    monkeypatch.setattr(qs.Simulator, "gram", counted)
    kernel = FidelityQuantumKernel(
        feature_map=zz_feature_map(2), fidelity=ComputeUncompute(QMLSampler())
    )
    points = RNG(0).random((30, 2))
    kernel.evaluate(points, points.copy())
    assert rows == [30]


def test_a_local_fidelity_and_shots():
    features, points = zz_feature_map(3, reps=1), RNG(0).random((3, 3))
    arguments = {"feature_map": features, "fidelity": ComputeUncompute(QMLSampler(), local=True)}
    expected = kernels.FidelityQuantumKernel(**arguments).evaluate(points)
    assert_close(FidelityQuantumKernel(**arguments).evaluate(points), expected, 1e-9)
    fidelity = ComputeUncompute(StatevectorSampler(default_shots=10_000, seed=1))
    found = FidelityQuantumKernel(feature_map=features, fidelity=fidelity).evaluate(points)
    errors = found - FidelityQuantumKernel(feature_map=features).evaluate(points)
    assert 1e-5 < np.abs(errors).max() < 0.02
    assert_close(found, found.T)


def test_a_feature_map_needs_a_single_state():
    features = zz_feature_map(2)
    features.reset(0)
    with pytest.raises(ValueError, match="no single state"):
        FidelityQuantumKernel(feature_map=features).evaluate([[1, 2]])


def test_the_example_classifies_held_out_data(capsys):
    runpy.run_path(str(ROOT / "examples" / "qiskit_classifiers.py"))["main"]()
    accuracies = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert len(accuracies) == 2
    assert min(accuracies) >= 0.9


def test_the_manual_runs_and_prints_what_it_shows(capsys):
    code, shown = code_and_output("qiskit.md")
    exec(code, {})
    assert capsys.readouterr().out == shown
