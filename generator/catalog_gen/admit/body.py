"""Turns statements over named operands into `Asm` over slots, and into the ledger's key."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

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
        return Asm(tuple([statement.replace(OPCODE, opcode) for statement in self.statements]))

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
    operands: dict[str, str] = {}
    declarations: list[str] = []
    before: list[str] = []
    after: list[str] = []
    end = 0
    for is_output, values in ((True, signature.results), (False, signature.arguments)):
        for value in values:
            width = 2 if value.type.carrier == "u128" else 1
            numbers = range(end, end := end + (value.count or 1) * width, width)
            if value.name in operands:
                continue  # It is updated in place, and the text names only the result.
            if moves := _SCOPED_MOVES.get(value.type.carrier):
                for n in numbers:
                    declarations.append(f".reg .{register_class(value)} _s{n}")
                    move = moves[is_output].format(scoped=f"_s{n}", slot=n, next=n + 1)
                    (after if is_output else before).append(move)
            names = _numbered("_s" if moves else "$", numbers)
            operands[value.name] = names if value.count is None else f"{{{names}}}"
    return operands, declarations + before, after


@cache
def _numbered(prefix: str, numbers: range) -> str:
    return ", ".join(f"{prefix}{number}" for number in numbers)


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
