"""Admits a project: the platform, the shard list and every shard."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from catalog_gen.admit import OVERLAY_FILE
from catalog_gen.admit.adoption import adopted_forms, with_adopted
from catalog_gen.admit.bundled import Bundled
from catalog_gen.admit.fallbacks.library import read_library
from catalog_gen.admit.fallbacks.routes import with_fallbacks
from catalog_gen.admit.fields import one_line
from catalog_gen.admit.flat import admit_flat
from catalog_gen.admit.gates import admit_gates
from catalog_gen.admit.limits import MAX_ERRORS, MAX_INTRINSICS, MAX_SHARD_BYTES, MAX_VARIANTS
from catalog_gen.admit.names import check_name
from catalog_gen.admit.notes import admit_notes, check_notes_used
from catalog_gen.admit.platform import admit_platform
from catalog_gen.admit.platform_files import toml_files
from catalog_gen.admit.record import RecordBuilder
from catalog_gen.admit.shard import Form, Shard, read_shard
from catalog_gen.admit.shard_schema import NamesSpec, OverlaySpec
from catalog_gen.admit.uniqueness import check_names_unique, check_unique
from catalog_gen.diagnostics import Report, Site, quoted, read_toml
from catalog_gen.diagnostics.schema import validate
from catalog_gen.diagnostics.site import BUNDLED
from catalog_gen.forking import meanwhile
from catalog_gen.model import Catalog, Intrinsic, NoteTable, OutputNames, Platform

# The ends of comments, line continuations, and Python's declaration of an encoding.
_BREAKS_A_COMMENT = re.compile(r"\*/|--!?>|(\\|\?\?/)$|coding[:=]")


def admit(
    root: Path,
    bundled_platform: Path,
    shards: list[Shard] | None = None,
    *,
    with_dropped: bool = False,
) -> Catalog:
    """The catalog of the project at `root`, without ABI ids. Raises with every error found.

    `shards`, if given, stand in for those of the project.
    """
    report = Report()
    platform = admit_platform(root / "catalog", bundled_platform, report, with_dropped=with_dropped)
    with report.collecting():
        overlay, site = read_overlay(root)
        names = _admit_names(overlay.names or NamesSpec(), site.at("names"), report)
        if shards is None:
            _check_all_listed(root, overlay.shards + overlay.fallbacks, site.at("shards"), report)
            shards = read_shards(root, overlay.shards, site.at("shards"), report)
        header = _admit_header(overlay.header, site.at("header"), report)
        shards = _with_notes(shards, overlay, site, report)
        bundled_shards, bundled_rules = (
            _read_bundled(bundled_platform.parent, report) if overlay.bundled else ([], [])
        )
        platform = with_gates_of([*bundled_shards, *shards], platform, report)
        builder = RecordBuilder(platform)
        bundled = Bundled(bundled_shards, builder)
        listed = expand_shards(shards, builder, report)
        if overlay.bundled:
            listed += bundled.chosen(overlay.bundled, site.at("bundled"), report)
        forms = {} if report else adopted_forms(shards, listed, bundled, platform, report)
        ids = {record.id for record in listed}
        unlisted = {r.id: r for f in forms.values() if (r := f.base or f).id not in ids}
        records = [*listed, *unlisted.values()]
        check_unique(records, platform, report)
    # A rule that uses a record which failed admission would only repeat that error.
    report.raise_if_any()
    first_id = int(overlay.first_abi_id[1:])
    catalog = Catalog(platform, names, first_id, tuple(records), overlay.version, header)
    in_use = {record.site.file for record in listed}
    with_flat = [*shards, *(shard for shard in bundled_shards if shard.site.file in in_use)]
    with meanwhile(partial(admit_flat, catalog, with_flat), records=len(records)) as flat:
        with report.collecting():
            files = [*_listed_files(root, overlay.fallbacks, site.at("fallbacks"), report)]
            known = records
            if overlay.bundled and overlay.bundled.fallbacks:
                files += bundled_rules
                known = [*records, *bundled.composites()]
            library = read_library(files, known, platform, report)
            records = with_fallbacks(records, library, platform, bundled.starting_like)
        report.raise_if_any()
        catalog = replace(catalog, intrinsics=tuple(records), shares_ledger=overlay.shared_ledger)
        catalog = flat().added_to(catalog)
    if forms or overlay.bundled:
        catalog = with_adopted(catalog, shards, forms, ids, report)
        check_names_unique(catalog.intrinsics, report)
    report.raise_if_any()
    return catalog


def _read_bundled(root: Path, report: Report) -> tuple[list[Shard], list[tuple[Path, str]]]:
    """Its shards, and its files of fallback rules."""
    overlay, site = read_overlay(root)
    shards = read_shards(root, overlay.shards, site, report, BUNDLED)
    rules = _listed_files(root, overlay.fallbacks, site, report)
    return _with_notes(shards, overlay, site, report), [(p, BUNDLED + name) for p, name in rules]


def _with_notes(
    shards: list[Shard], overlay: OverlaySpec, site: Site, report: Report
) -> list[Shard]:
    notes = admit_notes(overlay.notes, site, report)
    return [replace(shard, notes=NoteTable({**notes, **shard.notes.texts})) for shard in shards]


def read_overlay(root: Path) -> tuple[OverlaySpec, Site]:
    data, site = read_toml(root / OVERLAY_FILE, OVERLAY_FILE, MAX_SHARD_BYTES)
    return validate(OverlaySpec, data, site), site


def read_shards(
    root: Path, listed: list[str], site: Site, report: Report, prefix: str = ""
) -> list[Shard]:
    shards = []
    for path, name in _listed_files(root, listed, site, report):
        with report.collecting():
            shards.append(read_shard(path, prefix + name, report))
    return shards


def _listed_files(
    root: Path, listed: list[str], site: Site, report: Report
) -> Iterator[tuple[Path, str]]:
    """The path of each, and the name that errors call it."""
    seen: dict[PurePosixPath, Site] = {}
    folder = (root / "overlay").resolve()
    for index, name in enumerate(listed):
        where, relative = site.at(index), PurePosixPath(name)
        if relative in seen:
            message = f"{quoted(name)} is listed twice"
            report.error("repeated-shard", message, "remove one", where, seen[relative])
        elif not name.isprintable() or not (folder / name).resolve().is_relative_to(folder):
            message = f"{quoted(name)} is not a path inside overlay/"
            report.error("invalid-shard-path", message, "move the shard into overlay/", where)
        elif not (folder / name).is_file():
            remedy = "create it, or remove it from the list"
            report.error("missing-shard", f"overlay/{name} does not exist", remedy, where)
        else:
            yield folder / name, f"overlay/{relative}"
        seen.setdefault(relative, where)


def with_gates_of(shards: list[Shard], platform: Platform, report: Report) -> Platform:
    for shard in shards:
        gates = admit_gates(shard.spec.gates, shard.site.at("gates"), platform, report)
        platform = replace(platform, gates=gates)
    return platform


def expand_shards(shards: list[Shard], builder: RecordBuilder, report: Report) -> list[Intrinsic]:
    forms: list[Form] = []
    variants = intrinsics = 0
    for form in (form for shard in shards for form in shard.forms(report)):
        forms.append(form)
        variants += form.axes.size
        intrinsics += min(max(form.spec.product_count or 1, 0), form.axes.size)
        if variants > MAX_VARIANTS or intrinsics > MAX_INTRINSICS:
            message = (
                f"the catalog passes the limit of {MAX_INTRINSICS:,} intrinsics, "
                f"or of {MAX_VARIANTS:,} variants before exclusions"
            )
            report.error("too-many-variants", message, "narrow the axes", form.site.at("axes"))
            report.raise_if_any()
    records = []
    for form in forms:
        if len(report) >= MAX_ERRORS:
            break
        with report.collecting():
            records += form.expand(builder, builder.platform.gates)
    by_table: dict[NoteTable, list[Intrinsic]] = {}
    for record in records:
        by_table.setdefault(record.note_table, []).append(record)
    for shard in () if report else shards:
        check_notes_used(shard.spec.notes, by_table.get(shard.notes, ()), shard.site, report)
    return records


def _check_all_listed(root: Path, listed: list[str], site: Site, report: Report) -> None:
    known = {PurePosixPath("overlay", name) for name in listed} | {PurePosixPath(OVERLAY_FILE)}
    for path in toml_files(root / "overlay", "**/*"):
        relative = PurePosixPath(path.relative_to(root).as_posix())
        if relative not in known:
            remedy = f"add {quoted(str(relative.relative_to('overlay')))} to `shards`, or move it"
            message = f"{relative} is not in the shard list"
            report.error("unlisted-shard", message, remedy, site, Site(str(relative)))


def _admit_names(spec: NamesSpec, site: Site, report: Report) -> OutputNames:
    for key, name in spec.model_dump(exclude={"symbol_prefix"}).items():
        with report.collecting():
            check_name(name, f"name for {key}", site.at(key))
    return OutputNames(**spec.model_dump())


def _admit_header(text: str, site: Site, report: Report) -> tuple[str, ...]:
    lines = []
    for line in filter(str.strip, text.splitlines()):
        with report.collecting():
            lines.append(one_line(line, "header", site))
            if found := _BREAKS_A_COMMENT.search(lines[-1]):
                message = f"{quoted(found[0])} would not stay a comment in every output language"
                report.error("invalid-value", message, "leave it out of `header`", site)
    return tuple(lines)
