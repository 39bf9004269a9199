"""Shapes, types and layouts of arrays, and what a simulator does beyond outputs."""

import ml_dtypes
import numpy as np
import pytest
from scipy.optimize import minimize

import qshard as qs
from models import cosine_circuit, layers_circuit
from reference import assert_close, build, outputs

rng = np.random.default_rng(0)


@pytest.fixture(scope="module")
def cosine():
    return qs.Simulator(cosine_circuit())


def sum_to(shape, array):
    while array.ndim > len(shape):
        array = array.sum(0)
    return array.sum(tuple(i for i, n in enumerate(shape) if n == 1), keepdims=True)


@pytest.mark.parametrize(
    ("x_axes", "w_axes"),
    [
        ((), ()),
        ((1,), ()),
        ((5,), ()),
        ((2, 3), ()),
        ((5,), (5,)),
        ((5,), (1, 1)),
        ((), (4,)),
        ((3,), (3, 1)),
        ((2, 1, 3), (4, 1)),
        ((0,), ()),
        ((3, 0), (3, 1)),
        ((1,), (0,)),
    ],
    ids=str,
)
def test_leading_axes_broadcast(cosine, x_axes, w_axes):
    X, W = rng.normal(size=(*x_axes, 1)), rng.normal(size=(*w_axes, 1))
    cotangent = rng.normal(size=(X + W).shape)
    assert_close(cosine.run(X, W), np.cos(X + W))
    y, dX, dW = cosine.vjp(X, W, cotangent)
    assert_close(y, np.cos(X + W))
    assert_close(dX, sum_to(X.shape, -np.sin(X + W) * cotangent))
    assert_close(dW, sum_to(W.shape, -np.sin(X + W) * cotangent))
    for slopes in cosine.jacobian(X, W):
        assert_close(slopes, -np.sin(X + W)[..., None])
    assert cosine.sample(X, W, shots=7).shape == (*y.shape[:-1], 7, 1)


@pytest.mark.parametrize(
    ("dtype", "beside_float32", "gradient"),
    [
        (np.float32, np.float32, np.float32),
        (">f4", np.float32, np.float32),
        (np.float16, np.float32, np.float16),
        (ml_dtypes.bfloat16, np.float32, ml_dtypes.bfloat16),
        (np.float64, np.float64, np.float64),
        (">f8", np.float64, np.float64),
        (np.longdouble, np.float64, np.longdouble),
        (np.int8, np.float32, np.float64),
        (np.uint16, np.float32, np.float64),
        (np.int32, np.float64, np.float64),
        (np.uint64, np.float64, np.float64),
        (bool, np.float32, np.float64),
    ],
)
def test_results_have_the_wider_type_and_gradients_their_arguments(
    cosine, dtype, beside_float32, gradient
):
    X = np.array([[0], [1]]).astype(dtype)
    for W, result in (np.float32([0.5]), beside_float32), (np.float64([0.5]), np.float64):
        tolerance = 1e-6 if result is np.float32 else 1e-12
        assert cosine.run(W, X).dtype == cosine.gram(X, None, W).dtype == result
        y, dX, dW = cosine.vjp(X, W, [[1], [1]])
        assert (y.dtype, dX.dtype, dW.dtype) == (result, gradient, W.dtype)
        assert [slopes.dtype for slopes in cosine.jacobian(X, W)] == [gradient, W.dtype]
        assert_close(y, np.cos([[0.5], [1.5]]), tolerance)
        expected = -np.sin([[0.5], [1.5]]).astype(gradient)
        assert_close(dX.astype(float), expected.astype(float), tolerance)


def test_lists_and_integers_alone_are_float64(cosine):
    assert cosine.run(np.float32([[0.5]]), [0.1]).dtype == np.float64
    assert cosine.run([[1]], np.float32([0.5])).dtype == np.float64
    assert cosine.run(np.int8([[1]]), np.int8([2])).dtype == np.float64


