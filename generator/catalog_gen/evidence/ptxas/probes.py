"""The PTX that puts a route in front of the assembler."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property

from catalog_gen.evidence.store import digest, entry_key
from catalog_gen.gates.spellings import flat_id
from catalog_gen.model import (
    Asm,
    Chosen,
    Intrinsic,
    PtxVersion,
    Registers,
    Route,
    fill_qualifiers,
)

Pair = tuple[str, PtxVersion]
"""A target and a PTX version."""

_FEW_VALUES = 4


@dataclass(frozen=True, eq=False)
class Probe:
    """A route, or with `chosen` one spelling of the native route."""

    record: Intrinsic
    route: Route
    chosen: Chosen = field(default_factory=dict)

    @property
    def statements(self) -> Sequence[str]:
        """The instruction with each set of operands."""
        if not self.chosen:
            return _filled(self.route.asm, self.record.signature.registers)
        texts = _filled(self.record.open_asm, self.record.signature.registers)
        return [fill_qualifiers(text, self.chosen) for text in texts]

    @cached_property
    def text(self) -> str:
        """One line, so that an error's line number names the probe."""
        return " ".join(self.statements)

    @property
    def digest(self) -> str:
        return _digest(self.route.asm, self.record)

    @property
    def key(self) -> str:
        if self.chosen:
            return flat_id(self.record, self.chosen)
        return entry_key(self.record, self.route)

    @property
    def opcode(self) -> str:
        return fill_qualifiers(self.record.syntax, self.chosen)

    @property
    def kernel_group(self) -> str:
        groups = self.record.qualifiers.kernel_groups
        return next(
            (g for when, g in groups if when.matches(self.chosen)), self.record.kernel_group
        )


@cache
def _filled(asm: Asm, registers: Registers) -> list[str]:
    return [asm.fill(operands) for operands in operand_sets(registers)]


@cache
def _digest(asm: Asm, record: Intrinsic) -> str:
    """Texts that differ only in the opcode are filled in once."""
    shared = Asm(tuple([text.replace(record.opcode, "\0") for text in asm.statements]))
    return digest(
        " ".join(_filled(shared, record.signature.registers)).replace("\0", record.opcode)
    )


@cache
def operand_sets(registers: Registers) -> list[list[str]]:
    """Operands for each slot: once, or as often as it takes to try the immediates' values.

    An immediate with a few values is tried with each, and any other with both ends of its range.
    """
    choices: list[Sequence[object]] = []
    for number, (slot, allowed) in enumerate(zip(registers.slots, registers.allowed, strict=True)):
        if allowed is None:
            choices.append([f"%{slot.constraint}{number if slot.tied is None else slot.tied}"])
        else:
            choices.append(allowed if len(allowed) <= _FEW_VALUES else [allowed[0], allowed[-1]])
    count = max(map(len, choices), default=1)
    return [[str(values[turn % len(values)]) for values in choices] for turn in range(count)]
