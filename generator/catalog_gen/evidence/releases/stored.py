"""Reads and writes the stage's files.

Nearly every intrinsic has the same findings, so an entry stands for all of a form's that agree. It
is named after the first, and lists a short digest of each, which covers its text and its gates.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from catalog_gen.evidence.observations import Observation
from catalog_gen.evidence.releases import LABEL
from catalog_gen.evidence.releases.findings import Findings, from_outcome, is_outcome, to_outcome
from catalog_gen.evidence.store import (
    EvidenceFile,
    EvidenceStore,
    Outcome,
    Recorded,
    Tool,
    by_outcome,
    digest,
)
from catalog_gen.model import Gate, Intrinsic, Qualifiers, Registers, Route

__all__ = ["LABEL", "findings_of", "is_outcome", "observations", "save"]

_TOOL = Tool("ptxas", "of each release")
_DIGEST_LENGTH = 7
_UNTRIED = Findings()


def observations(store: EvidenceStore, record: Intrinsic, route: Route) -> Iterator[Observation]:
    """The stage gives no level. `verdicts` says what it shows."""
    return iter(())


def findings_of(store: EvidenceStore, record: Intrinsic) -> Findings:
    """Empty if the record's text or gates have changed. A spelling has its intrinsic's."""
    record = record.described.base or record.described
    file = store.load(record.family, LABEL)
    return _index(file).get(_digest(record), _UNTRIED) if file else _UNTRIED


def save(store: EvidenceStore, family: str, found: Mapping[Intrinsic, Findings]) -> None:
    """`found` has the whole family."""
    groups: dict[tuple[object, Findings], list[Intrinsic]] = {}
    for record, findings in found.items():
        if findings.tried:
            groups.setdefault((record.site, findings), []).append(record)
    entries = {
        records[0].id: Recorded(_digests(records), to_outcome(findings))
        for (_, findings), records in groups.items()
    }
    if entries or store.load(family, LABEL):
        # A project has the dropped targets once it has a file of its own.
        store.save(EvidenceFile(family, LABEL, _TOOL, entries), must_exist=True)


@cache
def _index(file: EvidenceFile) -> dict[str, Findings]:
    index: dict[str, Findings] = {}
    for digests, outcome in file.entries.values():
        index |= dict.fromkeys(digests.split(" "), _parsed(outcome))
    return index


@by_outcome
def _parsed(outcome: Outcome) -> Findings:
    return from_outcome(outcome)


def _digests(records: Sequence[Intrinsic]) -> str:
    return " ".join(map(_digest, records))


def _digest(record: Intrinsic) -> str:
    parts = [record.syntax, _operands(record.signature.registers), _words(record.qualifiers)]
    for route in record.routes:
        parts += [route.name, _floors(route.gate), *route.asm.statements]
    return digest(*parts)[:_DIGEST_LENGTH]


@cache
def _operands(registers: Registers) -> str:
    pairs = zip(registers.slots, registers.allowed, strict=True)
    return " ".join(f"{slot.constraint} {slot.tied} {allowed}" for slot, allowed in pairs)


@cache
def _words(qualifiers: Qualifiers) -> str:
    needs = sorted(f"{when} {_floors(gate)}" for when, gate in qualifiers.needs)
    return digest(qualifiers.key, *needs)


@cache
def _floors(gate: Gate) -> str:
    return digest(*(f"{target}:{floor}" for target, floor in gate.floors.items()))
