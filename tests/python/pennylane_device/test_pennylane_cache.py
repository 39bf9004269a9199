"""Tests that the device works once for each structure, and that its cache is never stale."""

import gc
import itertools
import os
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx
import numpy as np
import pennylane as qml
import pytest
import scipy.stats
import torch
from pennylane.math import detach as constant
from pennylane.tape import QuantumScript

from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    mix,
    no_fallback,
    numbers,
    random_unitary,
    value_and_gradients,
)
from qshard.pennylane._caching import cache
from qshard.pennylane._tapes import structure
from qshard.pennylane._tapes.measurements import Measured
from reference import assert_close

pytestmark = no_fallback

WIRES = range(4)
BITS = np.array([1, 1, 0, 0])
SINGLES, DOUBLES = qml.qchem.excitations(2, 4)
CHAIN = qml.spin.heisenberg("chain", [4], coupling=[1.0, 0.8, 0.5])
COST, MIXER = qml.qaoa.maxcut(networkx.cycle_graph(4))
SCALE = 1.0
SETTINGS = types.SimpleNamespace(shift=0.0, calls=0)
CALLS = []


class Own(qml.operation.Operation):
    """A user's operation, whose decomposition reads an attribute and global variables."""

    axis = qml.RY

    def __init__(self, angles, wires, repeats=1):
        self.repeats = repeats
        super().__init__(angles, wires=wires)

    def decomposition(self):
        CALLS.append(1)
        SETTINGS.calls += 1
        angles = SCALE * qml.math.sin(self.data[0]) + SETTINGS.shift
        gates = [self.axis(angles[i], wire) for i, wire in enumerate(self.wires)]
        return [*gates, qml.CNOT(self.wires[:2])] * self.repeats


def measured_and_reset(t):
    qml.CRX(t[0], [0, 1])
    first, second = qml.measure(1, reset=True), qml.measure(2)
    qml.cond(first + second == 1, qml.BasicEntanglerLayers)(t[1:].reshape(1, 3), [0, 1, 3])


# Each of these takes four angles.
OPERATIONS = {
    "gates": lambda t: (qml.CRot(*t[:3], [2, 0]), qml.adjoint(qml.IsingXY(t[3], [1, 3]))),
    "AngleEmbedding": lambda t: qml.AngleEmbedding(t, WIRES, "Y"),
    "IQPEmbedding": lambda t: qml.IQPEmbedding(t, WIRES, n_repeats=2),
    "QAOAEmbedding": lambda t: qml.QAOAEmbedding(t[:1], t[1:].reshape(1, 3), [2, 1]),
    "AllSinglesDoubles": lambda t: qml.AllSinglesDoubles(t[:3], WIRES, BITS, SINGLES, DOUBLES),
    "UCCSD": lambda t: qml.UCCSD(
        t[:3], [2, 0, 3, 1], [[2, 0, 3], [0, 3, 1]], [[[2, 0], [3, 1]]], BITS
    ),
    "GateFabric": lambda t: qml.GateFabric(t.reshape(2, 1, 2), WIRES, BITS),
    "DoubleExcitationPlus": lambda t: qml.ctrl(qml.DoubleExcitationPlus(t[0], WIRES), 4),
    "RandomLayers": lambda t: qml.RandomLayers(t.reshape(1, 4), WIRES, seed=3),
    "TrotterProduct": lambda t: qml.TrotterProduct(CHAIN, t[0], n=2, order=2),
    "qaoa": lambda t: (qml.qaoa.cost_layer(t[0], COST), qml.qaoa.mixer_layer(t[1], MIXER)),
    "evolve": lambda t: qml.evolve(COST, t[0]),
    "exp": lambda t: qml.exp(qml.X(0) @ qml.Y(2) + 0.5 * qml.Z(1), 1j * t[0]),
    "SelectPauliRot": lambda t: qml.SelectPauliRot(t, [3, 1], 0, "Y"),
    "ctrl": lambda t: qml.ctrl(qml.adjoint(qml.BasicEntanglerLayers(t[None, :3], [0, 1, 2])), 3),
    "prod": lambda t: qml.prod(qml.RX(t[0], 0), qml.MultiRZ(t[1], [0, 2])),
    "constants": lambda t: (
        qml.QubitUnitary(random_unitary(2), [3, 0]),
        qml.QFT(WIRES),
        qml.RX(t[0], 1),
    ),
    "own": lambda t: qml.adjoint(Own(t, WIRES)),
    "measurements": measured_and_reset,
}


