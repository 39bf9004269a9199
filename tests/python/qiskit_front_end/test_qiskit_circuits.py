"""Circuit.from_qiskit on unitary circuits, against Qiskit's Statevector with its global phase."""

import pickle

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Gate, Parameter, ParameterVector
from qiskit.circuit import library as lib
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import (
    Operator,
    Pauli,
    SparseObservable,
    SparsePauliOp,
    random_clifford,
    random_hermitian,
    random_statevector,
    random_unitary,
)
from qiskit.transpiler import CouplingMap
from qiskit_machine_learning.circuit.library import raw_feature_vector

import qshard as qs
from processes import run_python
from qiskit_support import (
    STANDARD_GATES,
    differences,
    generic_start,
    our_state,
    random_circuit,
    random_observable,
    state_of,
    values_for,
)
from reference import assert_close

a, b = Parameter("a"), Parameter("b")
ISING = SparsePauliOp(["ZZI", "IZZ", "IIX", "YII", "III"], [0.5, -0.8, 0.3, 0.6, 0.9])


def check(circuit):
    values = values_for(circuit)
    assert_close(our_state(circuit, values), state_of(circuit, values).data, 1e-10)


def on_shuffled_qubits(operation, start=generic_start):
    circuit = start(operation.num_qubits + 1)
    qubits = np.random.default_rng(3).permutation(circuit.num_qubits).tolist()
    circuit.append(operation, qubits[1:])
    return circuit


def composite(name="part"):
    circuit = QuantumCircuit(2, global_phase=0.3 + b, name=name)
    circuit.rx(a, 0)
    circuit.cx(0, 1)
    circuit.t(1)
    return circuit.to_gate()


class MatrixOnly(Gate):
    def __init__(self):
        super().__init__("matrix_only", 2, [])

    def __array__(self, dtype=None, copy=None):
        return random_unitary(4, 1).data


@pytest.mark.parametrize("name", STANDARD_GATES)
def test_standard_gates_alone_inverted_and_under_controls(name):
    gate = STANDARD_GATES[name]
    check(on_shuffled_qubits(gate))
    check(on_shuffled_qubits(gate.inverse(annotated=True).control(2, ctrl_state=1)))
    bound = gate.base_class(*np.linspace(0.4, 1.3, len(gate.params)))
    check(on_shuffled_qubits(bound.control(1, ctrl_state=0, annotated=False)))


