"""What a conversion does, read from its record's modifiers and signature."""

from dataclasses import dataclass
from functools import lru_cache

from catalog_gen.model import FloatFormat, Intrinsic, Type
from catalog_gen.semantics.rounding_mode import Rounding

KIND = "convert"

_ROUNDINGS = {mode + whole: mode for mode in Rounding for whole in ("", "i")}
_FLAGS = ("ftz", "sat", "satfinite", "relu", "pzo", "pack")
_SCALED = ("scaled::n1::ue8m0", "scaled::n2::ue8m0")


@dataclass(frozen=True, slots=True)
class Conversion:
    """The wrapper takes `sources` arguments of type `source`, lowest lane first, and then those of
    `scale`, `random_bits` and `rest` that apply, in that order.
    """

    source: Type
    sources: int
    result: Type
    rounding: Rounding
    """To nearest even where the opcode names no mode."""
    integral: bool
    """Rounds to a whole number."""
    ftz: bool
    sat: bool
    satfinite: bool
    relu: bool
    pzo: bool
    scale: Type | None
    """One factor for all lanes, or one for each."""
    random_bits: bool
    rest: bool
    """The last argument's low lanes fill the result above the converted ones."""

    @property
    def lanes(self) -> int:
        """How many values are converted."""
        return self.sources * self.source.lanes

    @property
    def divides(self) -> bool:
        """A scale divides on the way to a narrower type, and multiplies on the way back."""
        return self.result.lane_bits < self.source.lane_bits


def conversion_of(record: Intrinsic) -> Conversion | None:
    """None unless the record is a conversion that the model can evaluate."""
    meaning = record.semantics
    if not meaning or meaning.kind != KIND or meaning.parameters.get("unmodelled"):
        return None
    described = record.signature.is_elementwise and describe_conversion(record)
    return described if isinstance(described, Conversion) else None


@lru_cache(maxsize=8192)
def describe_conversion(record: Intrinsic) -> Conversion | str:
    """The conversion, or the reason why the record does not describe one."""
    results, arguments = record.signature.results, record.signature.arguments
    values = (*results, *arguments)
    source, result = arguments[0].type, results[0].type
    if source.format is None or result.format is None:
        return "its source and its result must have number formats"

    words = record.opcode.split(".")[1:]
    types = {name for value in values for name in (value.type.name, value.type.element)}
    known = {*_ROUNDINGS, *_FLAGS, *_SCALED, *types, f"b{result.bits}"}
    if unknown := [word for word in words if word not in known]:
        return f"the model does not know the modifier .{unknown[0]}"
    mode = next((word for word in words if word in _ROUNDINGS), Rounding.NEAREST_EVEN)

    scaled = any(word in _SCALED for word in words)
    random_bits = _ROUNDINGS[mode] is Rounding.STOCHASTIC
    rest = "pack" in words and arguments[-1].type is not source
    sources = len(arguments) - scaled - random_bits - rest
    lanes = sources * source.lanes
    if any(value.type is not source for value in arguments[:sources]) or not (
        0 < lanes < result.lanes if rest else lanes == result.lanes
    ):
        return f"its arguments do not give the lanes of one {result.name}"
    scale = arguments[sources].type if scaled else None
    if scale and not (_is_power_of_two(scale) and scale.lanes in (1, lanes)):
        return f"{scale.name} is not a power of two for each lane or for all"
    if random_bits and not _has_room_for_random_bits(source, result, arguments[-1].type):
        return "its lanes have fewer random bits than they discard"
    return Conversion(
        source=source,
        sources=sources,
        result=result,
        rounding=_ROUNDINGS[mode],
        integral=mode.endswith("i"),
        ftz="ftz" in words,
        sat="sat" in words,
        satfinite="satfinite" in words,
        relu="relu" in words,
        pzo="pzo" in words,
        scale=scale,
        random_bits=random_bits,
        rest=rest,
    )


def _is_power_of_two(scale: Type) -> bool:
    number = scale.format
    return isinstance(number, FloatFormat) and not (
        number.mantissa or number.signed or number.subnormals
    )


def _has_room_for_random_bits(source: Type, result: Type, random: Type) -> bool:
    if isinstance(source.format, FloatFormat) and isinstance(result.format, FloatFormat):
        return 0 < source.format.mantissa - result.format.mantissa <= random.bits // result.lanes
    return False