def program_with(operation):
    def program(t):
        for wire in range(5):
            qml.Rot(0.3, 0.5 + wire, 0.7, wire)
        operation(t)
        return qml.expval(CHAIN), qml.probs([4, 0])

    return program


@pytest.fixture
def builds(monkeypatch):
    """Has an entry for each circuit that the device builds, from an empty cache."""
    built, write = [], structure.write
    monkeypatch.setattr(structure, "write", lambda *given: built.append(1) or write(*given))
    cache._entries.clear()
    return built


def agrees(tape, dev=None):
    """Runs a tape twice, so that the second result comes from the cache, and gives that result."""
    expected = qml.execute([tape], qml.device("default.qubit"))[0]
    for _ in range(2):
        found = (dev or device()).execute(tape)
        assert_same(found, expected)
    return found


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_repeated_call_builds_no_operator_and_no_circuit(name, builds, monkeypatch):
    tapes = [
        qml.tape.make_qscript(program_with(OPERATIONS[name]))(numbers(4, seed=i)) for i in (0, 1)
    ]
    expected = qml.execute(tapes, qml.device("default.qubit"))
    assert_same(device().execute(tapes[0]), expected[0])
    queued = []  # every operator and measurement queues itself when it is built
    monkeypatch.setattr(qml.QueuingManager, "append", lambda op, **_: queued.append(op))
    assert_same(device().execute(tapes[1]), expected[1])
    assert (queued, len(builds)) == ([], 1)


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_gradient_goes_through_a_decomposition_with_symbols(name):
    """The reference is a finite difference, since default.qubit loses some of these gradients."""
    program, t, direction = program_with(OPERATIONS[name]), numbers(4), numbers(4, seed=1)
    ours, theirs = (qml.QNode(program, dev) for dev in (device(), qml.device("default.qubit")))
    slope = (mix(theirs(t + 1e-5 * direction)) - mix(theirs(t - 1e-5 * direction))) / 2e-5
    for framework in "autograd", "torch":
        (gradient,) = value_and_gradients(framework, ours, [t])[1]
        assert_close(np.asarray(gradient) @ direction, slope, 1e-7)


def test_a_template_with_too_many_axes_is_refused():
    gate = qml.AngleEmbedding(numbers(2, 2, 3), range(3))
    with pytest.raises(ValueError, match=r"shape \(2, 2\); it must have"):
        device().execute(QuantumScript([gate], [qml.expval(qml.Z(0))]))


def test_a_list_of_traced_numbers_is_decomposed_once():
    @qml.qnode(device())
    def program(t):
        Own([t[0], 0.3, 2 * t[1]], [0, 1, 2])
        return qml.expval(qml.Z(0) + qml.Z(2))

    for t in numbers(2, 2):
        CALLS.clear()
        angles = t * [1, 2]
        expected = -np.sin(np.sin(angles)) * np.cos(angles) * [1, 2]
        assert_close(qml.grad(program)(qml.numpy.array(t)), expected)
    assert not CALLS


def layers(x, w):
    qml.AngleEmbedding(x, range(3))
    qml.StronglyEntanglingLayers(w, range(3))
    return qml.expval(qml.Z(0))


def test_the_length_of_a_batch_is_no_part_of_the_structure(builds):
    for seed, rows in enumerate([2000, 2000, 7, 1]):  # long batches print alike
        compare(layers, numbers(rows, 3, seed=seed), numbers(2, 3, 3, seed=seed))
    assert len(builds) == 1


@in_each_framework
def test_the_tapes_of_parameter_shift_share_one_circuit(builds, framework):
    options = {"framework": framework, "diff_method": "parameter-shift"}
    compare(layers, numbers(3), numbers(1, 3, 3), **options)
    assert len(builds) <= 2  # PennyLane may run the value's tape without decomposing it


