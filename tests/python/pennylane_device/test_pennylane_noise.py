"""Tests channels, noise models and qshard.mixed, against default.mixed and closed forms."""

import functools
import pickle

import jax
import numpy as np
import pennylane as qml
import pytest
import scipy.sparse
import torch
from pennylane import numpy as pnp
from pennylane.exceptions import DeviceError

from manual import code_and_output
from pennylane_support import (
    assert_same,
    compare,
    device,
    in_each_framework,
    mix,
    no_fallback,
    numbers,
    objects_built,
    plain,
    random_unitary,
    value_and_gradients,
)
from qshard.pennylane import TorchLayer, compile
from reference import assert_close, slopes
from torch_support import SIX_PLACES

pytestmark = [no_fallback, pytest.mark.filterwarnings("error:compile cannot make one circuit")]
on_each_device = pytest.mark.parametrize("name", ["qshard.qubit", "qshard.mixed"])


def mixed(wires=None, **options):
    return qml.device("qshard.mixed", wires=wires, **options)


def compare_with_mixed(program, *arguments, **options):
    compare(program, *arguments, names=("qshard.mixed", "default.mixed"), **options)


def kraus_matrices(n_wires, count=2):
    """Blocks of the first columns of a unitary keep the trace."""
    size = 2**n_wires
    return list(random_unitary(n_wires + 1)[:, :size].reshape(count, size, size))


def density_matrix(n_wires):
    return sum(k[:, :1] @ k[:, :1].conj().T for k in kraus_matrices(n_wires))


def entangle(t):
    for wire in range(3):
        qml.Rot(t, 0.4 + wire, 0.9, wire)
        qml.CNOT([wire, (wire + 1) % 3])


def around(channel):
    def program(t, p):
        entangle(t[0])
        channel(p)
        entangle(t[1])
        return qml.expval(qml.X(0) @ qml.Y(2) + 0.5 * qml.Z(1)), qml.probs([2, 0])

    return program


STRENGTHS = np.array([0.3, 0.45])
CHANNELS = {
    "AmplitudeDamping": lambda p: qml.AmplitudeDamping(p[0], 0),
    "BitFlip": lambda p: qml.BitFlip(p[0], 1),
    "DepolarizingChannel": lambda p: qml.DepolarizingChannel(p[1], 2),
    "GeneralizedAmplitudeDamping": lambda p: qml.GeneralizedAmplitudeDamping(p[0], p[1], 0),
    "PauliError": lambda p: qml.PauliError("XIZ", p[0], [2, 1, 0]),
    "PhaseDamping": lambda p: qml.PhaseDamping(p[1], 1),
    "PhaseFlip": lambda p: qml.PhaseFlip(p[0], 2),
    "QubitChannel": lambda p: qml.QubitChannel(kraus_matrices(2), [2, 0]),
    "ResetError": lambda p: qml.ResetError(p[0], 0.2, 0),
    "ThermalRelaxationError": lambda p: qml.ThermalRelaxationError(p[0], 2.0, 1 + p[1], p[1], 1),
}


def all_channels(p):
    for channel in CHANNELS.values():
        channel(p / 4)


def test_these_are_all_of_pennylanes_channels():
    assert set(CHANNELS) == qml.ops.channel.__qubit_channels__


@pytest.mark.parametrize("channel", CHANNELS.values(), ids=CHANNELS)
def test_a_channel_acts_as_on_default_mixed(channel):
    compare_with_mixed(around(channel), numbers(2), STRENGTHS)


@in_each_framework
def test_strengths_have_gradients(framework):
    program, arguments = around(all_channels), [numbers(2), STRENGTHS]
    found = value_and_gradients(framework, qml.QNode(program, device()), arguments)
    assert_same(jax.tree.map(plain, found), on_default_mixed(all_channels), 1e-9)


@functools.cache
def on_default_mixed(channel):
    """The results and, since default.mixed cannot differentiate all channels, their differences."""
    qnode = qml.QNode(around(channel), qml.device("default.mixed", wires=3))
    gradient = slopes(lambda both: mix(qnode(both[:2], both[2:])), np.r_[numbers(2), STRENGTHS])
    return qnode(numbers(2), STRENGTHS), (gradient[:2], gradient[2:])


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_power_repeats_a_channel(count):
    power = qml.pow(qml.prod(qml.BitFlip(0.1, 0), qml.X(0)), count)
    assert_close(measured(device(), power, qml.pow(qml.BitFlip(0.25, 0), 2)), (-0.8) ** count / 4)


