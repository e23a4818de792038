"""Turns statements over named operands into `Asm` over slots, and into the ledger's key."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from catalog_gen.diagnostics import Report, Site, did_you_mean, quoted
from catalog_gen.model import Asm, Signature, Value

OPCODE = "\0"
"""Stands for the opcode, so that all variants with the same operands share one body."""

_ALLOWED = re.compile(rf"[A-Za-z0-9_ .,:%{{}}\[\]|+!@{OPCODE}-]+")
_STATEMENT = re.compile(r"((?:\w+:(?: |$))?(?:@!?\w+ )?)(\S*)(.*)")
_LABEL = re.compile(r"([A-Za-z]\w*):(?: |$)")
_NAME = re.compile(r"(?<![\w.%:])[A-Za-z]\w*")


@dataclass(frozen=True, slots=True)
class Body:
    statements: tuple[str, ...]
    key: str
    words: frozenset[str]
    """The parts of the opcodes that it spells out, and the special registers that it reads."""
    opcodes: tuple[str, ...]
    dereferences: bool
    """Whether any operand is in square brackets, be it declared as an address or not."""

    def asm(self, opcode: str) -> Asm:
        return Asm(tuple(statement.replace(OPCODE, opcode) for statement in self.statements))

    def operation_key(self, opcode: str, suffix: str) -> str:
        # Forms that differ only in element type have the same text, so the suffix keeps them apart.
        return self.key.replace(OPCODE, opcode) + (f" #{suffix[1:]}" if suffix else "")


def admit_body(
    lines: Sequence[str], signature: Signature, temporaries: Sequence[Value], site: Site
) -> Body:
    report = Report()
    lines = [" ".join(line.split()) for line in lines]
    operands, before, after = bind_slots(signature)
    keys = {value.name: _key(f"a{i}", value) for i, value in enumerate(signature.arguments)}
    for index, value in enumerate(signature.results):
        keys[value.name] = f"r{index}={keys[value.name]}" if value.name in keys else f"r{index}"
    required = list(keys)
    for index, value in enumerate(temporaries):
        operands[value.name], keys[value.name] = f"_t{index}", f"t{index}"
        before.insert(index, f".reg .{register_class(value)} _t{index}")
    # The braces around a body scope its labels too, so it can be inlined any number of times.
    for index, label in enumerate(match[1] for match in map(_LABEL.match, lines) if match):
        if label in keys:
            message = f"{quoted(label)} is declared twice"
            report.error("duplicate-operand", message, "rename the label", site)
        operands[label], keys[label] = f"_l{index}", f"l{index}"

    used = set()
    for line in lines:
        if not _ALLOWED.fullmatch(line) or not _is_balanced(line):
            message = f"{quoted(line.replace(OPCODE, '{opcode}'))} is not one PTX statement"
            remedy = "write names, numbers and balanced brackets; no semicolon, comment or quote"
            report.error("invalid-statement", message, remedy, site)
            report.raise_if_any()
        guard, _, rest = _parts(line)
        used.update(_NAME.findall(guard + rest))
    for name in sorted(used - keys.keys()):
        remedy = did_you_mean(name, keys, "declare it as a result, an argument or a temporary")
        report.error("unknown-operand", f"{quoted(name)} is not declared", remedy, site)
    results = {value.name for value in signature.results}
    held = [v.name for v in signature.arguments if v.name in results and v.name not in used]
    for name in required:
        if name not in used and name not in held:
            remedy = "add it to the operands, or remove its declaration"
            report.error("unused-operand", f"{quoted(name)} is never used", remedy, site)
    report.raise_if_any()

    written = [substitute(line, operands) for line in lines]
    if held:
        # Registers that only pass through, so that a compiler cannot move their uses across the
        # instruction. The comment names them because Rust refuses an operand that the text omits.
        written[-1] += f" /* {', '.join(operands[name] for name in held)} */"
    statements = (*before, *written, *after)
    key = "; ".join(substitute(line, keys) for line in lines)
    # Spacing is the author's taste and must not reach the ledger.
    key = re.sub(r" ?, ?", ", ", re.sub(r"(?<=[\[{|]) | (?=[\]}|])", "", key))
    opcodes = tuple(_parts(line)[1] for line in lines)
    words = frozenset([*".".join(opcodes).split("."), *re.findall(r"%\w+", key)])
    return Body(statements, key, words, opcodes, dereferences="[" in key)


def bind_slots(signature: Signature) -> tuple[dict[str, str], list[str], list[str]]:
    """Each value's PTX operand, and the statements that must run before and after its use.

    Predicates, bytes and 128-bit values have no constraint, so each gets a scoped register.
    """
    registers: dict[str, dict[int | None, str]] = {}
    declarations: list[str] = []
    before: list[str] = []
    after: list[str] = []
    for number, slot in enumerate(signature.slots):
        if slot.tied is not None or slot.half == 1:
            continue
        value = signature.value_of(slot)
        operand = f"${number}"
        if moves := _SCOPED_MOVES.get(value.type.carrier):
            operand = f"_s{number}"
            declarations.append(f".reg .{register_class(value)} {operand}")
            move = moves[slot.is_output].format(scoped=operand, slot=number, next=number + 1)
            (after if slot.is_output else before).append(move)
        registers.setdefault(value.name, {})[slot.element] = operand
    operands = {
        name: parts[None] if None in parts else f"{{{', '.join(parts.values())}}}"
        for name, parts in registers.items()
    }
    return operands, declarations + before, after


_BYTE_MOVES = ("mov.b16 {{{scoped}, _}}, ${slot}", "mov.b16 ${slot}, {{{scoped}, 0}}")
_SCOPED_MOVES = {
    "bool": ("setp.ne.b32 {scoped}, ${slot}, 0", "selp.b32 ${slot}, 1, 0, {scoped}"),
    "i8": _BYTE_MOVES,
    "u8": _BYTE_MOVES,
    "u128": ("mov.b128 {scoped}, {{${slot}, ${next}}}", "mov.b128 {{${slot}, ${next}}}, {scoped}"),
}


def needs_scoped_register(value: Value) -> bool:
    return value.type.carrier in _SCOPED_MOVES


def register_class(value: Value) -> str:
    carrier = value.type.carrier
    return "pred" if carrier == "bool" else f"b{carrier[1:]}"


def substitute(line: str, names: Mapping[str, str]) -> str:
    """Replace the operand names of a statement, leaving its opcode alone."""
    guard, opcode, rest = _parts(line)
    guard, rest = (_NAME.sub(lambda match: names[match[0]], part) for part in (guard, rest))
    return guard + opcode + rest


def _parts(line: str) -> tuple[str, str, str]:
    """Any label and guard, the opcode, and the operands."""
    match = _STATEMENT.fullmatch(line)
    assert match
    return match[1], match[2], match[3]


def _is_balanced(line: str) -> bool:
    expected = []
    for character in line:
        if character in "[{":
            expected.append("]" if character == "[" else "}")
        elif character in "]}" and (not expected or expected.pop() != character):
            return False
    return not expected


def _key(position: str, value: Value) -> str:
    if value.address:
        return f"{position}:{value.address.space.name}"
    return position if value.allowed is None else f"{position}:imm"
