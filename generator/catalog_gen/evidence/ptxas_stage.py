"""The ptxas stage: what the assembler accepts and refuses.

A native route is tried on every valid (target, PTX version) pair. A fallback is tried on each
target that selects it, at the oldest and the newest version that does.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from catalog_gen.diagnostics import Diagnostic, Report, counted
from catalog_gen.evidence.assembler import Measurement, Pair, failures, measure
from catalog_gen.evidence.probes import Probe
from catalog_gen.evidence.stage import Finding, Level, Run, entry_key
from catalog_gen.evidence.store import Entry, EvidenceStore, Outcome, Tool
from catalog_gen.model import Gate, Intrinsic, Platform, PtxVersion, Route
from catalog_gen.toolchain.ptxas import Ptxas

LABEL = "ptxas"
REFUSED = "refused"
NEWEST_TRIED = "newest_ptx"
RECORD_COMMAND = "catalog-gen evidence record --stage ptxas"


def record(run: Run) -> Iterator[str]:
    ptxas = Ptxas(run.ptxas, run.timeout)
    tool = Tool("ptxas", ptxas.version)
    platform = run.catalog.platform

    def probe_of(record: Intrinsic, route: Route) -> str:
        # No digest matches "", so an entry for another set of pairs is recorded again.
        file = run.store.load(record.family, LABEL)
        entry = file.entries.get(entry_key(record, route)) if file else None
        covers = entry and _covers(entry.outcome, record, route, platform)
        return Probe.of(record, route).digest if covers else ""

    probes = [Probe.of(record, route) for record, route in run.stale(LABEL, tool, probe_of)]
    plan: dict[Pair, list[Probe]] = {}
    for probe in probes:
        for pair in pairs_for(probe.record, probe.route, platform):
            plan.setdefault(pair, []).append(probe)
    results = measure(run, ptxas, plan)

    report = Report()
    report.add(*failures(results))
    entries = {}
    for probe, result in results.items():
        key = entry_key(probe.record, probe.route)
        if result.failure:
            continue
        if result.accepted:
            entries[key] = Entry(probe.digest, outcome_of(probe, result, platform))
        else:
            # A malformed probe looks just like a gate that nothing passes.
            message = f"ptxas refuses {key} everywhere: {result.refusal}"
            remedy = f"this is probably a mistake in the operands of `{probe.text}`"
            report.error("refused-everywhere", message, remedy, probe.record.site)
    # A file names one ptxas. Where this one left a gap, the other's evidence stays whole.
    gaps = {p.record.family for p in probes if entry_key(p.record, p.route) not in entries}
    kept = {name for name in gaps if (file := run.store.load(name, LABEL)) and file.tool != tool}
    for probe in (probe for probe in probes if probe.record.family in kept):
        entries.pop(entry_key(probe.record, probe.route), None)
    run.save(LABEL, tool, entries)
    total = sum(len(record.routes) for record in run.records)
    yield f"{tool}: recorded {len(entries)}, up to date {max(total - len(probes), 0)}"
    report.raise_if_any()
    require_agreement(run.store, run.records, platform)


def findings(store: EvidenceStore, record: Intrinsic, route: Route) -> Iterator[Finding]:
    if (file := store.load(record.family, LABEL)) and (outcome := stored(store, record, route)):
        verdicts = [text for target, text in outcome.items() if target != NEWEST_TRIED]
        refused = verdicts.count(REFUSED)
        text = f"accepted on {counted(len(verdicts) - refused, 'target')}, refused on {refused}"
        if route.gate.defect:
            yield Finding(
                LABEL, file.tool, None, f"{text}; {route.gate.defect} when the result is used"
            )
        else:
            yield Finding(LABEL, file.tool, Level.ASSEMBLED, text)


def stored(store: EvidenceStore, record: Intrinsic, route: Route) -> Outcome | None:
    file = store.load(record.family, LABEL)
    return file.fresh(entry_key(record, route), _digest(record, route.name)) if file else None


def pairs_for(record: Intrinsic, route: Route, platform: Platform) -> Sequence[Pair]:
    earlier = record.routes[: record.routes.index(route)]
    return _pairs(platform, None if route.is_native else route.gate, *(r.gate for r in earlier))


def outcome_of(probe: Probe, result: Measurement, platform: Platform) -> Outcome:
    return _outcome(pairs_for(probe.record, probe.route, platform), result.accepted, platform)


def expected_outcome(record: Intrinsic, route: Route, platform: Platform) -> Outcome:
    """What the route's gate says that ptxas will do."""
    earlier = record.routes[: record.routes.index(route)]
    return _expected(platform, route.is_native, route.gate.checked, *(r.gate for r in earlier))


