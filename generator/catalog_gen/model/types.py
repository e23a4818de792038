"""Number formats, and the types of operands."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class FloatFormat:
    """A binary floating-point format; catalog/types.toml explains the parameters."""

    exponent: int
    mantissa: int
    bias: int
    specials: Literal["ieee", "nan", "finite"]
    signed: bool = True
    subnormals: bool = True
    shift: int = 0


@dataclass(frozen=True, slots=True)
class IntegerFormat:
    """An integer, or with `fraction` bits a fixed-point number."""

    bits: int
    signed: bool
    fraction: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    """A scalar or packed PTX type. A platform holds one object for each, so identity is equality.

    `carrier` is how wrappers pass it: `bool`, `f32`, `f64`, or `i8` to `i64` and `u8` to `u128`.
    `format` describes one lane, and is None for untyped bits and predicates.
    """

    name: str
    element: str
    lanes: int
    lane_bits: int
    carrier: str
    format: FloatFormat | IntegerFormat | None = None

    @property
    def bits(self) -> int:
        return self.lanes * self.lane_bits
