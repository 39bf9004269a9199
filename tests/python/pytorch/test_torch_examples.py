"""The PyTorch examples, and the code in its page of the manual."""

import re
import runpy

from manual import code_and_output
from models import MOONS_LOSSES, ROOT
from torch_support import assert_close, torchrun


def run_example(monkeypatch, capsys, name, *arguments):
    """In this process, as a new one would spend most of its time on imports."""
    monkeypatch.setattr("sys.argv", [name, *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return capsys.readouterr().out


def last_numbers(output):
    return [float(line.split()[-1]) for line in output.splitlines()]


def test_moons_reaches_the_reference_losses_and_plots_its_boundary(monkeypatch, capsys, tmp_path):
    from matplotlib.image import imread

    output = run_example(monkeypatch, capsys, "torch_moons.py", tmp_path / "moons.png")
    assert_close(last_numbers(output), MOONS_LOSSES, 1e-5)
    red, _, blue, _ = imread(tmp_path / "moons.png").T
    assert (red > blue + 0.1).mean() > 0.05
    assert (blue > red + 0.1).mean() > 0.05


def test_the_hybrid_classifier_reads_held_out_digits(monkeypatch, capsys):
    assert last_numbers(run_example(monkeypatch, capsys, "torch_digits.py"))[-1] >= 0.9


def test_the_oscillator_matches_its_exact_solution_and_plots_both(monkeypatch, capsys, tmp_path):
    from matplotlib.image import imread

    output = run_example(monkeypatch, capsys, "torch_oscillator.py", tmp_path / "oscillator.png")
    assert last_numbers(output)[-1] < 0.005
    red, _, blue, _ = imread(tmp_path / "oscillator.png").T
    assert (red > blue + 0.5).sum() > 500
    assert (blue > red + 0.5).sum() > 500


def test_two_processes_reach_the_reference_losses():
    output = torchrun(ROOT / "examples" / "torch_distributed.py")
    epochs = re.findall(r"epoch \d+: loss (\S+)", output)  # some versions of Gloo print too
    assert_close([float(loss) for loss in epochs], MOONS_LOSSES, 1e-5)


def test_the_manual_runs_and_prints_what_it_shows(monkeypatch, capsys, tmp_path):
    code, shown = code_and_output("torch.md")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out == shown