def test_channels_under_a_condition():
    """The condition holds in three of the four cases, and a measured wire is used again."""

    def otherwise(p):
        qml.BitFlip(p[1], 2)

    def conditional(p):
        qml.RY(1.1, "a"), qml.RY(0.8, "b")
        first = qml.measure("a", reset=True)
        qml.CNOT(["b", "a"])
        qml.cond(first | qml.measure("a"), all_channels, otherwise)(p)

    share, arguments = 1 - (np.cos(0.55) * np.cos(0.4)) ** 2, [numbers(2), STRENGTHS]
    branches = on_default_mixed(all_channels), on_default_mixed(otherwise)
    expected = jax.tree.map(lambda a, b: share * a + (1 - share) * b, *branches)
    qnode = qml.QNode(around(conditional), device())
    for f in qnode, compile(qnode):
        assert_same(value_and_gradients("autograd", f, arguments), expected, 1e-9)


@pytest.mark.parametrize("method", ["backprop", "parameter-shift"])
def test_a_conditional_channel_on_the_measured_wire(method):
    @qml.qnode(device(), diff_method=method)
    def program(t, gamma):
        qml.RY(t, 0)
        qml.cond(qml.measure(0), qml.AmplitudeDamping)(gamma, 0)
        return qml.expval(qml.Z(0))

    found = qml.grad(program)(pnp.array(0.7), pnp.array(0.25))
    assert_close(found, [-0.75 * np.sin(0.7), 1 - np.cos(0.7)], 1e-6)


def damped(t, gamma):
    qml.RY(t, 0), qml.AmplitudeDamping(gamma, 0)
    return qml.expval(qml.Z(0))


def test_second_derivatives_pass_a_strength_that_is_an_untrained_tensor():
    qnode, t, expected = (
        qml.QNode(damped, device()),
        torch.tensor(0.5).double(),
        -0.75 * np.cos(0.5),
    )
    gamma = torch.tensor(0.25)
    for f in qnode, lambda t, _: compile(qml.QNode(lambda t: damped(t, gamma), device()))(t):
        assert_close(torch.autograd.functional.hessian(lambda t, f=f: f(t, gamma), t), expected)
    assert_close(jax.hessian(qnode)(jax.numpy.array(0.5), jax.numpy.array(0.25)), expected, 1e-6)


def test_an_untrained_strength_is_still_a_tensor_of_the_call():
    qnode, gamma = qml.QNode(damped, device()), torch.tensor(0.25)
    assert qnode(np.pi, gamma).dtype == torch.float32
    assert qnode(torch.tensor(np.pi), gamma.double()).dtype == torch.float64
    gamma[...] = 0.125
    assert_close(qnode(np.pi, gamma), -0.75, 1e-6)
    qnode(np.pi, gamma.requires_grad_()).backward()
    assert_close(gamma.grad, 2, 1e-6)


def test_strengths_may_have_a_batch():
    def channels(p):  # PauliError's constructor refuses a batch.
        for name in CHANNELS.keys() - {"PauliError"}:
            CHANNELS[name](p)

    qnode, t = qml.QNode(around(channels), device()), numbers(2)
    batch = torch.tensor(np.outer(STRENGTHS, [0.1, 0.5, 1]), requires_grad=True)
    together = qnode(t, batch)
    alone = tuple(map(torch.stack, zip(*(qnode(t, p) for p in batch.T), strict=True)))
    assert_same(together, alone)
    assert_same(*(torch.autograd.grad(mix(y), batch) for y in (together, alone)))


def test_compile_takes_strengths_as_inputs_and_as_weights():
    qnode, t = qml.QNode(around(all_channels), qml.device("default.mixed", wires=3)), numbers(2)
    assert_same(
        value_and_gradients("autograd", compile(qnode), [t, STRENGTHS]),
        on_default_mixed(all_channels),
        1e-9,
    )
    rows = compile(qnode, "p")(t, np.array([STRENGTHS / 2, STRENGTHS]))
    assert_same(tuple(result[1] for result in rows), on_default_mixed(all_channels)[0])


