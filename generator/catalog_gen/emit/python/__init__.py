"""Reads records; writes the package for Triton, CuTe DSL and Numba (docs/python.md).

The package's code is the same for every catalog and is copied from shipped/python/. The records
reach it as tables, and reach editors and type checkers as stubs.
"""

from collections import Counter
from collections.abc import Sequence

from catalog_gen.emit import faults
from catalog_gen.emit.copying import shipped_file, shipped_package
from catalog_gen.emit.python import stubs
from catalog_gen.emit.source import Files, Source
from catalog_gen.emit.tables.packed import for_packages
from catalog_gen.emit.tables.rows import Row, own_abi_id
from catalog_gen.emit.templating import Templates
from catalog_gen.model import Intrinsic
from catalog_gen.model.faults import Fault
from catalog_gen.shipped.python._languages import LANGUAGES, Language

_render = Templates(__file__).render


def emit(source: Source) -> Files:
    package, version = source.catalog.names.python_package, source.catalog.version
    accesses = {kind: _plain_accesses(source.records, kind) for kind in ("load", "store")}
    inside = {
        **shipped_package("python", version),
        "_table.py": shipped_file("table.py"),
        **for_packages(source).files(**accesses, faults=_faults(source)),
        **stubs.emit(source),
        "py.typed": "",
    }
    gaps = {language.title: _gaps(source, language) for language in LANGUAGES.values()}
    return {
        "pyproject.toml": _render("pyproject.toml.jinja", package=package, version=version),
        "README.md": _render("README.md.jinja", package=package, gaps=gaps),
        **{f"{package}/{path}": text for path, text in inside.items()},
    }


def _plain_accesses(records: Sequence[Intrinsic], kind: str) -> dict[str, dict[str, str]]:
    """The loads or stores of one element with no further qualifier, by address space and type."""
    names: dict[str, dict[str, str]] = {}
    for record in records:
        meaning = record.semantics
        if meaning and meaning.kind == kind and meaning.parameters.keys() == {"element", "space"}:
            for value in record.signature.arguments:
                if value.address and value.address.space.pointer:
                    by_element = names.setdefault(str(value.address.space.llvm), {})
                    by_element.setdefault(meaning.parameters["element"], record.id)
    return names


def _faults(source: Source) -> list[Row]:
    """`detours` has, by ABI id, the route that avoids a fault, or "" where a call only warns."""
    platform = source.catalog.platform
    detours: dict[Fault, dict[str, str]] = {}
    for record in for_packages(source).records:
        for fault in faults.faults_of(record, platform):
            route = faults.detour(record, fault, platform)
            if route or faults.warns(record, fault, platform):
                detours.setdefault(fault, {})[own_abi_id(record)] = route.name if route else ""
    return [
        {
            "text": f"{fault}; {fault.advice}",
            "targets": sorted(fault.targets),
            "ptx": list(map(str, faults.faulty_versions(fault, platform))),
            "detours": detours[fault],
        }
        for fault in platform.faults
        if fault in detours
    ]


def _gaps(source: Source, language: Language) -> list[tuple[str, str, int]]:
    """Each family and reason, with how many intrinsics it keeps out."""
    counts = Counter((r.family, stubs.why_not(language, r)) for r in source.records)
    return [(family, why, count) for (family, why), count in sorted(counts.items()) if why]
