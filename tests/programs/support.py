"""What the tests of the programs share. CTest names the build in QSHARD_TEST_SETTINGS."""

import configparser
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace

_settings = configparser.ConfigParser(interpolation=None)
_settings.read_string(Path(os.environ["QSHARD_TEST_SETTINGS"]).read_text())
BUILD = SimpleNamespace(**_settings["build"])

SOURCE = Path(BUILD.source_dir)
CONSUMER = Path(__file__).parent / "consumer"

# Of the caller's environment, these would change what the programs do.
_IGNORED = {"QSHARD_DEVICES": None, "POSIXLY_CORRECT": None, "DESTDIR": None}


def environment(changes):
    merged = {**os.environ, **_IGNORED, **(changes or {})}
    return {name: value for name, value in merged.items() if value is not None}


def _refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="qshard-"))
        self.addCleanup(shutil.rmtree, self.folder)

    def call(self, *command, status=0, env=None, stdout=subprocess.PIPE, stdin=b"", **options):
        """Runs a program and checks its exit status. A variable that is None in env is unset."""
        done = subprocess.run(
            command,
            env=environment(env),
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            check=False,
            **options,
        )
        done.stdout, done.stderr = (
            (done.stdout or b"").decode(),
            done.stderr.decode(errors="replace"),
        )
        self.assertEqual(done.returncode, status, f"{command}\n{done.stdout}\n{done.stderr}")
        # A sanitizer also exits with 1, which would pass for an expected failure.
        self.assertNotRegex(done.stderr, r"ERROR: \w+Sanitizer|runtime error:")
        return done

    def call_json(self, *command, env=None):
        output = self.call(*command, "--json", env=env).stdout
        return json.loads(output, parse_constant=_refuse_constant)

    def assert_fails(self, *command, status, saying, env=None):
        """The program prints nothing, and its message on standard error matches `saying`."""
        done = self.call(*command, status=status, env=env)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, saying)

    def assert_fails_on_full_disk(self, *command):
        with Path("/dev/full").open("w") as full:
            done = self.call(*command, status=1, stdout=full)
        self.assertIn("cannot write to standard output", done.stderr)

    def devices(self):
        """The machine's devices. Each backend in QSHARD_TEST_BACKENDS must have one."""
        found = self.call_json(BUILD.qshard, "devices")
        backends = {device["backend"] for device in found["devices"]}
        for required in filter(None, os.environ.get("QSHARD_TEST_BACKENDS", "cpu").split(",")):
            self.assertIn(required, backends, found["missing"])
        return found["devices"]

    def without_gpus(self):
        """An environment in which neither OpenCL nor CUDA sees a device."""
        vendors = self.folder / "vendors"
        vendors.mkdir()
        return {"OCL_ICD_VENDORS": vendors, "OCL_ICD_FILENAMES": None, "CUDA_VISIBLE_DEVICES": ""}

    def install(self):
        """Installs the build and then moves it, so that no absolute path inside it can work."""
        first = self.folder / "first"
        command = [BUILD.cmake, "--install", BUILD.build_dir, "--config", BUILD.config]
        self.call(*command, "--prefix", first)
        return first.rename(self.folder / "moved")