def test_circuits_that_share_a_long_sum_each_have_it_on_their_own_wires():
    words = [qml.pauli.string_to_pauli_word("".join(w)) for w in itertools.product("XYZ", repeat=4)]
    total = qml.dot(numbers(len(words)), words)
    for wires in [0, 1, 2, 3], [2, 0, 3, 1], [2, 0, 3, 1]:
        gates = [qml.Rot(0.3, 0.5 + place, 0.7, wire) for place, wire in enumerate(wires)]
        agrees(QuantumScript([*gates, qml.CNOT([1, 2])], [qml.probs(1), qml.expval(total)]))
        agrees(QuantumScript(gates, [qml.expval(total), qml.expval(qml.Z(0))]))


def test_the_cache_is_bounded_in_bytes_but_keeps_what_a_device_holds(builds, monkeypatch):
    def run(dev, wire):
        gates = [qml.QFT([wire, *range(-5, 0)]), qml.RX(0.1, wire)]
        dev.execute(QuantumScript(gates, [qml.expval(qml.Z(wire))]))

    monkeypatch.setattr(cache, "_MOST_BYTES", 2**13)
    dev = device()
    run(dev, 0)
    for wire in range(1, 40):
        run(device(max_memory=2**20 + wire), wire)
    gc.collect()
    structures = [one for one in cache._entries.values() if isinstance(one, structure.Structure)]
    assert len(structures) <= 1 + 8 + 2  # the process keeps eight runners that nothing holds
    run(dev, 0)
    assert len(builds) == 40


def test_the_matrices_of_ever_new_hamiltonians_count_towards_the_limit(builds, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 2**18)
    dev, words = device(), [qml.X(wire) for wire in range(10)]
    for factors in numbers(12, 10):  # each sum becomes a sparse matrix of over 2**16 bytes
        dev.execute(QuantumScript([], [qml.purity(0), qml.expval(qml.dot(factors, words))]))
    gc.collect()
    assert sum(isinstance(one, Measured) for one in cache._entries.values()) <= 4


def _set(container, key, value):
    return lambda: container.__setitem__(key, value)


def _matrix():
    matrix = random_unitary(2)
    return qml.QubitUnitary(matrix, [0, 1]), _set(matrix, ..., random_unitary(2, seed=1))


def _wide_matrix():
    matrix = np.exp(1j * numbers(32))
    return qml.DiagonalQubitUnitary(matrix, range(5)), _set(matrix, 2, 1j)


def _amplitudes():
    vector = np.array([0.6, 0, 0.8, 0])
    return qml.MottonenStatePreparation(vector, [0, 1]), _set(vector, ..., [0, 0.8, 0, 0.6])


def _weights():
    weights = numbers(1, 3, 3)
    return qml.StronglyEntanglingLayers(weights, range(3)), _set(weights, (0, 1, 1), 2.0)


def _data():
    op = qml.CRX(0.3, [0, 1])
    return op, lambda: setattr(op, "data", (1.1,))


def _hyperparameter():
    op = qml.AngleEmbedding(numbers(2), [0, 1])
    return op, _set(op.hyperparameters, "rotation", qml.RY)


def _pauli_word():
    op = qml.PauliRot(0.4, "XY", [0, 1])
    return op, _set(op.hyperparameters, "pauli_word", "ZX")


def _control_value():
    op = qml.ctrl(qml.IsingXX(0.4, [0, 1]), [2, 3], [1, 0])
    return op, _set(op.control_values, 1, True)


def _list_of_excitations():
    op = qml.UCCSD(numbers(1), WIRES, [[0, 1, 2]], [], BITS)
    return op, _set(op.hyperparameters, "s_wires", [[1, 2, 3]])


def _base_of_power():
    op = qml.pow(qml.RX(0.7, 0), 0.5)
    return op, lambda: setattr(op.base, "data", (1.2,))


def _attribute():
    op = Own(numbers(2), [0, 1])
    return op, lambda: setattr(op, "repeats", 2)


def _closure():
    scale = [1.0]

    def step(time, wires):
        qml.RX(scale[0] * time, wires[0]), qml.CRY(time, wires)

    return qml.TrotterizedQfunc(0.4, qfunc=step, wires=[0, 1]), _set(scale, 0, 3.0)


