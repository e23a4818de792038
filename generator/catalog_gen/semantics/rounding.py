"""The one rounding routine, and the encoders that apply it to each kind of format."""

import numpy as np

from catalog_gen.model import FloatFormat, IntegerFormat
from catalog_gen.semantics.formats import codes_of
from catalog_gen.semantics.numbers import Bits, Exponents, Flags, Numbers, bit_length, mask
from catalog_gen.semantics.rounding_mode import Rounding

_HALF = np.uint64(1 << 63)


def count_steps(
    numbers: Numbers, step: Exponents | int, mode: Rounding, random: Bits | None = None
) -> Bits:
    """Each magnitude as a whole number of `2**step`, modulo 2**64.

    `random` is for stochastic rounding: a fraction of a step, with its point left of bit 63.
    """
    significand, dropped = numbers.significand, step - numbers.exponent
    # NumPy shifts by 64 or more to zero, and a negative count is such a count once it is unsigned.
    right = np.maximum(dropped, 0).view(np.uint64)
    kept = significand >> right << np.maximum(-dropped, 0).view(np.uint64)
    if mode is Rounding.TOWARD_ZERO:
        return kept
    if mode in (Rounding.DOWN, Rounding.UP):
        inexact = significand >> right << right != significand
        away: Flags = inexact & (numbers.negative == (mode is Rounding.DOWN))
    else:
        fraction = significand << (64 - right) | significand >> (right - 64)
        if random is not None:
            away = fraction > ~random
        elif mode is Rounding.NEAREST_AWAY:
            away = fraction >= _HALF
        else:
            away = fraction > _HALF - (kept & 1)
    return kept + away


def round_to_whole(numbers: Numbers, mode: Rounding) -> Numbers:
    step = np.maximum(numbers.exponent, 0)
    return numbers._replace(significand=count_steps(numbers, step, mode), exponent=step)


def encode_float(
    numbers: Numbers,
    format: FloatFormat,
    mode: Rounding,
    *,
    saturate: bool = False,
    flush: bool = False,
    random: Bits | None = None,
) -> Bits:
    """NaN becomes the canonical NaN. An unsigned format takes the magnitude.

    `flush` zeroes what is below the normal range after rounding to full precision.
    """
    codes = codes_of(format)
    if not format.signed:
        numbers = numbers._replace(negative=np.zeros_like(numbers.negative))
    leading = numbers.exponent + bit_length(numbers.significand) - 1
    lowest = codes.lowest_exponent - flush
    binade = np.maximum(leading, lowest)
    steps = count_steps(numbers, binade - format.mantissa, mode, random)
    # The leading bit of `steps`, and any carry out of it, add themselves to the exponent field.
    binades = np.minimum(binade - lowest, 1 << format.exponent)
    code = (binades * (steps != 0) << format.mantissa).view(np.uint64) + steps
    if flush or not format.subnormals:
        # The lowest binade has the field 0, so every field is one less.
        code = np.maximum(code, 1 << format.mantissa) - (1 << format.mantissa)
        code *= code >= codes.smallest_normal

    infinity = np.uint64(codes.largest if saturate else codes.infinity)
    code = np.minimum(code, infinity)
    if mode in (Rounding.TOWARD_ZERO, Rounding.DOWN, Rounding.UP):
        # As in IEEE 754, rounding toward zero never overflows.
        inward = mode is Rounding.TOWARD_ZERO or numbers.negative == (mode is Rounding.UP)
        code -= (code > codes.largest) & inward
    code[numbers.infinite] = infinity
    code |= numbers.negative * np.uint64(codes.sign)
    code[numbers.nan] = codes.all_ones
    return code << format.shift


def encode_integer(
    numbers: Numbers, format: IntegerFormat, mode: Rounding, *, saturate: bool
) -> Bits:
    """Clamps to the format's range, or else wraps around. The caller decides what NaN gives."""
    steps = count_steps(numbers, -format.fraction, mode)
    if saturate:
        highest = mask(format.bits - format.signed)
        lowest = highest + 1 if format.signed else np.uint64(0)
        limit = np.where(numbers.negative, lowest, highest)
        width = numbers.exponent + format.fraction + bit_length(numbers.significand)
        huge = numbers.infinite | (width > 64) & (numbers.significand != 0)
        steps = np.where(huge, limit, np.minimum(steps, limit))
    return np.where(numbers.negative, -steps, steps) & mask(format.bits)


def clamp_negatives(bits: Bits, format: FloatFormat) -> Bits:
    """`.relu`: whatever has its sign set becomes +0. The canonical NaN does not."""
    return bits * (bits & codes_of(format).sign << format.shift == 0)


def clamp_to_unit(bits: Bits, format: FloatFormat) -> Bits:
    """`.sat`: clamps to between +0 and 1, and turns NaN into +0."""
    codes = codes_of(format)
    in_range = bits <= codes.infinity << format.shift
    return np.minimum(bits, codes.one << format.shift) * in_range