def test_a_layer_for_a_batch_takes_strengths_from_its_inputs():
    @qml.qnode(device(1))
    def circuit(inputs, angle):
        qml.RY(angle, 0), qml.BitFlip(inputs[:, 0], 0)
        return qml.expval(qml.Z(0))

    layer = TorchLayer(circuit, {"angle": ()}, torch.nn.init.zeros_)
    assert_close(plain(layer(torch.tensor([[0.1], [0.2], [1]]))), [0.8, 0.6, -1], 1e-6)


@pytest.mark.parametrize("method", ["parameter-shift", "finite-diff"])
def test_gradient_transforms_shift_angles_and_strengths(method):
    def program(t, p):
        qml.RY(t, 0), qml.BitFlip(p[0], 0), qml.AmplitudeDamping(p[1], 0)
        return qml.expval(qml.Z(0))

    compare_with_mixed(
        program, 0.7, STRENGTHS, framework="autograd", diff_method=method, tolerance=1e-6
    )


def test_a_repeated_call_builds_nothing_for_its_channels():
    def tape(p):
        trained = torch.tensor(p, requires_grad=True)
        return qml.tape.make_qscript(around(all_channels))(numbers(2), trained)

    dev, first, second = device(), tape(STRENGTHS), tape(STRENGTHS / 2)
    dev.execute(first)
    assert objects_built(lambda: dev.execute(second)) == []


def test_a_strength_or_a_kraus_matrix_may_change_in_place():
    p, matrices = np.array(0.0), [np.eye(2), np.zeros((2, 2))]
    tape = qml.tape.QuantumScript(
        [qml.BitFlip(p, 0), qml.QubitChannel(matrices, 1)], [qml.probs([0, 1])]
    )
    assert_close(device().execute(tape), [1, 0, 0, 0])
    p[...], matrices[0][...], matrices[1][...] = 0.25, [[0, 0], [0, 1]], [[0, 0], [1, 0]]
    assert_close(device().execute(tape), [0, 0.75, 0, 0.25])


def test_kraus_matrices_have_gradients():
    """PennyLane's constructor takes trainable matrices only from JAX."""

    def channel(p):
        cos, sin = qml.math.cos(p[0]), qml.math.sin(p[0])
        qml.QubitChannel([*(cos * k for k in kraus_matrices(2)), sin * np.eye(4)[::-1]], [2, 0])

    qnode = qml.QNode(around(channel), device())
    found = value_and_gradients("jit", qnode, [numbers(2), STRENGTHS])
    assert_same(jax.tree.map(plain, found), on_default_mixed(channel), 1e-9)


def test_a_channel_of_the_users_own_class_and_one_within_an_operation():
    class Flip(qml.BitFlip):
        @staticmethod
        def compute_kraus_matrices(p):
            return qml.BitFlip.compute_kraus_matrices(2 * p)

    class NoisyRY(qml.operation.Operation):
        @staticmethod
        def compute_decomposition(t, wires):
            return [qml.RY(t, wires), qml.BitFlip(t / 10, wires), Flip(0.05, wires)]

    qnode = qml.QNode(lambda t: (NoisyRY(t, 0), qml.expval(qml.Z(0)))[1], device())
    assert_close(qnode(0.7), 0.8 * 0.86 * np.cos(0.7))
    assert_close(qml.grad(qnode)(pnp.array(0.7)), -0.8 * (0.86 * np.sin(0.7) + 0.2 * np.cos(0.7)))


@pytest.mark.parametrize("is_first", [True, False])
def test_a_density_matrix_replaces_the_state_of_its_wires(is_first):
    def program(t, p):
        if not is_first:
            qml.RY(t[0], 0), qml.CNOT([0, 1])
        qml.QubitDensityMatrix(p[0] * density_matrix(2) + (1 - p[0]) * np.eye(4) / 4, [2, 0])
        entangle(t[1])
        return qml.expval(qml.Y(0) @ qml.X(1)), qml.probs([2, 1])

    compare_with_mixed(program, numbers(2), STRENGTHS, framework="autograd", wires=3)


def test_density_matrices_may_be_a_batch_or_the_inputs_of_compile():
    qnode = qml.QNode(lambda rho: (qml.QubitDensityMatrix(rho, 0), qml.probs(0))[1], device())
    batch = np.array([np.diag([0.2, 0.8]), np.full((2, 2), 0.5)])
    for f in qnode, compile(qnode, "rho"):
        assert_close(f(batch), [[0.2, 0.8], [0.5, 0.5]])


def hermitian(n_wires):
    return density_matrix(n_wires) + np.diag(np.arange(2**n_wires))


