#!/usr/bin/env python3
"""Runs `qshard bench` on the standard workloads, and prints the table of docs/performance.md."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

WORKLOADS = ["moons", *(f"layers-{n}" for n in (4, 8, 12, 16, 20)), "reupload-8", "ising-20"]
HEADER = ["Workload", "Rows", "Device", "Resident rows/s", "Rows/s from the host", "Of ceiling"]


def measure(command: Path, workload: str, options: list[str]) -> dict[str, Any]:
    """The command's report. Its own message explains a failure."""
    run = subprocess.run(
        [command, "bench", workload, "--json", *options], stdout=subprocess.PIPE, check=False
    )
    if run.returncode:
        sys.exit(run.returncode)
    report: dict[str, Any] = json.loads(run.stdout)
    return report


def print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options, such as --devices, go to the command."
    )
    default = Path(__file__).parents[1] / "build" / "qshard"
    parser.add_argument("--command", type=Path, default=default, help="default: %(default)s")
    arguments, options = parser.parse_known_args()
    if not arguments.command.is_file():
        parser.error(f"{arguments.command} is missing; build it, or give --command")

    print_row(HEADER)
    print_row(["---"] * len(HEADER))
    for workload in WORKLOADS:
        report = measure(arguments.command, workload, options)
        for result in report["results"]:
            print_row(
                [
                    f"`{workload}`",
                    f"{report['rows']:,}",
                    f"`{result['device']}`",
                    f"{result['resident_rows_per_second']:.2e}",
                    f"{result['rows_per_second']:.2e}",
                    f"{result['ceiling_share']:.0%}",
                ]
            )


if __name__ == "__main__":
    main()
