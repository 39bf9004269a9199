"""The command reads what NumPy saves, and NumPy loads what the command writes."""

import sys

import numpy as np
import pytest

import qshard as qs
from models import MOONS_WEIGHTS, ROOT, moons_circuit
from processes import run
from reference import assert_close

Z0_Z1 = "--expval", "Z0", "--expval", "Z1"


@pytest.fixture
def command(tmp_path):
    """Runs the moons circuit on an array, and gives the path of the result."""

    def call(name, X, *options, output="y.npy", W=MOONS_WEIGHTS):
        np.save(tmp_path / "x.npy", X)
        np.save(tmp_path / "w.npy", W)
        files = ROOT / "examples" / "moons.qasm", tmp_path / "x.npy"
        options += "--weights", tmp_path / "w.npy", "--inputs", "x0,x1", "--devices", "cpu"
        run(sys.executable, "-m", "qshard", name, *files, *options, "-o", tmp_path / output)
        return tmp_path / output

    return call


@pytest.fixture
def sim():
    return qs.Simulator(moons_circuit(), devices="cpu")


def rows(count):
    return np.random.default_rng(7).uniform(-3, 3, (count, 2))


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "<f4", ">f2", "longdouble", ">i2", "int64", "?"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_of_several_blocks(command, sim, dtype, order):
    X = rows(300_001).astype(dtype, order=order)
    y = np.load(command("run", X, *Z0_Z1))
    assert y.dtype == np.float64
    assert_close(y, sim.run(X.astype(float), MOONS_WEIGHTS), 1e-12)


@pytest.mark.parametrize("shape", [(8, 1), (2, 4), (2, 2, 2), (1, 4, 1, 2)])
@pytest.mark.parametrize("order", "CF")
def test_weights_of_any_shape(command, sim, shape, order):
    W = np.reshape(MOONS_WEIGHTS, shape).copy(order=order)
    y = np.load(command("run", rows(3), *Z0_Z1, W=W))
    assert_close(y, sim.run(rows(3), MOONS_WEIGHTS), 1e-12)


def test_no_rows(command):
    assert np.load(command("run", rows(0), *Z0_Z1)).shape == (0, 2)


@pytest.mark.parametrize(("precision", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_csv_reads_back_as_the_very_numbers(command, precision, dtype):
    call = "grad", rows(1000), *Z0_Z1, "--precision", precision
    exact = np.load(command(*call))
    assert exact.dtype == dtype
    text = np.loadtxt(command(*call, output="y.csv"), dtype, delimiter=",", skiprows=1)
    assert text.tobytes() == exact.tobytes()


def test_grad_is_the_jacobian(command, sim):
    X = rows(50_000)
    jacobian = np.concatenate(sim.jacobian(X, MOONS_WEIGHTS), axis=-1).reshape(len(X), -1)
    expected = np.hstack([sim.run(X, MOONS_WEIGHTS), jacobian])
    assert_close(np.load(command("grad", X, *Z0_Z1)), expected, 1e-12)


def test_a_state_is_complex(command):
    X = rows(5)
    state = np.load(command("run", X, "--state"))
    parts = np.loadtxt(command("run", X, "--state", output="y.csv"), delimiter=",", skiprows=1)
    assert state.dtype == np.complex128
    assert np.array_equal(state, parts[:, ::2] + 1j * parts[:, 1::2])


def test_outcomes_are_records(command):
    X = rows(3)
    listed = np.load(command("run", X))
    assert listed["row"].tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert listed["bits"].tolist() == ["00", "01", "10", "11"] * 3
    assert_close(listed["probability"], np.load(command("run", X, "--probs")).ravel(), 1e-15)


def test_shots_are_the_librarys_over_several_blocks(command, sim):
    X = rows(3000)
    listed = np.load(command("run", X, "--shots", "500", "--seed", "5"))
    counts = np.zeros((len(X), 4), int)
    counts[listed["row"], [int(bits, 2) for bits in listed["bits"]]] = listed["count"]
    outcomes = sim.sample(X, MOONS_WEIGHTS, shots=500, seed=5) @ [2, 1]
    assert np.array_equal(counts, (outcomes[..., None] == range(4)).sum(axis=1))
