"""Holds probes to their gates, on the real ptxas."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from catalog_gen.diagnostics import Diagnostic
from catalog_gen.evidence.key_targets import ends
from catalog_gen.evidence.ptxas.assembler import Assembler, in_portions
from catalog_gen.evidence.ptxas.claims import Claim, claim_of, sides
from catalog_gen.evidence.ptxas.probes import Pair, Probe
from catalog_gen.evidence.run import Run
from catalog_gen.toolchain.ptxas import Ptxas


class _Plan(NamedTuple):
    accepted: Sequence[Pair]
    refused: Sequence[Pair]
    compiled_on: Set[str]


class Surprise(NamedTuple):
    """Where ptxas did not do what the probe's gate says, or else why it gave no verdict."""

    probe: Probe
    refused: Sequence[Pair] = ()
    accepted: Sequence[Pair] = ()
    message: str = ""
    failure: Diagnostic | None = None


@dataclass
class Trials:
    """Tries the edge of each gate: on every target, the first version that it accepts and the last
    that it refuses. Any other gate differs on one of those. The gate's oldest and newest target
    also compile the probe."""

    run: Run
    ptxas: Ptxas
    every_pair: bool = False
    """Try intrinsics and fallbacks on all their pairs, and compile them on every target."""
    unknown: Set[Pair] = frozenset()
    """Pairs that this ptxas does not have."""
    agreed: Counter[str] = field(default_factory=Counter)
    never_accepted: list[Probe] = field(default_factory=list)
    """These had no pair to be accepted on, so their refusals prove nothing."""

    def surprises(self, probes: Sequence[Probe]) -> Iterator[Surprise]:
        platform, plan_of = self.run.catalog.platform, cache(self._plan)
        for portion in in_portions(probes):
            plans = {
                p: plan_of(claim_of(p, platform), p.route.is_native, bool(p.chosen))
                for p in portion
            }
            yield from self._try(plans)

    def _try(self, plans: dict[Probe, _Plan]) -> Iterator[Surprise]:
        assembler = Assembler(self.run, self.ptxas, plans, gives_up=True)
        assembler.check(plans, lambda probe: plans[probe].accepted)
        assembler.check(plans, lambda probe: plans[probe].refused)
        assembler.compile(lambda probe, target: target in plans[probe].compiled_on)
        for probe, result in assembler.results.items():
            accepted = {*plans[probe].accepted}
            if result.failure:
                yield Surprise(probe, failure=result.failure)
                continue
            refused, extra = sorted(accepted - result.accepted), sorted(result.accepted - accepted)
            self.agreed["accepted"] += len(accepted) - len(refused)
            self.agreed["refused"] += len(plans[probe].refused) - len(extra)
            if refused or extra:
                yield Surprise(probe, refused, extra, result.refusal)
            elif not accepted:
                self.never_accepted.append(probe)

    def _plan(self, claim: Claim, is_native: bool, is_spelling: bool) -> _Plan:
        gate, platform = claim.gate, self.run.catalog.platform
        pairs = [pair for pair in claim.pairs if pair not in self.unknown]
        compiled_on = set(platform.targets)
        if is_spelling or (is_native and not self.every_pair):
            # Where the gate refuses a line that passed the check, only compiling can refuse it.
            compiled_on -= gate.floors.keys() - ends(gate, platform)
            newest = {pair[0]: pair for pair in pairs if pair[0] in compiled_on}
            first_accepted = {pair[0]: pair for pair in reversed(pairs) if gate.allows(*pair)}
            last_refused = {pair[0]: pair for pair in pairs if not gate.allows(*pair)}
            pairs = sorted({*first_accepted.values(), *last_refused.values(), *newest.values()})
        elif not self.every_pair:
            # A fallback's gate is derived, and has no refused side.
            pairs = sorted({*pairs[:1], *pairs[-1:]})
        return _Plan(*sides(gate, pairs), compiled_on)
