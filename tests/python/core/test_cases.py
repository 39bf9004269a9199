"""Small inputs that other simulators have got wrong, with their known answers."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy import pi

import qshard as qs
from models import PAIR_OUTPUTS, PAIR_ROWS, cosine_circuit, pair_circuit
from processes import run_python
from reference import assert_close

SIX_PLACES = 1e-6


def pair_simulator():
    return qs.Simulator(pair_circuit())


def test_several_expectations_are_columns():
    assert_close(pair_simulator().run(PAIR_ROWS), PAIR_OUTPUTS)
    assert_close(pair_simulator().run(PAIR_ROWS[[0, 2]]), PAIR_OUTPUTS[[0, 2]])


def test_a_batch_of_one_keeps_its_axis():
    c = qs.Circuit(1)
    c.h(0)
    c.p(c.inputs(1)[0], 0)
    c.expval("X0")
    assert_close(qs.Simulator(c).run([[pi / 3]]), [[0.5]])


def test_weight_gradients_add_up_over_rows():
    sim, X = qs.Simulator(cosine_circuit()), np.full((12, 1), 0.4)
    y, _, dW = sim.vjp(X, [0.3], 2 * sim.run(X, [0.3]))
    assert_close((y**2).sum(), 7.019803, SIX_PLACES)
    assert_close(dW, [-11.825397], SIX_PLACES)


def test_two_threads_call_at_once():
    c = qs.Circuit(2)
    c.rx(c.inputs(1)[0], 0)
    c.cry(c.weights(1)[0], 0, 1)
    c.expval("Z1")
    sim, X = qs.Simulator(c), [[0], [pi / 2], [pi]]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda k: sim.vjp(X, [pi / 3], np.full((3, 1), k)), range(1, 200)))
    for k, (y, _, dW) in enumerate(results, 1):
        assert_close(y, [[1], [0.75], [0.5]])
        assert_close(dW / k, [-1.299038], SIX_PLACES)


def test_one_weight_drives_several_gates():
    c = qs.Circuit(1)
    (t,) = c.weights(1)
    for _ in range(3):
        c.ry(t, 0)
    c.expval("Z0")
    y, _, dW = qs.Simulator(c).vjp(None, [0.25], [1])
    assert_close(y, [0.731689], SIX_PLACES)
    assert_close(dW, [-2.044916], SIX_PLACES)


def test_gradients_of_batched_probabilities():
    c = qs.Circuit(2)
    (x,), (a, b) = c.inputs(1), c.weights(2)
    c.ry(x, 0)
    c.ry(a, 0)
    c.cry(b, 0, 1)
    c.probs([0, 1])
    X = [[pi / 6], [2 * pi / 3], [-pi / 3]]
    y, _, dW = qs.Simulator(c).vjp(X, [pi / 3, pi / 3], [[0, 0, 0, 1]] * 3)
    assert_close(y[0], [0.5, 0, 0.375, 0.125])
    assert_close(y[:, 3], [0.125, 0.25, 0])
    assert_close(dW, [0.125, 0.649519], SIX_PLACES)


def test_padded_amplitudes_on_some_wires():
    c = qs.Circuit(3)
    c.amplitudes(c.inputs(3), wires=[1, 2])
    c.ry(pi / 3, 0)
    c.expval("Z0 Z1")
    sim = qs.Simulator(c)
    y, dX, _ = sim.vjp([[1, 2, 2], [0, 3, 4]], None, [[1], [1]])
    assert_close(y, [[0.055556], [-0.14]], SIX_PLACES)
    assert_close(dX, [[0.098765, 0.197531, -0.246914], [0, 0.1536, -0.1152]], SIX_PLACES)
    with pytest.raises(ValueError, match=r"row 1\b"):
        sim.run([[1, 2, 2], [0, 0, 0]])


def test_a_slope_through_a_squared_input():
    c = qs.Circuit(1)
    (x,) = c.inputs(1)
    c.ry(x * x, 0)
    c.expval("Z0")
    assert_close(qs.Simulator(c).jacobian([0.8])[0], [[-0.955513]], SIX_PLACES)


def test_strided_and_fortran_rows(tmp_path):
    sim = pair_simulator()
    np.save(tmp_path / "rows.npy", np.asfortranarray(PAIR_ROWS))
    assert_close(sim.run(np.asfortranarray(PAIR_ROWS)), PAIR_OUTPUTS)
    assert_close(sim.run(PAIR_ROWS[::-1]), PAIR_OUTPUTS[::-1])
    assert_close(sim.run(np.load(tmp_path / "rows.npy", mmap_mode="r")), PAIR_OUTPUTS)


def test_float32_stays_float32():
    y = qs.Simulator(cosine_circuit()).run(np.float32([0.7]), np.float32([0.0]))
    assert y.dtype == np.float32
    assert_close(y, [0.764842], SIX_PLACES)


def test_float32_sampling_of_a_deep_circuit():
    c = qs.Circuit(1)
    step = c.inputs(1)[0] / 50
    for _ in range(50):
        c.ry(step, 0)
    x = np.linspace(0, pi, 2000, dtype=np.float32)
    bits = qs.Simulator(c).sample(x[:, None], shots=200, seed=1)
    assert bits.shape == (2000, 200, 1)
    assert np.isin(bits, [0, 1]).all()
    # Each group has 20,000 shots, so a standard deviation of at most 0.0036.
    expected = (np.sin(x / 2) ** 2).reshape(20, -1).mean(1)
    assert_close(bits.reshape(20, -1).mean(1), expected, 0.015)


def test_seeds_repeat_and_rows_differ():
    def draw(seed, devices="cpu"):
        sim = qs.Simulator(cosine_circuit(), devices)
        return sim.sample(np.full((32, 1), pi / 2), [0], shots=400, seed=seed)[..., 0]

    assert (draw(5) == draw(5)).all()
    assert (draw(5) == draw(5, "cpu=3,cpu=1")).all()
    runs = np.array([draw(5), draw(6), draw(0), draw(None), draw(None)])
    assert len(np.unique(runs.reshape(-1, 400), axis=0)) == 5 * 32
    for counts in runs[:3].sum(-1):
        assert abs(counts.mean() - 200) < 7
        assert 6 < counts.std() < 14


def test_a_kraus_matrix_is_not_taken_for_a_gate():
    c = qs.Circuit(1)
    with pytest.raises(ValueError, match="unitary"):
        c.unitary(np.sqrt(0.15) * np.array([[0, 1], [1, 0]]), [0])


def test_a_fork_pool_after_the_parent_used_threads():
    run_python("""
        import multiprocessing
        import numpy as np, qshard as qs, models, reference

        sim = qs.Simulator(models.cosine_circuit(), max_workers=2)
        wide = qs.Simulator(models.layers_circuit(8), max_workers=2)

        def inherited(x):
            wide.run(np.zeros((256, 8)), np.zeros(144))
            return sim.run(np.full((4096, 1), x), [0])[0, 0]

        inherited(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            found = pool.map_async(inherited, [0, np.pi / 3, np.pi]).get(120)
            pickled = pool.starmap_async(sim.run, [([np.pi], [0])]).get(120)
        reference.assert_close(found, [1, 0.5, -1])
        reference.assert_close(pickled, [[-1]])
    """)


def test_a_gpu_backend_of_the_parent_is_refused_in_a_child():
    run_python("""
        import multiprocessing
        import numpy as np, pytest, qshard as qs, models

        def attempt(name):
            qs.Simulator(models.cosine_circuit(), name).run(np.float32([0]), [0])

        names = [device.name for device in qs.devices()[1:]]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            for name in names:
                with pytest.raises(qs.DeviceError, match="spawn"):
                    pool.apply_async(attempt, [name]).get(120)
            pool.apply_async(attempt, ["all"]).get(120)
    """)


def test_a_simulator_that_has_run_can_be_copied_and_saved(tmp_path):
    sim = qs.Simulator(cosine_circuit())
    assert_close(sim.run([0.4], [0.3]), [0.764842], SIX_PLACES)
    assert_close(copy.deepcopy(sim).run([0.4], [-0.4]), [1])
    assert_close(sim.run([0.4], [0.3]), [0.764842], SIX_PLACES)
    (tmp_path / "saved").write_bytes(pickle.dumps(sim))
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).run([0.4], [0.3])[0])"
    assert_close(float(run_python(code, tmp_path / "saved")), 0.764842, SIX_PLACES)


def test_memory_levels_off():
    growth = run_python("""
        import os
        import numpy as np, qshard as qs, models

        def resident():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        sim, X = qs.Simulator(models.cosine_circuit(), "cpu"), np.full((12, 1), 0.4)

        def step(i):
            sim.vjp(X, [0.3], sim.run(X, [0.3]))
            sim.report()

        def build_run_and_drop(i):
            c = qs.Circuit(1)
            c.rx(i, 0)
            c.expval("Z0")
            qs.Simulator(c, "cpu").run()

        for work in step, build_run_and_drop:
            for i in range(30_000):
                work(i)
                if i == 1000:
                    warm = resident()
            print(resident() - warm)
    """)
    assert [int(line) < 5e6 for line in growth.split()] == [True, True], growth


def test_the_cpu_works_without_opencl(tmp_path):
    code = """
        import os
        os.environ.pop("OCL_ICD_FILENAMES", None)
        import pytest, qshard as qs, models

        assert qs.Simulator(models.cosine_circuit(), "all").run([0], [0]) == pytest.approx([1])
        assert not any(device.name.startswith("opencl") for device in qs.devices())
        with pytest.raises(qs.DeviceError, match="opencl is missing: .*OpenCL"):
            qs.Simulator(models.cosine_circuit(), "opencl").run([0], [0])
    """
    run_python(code, OCL_ICD_VENDORS=str(tmp_path))
    (tmp_path / "libOpenCL.so.1").write_text("A loader that cannot be loaded.")
    run_python(code, LD_LIBRARY_PATH=str(tmp_path))