def test_float32_rows_do_not_round_float64_weights(cosine):
    X, step = np.float32([[0.3], [0.5]]), 1e-7
    slopes = (cosine.run(X, [2.5 + step]) - cosine.run(X, [2.5 - step])) / (2 * step)
    assert_close(slopes, [[-0.334988], [-0.141120]], 1e-6)
    assert minimize(lambda w: cosine.run(X, w).sum(), [2.5]).x == pytest.approx(np.pi - 0.4, 1e-5)
    # Rounding this weight to float32 would move it by more than a radian.
    half_turn = np.array([np.pi * (2**25 + 1)])
    assert cosine.sample(np.float32([0]), half_turn, shots=200, seed=0).all()


def test_without_inputs_the_weights_decide():
    c = qs.Circuit(1)
    c.ry(c.weights(1)[0], 0)
    c.state()
    sim = qs.Simulator(c)
    assert sim.run(None, np.float32([1])).dtype == np.complex64
    assert sim.run(np.zeros((3, 0), np.float32), [1.0]).dtype == np.complex128
    y, dX, dW = sim.vjp(None, [[1.0], [2.0]], [[0, 1], [0, 1]])
    assert dX is None
    assert_close(y[:, 1], np.sin([0.5, 1]))
    assert_close(dW, np.cos([[0.5], [1]]) / 2)
    JX, JW = sim.jacobian(None, np.float32([0]))
    assert (JX, JW.dtype) == (None, np.complex64)
    assert_close(JW, [[0], [0.5]], 1e-6)


def test_arrays_without_columns_give_rows_and_empty_gradients():
    c = qs.Circuit(1)
    c.expval("Z0")
    sim = qs.Simulator(c)
    X, W = np.zeros((3, 0)), np.zeros((2, 1, 0))
    y, dX, dW = sim.vjp(X, W, np.ones((2, 3, 1)))
    assert_close(y, np.ones((2, 3, 1)))
    assert (dX.shape, dW.shape) == (X.shape, W.shape)
    assert [slopes.shape for slopes in sim.jacobian(X, W)] == [(2, 3, 1, 0)] * 2
    assert sim.vjp(None, None, [1])[1:] == sim.jacobian() == (None, None)


def test_the_input_gradient_can_be_skipped(cosine):
    _, dX, dW = cosine.vjp([0.4], [0.3], [2], input_grad=False)
    assert dX is None
    assert_close(dW, [-2 * np.sin(0.7)])


def unaligned(array):
    moved = np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    assert not moved.flags.aligned
    return moved


@pytest.mark.parametrize(
    "disguise",
    [
        np.asfortranarray,
        lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: np.broadcast_to(a, a.shape),
        lambda a: np.ma.masked_array(a, mask=False),
        unaligned,
        np.ndarray.tolist,
    ],
)
def test_any_layout_gives_the_same_bits(disguise):
    sim = qs.Simulator(layers_circuit(3, 1), devices="cpu")
    arguments = rng.normal(size=(4, 3)), rng.normal(size=(4, 9)), rng.normal(size=(4, 3))
    found = sim.vjp(*map(disguise, arguments))
    for one, other in zip(found, sim.vjp(*arguments), strict=True):
        assert_close(one, other, 0)


def embedding(c, x, w):
    c.ry(x[0] * w[0], 0)
    c.rx(x[1], 1)
    c.cp(x[0] + w[0], 0, 1)
    c.h(1)


def fidelities(A, B, w):
    def states(table):
        return np.array([outputs(lambda *a: (embedding(*a), a[0].state()), 2, x, w) for x in table])

    return np.abs(states(A).conj() @ states(B).T) ** 2


@pytest.mark.parametrize("declare", [lambda c: None, lambda c: c.expval("Z0"), qs.Circuit.state])
def test_gram_whatever_the_outputs(declare):
    c = build(embedding, 2, 2, 1)
    declare(c)
    sim = qs.Simulator(c)
    A, B = rng.normal(size=(300, 2)), rng.normal(size=(4, 2))
    assert_close(sim.gram(A, B, [0.7]), fidelities(A, B, [0.7]))
    assert sum(shard.rows for shard in sim.report()) == 304
    assert_close(sim.gram(B, W=[0.7]), fidelities(B, B, [0.7]))
    assert sum(shard.rows for shard in sim.report()) == 4


