"""Runs `qshard bench` for the benchmarks that are built on it, and prints Markdown tables."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


class Bench:
    """Runs the command, and passes on the options that the benchmark itself was given."""

    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(
            description=description, epilog="Other options, such as --precision, go to the command."
        )
        default = Path(__file__).parents[2] / "build" / "qshard"
        parser.add_argument("--command", type=Path, default=default, help="default: %(default)s")
        arguments, self._options = parser.parse_known_args()
        self._command = arguments.command
        if not self._command.is_file():
            parser.error(f"{self._command} is missing; build it, or give --command")

    def measure(self, workload: str, *options: str, **environment: str) -> Any:
        return self._ask("bench", workload, *options, *self._options, **environment)

    def devices(self) -> list[str]:
        return [device["name"] for device in self._ask("devices")["devices"]]

    def _ask(self, *arguments: str, **environment: str) -> Any:
        """Returns the command's JSON. If the command fails, it has printed why, so this exits."""
        run = subprocess.run(
            [self._command, *arguments, "--json"],
            stdout=subprocess.PIPE,
            env=os.environ | environment,
            check=False,
        )
        if run.returncode:
            sys.exit(run.returncode)
        return json.loads(run.stdout)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
