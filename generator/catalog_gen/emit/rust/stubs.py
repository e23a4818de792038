"""The Rust stubs of one family, and the macros that hold the bodies which several share."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from catalog_gen.emit import prose
from catalog_gen.emit.faults import fault_notes
from catalog_gen.emit.rust.signature import declaration, heading_of, shape_of
from catalog_gen.emit.source import Source
from catalog_gen.emit.systems import (
    OPCODE,
    brought,
    digest,
    immediates,
    is_wide,
    open_text,
    packed,
    respell_slots,
    result_matters,
)
from catalog_gen.model import NO_QUALIFIERS, Effects, Gate, Intrinsic, Qualifiers, Signature

WITH_FALLBACK = "_has_fallback"
_INDENT = " " * 8
# Stands for an opcode that Python pastes in, and takes about as much room on its line.
_PASTED = "\1" * 20
_CONTINUED = "; \\"
_MAY_USE_ASM = (
    '#[cfg_attr(\n    target_arch = "nvptx64",\n'
    "    allow_internal_unstable(asm_experimental_arch)\n)]\n"
)
_SELF_EVIDENT = {"pred", "f32", "f64"} | {f"{kind}{8 << n}" for kind in "bsu" for n in range(5)}


class Stubs:
    """Writes stubs one by one. `bodies` gathers the macros that they call."""

    is_gated = True

    def __init__(self, source: Source, records: Sequence[Intrinsic]) -> None:
        self._source = source
        self.bodies: dict[str, str] = {}
        self.body_of: dict[Intrinsic, str] = {}
        self.notes: dict[str, int] = {}
        """Documentation that several stubs have, with its number."""
        self._uses = Counter(map(_closing_note, records))

    def strict(self, record: Intrinsic) -> str:
        if record.qualifiers or is_wide(record):
            name, self.bodies[name] = _shared_body(record)
            self.body_of[record] = name
            body = f'crate::{name}! {{ ["{record.opcode}"] false, {_call(record.signature)} }}'
        else:
            body = _inline_body(open_text(record), record.signature, record.effects)
            body = body.replace(_PASTED, record.opcode)
        trait = record.gate.name + WITH_FALLBACK * bool(record.fallbacks)
        return _function(record, self.strict_comment(record), trait, body)

    def portable(self, record: Intrinsic) -> str:
        signature, effects = record.signature, record.effects
        if len(record.routes) == 1:
            branches = _asm(record.routes[0].asm.text, signature, effects, _INDENT)
        else:
            branches = " else ".join(
                f"if gates::{route.gate.name.upper()} " * (route is not record.fallbacks[-1])
                + _block(route.asm.text, signature, effects)
                for route in record.routes
            )
        gate = self._source.graph.gate(record, portable=True)
        body = _body(signature, branches)
        return _function(record, self.portable_comment(record), gate.name, body)

    def syntax(self, record: Intrinsic) -> str:
        """What `qualified!` fills in, and gives to a body."""
        return record.syntax

    def strict_comment(self, record: Intrinsic) -> str:
        note = _closing_note(record)
        if self._uses[note] > 3 and len(note) > 80:
            note = f"#[doc = note!({self.notes.setdefault(note, len(self.notes))})]\n"
        return self._comment(record, record.gate) + note

    def portable_comment(self, record: Intrinsic) -> str:
        gate = self._source.graph.gate(record, portable=True)
        routes = [f"- {prose.route_note(self._source, record, r)}" for r in record.fallbacks]
        note = _note(record.notes, NO_QUALIFIERS, prose.safety_note(record), record.safe)
        return self._comment(record, gate) + note + _comment(["", *routes])

    def _comment(self, record: Intrinsic, gate: Gate) -> str:
        lines = [*prose.wrap(prose.markdown_text(record.summary)), "", prose.origin(record)]
        types, constants = _notes(record.signature)
        if any(name not in record.opcode for name in types):
            lines.append(_in_ptx_types(record.signature))
        elif constants:
            lines += constants
        if gate not in self._source.open_gates:
            lines += prose.needs(gate)
        for note in fault_notes(record, self._source.catalog.platform):
            lines += ["", *prose.wrap(prose.markdown_text(note))]
        return _comment(lines)


def note_text(note: str) -> str:
    """Lines of `///` as a string literal."""
    text = note.removeprefix("///").replace("\n///", "\n").rstrip("\n")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _comment(lines: list[str]) -> str:
    return "".join([f"/// {line}\n" if line else "///\n" for line in lines])


def _closing_note(record: Intrinsic) -> str:
    return _note(record.notes, record.qualifiers, prose.safety_note(record), record.safe)


@cache
def _note(
    notes: tuple[tuple[str, str], ...], qualifiers: Qualifiers, safety: str, is_safe: bool
) -> str:
    lines = [*prose.qualifier_names(qualifiers)] if qualifiers else []
    for name, text in notes:
        lines += ["", *prose.wrap(f"`{name}`: {prose.markdown_text(text)}")]
    if safety:
        lines += [""] if is_safe else ["", "# Safety", ""]
        lines += prose.wrap(prose.markdown_text(safety))
    return _comment(lines)


def _function(record: Intrinsic, comment: str, trait: str, body: str) -> str:
    heading = declaration(record, record.id)
    before_where = " " if heading.endswith("\n)") else "\n"
    before_trait = " " if len(trait) <= 70 else "\n        "
    return (
        f"{comment}{attributes(record.signature)}{heading}{before_where}where\n"
        f"    for<'a> &'a Build:{before_trait}gates::{trait},\n{{\n    {body}\n}}\n"
    )


@cache
def _notes(signature: Signature) -> tuple[set[str], list[str]]:
    """The formats that Rust's types hide, and what the immediates may be."""
    values = (*signature.results, *signature.arguments)
    allowed = [f"`{v.name.upper()}` is {prose.allowed_text(v)}." for v in immediates(signature)]
    formats = {value.type.element for value in values if value.type.name not in _SELF_EVIDENT}
    return formats, prose.wrap(" ".join(allowed)) if allowed else []


