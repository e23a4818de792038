"""Admits catalog/: targets, PTX versions, types, state spaces and named gates."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from catalog_gen.admit import platform_schema as schema
from catalog_gen.admit.faults import FaultsFile, admit_faults
from catalog_gen.admit.gates import admit_gates, known_version
from catalog_gen.admit.hardware import admit_drivers, admit_hardware
from catalog_gen.admit.matrix import admit_layouts
from catalog_gen.admit.platform_files import PlatformFiles
from catalog_gen.diagnostics import Report, Site, did_you_mean, quoted
from catalog_gen.model import (
    Effects,
    FloatFormat,
    HiddenState,
    IntegerFormat,
    Platform,
    PtxVersion,
    Release,
    Rename,
    Shorthand,
    Space,
    Target,
    Toolkit,
    Type,
)
from catalog_gen.model.hardware import release_order
from catalog_gen.model.vocabulary import Vocabulary


def admit_platform(
    own: Path, bundled: Path, report: Report, *, with_dropped: bool = False
) -> Platform:
    """Raises if the facts are unusable. An error in one gate only goes to `report`.

    Without `with_dropped`, the targets that CUDA has dropped are withheld.
    """
    read = PlatformFiles(own, bundled, report).read
    words = read("words.toml", schema.WordsFile)
    versions = read("ptx_versions.toml", schema.VersionsFile)
    targets = read("targets.toml", schema.TargetsFile)
    types = read("types.toml", schema.TypesFile)
    syntax = read("syntax.toml", schema.SyntaxFile)
    fragments = read("fragments.toml", schema.FragmentsFile)
    gates = read("gates.toml", schema.GatesFile)
    cards = read("cards.toml", schema.CardsFile)
    drivers = read("drivers.toml", schema.DriversFile)
    faults = read("faults.toml", FaultsFile)
    report.raise_if_any()
    assert words and faults
    assert versions and targets and types and syntax and fragments and gates and cards and drivers

    by_version = {PtxVersion.parse(text): spec for text, spec in versions[0].versions.items()}
    releases = {
        ptx: Release(versions[0].unreleased.get(spec.cuda, spec.cuda), spec.llvm, spec.pinned)
        for ptx, spec in sorted(by_version.items())
    }
    if not any(release.is_pinned for release in releases.values()):
        message, where = "no PTX version is pinned", versions[1].at("versions")
        report.error("invalid-value", message, "remove `pinned = false` from one", where)
    known_types, aliases = _admit_types(*types, report)
    known = _admit_targets(*targets, releases, report)
    withheld = {name: each for name, each in known.items() if each.dropped and not with_dropped}
    platform = Platform(
        targets={name: target for name, target in known.items() if name not in withheld},
        withheld=withheld,
        faults=admit_faults(*faults, known, report),
        toolkits=_admit_toolkits(versions[0].ptxas, releases),
        renamed={old: Rename(new.to, new.since) for old, new in sorted(targets[0].renamed.items())},
        releases=releases,
        types=known_types,
        aliases=aliases,
        spaces={
            name: Space(name, spec.bits, spec.llvm, spec.pointer)
            for name, spec in sorted(syntax[0].spaces.items())
        },
        layouts=frozenset(syntax[0].layouts),
        synchronising=frozenset(syntax[0].synchronising),
        collective=frozenset(syntax[0].collective),
        ordering=frozenset(syntax[0].ordering),
        changing=frozenset(syntax[0].changing),
        brings={
            word: Effects(**dict.fromkeys(names, True)) for word, names in syntax[0].brings.items()
        },
        hidden_state=tuple(
            HiddenState(name, frozenset(state.set_by), frozenset(state.read_by))
            for name, state in syntax[0].hidden_state.items()
        ),
        synonyms=syntax[0].synonyms,
        not_synonyms={
            word: tuple(frozenset(opcode.lower().split(".")) for opcode in opcodes)
            for word, opcodes in syntax[0].not_synonyms.items()
        },
        shorthands=_admit_shorthands(syntax[0]),
        choices={word: name for name, words in syntax[0].choices.items() for word in words},
        vocabulary=_admit_words(words[0]),
        glue=tuple(syntax[0].glue),
        unwrapped=frozenset(syntax[0].unwrapped),
        phrases=syntax[0].phrases,
        fragments=admit_layouts(*fragments, report),
        hardware=admit_hardware(*cards, drivers[0], report),
        drivers=admit_drivers(drivers[0]),
        gates={},
    )
    report.raise_if_any()
    named = admit_gates(gates[0].gates, gates[1].at("gates"), platform, report)
    return replace(platform, gates=named)


def _admit_words(file: schema.WordsFile) -> Vocabulary:
    """A later row wins a phrase, so a project's own wins over a bundled one."""
    rows = file.phrases.items()
    phrases = {phrase: tuple(patterns) for key, patterns in rows for phrase in key.split(" | ")}
    # A word that is half typed is completed to the first phrase that fits.
    phrases = dict(sorted(phrases.items(), key=lambda row: (len(row[0]), row[0])))
    return Vocabulary(phrases, tuple(file.to), tuple(file.from_), tuple(file.filler))


