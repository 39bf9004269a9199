"""`jvp`, `metric_tensor`, and Jacobians by columns. tests/tangent has the higher orders."""

import gc
import pickle

import numpy as np
import pytest

import qshard as qs
from models import cosine_circuit, layers_circuit
from qshard import _forward_mode, _shared
from qshard._circuit import describe
from reference import assert_close, build, jacobians, outputs

SIZES = 4, 2, 9  # the wires, the inputs and the weights


def gates(c, x, w):
    c.amplitudes([x[0], 0.5, w[0]], [2, 3], imag=[0.1, x[1], 0.3])
    c.u3(w[1], x[0] * w[2], w[3], 0)
    c.h(1)
    c.cry(w[4] ** 2, 0, 2)
    c.cp(w[5] - x[1], 2, 1)
    c.single_excitation(w[6], 1, 3, inverse=True)
    c.pauli_rotation(w[7] + w[1], "Y0 X1 Z3")
    c.gphase(w[8])


def with_state(c, x, w):
    gates(c, x, w)
    c.state()


def with_readings(c, x, w):
    gates(c, x, w)
    c.expval({"X0 Z2": 0.5, "Y1": 1, "I": 1e6})
    c.probs([3, 0])


def data(*batch):
    rng = np.random.default_rng(0)
    return rng.uniform(0.2, 0.8, (*batch, SIZES[1])), rng.uniform(0.2, 0.8, SIZES[2])


def exact_jacobians(model, X, W):
    return map(np.array, zip(*(jacobians(model, SIZES[0], x, W) for x in X), strict=True))


@pytest.mark.parametrize("model", [with_state, with_readings])
def test_jvp_is_the_jacobian_times_the_tangents(model):
    sim, (X, W) = qs.Simulator(build(model, *SIZES)), data(3)
    JX, JW = sim.jacobian(X, W)
    rng = np.random.default_rng(1)
    dX, dW, many = rng.normal(size=X.shape), rng.normal(size=W.shape), rng.normal(size=(5, 1, 9))
    by_inputs, by_weights = (JX * dX[:, None]).sum(-1), JW @ dW
    y, dy = sim.jvp(X, W, dX, dW)
    assert_close(y, np.array([outputs(model, SIZES[0], x, W) for x in X]), 1e-9)
    assert_close(dy, by_inputs + by_weights)
    assert_close(sim.jvp(X, W, dX)[1], by_inputs)
    assert_close(sim.jvp(X, W, None, dW)[1], by_weights)
    assert_close(sim.jvp(X, W, None, None)[1], 0 * dy, 0)
    assert_close(sim.jvp(X, W, [0, 1], None)[1], JX[..., 1])
    assert_close(sim.jvp(X, np.tile(W, (3, 1)), None, dW)[1], by_weights)
    # The tangents' leading axes broadcast, and the outputs follow them.
    ys, dys = sim.jvp(X, W, dX, many)
    assert_close(ys, np.broadcast_to(y, dys.shape), 1e-9)
    assert_close(dys, by_inputs + (JW * many[:, None]).sum(-1))
    assert sim.jvp(X[:0], W, None, dW)[1].shape == (0, y.shape[1])


def test_each_row_has_its_own_scale():
    sizes = np.float32(10.0) ** np.arange(-30, 31, 5, np.float32)[:, None]
    y, dy = qs.Simulator(cosine_circuit()).jvp(np.float32([0.3]), np.float32([0.4]), sizes)
    assert y.dtype == dy.dtype == np.float32
    assert_close(dy / sizes, np.full(sizes.shape, -np.sin(0.7)), 1e-6)


@pytest.mark.parametrize(
    ("tangents", "message"),
    [
        (([1, 2], None), r"dX has shape \(2,\)"),
        ((np.ones((2, 1)), None), "dX has the leading axes"),
        ((None, [np.nan]), "dW must be finite"),
        ((None, [1e50]), "range of float32"),
        (([1j], None), "dX has dtype complex"),
    ],
)
def test_a_bad_tangent_is_named(tangents, message):
    with pytest.raises(ValueError, match=message):
        qs.Simulator(cosine_circuit()).jvp(np.ones((3, 1), "f4"), np.ones(1, "f4"), *tangents)


def test_a_large_jacobian_is_taken_by_columns(monkeypatch):
    monkeypatch.setattr(_forward_mode, "_LEAST_COTANGENTS", 0)
    sim, (X, W) = qs.Simulator(build(with_state, *SIZES), "cpu=1,cpu=2"), data(6)
    JX, JW = exact_jacobians(with_state, X, W)
    found = sim.jacobian(X.reshape(2, 3, -1), W)
    assert sim._latest is not sim._runner
    assert_close(found[0], JX.reshape(2, 3, 16, -1), 1e-9)
    assert_close(found[1], JW.reshape(2, 3, 16, -1), 1e-9)
    assert [(shard.first_row, shard.rows) for shard in sim.report()] == [(0, 2), (2, 4)]
    none, single = sim.jacobian(X.astype("f4"), np.tile(W, (6, 1)).astype("f4"), input_grad=False)
    assert none is None
    assert single.dtype == np.complex64
    assert_close(single, JW, 1e-5)
    assert_close(pickle.loads(pickle.dumps(sim)).jacobian(X, W)[1], JW, 1e-9)
    X[4, 0] = np.inf
    with pytest.raises(ValueError, match="row 4, column 0 of inputs"):
        sim.jacobian(X, W)


