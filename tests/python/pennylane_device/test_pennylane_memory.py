"""Tests which states a device keeps between calls, and the budget for a dropped device."""

import gc

import numpy as np
import pennylane as qml
import pytest

from pennylane_support import device
from qshard import _native
from reference import assert_close

STATE = 128 * 2**20
N_WIRES = 23  # in double precision, they make a state of that size


def run(dev, depth):
    @qml.qnode(dev)
    def chain():
        for _ in range(depth):
            qml.RY(0.3, 0)
        for wire in range(1, N_WIRES):
            qml.CRX(1.0, [wire - 1, wire])
        return qml.expval(qml.Z(0)), qml.expval(qml.Z(N_WIRES - 1))

    assert_close(chain()[0], np.cos(0.3 * depth))


@pytest.fixture
def states_kept():
    """Gives the number of whole states that the process has come to keep."""
    gc.collect()
    _native.release_memory()
    before = _native.memory(None)

    def count():
        gc.collect()
        return (_native.memory(None) - before) // STATE

    return count


def test_dropped_devices_keep_no_more_than_the_budget(states_kept):
    for depth in range(1, 5):
        run(device(devices="cpu"), depth)
        assert states_kept() == 1  # two, with their programs, would pass 256 MiB


def test_one_device_keeps_its_latest_state_beside_the_budget(states_kept):
    dev = device(devices="cpu")
    for depth in range(1, 6):
        run(dev, depth)
        assert states_kept() == min(depth, 2)


def test_a_loop_over_a_few_structures_keeps_their_states(states_kept, monkeypatch):
    dev = device(devices="cpu")
    for depth in [1, 2, 3] * 2:
        run(dev, depth)
    monkeypatch.delattr(_native, "simulator")  # so that nothing can be opened again
    for depth in 1, 2, 3:
        run(dev, depth)
        assert states_kept() == 3
    del dev
    assert states_kept() == 1
