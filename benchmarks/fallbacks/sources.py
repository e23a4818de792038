"""CUDA C++ for one conversion: by a wrapper, by a forced route, or by CUDA's header."""

from collections.abc import Sequence

from catalog_gen.model import Intrinsic, Route
from catalog_gen.semantics.conversion import Conversion
from catalog_gen.semantics.formats import codes_of

_KINDS = {"e4m3": "fp8x2", "e5m2": "fp8x2", "e2m3": "fp6x2", "e3m2": "fp6x2", "e2m1": "fp4x2"}
_SCALES = {"ue8m0": "e8m0x2", "ue5m3": "ue5m3x2"}
_MODES = {"rn": "cudaRoundNearest", "rz": "cudaRoundZero", "rp": "cudaRoundPosInf"}
_PAIRS = {"f32": "float2", "f16": "__half2_raw", "bf16": "__nv_bfloat162_raw"}
_PACKS_FROM = {"f32": "float2", "f16": "halfraw2", "bf16": "bfloat16raw2"}
_SCALES_FROM = {"f32": "float2", "f16": "half2raw", "bf16": "bfloat162raw"}
_WIDENS_TO = {"f16": "halfraw2", "bf16": "bf162raw"}


def input_bits(conversion: Conversion) -> int:
    return conversion.sources * conversion.source.bits


def function(name: str, conversion: Conversion, body: str, result_bits: int = 32) -> str:
    """`body` finds all lanes in the integer `x`."""
    head = f"uint{result_bits}_t {name}(uint{input_bits(conversion)}_t x)"
    return f"__device__ __forceinline__ {head} {{ {body} }}"


def _arguments(conversion: Conversion) -> Sequence[str]:
    return ["low(x)", "high(x)"][: conversion.sources] if conversion.source.name == "f32" else ["x"]


def by_wrapper(record: Intrinsic, conversion: Conversion) -> str:
    return f"return ptx_intrinsics::portable::{record.id}({', '.join(_arguments(conversion))});"


def by_route(record: Intrinsic, conversion: Conversion, route: Route) -> str:
    result, *slots = (slot.constraint for slot in record.signature.slots)
    text = route.asm.fill([f"%{number}" for number in range(len(slots) + 1)])
    inputs = ", ".join(f'"{c}"({a})' for c, a in zip(slots, _arguments(conversion), strict=True))
    carrier = "uint16_t" if result == "h" else "uint32_t"
    return f'{carrier} y; asm("{text}" : "={result}"(y) : {inputs}); return y;'


def by_header(conversion: Conversion) -> str | None:
    """None where the headers lack the conversion. They have neither .relu nor .pzo."""
    source, result, mode = conversion.source.element, conversion.result.element, conversion.rounding
    if conversion.scale or conversion.lanes != 2 or mode not in _MODES:
        return None
    saturation = "__NV_SATFINITE" if conversion.satfinite else "__NV_NOSAT"
    pair = f"bits_as<{_PAIRS.get(source)}>(x)"
    if kind := _KINDS.get(result):
        if kind == "fp8x2" and mode != "rn":
            return None
        name = f"__NV_{result.upper()}"
        options = f"{saturation}, {name}" if kind == "fp8x2" else f"{name}, {_MODES[mode]}"
        call = f"__nv_cvt_{_PACKS_FROM[source]}_to_{kind}({pair}, {options})"
    elif kind := _SCALES.get(result):
        call = f"__nv_cvt_{_SCALES_FROM[source]}_to_{kind}({pair}, {saturation}, {_MODES[mode]})"
    elif (kind := _KINDS.get(source) or _SCALES.get(source)) and not conversion.satfinite:
        options = f", __NV_{source.upper()}" if source in _KINDS else ""
        call = f"__nv_cvt_{kind}_to_{_WIDENS_TO[result]}(x{options})"
    else:
        return None
    return f"return bits_as<uint32_t>({call});"


def without_negatives(conversion: Conversion, value: str) -> str:
    result = conversion.result
    sign = codes_of(result.format).sign << result.format.shift
    options = f"{result.lanes}, {result.lane_bits}, {sign}u, {str(conversion.relu).lower()}"
    return f"return without_negatives<{options}>({value});"
