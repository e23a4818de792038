"""Reads the ptxas evidence, and holds each gate to it."""

import re
from collections.abc import Iterator, Sequence

from catalog_gen.diagnostics import Diagnostic, Report, counted
from catalog_gen.evidence.observations import Level, Observation, once_for_each_form
from catalog_gen.evidence.ptxas import spellings
from catalog_gen.evidence.ptxas.claims import NEWEST_TRIED, REFUSED, claim_of, pinned_probes
from catalog_gen.evidence.ptxas.probes import Probe
from catalog_gen.evidence.store import EvidenceFile, EvidenceStore, Outcome, Tool, entry_key
from catalog_gen.model import Gate, Intrinsic, Platform, PtxVersion, Route

LABEL = "ptxas"
RECORD_COMMAND = "catalog-gen evidence record --stage ptxas"

_VERSION = r"[0-9]{1,2}\.[0-9]"
_VERDICT = re.compile(rf"{REFUSED}|{_VERSION}-{_VERSION}(,{_VERSION}-{_VERSION})*")


def is_outcome(outcome: Outcome) -> bool:
    verdicts = [
        verdict
        for key, text in outcome.items()
        if key != NEWEST_TRIED
        for _, verdict in (spellings.unpacked(text) if key.startswith(".") else [(key, text)])
    ]
    has_newest = re.fullmatch(_VERSION, outcome.get(NEWEST_TRIED, ""))
    return bool(has_newest) and all(map(_VERDICT.fullmatch, verdicts))


def observations(store: EvidenceStore, record: Intrinsic, route: Route) -> Iterator[Observation]:
    if not (file := store.load(record.family, LABEL)):
        return
    if base := record.base:
        kind = spellings.kind_of(base.qualifiers, record.chosen)
        kinds = spellings.stored_kinds(file, base)
        outcome = next((o for c, o in kinds if spellings.kind_of(base.qualifiers, c) == kind), None)
    else:
        outcome = file.fresh(entry_key(record, route), Probe(record, route).digest)
    if outcome:
        refused = list(outcome.values()).count(REFUSED)
        text = f"accepted on {counted(len(outcome) - 1 - refused, 'target')}, refused on {refused}"
        if defect := route.gate.defect:
            text += f"; {defect} when the result is used"
        yield Observation(LABEL, file.tool, None if defect else Level.ASSEMBLED, text)


def confirmed_spellings(store: EvidenceStore, record: Intrinsic, platform: Platform) -> int:
    """How many spellings besides the bare one have a gate that ptxas confirmed."""
    is_confirmed = record.qualifiers and not spellings_disagreement(store, record, platform)
    return record.qualifiers.count - 1 if is_confirmed else 0


def is_fresh(file: EvidenceFile, probe: Probe, platform: Platform) -> bool:
    """Whether the probe's text was recorded, on the pairs that it has today."""
    outcome, claimed = file.fresh(probe.key, probe.digest), claim_of(probe, platform).outcome
    if outcome is None or not probe.route.is_native:
        return outcome == claimed
    return _has_same_pairs(outcome, claimed)


def require_agreement(
    store: EvidenceStore, records: Sequence[Intrinsic], platform: Platform
) -> None:
    """Refuse each route whose evidence is missing, stale or at odds with its gate."""
    report = Report()
    problems = []
    for record in records:
        with report.collecting():
            probes = pinned_probes(record, platform)
            problems += [disagreement(store, probe, platform) for probe in probes]
            if record.qualifiers and not problems[-len(probes)]:
                problems.append(spellings_disagreement(store, record, platform))
    report.add(*once_for_each_form(problems))
    report.raise_if_any()


def disagreement(store: EvidenceStore, probe: Probe, platform: Platform) -> Diagnostic | None:
    file = store.load(probe.record.family, LABEL)
    if not file or probe.key not in file.entries:
        return _unrecorded("missing", f"{probe.key} has no ptxas evidence", probe.record)
    if file.fresh(probe.key, probe.digest) == claim_of(probe, platform).outcome:
        return None
    if not is_fresh(file, probe, platform):
        is_same = file.entries[probe.key].probe == probe.digest
        other = "other targets or PTX versions" if is_same else "another instruction"
        return _unrecorded(
            "stale", f"the ptxas evidence of {probe.key} is for {other}", probe.record
        )
    return _at_odds(probe, file.entries[probe.key].outcome, file.tool, platform)


def spellings_disagreement(
    store: EvidenceStore, record: Intrinsic, platform: Platform
) -> Diagnostic | None:
    file = store.load(record.family, LABEL)
    if not file or spellings.key_of(record) not in file.entries:
        message = f"the qualifiers of {record.id} have no ptxas evidence"
        return _unrecorded("missing", message, record)
    if spellings.is_confirmed(file, record, platform):
        return None
    for chosen, found in spellings.stored_kinds(file, record):
        probe = Probe(record, record.native, chosen)
        is_comparable = _has_same_pairs(found, claim_of(probe, platform).outcome)
        if is_comparable and (problem := _at_odds(probe, found, file.tool, platform)):
            return problem
    message = f"the ptxas evidence of {record.id} is for other qualifiers or targets"
    return _unrecorded("stale", message, record)


def wrong_gate(
    probe: Probe, gate: Gate, tool: Tool, notes: Sequence[str], *, is_too_wide: bool
) -> Diagnostic:
    site, width = probe.record.site, "wide" if is_too_wide else "narrow"
    message = f"the gate {gate.name} is too {width} for {probe.key}, according to {tool}"
    remedy = (
        f"`catalog-gen probe --candidate {site.file}` prints the gate that ptxas has; "
        f"if the evidence is in doubt, run `{RECORD_COMMAND} --force`"
    )
    return Diagnostic(f"gate-too-{width}", message, remedy, site, gate.site, tuple(notes[:6]))


def _unrecorded(how: str, message: str, record: Intrinsic) -> Diagnostic:
    return Diagnostic(f"evidence-{how}", message, f"run `{RECORD_COMMAND}`", record.site)


def _has_same_pairs(outcome: Outcome, claimed: Outcome) -> bool:
    return outcome.keys() == claimed.keys() and outcome[NEWEST_TRIED] == claimed[NEWEST_TRIED]


def _at_odds(probe: Probe, found: Outcome, tool: Tool, platform: Platform) -> Diagnostic | None:
    claim = claim_of(probe, platform)
    if (claimed := claim.outcome) == found:
        return None
    differing = [target for target in claimed if found[target] != claimed[target]]
    notes = [f"{t}: the gate says {claimed[t]}, ptxas says {found[t]}" for t in differing]
    is_too_wide = any(_is_wider(claimed[target], found[target]) for target in differing)
    return wrong_gate(probe, claim.gate, tool, notes, is_too_wide=is_too_wide)


def _is_wider(claimed: str, found: str) -> bool:
    if REFUSED in (claimed, found) or "," in found:
        return claimed != REFUSED
    first, last, low, high = map(PtxVersion.parse, f"{claimed}-{found}".split("-"))
    return first < low or last > high
