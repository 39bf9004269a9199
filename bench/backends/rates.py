"""Runs `qshard bench` on the standard workloads, and prints a table of each device's rates."""

from support.command import Bench, print_header, print_row

WORKLOADS = ["moons", *(f"layers-{n}" for n in (4, 8, 12, 16, 20)), "reupload-8", "ising-20"]


def main() -> None:
    bench = Bench(__doc__)
    print_header(
        "Workload", "Rows", "Device", "Resident rows/s", "Rows/s from the host", "Of peak rate"
    )
    for workload in WORKLOADS:
        report = bench.measure(workload)
        for result in report["results"]:
            print_row(
                f"`{workload}`",
                f"{report['rows']:,}",
                f"`{result['device']}`",
                f"{result['resident_rows_per_second']:.2e}",
                f"{result['rows_per_second']:.2e}",
                f"{result['ceiling_share']:.0%}",
            )


if __name__ == "__main__":
    main()
