"""Calls of LLVM's own intrinsics, and the little that has to be known about LLVM's types."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

VECTOR = re.compile(r"<(\d+) x (\w+)>")
_POINTER = re.compile(r"ptr(?: addrspace\((\d+)\))?")
FLOATS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
"""Each floating-point type, with the name that it has in an overloaded intrinsic's name."""


@dataclass(frozen=True, slots=True)
class TypedCall:
    """A call of a typed LLVM intrinsic.

    Each parameter is an LLVM type and what is passed: an argument's name, a literal, or for a
    vector the names of its elements, as in `a|b`.
    """

    name: str
    result: str
    parameters: tuple[tuple[str, str], ...]
    counts: tuple[int, ...]
    """How many of LLVM's parameters each fills: a register vector may take one per register."""

    @property
    def signature(self) -> str:
        each = zip(self.parameters, self.counts, strict=True)
        types = (type_ if count == 1 else f"{type_}[{count}]" for (type_, _), count in each)
        return f"{', '.join(types)} -> {self.result}"

    @property
    def spread(self) -> list[tuple[str, str]]:
        """`parameters`, with one item for each of LLVM's."""
        each = zip(self.parameters, self.counts, strict=True)
        return [parameter for parameter, count in each for _ in range(count)]

    @property
    def results(self) -> list[str]:
        """The members of a struct, one type, or none."""
        return [] if self.result == "void" else self.result.strip("{}").split(", ")


class Parameter(NamedTuple):
    type: str
    is_immediate: bool = False
    allowed: range | None = None


class Declaration(NamedTuple):
    """An intrinsic as LLVM declares it.

    The caller chooses a type such as `anyint` or `anyptr`, and `$0` repeats the first such choice.
    """

    results: tuple[str, ...]
    parameters: tuple[Parameter, ...]


def pointer_type(space: int) -> str:
    return f"ptr addrspace({space})" if space else "ptr"


@cache
def type_bits(type_: str) -> int:
    if vector := VECTOR.fullmatch(type_):
        return int(vector[1]) * type_bits(vector[2])
    # What is neither a float nor an integer is a pointer, or a mistake that LLVM will report.
    sized = re.fullmatch(r"(?:i|b?f)(\d+)", FLOATS.get(type_, type_))
    return int(sized[1]) if sized else 64


@cache
def mangled(type_: str) -> str:
    """The type as the name of an overloaded intrinsic holds it: `p3`, `v2f16`."""
    if vector := VECTOR.fullmatch(type_):
        return f"v{vector[1]}{mangled(vector[2])}"
    if pointer := _POINTER.fullmatch(type_):
        return f"p{pointer[1] or 0}"
    return FLOATS.get(type_, type_)
