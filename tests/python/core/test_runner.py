"""The runner and the registry of shared runners, which lie beneath every front end."""

import ctypes
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import qshard as qs
from qshard import _runner, _shared
from qshard._circuit import describe
from qshard._options import Options


def described(offset=0.0):
    c = qs.Circuit(1)
    c.ry(c.inputs(1)[0] + c.weights(1)[0] + offset, 0)
    c.expval("Z0")
    return describe(c)


def test_runs_on_addresses():
    runner = _shared.runner(described(), "cpu", None, None)
    x, w, ones = np.array([0.1, 0.4]), np.array([0.3]), np.ones(2)
    y, dx, dw = np.empty(2), np.empty(2), np.empty(1)
    runner.run(False, 2, 1, *(a.ctypes.data for a in (x, w, y, ones, dx, dw)))
    np.testing.assert_allclose(y, np.cos(x + w), atol=1e-12)
    np.testing.assert_allclose(dx, -np.sin(x + w), atol=1e-12)
    np.testing.assert_allclose(dw, -np.sin(x + w).sum(), atol=1e-12)
    assert [(shard.device, shard.rows) for shard in runner.report()] == [("cpu", 2)]


def test_a_buffer_of_the_wrong_size_is_refused():
    runner = _shared.runner(described(), "cpu", None, None)
    with pytest.raises(ValueError, match="has 8 bytes; it needs 2 rows"):
        runner.run(False, 2, 1, np.zeros(2), np.zeros(1), (ctypes.c_double * 1)())


def test_a_gpu_that_is_missing_is_a_device_error():
    runner = _shared.runner(described(), "auto", None, None)
    with pytest.raises(qs.DeviceError, match="cuda:99"):
        runner.run(True, 1, 1, 16, 32, 48, cuda=_runner.CudaPlace(99, 0))
    with pytest.raises(qs.DeviceError, match="cuda:99"):
        runner.scratch_bytes(99, True, 1, 1, weight_grads=True)


def test_threads_and_copies_share_one_runner():
    key = Options().key(described(0.5))
    with ThreadPoolExecutor(8) as pool:
        (runner,) = set(pool.map(_shared.lookup, [key] * 64))
    assert _shared.runner(*runner.saved()) is runner
    assert _shared.runner(described(0.5), None, 1, None) is not runner


def test_only_runners_that_are_held_or_recent_stay():
    held = _shared.runner(described(1.0), None, None, None)
    dropped = weakref.ref(_shared.runner(described(2.0), None, None, None))
    for i in range(100):
        _shared.runner(described(3.0 + i), None, None, None).open()
    gc.collect()
    assert dropped() is None
    assert _shared.lookup(held.key) is held


def test_the_environment_is_part_of_a_key_but_not_of_a_pickle(monkeypatch):
    monkeypatch.setenv("QSHARD_DEVICES", "cuda:99")
    runner = _shared.runner(described(), None, None, None)
    with pytest.raises(qs.DeviceError, match=r"^QSHARD_DEVICES: .*cuda:99"):
        runner.open()
    saved = runner.saved()
    monkeypatch.setenv("QSHARD_DEVICES", "cpu")
    y = np.empty(1)
    _shared.runner(*saved).run(False, 1, 1, np.zeros(1), np.zeros(1), y)
    assert y == pytest.approx([1])
