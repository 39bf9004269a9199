"""Tests how the device batches, caches, reports, falls back to default.qubit, and refuses."""

import copy
import pickle

import jax
import numpy as np
import pennylane as qml
import pytest
import scipy.optimize
import torch
from pennylane.exceptions import DeviceError, WireError
from pennylane.tape import QuantumScript

import qshard as qs
from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    leaves,
    no_fallback,
    numbers,
)
from qshard._runner import Runner
from qshard.pennylane import QshardQubit
from reference import assert_close

pytestmark = no_fallback


@pytest.fixture
def calls(monkeypatch):
    """Records the number of rows of each call to the library."""
    seen, run = [], Runner.run

    def spy(self, single, rows, *arrays, **how):
        seen.append(rows)
        run(self, single, rows, *arrays, **how)

    monkeypatch.setattr(Runner, "run", spy)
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
    monkeypatch.setattr("qshard.pennylane._running.jobs._MOST_NUMBERS", 4)
    tapes = [QuantumScript([qml.RX(t, 0)], [qml.expval(qml.Z(0))]) for t in numbers(5)]
    assert_close(device().execute(tapes), np.cos(numbers(5)))
    assert calls == [2, 2, 1]


@pytest.mark.parametrize(
    ("x", "w", "expected"),
    [
        (torch.float32, torch.float64, torch.float64),
        (torch.float64, torch.float32, torch.float64),
        (torch.bfloat16, torch.float32, torch.float32),
        (torch.int64, torch.float32, torch.float32),
    ],
    ids=str,
)
def test_precision_is_the_widest_among_the_tensors(x, w, expected):
    @qml.qnode(device())
    def program(x, w):
        qml.RX(x, 0)
        qml.IsingXY(w, [0, 1])
        return qml.expval(qml.Z(0)), qml.expval(qml.Hermitian(np.eye(2), 0)), qml.state()

    weight = torch.tensor(0.5, dtype=w, requires_grad=True)
    results = program(torch.ones(2, dtype=x), weight)
    assert [y.dtype for y in results] == [expected, expected, expected.to_complex()]
    assert torch.autograd.grad(results[0].sum(), weight)[0].dtype == w


def turns(x, w, coefficient=1.0):
    qml.RY(x, 0)
    qml.RY(w, 0)
    return qml.expval(qml.s_prod(coefficient, qml.Z(0)))


@pytest.mark.parametrize("method", ["best", "parameter-shift"])
def test_arrays_of_numpy_beside_tensors_are_constants(method):
    f, x = qml.QNode(turns, device(), diff_method=method), np.array([0.3, 0.5])
    assert f(x, torch.tensor(2.5)).dtype == torch.float32
    assert f(x, torch.tensor(2.5), torch.tensor(1.0).double()).dtype == torch.float64
    assert f(np.float32(x), np.float32(2.5)).dtype == np.float64
    with jax.enable_x64():
        assert f(x, jax.numpy.float32(2.5)).dtype == np.float32
        assert f(jax.numpy.float32(x), jax.numpy.float64(2.5)).dtype == np.float64


def test_float32_rows_do_not_round_a_float64_weight():
    f, x = qml.QNode(turns, device()), qml.numpy.array([0.3, 0.5], np.float32, requires_grad=False)
    slopes = [-0.334988, -0.141120]
    assert_close(qml.gradients.finite_diff(f)(x, qml.numpy.array(2.5)), slopes, 1e-6)
    rows, w = torch.tensor([0.3, 0.5]), torch.tensor(2.5, dtype=torch.float64, requires_grad=True)
    differences = qml.gradients.finite_diff(qml.QNode(lambda w: turns(rows, w), device()))
    assert_close(differences(w).detach(), slopes, 1e-6)
    best = scipy.optimize.minimize(lambda w: f(x, w[0]).sum(), [2.5])
    assert_close(best.x, [np.pi - 0.4], 1e-4)


