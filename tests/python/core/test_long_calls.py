"""What the interpreter can do during a call, and what the package brings into a process."""

import re
import sys

import numpy as np
import pytest

import qshard as qs
from models import cosine_circuit
from processes import run_python
from reference import assert_close

# The call would take hours, so only its interruption lets the process end.
ENDLESS = """
    import os, signal, sys, threading, time
    import numpy as np, pytest, qshard as qs, models

    sim = qs.Simulator(models.layers_circuit(12, 300), "cpu", max_memory=2**28)
    X, W = np.zeros((2**20, 12)), np.ones(12 * 300 * 3)
    main = threading.get_ident()

    def interrupt_the_call():
        # This thread runs during the call only if the call has released the GIL.
        for _ in range(5):
            time.sleep(0.02)
            while sys._current_frames()[main].f_code is not qs._runner.Runner.run.__code__:
                time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_the_call, daemon=True).start()
"""


@pytest.mark.parametrize("call", ["run(X, W)", "vjp(X, W, X)", "sample(X, W, shots=1)"])
def test_ctrl_c_ends_a_call_and_the_simulator_still_works(call):
    run_python(f"""{ENDLESS}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        sim.{call}
    assert sim.run(X[0], 0 * W) == pytest.approx(np.ones(12))
    """)


def test_ctrl_c_ends_a_call_from_torch():
    run_python(f"""
    import torch, qshard.torch
    {ENDLESS}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    f = qs.torch.function(models.layers_circuit(12, 300), "cpu")
    with pytest.raises(KeyboardInterrupt):
        f(torch.from_numpy(X), torch.from_numpy(W))
    """)


def test_ctrl_c_ends_a_call_that_waits_its_turn_under_a_cap():
    run_python(f"""{ENDLESS}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    running = threading.Event()
    arrays = X, W, np.empty_like(X)
    threading.Thread(
        target=lambda: sim._runner.run(False, len(X), 1, *arrays, progress=lambda _: running.set()),
        daemon=True,
    ).start()
    running.wait()
    with pytest.raises(KeyboardInterrupt):
        sim.run(X[0], W)
    """)


def test_a_signal_handler_cannot_reenter_its_simulator():
    run_python(f"""{ENDLESS}
    signal.signal(signal.SIGINT, lambda *_: sim.run(X[0], W))
    with pytest.raises(RuntimeError, match="signal handler"):
        sim.run(X, W)
    """)


def test_the_process_can_end_during_a_call_on_a_daemon_thread():
    run_python(f"""{ENDLESS}
    threading.Thread(target=sim.run, args=(X, W), daemon=True).start()
    time.sleep(0.3)
    """)


def test_a_slow_exit_leaves_a_daemon_thread_to_its_helpers():
    run_python(f"""{ENDLESS}
    class Slow:
        def __del__(self, sleep=time.sleep):
            sleep(1)

    sys.slow = Slow()
    sim = qs.Simulator(models.layers_circuit(14, 30), "cpu,cpu")
    X, W = np.zeros((2**20, 14)), np.ones(14 * 30 * 3)
    threading.Thread(target=sim.run, args=(X, W), daemon=True).start()
    time.sleep(0.3)
    """)


def test_the_progress_bar_counts_rows_and_is_off_by_default(capsys):
    sim, X = qs.Simulator(cosine_circuit()), np.zeros((3, 7, 1))
    sim.run(X, [0])
    assert capsys.readouterr() == ("", "")
    assert_close(sim.run(X, [0], progress=True), np.ones((3, 7, 1)))
    assert "21/21" in capsys.readouterr().err


def test_progress_without_tqdm_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match=re.escape("qshard[tqdm]")):
        qs.Simulator(cosine_circuit()).run([0], [0], progress=True)


@pytest.mark.parametrize("framework", ["torch", "jax", "pennylane"])
def test_a_face_without_its_framework_names_the_extra(framework):
    run_python(f"""
        import sys, pytest, qshard as qs
        sys.modules["{framework}"] = None
        with pytest.raises(ImportError, match="pip install .qshard.{framework}"):
            qs.{framework}
    """)


def test_import_and_a_small_call_load_no_framework_and_no_driver():
    run_python("""
        import os, re, sys
        os.environ.pop("QSHARD_DEVICES", None)
        import numpy as np, qshard as qs, models

        qs.Simulator(models.cosine_circuit()).run([0], [0])
        qs.Simulator(models.cosine_circuit(), "all")
        assert not {"torch", "jax", "pennylane", "tqdm"} & set(sys.modules)
        assert not re.search("libcuda|libOpenCL", open("/proc/self/maps").read())
        assert np.float32(1e-40) * np.float32(2) > 0, "subnormal numbers are flushed"
    """)


@pytest.mark.parametrize(
    ("framework", "version"), [("torch", "__version__='2.1.0'"), ("jax", "__version__='0.7.1'")]
)
def test_a_face_refuses_a_framework_that_is_too_old(framework, version):
    run_python(f"""
        import sys, types, pytest, qshard as qs
        sys.modules["{framework}"] = types.SimpleNamespace({version}, __version_info__=(0, 7, 1))
        with pytest.raises(ImportError, match="or later, and this is"):
            qs.{framework}
    """)
