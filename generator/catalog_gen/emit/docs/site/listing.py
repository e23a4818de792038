"""What searching, filtering and listing a family need. shipped/site/catalog.js reads it."""

from collections.abc import Sequence

from catalog_gen.emit.docs.site.releases import Trials, trials_of
from catalog_gen.emit.source import Source
from catalog_gen.emit.tables.pooling import Phrases, Pool
from catalog_gen.emit.tables.rows import Row, qualifiers_row
from catalog_gen.evidence.observations import Level
from catalog_gen.evidence.releases.findings import Findings
from catalog_gen.evidence.releases.stored import findings_of
from catalog_gen.model import Intrinsic, Qualifiers, Route


def listing(source: Source, records: Sequence[Intrinsic], written: set[str]) -> Row:
    """A row is the position of an intrinsic's kind, and then those of its summary's phrases."""
    platform, evidence = source.catalog.platform, source.evidence
    phrases = Phrases()
    qualifiers: Pool[Qualifiers] = Pool()
    trials: Pool[Trials] = Pool()
    routes: Pool[tuple[str, str, int, tuple[Level, ...], int]] = Pool()
    kinds: Pool[tuple[int, tuple[int, ...], bool, tuple[str, ...]]] = Pool()

    def route_of(record: Intrinsic, route: Route, findings: Findings) -> int:
        levels = tuple(evidence.levels(record, route))
        tried = trials[trials_of(findings, route.name, route.is_native, platform)]
        return routes[route.name, route.gate.name, route.asm.instruction_count, levels, tried]

    def kind_of(record: Intrinsic) -> int:
        findings = findings_of(evidence.store, record)
        own = tuple([route_of(record, route, findings) for route in record.routes])
        converts = tuple([type_.name for type_ in record.converts or ()])
        return kinds[qualifiers[record.qualifiers], own, record.id in written, converts]

    return {
        "rows": [[kind_of(record), *phrases.of(record.summary)] for record in records],
        "kinds": list(kinds),
        "routes": list(routes),
        "trials": list(trials),
        "qualifiers": list(map(qualifiers_row, qualifiers)),
        "phrases": list(phrases),
    }