OPERATIONS = {
    "unitary": lambda: lib.UnitaryGate(random_unitary(8, 1)),
    "wide unitary": lambda: lib.UnitaryGate(random_unitary(32, 1)),
    "controlled unitary": lambda: lib.UnitaryGate(random_unitary(4, 1)).control(2, ctrl_state=2),
    "matrix only": MatrixOnly,
    "composite": composite,
    "composite named x": lambda: composite("x"),
    "composite named reset": lambda: composite("reset"),
    "composite named measure": lambda: composite("measure"),
    "controlled composite": lambda: composite().control(2, ctrl_state=1, annotated=False),
    "annotated composite": lambda: (
        composite().control(1, annotated=True).power(-2).control(2, ctrl_state=2)
    ),
    "root": lambda: lib.CHGate().power(0.3, annotated=True),
    "mcx": lambda: lib.MCXGate(5, ctrl_state=11),
    "mcphase": lambda: lib.MCPhaseGate(a, 3),
    "mcmt": lambda: lib.MCMTGate(lib.RYGate(0.4), 2, 2),
    "diagonal": lambda: lib.DiagonalGate(np.exp(1j * np.arange(8) ** 2).tolist()),
    "multiplexer": lambda: lib.UCRYGate([0.1, 0.5, 0.9, 1.7]),
    "permutation": lambda: lib.PermutationGate([2, 0, 3, 1]),
    "clifford": lambda: random_clifford(3, 5),
    "pauli": lambda: lib.PauliGate("XYZ"),
    "qft": lambda: lib.QFTGate(4),
    "adder": lambda: lib.ModularAdderGate(2),
    "preparation": lambda: lib.StatePreparation(random_statevector(8, 2)),
    "commuting evolution": lambda: lib.PauliEvolutionGate(
        SparsePauliOp(["XYI", "YXZ", "III"], [1, 2, 3]), a
    ),
    "exact evolution": lambda: lib.PauliEvolutionGate(ISING ^ SparsePauliOp("I"), a * b),
    "evolution of a list": lambda: lib.PauliEvolutionGate([ISING, SparsePauliOp("XXY")], 0.7),
    "controlled evolution": lambda: lib.PauliEvolutionGate(SparsePauliOp("XZ"), a).control(
        2, ctrl_state=1
    ),
    "hamiltonian": lambda: lib.HamiltonianGate(random_hermitian(4, seed=1), a),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_other_operations(name):
    check(on_shuffled_qubits(OPERATIONS[name]()))


def test_a_controlled_composite_whose_parameters_were_replaced():
    check(
        on_shuffled_qubits(OPERATIONS["controlled composite"]()).assign_parameters(
            {a: 2 * Parameter("c")}
        )
    )


LIBRARY = {
    "zz_feature_map": lambda: lib.zz_feature_map(3),
    "pauli_feature_map": lambda: lib.pauli_feature_map(3, paulis=["Y", "XZ", "ZYX"]),
    "efficient_su2": lambda: lib.efficient_su2(3, entanglement="circular", insert_barriers=True),
    "excitation_preserving": lambda: lib.excitation_preserving(3, mode="fsim", reps=1),
    "pauli_two_design": lambda: lib.pauli_two_design(3, seed=1),
    "qaoa_ansatz": lambda: lib.qaoa_ansatz(SparsePauliOp(["ZZI", "IIZ"], [1, 0.3]), reps=2),
    "evolved_operator_ansatz": lambda: lib.evolved_operator_ansatz(ISING, flatten=False),
    "quantum_volume": lambda: lib.quantum_volume(4, seed=1),
    "grover_operator": lambda: lib.grover_operator(generic_start(3)),
    "phase_estimation": lambda: lib.phase_estimation(2, generic_start(1)),
    "raw_feature_vector": lambda: raw_feature_vector(8).compose(lib.real_amplitudes(3, reps=1)),
}


@pytest.mark.parametrize("name", LIBRARY)
def test_library_circuits(name):
    check(LIBRARY[name]())


@pytest.mark.parametrize("state", [random_statevector(8, 4), "1+r", 6])
def test_initialize_on_unused_qubits(state):
    check(on_shuffled_qubits(lib.Initialize(state, 3 if state == 6 else None), QuantumCircuit))


def test_an_inverse_preparation_is_no_start():
    inverse = lib.StatePreparation(random_statevector(4, 4)).inverse()
    check(on_shuffled_qubits(inverse, QuantumCircuit))


EXPRESSIONS = [
    *(2 - a.sin(), a - b.cos(), a.tan() / b, 3 / (a + b), 2 ** (a + 1), b ** (a * 3), (a - 2) ** 3),
    *(a.arcsin() - b.arccos() * a.arctan(), (-a).exp() + b.log(), abs(a - 2) * (b - 3).sign()),
    *(a.conjugate() * b, a - a + b, (a * b).assign(a, b + 1) + a, (a * a.sin()).gradient(a) * b),
]


@pytest.mark.parametrize("angle", EXPRESSIONS, ids=str)
def test_expressions_and_their_gradients(angle):
    circuit = QuantumCircuit(1, global_phase=angle / 3)
    circuit.ry(angle, 0)
    check(circuit)
    c, values = qs.Circuit.from_qiskit(circuit), values_for(circuit)
    c.state()
    expected = differences(lambda v: state_of(circuit, v).data, values, 1e-4)
    assert_close(qs.Simulator(c).jacobian(None, values)[1], expected, 1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_random_circuits(seed):
    check(random_circuit(seed, n_qubits=4, n_parameters=24))


def test_inputs_keep_the_order_given_and_weights_that_of_qiskit():
    circuit, observable = random_circuit(0), random_observable(0)
    chosen, values = [10, 2, 7], values_for(circuit)
    c = qs.Circuit.from_qiskit(circuit, inputs=[circuit.parameters[i] for i in chosen])
    c.expval(observable)
    found = qs.Simulator(pickle.loads(pickle.dumps(c))).run(
        values[chosen], np.delete(values, chosen)
    )
    assert_close(found, [state_of(circuit, values).expectation_value(observable).real])


def test_qubit_k_is_wire_k_and_final_measurements_collapse_nothing():
    circuit = QuantumCircuit(3)
    circuit.x(0)
    circuit.h(2)
    circuit.measure_all()
    c = qs.Circuit.from_qiskit(circuit)
    c.probs()
    c.expval(SparsePauliOp("XIZ"))
    assert_close(qs.Simulator(c).run(), [0, 0, 0, 0, 0.5, 0.5, 0, 0, -1])


def test_a_circuit_for_a_large_device():
    circuit, observable = lib.efficient_su2(4, entanglement="full", reps=1), random_observable(1, 4)
    device = GenericBackendV2(
        127, ["ecr", "rz", "sx", "x"], coupling_map=CouplingMap.from_line(127), noise_info=False
    )
    mapped = transpile(
        circuit, device, initial_layout=[80, 78, 81, 79], optimization_level=1, seed_transpiler=1
    )
    c, values = qs.Circuit.from_qiskit(mapped), values_for(circuit)
    c.expval(observable.apply_layout(mapped.layout))
    assert c.n_wires == 127
    expected = state_of(circuit, values).expectation_value(observable).real
    assert_close(qs.Simulator(c).run(None, values), [expected])


@pytest.mark.parametrize(
    "observable",
    [
        SparsePauliOp(["XYZ", "XYZ", "III", "IZY"], [1 + 2j, 0.5 - 2j, 3, -1]),
        SparsePauliOp("XIZ") * 0,
        Pauli("-YIZ"),
        SparseObservable.from_label("0+r"),
        Operator(random_hermitian(8, seed=2)),
    ],
)
def test_observables(observable):
    circuit = generic_start(3)
    c = qs.Circuit.from_qiskit(circuit)
    c.expval(observable)
    if isinstance(observable, SparseObservable):
        observable = SparsePauliOp.from_sparse_observable(observable)
    assert_close(qs.Simulator(c).run(), [state_of(circuit).expectation_value(observable).real])


@pytest.mark.parametrize(
    ("observable", "message"),
    [
        (SparsePauliOp("XZ", 1j), "coefficient of 'Z0 X1' .* Hermitian"),
        (SparsePauliOp("XZ", np.array([a])), "coefficient .* a number"),
        (SparsePauliOp("ZII"), "wire 2"),
        (QuantumCircuit(1), "a SparsePauliOp"),
    ],
)
def test_bad_observables(observable, message):
    with pytest.raises(ValueError, match=message):
        qs.Circuit(2).expval(observable)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (Gate("mystery", 1, []), "'mystery' has no definition"),
        (composite().power(0.5, annotated=True), "power 0.5 of 'part'"),
        (lib.XGate().power(10**9, annotated=True), "too many gates"),
        (lib.RXGate((a * 1j).exp()), "real numbers"),
        (lib.PauliEvolutionGate(SparsePauliOp(["X" * 11, "Z" * 11])), "do not commute on 11"),
    ],
)
def test_what_cannot_be_simulated_is_named(operation, message):
    with pytest.raises(ValueError, match=message):
        qs.Circuit.from_qiskit(on_shuffled_qubits(operation))


