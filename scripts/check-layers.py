#!/usr/bin/env python3
"""Usage: scripts/check-layers.py FILE...

Checks that the C files named, by their paths from the project's root, include only their own layer
and those below it. docs/architecture.md describes the layers.
"""

import re
import sys
from pathlib import Path

# For each layer, the layers directly below it. A file is in the longest of these folders that
# contains it, and may include every layer that can be reached from there.
BELOW = {
    "include": [],
    "src/base": ["include"],
    "src/circuit": ["src/base"],
    "src/compile": ["src/circuit"],
    "src/device": ["src/compile"],
    "src/kernel": ["src/compile"],
    "src/tangent": ["src/compile"],
    "src/qasm": ["src/circuit"],
    "src/qasm/eval": ["src/qasm"],
    "src/qasm/parse": ["src/qasm/eval"],
    "src/qasm/write": ["src/qasm"],
    "cpu/schedule": ["src/device"],
    "cpu/scalar": ["cpu/schedule", "src/kernel"],
    "cpu/simd": ["cpu/scalar"],
    "cpu": ["cpu/simd"],
    "gpu": ["src/device"],
    "gpu/encode": ["gpu"],
    "gpu/runtime": ["gpu/encode"],
    "cl": ["gpu/runtime"],
    "cuda": ["gpu/runtime"],
    "src/split": ["cpu", "cl", "cuda", "src/tangent"],
    "src/simulator": ["src/split"],
    "src/cli": ["include"],
    "python": ["include"],
    "examples": ["include"],
}

# The layers on top of these two see a circuit only as a compiled program, up to the splitter. Not
# even a header may bring src/circuit into them.
PROGRAM_ONLY, SPLITTER = {"src/device", "src/kernel"}, "src/split"

# Tests, benchmarks and tools may look into any layer.
UNCHECKED = ("tests/", "bench/", "tools/")

SEARCH_PATH = (".", "src", "include", "src/cli")


def layer_of(path: Path) -> str | None:
    return next((str(folder) for folder in path.parents if str(folder) in BELOW), None)


def visible_from(layer: str) -> set[str]:
    return {layer}.union(*map(visible_from, BELOW[layer]))


def included_by(path: Path) -> list[Path]:
    """The project's own headers that a file names."""
    names = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.M)
    folders = path.parent, *map(Path, SEARCH_PATH)
    found = (next((f / name for f in folders if (f / name).is_file()), None) for name in names)
    return [header.resolve().relative_to(Path.cwd()) for header in found if header]


def reached_from(path: Path, seen: set[Path]) -> set[Path]:
    for header in set(included_by(path)) - seen:
        seen.add(header)
        reached_from(header, seen)
    return seen


def faults_of(path: Path) -> list[str]:
    layer = layer_of(path)
    if layer is None:
        return [f"{path} is in no layer; add its folder to {Path(__file__).name}"]
    faults = [
        f"{path} includes {header}, which is not in {layer} or below it"
        for header in included_by(path)
        if layer_of(header) not in visible_from(layer)
    ]
    if PROGRAM_ONLY & visible_from(layer) and SPLITTER not in visible_from(layer):
        faults += [
            f"{path} depends on {header}, but may know only the compiled program"
            for header in sorted(reached_from(path, set()))
            if layer_of(header) == "src/circuit"
        ]
    return faults


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:] if not name.startswith(UNCHECKED)]
    sys.exit("\n".join(fault for path in paths for fault in faults_of(path)) or None)


if __name__ == "__main__":
    main()
