"""What the C++ and Rust emitters share: gates as expressions, and asm with in-place operands."""

import re
from functools import cache

from catalog_gen.gates.clauses import matches
from catalog_gen.model import Clause, Gate, Platform, Signature, Slot

SUFFIX_LEVELS = {"": 0, "f": 1, "a": 2}
_SLOT = re.compile(r"\$(\d+)")


def gate_terms(gate: Gate, platform: Platform, prefix: str = "") -> list[str]:
    """One condition for each clause, over the constants SM, SUFFIX and PTX. Any may hold."""
    return [
        f"{prefix}PTX >= {clause.ptx.number} && {condition}"
        for clause in gate.clauses
        for condition in _target_conditions(clause, platform, prefix)
    ] or ["false"]


def _target_conditions(clause: Clause, platform: Platform, prefix: str) -> list[str]:
    if clause.min_sm is not None:
        return [f"{prefix}SM >= {clause.min_sm}"]
    by_suffix: dict[str, dict[str, None]] = {}
    for target in platform.targets.values():
        if matches(clause, target, platform.targets):
            level = "!= 0" if clause.families else f"== {SUFFIX_LEVELS[target.suffix]}"
            by_suffix.setdefault(level, {})[f"{prefix}SM == {target.sm}"] = None
    return [
        f"{prefix}SUFFIX {level} && " + (f"({' || '.join(sms)})" if len(sms) > 1 else min(sms))
        for level, sms in by_suffix.items()
    ]


@cache
def merged_slots(signature: Signature) -> list[tuple[Slot, Slot | None]]:
    """The operands when a tied pair counts as one: each slot, and the input tied to it."""
    tied = {slot.tied: slot for slot in signature.slots if slot.tied is not None}
    return [(slot, tied.get(n)) for n, slot in enumerate(signature.slots) if slot.tied is None]


def respell_slots(text: str, signature: Signature, before: str, after: str = "") -> str:
    """Writes each `$N` as the number of its merged operand, between `before` and `after`."""
    if len(merged_slots(signature)) == len(signature.slots):
        return _respell(text, before, after) if after else text.replace("$", before)
    kept = (number for number, slot in enumerate(signature.slots) if slot.tied is None)
    numbers = {str(old): new for new, old in enumerate(kept)}
    return _SLOT.sub(lambda match: f"{before}{numbers[match[1]]}{after}", text)


def _respell(text: str, before: str, after: str) -> str:
    parts = _SLOT.split(text)
    parts[1::2] = [f"{before}{number}{after}" for number in parts[1::2]]
    return "".join(parts)


def packed(items: list[str], indent: str, separator: str = ", ") -> str:
    """Items on as few lines as fit in 100 columns. Every line but the first has the indent."""
    if len(line := separator.join(items)) + len(indent) <= 96:
        return line
    lines = [items[0]]
    for item in items[1:]:
        if len(indent) + len(lines[-1]) + len(separator) + len(item) <= 96:
            lines[-1] += separator + item
        else:
            lines.append(item)
    return f"{separator.rstrip()}\n{indent}".join(lines)
