"""Between bit patterns and the numbers that people read and write."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catalog_gen.diagnostics import CatalogError, Diagnostic, quoted
from catalog_gen.model import FloatFormat, IntegerFormat, Type, Value
from catalog_gen.semantics.formats import codes_of
from catalog_gen.semantics.numbers import Numbers, Patterns, decode, split_lanes
from catalog_gen.semantics.rounding import encode_float
from catalog_gen.semantics.rounding_mode import Rounding

_HEX = re.compile(r"0x[0-9a-f]+", re.IGNORECASE | re.ASCII)
_DECIMAL = re.compile(
    r"[+-]?(inf|infinity|nan|(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,4})?)", re.IGNORECASE | re.ASCII
)
# Enough to write any f64 exactly.
_LONGEST_NUMBER = 1200


def lane_values(bits: Patterns, type_: Type) -> NDArray[Any]:
    """What the patterns stand for. A packed type gains a last axis, lowest lane first."""
    lanes = split_lanes(bits.astype(np.uint64).reshape(-1), type_.lanes, type_.lane_bits)
    codes, format = np.stack(lanes, axis=-1), type_.format
    if isinstance(format, FloatFormat) or (format and format.fraction):
        numbers = decode(codes, format)
        finite = numbers.significand * ~(numbers.infinite | numbers.nan)
        values = np.ldexp(finite.astype(np.float64), numbers.exponent)
        values[numbers.infinite] = np.inf
        values[numbers.nan] = np.nan
        values = np.where(numbers.negative, -values, values)
    elif format and format.signed:
        values = (codes << 64 - format.bits).view(np.int64) >> 64 - format.bits
    else:
        values = codes
    return values.reshape(bits.shape if type_.lanes == 1 else (*bits.shape, type_.lanes))


def parse_argument(text: str, value: Value) -> int:
    """A `0x` bit pattern, or a decimal number for each lane, with commas between them."""
    type_ = value.type
    if _HEX.fullmatch(text):
        if (bits := int(text, 16)) >> type_.bits:
            raise too_wide(text, value)
        return bits
    lanes = text.split(",")
    if len(lanes) != type_.lanes or not all(
        len(lane) <= _LONGEST_NUMBER and _DECIMAL.fullmatch(lane) for lane in lanes
    ):
        numbers = "a decimal number"
        if type_.lanes > 1:
            numbers = f"{type_.lanes} decimal numbers with commas between, lowest lane first"
        message = f"{quoted(text)} is not a value for {value}"
        remedy = f"give a 0x bit pattern, or {numbers}"
        raise CatalogError(Diagnostic("invalid-argument", message, remedy))
    bits = 0
    for position, lane in enumerate(lanes):
        if (code := encode_number(Decimal(lane), type_)) is None:
            raise too_wide(lane, value)
        bits |= code << position * type_.lane_bits
    return bits


def too_wide(text: str, value: Value) -> CatalogError:
    message = f"{quoted(text)} does not fit in {value}"
    remedy = f"give one of its values, or a bit pattern up to 0x{(1 << value.type.bits) - 1:X}"
    return CatalogError(Diagnostic("argument-too-wide", message, remedy))


def encode_number(number: Decimal, type_: Type) -> int | None:
    """One lane's bits, or None if it has no such value. Only floating-point formats round."""
    format = type_.format or IntegerFormat(type_.lane_bits, signed=False)
    if isinstance(format, FloatFormat):
        return _nearest_float(number, format)
    if not number.is_finite():
        return None
    steps = Fraction(number) * 2**format.fraction
    lowest = -(1 << format.bits - 1) if format.signed else 0
    if steps.denominator != 1 or not lowest <= steps < lowest + (1 << format.bits):
        return None
    return int(steps) % (1 << format.bits)


def _nearest_float(number: Decimal, format: FloatFormat) -> int | None:
    codes = codes_of(format)
    sign = codes.sign if number.is_signed() else 0
    if number.is_nan():
        return None if format.specials == "finite" else (sign | codes.all_ones) << format.shift
    if (number < 0 and not format.signed) or (number == 0 and not format.subnormals):
        return None
    if number.is_infinite():
        return (sign | codes.infinity) << format.shift if format.specials == "ieee" else None

    # About 60 leading bits and a sticky one round just as the whole number does.
    magnitude = abs(Fraction(number))
    if magnitude >= Fraction(2) ** ((1 << format.exponent) - format.bias):
        return None
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length() - 60
    leading, rest = divmod(magnitude, Fraction(2) ** exponent)
    no = np.array([False])
    significand = np.array([leading | (rest != 0)], np.uint64)
    numbers = Numbers(no, significand, np.array([exponent]), no, no)
    # With one more exponent bit, an overflow shows even where the format has no code for it.
    roomy = FloatFormat(
        format.exponent + 1, format.mantissa, format.bias, "finite", False, format.subnormals
    )
    code = int(encode_float(numbers, roomy, Rounding.NEAREST_EVEN)[0])
    return None if code > codes.largest else (sign | code) << format.shift
