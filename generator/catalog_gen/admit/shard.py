"""Admits one shard: reads it, and expands each of its forms into records."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from catalog_gen.admit.axes import Axes
from catalog_gen.admit.compact import COMPACT_SCHEMA, expand_compact
from catalog_gen.admit.composite import build_composite
from catalog_gen.admit.fields import Fields
from catalog_gen.admit.limits import MAX_SHARD_BYTES
from catalog_gen.admit.names import check_name
from catalog_gen.admit.notes import admit_notes
from catalog_gen.admit.qualifiers import FormQualifiers
from catalog_gen.admit.record import RecordBuilder
from catalog_gen.admit.shard_schema import CompositeSpec, FormFields, FormSpec, ShardSpec
from catalog_gen.admit.typed_call import check_llvm_words
from catalog_gen.diagnostics import (
    CatalogError,
    Diagnostic,
    Report,
    Site,
    counted,
    quoted,
    read_toml,
)
from catalog_gen.diagnostics.schema import validate
from catalog_gen.model import Gate, Intrinsic, NoteTable

# A form that is refused anyway is not expanded further just to find more errors.
_VARIANTS_TO_DIAGNOSE = 1_000


@dataclass(frozen=True, slots=True)
class Shard:
    spec: ShardSpec
    site: Site
    positions: Sequence[int]
    """Where each of the spec's forms is in the file, which may also hold malformed ones."""
    notes: NoteTable

    def forms(self, report: Report) -> Iterator["Form"]:
        forms = zip(self.positions, self.spec.form, strict=True)
        sites = [(spec, self.site.at("form", index)) for index, spec in forms]
        sites += [
            (spec, self.site.at("composite", i)) for i, spec in enumerate(self.spec.composite)
        ]
        for spec, site in sites:
            with report.collecting():
                yield Form(self, spec, site, Axes(spec, self.spec.sets, site))


def read_shard(path: Path, name: str, report: Report) -> Shard:
    data, site = read_toml(path, name, MAX_SHARD_BYTES)
    if type(data.get("schema")) is not int or data["schema"] not in (1, COMPACT_SCHEMA):
        # Checked first, because the other keys would be judged by the wrong model.
        stated = quoted(data["schema"]) if "schema" in data else "missing"
        remedy = f"write `schema = 1`, or for the compact shard `schema = {COMPACT_SCHEMA}`"
        raise CatalogError(
            Diagnostic("unknown-schema", f"`schema` is {stated}", remedy, site.at("schema"))
        )
    if data["schema"] == COMPACT_SCHEMA:
        data, site = expand_compact(data, site)
    spec, positions = _well_formed(data, site, report)
    if not (spec.form or spec.composite or spec.adopt):
        report.error("missing-key", "the shard has no form", "add a [[form]]", site.at("form"))
    for key, value in (("family", spec.family), ("module", spec.module)):
        with report.collecting():
            if value is not None:
                check_name(value, f"{key} name", site.at(key))
    return Shard(spec, site, positions, NoteTable(admit_notes(spec.notes, site, report)))


def _well_formed(data: dict[str, Any], site: Site, report: Report) -> tuple[ShardSpec, list[int]]:
    """Leaves out malformed forms, so that they do not hide the errors of the others."""
    try:
        spec = validate(ShardSpec, data, site)
        return spec, list(range(len(spec.form)))
    except CatalogError as error:
        places = {problem.site.keys[:2] if problem.site else () for problem in error.diagnostics}
        if any(len(place) < 2 or place[0] != "form" for place in places):
            raise
        kept = [index for index in range(len(data["form"])) if ("form", index) not in places]
        if not kept:
            raise
        report.add(*error.diagnostics)
    return validate(ShardSpec, {**data, "form": [data["form"][i] for i in kept]}, site), kept


@dataclass(frozen=True, slots=True)
class Form:
    shard: Shard
    spec: FormSpec
    site: Site
    axes: Axes

    def expand(self, builder: RecordBuilder, gates: Mapping[str, Gate] | None) -> list[Intrinsic]:
        """The records, in expansion order. `gates` is None for a candidate."""
        report = Report()
        exclusions = [
            self.axes.selector(condition, self.site.at("exclude", index), report)
            for index, condition in enumerate(self.spec.exclude)
            if condition.keys().isdisjoint(self.spec.qualifiers)
        ]
        cases = [
            self.axes.selector(case.when, self.site.at("cases", index, "when"), report)
            for index, case in enumerate(self.spec.cases)
        ]
        with report.collecting():
            qualifiers = FormQualifiers(
                self.spec, self.axes, self.site, builder.platform, gates, builder.qualifiers
            )
            check_llvm_words(self.spec, {**self.axes.columns, **qualifiers.values}, self.site)
        report.raise_if_any()

        variants = [
            (values, tuple(index for index, case in enumerate(cases) if case.matches(values)))
            for values in self.axes.product()
            if not any(exclusion.matches(values) for exclusion in exclusions)
        ]
        if gates is not None:
            used_cases = {index for _, matching in variants for index in matching}
            self._check_totals(len(variants), used_cases, report)

        family = self.shard.spec.family
        module = self.shard.spec.module or family
        fields_by_cases: dict[tuple[int, ...], Fields] = {}
        problems: dict[tuple[str, Site | None], list[Diagnostic]] = {}
        records: list[Intrinsic] = []
        for tried, (values, matching) in enumerate(variants):
            if tried >= _VARIANTS_TO_DIAGNOSE and (problems or report):
                break
            try:
                if matching not in fields_by_cases:
                    fields_by_cases[matching] = self._fields(matching)
                fields, qualified = fields_by_cases[matching], qualifiers.of(values)
                if isinstance(self.spec, CompositeSpec):
                    named = gates or builder.platform.gates
                    records.append(
                        build_composite(builder, family, module, fields, values, self.axes, named)
                    )
                else:
                    records.append(builder.build(family, module, fields, values, qualified, gates))
            except CatalogError as error:
                for problem in error.diagnostics:
                    problems.setdefault((problem.rule, problem.site), []).append(problem)
        report.add(*map(_summarise, problems.values()))
        report.raise_if_any()
        return records

    def _fields(self, matching: tuple[int, ...]) -> Fields:
        layers: list[tuple[FormFields, Site]] = [
            (self.spec.cases[index], self.site.at("cases", index)) for index in matching
        ]
        layers.append((self.spec, self.site))
        if self.shard.spec.defaults:
            layers.append((self.shard.spec.defaults, self.shard.site.at("defaults")))
        return Fields(layers, self.site, self.shard.notes)

    def _check_totals(self, count: int, used_cases: set[int], report: Report) -> None:
        declared = self.spec.product_count
        if declared != count and (declared is not None or self.spec.axes):
            stated = "missing" if declared is None else declared
            message = f"the form gives {counted(count, 'intrinsic')}, but product_count is {stated}"
            remedy = (
                f"check the axes and exclusions; if they are right, set product_count = {count}"
            )
            report.error("wrong-product-count", message, remedy, self.site.at("product_count"))
        for index in sorted(set(range(len(self.spec.cases))) - used_cases):
            site = self.site.at("cases", index)
            report.error("unused-case", "this case matches no variant", "remove it", site)


def _summarise(problems: list[Diagnostic]) -> Diagnostic:
    """One mistake in a form shows in many variants. Report it once, with the other wordings."""
    first, *others = dict.fromkeys(problem.message for problem in problems)
    notes = [f"also: {message}" for message in others[:3]]
    notes += [f"and {len(others) - 3} more like these"] if len(others) > 3 else []
    return replace(problems[0], message=first, notes=tuple(notes))
