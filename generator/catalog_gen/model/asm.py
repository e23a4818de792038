"""Instruction text that no output language has shaped yet."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

_SLOT = re.compile(r"\$(\d+)")


class Slot(NamedTuple):
    """One inline-asm operand, and the part of a result or argument that it holds.

    A predicate is 0 or 1 in an `r` slot. An 8-bit value is the low byte of an `h` slot, whose
    high byte means nothing in either direction. A 128-bit value takes two `l` slots. An address
    slot holds an address in its own state space, not a generic one.
    """

    is_output: bool
    position: int
    """Which result or argument."""
    element: int | None
    """Which register of a vector."""
    half: int | None
    """0 for the low and 1 for the high half of a 128-bit value."""
    constraint: str
    """`h`, `r`, `l`, `f` or `d` for a register, `n` for an immediate."""
    tied: int | None
    """The output slot that this input shares a register with. The text names only the output."""


@dataclass(frozen=True)
class Asm:
    """PTX statements, without their semicolons, in which `$N` is slot N of the signature."""

    statements: tuple[str, ...]

    @cached_property
    def text(self) -> str:
        """One line, as LLVM's inline asm takes it. Braces scope any temporaries."""
        body = "; ".join(self.statements) + ";" * bool(self.statements)
        body = body.replace(":;", ":")  # A label alone is no statement.
        return body if len(self.statements) <= 1 else f"{{ {body} }}"

    @cached_property
    def instruction_count(self) -> int:
        return sum(text[0] != "." and text[-1] != ":" for text in self.statements)

    @property
    def has_label(self) -> bool:
        return any(statement.partition(" ")[0].endswith(":") for statement in self.statements)

    def renumbered(self, numbers: Sequence[int]) -> "Asm":
        """With slot N as slot `numbers[N]`."""
        moved = (_SLOT.sub(lambda s: f"${numbers[int(s[1])]}", text) for text in self.statements)
        return Asm(tuple(moved))

    def fill(self, operands: Sequence[str]) -> str:
        """The text with each slot replaced by its operand."""
        parts = _SLOT.split(self.text)
        parts[1::2] = [operands[int(number)] for number in parts[1::2]]
        return "".join(parts)
