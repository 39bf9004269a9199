"""Estimator and Sampler, against Qiskit's reference primitives."""

import pickle

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.primitives import BaseEstimatorV2, StatevectorEstimator, StatevectorSampler
from qiskit.quantum_info import SparseObservable

import qshard as qs
from qiskit_support import generic_start, random_circuit, random_observable, state_of, values_for
from qshard.qiskit import Estimator, Sampler
from reference import assert_close


def data(primitive, pub, **options):
    return primitive.run([pub], **options).result()[0].data


@pytest.mark.parametrize(
    ("of_observables", "of_values"),
    [((), ()), ((3,), ()), ((), (2,)), ((3,), (3,)), ((2, 1), (3,)), ((3,), (2, 1)), ((1,), (0,))],
)
def test_the_estimator_broadcasts(of_observables, of_values):
    circuit, observables = random_circuit(len(of_values)), np.empty(of_observables, object)
    for seed, index in enumerate(np.ndindex(of_observables)):
        observables[index] = random_observable(seed % 2)
    circuit.metadata = {"name": "kept"}
    pub = circuit, observables.tolist(), values_for(circuit, *of_values)
    found, expected = (e.run([pub]).result() for e in (Estimator(), StatevectorEstimator()))
    assert_close(found[0].data.evs, expected[0].data.evs)
    assert_close(found[0].data.stds, expected[0].data.stds)
    assert found[0].data.shape == expected[0].data.shape
    assert (found.metadata, found[0].metadata) == (expected.metadata, expected[0].metadata)


def test_values_by_name_and_projectors():
    circuit = random_circuit(1)
    values = values_for(circuit)
    named = dict(reversed(list(zip(circuit.parameters, values, strict=True))))
    found = data(Estimator(), (circuit, SparseObservable.from_label("I10"), named)).evs
    assert_close(found, state_of(circuit, values).probabilities([0, 1])[2])


def test_a_precision_adds_the_noise_that_qiskit_adds_with_that_seed():
    circuit = random_circuit(2)
    pub = circuit, [["XIZ"], ["IYY"]], values_for(circuit, 3)
    ours, theirs = (
        kind(default_precision=0.1, seed=5) for kind in (Estimator, StatevectorEstimator)
    )
    assert isinstance(ours, BaseEstimatorV2)
    assert_close(data(ours, pub).evs, data(theirs, pub).evs)
    assert_close(data(ours, pub).stds, np.full((2, 3), 0.1))
    assert_close(data(ours, pub, precision=0.3).evs, data(theirs, pub, precision=0.3).evs)
    assert_close(data(ours, (*pub, 0.0), precision=0.3).evs, data(StatevectorEstimator(), pub).evs)


def test_the_parameter_sets_are_one_batch_on_the_devices(monkeypatch):
    reports, run = [], qs.Simulator.run

    def reported(self, *arguments):
        outputs = run(self, *arguments)
        reports.append([shard.rows for shard in self.report()])
        return outputs

    monkeypatch.setattr(qs.Simulator, "run", reported)
    circuit = random_circuit(3)
    estimator = pickle.loads(pickle.dumps(Estimator(devices="cpu=1,cpu=3")))
    data(estimator, (circuit, [[["XIZ"]], [["IYY"]]], values_for(circuit, 10, 4)))
    assert reports == [[10, 30]]


def test_registers_hold_the_bits_that_qiskit_gives():
    circuit = QuantumCircuit(40)
    wide, narrow, unused = (ClassicalRegister(*pair) for pair in [(70, "w"), (3, "n"), (2, "u")])
    circuit.add_register(wide, narrow, unused)
    circuit.x([1, 4, 38])
    circuit.measure([1, 2, 4, 38], [wide[0], wide[5], wide[9], wide[68]])
    circuit.measure([4, 3], [narrow[2], narrow[0]])
    found = data(Sampler(), circuit, shots=3)
    assert found.w.get_int_counts() == {1 + 2**9 + 2**68: 3}
    assert (found.n.get_counts(), found.u.get_counts()) == ({"100": 3}, {"00": 3})


def test_shots_have_the_shapes_and_the_distribution_of_qiskit():
    circuit = random_circuit(4)
    values = values_for(circuit, 2, 1)
    expected = [state_of(circuit, row[0]).probabilities([2, 0, 1]) for row in values]
    circuit.add_register(ClassicalRegister(3, "c"))
    circuit.measure([2, 0, 1], [0, 1, 2])
    found, theirs = (
        s.run([(circuit, values, 7)]).result() for s in (Sampler(), StatevectorSampler())
    )
    assert found[0].data.c.array.shape == theirs[0].data.c.array.shape
    assert type(found[0]) is type(theirs[0])
    assert (found.metadata, found[0].metadata) == (theirs.metadata, theirs[0].metadata)
    shots = data(Sampler(seed=1), (circuit, values), shots=40_000).c.array
    assert_close([np.bincount(row.ravel(), minlength=8) / 40_000 for row in shots], expected, 0.01)


def test_seeds():
    circuit = generic_start(3)
    circuit.measure_all()
    seeded = Sampler(seed=3)
    assert data(seeded, circuit).meas.num_shots == 1024
    assert data(seeded, circuit).meas == data(Sampler(seed=3), circuit).meas
    first, second = seeded.run([circuit, circuit]).result()
    assert first.data.meas != second.data.meas
    for sampler in Sampler(), Sampler(seed=np.random.default_rng(3)):
        assert data(sampler, circuit).meas != data(sampler, circuit).meas


def test_a_circuit_that_changes_between_runs():
    circuit, estimator = QuantumCircuit(1), Estimator()
    job = estimator.run([(circuit, "Z")])
    circuit.x(0)
    assert job.done()
    assert pickle.loads(pickle.dumps(job)).result()[0].data.evs == 1
    assert data(estimator, (circuit, "Z")).evs == -1


def test_bad_input():
    circuit = random_circuit(0)
    with pytest.warns(UserWarning, match="no classical register"):
        assert not data(Sampler(), generic_start(2)).keys()
    with pytest.raises(ValueError, match="row 1"):
        data(Estimator(), (circuit, "ZZZ", values_for(circuit, 2) * [[1], [np.nan]]))
    with pytest.raises(ValueError, match="default_precision is -1"):
        Estimator(default_precision=-1)
    with pytest.raises(ValueError, match="default_shots is 0"):
        Sampler(default_shots=0)