def test_bad_arguments():
    circuit = on_shuffled_qubits(composite())
    for inputs in [a, a], [Parameter("a")], ["a"], ParameterVector("x", 1):
        with pytest.raises(ValueError, match=r"inputs\[\d\] .* a Parameter of the circuit"):
            qs.Circuit.from_qiskit(circuit, inputs)
    with pytest.raises(ValueError, match="a QuantumCircuit"):
        qs.Circuit.from_qiskit("OPENQASM 3;")
    with pytest.raises(ValueError, match="a NoiseModel"):
        qs.Circuit.from_qiskit(circuit, noise_model={"cx": 0.1})


def test_each_package_is_needed_only_by_what_uses_it():
    code = """
        import sys
        import qshard as qs

        def needs(name, use):
            sys.modules[name] = None
            try:
                use()
            except ImportError as error:
                print(error)
            del sys.modules[name]

        needs("qiskit", lambda: qs.Circuit.from_qiskit(None))
        needs("qiskit_machine_learning", lambda: qs.qiskit.SamplerQNN)
        qs.qiskit.Estimator()
        print("qiskit_aer" in sys.modules)
    """
    assert run_python(code).splitlines() == [
        'qshard.qiskit needs Qiskit: pip install "qshard[qiskit]"',
        'SamplerQNN needs Qiskit Machine Learning: pip install "qshard[qiskit]"',
        "False",
    ]


def test_a_name_does_not_change_what_an_instruction_does():
    class Mine(Gate):
        def _define(self):
            self.definition = generic_start(1)

    circuit = QuantumCircuit(2)
    circuit.append(lib.StatePreparation([0.6, 0.8j]).inverse().copy(name="undo"), [0])
    circuit.append(Mine("save_angle", 1, []), [1])
    assert_close(our_state(circuit), state_of(circuit).data)
