"""The extension module runs on every Python from 3.11 on, whichever one's headers built it."""

import re

import pytest

from models import ROOT

# The head of python/native/module.c says how each of these depends on the headers.
UNPORTABLE = re.compile(r'"[^"\s]*(?:[syzuU]|e[st])#[^"]*"|\bPy_RETURN_\w+')


@pytest.mark.parametrize(
    ("line", "is_portable"),
    [
        ('PyArg_ParseTuple(args, "O&zIns#", &key)', False),
        ('Py_BuildValue("y#", data, size)', False),
        ("Py_RETURN_NONE;", False),
        ('PyArg_ParseTuple(args, "O&y*", &view)', True),
    ],
)
def test_what_the_search_finds(line, is_portable):
    assert (UNPORTABLE.search(line) is None) == is_portable


def test_the_sources_use_nothing_that_depends_on_the_headers():
    sources = {path.name: path.read_text() for path in (ROOT / "python/native").glob("*.[ch]")}
    assert "module.c" in sources
    assert [(name, use) for name, text in sources.items() for use in UNPORTABLE.findall(text)] == []
