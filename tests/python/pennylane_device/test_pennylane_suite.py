"""The tests that PennyLane ships for devices, from its installed package."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pennylane as qml

from processes import run

SUITE = Path(qml.__file__).parent / "devices" / "tests"


def outcomes(folder, device, shots, *tests):
    """The tests that passed, and those that were skipped or expected to fail. None may fail."""
    report = folder / "report.xml"
    options = f"--device={device}", f"--shots={shots}", f"--junit-xml={report}"
    paths = [SUITE / test for test in tests]
    run(
        sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *paths, *options, cwd=folder
    )
    passed, left_out = [], []
    for case in ElementTree.parse(report).iter("testcase"):
        *_, module, group = case.get("classname").split(".")
        name = f"{module}.py::{group}::{case.get('name')}"
        (passed if case.find("skipped") is None else left_out).append(name)
    return passed, left_out


def test_all_pass_and_none_is_left_out_that_default_qubit_passes(tmp_path):
    passed, left_out = outcomes(tmp_path, "qshard.qubit", None, ".")
    assert len(passed) > 400
    assert outcomes(tmp_path, "default.qubit", None, *left_out)[0] == []


def test_the_measurements_pass_with_shots(tmp_path):
    passed, _ = outcomes(tmp_path, "qshard.qubit", 100_000, "test_measurements.py")
    assert any("TestSample" in name for name in passed)
