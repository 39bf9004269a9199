"""The benchmark of whole PennyLane programs: its floor, and its checks of results and fallbacks."""

import pennylane as qml
import pytest

from models import ROOT
from pennylane_support import leaves, numbers, plain, value_and_gradients


@pytest.fixture
def programs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import programs.observables
    import programs.race

    return programs


def race(programs, circuit, shots=None):
    def set_up(device, _):
        return qml.QNode(circuit, device(1), shots=shots)

    return programs.race.race(programs.program.Program(set_up, ("default.qubit",), 0), rounds=1)


def test_a_race_times_every_device_and_finds_agreement(programs):
    outcome = programs.race.race(programs.program.PROGRAMS["reduced_state"], rounds=1)
    assert list(outcome.seconds) == ["qshard.qubit", "floor", "default.qubit", "lightning.qubit"]
    assert outcome.difference < 1e-12
    assert not outcome.fell_back


def test_a_race_finds_results_that_differ(programs):
    assert race(programs, lambda: (qml.H(0), qml.sample())[1], shots=100).difference == 1


def test_a_race_notices_a_fallback(programs):
    assert race(programs, lambda: (qml.exp(qml.X(0), 0.3), qml.probs(0))[1]).fell_back


@pytest.mark.parametrize("framework", ["autograd", "torch", "jax"])
def test_the_floor_has_the_shapes_of_a_real_device(programs, framework):
    def circuit(x, coefficient):
        qml.RX(x, 0)
        return qml.expval(qml.s_prod(coefficient, qml.Z(0))), qml.probs([0, 1])

    def shapes(device):
        results = value_and_gradients(framework, qml.QNode(circuit, device), [numbers(3), 0.5])
        return [plain(leaf).shape for leaf in leaves(results)]

    assert shapes(programs.floor.Floor(2)) == [(3,), (3, 4), (3,), ()]
