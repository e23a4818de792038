"""The dialect as ODS TableGen: a base, one file of ops for each family, and a file of them all.

An op is one line, which names the shape, kind and qualifiers that it shares with others.
"""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby, starmap
from typing import NamedTuple

from catalog_gen.emit import prose
from catalog_gen.emit.faults import fault_notes
from catalog_gen.emit.mlir.generic import GENERIC_OPS
from catalog_gen.emit.mlir.types import (
    MlirType,
    accepted_types,
    kind_of,
    operand_kinds,
    result_names,
)
from catalog_gen.emit.source import Files, Source
from catalog_gen.emit.tables.pooling import Pool
from catalog_gen.emit.tables.rows import own_abi_id
from catalog_gen.emit.templating import Templates
from catalog_gen.model import Effects, Intrinsic, Qualifiers, Signature, Value

_render = Templates(__file__).render


class _Accesses(NamedTuple):
    reads: bool
    writes: bool
    convergent: bool


def emit(source: Source) -> Files:
    dialect = source.catalog.names.dialect
    # TableGen takes what follows a record's first underscore as its C++ class.
    prefix = _camel_case(dialect).replace("_", "")
    context = {"dialect": dialect, "prefix": prefix, "guard": prefix.upper()}
    generic = [(_camel_case(kind), kind, op) for kind, op in GENERIC_OPS.items()]
    gates = {name: _quoted(f"Needs {gate}.") for name, gate in source.gates.items()}
    types = {kind: _type_constraint(v, prefix) for kind, v in operand_kinds(source.records).items()}
    files = {
        f"{prefix}Base.td": _render("Base.td.jinja", gates=gates, types=types, **context),
        f"{prefix}Ops.td": _render(
            "Ops.td.jinja", families=sorted(source.families), generic=generic, **context
        ),
    }
    for family, records in source.families.items():
        files[f"{prefix}Ops/{family}.td"] = _render(
            "family.td.jinja", family=family, **_family(source, records, prefix), **context
        )
    return files


def _family(source: Source, records: Sequence[Intrinsic], prefix: str) -> dict[str, object]:
    notes: Pool[str] = Pool()
    qualifiers: Pool[Qualifiers] = Pool()
    kinds: Pool[tuple[str, str, _Accesses, int]] = Pool()
    shapes: Pool[tuple[str, str]] = Pool()
    ops = []
    for record in records:
        fallbacks = " ".join(prose.route_note(source, record, route) for route in record.fallbacks)
        duties = record.effects, record.safe, record.safety, record.isa_section, record.notes
        kind = kinds[
            record.gate.name,
            _quoted(prose.markdown_text(fallbacks)),
            _accesses(record.effects, has_result=bool(record.signature.results)),
            notes[_notes(*duties, fault_notes(record, source.catalog.platform))],
        ]
        summary = _quoted(prose.markdown_text(record.summary))
        texts = f'"{record.id}", "{own_abi_id(record)}", {summary}'
        shape = shapes[_shape(record.signature, prefix)]
        ops.append((_camel_case(record.id), texts, shape, kind, qualifiers[record.qualifiers]))
    qualified = [_qualifiers(each, prefix) for each in qualifiers]
    return {"notes": notes, "qualifiers": qualified, "kinds": kinds, "shapes": shapes, "ops": ops}


def _qualifiers(qualifiers: Qualifiers, prefix: str) -> str:
    """The arguments of the TableGen class `Qualifiers`."""

    def has(name: str, words: Iterable[str]) -> str:
        return f'{prefix}_Has<"{name}", {json.dumps(sorted(words))}>'

    def bringing(access: str) -> str:
        brought = qualifiers.brings.items()
        words = [word for word, effects in brought if getattr(_accesses(effects), access)]
        owners = groupby(sorted(words, key=qualifiers.owner.__getitem__), qualifiers.owner.get)
        return ", ".join(has(str(name), own) for name, own in owners)

    attributes = (
        f"UnitAttr:${name}" if words == (name,) else f"{prefix}_Word<{json.dumps(words)}>:${name}"
        for name, words in qualifiers.each
    )
    rules = (
        f"{prefix}_Not<{_quoted(qualifiers.reason(when))}, [{', '.join(starmap(has, when.terms))}]>"
        for when in qualifiers.excluded
    )
    needs = " ".join(f"With {when} it also needs {gate}." for when, gate in qualifiers.needs)
    lists = (", ".join(rules), bringing("reads"), bringing("writes"))
    return f"(ins {', '.join(attributes)}), [{'], ['.join(lists)}], {_quoted(needs)}"


@cache
def _notes(
    effects: Effects,
    safe: bool,
    safety: str,
    section: str,
    notes: tuple[tuple[str, str], ...],
    faults: tuple[str, ...],
) -> str:
    sentences = [
        *(f"`{name}`: {text}" for name, text in notes),
        f"PTX ISA {section}." if section else "",
        f"Effects: {', '.join(effects.names)}.".replace("_", " ") if effects.names else "",
        "" if effects.pure else "Unsafe: " * (not safe) + safety,
        *faults,
    ]
    return _quoted(prose.markdown_text(" ".join(filter(None, sentences))))


@cache
def _accesses(effects: Effects, *, has_result: bool = True) -> _Accesses:
    # A write is all that keeps an op in its place. Without one, MLIR takes a prefetch for dead.
    pinned = effects.volatile or effects.convergent or not has_result
    return _Accesses(effects.reads_memory, effects.writes_memory or pinned, effects.convergent)


@cache
def _shape(signature: Signature, prefix: str) -> tuple[str, str]:
    named = zip(result_names(signature), signature.results, strict=True)
    arguments = [f"{_constraint(value, prefix)}:${value.name}" for value in signature.arguments]
    results = (f"{_constraint(value, prefix)}:${name}" for name, value in named)
    return ", ".join(arguments), ", ".join(results)


@cache
def _constraint(value: Value, prefix: str) -> str:
    if (allowed := value.allowed) is None:
        return f"{prefix}_{kind_of(value)}"
    read = "getSExtValue" if allowed[0] < 0 else "getZExtValue"
    if isinstance(allowed, range):
        return f'{prefix}_Range<"{read}", {allowed[0]}, {allowed[-1]}, {allowed.step}>'
    return f'{prefix}_OneOf<"{read}", {list(allowed)}>'


def _type_constraint(value: Value, prefix: str) -> str:
    held = "an address" if value.address and value.address.space.pointer else value.type.name
    held += f"[{value.count}]" * bool(value.count)
    types = accepted_types(value)
    constraints = ", ".join(_type(type_, prefix) for type_ in types)
    summary = f"{held} as {' or '.join(f'`{type_}`' for type_ in types)}"
    return f'AnyTypeOf<[{constraints}], "{summary}">'


def _type(type_: MlirType, prefix: str) -> str:
    if pointer := re.fullmatch(r"!llvm\.ptr(?:<(\d+)>)?", type_.element):
        return f"LLVM_PointerInAddressSpace<{pointer[1] or 0}>"
    element = re.sub(r"^([SU]?I)(\d+)$", r"\1<\2>", type_.element.upper())
    if type_.is_array:
        return f"{prefix}_Array<{type_.shape[0]}, {element}>"
    return f"{prefix}_Vector<{list(type_.shape)}, {element}>" if type_.shape else element


def _camel_case(name: str) -> str:
    """An underscore stays before a digit, so that no two names become one."""
    return "".join(
        f"_{word}" if word[0].isdigit() else word.capitalize() for word in name.split("_")
    )


def _quoted(text: str) -> str:
    """A string, not a `[{ }]` block: that has no escapes, so a shard's text could end it."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