@pytest.mark.parametrize(
    "case",
    [
        *(_matrix, _wide_matrix, _amplitudes, _weights, _data, _hyperparameter, _pauli_word),
        *(_control_value, _list_of_excitations, _base_of_power, _attribute, _closure),
    ],
)
def test_an_operation_that_is_changed_in_place_is_run_as_it_is_now(case):
    op, change = case()
    before = [qml.Rot(0.3, 0.5 + wire, 0.7, wire) for wire in range(5)]
    tape = QuantumScript([*before, op, *before], [qml.probs(range(5))])
    first = agrees(tape)
    change()
    assert abs(agrees(tape) - first).max() > 1e-4


def test_an_array_that_is_changed_does_not_reach_an_equal_one_through_the_cache():
    angles = numbers(1)
    tape = lambda angles: QuantumScript([qml.pow(qml.RY(angles, 0), 1.0 + 2)], [qml.probs(0)])  # noqa: E731
    agrees(tape(angles))
    angles += 1
    agrees(tape(numbers(1)))


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [(None, "SCALE", 2.0), (SETTINGS, "shift", 0.3), (Own, "axis", qml.RX)],
)
def test_a_users_decomposition_runs_again_when_a_variable_changes(owner, name, value, monkeypatch):
    tape = QuantumScript([Own(numbers(2), [0, 1])], [qml.expval(qml.X(0) + 2 * qml.Z(1))])
    first, _ = agrees(tape), CALLS.clear()
    assert (device().execute(tape), CALLS) == (first, [])
    if owner is None:
        monkeypatch.setitem(globals(), name, value)
    else:
        monkeypatch.setattr(owner, name, value)
    assert abs(agrees(tape) - first) > 1e-3


def rotation_by(angle_of):
    """A user's class that a call of `type` makes. It is an RY by a function of its parameter."""
    gates = staticmethod(lambda t, wires: [qml.RY(angle_of(t), wires)])
    return type("Made", (qml.operation.Operation,), {"compute_decomposition": gates})


def forgiving(t):
    try:
        return float(t) % 0.7
    except Exception:
        return t


def remembered(t):
    SETTINGS.last = t
    return t


def logged(t):
    CALLS.append(t)
    return t


@pytest.mark.parametrize(
    "angle_of",
    [
        lambda t: 0.4 if t in {1, 3} else 0.0,
        lambda t: {1: 0.4}.get(t, 0.0),
        lambda t: t if isinstance(t, int) else 0.0,
        lambda t: t if np.isscalar(t) else 0.0,
        lambda t: t if np.asarray(t).dtype.kind == "i" else 0.0,
        lambda t: 0.4 if str(t) == "1" else 0.0,
        lambda t: np.imag(np.array([t, t]) * 1j)[0],
        *(forgiving, remembered, logged),
    ],
)
def test_a_users_decomposition_that_can_tell_symbols_from_numbers(angle_of, monkeypatch):
    monkeypatch.setattr(SETTINGS, "last", None, raising=False)
    CALLS.clear()
    kind = rotation_by(angle_of)
    for t in 1, 2, 1:
        tape = QuantumScript([kind(t, wires=0)], [qml.expval(qml.X(0))])
        assert_close(device().execute(tape), np.sin(angle_of(t)))
    CALLS.clear()


def test_a_users_decomposition_may_stop_a_gradient_under_any_name():
    kind = rotation_by(lambda t: t * constant(t))
    qnode = qml.QNode(lambda t: (kind(t, wires=0), qml.expval(qml.X(0)))[1], device())
    assert_close(qml.grad(qnode)(qml.numpy.array(0.5)), 0.5 * np.cos(0.25))


