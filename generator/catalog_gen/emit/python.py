"""Reads records; writes the package for Triton, CuTe DSL and Numba (docs/python.md).

The package's code is the same for every catalog and is copied from python_package/. The records
reach it as tables, and reach editors and type checkers as stubs.
"""

from collections import Counter
from pathlib import Path

from catalog_gen.emit import python_package, python_stubs, python_tables
from catalog_gen.emit.python_limits import limits_of
from catalog_gen.emit.python_package._languages import LANGUAGES
from catalog_gen.emit.source import NOTICE, Files, Source
from catalog_gen.emit.templating import render


def emit(source: Source) -> Files:
    package = source.catalog.names.python_package
    inside = {**_code(), **python_tables.emit(source), **python_stubs.emit(source), "py.typed": ""}
    return {
        "pyproject.toml": render("python/pyproject.toml.jinja", package=package),
        "README.md": render("python/README.md.jinja", package=package, gaps=_gaps(source)),
        **{f"{package}/{path}": text for path, text in inside.items()},
    }


def _code() -> Files:
    folder = Path(python_package.__file__).parent
    return {
        path.relative_to(folder).as_posix(): f"# {NOTICE}\n{path.read_text(encoding='utf-8')}"
        for path in sorted(folder.rglob("*.py"))
    }


def _gaps(source: Source) -> dict[str, list[tuple[str, str, int]]]:
    """By language: each family and reason, with how many intrinsics it keeps out."""
    counts: dict[str, Counter[tuple[str, str]]] = {name: Counter() for name in LANGUAGES}
    for record in source.records:
        for language, reason in limits_of(record):
            counts[language][record.family, reason] += 1
    return {
        LANGUAGES[language].title: [(*gap, count) for gap, count in sorted(gaps.items())]
        for language, gaps in counts.items()
    }
