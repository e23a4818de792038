"""Evaluates a conversion over arrays."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from catalog_gen.model import FloatFormat, IntegerFormat, Type
from catalog_gen.semantics import hopper
from catalog_gen.semantics.conversion import Conversion
from catalog_gen.semantics.formats import codes_of
from catalog_gen.semantics.numbers import (
    Bits,
    Numbers,
    Patterns,
    decode,
    flush_subnormals,
    join_lanes,
    mask,
    split_lanes,
)
from catalog_gen.semantics.rounding import (
    clamp_negatives,
    clamp_to_unit,
    encode_float,
    encode_integer,
    round_to_whole,
)

_INDEX_BITS = 16


def convert(conversion: Conversion, arguments: Sequence[Patterns]) -> Bits:
    source, result, count = conversion.source, conversion.result, conversion.lanes
    wide = [np.asarray(argument, np.uint64) for argument in arguments]
    lanes = [
        lane
        for argument in wide[: conversion.sources]
        for lane in split_lanes(argument, source.lanes, source.lane_bits)
    ]
    scales: Sequence[Bits | None] = [None] * count
    if scale := conversion.scale:
        factors = split_lanes(wide[conversion.sources], scale.lanes, scale.lane_bits)
        scales = factors * (count // scale.lanes)
    randoms: Sequence[Bits | None] = [None] * count
    if conversion.random_bits:
        randoms = split_lanes(wide[-1], count, result.lane_bits)
    converted = [
        _convert_lane(conversion, *lane) for lane in zip(lanes, scales, randoms, strict=True)
    ]
    if conversion.rest:
        converted.append(wide[-1] & mask(result.bits - count * result.lane_bits))
    return join_lanes(converted, result.lane_bits)


def can_look_up(conversion: Conversion) -> bool:
    """Whether the top 16 bits of a source lane, and whether any other is set, decide its result."""
    source, result = conversion.source.format, conversion.result.format
    if conversion.scale or conversion.random_bits or conversion.rest:
        return False
    if (folded := conversion.source.lane_bits - _INDEX_BITS) <= 0:
        return True
    # The lowest bit of the index stands for the folded ones, so it must lie below the half bit.
    return (
        isinstance(source, FloatFormat)
        and isinstance(result, FloatFormat)
        and result.mantissa + 2 <= source.mantissa - folded
        and codes_of(result).lowest_exponent - result.mantissa - 2
        >= codes_of(source).lowest_exponent - source.mantissa + folded
        and conversion.source.lane_bits < hopper.DOUBLE_BITS
    )


def look_up(conversion: Conversion, arguments: Sequence[Patterns]) -> Patterns:
    """The same as `convert`, from a table of its results. Faster over many values."""
    source, tables = conversion.source, _tables(conversion)
    folded = max(source.lane_bits - _INDEX_BITS, 0)
    indexes: list[Patterns] = []
    for bits in arguments:
        if folded:
            low = (1 << folded) - 1
            bits = ((bits & low) + low | bits) >> folded
        step = source.lane_bits
        indexes += (
            [bits]
            if source.lanes == 1
            else [bits >> lane * step & len(tables[0]) - 1 for lane in range(source.lanes)]
        )
    joined: Patterns = tables[0].take(indexes[0], mode="wrap")
    for table, index in zip(tables[1:], indexes[1:], strict=True):
        joined |= table.take(index, mode="wrap")
    return joined


@lru_cache(maxsize=16)
def _tables(conversion: Conversion) -> list[Patterns]:
    """For each lane, its part of the result by index."""
    width, result = conversion.source.lane_bits, conversion.result
    index_bits = min(width, _INDEX_BITS)
    patterns = np.arange(1 << index_bits, dtype=np.uint64) << width - index_bits
    table = _convert_lane(conversion, patterns, None, None).astype(
        np.min_scalar_type(mask(result.bits))
    )
    return [table << lane * result.lane_bits for lane in range(conversion.lanes)]


def _convert_lane(
    conversion: Conversion, bits: Bits, scale: Bits | None, random: Bits | None
) -> Bits:
    source, result = _format(conversion.source), _format(conversion.result)
    if isinstance(source, FloatFormat) and hopper.flushes_source(conversion):
        bits = flush_subnormals(bits, source)
    numbers = decode(bits, source)
    if conversion.scale and scale is not None:
        factor = decode(scale, _format(conversion.scale))
        exponent = -factor.exponent if conversion.divides else factor.exponent
        numbers = numbers._replace(
            exponent=numbers.exponent + exponent, nan=numbers.nan | factor.nan
        )
    if isinstance(result, IntegerFormat):
        return _to_integer(conversion, numbers, result)

    if conversion.integral:
        numbers = round_to_whole(numbers, conversion.rounding)
    if random is not None and isinstance(source, FloatFormat):
        random = random << 64 - (source.mantissa - result.mantissa)
    code = encode_float(
        numbers,
        result,
        conversion.rounding,
        saturate=conversion.satfinite,
        flush=conversion.ftz and conversion.result.lane_bits == hopper.SINGLE_BITS,
        random=random,
    )
    if conversion.sat:
        return clamp_to_unit(code, result)
    if conversion.relu:
        code = clamp_negatives(code, result)
    if conversion.pzo:
        code[code == codes_of(result).sign << result.shift] = 0
    if isinstance(source, FloatFormat) and numbers.nan.any():
        kept = hopper.converted_nan(conversion, bits[numbers.nan], source, result)
        if kept is not None:
            code[numbers.nan] = kept
    return code


def _to_integer(conversion: Conversion, numbers: Numbers, result: IntegerFormat) -> Bits:
    if conversion.relu:
        numbers = numbers._replace(
            significand=numbers.significand * ~numbers.negative,
            infinite=numbers.infinite & ~numbers.negative,
        )
    saturate = conversion.sat or isinstance(conversion.source.format, FloatFormat)
    code = encode_integer(numbers, result, conversion.rounding, saturate=saturate)
    if conversion.satfinite:
        code[numbers.nan] = mask(result.bits - result.signed)
    else:
        has_64_bits = 64 in (conversion.source.lane_bits, result.bits)
        code[numbers.nan] = has_64_bits << result.bits - 1
    return code


def _format(type_: Type) -> FloatFormat | IntegerFormat:
    assert type_.format is not None, "checked when the conversion was described"
    return type_.format
