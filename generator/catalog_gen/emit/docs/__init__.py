"""Reads records and evidence; writes the Markdown reference, and the site beside it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from catalog_gen.diagnostics import Site, counted
from catalog_gen.emit import prose
from catalog_gen.emit.docs import llvm, site
from catalog_gen.emit.source import Files, Source
from catalog_gen.emit.tables.pooling import Pool
from catalog_gen.emit.tables.rows import without_implied
from catalog_gen.emit.templating import Templates
from catalog_gen.evidence.observations import Level
from catalog_gen.model import Effects, Intrinsic, Qualifiers

_render = Templates(__file__).render


def emit(source: Source) -> Files:
    listed = replace(source, records=without_implied(source.records))
    pages = {
        f"families/{family}.md": _family_page(listed, family, source.families[family])
        for family in listed.families
    }
    return {"README.md": _index(listed), **pages, **llvm.emit(source), **site.emit(source)}


def _index(source: Source) -> str:
    platform = source.catalog.platform
    counts = {family: _counts(source, records) for family, records in source.families.items()}
    gates = Counter(
        (record.gate, source.graph.gate(record, portable=True)) for record in source.records
    )
    targets = []
    for name, target in platform.targets.items():
        native = sum(count for (gate, _), count in gates.items() if name in gate.floors)
        served = sum(count for (_, gate), count in gates.items() if name in gate.floors)
        figures = _figures([native, served - native, len(source.records) - served])
        targets.append((target, source.graph.tools(target.first_ptx, name), figures))
    return _render(
        "README.md.jinja",
        title=source.catalog.names.python_package,
        count=counted(len(source.records), "intrinsic"),
        levels=list(Level),
        families=[(family, _figures(row)) for family, row in counts.items()],
        totals=_figures([sum(column) for column in zip(*counts.values(), strict=True)]),
        targets=targets,
        versions=prose.tools_by_version(source.graph),
    )


def _counts(source: Source, records: Sequence[Intrinsic]) -> list[int]:
    levels = Counter(level for record in records for level in source.evidence.levels(record))
    with_fallback = sum(bool(record.fallbacks) for record in records)
    return [len(records), with_fallback, *(levels[level] for level in Level)]


def _figures(counts: Sequence[int]) -> list[str]:
    return [f"{count:,}" for count in counts]


def _family_page(source: Source, family: str, with_flat: Sequence[Intrinsic]) -> str:
    records = source.families[family]
    notes: Pool[tuple[Effects, str]] = Pool()
    qualifiers: Pool[Qualifiers] = Pool()
    # One row for the members of a form that have the same facts: a row each would repeat them.
    rows: dict[tuple[Site, str, str, str, str], list[Intrinsic]] = {}
    for record in records:
        links = ""
        if not (record.effects.pure and record.safe):
            number = notes[record.effects, "" if record.safe else record.safety] + 1
            links += f" {'Effects' if record.safe else '**Unsafe**'} ([{number}](#notes))."
        if record.qualifiers:
            links += f" [Qualifiers {qualifiers[record.qualifiers] + 1}](#qualifiers)."
        levels = ", ".join(source.evidence.levels(record))
        facts = links, record.gate.name, levels, _fallbacks(source, record)
        rows.setdefault((record.site, *facts), []).append(record)
    layouts = {
        (f"m{product.m}n{product.n}k{product.k}", name, fragment): None
        for record in records
        if (product := record.product)
        for name, fragment in product.fragments.items()
    }
    gates = {route.gate for record in records for route in record.routes}
    gates |= {gate for each in qualifiers for _, gate in each.needs}
    return _render(
        "family.md.jinja",
        family=family,
        count=counted(len(records), "intrinsic"),
        rows=[_row(members, *facts) for (_, *facts), members in rows.items()],
        gates=sorted(gates, key=lambda gate: gate.name),
        notes=[(effects.names, prose.markdown_text(duties)) for effects, duties in notes],
        qualifiers=qualifiers,
        flat=[record.id for record in with_flat if record.base],
        layouts=layouts,
    )


def _row(members: Sequence[Intrinsic], links: str, *facts: str) -> str:
    names = "<br>".join(f"`{record.id}` {record.abi_id}" for record in members)
    meaning = "The first: " * (len(members) > 1) + prose.markdown_cell(members[0].summary) + links
    return " | ".join([names, meaning, *facts])


def _fallbacks(source: Source, record: Intrinsic) -> str:
    return "; ".join(
        route.gate.name
        + ", **unexecuted**" * (source.evidence.runtime_validation(record, route) != "executed")
        for route in record.fallbacks
    )
