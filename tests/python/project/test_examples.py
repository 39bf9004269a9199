"""The NumPy examples, the molecule, and the code in the manual."""

import runpy
import sys

import pytest

from manual import code_and_output
from models import MOONS_LOSSES, ROOT
from processes import run, run_python
from reference import assert_close


@pytest.mark.parametrize(("precision", "tolerance"), [("f64", 1e-6), ("f32", 1e-5)])
def test_moons_reaches_the_reference_losses(precision, tolerance):
    examples = ROOT / "examples"
    output = run(sys.executable, examples / "moons.py", examples / "moons.csv", precision)
    assert_close([float(line.split()[-1]) for line in output.splitlines()], MOONS_LOSSES, tolerance)


def test_the_kernel_svm_classifies_held_out_data():
    assert float(run(sys.executable, ROOT / "examples" / "kernel_svm.py").split()[-1]) >= 0.9


def test_the_molecule_reaches_its_ground_state(capsys):
    runpy.run_path(str(ROOT / "examples" / "molecule.py"))["main"]()
    start, found, exact = (float(line.split()[-2]) for line in capsys.readouterr().out.splitlines())
    assert exact <= found < exact + 1e-4 < start - 0.05


def test_training_with_noise_helps_under_noise(capsys, tmp_path):
    runpy.run_path(str(ROOT / "examples" / "noisy_training.py"))["main"](tmp_path / "plot.svg")
    _, *lines = capsys.readouterr().out.splitlines()
    ideal, noisy = ([float(cell) for cell in line.split()[3:]] for line in lines)
    assert min(ideal[0], noisy[5]) > 0.95
    assert noisy[7] > ideal[7] + 0.05
    assert "trained at 0.20" in (tmp_path / "plot.svg").read_text()


def test_the_natural_gradient_gets_further_than_the_plain_one(capsys):
    runpy.run_path(str(ROOT / "examples" / "natural_gradient.py"))["main"]()
    plain, natural, exact = (
        float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()
    )
    assert exact <= natural < exact + 1e-4 < plain - 0.01


def test_the_manual_runs_and_prints_what_it_shows():
    code, shown = code_and_output("python.md")
    assert run_python(code, PYTHONUTF8="1") == shown
