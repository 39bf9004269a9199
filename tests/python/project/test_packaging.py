"""Each way to install, into a fresh environment outside the checkout.

These tests fetch the package's requirements with pip. They leave CUDA out and optimise nothing,
since the rest of the suite has the library as it is really built.
"""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

import qshard as qs
from models import MOONS_LOSSES, ROOT
from processes import run
from reference import assert_close

pytestmark = pytest.mark.packaging

ENV = {name: value for name, value in os.environ.items() if not re.match("PYTHONPATH|GIT_", name)}
ENV["CMAKE_ARGS"] = "-DQSHARD_CUDA=OFF -DCMAKE_C_FLAGS_RELEASE=-O0"
PIP = sys.executable, "-m", "pip", "--disable-pip-version-check"
MOONS_CALL = "run", "moons.qasm", "moons.csv", "--weights", "moons_weights.csv", "--expval", "Z0"


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("checkout")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = "git", "-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"
    for command in ["init"], ["add", "."], ["commit", "--no-verify", "--message=test"]:
        run(*git, *command, cwd=copy, env=ENV)
    return copy


def build(kind, checkout, folder):
    run(sys.executable, "-m", "build", "--no-isolation", kind, "-o", folder, checkout, env=ENV)
    (built,) = folder.iterdir()
    return built


def check_install(source, folder, env=ENV):
    """Gives the installed command."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    python = folder / "venv" / "bin" / "python"
    run(*PIP, "--python", python, "install", "--no-compile", source, env=env)
    for name in "moons.py", "moons.csv":
        shutil.copy(ROOT / "examples" / name, folder)

    output = run(python, "moons.py", cwd=folder, env=ENV)
    assert_close([float(line.split()[-1]) for line in output.splitlines()], MOONS_LOSSES, 1e-6)
    assert qs.__version__ in run(python.with_name("qshard"), "--version", cwd=folder, env=ENV)
    installed = folder.glob("venv/lib/python*/site-packages/*.dist-info")
    assert {path.name.split("-")[0] for path in installed} == {"numpy", "qshard"}
    return python.with_name("qshard")


def test_wheel(checkout, tmp_path):
    wheel = build("--wheel", checkout, tmp_path / "dist")
    assert wheel.name.startswith(f"qshard-{qs.__version__}-cp311-abi3-")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if not re.search(r"\.py$|dist-info/", name)}
        library = archive.extract("qshard/libqshard.so.0", tmp_path / "unpacked")
    others = "py.typed", "_native.pyi", "_native.abi3.so", "libqshard.so.0", "qshard"
    others += "libcsv.so.3", "libcsv/LICENSE.txt", "libcsv/NOTICE.txt"
    others += "libqomp.so.1", "libgomp-notice.txt"
    assert names == {f"qshard/{name}" for name in others}
    # A bare system has no libgomp, so the wheel must run on its own copy.
    assert not re.search(r"NEEDED.*omp", run("readelf", "-d", library))
    command = check_install(wheel, tmp_path)
    assert run(command, *MOONS_CALL, cwd=ROOT / "examples", env=ENV).count("\n") == 3001
    (package,) = tmp_path.glob("venv/lib/python*/site-packages/qshard")
    assert f"libcsv.so.3 => {package}/libcsv.so.3" in run("ldd", package / "qshard")
    assert "LESSER GENERAL PUBLIC LICENSE" in (package / "libcsv" / "LICENSE.txt").read_text()
    (entries,) = tmp_path.glob("venv/lib/python*/site-packages/qshard-*/entry_points.txt")
    plugins = [f"qshard.{k.lower()} = qshard.pennylane:Qshard{k}" for k in ("Mixed", "Qubit")]
    assert "\n".join(["[pennylane.plugins]", *plugins]) in entries.read_text()


def test_source_distribution(checkout, tmp_path):
    check_install(build("--sdist", checkout, tmp_path / "dist"), tmp_path)


def test_git_without_libcsv(checkout, tmp_path):
    env = {**ENV, "CMAKE_ARGS": f"{ENV['CMAKE_ARGS']} -DQSHARD_LIBCSV=OFF"}
    command = check_install(f"git+{checkout.as_uri()}", tmp_path, env)
    done = subprocess.run(
        [command, *MOONS_CALL], cwd=ROOT / "examples", env=ENV, capture_output=True, check=False
    )
    assert done.returncode == 1
    assert b"install libcsv-dev" in done.stderr
