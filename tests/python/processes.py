"""Runs commands and Python code in a new process."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

# Only a hang takes this long.
TIMEOUT = 600


def run(*command, env=None, **options):
    """Runs a command, which must succeed, and returns its standard output."""
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=TIMEOUT, check=False, env=env, **options
    )
    assert done.returncode == 0, f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def run_python(code, *arguments, **variables):
    """Runs code that may import this folder's helpers, with more environment variables."""
    path = os.pathsep.join([str(Path(__file__).parent), *filter(None, [os.getenv("PYTHONPATH")])])
    env = os.environ | {"PYTHONPATH": path} | variables
    return run(sys.executable, "-c", textwrap.dedent(code), *arguments, env=env)
