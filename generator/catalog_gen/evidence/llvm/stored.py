"""Reads the stage's evidence."""

from collections.abc import Mapping
from functools import partial

from catalog_gen.evidence.compilers.cases import Kind, Verdict, cases_in, is_outcome
from catalog_gen.evidence.compilers.stored import fresh_outcome, observations_of
from catalog_gen.evidence.store import EvidenceStore, Outcome, by_outcome
from catalog_gen.model import Gate, Intrinsic, Platform, PtxVersion

__all__ = ["PREFIX", "is_outcome", "observations", "typed_floors"]

PREFIX = "llvm-"

observations = partial(observations_of, "llvm")


def typed_floors(
    store: EvidenceStore, record: Intrinsic, platform: Platform
) -> dict[str, Mapping[str, PtxVersion]]:
    """By LLVM version: each target where the typed call was selected, and from which PTX."""
    return {
        file.tool.version.partition(" ")[0]: floors
        for file in (store.files(record.family, PREFIX) if record.typed_call else ())
        if (outcome := fresh_outcome(file, record))
        and (floors := _selected(outcome, record.gate, platform))
    }


@by_outcome
def _selected(outcome: Outcome, gate: Gate, platform: Platform) -> dict[str, PtxVersion]:
    return {
        target: ptx
        for (kind, target, ptx), text in cases_in(outcome)
        if kind is Kind.TYPED and text == Verdict.SELECTED
        if ptx and ptx in platform.releases and gate.allows(target, ptx)
    }
