"""Parses `name: type` declarations of results, arguments and temporaries."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NoReturn, cast

from catalog_gen.admit.limits import MAX_VECTOR_LENGTH
from catalog_gen.admit.names import check_name
from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, did_you_mean, quoted
from catalog_gen.model import Address, Platform, Type, Value

_NUMBER = r"-?(?:0x[0-9a-fA-F]{1,8}|0|[1-9][0-9]{0,9})"
_PRODUCT = r"[1-9][0-9]{0,5}(?:[*/][1-9][0-9]{0,5})*"
_REGISTER = re.compile(rf"(\w+)(?:\[({_PRODUCT}|ceil\({_PRODUCT}\))\])?")
_ADDRESS = re.compile(r"addr\(([\w:]+),(read|write|readwrite)(?:,(\w+))?\)")
_RANGE = re.compile(rf"imm\(({_NUMBER})\.\.({_NUMBER})(?:by([1-9][0-9]{{0,9}}))?\)")
_CHOICES = re.compile(rf"imm\(({_NUMBER}(?:,{_NUMBER})*)\)")
_SYNTAX = (
    "write `name: f32`, `name: b32[4]`, `name: addr(global, read, f32)`, "
    "`name: imm(4, 8)` or `name: imm(24..256 by 8)`"
)


def parse_value(text: str, platform: Platform, site: Site, kind: str = "operand") -> Value:
    name, colon, written = text.partition(":")
    written = "".join(written.split())
    if colon:
        kind = "immediate" if written.startswith("imm(") else kind
        name = check_name(name.strip(), f"{kind} name", site)
    if match := _REGISTER.fullmatch(written):
        count = _count(match[2], text, site) if match[2] else None
        return Value(name, known_type(match[1], platform, site), count)
    if match := _ADDRESS.fullmatch(written):
        if (space := platform.spaces.get(match[1])) is None:
            message = f"{quoted(match[1])} is not a state space"
            remedy = did_you_mean(match[1], platform.spaces)
            raise CatalogError(Diagnostic("unknown-space", message, remedy, site))
        access = cast(Literal["read", "write", "readwrite"], match[2])
        pointee = known_type(match[3], platform, site) if match[3] else None
        return Value(
            name, platform.types[f"u{space.bits}"], address=Address(space, access, pointee)
        )
    if match := _RANGE.fullmatch(written):
        allowed = range(int(match[1], 0), int(match[2], 0) + 1, int(match[3] or 1))
        return _immediate(name, allowed, text, platform, site)
    if match := _CHOICES.fullmatch(written):
        choices = tuple(sorted({int(number, 0) for number in match[1].split(",")}))
        return _immediate(name, choices, text, platform, site)
    _refuse(text, _SYNTAX, site)


def known_type(name: str, platform: Platform, site: Site) -> Type:
    if name in platform.types:
        return platform.types[name]
    remedy = did_you_mean(platform.aliases.get(name.lower(), name), platform.types)
    raise CatalogError(Diagnostic("unknown-type", f"{quoted(name)} is not a type", remedy, site))


def _count(expression: str, text: str, site: Site) -> int:
    """A vector's length: whole numbers joined by `*` and `/`, such as `16*8/32` or `ceil(8/32)`."""
    count = Fraction(1)
    for operator, number in re.findall(r"([*/]?)(\d+)", expression):
        count = count / int(number) if operator == "/" else count * int(number)
    if expression.startswith("ceil"):
        count = Fraction(math.ceil(count))
    if count.denominator != 1 or not 1 <= count <= MAX_VECTOR_LENGTH:
        _refuse(text, f"a vector holds a whole number of 1 to {MAX_VECTOR_LENGTH} registers", site)
    return int(count)


def _immediate(
    name: str, allowed: Sequence[int], text: str, platform: Platform, site: Site
) -> Value:
    if not allowed:
        _refuse(text, "write the range's low end first", site)
    signed = allowed[0] < 0
    if allowed[0] < -(1 << 31) or allowed[-1] >= 1 << (32 - signed):
        _refuse(text, "an immediate must fit in 32 bits", site)
    return Value(name, platform.types["s32" if signed else "u32"], allowed=allowed)


def _refuse(text: str, remedy: str, site: Site) -> NoReturn:
    message = f"{quoted(text)} is not a valid declaration"
    raise CatalogError(Diagnostic("invalid-declaration", message, remedy, site))
