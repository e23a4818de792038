"""Reads the evidence of typed calls; writes the page on where LLVM and ptxas disagree."""

from collections import Counter
from collections.abc import Sequence

from catalog_gen.emit.prose import markdown_cell
from catalog_gen.emit.source import Files, Source
from catalog_gen.emit.templating import Templates
from catalog_gen.evidence.llvm.disagreements import Disagreement, Way, disagreements
from catalog_gen.evidence.store import Tool
from catalog_gen.gates.spellings import with_typed_calls
from catalog_gen.model import Intrinsic

_NAMED = 16

_render = Templates(__file__).render

Row = tuple[str, Disagreement]
"""A family, and what some of its spellings have in common."""


def emit(source: Source) -> Files:
    catalog, store = source.catalog, source.evidence.store
    chosen = source.records if source.is_selection else catalog.intrinsics
    forms = (record.described for record in chosen)
    records = {r.id: r for form in forms for r in with_typed_calls(form, catalog.platform)}
    tried: Counter[Tool] = Counter()
    found: dict[Row, dict[Tool, list[Intrinsic]]] = {}
    for record in records.values():
        for tool, each in disagreements(store, record):
            tried[tool] += 1
            for disagreement in each:
                found.setdefault((record.family, disagreement), {}).setdefault(tool, []).append(
                    record
                )
    tools = sorted(tried)
    sections: dict[Way, list[str]] = {way: [] for way in Way}
    for (family, (way, targets, detail)), by_tool in found.items():
        # LLVMs that do the same share a row.
        versions: dict[tuple[Intrinsic, ...], list[str]] = {}
        for tool in sorted(by_tool):
            versions.setdefault(tuple(by_tool[tool]), []).append(tool.version.partition(" ")[0])
        for members, names in versions.items():
            cells = [family, _names(members), markdown_cell(", ".join(names)), " ".join(targets)]
            sections[way].append(" | ".join(cells + [markdown_cell(detail)] * bool(detail)))
    totals = [
        [
            markdown_cell(str(tool)),
            *(f"{n:,}" for n in (tried[tool], *(_count(found, tool, w) for w in Way))),
        ]
        for tool in tools
    ]
    return {"llvm.md": _render("llvm.md.jinja", totals=totals, sections=sections)}


def _count(found: dict[Row, dict[Tool, list[Intrinsic]]], tool: Tool, way: Way) -> int:
    rows = (by_tool for (_, disagreement), by_tool in found.items() if disagreement.way is way)
    return len({record for by_tool in rows for record in by_tool.get(tool, ())})


def _names(records: Sequence[Intrinsic]) -> str:
    more = [f"and {len(records) - _NAMED:,} more"] * (len(records) > _NAMED)
    return "<br>".join([*(f"`{record.id}`" for record in records[:_NAMED]), *more])