def every_measurement():
    return (
        qml.state(),
        qml.density_matrix([2, 0]),
        qml.purity([0, 1]),
        qml.vn_entropy([1], log_base=2),
        qml.mutual_info([2], [0]),
        qml.probs([1, 0]),
        qml.probs(op=qml.Y(2) @ qml.H(0)),
        qml.expval(qml.Hermitian(hermitian(2), [2, 1])),
        qml.expval(0.3 * qml.X(0) @ qml.Y(1) + qml.Projector([1], [2])),
        qml.var(qml.Hermitian(hermitian(1), 0) @ qml.Y(1)),
    )


@pytest.mark.parametrize(
    ("framework", "t"), [("numpy", numbers(3)), ("autograd", 0.3), ("torch", 0.3), ("jit", 0.3)]
)
def test_every_measurement_of_a_noisy_state(framework, t):
    def program(t):
        entangle(t), qml.AmplitudeDamping(0.3, 1), qml.DepolarizingChannel(0.2, 0), entangle(0.5)
        return every_measurement()

    compare_with_mixed(program, t, framework=framework, wires=3, tolerance=1e-9)


def test_a_sparse_observable_beside_an_entropy():
    @qml.qnode(device())
    def program(t):
        qml.RY(t, 0), qml.BitFlip(0.1, 0)
        z = qml.SparseHamiltonian(scipy.sparse.csr_matrix(np.diag([1.0, -1])), 0)
        return qml.expval(z), qml.purity(0)

    assert_close(qml.grad(lambda t: program(t)[0])(pnp.array(0.7)), -0.8 * np.sin(0.7))


@pytest.mark.parametrize("wires", [None, ["c", "a", "b"]])
def test_the_state_of_qshard_mixed_is_a_density_matrix_without_noise_too(wires):
    def program():
        qml.RY(0.7, "b"), qml.CNOT(["b", "a"]), qml.S("a"), qml.H("a")
        return qml.state()

    compare_with_mixed(program, wires=wires)
    expected = qml.QNode(program, qml.device("default.mixed", wires=wires))
    assert_same(compile(expected)(), expected())


def test_shots_and_shadows_follow_the_noisy_state():
    def program(*measurements):
        qml.RY(0.7, 0), qml.CNOT([0, 1]), qml.DepolarizingChannel(0.3, 1)
        return tuple(measure() for measure in measurements)

    qnode = qml.QNode(program, mixed(2, seed=1, readout_prob=0.05), shots=20_000)
    xx, expected = lambda: qml.X(0) @ qml.X(1), 0.81 * 0.6 * np.sin(0.7)
    mean, samples = qnode(lambda: qml.expval(xx()), lambda: qml.sample(qml.Z(1)))
    assert_close([mean, samples.mean()], [expected, 0.9 * 0.6 * np.cos(0.7)], 0.03)
    assert_close(qnode(lambda: qml.shadow_expval(xx(), seed=2))[0], expected, 0.06)


def test_readout_errors_are_the_same_on_every_path():
    """The library misreads Pauli words itself, unless other results need a density matrix."""

    def program(needs_density):
        entangle(0.3)
        words = (
            qml.expval(qml.X(0) @ qml.Y(1) + 0.5 * qml.Z(2)),
            qml.var(qml.Y(1)),
            qml.probs([2, 0]),
        )
        if not needs_density:
            return words
        return *words, qml.var(qml.X(0) + qml.Z(1)), qml.expval(qml.Hermitian(hermitian(2), [0, 2]))

    qnode = qml.QNode(program, mixed(3, seed=0, readout_prob=0.2))
    exact = qnode(True)
    assert_same(qnode(False), exact[:3])
    assert_same(compile(qnode)(False), exact[:3])
    assert_same(qml.set_shots(qnode, 10**7)(True), exact, 3e-3)


def test_qshard_mixed_checks_and_keeps_its_readout_error():
    assert pickle.loads(pickle.dumps(mixed(1, readout_prob=0.1))).readout_err == 0.1
    with pytest.raises(ValueError, match=r"readout_prob is 1\.5"):
        mixed(readout_prob=1.5)
    with pytest.raises(TypeError, match=r"readout_prob is '0\.1'"):
        mixed(readout_prob="0.1")


def after_each(kind, noise):
    return qml.NoiseModel({qml.noise.op_eq(kind): qml.noise.partial_wires(noise)})


