"""Sphinx's settings for the manual's site, which scripts/site builds.

The source folder is the project's root, so that the pages' links are the same here as in the
repository. The README is the front page, and navigation.md lists the others.
"""

from importlib.metadata import version as installed_version
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

project = "qshard"
release = installed_version("qshard")

extensions = ["myst_nb"]
root_doc = "README"
include_patterns = ["*.md", "docs/**.md", "docs/**.ipynb", "bench/README.md", "examples/README.md"]
exclude_patterns = ["docs/site", "build*", ".*", "**/.ipynb_checkpoints"]

myst_heading_anchors = 4
# Blocks without a language are commands and their output. Smart quotes would also join "--".
highlight_language = "none"
smartquotes = False

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_show_tb = True
nb_execution_timeout = 300

html_theme = "furo"
html_title = f"qshard {release}"
html_show_copyright = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]
# Each page links to its source, from which a reader gets the notebook to run.
html_sourcelink_suffix = ""


def append_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    if page == root_doc:
        navigation = Path(__file__).with_name("navigation.md")
        app.env.note_dependency(navigation)
        source[0] += "\n" + navigation.read_text()


def setup(app: Sphinx) -> None:
    app.add_lexer("qasm", TextLexer)
    app.connect("source-read", append_navigation)
