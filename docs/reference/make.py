"""Writes the pages of this folder from the header, the Python package and the command's help.

PYTHONPATH=build/python build/venv/bin/python docs/reference/make.py
"""

import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import surface

FOLDER = Path(__file__).parent
NOTICE = "<!-- make.py writes this page. -->"


def c_page() -> Iterator[str]:
    header = (FOLDER.parents[1] / "include" / "qshard.h").read_text()
    yield "# C reference"
    yield "This is [`qshard.h`](../../include/qshard.h). See also [the guide](../library.md)."
    header = re.sub(r"^#ifdef __cplusplus\n.*\n#endif\n|^QS_API ", "", header, flags=re.M)
    header = re.sub(
        r"^#(ifndef|define QSHARD_H|define QS_API|include|endif).*\n", "", header, flags=re.M
    )
    parts = re.split(r"^/\* (.*?)\s*\*/\n", header, flags=re.M | re.S)
    for comment, code in zip(parts[1::2], parts[2::2], strict=True):
        prose = re.sub(r"^ \* ?", "", comment, flags=re.M).replace("*", r"\*")
        yield re.sub(r"---- (.*) ----", r"## \1", prose)
        if code.strip():
            yield f"```c\n{re.sub(r'(?m)^ {7}(?= {5})', '', code.strip())}\n```"


def is_gate(value: Any) -> bool:
    return getattr(value, "__qualname__", "").startswith("Gates.")


def python_page() -> Iterator[str]:
    yield "# Python reference"
    yield (
        "[The gates](gates.md) are methods of `Circuit` too. There are guides to\n"
        "[Python](../python.md), [PyTorch](../torch.md), [JAX](../jax.md),\n"
        "[PennyLane](../pennylane.md) and [Qiskit](../qiskit.md), and to\n"
        "[compiling a QNode](../pennylane-compile.md)."
    )
    for name, value in surface.public():
        parent, _, own = name.rpartition(".")
        text = inspect.cleandoc(value.__doc__ or "")
        if parent in surface.MODULES:
            yield f"## `{name}{surface.signature(value)}`"
            yield text
        elif text and not is_gate(value) and parent != "qshard.Angle":
            line = f"- **`{own}{surface.signature(value)}`** {text}"
            yield textwrap.indent(line, "  ").strip()


def arguments_of(gate: Any) -> str:
    return surface.signature(gate).removeprefix("(").removesuffix(", **how)")


def gates_page() -> Iterator[str]:
    yield "# Gates"
    yield (
        "C, Python and [OpenQASM](../qasm.md) have the same names. Angles are in radians and come\n"
        "first, then a gate's own controls, then its targets. Any gate can be inverted, or put\n"
        "under further controls on 0 or 1. Global phase is kept, and matters under a control."
    )
    names: dict[Any, list[str]] = {}
    for name, value in surface.public():
        if is_gate(value):
            names.setdefault(value, []).append(f"`{name.rpartition('.')[2]}`")
    rows = (
        f"| {', '.join(own)} | {arguments_of(gate)} | {gate.__doc__} |"
        for gate, own in names.items()
    )
    yield "\n".join(["| Name | Arguments | What it is |", "|---|---|---|", *rows])
    yield (
        "Only Python has the option `fermionic`, which [its guide](../python.md#excitations)\n"
        "defines. C and OpenQASM have the gates `fermionic_single_excitation` and\n"
        "`fermionic_double_excitation`, which [list their Z string](../library.md#gates)."
    )


def command_page() -> Iterator[str]:
    yield "# Command reference"
    yield "This is `qshard --help`. [The command](../command.md) is the guide."
    text = subprocess.check_output([sys.executable, "-m", "qshard", "--help"], text=True)
    yield f"```\n{text}```"


def pages() -> dict[Path, str]:
    makers = {"c": c_page, "python": python_page, "gates": gates_page, "command": command_page}
    return {
        FOLDER / f"{name}.md": "\n\n".join([NOTICE, *make()]) + "\n"
        for name, make in makers.items()
    }


if __name__ == "__main__":
    for path, page in pages().items():
        path.write_text(page)