def test_a_model_of_kraus_matrices_as_from_qiskit_noise_makes():
    def program(t):
        entangle(t)
        return qml.probs([0, 1, 2])

    error = qml.QubitChannel(kraus_matrices(2), ["first", "second"])
    ours, theirs = (
        qml.add_noise(qml.QNode(program, qml.device(name, wires=3)), after_each(qml.CNOT, error))
        for name in ("qshard.qubit", "default.mixed")
    )
    assert_same(ours(numbers(4)), theirs(numbers(4)))
    assert_same(compile(ours, "t")(numbers(4)), theirs(numbers(4)))


@on_each_device
@pytest.mark.parametrize("where", ["device", "level"])
def test_noise_after_decomposition_reaches_the_gates_that_it_does_on_default_mixed(name, where):
    def program(t):
        qml.AngleEmbedding(t, [0, 1], "Y"), qml.IsingXX(t[0], [0, 1]), qml.ISWAP([0, 1])
        qml.ctrl(qml.BasicEntanglerLayers, 2, 0)([[t[1], 0.2]], [0, 1])
        return qml.probs([0, 1])

    def noisy(name):
        flips = qml.noise.partial_wires(qml.BitFlip, 0.1)
        model = qml.NoiseModel({qml.noise.op_in([qml.CNOT, qml.RY]): flips})
        dev = qml.device(name, wires=3)
        if where == "device":
            return qml.QNode(program, qml.add_noise(dev, model))
        return qml.add_noise(qml.QNode(program, dev), model, level="device")

    expected = noisy("default.mixed")(numbers(2))
    assert_same(noisy(name)(numbers(2)), expected)
    assert_same(compile(noisy(name))(numbers(2)), expected)


def test_compile_lets_a_noise_model_hash_and_compare_gates():
    def program(x, w):
        for _ in range(3):  # Gates that are equal, and gates that differ only in their symbols.
            qml.RY(x, 0), qml.RY(w[0] * x, 0), qml.RY(w[1] * x, 0), qml.IsingXX(w[1], [0, 1])
        return qml.probs([0, 1])

    def noise(op, **_):
        qml.PauliError("Y", qml.math.sin(op.data[0]) ** 2 / 10, op.wires[0])

    model = qml.NoiseModel({qml.noise.op_in([qml.RY, qml.IsingXX]): noise})
    noisy, x, w = qml.add_noise(qml.QNode(program, device(2)), model), numbers(3), numbers(2)
    assert_close(compile(noisy, "x")(x, w), [noisy(row, w) for row in x])


def test_a_compiled_qnode_keeps_its_noise_in_a_pickle():
    model = qml.NoiseModel({qml.noise.op_eq(qml.RY): qml.noise.partial_wires(qml.BitFlip, 0.1)})
    dev = qml.noise.insert(mixed(1, readout_prob=0.25), qml.PhaseFlip, 0.2)
    qnode = qml.QNode(lambda t: (qml.RY(t, 0), qml.expval(qml.X(0)))[1], dev)
    loaded = pickle.loads(pickle.dumps(compile(qml.add_noise(qnode, model))))
    assert_close(loaded(np.array(0.7)), 0.5 * 0.6**2 * np.sin(0.7))


def test_decomposing_for_noise_keeps_the_devices_own_rules():
    def program(t):
        qml.H(0), qml.H(1), qml.pow(qml.PhaseShift(4.0, 0), 0.5), qml.evolve(2 * qml.Y(1), t)
        qml.ctrl(qml.ApproxTimeEvolution(0.7 * qml.I(1) + 0.4 * qml.Z(1), 0.9, 1), 0)
        qml.cond(m := qml.measure(1), qml.cond(~m, qml.Z))(0)
        return qml.expval(qml.X(0))

    noiseless, t = qml.noise.insert(device(), qml.BitFlip, 0.0), np.array(0.3)
    assert_close(qml.QNode(program, noiseless)(t), qml.QNode(program, device())(0.3))
    assert t == 0.3


@pytest.mark.parametrize("make", [np.array, torch.tensor])
def test_compile_notices_a_change_in_a_noise_model(make):
    settings = {"p": make(0.0)}

    def flip(op, scale, **_):
        qml.BitFlip(scale * settings["p"], op.wires)

    model = qml.NoiseModel({qml.noise.op_eq(qml.RY): flip}, scale=1)
    qnode = qml.QNode(lambda t: (qml.RY(t, 0), qml.expval(qml.Z(0)))[1], device(1))
    fast, t = compile(qml.add_noise(qnode, model)), np.array(0.0)
    assert_close(fast(t), 1)
    settings["p"][...] = 0.125
    assert_close(fast(t), 0.75)
    model.metadata["scale"] = 2
    assert_close(fast(t), 0.5)


