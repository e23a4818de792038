"""What a gate says that ptxas will do, and the pairs on which that is tried.

An intrinsic is tried on every valid (target, PTX version) pair, and its other spellings at the edge
of their gates. A fallback is tried on each target that selects it, at the oldest and the newest
version that does.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from catalog_gen.evidence.ptxas.probes import Pair, Probe
from catalog_gen.evidence.store import Outcome
from catalog_gen.gates.clauses import intersection
from catalog_gen.model import Chosen, Gate, Intrinsic, Platform, Qualifiers

REFUSED = "refused"
NEWEST_TRIED = "newest_ptx"


@dataclass(frozen=True, eq=False)
class Claim:
    gate: Gate
    pairs: Sequence[Pair]
    outcome: Outcome


def claim_of(probe: Probe, platform: Platform) -> Claim:
    record, gate = probe.record, probe.route.gate.checked
    if probe.chosen:
        return spelling_claim(gate, record.qualifiers, probe.chosen, platform)
    if probe.route.is_native:
        return _claim(platform, gate)
    earlier = record.fallbacks[: record.fallbacks.index(probe.route)]
    return _claim(platform, gate, record.gate, *(route.gate for route in earlier))


def pinned_probes(record: Intrinsic, platform: Platform) -> list[Probe]:
    """The record's routes, less any fallback that only dropped targets take."""
    probes = (Probe(record, route) for route in record.routes)
    return [p for p in probes if p.route.is_native or claim_of(p, platform).pairs]


def spelling_claim(bare: Gate, qualifiers: Qualifiers, chosen: Chosen, platform: Platform) -> Claim:
    return _claim(platform, intersection(platform, bare, *qualifiers.gates(chosen)))


@cache
def _claim(platform: Platform, gate: Gate, *preferred: Gate) -> Claim:
    pairs = []
    for target in platform.pinned_targets:
        own = [(target, ptx) for ptx in platform.versions_for(target)]
        if preferred:
            own = [p for p in own if gate.allows(*p) and not any(g.allows(*p) for g in preferred)]
        pairs += sorted({*own[:1], *own[-1:]}) if preferred else own
    accepted = {pair for pair in pairs if gate.allows(*pair)}
    return Claim(gate, pairs, outcome_of(pairs, accepted, platform))


def sides(gate: Gate, pairs: Sequence[Pair]) -> tuple[tuple[Pair, ...], tuple[Pair, ...]]:
    """The pairs that the gate accepts, and those that it refuses."""
    accepted = tuple(pair for pair in pairs if gate.allows(*pair))
    return accepted, tuple(pair for pair in pairs if not gate.allows(*pair))


def outcome_of(pairs: Sequence[Pair], accepted: Container[Pair], platform: Platform) -> Outcome:
    """Each target's accepted versions as ranges, such as `7.8-9.4`."""
    ranges: dict[str, list[str]] = {target: [] for target, _ in pairs}
    for (target, is_accepted), run in groupby(pairs, lambda pair: (pair[0], pair in accepted)):
        versions = [ptx for _, ptx in run]
        ranges[target] += [f"{versions[0]}-{versions[-1]}"] * is_accepted
    outcome = {target: ",".join(found) or REFUSED for target, found in ranges.items()}
    return {NEWEST_TRIED: str(platform.newest_ptx), **outcome}
