"""A pickle is a versioned description, and nothing of a process."""

import copy
import json
import pickle
import pickletools

import numpy as np
import pytest

import qshard as qs
from models import cosine_circuit
from reference import Dense, assert_close

# Every kind of step but "state". Circuits that were saved like this must always load.
FORMAT_1 = (
    '{"format":1,"wires":3,"steps":[["inputs",1],["weights",1],["amplitudes",[3.0,4.0],[],[1]],'
    '["basis_state",[1.0],[2]],["operate","*",[0,1]],["gate","ry",[2],[0],[[2,1]],true],'
    '["unitary",[0.0,0.0,1.0,0.0,1.0,0.0,0.0,0.0],[2],[],false],'
    '["pauli_rotation",0.5,"Y0",[],false],["expval",[["X0",2.0]]],["probs",[1,2]]]}'
)

# Everything that the second format added.
FORMAT_2 = (
    '{"format":2,"wires":5,"steps":[["weights",1],["operate","tanh",[0]],'
    '["gate","x",[],[0],[],false],["gate","x",[],[1],[],false],'
    '["gate","single_excitation",[1],[1,3],[],false],'
    '["gate","double_excitation",[0],[0,1,2,4],[],true],'
    '["gate","fermionic_single_excitation",[0.5],[0,2,1],[],false],'
    '["gate","fermionic_double_excitation",[0.7],[0,2,3,4,1],[],false],["state"]]}'
)


def load(text):
    circuit = qs.Circuit.__new__(qs.Circuit)
    circuit.__setstate__(text)
    return circuit


def test_the_first_format_loads_and_is_what_is_written():
    found = qs.Simulator(load(FORMAT_1)).run([0.2], [1.5])
    assert_close(found, [2 * np.sin(0.2), 0.36, 0, 0.64, 0])

    c = qs.Circuit(3)
    x, w = c.inputs(1), c.weights(1)
    c.amplitudes([3, 4], [1])
    c.basis_state([1], [2])
    c.ry(x[0] * w[0], 0, controls=[2], inverse=True)
    c.unitary([[0, 1], [1, 0]], [2])
    c.pauli_rotation(0.5, "Y0")
    c.expval({"X0": 2})
    c.probs([1, 2])
    assert c.__getstate__() == FORMAT_1


def test_the_second_format_loads_and_is_what_is_written():
    expected = Dense(5)
    expected.basis_state([1, 1], [0, 1])
    expected.single_excitation(np.tanh(0.9), 1, 3)
    expected.double_excitation(-0.9, 0, 1, 2, 4)
    for angle, wires in (-0.5, [0, 2]), (0.7, [0, 2, 3, 4]):
        gate = expected.single_excitation if len(wires) == 2 else expected.double_excitation
        gate(angle, *wires, controls={1: 0})
        gate(-angle, *wires, controls={1: 1})
    assert_close(qs.Simulator(load(FORMAT_2)).run(None, [0.9]), expected.ket.ravel())

    c = qs.Circuit(5)
    (w,) = c.weights(1)
    bounded = qs.tanh(w)
    c.x(0)
    c.x(1)
    c.single_excitation(bounded, 1, 3)
    c.double_excitation(w, 0, 1, 2, 4, inverse=True)
    c.single_excitation(0.5, 0, 2, fermionic=True)
    c.double_excitation(0.7, 0, 2, 3, 4, fermionic=True)
    c.state()
    assert c.__getstate__() == FORMAT_2


def format_of(c):
    return json.loads(copy.deepcopy(c).__getstate__())["format"]


@pytest.mark.parametrize(
    ("add", "needed"),
    [
        (lambda c, x: c.ry(qs.tanh(0.5) * x, 0), 1),
        (lambda c, x: c.ry(qs.tanh(x), 0), 2),
        (lambda c, x: c.single_excitation(x, 0, 1), 2),
        (lambda c, x: c.double_excitation(x, 0, 1, 2, 3, fermionic=True), 2),
    ],
)
def test_a_circuit_has_the_lowest_format_that_it_can(add, needed):
    c = qs.Circuit(4)
    add(c, *c.inputs(1))
    assert format_of(c) == needed


