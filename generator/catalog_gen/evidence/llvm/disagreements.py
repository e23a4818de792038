"""Where an LLVM's gate for a typed call is not the one that ptxas has for its instruction."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from catalog_gen.evidence.compilers.cases import PASSED, Case, Kind, Verdict, cases_in
from catalog_gen.evidence.compilers.stored import fresh_outcome
from catalog_gen.evidence.llvm.stored import PREFIX
from catalog_gen.evidence.store import EvidenceStore, Outcome, Tool, by_outcome
from catalog_gen.model import Gate, Intrinsic

_CANNOT_SELECT = "Cannot select"


class Way(StrEnum):
    MORE_TARGETS = "more targets"
    """LLVM selects it on a target that ptxas refuses."""
    EARLIER = "earlier"
    """LLVM selects it at a PTX version that ptxas refuses."""
    FEWER_TARGETS = "fewer targets"
    """LLVM does not select it on a target that ptxas accepts."""
    LATER = "later"
    """LLVM selects it only from a later PTX version than ptxas accepts."""


class Disagreement(NamedTuple):
    way: Way
    targets: tuple[str, ...]
    detail: str = ""
    """What LLVM did instead, or the PTX versions concerned."""


def disagreements(
    store: EvidenceStore, record: Intrinsic
) -> Iterator[tuple[Tool, list[Disagreement]]]:
    """Each LLVM that has tried the record's typed call, with what it found."""
    for file in store.files(record.family, PREFIX):
        if outcome := fresh_outcome(file, record):
            yield file.tool, _found(outcome, record.gate)


@by_outcome
def _found(outcome: Outcome, gate: Gate) -> list[Disagreement]:
    typed = [(case, text) for case, text in cases_in(outcome) if case.kind is Kind.TYPED]
    selected = {c.target: c.ptx for c, text in typed if text in PASSED and c.is_within(gate)}
    # An LLVM that declares the intrinsic with other types refuses the call, whatever the target.
    if not selected and not any(_CANNOT_SELECT in text for _, text in typed):
        return []
    groups: dict[tuple[Way, str], list[str]] = {}

    def add(case: Case, way: Way, detail: str = "") -> None:
        groups.setdefault((way, detail), []).append(case.target)

    for case, text in typed:
        verdict, floor = Verdict.of(text), gate.floors.get(case.target)
        if not case.is_within(gate):
            if verdict == Verdict.NOT_ASSEMBLED and floor:
                add(case, Way.EARLIER, f"LLVM at {case.ptx}, ptxas from {floor}")
            elif verdict == Verdict.NOT_ASSEMBLED:
                add(case, Way.MORE_TARGETS)
        elif verdict in (Verdict.ABORT, Verdict.OTHER, Verdict.NOT_ASSEMBLED):
            if later := selected.get(case.target):
                add(case, Way.LATER, f"LLVM from {later}")
            else:
                add(case, Way.FEWER_TARGETS, text if verdict == Verdict.ABORT else verdict)
    return [Disagreement(way, tuple(on), detail) for (way, detail), on in groups.items()]
