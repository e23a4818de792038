"""What the site needs to know besides intrinsics: hardware, grammar and people's words."""

from dataclasses import asdict

from catalog_gen.emit.cuda.qualifiers import type_name
from catalog_gen.emit.docs.site.releases import fault_rows
from catalog_gen.emit.prose import word_name
from catalog_gen.emit.source import Source
from catalog_gen.emit.tables.packed import Packed
from catalog_gen.emit.tables.rows import Row
from catalog_gen.gates.installed import first_driver, toolkits
from catalog_gen.model import FloatFormat, Gate, IntegerFormat, Platform, Type
from catalog_gen.model.hardware import CARD_FILLER


def platform_rows(source: Source, table: Packed) -> Row:
    platform, vocabulary = source.catalog.platform, source.catalog.platform.vocabulary
    words = sorted({word for each in {r.qualifiers for r in table.records} for word in each.owner})
    return {
        "names": asdict(source.catalog.names),
        "retired": dict(sorted(source.catalog.retired.items())),
        "tools": dict(sorted((gate.name, _tools(source, gate)) for gate in table.gates)),
        "chips": _chips(platform),
        "card_filler": CARD_FILLER,
        "toolkits": {name: str(toolkit.ptx) for name, toolkit in toolkits(platform).items()},
        "triable": list(platform.toolkits),
        "faults": fault_rows(platform),
        "identifiers": {word: (type_name(word), word_name(word)) for word in words},
        "formats": {name: _format(t) for name, t in platform.types.items() if t.lanes == 1},
        "aliases": platform.aliases,
        "grammar": _grammar(platform),
        "phrases": vocabulary.phrases,
        "words": {"to": vocabulary.to, "from": vocabulary.from_, "filler": vocabulary.filler},
    }


def _tools(source: Source, gate: Gate) -> list[tuple[object, ...]]:
    """The targets that pass, grouped by the PTX version, tools and driver that they need."""
    platform = source.catalog.platform
    return [
        (str(tools.ptx), str(tools), first_driver(platform, tools.ptx), " ".join(targets))
        for tools, targets in source.graph.targets_by_tools(gate.floors).items()
    ]


def _chips(platform: Platform) -> list[Row]:
    """Each chip's targets go from the plainest to the most capable."""
    hardware = platform.hardware
    return [
        {
            "sm": sm,
            "architecture": hardware.architectures.get(sm, ""),
            "cards": [card.name for card in hardware.cards.values() if card.sm == sm],
            "targets": [n for s in ("", "f", "a") if (n := f"sm_{sm}{s}") in platform.targets],
        }
        for sm in dict.fromkeys(target.sm for target in platform.targets.values())
    ]


def _grammar(platform: Platform) -> Row:
    """What `Platform.spelling` and the reader of pasted statements go by."""
    return {
        "synonyms": dict(sorted(platform.synonyms.items())),
        "not_synonyms": {
            word: sorted(map(sorted, opcodes))
            for word, opcodes in sorted(platform.not_synonyms.items())
        },
        "choices": dict(sorted(platform.choices.items())),
        "layouts": sorted(platform.layouts),
        "glue": platform.glue,
        "shorthands": {
            mnemonic: [(sorted(s.words), sorted(s.defaults), s.is_paired) for s in shorthands]
            for mnemonic, shorthands in sorted(platform.shorthands.items())
        },
    }


def _format(type_: Type) -> str:
    match type_.format:
        case FloatFormat(exponent=exponent, mantissa=mantissa, signed=signed):
            kind = "float" if signed else "unsigned float"
            return f"{kind} with {exponent} exponent and {mantissa} mantissa bits"
        case IntegerFormat(bits=bits, signed=signed, fraction=fraction):
            kind = f"number with {fraction} fraction bits" if fraction else "integer"
            return f"{'signed' if signed else 'unsigned'} {bits}-bit {kind}"
    return "true or false" if type_.carrier == "bool" else f"{type_.bits} untyped bits"