def test_openqasm_needs_the_second_format_only_for_the_built_in_excitations():
    call = "qubit[2] q; single_excitation(1) q[0], q[1];"
    own = "gate single_excitation(a) k, l { rx(a) l; }"
    assert format_of(qs.Circuit.from_qasm(call)) == 2
    assert format_of(qs.Circuit.from_qasm(own + call)) == 1


def test_a_pickle_names_nothing_private_and_a_call_does_not_change_it():
    sim = qs.Simulator(cosine_circuit(), "cpu=1,cpu=1", max_workers=1, max_memory=2**20)
    before = pickle.dumps(sim)
    sim.run([[0], [1]], [0])
    assert pickle.dumps(sim) == before
    texts = [arg for _, arg, _ in pickletools.genops(before) if isinstance(arg, str)]
    assert texts == ["qshard", "Simulator", cosine_circuit().__getstate__(), "cpu=1,cpu=1"]

    loaded = pickle.loads(before)
    assert loaded.report() == []
    assert_close(loaded.run([[0], [1]], [0]), np.cos([[0], [1]]))
    assert len(loaded.report()) == 2
    assert pickle.dumps(loaded) == before


def test_a_device_is_not_needed_until_a_loaded_simulator_runs():
    saved = pickle.dumps(qs.Simulator(cosine_circuit(), "cpu,cpu"))
    loaded = pickle.loads(saved.replace(b"cpu,cpu", b"cuda:99"))
    with pytest.raises(qs.DeviceError, match="cuda:99"):
        loaded.run([0], [0])


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_of_a_circuit_grows_apart(duplicate):
    original = cosine_circuit()
    other = duplicate(original)
    other.x(0)
    assert_close(qs.Simulator(original).run([0], [0]), [1])
    assert_close(qs.Simulator(other).run([0], [0]), [-1])


class Ansatz(qs.Circuit):
    def __init__(self):
        super().__init__(1)
        self.features = self.inputs(1)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))])
def test_angles_and_attributes_travel_with_their_circuit(duplicate):
    original = Ansatz()
    pair = original, original.weights(1)
    c, w = duplicate(pair)
    c.ry(c.features[0] + w[0], 0)
    c.expval("Z0")
    assert_close(qs.Simulator(c).run([0.4], [0.3]), [np.cos(0.7)])
    assert original.n_outputs == 0
    assert b"qshard._" not in pickle.dumps(pair)


def test_a_newer_format_says_so():
    with pytest.raises(ValueError, match=r"format 3, .* reads format 2; a newer qshard"):
        load(FORMAT_1.replace('"format":1', '"format":3'))


def test_a_damaged_description_is_refused_or_still_runs():
    """Every part of every step is replaced in turn by each of a few wrong values."""
    refused = 0
    for wrong in [None, -1, 2**40, 0.5, "x", [], [99], [[0]], [[0, 1, 1]], {}]:
        for i, step in enumerate(json.loads(FORMAT_1)["steps"]):
            for j in range(len(step)):
                data = json.loads(FORMAT_1)
                data["steps"][i][j] = wrong
                try:
                    y = qs.Simulator(load(json.dumps(data))).run([0.2], [1.5])
                except (ValueError, MemoryError):
                    refused += 1
                else:
                    assert np.isfinite(y).all()
    assert refused > 250
    for text in ["", "[]", FORMAT_1[:-9], None]:
        with pytest.raises(ValueError, match="damaged"):
            load(text)


@pytest.mark.parametrize("front_end", [qs.Simulator, qs.torch.function, qs.jax.function])
def test_a_front_end_keeps_the_attributes_that_were_added_to_it(front_end):
    made = front_end(cosine_circuit(), "cpu")
    made.notes = {"epoch": 3}
    for twin in copy.deepcopy(made), pickle.loads(pickle.dumps(made)):
        assert twin.notes == {"epoch": 3}
        assert vars(twin).keys() == vars(made).keys()
