"""Reads records; writes the installable xDSL dialect (docs/mlir.md).

The package's code is the same for every catalog, and is copied from xdsl_package/. The records
reach it as tables.
"""

from pathlib import Path

from catalog_gen.emit import xdsl_tables
from catalog_gen.emit.source import NOTICE, Files, Source
from catalog_gen.emit.templating import render

_CODE = Path(__file__).with_name("xdsl_package")


def emit(source: Source) -> Files:
    names = source.catalog.names
    package = f"{names.python_package}_xdsl"
    code = {
        path.name: f"# {NOTICE}\n{path.read_text(encoding='utf-8')}"
        for path in sorted(_CODE.glob("*.py"))
    }
    inside = {**code, **xdsl_tables.emit(source), "py.typed": ""}
    project = render("xdsl/pyproject.toml.jinja", package=package, dialect=names.dialect)
    return {"pyproject.toml": project, **{f"{package}/{p}": text for p, text in inside.items()}}
