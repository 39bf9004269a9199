"""The README, the tutorial and the reference. A front end's page is tested with that front end."""

import re

import pytest

from manual import blocks, code_and_output, reference_module
from models import ROOT

LINK = r"\]\(([\w./-]*)(?:#([\w-]+))?\)"


@pytest.mark.parametrize("name", ["../README.md", "tutorial.md", "derivatives.md"])
def test_the_code_runs_and_prints_what_it_shows(name, capsys, monkeypatch, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    code, shown = code_and_output(name)
    exec(code, {})
    assert capsys.readouterr().out == shown


def test_each_program_in_the_readme_has_its_own_imports():
    programs = blocks(ROOT / "README.md", "python")
    assert len(programs) == 2
    for code in programs:
        exec(code, {})


def test_the_reference_is_up_to_date():
    for path, page in reference_module("make").pages().items():
        assert path.read_text() == page, "run docs/reference/make.py"


def test_every_link_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), *(ROOT / "examples").glob("*.md")]
    links = [
        (page, *link)
        for page in pages
        for link in re.findall(LINK, re.sub("`.*?`", "code", page.read_text()))
    ]
    assert len(links) > 50
    for page, file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), f"{page.name} links to {file}"
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
        assert anchor in anchors, f"{page.name} links to {file}#{anchor}"