def test_a_users_decomposition_may_read_its_scale_from_anywhere(tmp_path, monkeypatch):
    module, path, table, lazy = types.ModuleType("own_settings"), str(tmp_path / "k"), [], [None]
    monkeypatch.setitem(sys.modules, module.__name__, module)

    def imported(t):
        import own_settings

        return t * own_settings.scale

    def with_attribute(t):
        return t * with_attribute.scale

    def with_default(t):
        lazy[0] = lazy[0] or 1.0
        return t * lazy[0]

    def with_table(t):
        if not table:
            table.append(1.0)
        return t * table[0]

    functions = [
        *(imported, with_attribute, with_default, with_table),
        lambda t: t * module.scale,
        lambda t: t * vars(module)["scale"],
        lambda t: t * (lambda given: given)(module).scale,
        lambda t: t * float(os.environ["OWN_SCALE"]),
        lambda t: t * np.loadtxt(path),
        lambda t: t * float(Path(path).read_text()),
    ]
    kinds = list(map(rotation_by, functions))
    for scale in 1.0, 2.0, 3.0:
        module.scale = with_attribute.scale = scale
        monkeypatch.setenv("OWN_SCALE", str(scale))
        np.savetxt(path, [scale])
        if scale > 1:
            lazy[0] = table[0] = scale
        tapes = [QuantumScript([kind(0.3, wires=0)], [qml.expval(qml.X(0))]) for kind in kinds]
        assert_close(device().execute(tapes), [np.sin(0.3 * scale)] * len(tapes))


def test_a_users_decomposition_may_read_its_own_name():
    class Named(qml.operation.Operation):
        def decomposition(self):
            return [qml.RY(float(self.name), 0)]

    for angle in 0.3, 0.8:
        op = Named(wires=0)
        op._name = str(angle)
        assert_close(device().execute(QuantumScript([op], [qml.expval(qml.X(0))])), np.sin(angle))


def test_a_hamiltonian_whose_groups_are_lists():
    energy = qml.Hamiltonian([1.0, 2.0], [qml.X(0), qml.Z(0)], _grouping_indices=[[0], [1]])
    agrees(QuantumScript([qml.RY(0.3, 0)], [qml.expval(energy)]))


class Noisy(qml.operation.Operation):
    def decomposition(self):
        return [qml.RY(np.random.uniform(), 0)]


@pytest.mark.parametrize(
    "op",
    [
        Noisy(wires=0),
        rotation_by(lambda t: scipy.stats.norm.rvs(t))(0.1, wires=0),  # noqa: PLW0108
        qml.adjoint(qml.RandomLayers(numbers(1, 20), WIRES, seed=None)),
        qml.QDrift(CHAIN + qml.X(0), 1.0, n=20),
    ],
)
def test_a_random_decomposition_is_drawn_again_in_each_call(op):
    tape = QuantumScript([op], [qml.expval(qml.Z(0) + 0.3 * qml.Z(1) + 0.1 * qml.Y(0))])
    assert len({float(device().execute(tape)) for _ in range(6)}) > 1


@pytest.mark.parametrize("convert", [np.array, torch.tensor])
def test_a_coefficient_that_is_changed_in_place_is_read_again(convert):
    coefficient, angle = convert(0.5), 0.9
    energy = qml.sum(qml.s_prod(coefficient, qml.Z(0)), qml.s_prod(2.0, qml.X(0)))
    evolution = qml.evolve(qml.s_prod(coefficient, qml.Y(0)), angle)
    tape = QuantumScript([evolution], [qml.expval(energy)])
    for k in 0.5, 0.5, -0.25, 1.0:
        coefficient *= k / float(coefficient)
        expected = k * np.cos(2 * k * angle) + 2 * np.sin(2 * k * angle)
        assert_close(float(device().execute(tape)), expected, 1e-6)


def test_observables_that_replace_each_other_are_told_apart():
    """Each is freed before the next is made, which may therefore get the same `id`."""
    for k in range(20):
        matrix = np.diag([1.0, k])
        energy = qml.Hamiltonian([1 + 1e-9 * k, 1.0], [qml.Z(0), qml.Z(k % 2)])
        tape = QuantumScript([qml.X(0)], [qml.expval(energy), qml.expval(qml.Hermitian(matrix, 0))])
        assert_close(device().execute(tape), [-1 - 1e-9 * k + (1 if k % 2 else -1), k], 1e-12)


def test_threads_share_the_cache_while_it_is_emptied(monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 2**14)
    programs = [program_with(OPERATIONS[name]) for name in ("own", "qaoa", "UCCSD", "constants")]
    tapes = [qml.tape.make_qscript(programs[i % 4])(numbers(4, seed=i)) for i in range(12)]
    expected, dev = qml.execute(tapes, qml.device("default.qubit")), device()
    with ThreadPoolExecutor(6) as pool:
        assert_same(tuple(pool.map(dev.execute, tapes * 5)), expected * 5)
