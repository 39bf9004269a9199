"""How qshard's threads and PyTorch's wait, as each copy of libgomp reports it when it loads."""

import os
import re
import subprocess
import sys

import pytest

from processes import TIMEOUT

PROGRAM = """
import ctypes
import {modules}
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
print(getenv(b"GOMP_SPINCOUNT"), qshard.devices()[0].description)
"""


def spin_counts(modules, **variables):
    """The count of each copy, in the order that they load, and what the program printed."""
    clean = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM.format(modules=modules)],
        env=clean | {"OMP_DISPLAY_ENV": "verbose"} | variables,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=True,
    )
    return list(map(int, re.findall(r"GOMP_SPINCOUNT = '(\d+)'", done.stderr))), done.stdout


@pytest.mark.parametrize("modules", ["qshard, torch", "torch, qshard"])
def test_only_qshards_threads_spin_briefly(modules):
    counts, printed = spin_counts(modules)
    assert dict(zip(modules.split(", "), counts, strict=True)) == {"qshard": 7000, "torch": 300000}
    assert printed.startswith("None")


def test_the_users_choice_of_waiting_holds():
    assert spin_counts("qshard", OMP_WAIT_POLICY="passive")[0] == [0]
    assert spin_counts("qshard", GOMP_SPINCOUNT="77")[0] == [77]


def test_bound_threads_share_one_copy_and_keep_all_cores():
    counts, printed = spin_counts("torch, qshard", OMP_PROC_BIND="true")
    assert len(counts) == 1
    assert printed == spin_counts("qshard")[1]
