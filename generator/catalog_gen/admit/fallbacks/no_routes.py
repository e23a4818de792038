"""Notes on each record that can have no fallback what comes closest, for its refusals."""

import re
from collections.abc import Callable, Sequence
from fnmatch import translate

from catalog_gen.admit.fallbacks.schema import NoRouteSpec
from catalog_gen.diagnostics import Report, Site, quoted
from catalog_gen.model import Intrinsic


def with_no_routes(
    records: Sequence[Intrinsic],
    specs: Sequence[tuple[NoRouteSpec, Site]],
    find: Callable[[str], Intrinsic | None],
    report: Report,
) -> list[Intrinsic]:
    if not specs:
        return list(records)
    groups = (f"({'|'.join(map(translate, spec.opcodes))})" for spec, _ in specs)
    pattern = re.compile("|".join(groups))
    texts = [f"The closest is {s.closest}: {' '.join(s.difference.split())}" for s, _ in specs]
    noted, used = [], set()
    for record in records:
        match = None if record.fallbacks else pattern.match(record.opcode)
        index = match.lastindex if match else None
        used.add(index)
        noted.append(record.changed(no_route=texts[index - 1]) if index else record)
    for index, (spec, site) in enumerate(specs, 1):
        if site.is_bundled:
            continue
        if index not in used:
            message = "these patterns match no intrinsic that lacks a fallback"
            report.error("unused-rule", message, "correct or remove them", site.at("opcodes"))
        if find(spec.closest) is None:
            message = f"{quoted(spec.closest)} is not an intrinsic of this catalog"
            report.error("unknown-intrinsic", message, "correct the opcode", site.at("closest"))
    return noted
