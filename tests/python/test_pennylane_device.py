"""How the device batches, caches, reports, hands over and refuses."""

import copy
import pickle

import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from pennylane.exceptions import DeviceError, WireError
from pennylane.tape import QuantumScript

import qshard as qs
from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    no_fallback,
    numbers,
    random_unitary,
)
from qshard._engine import Engine
from qshard.pennylane import _structure
from reference import assert_close

pytestmark = no_fallback


@pytest.fixture
def calls(monkeypatch):
    """The rows of each call to the library."""
    seen, run = [], Engine.run

    def spy(self, single, rows, *arrays, **how):
        seen.append(rows)
        run(self, single, rows, *arrays, **how)

    monkeypatch.setattr(Engine, "run", spy)
    return seen


def layers(x, w):
    qml.AngleEmbedding(x, range(3))
    qml.StronglyEntanglingLayers(w, range(3))
    return qml.expval(qml.Z(0))


def test_a_batch_is_one_call_that_the_devices_share(calls):
    dev = device(devices="cpu=1,cpu=3", max_workers=1, max_memory=2**24)
    qml.QNode(layers, dev)(numbers(40, 3), numbers(2, 3, 3))
    assert calls == [40]
    assert [(shard.device, shard.rows) for shard in dev.report()] == [("cpu", 10), ("cpu", 30)]


def test_the_tapes_of_parameter_shift_are_one_call(calls):
    f = qml.QNode(layers, device(), diff_method="parameter-shift")
    qml.jacobian(f, argnums=1)(numbers(5, 3), numbers(2, 3, 3))
    assert calls == [5, 5 * 2 * 18]


def test_the_groups_of_a_sampled_hamiltonian_are_one_call(calls):
    energy = qml.X(0) + qml.Y(0) @ qml.Z(1) + qml.Z(0)
    tape = QuantumScript([qml.RX(numbers(4), 0)], [qml.expval(energy)], shots=10)
    assert qml.execute([tape], device())[0].shape == (4,)
    assert calls == [3 * 4]


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_a_list_of_circuits_runs_by_structure_and_keeps_its_order(calls, convert):
    kinds, angles = [qml.RX, qml.RY, qml.RX, qml.RX, qml.RY], convert(numbers(5))
    tapes = [
        QuantumScript([kind(angle, 0), qml.RZ(0.1 * i, 0)], [qml.expval(qml.X(0)), qml.probs(0)])
        for i, (kind, angle) in enumerate(zip(kinds, angles, strict=True))
    ]
    found = qml.execute(tapes, device())
    assert calls == [3, 2]
    assert_same(found, qml.execute(tapes, qml.device("default.qubit")))


def test_many_tapes_go_in_pieces_of_bounded_size(calls, monkeypatch):
    monkeypatch.setattr("qshard.pennylane._jobs._MOST_NUMBERS", 4)
    tapes = [QuantumScript([qml.RX(t, 0)], [qml.expval(qml.Z(0))]) for t in numbers(5)]
    assert_close(device().execute(tapes), np.cos(numbers(5)))
    assert calls == [2, 2, 1]


def test_the_cache_is_by_structure_and_is_bounded():
    cache = _structure.description
    cache.cache_clear()
    for seed, rows in enumerate([2000, 2000, 7]):  # long batches print alike
        compare(layers, numbers(rows, 3, seed=seed), numbers(2, 3, 3, seed=seed))
    assert cache.cache_info().misses == 1
    for i in range(cache.cache_info().maxsize + 9):
        assert_close(device().execute(QuantumScript([], [qml.expval(i * qml.Z(0))])), i)
    assert cache.cache_info().currsize == cache.cache_info().maxsize


@pytest.mark.parametrize(
    ("x", "w", "expected"),
    [
        (torch.float32, torch.float64, torch.float32),
        (torch.float64, torch.float32, torch.float64),
        (torch.bfloat16, torch.float32, torch.float32),
        (torch.int64, torch.float32, torch.float64),
    ],
    ids=str,
)
def test_precision_follows_the_rows(x, w, expected):
    @qml.qnode(device())
    def program(x, w):
        qml.RX(x, 0)
        qml.IsingXY(w, [0, 1])
        return qml.expval(qml.Z(0)), qml.expval(qml.Hermitian(np.eye(2), 0)), qml.state()

    weight = torch.tensor(0.5, dtype=w, requires_grad=True)
    results = program(torch.ones(2, dtype=x), weight)
    assert [y.dtype for y in results] == [expected, expected, expected.to_complex()]
    assert torch.autograd.grad(results[0].sum(), weight)[0].dtype == w


def test_no_rows_give_no_rows():
    assert qml.QNode(layers, device())(numbers(0, 3), numbers(2, 3, 3)).shape == (0,)


def test_shots_under_jit_with_either_width_of_type():
    @qml.qnode(device(seed=0), shots=10_000)
    def program(t):
        qml.RX(t, 0)
        return qml.expval(qml.Z(0))

    for is_wide in False, True:
        with jax.enable_x64(is_wide):
            found = jax.jit(jax.value_and_grad(program))(0.6)
        assert_close(found, [np.cos(0.6), -np.sin(0.6)], 0.03)


def trainable_matrix(t):
    c, s = qml.math.cos(t[0]), qml.math.sin(t[0])
    qml.QubitUnitary(qml.math.stack([qml.math.stack([c, -s]), qml.math.stack([s, c])]), 0)


