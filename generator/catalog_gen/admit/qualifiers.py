"""Admits a form's qualifiers, and works out which of them each of its variants can take."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from catalog_gen.admit.axes import Axes, Selector
from catalog_gen.admit.gates import known_gate
from catalog_gen.admit.limits import MAX_COMBINATIONS
from catalog_gen.admit.names import check_name
from catalog_gen.admit.shard_schema import AxisItem, Condition, FormSpec
from catalog_gen.admit.template import Values, placeholders
from catalog_gen.diagnostics import Report, Site, did_you_mean, quoted
from catalog_gen.model import (
    NO_QUALIFIERS,
    Chosen,
    Effects,
    ExtraGate,
    Gate,
    Platform,
    Qualifier,
    Qualifiers,
    When,
)

HOLE = "\0"
"""Stands on both sides of a qualifier's name while the rest of an opcode is filled in."""

_WORD = re.compile(r"[A-Za-z0-9]+((_|::)[A-Za-z0-9]+)*")
_CONSEQUENCES = ("gate", "kernel_group")

Terms = dict[str, frozenset[str]]
"""Words by qualifier, with "" for leaving it out."""


class Qualified(NamedTuple):
    """What one variant gets: its qualifiers, and the gates that even its bare spelling needs."""

    qualifiers: Qualifiers = NO_QUALIFIERS
    gates: tuple[Gate, ...] = ()
    holes: Mapping[str, str] = {}
    """What stands in the opcode for each of the form's qualifiers: its marked name, or nothing."""
    typed: tuple[tuple[Chosen, str, Site], ...] = ()
    """The spellings that `llvm_for` names, each with any call of its own."""


class _Rule(NamedTuple):
    """An exclusion, or else an item of `needs` or of `llvm_for`."""

    variants: Selector
    terms: Terms
    excludes: bool
    gate: Gate | None = None
    kernel_group: str = ""
    typed: tuple[str, Site] | None = None