def _admit_shorthands(syntax: schema.SyntaxFile) -> dict[str, list[Shorthand]]:
    rows = syntax.lenient_defaults | syntax.defaults
    shorthands: dict[str, list[Shorthand]] = {}
    for opcode in sorted(rows, key=lambda opcode: (-opcode.count("."), opcode)):
        words, defaults = opcode.lower().split("."), frozenset(map(str.lower, rows[opcode]))
        is_lenient, is_paired = opcode not in syntax.defaults, words[0] in syntax.paired_defaults
        shorthand = Shorthand(frozenset(words), defaults, is_lenient, is_paired)
        shorthands.setdefault(words[0], []).append(shorthand)
    return shorthands


def _admit_toolkits(
    versions: Sequence[str], releases: Mapping[PtxVersion, Release]
) -> dict[str, Toolkit]:
    toolkits = {}
    for ptxas in sorted(versions, key=release_order):
        cuda = ptxas.rpartition(".")[0]
        had = [
            ptx for ptx, each in releases.items() if release_order(each.cuda) <= release_order(cuda)
        ]
        if had:
            toolkits[cuda] = Toolkit(cuda, had[-1], ptxas)
    return toolkits


def _admit_targets(
    file: schema.TargetsFile, site: Site, releases: Mapping[PtxVersion, Release], report: Report
) -> dict[str, Target]:
    targets = []
    for name, spec in file.targets.items():
        with report.collecting():
            first = known_version(spec.ptx, releases, site.at("targets", name, "ptx"))
            number = name.removeprefix("sm_").rstrip("af")
            suffix = name.removeprefix(f"sm_{number}")
            target = Target(name, int(number), suffix, spec.family, first, spec.llvm)
            if spec.dropped:
                end = release_order(spec.dropped)
                kept = (ptx for ptx, each in releases.items() if release_order(each.cuda) < end)
                target = replace(target, dropped=spec.dropped, last_ptx=max(kept, default=first))
            targets.append(target)
    references = [(spec.family, ("targets", name)) for name, spec in file.targets.items()]
    references += [(new.to, ("renamed", old)) for old, new in file.renamed.items()]
    for referred, keys in references:
        if referred is not None and referred not in file.targets:
            remedy = did_you_mean(referred, file.targets)
            report.error("unknown-target", f"{referred} is not a target", remedy, site.at(*keys))
    return {target.name: target for target in sorted(targets, key=lambda t: (t.sm, t.suffix))}


def _admit_types(
    file: schema.TypesFile, site: Site, report: Report
) -> tuple[dict[str, Type], dict[str, str]]:
    types: dict[str, Type] = {}
    aliases: dict[str, str] = {}
    sites: dict[str, Site] = {}

    def define(type_: Type, spellings: list[str], where: Site) -> None:
        for spelling in map(str.lower, [type_.name, *spellings]):
            if spelling in sites:
                message = f"{quoted(spelling)} names two types"
                report.error("duplicate-type", message, "rename one", where, sites[spelling])
            sites[spelling], aliases[spelling] = where, type_.name
        types[type_.name] = type_

    sections: dict[str, Mapping[str, schema.ScalarSpec]] = {
        "floats": file.floats,
        "integers": file.integers,
        "untyped": file.untyped,
    }
    for section, specs in sections.items():
        for name, spec in specs.items():
            define(_scalar_type(name, spec), spec.aliases, site.at(section, name))
    for name, lane_counts in file.packed.items():
        where = site.at("packed", name)
        if (element := types.get(name)) is None:
            report.error("unknown-type", f"{name} is not a type", did_you_mean(name, types), where)
            continue
        for lanes in lane_counts:
            if (bits := lanes * element.bits) > 128:
                message = f"{name}x{lanes} is wider than any register"
                report.error("invalid-value", message, "use at most 128 bits", where)
            packed = replace(element, name=f"{name}x{lanes}", lanes=lanes, carrier=_unsigned(bits))
            define(packed, [], where)
    for needed in {"u32", "s32", "u64"} - types.keys():
        message = f"{needed} is missing, and addresses and immediates need it"
        report.error("missing-key", message, f"define {needed}", site.at("integers"))
    return dict(sorted(types.items())), dict(sorted(aliases.items()))


def _scalar_type(name: str, spec: schema.ScalarSpec) -> Type:
    carrier = _unsigned(spec.bits)
    if isinstance(spec, schema.FloatSpec):
        number = FloatFormat(**spec.model_dump(exclude={"bits", "aliases", "native"}))
        is_native = spec.native and spec.bits in (32, 64)
        return Type(name, name, 1, spec.bits, f"f{spec.bits}" if is_native else carrier, number)
    if isinstance(spec, schema.IntegerSpec):
        if spec.signed and 8 <= spec.bits <= 64 and not spec.fraction:
            carrier = f"i{spec.bits}"
        integer = IntegerFormat(spec.bits, spec.signed, spec.fraction)
        return Type(name, name, 1, spec.bits, carrier, integer)
    is_predicate = isinstance(spec, schema.UntypedSpec) and spec.predicate
    return Type(name, name, 1, spec.bits, "bool" if is_predicate else carrier)


def _unsigned(bits: int) -> str:
    return f"u{max(bits, 8)}"