def test_gram_broadcasts_like_a_matrix_product():
    sim = qs.Simulator(build(embedding, 2, 2, 1))
    A, B, W = rng.normal(size=(2, 1, 3, 2)), rng.normal(size=(4, 2)), rng.normal(size=(5, 1))
    assert_close(sim.gram(A, B, W), [[fidelities(a[0], B, w) for w in W] for a in A])
    assert sim.gram(B[:0], B, W[0]).shape == (0, 4)
    assert sim.gram(B, B[:0], W[0]).shape == (4, 0)
    assert sim.gram(B.astype(np.float32), None, np.float32(W[0])).dtype == np.float32
    assert sim.gram(B.astype(np.float32), B, np.float32(W[0])).dtype == np.float64


def test_a_gram_matrix_of_several_blocks(cosine):
    A = rng.normal(size=(1500, 1))
    assert_close(cosine.gram(A, W=[0.3]), np.cos((A - A.T) / 2) ** 2)


def test_outputs_and_gram_take_turns_under_a_cap():
    sim = qs.Simulator(cosine_circuit(), max_memory=2**20)
    for _ in range(2):
        assert_close(sim.gram([[0.0], [np.pi]], W=[0]), np.eye(2))
        assert_close(sim.run([0.4], [0.3]), [np.cos(0.7)])
        assert [shard.rows for shard in sim.report()] == [1]


def test_samples_have_wire_0_first_and_need_no_outputs():
    c = qs.Circuit(4)
    c.basis_state(c.inputs(2), [0, 1])
    c.h(2)
    c.cx(2, 3)
    bits = qs.Simulator(c).sample([[1, 0], [0, 1]], shots=200, seed=2**64 - 1)
    assert (bits.shape, bits.dtype) == ((2, 200, 4), np.int64)
    assert (bits[..., :2] == [[[1, 0]], [[0, 1]]]).all()
    assert (bits[..., 2] == bits[..., 3]).all()
    assert 150 < bits[..., 2].sum() < 250


def test_the_report_follows_fixed_shares():
    sim = qs.Simulator(cosine_circuit(), devices="cpu=3,cpu=1", max_workers=1)
    assert sim.report() == []
    sim.run(np.zeros((4, 100, 1)), [0])
    shards = [(s.device, s.first_row, s.rows, s.failure) for s in sim.report()]
    assert shards == [("cpu", 0, 300, ""), ("cpu", 300, 100, "")]
    assert all(shard.seconds > 0 for shard in sim.report())


def test_a_long_report_is_whole():
    sim = qs.Simulator(cosine_circuit(), devices=",".join(["cpu=1"] * 12))
    sim.run(np.zeros((12, 1)), [0])
    assert [shard.first_row for shard in sim.report()] == list(range(12))


def test_every_device_found_runs():
    found = qs.devices()
    assert found[0].name == "cpu"
    X = np.float32([[0.1], [0.4]])
    for device in found:
        assert device.description
        assert device.memory > 0
        sim = qs.Simulator(cosine_circuit(), devices=device.name)
        assert_close(sim.run(X, [0.3]), np.cos(X + 0.3), 1e-6)
        assert {shard.device for shard in sim.report()} == {device.name}


def test_devices_may_be_a_list_and_memory_a_whole_float():
    cpu = qs.Device("cpu", "", 0)
    sim = qs.Simulator(cosine_circuit(), [cpu, "cpu"], max_memory=2e9)
    assert_close(sim.run([[0], [1]], [0]), np.cos([[0], [1]]))
    assert sim.__getstate__()[1:] == ("cpu,cpu", None, 2_000_000_000)
    assert repr(sim) == "<Simulator: wires=1, inputs=1, weights=1, outputs=1>"
