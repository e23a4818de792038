"""The C++ wrappers of one family, and the bodies and rules that several of them share."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from catalog_gen.emit import faults, prose
from catalog_gen.emit.cuda import qualifiers
from catalog_gen.emit.cuda.signature import CARRIERS, RESULT, heading_of, is_bits, statements_of
from catalog_gen.emit.source import Source
from catalog_gen.emit.systems import (
    OPCODE,
    brought,
    digest,
    immediates,
    is_wide,
    open_text,
    operand_count,
    packed,
    respell_slots,
    result_matters,
)
from catalog_gen.model import Effects, Gate, Intrinsic, Qualifiers, Route, Signature

_VERY_MANY = 12
_TRIGRAPH = re.compile(r"\?(?=\?[-=/'()!<>])")


class _Choice(NamedTuple):
    """A route, and the macro that is true where it is taken."""

    macro: str
    note: str
    route: Route


class Wrappers:
    """Writes wrappers one by one, and gathers the definitions that must come before them."""

    def __init__(self, source: Source, records: Sequence[Intrinsic], prefix: str) -> None:
        self._source = source
        self._platform = source.catalog.platform
        self._prefix = prefix
        self._bodies = {r: self._body(r, f"{prefix}FILLED") for r in records if is_wide(r)}
        self._users = Counter(self._bodies.values())
        self._duties = {record: _duties(record) for record in records}
        self._duty_uses = Counter(self._duties.values())
        self._facts = cache(self._fact_lines)
        self._first_with: dict[str, str] = {}
        self.shared: dict[str, str] = {}
        self.aliases: dict[str, str] = {}

    def strict(self, record: Intrinsic) -> str:
        prefix, signature, gate = self._prefix, record.signature, record.gate
        if record.is_composite:
            comment = f"No one instruction does this: call `portable::{record.id}`."
            return self._function(record, comment, f"  {prefix}ONLY_PORTABLE({record.id});\n")
        checks, body, opcode = "", "", f'"{record.opcode}"'
        is_guarded = gate not in self._source.open_gates
        if record.qualifiers:
            takes_result_type = heading_of(signature, True).takes_result_type
            rules, self.shared[rules] = qualifiers.rules_of(record, takes_result_type, prefix)
            checks = f"  {prefix}QUALIFIED({rules}, {opcode});\n"
        if (shared := self._bodies.get(record)) and self._users[shared] > 1:
            name, definitions = _shared_definitions(shared, signature, gate, prefix)
            self.shared |= definitions
            # A struct of results is the wrapper's own, and the shared body knows it by this name.
            body += f"  using Results_ = {record.id}_Result;\n" * (len(signature.results) > 1)
            body += f"  {prefix}SHARED{'' if record.qualifiers else '_BARE'}({name}, {opcode});\n"
            is_guarded = True
        elif record.qualifiers:
            body += (
                self._body(record)
                .replace(OPCODE, f"{prefix}OPCODE({opcode}, {operand_count(signature)})")
                .replace("Results_", f"{record.id}_Result")
            )
        else:
            body += _inline(record, open_text(record)).replace(
                OPCODE, record.opcode.replace("%", "%%")
            )
        if detours := [
            f"if {prefix}{macro}  // {note}\n{_inline(record, route.asm.text)}"
            for macro, note, route in self._detours(record)
        ]:
            body, is_guarded = f"#{'#el'.join(detours)}#else\n{body}#endif\n", True
        body = checks + body
        if is_guarded:
            refusal = self._refusal(record, gate, "_STRICT" * bool(record.fallbacks))
            body = f"#if {prefix}GATE_{gate.name.upper()}\n{body}{refusal}"
        comment = self._comment(record, gate, self._shortened(record))
        return self._function(record, comment, body, is_qualified=bool(record.qualifiers))

    def portable(self, record: Intrinsic) -> str:
        gate = self._source.graph.gate(record, portable=True)
        choices = self._detours(record) + [
            _Choice(f"GATE_{r.gate.name.upper()}", prose.route_note(self._source, record, r), r)
            for r in record.routes
        ]
        if record.is_composite:
            comment = self._comment(record, gate, _duties(record))
        else:
            comment = comment_text(*prose.wrap(record.summary), *self._needs(gate))
        body = _around(record, self._chosen_literal(choices, record.signature))
        guard = f"#if {self._prefix}GATE_{gate.name.upper()}\n"
        return self._function(record, comment, guard + body + self._refusal(record, gate))

    def _chosen_literal(self, choices: Sequence[_Choice], signature: Signature) -> str:
        """Routes differ only in their text. The last is taken if no other is."""
        others = choices[:-1]
        texts = [f"  // {c.note}\n      {_literal(c.route.asm.text, signature)}\n" for c in choices]
        if not others:
            return texts[0].rstrip()
        first, *rest = (self._prefix + choice.macro for choice in others)
        tests = [f"\n#if {first}", *(f"#elif {macro}" for macro in rest), "#else"]
        return "".join(test + text for test, text in zip(tests, texts, strict=True)) + "#endif"

    def _detours(self, record: Intrinsic) -> list[_Choice]:
        """Branches that take a fallback where ptxas would miscompile the instruction."""
        return [
            _Choice(f"FAULT_{fault.name.upper()}", "Avoids a fault of ptxas.", route)
            for fault in faults.faults_of(record, self._platform)
            if (route := faults.detour(record, fault, self._platform))
        ]

    def _function(
        self, record: Intrinsic, comment: str, body: str, *, is_qualified: bool = False
    ) -> str:
        template, parameters, result, fields, _, aliases = heading_of(
            record.signature, is_qualified
        )
        self.aliases |= aliases
        attribute = "NODISCARD_FN" if result_matters(record.signature) else "FN"
        attribute += " __attribute__((noreturn))" * record.effects.never_returns
        for fault in faults.faults_of(record, self._platform):
            if faults.warns(record, fault, self._platform):
                attribute += f" {self._prefix}WARN_{fault.name.upper()}"
        result = f"{record.id}_Result" if fields else result
        return (
            f"/// {comment}\ntemplate <{template}>\n{self._prefix}{attribute} "
            f"{result} {record.id}({parameters}) {{\n{body}}}\n"
        )

    def _refusal(self, record: Intrinsic, gate: Gate, kind: str = "") -> str:
        return f"#else\n  {self._prefix}REFUSE{kind}({record.id}, {gate.name.upper()});\n#endif\n"

    def _comment(self, record: Intrinsic, gate: Gate, duties: str) -> str:
        lines = [*prose.wrap(record.summary), prose.origin(record)]
        for note in faults.fault_notes(record, self._platform):
            lines += prose.wrap(note)
        return comment_text(*lines) + self._facts(record.signature, gate) + duties

    def _fact_lines(self, signature: Signature, gate: Gate) -> str:
        return comment_text("", *_notes(signature), *self._needs(gate))

    def _needs(self, gate: Gate) -> list[str]:
        return [] if gate in self._source.open_gates else prose.needs(gate)

    def _shortened(self, record: Intrinsic) -> str:
        """Text that very many wrappers have is written on the first, which the others name."""
        duties = self._duties[record]
        if self._duty_uses[duties] < _VERY_MANY or len(duties) < 120:
            return duties
        first = self._first_with.setdefault(duties, record.id)
        return duties if first == record.id else f"\n/// {_topics(record)}: as for `{first}`."

    def _body(self, record: Intrinsic, macro: str = "") -> str:
        stricter = brought(record.qualifiers, record.effects).effects
        return _open_body(
            open_text(record), record.signature, record.effects, stricter, self._prefix, macro
        )


def _duties(record: Intrinsic) -> str:
    """The last lines of a comment: parameters, qualifiers, and what the caller must ensure."""
    return _duty_lines(record.notes, record.qualifiers, record.safe, prose.safety_note(record))


def _topics(record: Intrinsic) -> str:
    """What `_duties` speaks of."""
    safety = prose.safety_note(record)
    topics = {"parameters": record.notes, "qualifiers": record.qualifiers, "safety": safety}
    *others, last = (name for name, has in topics.items() if has)
    return f"{', '.join(others)}{' and ' * bool(others)}{last}".capitalize()


@cache
def _duty_lines(
    notes: tuple[tuple[str, str], ...], words: Qualifiers, is_safe: bool, safety: str
) -> str:
    lines = prose.qualifier_names(words, qualifiers.type_name) if words else []
    duties = prose.wrap(f"{'Safe' if is_safe else 'Unsafe'}: {safety}") if safety else []
    return comment_text("", *prose.note_lines(notes), *lines, *duties)


def comment_text(*lines: str) -> str:
    """A backslash at the end of a line would join the next to it. Trigraphs draw warnings."""
    text = "\n/// ".join(lines)
    if "\\" in text:
        text = re.sub(r"(?m)\\$", r"\\ //", text)
    return _TRIGRAPH.sub("? ", text) if "??" in text else text


@cache
def _notes(signature: Signature) -> list[str]:
    """What the declaration does not show."""
    notes = [f"`{v.name}` is {prose.allowed_text(v)}." for v in signature.arguments if v.allowed]
    as_bits = any(value.type.format and is_bits(value.type) for value in signature.results)
    if as_bits and not heading_of(signature).takes_result_type:
        notes.append(f"Returns {', '.join(map(str, signature.results))}.")
    return prose.wrap(" ".join(notes)) if notes else []


def _inline(record: Intrinsic, text: str) -> str:
    return _around(record, _literal(text, record.signature))


def _around(record: Intrinsic, literal: str) -> str:
    return _statements(literal, record.signature, record.effects).replace(
        RESULT, f"{record.id}_Result"
    )


@cache
def _statements(literal: str, signature: Signature, effects: Effects) -> str:
    before, _, _, after = statements_of(signature)
    return f"{before}  {_asm(literal, signature, effects)}\n{after}"


@cache
def _literal(text: str, signature: Signature) -> str:
    text = respell_slots(text.replace("%", "%%"), signature, "%")
    return '"' + (packed([text], '      "', "; ", '; "') if len(text) > 88 else text) + '"'


def _asm(literal: str, signature: Signature, effects: Effects, last_input: str = "") -> str:
    _, outputs, inputs, _ = statements_of(signature)
    lists = f": {outputs}".rstrip(), f": {inputs}{last_input}".rstrip()
    operands = (" " if len(outputs) + len(inputs) < 86 else "\n      ").join(lists)
    operands += ' : "memory"' * effects.clobbers_memory
    gap = " " if len(literal) + len(operands) < 58 and "\n" not in literal else "\n      "
    ending = "\n  __builtin_unreachable();" * effects.never_returns
    return f"asm{'' if effects.pure else ' volatile'}({literal}{gap}{operands});{ending}"


@cache
def _open_body(
    text: str, signature: Signature, effects: Effects, stricter: Effects, prefix: str, macro: str
) -> str:
    """The statements of a wrapper whose opcode may be pasted in. See pasting.cuh."""
    before, _, inputs, after = statements_of(signature)
    pasted = f" {prefix}PASTED({',' * bool(inputs)})"
    literal = f"{macro}({_literal(text, signature)})" if macro else _literal(text, signature)
    asm = _asm(literal, signature, effects, pasted)
    if stricter != effects:
        strict_asm = _asm(literal, signature, stricter, pasted)
        asm = f"if ({prefix}STRICTER) {{\n  {strict_asm}\n  }} else {{\n  {asm}\n  }}"
    asm = asm.replace(OPCODE, f'" {OPCODE} "').replace(f'"" {OPCODE}', OPCODE)
    return f"{before.replace(RESULT, 'Results_')}  {asm}\n{after}"


@cache
def _shared_definitions(
    body: str, signature: Signature, gate: Gate, prefix: str
) -> tuple[str, dict[str, str]]:
    """The name of a body, and its definition as a macro and as a function over that."""
    name = digest(f"{body} {gate.name} {[value.name for value in signature.arguments]}")
    registers = [value.name for value in signature.arguments if value.allowed is None]
    template = [f"{CARRIERS[v.type.carrier]} {v.name}" for v in immediates(signature)]
    template += ["class Opcode_", *["class Results_"] * (len(signature.results) > 1)]
    given = ", ".join(parameter.split()[1] for parameter in template)
    template += [f"class A{n}" for n in range(len(registers))]
    parameters = ", ".join(f"const A{n}& {register}" for n, register in enumerate(registers))
    definitions = {}
    if len(outputs := statements_of(signature).outputs) > 200:
        macro = f"{prefix}OUTPUTS_{digest(outputs)}"
        definitions[macro] = f"#define {macro} {outputs}".replace("\n      ", " \\\n") + "\n"
        body = body.replace(outputs, macro)
    continued = body.rstrip().replace(OPCODE, "OPCODE").replace("\n", " \\\n")
    definitions[name] = (
        f"#if {prefix}GATE_{gate.name.upper()} && !defined({prefix}BODY_{name})\n"
        f"#define {prefix}BODY_{name}(OPCODE) \\\n{continued}\n"
        f"#if {prefix}SHARES\n"
        f"#define {prefix}CALL_{name} detail::body_{name}<{given}>({', '.join(registers)})\n"
        f"template <{', '.join(template)}>\n{prefix}FN auto body_{name}({parameters}) {{\n"
        f"  {prefix}BODY_{name}({prefix}HOLE({operand_count(signature)}))\n"
        "}\n#endif\n#endif\n"
    )
    return name, definitions
