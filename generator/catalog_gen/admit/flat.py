"""Admits the flat spellings: that their names are unique, and which get a committed function."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from catalog_gen.admit.limits import MAX_SPELLINGS
from catalog_gen.admit.shard import Shard
from catalog_gen.diagnostics import Diagnostic, Report, Site, quoted
from catalog_gen.gates.spellings import Spelling, Spellings, flat_id, spell
from catalog_gen.model import Catalog, Chosen, Intrinsic


class Flat(NamedTuple):
    listed: tuple[tuple[str, Chosen], ...]
    """As `Catalog.flat`."""
    in_use: set[str]
    """The intrinsics that `flat` lists name, which are therefore not on demand."""

    def added_to(self, catalog: Catalog) -> Catalog:
        records = (
            r.changed(on_demand=False) if r.on_demand and r.id in self.in_use else r
            for r in catalog.intrinsics
        )
        return replace(catalog, intrinsics=tuple(records), flat=self.listed)


def admit_flat(catalog: Catalog, shards: Sequence[Shard]) -> Flat:
    report = Report()
    _check_total(catalog, report)
    spellings = Spellings(catalog)
    _check_names(catalog, spellings, report)
    flat: dict[str, Spelling] = {}
    in_use: set[Intrinsic] = set()
    for shard in shards:
        for index, opcode in enumerate(shard.spec.flat):
            intrinsics = catalog.by_spelling.get(catalog.platform.spelling(opcode), [])
            found = _wanted(opcode, spellings)
            if not (found or intrinsics or shard.site.is_bundled):
                report.add(_unknown(opcode, spellings, shard.site.at("flat", index)))
            in_use.update(intrinsics)
            own = [(r, chosen) for r, chosen in found if r.site.file == shard.site.file]
            for record, chosen in own or found:
                if same := catalog.by_id.get(name := flat_id(record, chosen)):
                    in_use.add(same)
                else:
                    in_use.add(flat.setdefault(name, (record, chosen))[0])
    report.raise_if_any()
    listed = tuple((record.id, chosen) for _, (record, chosen) in sorted(flat.items()))
    return Flat(listed, {record.id for record in in_use})


def _wanted(opcode: str, spellings: Spellings) -> list[Spelling]:
    """What the opcode resolves to, and also the spelling with the very qualifiers written."""
    equivalent, written = spellings.equivalent(opcode), set(opcode.lower().split("."))
    return spellings.preferred(opcode, equivalent) + [
        (record, chosen)
        for record, chosen in equivalent
        if set(chosen.values()) == {w for w in record.qualifiers.owner if w.lower() in written}
    ]


def _unknown(opcode: str, spellings: Spellings, site: Site) -> Diagnostic:
    reasons = (record.qualifiers.problem(chosen) for record, chosen in spellings.near(opcode))
    remedy = next(reasons, None) or "correct it, or add a form that has it"
    return Diagnostic("unknown-spelling", f"no form is spelled {quoted(opcode)}", remedy, site)


def _check_total(catalog: Catalog, report: Report) -> None:
    total = 0
    for record in catalog.intrinsics:
        if (total := total + record.qualifiers.count) > MAX_SPELLINGS:
            message = f"the catalog passes the limit of {MAX_SPELLINGS:,} spellings"
            report.error("too-many-spellings", message, "narrow the qualifiers", record.site)
            report.raise_if_any()


def _check_names(catalog: Catalog, spellings: Spellings, report: Report) -> None:
    """Two intrinsics may share a spelling only where it is the same operation in both."""
    conflicts: dict[frozenset[Site], Diagnostic] = {}
    for record in catalog.intrinsics:
        for other in spellings.kin(record):
            # Any shared spelling has the words of both bare names, so try the one with just those.
            for mine in spellings.within(record, other.id):
                name = flat_id(record, mine)
                for theirs in spellings.within(other, name):
                    if flat_id(other, theirs) == name and _operation(
                        spell(record, mine, catalog.platform)
                    ) != _operation(spell(other, theirs, catalog.platform)):
                        message = f"{record.id} and {other.id} are both spelled {name}, but differ"
                        remedy = "exclude that spelling from one, or give one a `suffix`"
                        sites = record.site, other.site
                        problem = Diagnostic("duplicate-name", message, remedy, *sites)
                        conflicts.setdefault(frozenset(sites), problem)
    report.add(*conflicts.values())


def _operation(record: Intrinsic) -> tuple[object, ...]:
    return record.operation_key, record.signature.type_texts
