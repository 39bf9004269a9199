"""Times whole PennyLane programs on the CPU, with only the device changed, in milliseconds a step.

The floor is a device that computes nothing, so no device can beat it. The lead is the better peer's
time divided by ours. The exit status is 1 if our results differ from the first peer's.
"""

import argparse
import math
import sys
from collections.abc import Sequence

import pennylane as qml
from support.command import print_header, print_row

from . import (  # noqa: F401
    algorithms,
    chemistry,
    first_call,
    higher_derivatives,
    in_jax,
    learning,
    noise,
    observables,
    race,
    shots,
)
from .program import PROGRAMS
from .race import FLOOR, OURS


def print_races(names: Sequence[str], rounds: int) -> bool:
    """Prints a row for each program, and returns whether all the results agree."""
    print_header("Program", OURS, "Floor", "Peers", "Floors", "Lead", "Difference", "Remark")
    all_agree = True
    for name in names:
        program = PROGRAMS[name]
        outcome = race.race(program, rounds)
        ours, floor = (outcome.seconds.get(device, math.nan) for device in (OURS, FLOOR))
        peers = {peer: outcome.seconds[peer] for peer in program.peers}
        differs = not (outcome.refusal or outcome.difference <= program.tolerance)
        all_agree &= not differs
        remarks = {
            f"refused: {outcome.refusal}": outcome.refusal,
            "fell back": outcome.fell_back,
            f"DIFFERS by more than {program.tolerance:g}": differs,
        }
        print_row(
            f"`{name}`",
            f"{1e3 * ours:.2f}",
            f"{1e3 * floor:.2f}",
            ", ".join(f"{peer} {1e3 * seconds:.2f}" for peer, seconds in peers.items()),
            f"{ours / floor:.2f}",
            f"{min(peers.values()) / ours:.2f}",
            f"{outcome.difference:.0e}",
            "; ".join(remark for remark, applies in remarks.items() if applies),
        )
    return all_agree


def print_first_calls(names: Sequence[str], trials: int) -> None:
    print_header("Program", "First step")
    for name in names:
        try:
            cell = f"{1e3 * first_call.best_seconds(PROGRAMS[name], trials):.2f}"
        except (qml.exceptions.DeviceError, NotImplementedError):
            cell = "refused"
        print_row(f"`{name}`", cell)


def main() -> None:
    parser = argparse.ArgumentParser("python -m programs", description=__doc__)
    option = parser.add_argument
    option("names", nargs="*", metavar="NAME", help=f"of {', '.join(PROGRAMS)}; by default, all")
    option(
        "--first-call",
        action="store_true",
        help=f"time only the first step on {OURS}, in a new process that has warmed up on another "
        "circuit; to compare two builds, run this with PYTHONPATH at each",
    )
    option("--rounds", type=int, help=f"take the best of so many ({race.ROUNDS}; 3 first calls)")
    given = parser.parse_args()
    if unknown := [name for name in given.names if name not in PROGRAMS]:
        parser.error(f"there is no program {unknown[0]!r}; --help lists them")
    if given.rounds is not None and given.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = given.names or list(PROGRAMS)
    if given.first_call:
        print_first_calls(names, given.rounds or 3)
    else:
        sys.exit(not print_races(names, given.rounds or race.ROUNDS))


if __name__ == "__main__":
    main()
