"""The values that a wrapper takes and returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import Literal

from catalog_gen.model.asm import Slot
from catalog_gen.model.bit_fields import BitField
from catalog_gen.model.platform import Space
from catalog_gen.model.types import Type

# Predicates and 8-bit values have no constraint of their own and ride in a wider register.
_CONSTRAINTS = {
    "bool": "r",
    "f32": "f",
    "f64": "d",
    **dict.fromkeys(("i8", "u8", "i16", "u16"), "h"),
    **dict.fromkeys(("i32", "u32"), "r"),
    **dict.fromkeys(("i64", "u64", "u128"), "l"),
}


@dataclass(frozen=True, slots=True)
class Address:
    """What an address operand points at. `pointee` is None for raw bytes."""

    space: Space
    access: Literal["read", "write", "readwrite"]
    pointee: Type | None
    raw_type: str = ""
    """The pointer as an adopted ledger entry writes it, if that is not the usual way."""


@dataclass(frozen=True, slots=True)
class Value:
    """One argument or result.

    `count` is set for a register vector, `allowed` for a compile-time immediate, and `address`
    for an address, whose `type` is then the unsigned integer of the space's width.
    """

    name: str
    type: Type
    count: int | None = None
    allowed: Sequence[int] | None = None
    address: Address | None = None
    field: BitField | None = None

    @property
    def bit_field(self) -> BitField:
        """For an argument of a descriptor, which always has one."""
        assert self.field
        return self.field

    @property
    def constraint(self) -> str:
        """The inline-asm constraint of each of its slots."""
        return "n" if self.allowed is not None else _CONSTRAINTS[self.type.carrier]

    @property
    def type_text(self) -> str:
        """The type as a shard writes it."""
        if self.address:
            pointee = f", {self.address.pointee.name}" if self.address.pointee else ""
            return f"addr({self.address.space.name}, {self.address.access}{pointee})"
        if isinstance(self.allowed, range):
            step = f" by {self.allowed.step}" if self.allowed.step > 1 else ""
            return f"imm({self.allowed[0]}..{self.allowed[-1]}{step})"
        if self.allowed is not None:
            return f"imm({', '.join(map(str, self.allowed))})"
        return self.type.name if self.count is None else f"{self.type.name}[{self.count}]"

    def __str__(self) -> str:
        return f"{self.name}: {self.type_text}"


@dataclass(frozen=True, eq=False)
class Signature:
    """Results and arguments, in the wrapper's order.

    A name that is both is updated in place, as an accumulator is. Records with equal signatures
    share one object, so an emitter may cache by it.
    """

    results: tuple[Value, ...]
    arguments: tuple[Value, ...]

    @cached_property
    def registers(self) -> "Registers":
        tied = {value.name: position for position, value in enumerate(self.results)}
        return _registers(
            tuple((v.type.carrier, v.count, v.allowed, None) for v in self.results),
            tuple((v.type.carrier, v.count, v.allowed, tied.get(v.name)) for v in self.arguments),
        )

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self.registers.slots

    @property
    def constraints(self) -> str:
        return self.registers.constraints

    @cached_property
    def type_texts(self) -> tuple[str, ...]:
        return tuple([value.type_text for value in (*self.results, *self.arguments)])

    @cached_property
    def is_elementwise(self) -> bool:
        """Whether it maps some single registers of up to 64 bits to one."""
        values = (*self.results, *self.arguments)
        return len(self.results) == 1 < len(values) and not any(
            value.count or value.allowed or value.address or value.type.bits > 64
            for value in values
        )

    def value_of(self, slot: Slot) -> Value:
        return (self.results if slot.is_output else self.arguments)[slot.position]

    def __str__(self) -> str:
        arguments = f"({', '.join(map(str, self.arguments))})"
        if len(self.results) == 1:
            return f"{arguments} -> {self.results[0].type_text}"
        return f"{arguments} -> ({', '.join(map(str, self.results))})"


@dataclass(frozen=True, eq=False)
class Registers:
    """A signature as inline asm sees it, with no names or formats. Many share one object."""

    slots: tuple[Slot, ...]
    """Every result register, then every argument register."""
    allowed: tuple[Sequence[int] | None, ...]
    """For each slot, the values of an immediate."""

    @cached_property
    def constraints(self) -> str:
        """The LLVM constraint string, such as `=h,r`, without clobbers."""
        return ",".join(
            str(slot.tied) if slot.tied is not None else "=" * slot.is_output + slot.constraint
            for slot in self.slots
        )


_Operand = tuple[str, int | None, Sequence[int] | None, int | None]
"""A carrier, a vector's length, an immediate's values, and the result that it is updated as."""


@cache
def _registers(results: tuple[_Operand, ...], arguments: tuple[_Operand, ...]) -> Registers:
    slots: list[Slot] = []
    immediates: list[Sequence[int] | None] = []
    starts = []
    for is_output, operands in ((True, results), (False, arguments)):
        for position, (carrier, count, allowed, result) in enumerate(operands):
            starts.append(len(slots))
            constraint = "n" if allowed is not None else _CONSTRAINTS[carrier]
            tied = None if result is None else starts[result]
            own = _slots(is_output, position, count, carrier == "u128", constraint, tied)
            slots += own
            immediates += [allowed] * len(own)
    return Registers(tuple(slots), tuple(immediates))


@cache
def _slots(
    is_output: bool, position: int, count: int | None, is_split: bool, kind: str, tied: int | None
) -> tuple[Slot, ...]:
    """Those of one operand, which many signatures share. `tied` is that of its first slot."""
    parts = product([None] if count is None else range(count), (0, 1) if is_split else [None])
    return tuple(
        Slot(is_output, position, index, half, kind, None if tied is None else tied + offset)
        for offset, (index, half) in enumerate(parts)
    )


@dataclass(frozen=True, eq=False)
class NoteTable:
    """What arguments mean. A key is a name, or else a declaration like `a: b64`, which wins."""

    texts: Mapping[str, str]


@cache
def notes_for(signature: Signature, table: NoteTable) -> tuple[tuple[str, str], ...]:
    texts = table.texts
    found = ((v.name, texts.get(str(v), texts.get(v.name))) for v in signature.arguments)
    return tuple((name, text) for name, text in found if text)