def test_compile_notices_a_change_in_the_readout_error():
    fast, t = compile(qml.QNode(damped, dev := mixed(1))), np.array(0.0)
    assert_close(fast(t, t), 1)
    dev.readout_err = 0.25
    assert_close(fast(t, t), 0.5)


def test_compile_keeps_the_gradient_of_a_noise_models_own_tensor():
    p = torch.tensor(0.1, requires_grad=True)
    qnode = qml.QNode(lambda t: (qml.RY(t, 0), qml.expval(qml.Z(0)))[1], device(1))
    fast = compile(qml.noise.insert(qnode, qml.BitFlip, p))
    with pytest.warns(UserWarning, match="runs a tape for each row"):
        fast(torch.tensor(0.0)).backward()
    assert_close(p.grad, -2, 1e-6)


@pytest.mark.parametrize(
    ("add", "error", "message"),
    [
        (lambda: qml.BitFlip(1.5, 0), ValueError, "bit_flip.*from 0 to 1"),
        (lambda: qml.BitFlip(np.array([0, 1.5]), 0), ValueError, r"(?=.*bit_flip)(?=.*row 1)"),
        (lambda: qml.BitFlip(np.nan, 0), ValueError, "BitFlip has the strength nan"),
        (lambda: qml.BitFlip(0.1j, 0), ValueError, "BitFlip has a complex strength"),
        (lambda: qml.QubitChannel([np.eye(4)], 0), ValueError, r"needs \(2, 2\)"),
        (lambda: qml.QubitDensityMatrix(np.eye(2), 0), ValueError, "the trace is 2"),
        (lambda: qml.pow(qml.BitFlip(0.1, 0), 0.5), DeviceError, "a power of a channel"),
        (lambda: qml.pow(qml.BitFlip(0.1, 0), -1), DeviceError, "a power of a channel"),
        (lambda: qml.ctrl(qml.BitFlip(0.1, 0), 1), DeviceError, "BitFlip is not unitary"),
        (lambda: qml.adjoint(qml.BitFlip(0.1, 0)), DeviceError, "BitFlip is not unitary"),
        (
            lambda: qml.cond(qml.measure(1), qml.QubitDensityMatrix)(np.eye(2) / 2, 0),
            DeviceError,
            "QubitDensityMatrix under a condition",
        ),
        (lambda: (qml.BitFlip(0.1, 0), qml.exp(qml.X(0), 0.3)), DeviceError, "with noise.*Exp"),
    ],
)
def test_what_cannot_be_done_with_noise_is_refused(add, error, message):
    with pytest.raises(error, match=message):
        qml.QNode(lambda: (add(), qml.expval(qml.Z(0)))[1], device())()


def test_qshard_mixed_does_not_speak_of_the_other_device():
    with pytest.raises(DeviceError, match="not supported by qshard, as"):
        measured(mixed(), qml.adjoint(qml.BitFlip(0.1, 0)))
    with pytest.warns(UserWarning, match=r"qshard\.mixed cannot run"):
        measured(dev := mixed(), qml.exp(qml.X(0), 0.3))
    assert [shard.device for shard in dev.report()] == ["default.qubit", "qshard.mixed"]


def test_qshard_qubit_has_no_state_after_noise():
    with pytest.raises(DeviceError, match=r"state\(\) after noise.*qshard.mixed"):
        qml.QNode(lambda: (qml.BitFlip(0.1, 0), qml.state())[1], device())()


