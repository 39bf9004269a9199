"""The package's modules import each other without a circle, even inside functions."""

import ast
import graphlib
from importlib.util import resolve_name

import pytest

from models import ROOT


def statements_that_run(node):
    """Walks the syntax tree, except for the code that only a type checker reads."""
    yield node
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from statements_that_run(child)


def import_graph(folder):
    """Maps each module of the package in `folder` to those of its modules that it imports."""
    paths = {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in folder.rglob("*.py*")
        if path.suffix in (".py", ".pyi")
    }
    graph = {}
    for module, path in paths.items():
        package = ".".join(path.parent.relative_to(folder.parent).parts)
        imported = set()
        for node in statements_that_run(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                # Each name is a submodule of the source, or else an attribute of it.
                names = (f"{source}.{alias.name}" for alias in node.names)
                imported |= {name if name in paths else source for name in names}
        graph[module] = imported & paths.keys()
    return graph


def test_the_modules_form_no_circle():
    graph = import_graph(ROOT / "python" / "qshard")
    assert "qshard.torch._compiled" in graph["qshard.torch._dispatch"], "a lazy import was missed"
    graphlib.TopologicalSorter(graph).prepare()  # its CycleError lists the circle


@pytest.mark.parametrize(
    "statement", ["from . import a", "from .a import f", "from p import a", "import p.a"]
)
def test_a_circle_through_a_lazy_import_is_found(tmp_path, statement):
    folder = tmp_path / "p"
    folder.mkdir()
    (folder / "a.py").write_text("from . import b")
    (folder / "b.py").write_text(f"def g():\n    {statement}")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(import_graph(folder)).prepare()
