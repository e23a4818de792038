"""Qualifiers: the optional modifiers of an intrinsic that leave its operands alone.

An intrinsic is its bare spelling. Every other spelling is that intrinsic and a `Chosen`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from catalog_gen.model.effects import Effects
from catalog_gen.model.platform import Gate

Chosen = Mapping[str, str]
"""Words by qualifier, such as `{"scope": "gpu"}`. One that is left out has no key."""

_HOLE = re.compile(r"\{\.(\w+)\}")


def fill_qualifiers(text: str, chosen: Chosen) -> str:
    """`ld{.order}{.scope}.u32` is `ld.acquire.gpu.u32`, or with nothing chosen `ld.u32`."""
    parts = _HOLE.split(text)
    parts[1::2] = [f".{chosen[name]}" if name in chosen else "" for name in parts[1::2]]
    return "".join(parts)


class Qualifier(NamedTuple):
    """A word belongs to one qualifier of its intrinsic, so users give words alone, in any order."""

    name: str
    values: tuple[str, ...]


class When(NamedTuple):
    """Matches the spellings that have one of these words for each qualifier. "" is none."""

    terms: tuple[tuple[str, frozenset[str]], ...]

    def matches(self, chosen: Chosen) -> bool:
        return all(chosen.get(name, "") in words for name, words in self.terms)

    def __str__(self) -> str:
        return " with ".join(
            " or ".join(f".{word}" if word else f"no {name}" for word in sorted(words))
            for name, words in self.terms
        )


class ExtraGate(NamedTuple):
    """The spellings that match must pass this gate too."""

    when: When
    gate: Gate


@dataclass(frozen=True, eq=False)
class Qualifiers:
    """Records with equal qualifiers share one object, so an emitter may cache by it."""

    each: tuple[Qualifier, ...] = ()
    """In the opcode's order."""
    excluded: tuple[When, ...] = ()
    needs: tuple[ExtraGate, ...] = ()
    kernel_groups: tuple[tuple[When, str], ...] = ()
    brings: Mapping[str, Effects] = field(default_factory=dict)
    """The effects of the words that have any."""

    def __bool__(self) -> bool:
        return bool(self.each)

    @cached_property
    def owner(self) -> Mapping[str, str]:
        """Each word's qualifier."""
        return {word: name for name, values in self.each for word in values}

    @cached_property
    def legal(self) -> tuple[Chosen, ...]:
        """Every legal combination, the bare one first."""
        partial: list[tuple[Chosen, int]] = [({}, -1)]
        for name, still_matching, complete in self._steps():
            partial = [
                ({**chosen, name: word} if word else chosen, matching & mask)
                for chosen, matching in partial
                for word, mask in still_matching.items()
                if not matching & mask & complete
            ]
        return tuple(chosen for chosen, _ in partial)

    @cached_property
    def count(self) -> int:
        """The length of `legal`, without listing it."""
        partial = Counter({-1: 1})
        for _, still_matching, complete in self._steps():
            previous, partial = partial, Counter()
            for matching, number in previous.items():
                for mask in still_matching.values():
                    if not matching & mask & complete:
                        partial[matching & mask] += number
        return partial.total()

    @cached_property
    def key(self) -> str:
        """Text that changes whenever `legal` does."""
        values = (f"{name}={'|'.join(values)}" for name, values in self.each)
        return "; ".join([*values, *sorted(f"not {when}" for when in self.excluded)])

    def gates(self, chosen: Chosen) -> tuple[Gate, ...]:
        return tuple(dict.fromkeys(gate for when, gate in self.needs if when.matches(chosen)))

    def problem(self, chosen: Chosen) -> str | None:
        """Why a combination is illegal, if it is."""
        for name, word in chosen.items():
            if self.owner.get(word) != name:
                return f".{word} is not one of its qualifiers"
        found = (when for when in self.excluded if when.matches(chosen))
        return next((self.reason(when, chosen) for when in found), None)

    def reason(self, exclusion: When, chosen: Chosen | None = None) -> str:
        """An exclusion in words. With `chosen`, it names only the words that were given."""
        values = dict(self.each)
        given, wanted = [], []
        for name, words in exclusion.terms:
            if "" in words:
                wanted += [word for word in values[name] if word not in words]
            else:
                shown = [chosen[name]] if chosen else [w for w in values[name] if w in words]
                given.append(_any_of(shown))
        if wanted:
            return f"{' with '.join(given)} needs {_any_of(wanted)}"
        return f"{given[0]} cannot be combined with {' and '.join(given[1:])}"

    def _steps(self) -> Iterator[tuple[str, dict[str, int], int]]:
        """For each qualifier, sets of exclusions as bits: those that each word leaves matching,
        and those that have no later term. Illegal combinations are thus cut off early."""
        terms = [dict(when.terms) for when in self.excluded]
        later = {name for name, _ in self.each}
        for name, values in self.each:
            later.remove(name)
            still_matching = {
                word: sum(1 << i for i, t in enumerate(terms) if name not in t or word in t[name])
                for word in ("", *values)
            }
            yield name, still_matching, sum(later.isdisjoint(t) << i for i, t in enumerate(terms))


NO_QUALIFIERS = Qualifiers()


def _any_of(words: list[str]) -> str:
    *first, last = (f".{word}" for word in words)
    return f"{', '.join(first)} or {last}" if first else last
