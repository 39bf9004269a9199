"""Times qshard and every peer that is installed on the same workloads, in float32.

It writes FOLDER/PLACE.json, tables in PLACE.md and a plot in PLACE.svg. A workload's results
replace its earlier ones there, and the others stay, provided that the hardware and the commit are
the same. The exit status is 1 if any contender's results differ.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import qshard as qs

from . import race, report, workload
from .contenders import BASELINE, BASELINE_VARIABLE, CONTENDERS


def hardware(place: str) -> str:
    found = {device.name: device.description for device in qs.devices()}
    if place == "gpu" and "cuda:0" not in found:
        sys.exit("there is no CUDA GPU; `qshard devices` says why")
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(
        (line.split(":")[1].strip() for line in lines if line.startswith("model name")), "CPU"
    )
    return found["cuda:0"] if place == "gpu" else f"{model} ({found['cpu']})"


def checked_out_commit() -> str:
    command = "git", "describe", "--always", "--dirty", "--exclude=*"
    described = subprocess.run(
        command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True, check=False
    )
    return described.stdout.strip() or sys.exit("name the commit that is timed with --commit")


def main() -> None:
    parser = argparse.ArgumentParser("python -m peers", description=__doc__)
    option = parser.add_argument
    option(
        "workloads", nargs="*", default=workload.NAMES, help=f"default: {' '.join(workload.NAMES)}"
    )
    option("--place", choices=["cpu", "gpu"], default="cpu", help="default: %(default)s")
    option("--folder", type=Path, default=Path("results"), help="default: %(default)s")
    option(
        "--only",
        action="append",
        choices=CONTENDERS,
        metavar="NAME",
        help="a contender; repeatable",
    )
    option(
        "--baseline", metavar="FOLDER", help="also time the build of qshard whose package is there"
    )
    option("--commit", help="the commit of qshard that is timed; default: the one checked out")
    option("--seconds", type=float, default=1.0, help="to time each batch for (%(default)s)")
    option(
        "--limit",
        type=float,
        default=300.0,
        help="most seconds to compile a batch, and to run it (%(default)s)",
    )
    option(
        "--jobs",
        type=int,
        default=1,
        help="batches to compile at once; they slow first steps, and share memory (%(default)s)",
    )
    given = parser.parse_args()
    if min(given.seconds, given.limit, given.jobs) <= 0:
        parser.error("--seconds, --limit and --jobs must be above 0")
    try:
        chosen = [workload.find(name) for name in given.workloads]
    except ValueError as error:
        parser.error(str(error))

    machine, path = hardware(given.place), given.folder / f"{given.place}.json"
    about = {"hardware": machine, "commit": given.commit or checked_out_commit()}
    saved = json.loads(path.read_text()) if path.exists() else about | {"results": {}}
    for key, value in about.items():
        if saved[key] != value:
            parser.error(f"{path} is from {saved[key]}, and this is {value}; give another --folder")
    names = [name for name in given.only or CONTENDERS if name != BASELINE]
    if given.baseline:
        if not Path(given.baseline, "qshard").is_dir():
            parser.error(f"{given.baseline} has no folder named qshard")
        os.environ[BASELINE_VARIABLE] = given.baseline
        names.append(BASELINE)
    given.folder.mkdir(parents=True, exist_ok=True)
    results = saved["results"]
    pace = {"seconds": given.seconds, "limit": given.limit, "jobs": given.jobs}
    for work, entries in race.run(chosen, given.place, names, **pace):
        results[work.name] = entries
        path.write_text(json.dumps(saved, indent=1) + "\n")
    path.with_suffix(".md").write_text(report.tables(results))
    report.plot(results, machine, path.with_suffix(".svg"))
    print(report.tables(results), end="")
    sys.exit(not all(e.get("agrees", True) for work in chosen for e in results[work.name].values()))


if __name__ == "__main__":
    main()
