"""The benchmark against other simulators: its workloads, its check of results and its files."""

import importlib
import json
import sys

import numpy as np
import pytest

import qshard as qs
from models import ROOT, layers_circuit, moons_circuit
from processes import run
from reference import assert_close


@pytest.fixture
def peers(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import peers.manual
    import peers.race
    import peers.report

    return peers


@pytest.mark.parametrize(
    ("name", "circuit"), [("moons", moons_circuit), ("layers-4", lambda: layers_circuit(4))]
)
def test_a_workload_is_the_circuit_of_that_name(peers, name, circuit):
    work = peers.workload.find(name)
    y, _, dw = qs.Simulator(circuit()).vjp(*work.data(5))
    for found, expected in zip(peers.ours.native(work, 5, False)(), (y, dw), strict=True):
        assert_close(found, expected, 1e-5)


@pytest.mark.parametrize(
    ("module", "name"),
    [("by_hand", "layers-3"), ("by_hand", "real-3"), ("dense", "layers-3"), ("dense", "ladder-3")],
)
def test_the_programs_in_jax_compute_the_workload(peers, module, name):
    work = peers.workload.find(name)
    step = importlib.import_module(f"peers.{module}").jitted(work, 5, False)
    for found, expected in zip(step(), peers.ours.native(work, 5, False)(), strict=True):
        assert_close(np.asarray(found), expected, 1e-5)


@pytest.mark.parametrize("maker", ["by_rows", "by_linearity"])
def test_the_programs_in_the_pauli_basis_compute_the_noisy_workload(peers, maker):
    work = peers.workload.find("noisy-3")
    step = getattr(importlib.import_module("peers.pauli_basis"), maker)(work, 5, False)
    for found, expected in zip(step(), peers.ours.native(work, 5, False)(), strict=True):
        assert_close(np.asarray(found), expected, 1e-5)


def test_a_wrong_result_is_named_and_does_not_count(peers):
    work = peers.workload.find("reupload-3")
    right = peers.trial.first_rows(peers.ours.native(work, 4, False)())
    wrong = [*right[:2], np.flip(right[2], 0)]
    entries = {
        name: peers.race._entry(work, 4, peers.trial.Timing(1.0, step, 0, results))
        for name, step, results in [
            ("qshard", 1, right),
            ("qsim", 8, right),
            ("Qiskit Aer", 2, wrong),
        ]
    }
    table = peers.report.speeds({work.name: entries}, "packaged")
    assert "| `reupload-3` | 4 | 4 | 0.5 | 8 |" in table
    assert "Qiskit Aer on `reupload-3`: its results differ" in table


def test_packaged_simulators_and_programs_by_hand_have_a_lead_each(peers):
    rates = {"qshard": 6e4, "qshard, baseline": 4e4, "JAX, one matrix": 2e4, "triton-qml": 50}
    entries = {n: {"agrees": True, "rows": 8, "rows_per_second": r} for n, r in rates.items()}
    for kind, end in ("packaged", "50 | 1,200"), ("by hand", "2.0e4 | 3"), ("ours", "4.0e4 | 1.5"):
        assert f"| `moons` | 8 | 6.0e4 | {end} |" in peers.report.speeds({"moons": entries}, kind)


def test_a_first_step_is_compared_with_the_jitted_peers_alone(peers):
    entries = {
        name: {
            "agrees": True,
            "rows_per_second": 1,
            "first_step_seconds": first,
            "peak_bytes": peak,
        }
        for name, first, peak in [
            ("qshard", 0.01, 2**20),
            ("default.qubit, torch", 0.5, 2**30),
            ("JAX, gate by gate", 4.0, 2**31),
        ]
    }
    assert "| `moons` | 0.01 s | 4 s | 1 MiB | 1,024 MiB |" in peers.report.costs(
        {"moons": entries}
    )


def test_the_manuals_tables_are_those_of_the_raw_results(peers):
    assert peers.manual.PAGE.read_text() == peers.manual.page(), "run python -m peers.manual"


def test_runs_of_one_workload_each_are_merged(peers, tmp_path):
    command = (
        sys.executable,
        "-m",
        "peers",
        "--seconds=0.01",
        f"--folder={tmp_path}",
        "--only=qshard",
        "--commit=abc123",
    )
    run(*command, "ising-3", "--only=default.qubit, torch", "--jobs=2", cwd=ROOT / "bench")
    table = run(*command, "iqp-3", cwd=ROOT / "bench")
    saved = json.loads((tmp_path / "cpu.json").read_text())
    results = saved["results"]
    assert saved["commit"] == "abc123"
    assert list(results) == ["ising-3", "iqp-3"]
    assert list(results["ising-3"]) == ["qshard", "default.qubit, torch"]
    assert peers.report.speeds(results, "packaged") in table
    assert "| `ising-3` | 1 |" in table
    assert (tmp_path / "cpu.md").read_text() == table
    assert "<svg" in (tmp_path / "cpu.svg").read_text()


@pytest.fixture
def pretend(peers, monkeypatch):
    """Races on layers-4, where `step_of` gives a trial's time, or None if it is too large."""
    work = peers.workload.find("layers-4")

    def race(names, step_of):
        turns = []

        def outcome(trial):
            if (step := step_of(trial)) is None:
                return MemoryError("too large")
            return peers.trial.Timing(1, step, 0, peers.ours.native(work, trial.rows, False)())

        def take_turn(trials, limit):
            turns.append([(trial.contender, trial.rows) for trial in trials])
            return [outcome(trial) for trial in trials]

        monkeypatch.setattr(peers.trial, "run", take_turn)
        monkeypatch.setattr(peers.trial, "first_rows", list)
        monkeypatch.setattr("importlib.metadata.version", lambda _: "1")
        ((_, entries),) = peers.race.run([work], "cpu", names, seconds=1, limit=1, jobs=len(names))
        return entries, turns

    return race


def test_the_search_for_a_batch_passes_a_failure_and_stops_at_the_best(pretend):
    steps = {512: 512 / 5, 64: 64 / 7, 8: 8 / 6}
    entries, turns = pretend(["qshard", "JAX, gate by gate"], lambda trial: steps.get(trial.rows))
    assert [[rows for _, rows in turn] for turn in turns] == [[4096, 4096], [512], [64], [8]]
    assert entries["qshard"] == {"failure": "too large"}
    assert (entries["JAX, gate by gate"]["rows"], entries["JAX, gate by gate"]["agrees"]) == (
        64,
        True,
    )


def test_batches_that_fail_are_named_beside_the_one_that_ran(peers, pretend):
    entries, _ = pretend(["JAX, gate by gate"], lambda trial: 1 if trial.rows == 512 else None)
    notes = peers.report.speeds({"layers-4": entries}, "by hand")
    assert "| `layers-4` |  |  | 512 |" in notes
    for rows in 4096, 64:
        assert f"JAX, gate by gate on `layers-4`: {rows} rows failed: too large" in notes


def test_a_peer_far_behind_another_tries_no_smaller_batch(pretend):
    steps = {"JAX, gate by gate": 1.0, "TensorCircuit-NG": 2.0, "default.qubit, torch": 4.0}
    _, turns = pretend(steps, lambda trial: steps[trial.contender])
    assert turns[1:] == [[("JAX, gate by gate", 512), ("TensorCircuit-NG", 512)]]