@pytest.mark.parametrize(
    ("c_dtype", "real"), [(np.complex64, "float32"), (np.complex128, "float64")]
)
def test_c_dtype_chooses_the_precision(c_dtype, real):
    dev = pickle.loads(pickle.dumps(device(c_dtype=c_dtype)))
    assert dev.c_dtype is c_dtype
    for x in np.float32(0.3), 0.3, torch.tensor(0.3), torch.tensor(0.3).double():
        assert str(qml.QNode(turns, dev)(x, 0.2).dtype).endswith(real)
    with jax.enable_x64():
        shifted = qml.QNode(turns, dev, diff_method="parameter-shift")
        found = jax.jit(jax.value_and_grad(shifted))(0.3, 0.2)
    assert_close(found, [np.cos(0.5), -np.sin(0.5)], 1e-6)
    with pytest.raises(TypeError, match=r"must be numpy\.complex64 or"):
        device(c_dtype=np.float32)


def test_a_stored_device_that_has_no_c_dtype_opens():
    state = device().__getstate__()
    del state["_single"]
    dev = object.__new__(QshardQubit)
    dev.__setstate__(state)
    assert dev.c_dtype is None
    assert_close(qml.QNode(turns, dev)(0.3, 0.2), np.cos(0.5))


@pytest.mark.parametrize("method", ["finite-diff", "spsa"])
def test_small_differences_are_taken_in_double(method):
    def program(w):
        qml.RX(np.float32([0.5]), 0)
        qml.RY(w, 0)
        return qml.expval(qml.Z(0))

    slope = qml.jacobian(qml.QNode(program, device(), diff_method=method))(qml.numpy.array(0.5))
    assert_close(slope, [-np.cos(0.5) * np.sin(0.5)], 1e-6)


def test_torch_results_can_be_changed_in_place():
    t = torch.tensor(numbers(3), requires_grad=True)
    tape = QuantumScript([qml.RX(t, 0)], [qml.expval(qml.Z(0)), qml.probs(0)])
    (z, p), (other, _) = qml.execute([tape, tape], device(), "backprop")
    loss = z.square().sum()
    p += 1
    other *= 2
    assert p.view(-1).shape == (6,)
    assert_same(torch.autograd.grad(loss + other.sum(), t)[0], -(2 * t).sin() - 2 * t.sin())


def test_a_key_of_jax_repeats_its_samples_also_under_jit():
    key = jax.random.key(3)

    def program(t):
        qml.RX(t, 0)
        return qml.sample(wires=0)

    def sample(t):
        return qml.QNode(program, device(1, seed=key), shots=64)(t)

    again = qml.QNode(program, device(seed=key), shots=64)
    assert_close(again(1.5), again(1.5))
    assert_close(jax.jit(sample)(1.5), again(1.5))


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


HANDED_OVER = {
    "Exp": lambda t: qml.exp(qml.X(0), 0.3 + 0.1j),
    r"QubitUnitary on wires \[1\]": lambda t: qml.QubitUnitary(np.diag([1, 0.5]), 1),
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
    "gate",
    [
        lambda t, w: qml.exp(qml.X(w), t[0] + 1j * t[1]),
        lambda t, w: qml.exp(1j * qml.Z(w), 1j * t[0]),
    ],
)
def test_exponentials_that_are_not_unitary_go_to_default_qubit(gate):
    def program(t):
        qml.RY(t[2], 0)
        gate(t, 0)
        return qml.state()

    with pytest.warns(UserWarning, match="default.qubit runs"):
        compare(program, numbers(3), framework="torch")


def test_the_report_says_what_was_handed_over_and_why():
    tapes = [
        QuantumScript([qml.H(0)], [qml.classical_shadow(0), qml.probs(0)], shots=5),
        QuantumScript([qml.RX(numbers(3), 0)], [qml.probs(0)]),
    ]
    dev = device()
    with pytest.warns(UserWarning, match="ClassicalShadowMP"):
        assert [y.shape for y in leaves(qml.execute(tapes, dev))] == [(2, 5, 1), (2,), (3, 2)]
    assert [(shard.device, shard.rows, shard.failure) for shard in dev.report()] == [
        ("cpu", 3, ""),
        ("default.qubit", 1, ""),
        ("qshard.qubit", 0, "qshard.qubit cannot run the measurement ClassicalShadowMP"),
    ]


def test_what_cannot_be_done_is_refused():
    def run(ops, measurement, dev=None, shots=None):
        qml.execute([QuantumScript(ops, [measurement], shots=shots)], dev or device())

    z = qml.expval(qml.Z(0))
    with pytest.raises(DeviceError, match=r"33 wires.* the most is 32"):
        run([qml.H(wire) for wire in range(33)], z)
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
