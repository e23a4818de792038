"""The rows with each repeated part stored once, for the packages and the site.

shipped/table.py reads this, and shipped/site/catalog.js its index.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

from catalog_gen.emit.source import Files, Source
from catalog_gen.emit.tables.json_text import json_document
from catalog_gen.emit.tables.pooling import Phrases, Pool
from catalog_gen.emit.tables.rows import (
    Row,
    gate_rows,
    listed_routes,
    own_abi_id,
    platform_rows,
    qualifiers_row,
    route_rows,
    value_row,
    without_implied,
)
from catalog_gen.gates.clauses import intersection
from catalog_gen.model import Asm, Effects, Gate, Intrinsic, Qualifiers, Route, Signature, Value
from catalog_gen.shipped.table import OPCODE_MARK

_TWO_WORDS = re.compile(r"(?:\{\.\w+\}|\.?[^.{]+){1,2}")
_SLOT_LIST = re.compile(r"\$\d+(?:, \$\d+){3,}")


class Packed:
    """The site has this `index`, and tables of its own."""

    def __init__(self, source: Source, records: Sequence[Intrinsic]) -> None:
        self._source, self.records = source, records
        self.families: dict[str, list[Intrinsic]] = {}
        for record in self.records:
            self.families.setdefault(record.family, []).append(record)
        self.gates = {route.gate for record in self.records for route in listed_routes(record)}
        pieces: Pool[str] = Pool()
        self.index = {
            **platform_rows(source.graph),
            "narrowed": self._narrow_gates(),
            "gates": gate_rows(self.gates),
            "flat": [record.id for record in source.records if record.base],
            "families": {
                family: {own_abi_id(record): _named(record, pieces) for record in members}
                for family, members in self.families.items()
            },
            "pieces": list(pieces),
        }
        if adopted := {r.abi_id: r.id for r in self.records if r.origin}:
            self.index["adopted"] = adopted

    def files(self, **additions: object) -> Files:
        """A package's `_tables/`. What only that package needs is added to the index."""
        files = {**self._texts, "_index": json_document({**self.index, **additions})}
        return {f"_tables/{name}.json": text for name, text in files.items()}

    @cached_property
    def _texts(self) -> Files:
        return {name: json_document(self._family(own)) for name, own in self.families.items()}

    def _narrow_gates(self) -> Mapping[str, Mapping[str, str]]:
        """What each gate becomes under each gate that a qualifier may add to it, in their order."""
        narrowed: dict[str, dict[str, str]] = {}
        for first, qualifiers in dict.fromkeys((r.gate, r.qualifiers) for r in self.records):
            possible: dict[Gate, None] = {first: None}
            for _, extra in qualifiers.needs:
                for gate in list(possible):
                    both = intersection(self._source.catalog.platform, gate, extra)
                    both = both if extra.floors else extra
                    narrowed.setdefault(gate.name, {})[extra.name] = both.name
                    possible[both] = None
                self.gates.add(extra)
            self.gates.update(possible)
        return narrowed

    def _family(self, records: Sequence[Intrinsic]) -> Row:
        phrases = Phrases()
        values: Pool[Value] = Pool()
        signatures: Pool[Signature] = Pool()
        qualifiers: Pool[Qualifiers] = Pool()
        facts: Pool[tuple[Effects, bool, str, str, Qualifiers, Any, str]] = Pool()
        routes: Pool[tuple[tuple[str, Any], ...]] = Pool()

        def stored(record: Intrinsic, route: Route, row: Row) -> tuple[int, list[int]]:
            asm, opcode = (
                (record.open_asm, record.syntax) if route.is_native else (route.asm, record.opcode)
            )
            return routes[tuple(row.items())], asm_phrases(phrases, asm, opcode)

        rows = [
            [
                phrases.of(r.summary),
                signatures[r.signature],
                facts[
                    r.effects, r.safe, r.safety, r.isa_section, r.qualifiers, r.notes, r.no_route
                ],
                *map(partial(stored, r), listed_routes(r), route_rows(self._source, r)),
            ]
            for r in records
        ]
        return {
            "intrinsics": rows,
            "signatures": [
                [[values[value] for value in side] for side in (each.results, each.arguments)]
                for each in signatures
            ],
            "values": list(map(value_row, values)),
            "facts": [
                {
                    "effects": effects.names,
                    "safe": safe,
                    "safety": phrases.of(why),
                    "isa_section": section,
                    "qualifiers": qualifiers[its_qualifiers],
                    "notes": {name: phrases.of(text) for name, text in notes},
                    **({"no_route": phrases.of(no_route)} if no_route else {}),
                }
                for effects, safe, why, section, its_qualifiers, notes, no_route in facts
            ],
            "qualifiers": list(map(qualifiers_row, qualifiers)),
            "routes": list(map(dict, routes)),
            "phrases": list(phrases),
        }


def asm_phrases(phrases: Phrases, asm: Asm, opcode: str) -> list[int]:
    """With a mark for the opcode, the members of a form share most of their statements."""
    return phrases.of(_with_runs(asm.text.replace(opcode, OPCODE_MARK)), ends=";")


def _named(record: Intrinsic, pieces: Pool[str]) -> list[int]:
    """The syntax and any suffix, from which the opcode and the id both follow."""
    text = f"{record.syntax} {record.suffix}".rstrip()
    return [pieces[piece] for piece in _TWO_WORDS.findall(text)]


@lru_cache(maxsize=1)
def for_packages(source: Source) -> Packed:
    return Packed(source, without_implied(source.records))


@lru_cache(maxsize=4096)
def _with_runs(asm: str) -> str:
    """`$0, $1, $2, $3` is `$0..$3`."""

    def run(slots: re.Match[str]) -> str:
        numbers = [int(slot[1:]) for slot in slots[0].split(", ")]
        is_run = numbers == list(range(numbers[0], numbers[-1] + 1))
        return f"${numbers[0]}..${numbers[-1]}" if is_run else slots[0]

    return _SLOT_LIST.sub(run, asm)