def test_a_jacobian_without_a_tangent_circuit_is_taken_by_rows():
    c = qs.Circuit(8)
    c.bit_flip(c.weights(1)[0], 0)
    c.probs()
    sim = qs.Simulator(c)
    assert_close(sim.jacobian(None, [0.2])[1][:, 0], np.eye(256)[128] - np.eye(256)[0])
    with pytest.raises(ValueError, match="bit_flip"):
        sim.jvp(None, [0.2], None, [1])


def test_the_tangent_of_a_density_matrix():
    def circuit(noise):
        c = qs.Circuit(SIZES[0])
        gates(c, c.inputs(SIZES[1]), c.weights(SIZES[2]))
        if noise:
            c.amplitude_damping(0.3, 1)
            c.readout_error(0.1, 0.2, 3)
        c.density_matrix([3, 1])
        return c

    X, W = data(1)
    for sim in map(qs.Simulator, map(circuit, (False, True))):
        y, dy = sim.jvp(X, W, None, W)
        assert_close(y, sim.run(X, W))
        assert_close(dy, sim.jacobian(X, W)[1] @ W)


@pytest.mark.parametrize("rows", [1, 19])
@pytest.mark.parametrize("order", [2, 3])
def test_gradients_of_higher_tangents_keep_their_digits_in_a_density_matrix(order, rows):
    """Skipping what the outputs cannot see must not mix the orders. The noise here does nothing."""

    def gradient(noise):
        c = qs.Circuit(3)
        x = c.inputs(4)
        c.amplitudes([0.9, x[0] + 0.7, 0.5, 0.4], [1, 0], imag=[0.1, 0.5, -0.3, 0.8])
        c.ryy(x[2], 2, 0, controls=[1])
        c.single_excitation(x[1], 2, 1)
        c.rxx(qs.atan(x[3] * x[1]), 0, 2)
        if noise:
            c.bit_flip(0, 0)
        c.expval({"X1 Z2": 0.8, "Z1": 0.5})
        c.expval({"X2": 0.8, "Z2": 0.5})
        sim = qs.Simulator(c)
        for _ in range(order):
            sim._runner = sim._runner.tangent(range(4), False)
        X = np.random.default_rng(0).uniform(-1, 1, (rows, 4 + 4 * order))
        return sim.vjp(X, None, np.ones((rows, 2)))[1][:, :4]

    assert_close(gradient(noise=True), gradient(noise=False))


def test_the_tangent_of_a_circuit_with_hidden_wires():
    text = """OPENQASM 3.0; input float a; input float b; qubit[2] q; bit m; bit[2] c;
        ry(a) q[0]; m = measure q[0]; reset q[0]; if (m) rx(b) q[1]; ry(b) q[0];"""
    c = qs.Circuit.from_qasm(text)
    c.expval("Z1")
    c.probs([0])
    a, b = 0.7, 1.1
    by_a = [(np.cos(b) - 1) * np.sin(a) / 2, 0, 0]
    by_b = [-np.sin(b) * np.sin(a / 2) ** 2, -np.sin(b) / 2, np.sin(b) / 2]
    assert_close(qs.Simulator(c).jvp(None, [a, b], None, np.eye(2))[1], np.array([by_a, by_b]))


def test_the_metric_has_its_known_value():
    c = qs.Circuit(2)
    a, b, d = c.weights(3)
    c.rx(0.4, 0)
    c.ry(a, 0)
    c.cx(0, 1)
    c.rx(b, 0, inverse=True)
    c.ry(d, 1)
    expected = np.array([[0.212088, 0, 0], [0, 0.25, 0.097355], [0, 0.097355, 0.25]])
    assert_close(qs.Simulator(c).metric_tensor(None, [0.9, 0.5, 1.3]), expected, 1e-6)


@pytest.mark.parametrize("state_bytes", [1, 1 << 27])
def test_the_metric_is_of_the_whole_state_whatever_the_outputs(state_bytes, monkeypatch):
    monkeypatch.setattr(_forward_mode, "_MOST_STATE_BYTES", state_bytes)
    X, W = data(4)
    _, JW = exact_jacobians(with_state, X, W)
    states = np.array([outputs(with_state, SIZES[0], x, W) for x in X])
    across = JW - states[:, :, None] * (states.conj()[:, None] @ JW)
    expected = (across.conj().mT @ across).real
    sim = qs.Simulator(build(with_readings, *SIZES))
    assert_close(sim.metric_tensor(X, W), expected, 1e-9)
    found = sim.metric_tensor(X.reshape(2, 2, -1).astype("f4"), np.tile(W, (2, 1)).astype("f4"))
    assert found.dtype == np.float32
    assert_close(found, expected.reshape(2, 2, 9, 9), 1e-5)
    assert sim.metric_tensor(X[:0], W).shape == (0, 9, 9)


def test_the_metric_needs_one_state_but_no_weights():
    c = qs.Circuit(1)
    c.h(0)
    assert qs.Simulator(c).metric_tensor().shape == (0, 0)
    c.bit_flip(0.1, 0)
    with pytest.raises(ValueError, match="not pure"):
        qs.Simulator(c).metric_tensor()


def test_the_progress_bar_counts_the_callers_rows(capsys):
    qs.Simulator(build(with_state, *SIZES)).metric_tensor(*data(7), progress=True)
    assert "7/7" in capsys.readouterr().err.split("\r")[-1]


def test_a_hold_covers_the_tangents_of_its_runner():
    runner = _shared.runner(describe(layers_circuit(3)), "cpu", None, None)
    hold, tangent = _shared.hold(runner), runner.tangent(True, False)
    assert tangent is _shared.lookup(tangent.key) is runner.tangent(range(3), [])
    tangent.open()
    assert not tangent.is_budgeted
    del hold
    gc.collect()
    assert tangent.is_budgeted