class FormQualifiers:
    """`gates` is None for a candidate, whose needs are yet to be measured."""

    def __init__(
        self,
        form: FormSpec,
        axes: Axes,
        site: Site,
        platform: Platform,
        gates: Mapping[str, Gate] | None,
        shared: dict[object, Qualifiers],
    ) -> None:
        report = Report()
        self._axes, self._platform, self._shared = axes, platform, shared
        self.values = {
            name: self._admit_values(name, written, site.at("qualifiers", name), report)
            for name, written in form.qualifiers.items()
        }
        self._check_opcode(form.opcode, site, report)
        report.raise_if_any()
        order = [name for name in placeholders(form.opcode) if name in self.values]
        self.values = {name: self.values[name] for name in order}

        self._rules: list[_Rule] = []
        for index, condition in enumerate(form.exclude):
            if condition.keys() & self.values.keys():
                where = site.at("exclude", index)
                variants, terms = self._condition(condition, where, report)
                self._rules.append(_Rule(variants, terms, excludes=True))
                if all("" in words for words in terms.values()):
                    message = "this excludes the spelling with no qualifier, which is the intrinsic"
                    remedy = "make a modifier that cannot be left out an axis"
                    report.error("bare-spelling-excluded", message, remedy, where)
        for index, need in enumerate(form.needs):
            with report.collecting():
                self._rules.append(self._need(need, site.at("needs", index), gates, report))
        for index, condition in enumerate(form.llvm_for):
            self._rules.append(self._typed(condition, site.at("llvm_for", index), report))
        report.raise_if_any()
        self._by_rules: dict[tuple[bool, ...], Qualified] = {}

    def of(self, values: Values) -> Qualified:
        applies = tuple([rule.variants.matches(values) for rule in self._rules])
        if applies not in self._by_rules:
            rules = [rule for rule, found in zip(self._rules, applies, strict=True) if found]
            self._by_rules[applies] = self._qualified(rules)
        return self._by_rules[applies]

    def _qualified(self, rules: Sequence[_Rule]) -> Qualified:
        domains = {name: frozenset(("", *values)) for name, values in self.values.items()}
        exclusions = [rule.terms for rule in rules if rule.excludes]
        # An exclusion with one term removes words, and that may leave another with one term.
        while single := next((t for t in _narrowed(exclusions, domains) if len(t) == 1), None):
            domains.update({name: domains[name] - words for name, words in single.items()})
        each = tuple(
            Qualifier(name, kept)
            for name, values in self.values.items()
            if (kept := tuple(word for word in values if word in domains[name]))
        )
        needs = [(when, r) for r in rules for when in _whens([r.terms], domains) if not r.excludes]
        words = (word for _, values in each for word in values)
        brought = {word: _effects_of(word, self._platform) for word in words}
        qualifiers = Qualifiers(
            each,
            tuple(dict.fromkeys(_whens(exclusions, domains))),
            tuple(ExtraGate(when, rule.gate) for when, rule in needs if when.terms and rule.gate),
            tuple((when, rule.kernel_group) for when, rule in needs if rule.kernel_group),
            {word: effects for word, effects in brought.items() if not effects.pure},
        )
        key = (each, qualifiers.excluded, qualifiers.needs, qualifiers.kernel_groups)
        gates = tuple(rule.gate for when, rule in needs if rule.gate and when.matches({}))
        holes = {name: f"{HOLE}{name}{HOLE}" * (len(domains[name]) > 1) for name in domains}
        typed = _typed_spellings(rules, qualifiers)
        return Qualified(self._shared.setdefault(key, qualifiers), gates, holes, typed)

    def _admit_values(
        self, name: str, written: str | list[AxisItem], site: Site, report: Report
    ) -> tuple[str, ...]:
        with report.collecting():
            check_name(name, "qualifier name", site)
        if name in (*self._axes.columns, *_CONSEQUENCES):
            report.error("duplicate-axis", f"{name} already has a meaning", "rename it", site)
        items = self._axes.expand([written] if isinstance(written, str) else written, site, report)
        words = [word for item in items if (word := _word(name, item))]
        for word in words:
            if not _WORD.fullmatch(word):
                remedy = "write one modifier without its dot, such as L2::128B"
                report.error("invalid-qualifier", f"{quoted(word)} is not a modifier", remedy, site)
        if not words:
            report.error("empty-axis", f"the qualifier {name} has no values", "add one", site)
        return tuple(words)

    def _check_opcode(self, opcode: str, site: Site, report: Report) -> None:
        size = math.prod(len(values) + 1 for values in self.values.values())
        if size > MAX_COMBINATIONS:
            message = f"the qualifiers multiply to {size:,}; the limit is {MAX_COMBINATIONS:,}"
            remedy = "drop some values, or make a qualifier an axis"
            report.error("too-many-spellings", message, remedy, site.at("qualifiers"))
            return
        seen = set(opcode.lower().split("."))
        for name, values in self.values.items():
            where = site.at("qualifiers", name)
            outside = re.sub(r"\{\w+\?(?:[^{}]|\{[^{}]*\})*\}", "", opcode)
            if f"{{.{name}}}" not in outside or placeholders(opcode).count(name) != 1:
                message = f"the opcode must hold {{.{name}}} exactly once"
                report.error("invalid-qualifier", message, "put it where the manual does", where)
            for word in values:
                if word.lower() in seen:
                    message = f"{quoted(word)} appears twice among the form's modifiers"
                    remedy = "remove one; where its position matters, use an axis"
                    report.error("repeated-axis-value", message, remedy, where)
                seen.add(word.lower())

    def _need(
        self, need: Condition, site: Site, gates: Mapping[str, Gate] | None, report: Report
    ) -> _Rule:
        condition = {key: value for key, value in need.items() if key not in _CONSEQUENCES}
        variants, terms = self._condition(condition, site, report)
        group = str(need.get("kernel_group", ""))
        has_gate = gates is not None and ("gate" in need or not group)
        gate = known_gate(str(need.get("gate", "")), gates or {}, site) if has_gate else None
        return _Rule(variants, terms, False, gate, group)

    def _typed(self, item: Condition, site: Site, report: Report) -> _Rule:
        condition = {key: value for key, value in item.items() if key != "llvm"}
        variants, terms = self._condition(condition, site, report)
        if not any(word for words in terms.values() for word in words):
            message = "this item of `llvm_for` names no qualifier's word"
            remedy = "name one; the call of the bare spelling is `llvm`, in the form or a case"
            report.error("invalid-typed-call", message, remedy, site)
        return _Rule(variants, terms, False, typed=(str(item.get("llvm", "")), site))

    def _condition(
        self, condition: Condition, site: Site, report: Report
    ) -> tuple[Selector, Terms]:
        terms: Terms = {}
        for name, values in self.values.items():
            if (written := condition.get(name)) is None:
                continue
            words: set[str] = set()
            for item in written if isinstance(written, list) else [written]:
                members = self._axes.expand([item], site.at(name), report)
                words.update(values if item == "*" else (_word(name, each) for each in members))
                # A set may hold more than the qualifier does; a value that is spelled out may not.
                if members == [item] and _word(name, item) not in ("*", "", *values):
                    message = f"{quoted(item)} is not a value of the qualifier {name}"
                    remedy = did_you_mean(item, values)
                    report.error("unknown-axis-value", message, remedy, site.at(name))
            terms[name] = frozenset(words)
        on_axes = {key: value for key, value in condition.items() if key not in terms}
        return self._axes.selector(on_axes, site, report), terms


def _typed_spellings(
    rules: Sequence[_Rule], qualifiers: Qualifiers
) -> tuple[tuple[Chosen, str, Site], ...]:
    """Qualifiers that an item does not name are left out. The first to name a spelling wins."""
    found: dict[tuple[str, ...], tuple[Chosen, str, Site]] = {}
    for terms, typed in ((rule.terms, rule.typed) for rule in rules if rule.typed):
        for words in itertools.product(*map(sorted, terms.values())):
            chosen = {name: word for name, word in zip(terms, words, strict=True) if word}
            if chosen and not qualifiers.problem(chosen):
                found.setdefault(tuple(chosen.values()), (chosen, *typed))
    return tuple(found.values())


def _word(name: str, item: AxisItem) -> str:
    value = item.get(name, "") if isinstance(item, dict) else item
    return name if value is True else "" if value is False else str(value)


def _narrowed(conditions: Sequence[Terms], domains: Terms) -> list[Terms]:
    """The conditions that can still match, less the terms that always do."""
    return [
        {name: words & domains[name] for name, words in terms.items() if not domains[name] <= words}
        for terms in conditions
        if all(words & domains[name] for name, words in terms.items())
    ]


def _whens(conditions: Sequence[Terms], domains: Terms) -> list[When]:
    return [When(tuple(terms.items())) for terms in _narrowed(conditions, domains)]


def _effects_of(word: str, platform: Platform) -> Effects:
    orders = word in platform.ordering
    implied = Effects(orders, orders, convergent=word in platform.collective)
    return implied.joined(platform.brings.get(word, implied))
