"""Imports run one way. One inside a function, or for type checking alone, counts like any other."""

import ast
from importlib.util import resolve_name

import networkx as nx
import pytest

from support.projects import ROOT

LAYERS = [
    {"diagnostics", "forking"},
    {"model"},
    {"gates", "semantics", "ledger"},
    {"admit"},
    {"toolchain", "shipped"},
    {"evidence"},
    {"emit"},
    {"project"},
    {"api", "cli", "__main__"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def import_graph(sources):
    """`sources` are texts by path below the package. The nodes are dotted names below it too."""
    modules = {path.removesuffix(".py").replace("/", "."): text for path, text in sources.items()}
    graph = nx.DiGraph()
    graph.add_nodes_from(name.removesuffix(".__init__") for name in modules)
    for module, text in modules.items():
        for name in imported_names(text, f"catalog_gen.{module}".rpartition(".")[0]):
            if (target := name.removeprefix("catalog_gen.")) != name:
                target = target if target in graph else target.rpartition(".")[0]
                graph.add_edge(module.removesuffix(".__init__"), target)
    return graph


def imported_names(text, package):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def wrong_way(graph):
    """Shipped source is copied to other machines, so it can import nothing of the generator."""

    def is_wrong(user, used):
        return RANK[used] > RANK[user] or user == "shipped" != used

    return [edge for edge in graph.edges if is_wrong(*(name.split(".")[0] for name in edge))]


def cycles(graph):
    return [sorted(group) for group in nx.strongly_connected_components(graph) if len(group) > 1]


@pytest.fixture(scope="module")
def package():
    folder = ROOT / "generator/catalog_gen"
    paths = folder.rglob("*.py")
    return import_graph({p.relative_to(folder).as_posix(): p.read_text("utf-8") for p in paths})


def test_no_module_imports_from_a_higher_layer(package):
    assert package.has_edge("cli.commands.resolve", "project.answers")
    assert wrong_way(package) == []


def test_no_modules_import_each_other(package):
    assert cycles(package) == []


@pytest.mark.parametrize(
    "text",
    [
        "def f():\n    from catalog_gen.cli import x",
        "if TYPE_CHECKING:\n    import catalog_gen.cli",
        "from catalog_gen import cli",
        "from ..cli import x",
    ],
)
def test_a_wrong_import_is_noticed(text):
    graph = import_graph({"model/a.py": text, "cli/__init__.py": "from catalog_gen.model import a"})
    assert wrong_way(graph) == [("model.a", "cli")]
    assert cycles(graph) == [["cli", "model.a"]]
