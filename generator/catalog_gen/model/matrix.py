"""Matrix products, and how their operands are spread over threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from catalog_gen.model.types import Type


class Layout(NamedTuple):
    """The bits of a row and a column number, lowest first; catalog/fragments.toml explains them."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    chunk: int = 0
    """For metadata: how many elements of a row of A each of its elements describes."""


@dataclass(frozen=True, slots=True)
class FragmentLayouts:
    threads: Mapping[str, int]
    """By kind of semantics."""
    layouts: Mapping[tuple[str, int, str, str], Layout]
    """By matrix, element width, kind of semantics, and `row` or `col`. "" stands for any."""
    ascending: Mapping[str, Sequence[str]]
    """By kind of semantics: the types of A whose metadata must always be in order."""


@dataclass(frozen=True)
class Fragment:
    """One matrix in registers. Forms with equal fragments have equal pictures."""

    rows: int
    columns: int
    threads: int
    per_register: int
    """Element `e` of a thread is lane `e % per_register` of its register `e // per_register`."""
    layout: Layout

    def holder(self, row: int, column: int, selector: int = 0) -> tuple[int, int]:
        """The thread that holds a position, and the element's index in that thread's operand."""
        index = {"t": 0, "e": 0}
        for names, number in (
            (self.layout.rows, row),
            (self.layout.columns, column),
            (self.selector_bits, selector),
        ):
            for place, name in enumerate(names):
                index[name[0]] |= (number >> place & 1) << int(name[1:])
        return index["t"], index["e"]

    @cached_property
    def selector_bits(self) -> tuple[str, ...]:
        """The thread bits that no position uses. They tell apart selectors, or products."""
        names = (f"t{bit}" for bit in range(self.threads.bit_length() - 1))
        return tuple(name for name in names if name not in self.layout.rows + self.layout.columns)

    @property
    def formulas(self) -> tuple[str, str]:
        """The row and the column of element `e` of thread `t`, as C expressions."""
        return _formula(self.layout.rows), _formula(self.layout.columns)


@dataclass(frozen=True, slots=True)
class MatrixProduct:
    """D = A*B + C, where A is `m` by `k` and B is `k` by `n`."""

    m: int
    n: int
    k: int
    a: Type
    b: Type
    """Element types, also where a matrix is in shared memory and its operand is a descriptor."""
    threads: int
    fragments: Mapping[str, Fragment]
    """By role: those of `a`, `b`, `c`, `d` and `metadata` that are in registers."""
    ascends: bool
    """Whether A's type demands ordered metadata, whatever the opcode says."""


def _formula(names: tuple[str, ...]) -> str:
    """Consecutive bits of one index make one term."""
    runs: list[tuple[str, int, int, int]] = []
    for place, name in enumerate(names):
        index, bit = name[0], int(name[1:])
        if runs and runs[-1][0] == index and runs[-1][1] + runs[-1][2] == bit:
            runs[-1] = (index, runs[-1][1], runs[-1][2] + 1, runs[-1][3])
        else:
            runs.append((index, bit, 1, place))
    return " + ".join(
        f"{index}{f' / {1 << bit}' * bool(bit)} % {1 << size}{f' * {1 << place}' * bool(place)}"
        for index, bit, size, place in runs
    )
