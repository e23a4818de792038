"""What only the pages of a family's intrinsics need. shipped/site/details.js reads it."""

from collections.abc import Sequence
from typing import NamedTuple

from catalog_gen.emit.docs.site.operand_types import OperandTypes, operand_types
from catalog_gen.emit.python.stubs import why_not
from catalog_gen.emit.source import Source
from catalog_gen.emit.tables.packed import asm_phrases
from catalog_gen.emit.tables.pooling import Phrases, Pool
from catalog_gen.emit.tables.rows import Row, value_row
from catalog_gen.evidence.observations import Observation
from catalog_gen.model import Effects, Fragment, Intrinsic, Signature, Value
from catalog_gen.shipped.python._languages import LANGUAGES


class _Facts(NamedTuple):
    """What most members of a form have in common."""

    effects: Effects
    safe: bool
    safety: str
    no_route: str
    notes: tuple[tuple[str, str], ...]
    isa_section: str
    module: str
    unobservable: str
    faults: tuple[str, ...]
    lacking: int


def page_rows(source: Source, records: Sequence[Intrinsic]) -> Row:
    """Each of `pages` gives positions in the other lists."""
    platform, observations_of = source.catalog.platform, source.evidence.observations
    phrases = Phrases()
    facts: Pool[_Facts] = Pool()
    # For each Python language, why it cannot offer an intrinsic.
    lacking: Pool[tuple[str, ...]] = Pool()
    # For each route, the intrinsics that it uses and what was observed of it.
    evidence: Pool[tuple[tuple[tuple[str, ...], tuple[Observation, ...]], ...]] = Pool()
    observations: Pool[Observation] = Pool()
    signatures: Pool[Signature] = Pool()
    values: Pool[Value] = Pool()
    types: Pool[OperandTypes] = Pool()
    fragments: Pool[tuple[str, Fragment]] = Pool()
    lacking_by_kind: dict[object, int] = {}

    def page(r: Intrinsic) -> list[object]:
        # Only a name of one word can clash with a language's own.
        kind = r.signature, r.effects, r.id.isalpha() and r.id
        if kind not in lacking_by_kind:
            lacking_by_kind[kind] = lacking[tuple(why_not(each, r) for each in LANGUAGES.values())]
        faults = tuple([fault.name for fault in platform.faults_of(r.bare_opcode)])
        texts = r.safety, r.no_route, r.notes, r.isa_section, r.module, r.unobservable
        return [
            asm_phrases(phrases, r.open_asm, r.syntax),
            signatures[r.signature],
            facts[_Facts(r.effects, r.safe, *texts, faults, lacking_by_kind[kind])],
            evidence[tuple([(each.uses, (*observations_of(r, each),)) for each in r.routes])],
            *([fragments[each] for each in r.product.fragments.items()] if r.product else ()),
        ]

    def facts_row(each: _Facts) -> tuple[object, ...]:
        notes = {name: phrases.of(text) for name, text in each.notes}
        texts = phrases.of(each.safety), phrases.of(each.no_route), notes
        return each.effects.names, each.safe, *texts, *each[5:]

    # In this order, since writing out one pool fills those after it.
    return {
        "pages": list(map(page, records)),
        "facts": list(map(facts_row, facts)),
        "lacking": list(lacking),
        "evidence": [
            [(uses, [observations[each] for each in seen]) for uses, seen in routes]
            for routes in evidence
        ],
        "observations": [(o.level, str(o.tool), o.text) for o in observations],
        "signatures": [
            [[values[value] for value in side] for side in (each.results, each.arguments)]
            for each in signatures
        ],
        "values": [value_row(each) | {"types": types[operand_types(each)]} for each in values],
        "types": list(types),
        "fragments": [_fragment(*each) for each in fragments],
        "phrases": list(phrases),
    }


def _fragment(name: str, fragment: Fragment) -> Row:
    return {
        "name": name,
        "size": (fragment.rows, fragment.columns),
        "bits": (fragment.layout.rows, fragment.layout.columns, fragment.selector_bits),
        "formulas": fragment.formulas,
        "per_register": fragment.per_register,
        "chunk": fragment.layout.chunk,
    }
