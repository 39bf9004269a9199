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

# Defines start_a_call(devices), which returns once a daemon thread is simulating in the library.
# That call would take hours, and it has no progress callback, like most users' calls.
DAEMON_CALL = """
    import sys, threading, time
    import numpy as np, qshard as qs, models

    def start_a_call(devices):
        runner = qs.Simulator(models.layers_circuit(14, 30), devices)._runner
        X, W = np.zeros((2**20, 14)), np.ones(14 * 30 * 3)
        y = np.zeros_like(X)
        thread = threading.Thread(target=runner.run, args=(False, len(X), 1, X, W, y), daemon=True)
        thread.start()
        while not y[0].any():  # only the library writes the outputs
            assert thread.is_alive(), "the call ended without running a row"
            time.sleep(0.01)
        assert thread.is_alive(), "the call has already ended"
        return thread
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
    run_python(f"""{DAEMON_CALL}
    start_a_call("cpu")
    """)


def test_a_call_on_a_daemon_thread_survives_a_slow_exit():
    """Python ends a daemon thread that takes the GIL during the exit, so the call must not take it.

    The library's thread for the second device is still using the daemon thread's stack.
    """
    output = run_python(f"""{DAEMON_CALL}
    import os

    class SlowToDelete:
        # This runs during the exit, when modules are already empty. Defaults keep the functions.
        def __del__(self, sleep=time.sleep, exists=os.access, write=os.write):
            sleep(1)  # ten times the interval at which a call polls Python
            if exists(self.task, 0):
                write(1, b"the thread is still running")

    sys.slow = SlowToDelete()
    sys.slow.task = f"/proc/self/task/{{start_a_call('cpu,cpu').native_id}}"
    """)
    assert output == "the thread is still running"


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
def test_a_front_end_without_its_framework_names_the_extra(framework):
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
def test_a_front_end_refuses_a_framework_that_is_too_old(framework, version):
    run_python(f"""
        import sys, types, pytest, qshard as qs
        sys.modules["{framework}"] = types.SimpleNamespace({version}, __version_info__=(0, 7, 1))
        with pytest.raises(ImportError, match="or later, and this is"):
            qs.{framework}
    """)