def test_a_gradient_transform_refuses_a_batch_of_strengths():
    @qml.qnode(device(), diff_method="parameter-shift")
    def program(t):
        qml.RY(t, 0), qml.BitFlip(STRENGTHS, 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(DeviceError, match="batch of strengths"):
        qml.jacobian(program)(pnp.array(0.3))


def test_hadamard_tests_refuse_to_misread_their_own_wire():
    dev = mixed(2, readout_prob=0.1)
    with pytest.raises(DeviceError, match="readout errors"):
        qml.QNode(lambda: qml.expval(qml.Z(0)), dev, diff_method="direct-hadamard")()


def test_a_time_of_relaxation_may_be_infinite():
    operations = qml.H(0), qml.ThermalRelaxationError(0, np.inf, 10, 1, 0)
    assert_close(measured(device(), *operations, observable=qml.X(0)), np.exp(-0.1))


def test_the_manual_runs_and_prints_what_it_shows(capsys):
    code, shown = code_and_output("noise.md")
    exec(code, {})
    assert capsys.readouterr().out == shown


def measured(dev, *operations, observable=None):
    """The expectation of an observable, by default Z0, after these operations."""
    return dev.execute(qml.tape.QuantumScript(operations, [qml.expval(observable or qml.Z(0))]))


@on_each_device
class TestCasesThatOtherSimulatorsGotWrong:
    def test_depolarising_that_has_no_inverse_or_overshoots(self, name):
        @qml.qnode(qml.device(name))
        def program(t, p):
            qml.RX(t, 0), qml.DepolarizingChannel(p, 0)
            return qml.expval(qml.Z(0))

        for p, z in (0.75, 0), (1.0, -0.254947):
            found, (by_t, by_p) = value_and_gradients("torch", program, [0.7, p])
            assert_close(plain(found), z, SIX_PLACES)
            expected = -np.sin(0.7) * (1 - 4 * p / 3), -4 / 3 * np.cos(0.7)
            assert_close([by_t, by_p], np.sin(1) * np.array(expected))

    @pytest.mark.parametrize(
        ("kind", "slope"),
        [
            (qml.DepolarizingChannel, -1.019790),
            (qml.AmplitudeDamping, 0.235158),
            (qml.PhaseFlip, 0),
        ],
    )
    def test_the_gradient_at_a_strength_of_zero(self, name, kind, slope):
        qnode = qml.QNode(
            lambda p: (qml.RY(0.7, 0), kind(p, 0), qml.expval(qml.Z(0)))[2], qml.device(name)
        )
        assert_close([qnode(0.0), qml.grad(qnode)(pnp.array(0.0))], [0.764842, slope], SIX_PLACES)

    def test_kraus_matrices_on_wires_out_of_order(self, name):
        flips, decays = qml.BitFlip(0.2, 0), qml.AmplitudeDamping(0.3, 0)
        matrices = [np.kron(a, b) for a in flips.kraus_matrices() for b in decays.kraus_matrices()]
        tape = qml.tape.QuantumScript(
            [qml.X(0), qml.QubitChannel(matrices, [2, 0])], [qml.probs([0, 2])]
        )
        assert_close(qml.device(name).execute(tape), [0.24, 0.06, 0.56, 0.14])

    @pytest.mark.parametrize(("t2", "x"), [(30, 0.466849), (80, 0.708162)])
    def test_thermal_relaxation_on_both_sides_of_t1(self, name, t2, x):
        operations = qml.RY(2, 0), qml.ThermalRelaxationError(0.1, 50, t2, 20, 0)
        found = [
            measured(qml.device(name), *operations, observable=o) for o in (qml.X(0), qml.Z(0))
        ]
        assert_close(found, [x, -0.015208], SIX_PLACES)

    @pytest.mark.parametrize("wrap", [lambda f: f, lambda f: compile(f, "x")], ids=["", "compiled"])
    def test_noise_reaches_the_gates_of_a_template(self, name, wrap):
        def program(x):
            qml.AngleEmbedding(x, [0], "Y")
            return qml.expval(qml.Z(0))

        dev, x = qml.device(name, wires=1), numbers(3, 1)
        model = qml.NoiseModel({qml.noise.op_eq(qml.RY): qml.noise.partial_wires(qml.BitFlip, 0.1)})
        for qnode in (
            qml.add_noise(qml.QNode(program, dev), model),
            qml.QNode(program, qml.add_noise(dev, model)),
            qml.noise.insert(qml.QNode(program, dev), qml.BitFlip, 0.1),
            qml.QNode(program, qml.noise.insert(dev, qml.BitFlip, 0.1)),
        ):
            assert_close(wrap(qnode)(x), 0.8 * np.cos(x[:, 0]))


def test_a_readout_error_comes_after_the_change_of_basis():
    dev, operations = mixed(2, readout_prob=0.1), (qml.RY(0.7, 0), qml.CNOT([0, 1]))
    found = [measured(dev, *operations, observable=o) for o in (qml.Z(0), qml.X(0) @ qml.X(1))]
    assert_close(found, [0.611874, 0.412299], SIX_PLACES)
