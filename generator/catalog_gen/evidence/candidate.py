"""Measures a shard that has no gates yet: which of its variants exist, and where."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from catalog_gen.admit.shard import Form
from catalog_gen.evidence.assembler import Measurement, check, measure
from catalog_gen.evidence.cover import Condition, Cover
from catalog_gen.evidence.probes import Probe
from catalog_gen.evidence.stage import Run
from catalog_gen.gates.clauses import gate_with_floors
from catalog_gen.model import Gate, Intrinsic, Platform, PtxVersion
from catalog_gen.toolchain.ptxas import Ptxas


@dataclass(frozen=True, slots=True)
class FormProposal:
    """What to write in a form. `cases` are in order: the first that matches sets the gate."""

    form: Form
    gates: dict[Intrinsic, Gate]
    refusals: dict[Intrinsic, str]
    irregular: list[Intrinsic]
    """Accepted at some PTX version and refused at a newer one, which no gate can say."""
    exclude: list[Condition]
    cases: list[tuple[Condition, Gate]]
    default_gate: Gate | None


def measure_candidates(
    run: Run, forms: Sequence[tuple[Form, Sequence[Intrinsic]]]
) -> list[FormProposal]:
    platform = run.catalog.platform
    ptxas = Ptxas(run.ptxas, run.timeout)
    probes = {record: Probe.of(record, record.native) for _, records in forms for record in records}
    # Most of a wide product exists nowhere, so only what survives the newest version is tried on
    # the older ones, and only on the targets that accepted it.
    newest = platform.newest_ptx
    results = measure(
        run,
        ptxas,
        {(target, newest): list(probes.values()) for target in platform.targets},
    )
    plan: dict[tuple[str, PtxVersion], list[Probe]] = {}
    for target in platform.targets:
        survivors = [probe for probe, result in results.items() if target in result.accepted]
        plan |= {(target, ptx): survivors for ptx in platform.versions_for(target)[:-1]}
    for probe, older in check(run, ptxas, plan).items():
        for target, versions in older.accepted.items():
            results[probe].accepted[target][:0] = versions

    gates: dict[tuple[object, ...], Gate] = {}
    return [
        _propose(form, {record: results[probes[record]] for record in records}, platform, gates)
        for form, records in forms
    ]


def _propose(
    form: Form,
    results: dict[Intrinsic, Measurement],
    platform: Platform,
    known_gates: dict[tuple[object, ...], Gate],
) -> FormProposal:
    gates, irregular = {}, []
    for record, result in results.items():
        if floors := {target: versions[0] for target, versions in result.accepted.items()}:
            if (key := tuple(sorted(floors.items()))) not in known_gates:
                known_gates[key] = gate_with_floors(floors, platform)
            gates[record] = known_gates[key]
            if any(
                versions != platform.versions_for(target)[-len(versions) :]
                for target, versions in result.accepted.items()
            ):
                irregular.append(record)

    # The product is used whole, so that what the form already excludes is covered as well.
    variants = list(form.axes.product())
    gate_by_values = {tuple(record.axes.values()): gate for record, gate in gates.items()}
    gate_of = [gate_by_values.get(tuple(variant.values())) for variant in variants]
    cover = Cover(variants, list(form.axes.rows))
    remaining = cover.mask([gate is not None for gate in gate_of])
    exclude = cover.conditions(cover.mask([gate is None for gate in gate_of]), remaining)
    rarest_first = [gate for gate, _ in reversed(Counter(gates.values()).most_common())]
    cases = []
    for gate in rarest_first[:-1]:
        members = cover.mask([other is gate for other in gate_of])
        remaining &= ~members
        cases += [(condition, gate) for condition in cover.conditions(members, remaining)]
    refused = {record: result.refusal for record, result in results.items() if record not in gates}
    default = rarest_first[-1] if rarest_first else None
    return FormProposal(form, gates, refused, irregular, exclude, cases, default)
