"""Known faults of ptxas: what it accepts, and then compiles wrongly or not at all."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from catalog_gen.diagnostics import Site
from catalog_gen.model.hardware import release_order


class Reproducer(NamedTuple):
    """`code` is a kernel's body, in which `OPCODE` stands for each of `opcodes` in turn."""

    opcodes: tuple[str, ...]
    targets: tuple[str, ...]
    code: str
    shows: re.Pattern[str] | None
    """Found in the SASS where the fault is. None where ptxas crashes instead."""


@dataclass(frozen=True, slots=True, eq=False)
class Fault:
    name: str
    opcodes: re.Pattern[str]
    """Matches the whole opcode of each intrinsic that has it, whatever its qualifiers."""
    targets: frozenset[str]
    first: str
    last: str | None
    """None while the newest release has it."""
    summary: str
    advice: str
    takes_fallback: bool
    """Whether wrappers avoid it, by their fallback."""
    warned: re.Pattern[str] | None
    """Found in the opcodes whose wrappers warn."""
    reproducers: tuple[Reproducer, ...]
    site: Site = field(repr=False)

    def is_in(self, cuda: str) -> bool:
        first, own, last = map(release_order, (self.first, cuda, self.last or cuda))
        return first <= own <= last

    @property
    def releases(self) -> str:
        return f"{self.first} to {self.last}" if self.last else f"{self.first} and later"

    def __str__(self) -> str:
        return f"ptxas {self.releases} {self.summary}"
