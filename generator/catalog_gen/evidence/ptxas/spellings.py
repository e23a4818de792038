"""The one entry that stands for all of an intrinsic's other spellings.

Spellings that match the same items of `needs` have the same gate. So the entry names one spelling
of each such kind, with what ptxas did on all of that kind, and holding it to the gates costs
nothing for each spelling. It is written only when ptxas agreed on every one.
"""

from collections.abc import Iterator, Sequence
from functools import cache

from catalog_gen.evidence.ptxas.claims import NEWEST_TRIED, claim_of, spelling_claim
from catalog_gen.evidence.ptxas.probes import Probe
from catalog_gen.evidence.store import EvidenceFile, Outcome, Recorded, by_outcome, digest
from catalog_gen.model import Chosen, Gate, Intrinsic, Platform, Qualifiers, When


def key_of(record: Intrinsic) -> str:
    return f"{record.id}.*"


def entry_for(record: Intrinsic, platform: Platform) -> Recorded:
    """What is stored once every spelling has done what its gate says."""
    by_verdicts: dict[str, list[str]] = {}
    for chosen in examples(record.qualifiers):
        outcome = claim_of(Probe(record, record.native, chosen), platform).outcome
        by_verdicts.setdefault(_packed(outcome), []).append("." + ".".join(chosen.values()))
    kinds = {" ".join(words): verdicts for verdicts, words in by_verdicts.items()}
    return Recorded(_digest(record), {NEWEST_TRIED: str(platform.newest_ptx), **kinds})


def stored_kinds(file: EvidenceFile, record: Intrinsic) -> Sequence[tuple[Chosen, Outcome]]:
    """A spelling of each kind and its outcome, or nothing if the entry is missing or stale."""
    outcome = file.fresh(key_of(record), _digest(record))
    return _kinds(outcome, record.qualifiers) if outcome else []


def is_confirmed(file: EvidenceFile, record: Intrinsic, platform: Platform) -> bool:
    """Whether the entry is fresh, and says of each kind what its gate says."""
    outcome = file.fresh(key_of(record), _digest(record))
    return bool(outcome and _agrees(outcome, record.qualifiers, record.gate.checked, platform))


def kind_of(qualifiers: Qualifiers, chosen: Chosen) -> tuple[bool, ...]:
    return tuple(when.matches(chosen) for when in _telling(qualifiers))


@cache
def _telling(qualifiers: Qualifiers) -> list[When]:
    """The conditions whose gates the pinned ptxas can tell from none."""
    return [when for when, gate in qualifiers.needs if not gate.spares_pinned]


@cache
def examples(qualifiers: Qualifiers) -> list[Chosen]:
    """The shortest spelling of each kind."""
    shortest: dict[object, Chosen] = {}
    for chosen in sorted(qualifiers.legal[1:], key=len):
        shortest.setdefault(kind_of(qualifiers, chosen), chosen)
    return list(shortest.values())


def unpacked(verdicts: str) -> Iterator[tuple[str, str]]:
    """Each target and its verdict."""
    for part in verdicts.split("; "):
        verdict, _, targets = part.partition(": ")
        yield from ((target, verdict) for target in targets.split(" "))


def _packed(outcome: Outcome) -> str:
    """Such as `refused: sm_75 sm_80; 7.8-9.4: sm_90 sm_90a`."""
    targets: dict[str, list[str]] = {}
    for target, verdict in outcome.items():
        if target != NEWEST_TRIED:
            targets.setdefault(verdict, []).append(target)
    return "; ".join(f"{verdict}: {' '.join(names)}" for verdict, names in targets.items())


@by_outcome
def _kinds(outcome: Outcome, qualifiers: Qualifiers) -> list[tuple[Chosen, Outcome]]:
    stored = dict(outcome)
    newest = {NEWEST_TRIED: stored.pop(NEWEST_TRIED, "")}
    kinds = [
        (
            {qualifiers.owner.get(w, ""): w for w in words.split(".")[1:]},
            newest | dict(unpacked(text)),
        )
        for examples, text in stored.items()
        for words in examples.split(" ")
    ]
    is_legal = all(chosen and not qualifiers.problem(chosen) for chosen, _ in kinds)
    return [*kinds] if is_legal else []


@by_outcome
def _agrees(outcome: Outcome, qualifiers: Qualifiers, bare: Gate, platform: Platform) -> bool:
    kinds = _kinds(outcome, qualifiers)
    claims = (spelling_claim(bare, qualifiers, chosen, platform) for chosen, _ in kinds)
    return bool(kinds) and [claim.outcome for claim in claims] == [found for _, found in kinds]


def _digest(record: Intrinsic) -> str:
    """Covers the text of every spelling and which are of one kind, but not their gates."""
    bare = Probe(record, record.native).digest
    return digest(bare, record.syntax, _conditions(record.qualifiers))


@cache
def _conditions(qualifiers: Qualifiers) -> str:
    return "; ".join([qualifiers.key, *sorted({str(when) for when in _telling(qualifiers)})])