def postselection(t):
    qml.RY(t[0], 0)
    qml.CNOT([0, 1])
    qml.measure(1, postselect=1)


HANDED_OVER = {
    "QubitUnitary": trainable_matrix,
    "Exp": lambda t: qml.exp(qml.X(0), 0.3 + 0.1j),
    r"QubitUnitary on wires \[0, 1\]": lambda t: qml.QubitUnitary(
        np.stack([random_unitary(2), random_unitary(2, 1)]), [0, 1]
    ),
    r"QubitUnitary on wires \[1\]": lambda t: qml.QubitUnitary(np.diag([1, 0.5]), 1),
    "MidMeasure": postselection,
}


@in_each_framework
@pytest.mark.parametrize("cause", HANDED_OVER)
def test_what_the_library_cannot_take_goes_to_default_qubit(framework, cause):
    def program(t):
        qml.BasicEntanglerLayers(t[None, 1:], [0, 1])
        HANDED_OVER[cause](t)
        return qml.expval(qml.X(0) + qml.Z(0))

    with pytest.warns(UserWarning, match=f"cannot run the operation {cause}.* default.qubit runs"):
        compare(program, numbers(3), framework=framework)


@pytest.mark.parametrize(
    "gate", [qml.SpecialUnitary, lambda t, w: qml.exp(qml.X(w), t[0] + 1j * t[1])]
)
def test_trainable_exponentials_go_to_default_qubit(gate):
    def program(t):
        gate(t, 0)
        return qml.state()

    with pytest.warns(UserWarning, match="default.qubit runs"):
        compare(program, numbers(3), framework="torch")


def test_the_report_says_what_was_handed_over_and_why():
    tapes = [
        QuantumScript([qml.H(0)], [qml.classical_shadow(0)], shots=5),
        QuantumScript([qml.RX(numbers(3), 0)], [qml.probs(0)]),
    ]
    dev = device()
    with pytest.warns(UserWarning, match="ClassicalShadowMP"):
        assert [y.shape for y in qml.execute(tapes, dev)] == [(2, 5, 1), (3, 2)]
    assert [(shard.device, shard.rows, shard.failure) for shard in dev.report()] == [
        ("cpu", 3, ""),
        ("default.qubit", 1, ""),
        ("qshard.qubit", 0, "qshard.qubit cannot run the measurement ClassicalShadowMP"),
    ]


def test_higher_derivatives_and_forward_mode_say_what_to_do():
    f = qml.QNode(lambda t: layers(numbers(3), t * numbers(1, 3, 3)), device())
    for attempt in (
        lambda: qml.grad(qml.grad(f))(qml.numpy.array(0.3)),
        lambda: jax.hessian(f)(0.3),
        lambda: jax.jacfwd(f)(0.3),
    ):
        with pytest.raises(NotImplementedError, match="max_diff=2"):
            attempt()


def test_what_cannot_be_done_is_refused():
    def run(ops, measurement, dev=None, shots=None):
        qml.execute([QuantumScript(ops, [measurement], shots=shots)], dev or device())

    z = qml.expval(qml.Z(0))
    with pytest.raises(DeviceError, match=r"33 wires.* the most is 32"):
        run([qml.H(wire) for wire in range(33)], z)
    with pytest.raises(DeviceError, match="QubitDensityMatrix"):
        run([qml.QubitDensityMatrix(np.eye(2) / 2, 0)], z)
    with pytest.raises(DeviceError, match="Displacement"):
        run([qml.Displacement(0.1, 0.2, 0)], z)
    with pytest.raises(DeviceError, match="finite shots"):
        run([qml.H(0)], qml.state(), shots=5)
    with pytest.raises(DeviceError, match="analytic"):
        run([qml.H(0)], qml.sample(wires=0))
    with pytest.raises(DeviceError, match="jax and torch"):
        device().execute(
            QuantumScript([qml.RX(torch.ones(()), 0), qml.RX(jax.numpy.ones(()), 0)], [z])
        )
    with pytest.raises(WireError, match="not found on the device"):
        run([qml.H(2)], z, device(2))
    with pytest.raises(ValueError, match="batch sizes"):
        run([qml.RX(numbers(2), 0), qml.RY(numbers(3), 0)], z)
    with pytest.raises(qs.DeviceError, match="cuda:99"):
        run([qml.H(0)], z, device(devices="cuda:99"))
    with pytest.raises(ValueError, match="max_workers is 0"):
        device(max_workers=0)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))])
def test_a_device_that_has_run_can_be_copied(duplicate):
    dev, tape = (
        device(["a"], seed=1),
        QuantumScript([qml.H("a")], [qml.sample(wires="a")], shots=50),
    )
    dev.execute(tape)
    assert b"qshard.pennylane._" not in pickle.dumps(dev)
    assert_close(duplicate(dev).execute(tape), dev.execute(tape))


def test_snapshots():
    def program():
        qml.H(0)
        qml.Snapshot("halfway")
        qml.CNOT([0, 1])
        return qml.probs([0, 1])

    compare(program)
    with pytest.warns(UserWarning, match="Snapshots are not supported"):
        taken = qml.snapshots(qml.QNode(program, device(2)))()
    assert_close(taken["halfway"], np.array([1, 0, 1, 0]) / 2**0.5)