@cache
def _in_ptx_types(signature: Signature) -> str:
    return f"In PTX types: `{signature}`."


@cache
def attributes(signature: Signature) -> str:
    return "#[inline(always)]\n" + "#[must_use]\n" * result_matters(signature)


def _body(signature: Signature, asm: str) -> str:
    shape = shape_of(signature)
    statements = f"\n{_INDENT}".join([*shape.before, asm, *[shape.value] * bool(shape.value)])
    return "\n    ".join([*shape.checks, f"detail::device! {{\n{_INDENT}{statements}\n    }}"])


def _block(text: str, signature: Signature, effects: Effects) -> str:
    inner = _INDENT + "    "
    return f"{{\n{inner}{_asm(text, signature, effects, inner)}\n{_INDENT}}}"


def _asm(text: str, signature: Signature, effects: Effects, indent: str) -> str:
    inner = indent + "    "
    text = respell_slots(text.replace("{", "{{").replace("}", "}}"), signature, "{", "}")
    text = f'"{packed([text], inner + " ", "; ", _CONTINUED)}"'
    if OPCODE in text:
        text = "concat!(" + text.replace(OPCODE, '", $($opcode)*, "').removeprefix('"", ') + ")"
    options = "pure, " * effects.pure + "nomem, " * (not effects.clobbers_memory)
    options = f"options({options}{'noreturn, ' * effects.never_returns}nostack)"
    shape = shape_of(signature)
    operands = packed([shape.operands + options], inner)
    if shape.vector:
        operands = f"{packed([shape.vector], inner, ' ', '')}\n{inner}{operands}"
    gap = " " if len(text) + len(operands) + len(indent) < 80 else f"\n{inner}"
    pin = f"detail::convergent();\n{indent}" * effects.convergent
    return f"{pin}unsafe {{ {'detail::wide_' * bool(shape.vector)}asm!({text},{gap}{operands}) }}"


@cache
def _call(signature: Signature) -> str:
    """What follows a function's name to pass every argument on."""
    generics = ", ".join(v.name.upper() for v in signature.arguments if v.allowed is not None)
    registers = ", ".join(v.name for v in signature.arguments if v.allowed is None)
    return f"::<{generics}>" * bool(generics) + f"({registers})"


def _shared_body(record: Intrinsic) -> tuple[str, str]:
    """The name and the definition of a macro that makes a function of an opcode, and calls it."""
    signature, effects = record.signature, record.effects
    stricter = brought(record.qualifiers, effects).effects
    heading = heading_of(signature, record.safe, effects.never_returns, "__intrinsic")
    body = _open_body(open_text(record), signature, effects, stricter)
    return macro(record.family, attributes(signature) + heading.removeprefix("pub "), body)


@cache
def _inline_body(text: str, signature: Signature, effects: Effects) -> str:
    return _body(signature, _asm(text.replace(OPCODE, _PASTED), signature, effects, _INDENT))


@cache
def _open_body(text: str, signature: Signature, effects: Effects, stricter: Effects) -> str:
    if stricter == effects:
        return _body(signature, _asm(text, signature, effects, _INDENT))
    blocks = _block(text, signature, stricter), _block(text, signature, effects)
    return _body(signature, f"if $stricter {' else '.join(blocks)}")


@cache
def macro(family: str, heading: str, body: str, attribute: str = _MAY_USE_ASM) -> tuple[str, str]:
    # Exported macros share one namespace, and each family defines its own.
    name = f"__body_{digest(family + heading + body)}"
    return name, (
        f"#[doc(hidden)]\n#[macro_export]\n{attribute}"
        f"macro_rules! {name} {{ ([$($opcode:tt)*] $stricter:expr, $($call:tt)*) => {{{{\n"
        f"{heading} {{\n    use $crate::detail;\n    {body}\n}}\n__intrinsic $($call)*\n}}}} }}\n"
    )
