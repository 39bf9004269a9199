"""Runs the tests that PennyLane ships for devices, from its installed package.

A circuit that falls back to default.qubit passes those tests without the library. So the tests
here also check that no circuit fell back, from the warnings that each of PennyLane's tests raised.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pennylane as qml

from processes import run

SUITE = Path(qml.__file__).parent / "devices" / "tests"

# A plugin for pytest that writes each warning, with the test that raised it, as a line of JSON.
PLUGIN = """
import json

def pytest_warning_recorded(warning_message, nodeid):
    with open("warnings.jsonl", "a") as file:
        print(json.dumps([nodeid, str(warning_message.message)]), file=file)
"""


def outcomes(folder, device, shots, *tests):
    """The tests that passed, and those that were skipped or expected to fail. None may fail."""
    report = folder / "report.xml"
    (folder / "record_warnings.py").write_text(PLUGIN)
    (folder / "warnings.jsonl").write_text("")
    plugins = "-p", "no:cacheprovider", "-p", "record_warnings", "-W", "always:qshard."
    options = f"--device={device}", f"--shots={shots}", f"--junit-xml={report}"
    paths = [SUITE / test for test in tests]
    run(sys.executable, "-m", "pytest", "-q", *plugins, *paths, *options, cwd=folder)
    passed, left_out = [], []
    for case in ElementTree.parse(report).iter("testcase"):
        *_, module, group = case.get("classname").split(".")
        name = f"{module}.py::{group}::{case.get('name')}"
        (passed if case.find("skipped") is None else left_out).append(name)
    return passed, left_out


def fallbacks(folder):
    """Counts the tests of the latest `outcomes` by the cause of their fallback, without wires."""
    found = set()
    for test, message in map(json.loads, (folder / "warnings.jsonl").read_text().splitlines()):
        if match := re.match(r"qshard\.\w+ cannot run (.*?)( on wires .*)?, so default", message):
            found.add((test, match[1]))
    return dict(Counter(cause for _, cause in found))


def test_all_pass_and_none_is_left_out_that_default_qubit_passes(tmp_path):
    passed, left_out = outcomes(tmp_path, "qshard.qubit", None, ".")
    assert len(passed) > 400
    assert fallbacks(tmp_path) == {}
    assert outcomes(tmp_path, "default.qubit", None, *left_out)[0] == []


def test_the_measurements_pass_with_shots(tmp_path):
    passed, _ = outcomes(tmp_path, "qshard.qubit", 100_000, "test_measurements.py")
    assert any("TestSample" in name for name in passed)
    assert fallbacks(tmp_path) == {}


def test_the_measurements_pass_on_qshard_mixed(tmp_path):
    """The suite has no noise, so only in measuring does this device differ from qshard.qubit."""
    passed, _ = outcomes(tmp_path, "qshard.mixed", None, "test_measurements.py")
    assert any("TestStateMeasurement" in name for name in passed)
    assert fallbacks(tmp_path) == {}
