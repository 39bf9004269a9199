"""Prints the CPU's speed on 2, 4, 8, ... threads, as a multiple of its speed on one thread."""

import os

from support.command import Bench, print_header, print_row

ROWS = {"layers-4": 2**18, "layers-8": 2**14, "layers-12": 2**10, "layers-20": 1}


def rate(bench: Bench, workload: str, threads: int) -> float:
    options = "--devices=cpu", f"--rows={ROWS[workload]}", f"--max-workers={threads}"
    return float(bench.measure(workload, *options)["results"][0]["rows_per_second"])


def main() -> None:
    bench = Bench(__doc__)
    counts = [2**bit for bit in range(1, len(os.sched_getaffinity(0)).bit_length())]
    print_header("Workload", "Rows", "Rows/s on 1 thread", *map(str, counts))
    for workload, rows in ROWS.items():
        one, *others = (rate(bench, workload, count) for count in [1, *counts])
        gains = (f"{other / one:.1f}" for other in others)
        print_row(f"`{workload}`", f"{rows:,}", f"{one:.2e}", *gains)


if __name__ == "__main__":
    main()
