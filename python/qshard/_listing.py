"""The operations of a circuit that was read from OpenQASM, for a drawing.

They are taken from what the library writes for it, which has one plain operation a line.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPERATION = re.compile(
    r"(?P<modifiers>(?:\w+ @ )*)(?:\S+\[(?P<bit>\d+)\] = )?(?P<name>\w+)(?P<angles>\(.*\))?"
    r"(?P<wires>.*);"
)
_CONDITION = re.compile(r"if \((!?)\S+\[(\d+)\]\) \{")
_INDEX = re.compile(r"\[(\d+)\]")
_WORD = re.compile(r"\d[\d.]*(?:e[-+]\d+)?|[^\s(),*/+-]+")


class Operation(NamedTuple):
    name: str  # of a gate, or "measure" or "reset"
    angles: list[str]
    wires: list[int]
    controls: list[list[int]]
    inverse: bool
    bit: int | None  # that it measures into
    conditions: list[tuple[int, bool]]  # bits, and the values that they must have


def operations(text: str, column_names: list[str]) -> Iterator[Operation]:
    """`column_names` are those of the inputs and then of the weights, as the drawing has them."""
    declarations, _, rest = text.partition("\nqubit[")
    names = dict(
        zip(re.findall(r"^input \S+ (.+);$", declarations, re.M), column_names, strict=False)
    )

    def shown(word: re.Match[str]) -> str:
        return (
            f"{float(word[0]):.4g}" if word[0][0] in "0123456789" else names.get(word[0], word[0])
        )

    conditions: list[tuple[int, bool]] = []
    for line in map(str.strip, rest.split("\n")[1:]):
        if test := _CONDITION.fullmatch(line):
            conditions = [*conditions, (int(test[2]), not test[1])]
        elif line == "}":
            conditions = conditions[:-1]
        elif not line.startswith("bit[") and (parts := _OPERATION.fullmatch(line)):
            modifiers = parts["modifiers"].split(" @ ")
            values = [int(word == "ctrl") for word in modifiers if word.endswith("ctrl")]
            wires = list(map(int, _INDEX.findall(parts["wires"])))
            angles = _WORD.sub(shown, parts["angles"][1:-1]).split(",") if parts["angles"] else []
            yield Operation(
                parts["name"].removeprefix("qshard_"),
                [angle.replace(" ", "") for angle in angles],
                wires[len(values) :],
                [[wire, value] for wire, value in zip(wires, values, strict=False)],
                "inv" in modifiers,
                None if parts["bit"] is None else int(parts["bit"]),
                conditions,
            )
