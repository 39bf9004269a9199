"""The device's packages call each other only in the order that its docstring lists."""

import ast
import re
from pathlib import Path

import qshard.pennylane

ROOT = Path(qshard.pennylane.__file__).parent


def imported_by(path):
    """The modules and packages directly in the device's folder that a file of a package imports."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == 2:
            yield from [node.module.split(".")[0]] if node.module else [a.name for a in node.names]


def test_each_package_imports_only_those_below_it():
    order = re.findall(r"^    (_\w+)  ", qshard.pennylane.__doc__, re.M)
    assert sorted(order) == sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))
    for place, package in list(enumerate(order))[1:]:
        for path in (ROOT / package).glob("*.py"):
            assert set(imported_by(path)) <= set(order[place + 1 :]), path
