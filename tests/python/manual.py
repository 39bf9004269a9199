"""The code in a page of the manual, and what the page says that it prints."""

import importlib
import re

import pytest

from models import ROOT


def blocks(path, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", path.read_text(), re.M | re.S)


def code_and_output(name):
    code, shown = (blocks(ROOT / "docs" / name, kind) for kind in ("python", "text"))
    assert shown
    return "\n".join(code), "".join(shown)


def reference_module(name):
    """Imports one of the modules in docs/reference, which write the reference pages."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "docs" / "reference")
        return importlib.import_module(name)
