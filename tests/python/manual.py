"""The code in a page of the manual, and what the page says that it prints."""

import re

from models import ROOT


def code_and_output(name):
    page = (ROOT / "docs" / name).read_text()
    code, shown = (
        re.findall(rf"^```{kind}\n(.*?)^```", page, re.M | re.S) for kind in ("python", "text")
    )
    assert shown
    return "\n".join(code), "".join(shown)
