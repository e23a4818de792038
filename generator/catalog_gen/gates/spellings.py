"""The flat spellings of qualified intrinsics: ordinary records, made only when they are wanted."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property

from catalog_gen.gates.clauses import intersection
from catalog_gen.model import (
    NO_QUALIFIERS,
    Asm,
    Catalog,
    Chosen,
    Gate,
    Intrinsic,
    Platform,
    Qualifiers,
    Route,
    fill_qualifiers,
    opcode_to_id,
)

Spelling = tuple[Intrinsic, Chosen]
Stem = tuple[str, ...]


def spelling_gate(record: Intrinsic, chosen: Chosen, platform: Platform) -> Gate:
    return intersection(platform, record.gate, *record.qualifiers.gates(chosen))


def flat_id(record: Intrinsic, chosen: Chosen) -> str:
    return opcode_to_id(fill_qualifiers(record.syntax, chosen)) + record.suffix


def spell(record: Intrinsic, chosen: Chosen, platform: Platform) -> Intrinsic:
    """The record of one legal spelling. It has the ABI id of `record`, which is its `base`."""
    if not chosen:
        return record
    qualifiers = record.qualifiers
    chosen = {name: chosen[name] for name, _ in qualifiers.each if name in chosen}
    opcode = fill_qualifiers(record.syntax, chosen)
    asm = Asm(tuple(fill_qualifiers(text, chosen) for text in record.open_asm.statements))
    brought = (qualifiers.brings[word] for word in chosen.values() if word in qualifiers.brings)
    groups = (group for when, group in qualifiers.kernel_groups if when.matches(chosen))
    semantics = record.semantics
    return record.changed(
        id=opcode_to_id(opcode) + record.suffix,
        opcode=opcode,
        syntax=opcode,
        axes={**record.axes, **chosen},
        native=Route("native", spelling_gate(record, chosen, platform), asm),
        open_asm=asm,
        operation_key=record.operation_key.replace(record.opcode, opcode),
        effects=record.effects.joined(*brought),
        summary=f"{record.summary} Qualified with .{'.'.join(chosen.values())}.",
        semantics=semantics and replace(semantics, parameters={**semantics.parameters, **chosen}),
        kernel_group=next(groups, record.kernel_group),
        qualifiers=NO_QUALIFIERS,
        base=record,
        origin=record.origin and spell(record.origin, chosen, platform),
        chosen=chosen,
        typed_call=next((call for words, call in record.typed_spellings if words == chosen), None),
        typed_spellings=(),
        claims_executed=None,
        fallbacks=(),
    )


def with_typed_calls(record: Intrinsic, platform: Platform) -> list[Intrinsic]:
    """The intrinsic and its spellings, as far as they have a typed call."""
    spelled = [spell(record, chosen, platform) for chosen, _ in record.typed_spellings]
    return [record, *spelled] if record.typed_call else spelled


def committed(catalog: Catalog) -> list[Intrinsic]:
    """What generated/ holds: intrinsics that are not on demand, each with its flat records."""
    flat: dict[str, list[Intrinsic]] = {}
    for name, chosen in catalog.flat:
        flat.setdefault(name, []).append(spell(catalog.by_id[name], chosen, catalog.platform))
    kept = (record for record in catalog.intrinsics if not record.on_demand)
    return [each for record in kept for each in (record, *flat.get(record.id, ()))]


class Spellings:
    """Finds flat spellings by name without listing them.

    A name less every part that some qualifier could add is its stem, which few intrinsics share.
    For those, only the words that the name holds are tried.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._platform = catalog.platform
        self._qualified = [record for record in catalog.intrinsics if record.qualifiers]
        self._optional = set().union(*map(_added_parts, {r.qualifiers for r in self._qualified}))
        self._added = cache(self._words_added)

    def by_id(self, name: str) -> Intrinsic | None:
        return next((spell(*found, self._platform) for found in self.named(name)), None)

    def by_opcode(self, opcode: str) -> list[Intrinsic]:
        """One record for each form that has this opcode in any spelling, unless an intrinsic does.

        Where several spellings are one instruction, the most explicit stands for all.
        """
        found = self.preferred(opcode, self.equivalent(opcode))
        return [spell(record, chosen, self._platform) for record, chosen in found]

    def near(self, opcode: str) -> list[Spelling]:
        """The spellings that would have this opcode if their words were legal together."""
        found = self._fitting(opcode)
        return [(record, chosen) for record, chosen in found if record.qualifiers.problem(chosen)]

    def named(self, name: str) -> Iterator[Spelling]:
        for record in self._by_id_stem.get(self._stem(name), ()):
            for chosen in self.within(record, name):
                if chosen and flat_id(record, chosen) == name:
                    yield record, chosen

    def within(self, record: Intrinsic, name: str) -> Iterator[Chosen]:
        """The legal combinations of the record's words that appear in an id."""
        padded = f"{name}_"
        combinations = _combinations(record, lambda word: _as_in_ids(word) in padded)
        return (chosen for chosen in combinations if not record.qualifiers.problem(chosen))

    def equivalent(self, opcode: str) -> list[Spelling]:
        found = self._fitting(opcode)
        return [(r, chosen) for r, chosen in found if chosen and not r.qualifiers.problem(chosen)]

    def preferred(self, opcode: str, spellings: Iterable[Spelling]) -> list[Spelling]:
        intrinsics = self._catalog.by_spelling.get(self._platform.spelling(opcode), ())
        taken = {record.suffix for record in intrinsics}
        by_suffix: dict[str, Spelling] = {}
        for record, chosen in sorted(spellings, key=lambda spelling: -len(spelling[1])):
            if record.suffix not in taken:
                by_suffix.setdefault(record.suffix, (record, chosen))
        return list(by_suffix.values())

    def kin(self, record: Intrinsic) -> list[Intrinsic]:
        """The other qualified intrinsics that might share a spelling's id with `record`.

        Each part of either's name must then be in the other's, or be one of its qualifiers.
        """
        return [
            other
            for other in self._by_id_stem.get(self._stem(record.id), ())
            if other is not record
            and other.suffix == record.suffix
            and _own_parts(other) - _own_parts(record) <= _added_parts(record.qualifiers)
            and _own_parts(record) - _own_parts(other) <= _added_parts(other.qualifiers)
        ]

    def _fitting(self, opcode: str) -> Iterator[Spelling]:
        key = self._platform.spelling(opcode)
        for record in self._by_opcode_stem.get(self._stem(".".join(key)), ()):
            fitting = {word for word, added in self._added(record).items() if added.issubset(key)}
            for chosen in _combinations(record, fitting.__contains__):
                if self._platform.spelling(fill_qualifiers(record.syntax, chosen)) == key:
                    yield record, chosen

    def _words_added(self, record: Intrinsic) -> dict[str, frozenset[str]]:
        """Each word as it counts in a spelling: nothing for a default, another for a synonym."""
        spelling, bare = self._platform.spelling, self._platform.spelling(record.opcode)
        # One of a pair of defaults counts while it is alone.
        known = set(bare).union(*(s.defaults for s in self._platform.shorthands.get(bare[0], ())))
        return {
            word: frozenset(spelling(fill_qualifiers(record.syntax, {name: word}))) - known
            for word, name in record.qualifiers.owner.items()
        }

    def _stem(self, name: str) -> Stem:
        return tuple([part for part in _parts(name) if part not in self._optional])

    @cached_property
    def _by_id_stem(self) -> dict[Stem, list[Intrinsic]]:
        return self._index(lambda record: record.id)

    @cached_property
    def _by_opcode_stem(self) -> dict[Stem, list[Intrinsic]]:
        return self._index(lambda record: ".".join(self._platform.spelling(record.opcode)))

    def _index(self, name_of: Callable[[Intrinsic], str]) -> dict[Stem, list[Intrinsic]]:
        index: dict[Stem, list[Intrinsic]] = {}
        for record in self._qualified:
            index.setdefault(self._stem(name_of(record)), []).append(record)
        return index


@cache
def _as_in_ids(word: str) -> str:
    return f"_{opcode_to_id(word)}_"


@cache
def _own_parts(record: Intrinsic) -> set[str]:
    return set(_parts(record.id))


@cache
def _added_parts(qualifiers: Qualifiers) -> set[str]:
    return {part for word in qualifiers.owner for part in _parts(word)}


def _parts(name: str) -> list[str]:
    return opcode_to_id(name).split("_")


def _combinations(record: Intrinsic, is_wanted: Callable[[str], bool]) -> Iterator[Chosen]:
    names = [name for name, _ in record.qualifiers.each]
    choices = [("", *filter(is_wanted, values)) for _, values in record.qualifiers.each]
    for words in itertools.product(*choices):
        yield {name: word for name, word in zip(names, words, strict=True) if word}
