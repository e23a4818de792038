"""Sums, products, quotients and roots that keep enough bits to be rounded once, correctly.

Arguments have `precision` significant bits. A result that is cut short has its lowest bit set, well
below the place where it will be rounded.
"""

import numpy as np

from catalog_gen.semantics.numbers import Bits, Numbers, bit_length
from catalog_gen.semantics.rounding_mode import Rounding

_GUARD_BITS = 4
_MACHINE_BITS = 62
_ZERO_EXPONENT = -(1 << 20)
_long_bit_length = np.frompyfunc(int.bit_length, 1, 1)


def add(a: Numbers, b: Numbers, precision: int, mode: Rounding) -> Numbers:
    return _narrowed(_sum(_normalised(a, precision), _normalised(b, precision), mode))


def multiply(a: Numbers, b: Numbers, precision: int) -> Numbers:
    return _narrowed(_product(a, b, precision))


def multiply_add(a: Numbers, b: Numbers, c: Numbers, precision: int, mode: Rounding) -> Numbers:
    product, c = _product(a, b, precision), _normalised(c, precision)
    addend = c.significand.astype(product.significand.dtype) << precision
    c = c._replace(significand=addend, exponent=c.exponent - precision)
    return _narrowed(_sum(product, c, mode))


def divide(a: Numbers, b: Numbers, precision: int) -> Numbers:
    a, b = _normalised(a, precision), _normalised(b, precision)
    divisor = np.maximum(b.significand, 1)
    quotient, remainder = np.divmod(a.significand, divisor)
    places = precision + _GUARD_BITS
    for done in range(0, places, _MACHINE_BITS - precision):
        step = min(_MACHINE_BITS - precision, places - done)
        digits, remainder = np.divmod(remainder << step, divisor)
        quotient = quotient << step | digits
    a_zero, b_zero = a.significand == 0, b.significand == 0
    return Numbers(
        a.negative ^ b.negative,
        (quotient | (remainder != 0)) * ~b.infinite,
        a.exponent - b.exponent - places,
        a.infinite | b_zero,
        a.nan | b.nan | a.infinite & b.infinite | a_zero & b_zero,
    )


def square_root(a: Numbers, precision: int) -> Numbers:
    a = _normalised(a, precision)
    places = precision + 5 + (a.exponent - precision - 5 & 1)  # Leaves an even exponent.
    # The radicand overflows, but its difference from a nearby square does not.
    radicand = a.significand.view(np.int64) << places
    root = np.sqrt(np.ldexp(a.significand.astype(np.float64), places)).astype(np.int64)
    root += (radicand - root * root) // np.maximum(2 * root, 1)
    root -= radicand - root * root < 0
    significand = (root | (radicand != root * root)).view(np.uint64)
    nan = a.nan | a.negative & (a.significand != 0)
    return Numbers(a.negative, significand, a.exponent - places >> 1, a.infinite, nan)


def _normalised(a: Numbers, precision: int) -> Numbers:
    shift = precision - bit_length(a.significand)
    exponent = np.where(a.significand == 0, _ZERO_EXPONENT, a.exponent - shift)
    return a._replace(significand=a.significand << shift.view(np.uint64), exponent=exponent)


def _product(a: Numbers, b: Numbers, precision: int) -> Numbers:
    """In Python's integers if a machine word is too short."""
    a, b = _normalised(a, precision), _normalised(b, precision)
    dtype = np.dtype(np.int64 if 2 * precision + _GUARD_BITS <= _MACHINE_BITS else object)
    significand = a.significand.astype(dtype) * b.significand.astype(dtype)
    infinite = a.infinite | b.infinite
    nan = a.nan | b.nan | infinite & ((a.significand == 0) | (b.significand == 0))
    return Numbers(a.negative ^ b.negative, significand, a.exponent + b.exponent, infinite, nan)


def _sum(a: Numbers, b: Numbers, mode: Rounding) -> Numbers:
    """The significands have the same length, give or take a bit."""
    exponent = np.maximum(a.exponent, b.exponent)

    def aligned(term: Numbers) -> Bits:
        is_long = term.significand.dtype == object
        whole = (term.significand if is_long else term.significand.view(np.int64)) << _GUARD_BITS
        shift = exponent - term.exponent
        kept = whole >> shift
        return (kept | (kept << shift != whole)) * (1 - 2 * term.negative)

    total = aligned(a) + aligned(b)
    zero_is_negative = a.negative | b.negative if mode is Rounding.DOWN else a.negative & b.negative
    negative = np.where(total == 0, zero_is_negative, total < 0)
    infinite = a.infinite | b.infinite
    negative = np.where(infinite, np.where(a.infinite, a.negative, b.negative), negative)
    nan = a.nan | b.nan | a.infinite & b.infinite & (a.negative ^ b.negative)
    return Numbers(negative, abs(total), exponent - _GUARD_BITS, infinite, nan)


def _narrowed(a: Numbers) -> Numbers:
    significand, exponent = a.significand, a.exponent
    if significand.dtype == object:
        shift = np.maximum(np.asarray(_long_bit_length(significand), np.int64) - _MACHINE_BITS, 0)
        kept = significand >> shift
        significand, exponent = kept | (kept << shift != significand), exponent + shift
    return a._replace(significand=significand.astype(np.uint64), exponent=exponent)
