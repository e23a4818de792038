"""Conversions in exact rational numbers, written from section 9.7.10.24 of the PTX ISA.

Unlike the model, this never cuts a significand: it searches the destination's values for the two
that enclose the input. docs/model.md lists the readings taken where the text leaves a choice.
"""

from bisect import bisect_right
from collections.abc import Set
from fractions import Fraction
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from catalog_gen.model import FloatFormat, IntegerFormat

Format = FloatFormat | IntegerFormat

# Magnitudes are numerators over 2**_PLACES, which is fine enough for any f64 over any scale.
_PLACES = 1280
_ROUNDINGS = ("rn", "rna", "rz", "rm", "rp", "rs")


class Ladder:
    """A format's magnitudes in ascending order. A code is a place among them."""

    def __init__(self, format: Format) -> None:
        self.format = format
        self.value = cache(self._value)
        if isinstance(format, IntegerFormat):
            self.size = 1 << format.bits
            self.largest = self.size // (1 + format.signed) - 1
            self.nan = self.largest
        else:
            self.size = 1 << format.exponent + format.mantissa
            reserved = {"ieee": 1 << format.mantissa, "nan": 1, "finite": 0}[format.specials]
            self.largest = self.size - reserved - 1
            self.nan = self.size - 1

    def read(self, bits: int) -> tuple[bool, int | Literal["inf", "nan"]]:
        """Whether it is negative, and its magnitude."""
        if isinstance(self.format, IntegerFormat):
            negative = bits > self.largest
            return negative, self.value(self.size - bits if negative else bits)
        sign, code = divmod(bits >> self.format.shift, self.size)
        negative = self.format.signed and sign % 2 == 1
        if code <= self.largest:
            return negative, self.value(code)
        is_infinite = self.format.specials == "ieee" and code == self.largest + 1
        return negative, "inf" if is_infinite else "nan"

    def write(self, negative: bool, code: int) -> int:
        if isinstance(self.format, IntegerFormat):
            return (-code if negative else code) % self.size
        return negative * self.size + code << self.format.shift

    def _value(self, code: int) -> int:
        """As if the format had neither infinity nor NaN."""
        if isinstance(self.format, IntegerFormat):
            return code << _PLACES - self.format.fraction
        unit = 1 << self.format.mantissa
        field, mantissa = divmod(code, unit)
        if field == 0 and self.format.subnormals:
            return (mantissa << _PLACES + 1 - self.format.bias) // unit
        return (unit + mantissa << _PLACES + field - self.format.bias) // unit


ladder_of = cache(Ladder)


class _Rule(NamedTuple):
    source: Ladder
    result: Ladder
    mode: str
    flush: bool
    satfinite: bool
    factor: Fraction | None


def scale_value(bits: int, format: Format) -> Fraction | None:
    """None for NaN."""
    _, magnitude = ladder_of(format).read(bits)
    return None if isinstance(magnitude, str) else Fraction(magnitude, 1 << _PLACES)


def convert(
    modifiers: Set[str],
    source: Format,
    result: Format,
    factor: Fraction | None,
    cases: tuple[tuple[int, int], ...],
) -> list[int]:
    """The result for each lane and its random bits. `factor` multiplies the inputs first."""
    (mode,) = (word for word in _ROUNDINGS if word in modifiers)
    flush = "ftz" in modifiers or "scaled::n1::ue8m0" in modifiers
    ladder = ladder_of(result)
    rule = _Rule(ladder_of(source), ladder, mode, flush, "satfinite" in modifiers, factor)
    relu, pzo = "relu" in modifiers, "pzo" in modifiers
    return [
        0 if (relu and negative) or (pzo and code == 0) else ladder.write(negative, code)
        for negative, code in _round_all(rule, cases)
    ]


# Forms that differ only in .relu and .pzo come soon after one another, and share this work.
@lru_cache(maxsize=4096)
def _round_all(rule: _Rule, cases: tuple[tuple[int, int], ...]) -> list[tuple[bool, int]]:
    return [_round(rule, bits, random) for bits, random in cases]


def _round(rule: _Rule, bits: int, random: int) -> tuple[bool, int]:
    source, result, mode, flush, satfinite, factor = rule
    negative, magnitude = source.read(bits)
    if magnitude == "nan" or factor is None:
        return False, result.nan
    negative = negative and result.format.signed
    largest = result.largest + (negative and isinstance(result.format, IntegerFormat))
    overflow = largest if satfinite else largest + 1
    if isinstance(magnitude, str):
        return negative, overflow
    if flush and magnitude < source.value(1 << _mantissa(source)):
        magnitude = 0
    magnitude = magnitude * factor.numerator // factor.denominator

    # The search takes in one rung above the largest value, where the next one would lie.
    below = bisect_right(range(largest + 2), magnitude, key=result.value) - 1
    inward = mode == "rz" or mode == ("rp" if negative else "rm")
    if below < 0:
        return negative, 0
    if below > largest:
        return negative, largest if inward else overflow
    past, gap = magnitude - result.value(below), result.value(below + 1) - result.value(below)
    if mode == "rs":
        span = 1 << _mantissa(source) - _mantissa(result)
        outward = Fraction(past, gap) + Fraction(random % span, span) >= 1
    elif mode in ("rn", "rna"):
        outward = 2 * past > gap or (2 * past == gap and (mode == "rna" or below % 2 == 1))
    else:
        outward = past > 0 and not inward
    return negative, min(below + outward, overflow)


def _mantissa(ladder: Ladder) -> int:
    return ladder.format.mantissa if isinstance(ladder.format, FloatFormat) else 0