def require_agreement(
    store: EvidenceStore, records: Sequence[Intrinsic], platform: Platform
) -> None:
    """Refuse each route whose evidence is missing, stale or at odds with its gate."""
    report = Report()
    by_form: dict[tuple[object, ...], list[Diagnostic]] = {}
    for record in records:
        for route in record.routes:
            with report.collecting():
                if problem := _disagreement(store, record, route, platform):
                    by_form.setdefault((problem.rule, record.site), []).append(problem)
    for first, *others in by_form.values():
        notes = (*first.notes, f"and {len(others)} more of this form") if others else first.notes
        report.add(
            Diagnostic(first.rule, first.message, first.help, first.site, first.other, notes)
        )
    report.raise_if_any()


def _disagreement(
    store: EvidenceStore, record: Intrinsic, route: Route, platform: Platform
) -> Diagnostic | None:
    key = entry_key(record, route)
    outcome, expected = stored(store, record, route), expected_outcome(record, route, platform)
    if outcome == expected:
        return None
    file = store.load(record.family, LABEL)
    remedy = f"run `{RECORD_COMMAND}`"
    if not file or key not in file.entries:
        return Diagnostic("evidence-missing", f"{key} has no ptxas evidence", remedy, record.site)
    if outcome is None or not _covers(outcome, record, route, platform):
        other = "another instruction" if outcome is None else "other targets or PTX versions"
        message = f"the ptxas evidence of {key} is for {other}"
        return Diagnostic("evidence-stale", message, remedy, record.site)

    differing = [target for target in expected if outcome[target] != expected[target]]
    notes = tuple(
        f"{target}: the gate says {expected[target]}, ptxas says {outcome[target]}"
        for target in differing
    )
    too_wide = any(_is_wider(expected[target], outcome[target]) for target in differing)
    width = "wide" if too_wide else "narrow"
    message = f"the gate {route.gate.name} is too {width} for {key}, according to {file.tool}"
    remedy = (
        f"`catalog-gen probe --candidate {record.site.file}` prints the gate that ptxas has; "
        f"if the evidence is in doubt, run `{RECORD_COMMAND} --force`"
    )
    return Diagnostic(f"gate-too-{width}", message, remedy, record.site, route.gate.site, notes[:6])


def _is_wider(claimed: str, measured: str) -> bool:
    if REFUSED in (claimed, measured):
        return measured == REFUSED
    first, last = (PtxVersion.parse(text) for text in _ends(claimed))
    low, high = (PtxVersion.parse(text) for text in _ends(measured))
    return first < low or last > high or "," in measured


def _ends(versions: str) -> tuple[str, str]:
    bounds = versions.replace(",", "-").split("-")
    return bounds[0], bounds[-1]


def _covers(outcome: Outcome, record: Intrinsic, route: Route, platform: Platform) -> bool:
    """Whether the outcome was recorded for the pairs that the route has today."""
    expected = expected_outcome(record, route, platform)
    if not route.is_native:
        return outcome == expected
    return outcome.keys() == expected.keys() and outcome[NEWEST_TRIED] == expected[NEWEST_TRIED]


@cache
def _digest(record: Intrinsic, route_name: str) -> str:
    return Probe.of(record, next(r for r in record.routes if r.name == route_name)).digest


@cache
def _pairs(platform: Platform, gate: Gate | None, *preferred: Gate) -> list[Pair]:
    pairs = []
    for target in platform.targets:
        versions = platform.versions_for(target)
        if gate is not None:
            versions = [
                ptx
                for ptx in versions
                if gate.allows(target, ptx) and not any(g.allows(target, ptx) for g in preferred)
            ]
            versions = sorted({*versions[:1], *versions[-1:]})
        pairs += [(target, ptx) for ptx in versions]
    return pairs


@cache
def _expected(platform: Platform, is_native: bool, gate: Gate, *preferred: Gate) -> Outcome:
    pairs = _pairs(platform, None if is_native else gate, *preferred)
    accepted: dict[str, list[PtxVersion]] = {}
    for target, ptx in pairs:
        if gate.allows(target, ptx):
            accepted.setdefault(target, []).append(ptx)
    return _outcome(pairs, accepted, platform)


def _outcome(
    pairs: Sequence[Pair], accepted: dict[str, list[PtxVersion]], platform: Platform
) -> Outcome:
    """Each target's accepted versions as ranges, such as `7.8-9.4`."""
    runs: dict[str, list[list[PtxVersion]]] = {}
    for target, ptx in pairs:
        target_runs = runs.setdefault(target, [[]])
        if ptx in accepted.get(target, ()):
            target_runs[-1].append(ptx)
        else:
            target_runs.append([])
    outcome = {
        target: ",".join(f"{run[0]}-{run[-1]}" for run in target_runs if run) or REFUSED
        for target, target_runs in runs.items()
    }
    return {NEWEST_TRIED: str(platform.newest_ptx), **outcome}
