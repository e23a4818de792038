"""Records the ptxas stage."""

from collections.abc import Iterator, Sequence
from functools import cache

from catalog_gen.diagnostics import Diagnostic, Report, counted
from catalog_gen.evidence.observations import once_for_each_form
from catalog_gen.evidence.ptxas import spellings
from catalog_gen.evidence.ptxas.assembler import Assembler
from catalog_gen.evidence.ptxas.claims import claim_of, outcome_of, pinned_probes, sides
from catalog_gen.evidence.ptxas.probes import Probe
from catalog_gen.evidence.ptxas.replay import replay
from catalog_gen.evidence.ptxas.stored import (
    LABEL,
    is_fresh,
    require_agreement,
    wrong_gate,
)
from catalog_gen.evidence.ptxas.trials import Trials
from catalog_gen.evidence.record import Recording
from catalog_gen.evidence.run import Run
from catalog_gen.evidence.store import EvidenceFile, Recorded, Tool
from catalog_gen.model import Intrinsic
from catalog_gen.toolchain.ptxas import Ptxas

__all__ = ["record", "replay"]


# The text of a probe with more operands takes ptxas long to read on every pair.
_MANY_OPERANDS = 32


def record(run: Run) -> Iterator[str]:
    ptxas, platform, report = Ptxas(run.ptxas, run.timeout), run.catalog.platform, Report()

    def subjects(record: Intrinsic) -> dict[str, Probe | Intrinsic]:
        """An intrinsic stands for its other spellings."""
        probes = {probe.key: probe for probe in pinned_probes(record, platform)}
        return {**probes, **({spellings.key_of(record): record} if record.qualifiers else {})}

    def is_recorded(file: EvidenceFile, subject: Probe | Intrinsic) -> bool:
        if isinstance(subject, Probe):
            return is_fresh(file, subject, platform)
        return spellings.is_confirmed(file, subject, platform)

    recording = Recording(run, LABEL, Tool("ptxas", ptxas.version), subjects, is_recorded)
    probes = [subject for subject in recording.stale.values() if isinstance(subject, Probe)]
    entries = _measure_routes(run, ptxas, probes, report)
    # Where the bare spelling is wrong, the others would only repeat that.
    failed = {
        probe.record
        for probe in probes
        if entries.get(probe.key) != Recorded(probe.digest, claim_of(probe, platform).outcome)
    }
    records = [r for r in recording.stale.values() if isinstance(r, Intrinsic) and r not in failed]
    confirmed = _confirm_spellings(run, ptxas, records, report)
    entries |= {spellings.key_of(r): spellings.entry_for(r, platform) for r in confirmed}
    yield recording.save(entries)
    if count := sum(record.qualifiers.count - 1 for record in confirmed):
        yield f"  confirmed the gates of {counted(count, 'spelling')} with qualifiers"
    report.raise_if_any()
    require_agreement(run.store, run.records, platform)


def _measure_routes(
    run: Run, ptxas: Ptxas, probes: Sequence[Probe], report: Report
) -> dict[str, Recorded]:
    platform = run.catalog.platform
    claims = {probe: claim_of(probe, platform) for probe in probes}
    long = {
        p for p in probes if p.route.is_native and len(p.record.signature.slots) > _MANY_OPERANDS
    }
    newest = [(target, platform.newest_ptx) for target in platform.pinned_targets]
    sides_of = cache(lambda claim, is_long: sides(claim.gate, newest if is_long else claim.pairs))
    assembler = Assembler(run, ptxas, probes)
    assembler.check(probes, lambda probe: sides_of(claims[probe], probe in long)[0])
    assembler.check(probes, lambda probe: sides_of(claims[probe], probe in long)[1])
    assembler.check_older(probe for probe in probes if probe in long)
    assembler.compile()

    entries, problems = {}, []
    for probe, result in assembler.results.items():
        if result.failure or not result.accepted:
            problems.append(result.failure or _refused_everywhere(probe, result.refusal))
        else:
            outcome = outcome_of(claims[probe].pairs, result.accepted, platform)
            entries[probe.key] = Recorded(probe.digest, outcome)
    report.add(*once_for_each_form(problems))
    return entries


def _confirm_spellings(
    run: Run, ptxas: Ptxas, records: Sequence[Intrinsic], report: Report
) -> list[Intrinsic]:
    """The records whose every spelling did what its gate says."""
    trials, tool = Trials(run, ptxas), Tool("ptxas", ptxas.version)
    probes = [Probe(r, r.native, chosen) for r in records for chosen in r.qualifiers.legal[1:]]
    problems: dict[Intrinsic, Diagnostic] = {}
    for probe, refused, accepted, refusal, failure in trials.surprises(probes):
        if probe.record not in problems:
            notes = [f"{target} at PTX {ptx}: ptxas refuses it" for target, ptx in refused][:3]
            notes += [f"{target} at PTX {ptx}: ptxas accepts it" for target, ptx in accepted][:2]
            notes += [f"ptxas says: {refusal}"] * bool(refused)
            gate = claim_of(probe, run.catalog.platform).gate
            wrong = wrong_gate(probe, gate, tool, notes, is_too_wide=bool(refused))
            problems[probe.record] = failure or wrong
    for probe in trials.never_accepted:
        message = f"no target passes the gate of {probe.key}"
        problem = Diagnostic("unsatisfiable-gate", message, "exclude it", probe.record.site)
        problems.setdefault(probe.record, problem)
    report.add(*once_for_each_form(problems.values()))
    return [record for record in records if record not in problems]


def _refused_everywhere(probe: Probe, refusal: str) -> Diagnostic:
    """A malformed probe looks just like a gate that nothing passes."""
    message = f"ptxas refuses {probe.key} everywhere: {refusal}"
    remedy = f"this is probably a mistake in the operands of `{probe.text}`"
    return Diagnostic("refused-everywhere", message, remedy, probe.record.site)
