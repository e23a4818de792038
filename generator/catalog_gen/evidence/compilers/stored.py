"""Reads the evidence of one compiler."""

from collections.abc import Iterator

from catalog_gen.evidence.compilers.cases import AFTER_EMISSION, PASSED, Kind, cases_in
from catalog_gen.evidence.compilers.ir_probes import probe_digest
from catalog_gen.evidence.observations import Level, Observation
from catalog_gen.evidence.store import EvidenceFile, EvidenceStore, Outcome, by_outcome
from catalog_gen.model import Gate, Intrinsic, Route

ROUTE_NAMES = {Kind.ASM: "inline asm", Kind.TYPED: "typed call"}
LISTED = 4


def fresh_outcome(file: EvidenceFile, record: Intrinsic) -> Outcome | None:
    return file.fresh(record.id, probe_digest(record)) if record.id in file.entries else None


def observations_of(
    stage: str, store: EvidenceStore, record: Intrinsic, route: Route
) -> Iterator[Observation]:
    for file in store.files(record.family, stage) if route.is_native else ():
        outcome = fresh_outcome(file, record)
        for level, text in _summary(outcome, record.gate) if outcome else ():
            yield Observation(stage, file.tool, level, text)


@by_outcome
def _summary(outcome: Outcome, gate: Gate) -> list[tuple[Level | None, str]]:
    groups: dict[tuple[Kind, str], dict[str, str]] = {}
    for case, text in cases_in(outcome):
        verdict, _, details = text.partition(": ")
        if case.is_within(gate):
            groups.setdefault((case.kind, verdict), {})[case.target] = details
        elif verdict in AFTER_EMISSION:
            where = (
                f"{case.target} at PTX {case.ptx}" if case.target in gate.floors else case.target
            )
            groups.setdefault((case.kind, "emitted outside the gate"), {})[where] = ""
    lines = []
    for (kind, verdict), details_on in groups.items():
        few = len(details_on) <= LISTED
        where = ", ".join(details_on) if few else f"{len(details_on)} targets"
        details = ", ".join(sorted(set(details_on.values())))
        text = f"{ROUTE_NAMES[kind]}, {verdict} on {where}" + (details and f" ({details})")
        lines.append((Level.SELECTED if verdict in PASSED else None, text))
    return lines
