"""The model of word-wide conversions, against other sources. test_fallback_bits has the routes."""

import numpy as np
import pytest

from catalog_gen.model import PtxVersion
from catalog_gen.semantics.reference import evaluate
from catalog_gen.semantics.word_conversion import word_conversion_of
from support import cuda
from support.errors import succeeded
from support.outputs import emit_selection
from support.projects import ROOT, run
from support.routes import portable_floors, route_for

ml_dtypes = pytest.importorskip("ml_dtypes")

DTYPES = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "ue8m0": ml_dtypes.float8_e8m0fnu,
    "s8": np.int8,
}
ROWS = 4096

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def numbers(bits, type_):
    """Each lane of each register as an f64, along the last axis."""
    width = type_.lane_bits
    shifts = width * np.arange(type_.lanes)
    codes = (bits.astype(np.int64)[..., None] >> shifts & (1 << width) - 1).reshape(len(bits), -1)
    if type_.element in DTYPES:
        return codes.astype(f"u{max(width // 8, 1)}").view(DTYPES[type_.element]).astype(float)
    return (codes - (codes >> width - 1 << width) * type_.format.signed).astype(float)


def test_every_rounded_conversion_gives_what_ml_dtypes_does(catalog):
    generator, checked = np.random.default_rng(0), 0
    for record in catalog.families["word_conversion"]:
        c = word_conversion_of(record)
        if c.random_bits:
            continue
        arguments = [
            generator.integers(0, 1 << v.type.bits, ROWS) for v in record.signature.arguments
        ]
        exact = numbers(np.stack(arguments[: c.sources], axis=1), c.source)
        if c.scale:
            exact *= numbers(arguments[-1], c.scale)
        if c.zero_point:
            exact -= arguments[-1][:, None] % (1 << c.source.lane_bits)
        if c.interleaved:
            exact = exact.reshape(ROWS, 2, -1).swapaxes(1, 2).reshape(ROWS, -1)
        dtype = DTYPES[c.result.element]
        if c.satfinite:
            largest = float(ml_dtypes.finfo(dtype).max)
            exact = np.clip(exact, -largest, largest)
            exact[np.isnan(exact) & (c.result.element == "e2m1")] = largest
        wanted = exact.astype(dtype).astype(float)
        got = numbers(evaluate(record, arguments), c.result)
        assert np.array_equal(got, wanted, equal_nan=True), record.id
        assert np.array_equal(np.signbit(got[got == 0]), np.signbit(wanted[got == 0])), record.id
        checked += 1
    assert checked == 80


@pytest.mark.parametrize(
    ("name", "value", "below", "above"),
    [
        ("pack_e2m1x8_f32x8_stochastic", 1.25, 1.0, 1.5),
        ("pack_e2m1x8_f32x8_stochastic", -0.125 - 2**-12, -0.0, -0.5),
        ("pack_e4m3x4_f32x4_stochastic", 417.0, 416.0, 448.0),
        ("pack_e5m2x4_f32x4_stochastic", 2**-16 + 2**-20, 2**-16, 2**-15),
    ],
)
def test_stochastic_rounding_is_unbiased_in_every_lane(catalog, name, value, below, above):
    """These fractions end within 12 bits, so a lane's top 12 random bits decide."""
    record = catalog.by_id[name]
    c = word_conversion_of(record)
    tops = np.arange(ROWS, dtype=np.uint64) << 20 | np.arange(ROWS, dtype=np.uint64) * 251
    for lane in range(c.lanes):
        rbits = (tops << 32 | tops) >> 32 // c.lanes * lane & 0xFFFFFFFF
        packed = evaluate(record, [*[np.float32(value).view(np.uint32)] * c.lanes, rbits])
        rounded = numbers(packed, c.result)[:, lane]
        assert (set(rounded), rounded.mean()) == ({below, above}, value)


def test_eval_prints_the_registers_as_one_number(tmp_path):
    calls = {
        "unpack_f16x4_s8x4 0x80FF0201": "0xD800BC0040003C00",
        "unpack_f16x4_s8x4_interleaved 1,2,-1,-128": "0xD8004000BC003C00",
        "unpack_bf16x8_e2m1x8 0x00000071": "0x00000000000000000000000040C03F00",
        "unpack_s8x8_s4x8 0x8000007F": "0xF8000000000007FF",
        "pack_e5m2x4_f32x4_nosat 1e6 -61440 61439 nan": "0x7F7BFC7C",
        "pack_e4m3x4_f16x4_nosat 464,464.25 -inf,1": "0x38FF7F7E",
    }
    (tmp_path / "calls").write_text("\n".join(calls))
    printed = succeeded(run(ROOT, "eval", "--batch", str(tmp_path / "calls")))
    assert printed.split() == list(calls.values())
    decoded = succeeded(
        run(ROOT, "eval", "--decode", "unpack_f16x4_u8x4_zero_point", "0x0201", "2")
    )
    assert decoded.split()[1] == "-1.0,0.0,-2.0,-2.0"


@pytest.mark.parametrize(
    ("name", "target", "instruction"),
    [
        ("unpack_f16x8_e2m1x8", "sm_120a", "cvt.rn.f16x2.e2m1x2"),
        ("unpack_bf16x8_e2m1x8_scaled_ue8m0", "sm_100f", "cvt.rn.bf16x2.e2m1x2"),
        ("pack_e2m1x8_f32x8", "sm_100a", "cvt.rn.satfinite.e2m1x2.f32"),
        ("unpack_f16x4_e4m3x4", "sm_89", "cvt.rn.f16x2.e4m3x2"),
    ],
)
def test_a_target_that_has_the_instruction_uses_it(catalog, name, target, instruction):
    record, newest = catalog.by_id[name], PtxVersion(9, 4)
    assert instruction in route_for(catalog, record, target, newest).asm.text
    assert instruction not in route_for(catalog, record, "sm_80", newest).asm.text


def test_each_has_a_route_on_every_target_and_version(catalog):
    firsts = {name: target.first_ptx for name, target in catalog.platform.targets.items()}
    del firsts["sm_60"]  # It lacks dp2a, which some of them use.
    records = catalog.families["word_conversion"]
    assert all(firsts.items() <= portable_floors(catalog, record).items() for record in records)


def test_the_matrix_vector_example_compiles_for_old_and_new_targets(project, tmp_path):
    used = ["unpack_f16x8_s4x8_interleaved", "fma_rn_f16x2"]
    include = emit_selection(project, tmp_path, "cuda", used) / "include"
    source = (ROOT / "examples/int4_matvec/matvec.cu").read_text()
    for target in ("sm_75", "sm_120a"):
        compilation = cuda.nvrtc(source, target, include, cuda.headers_option())
        assert compilation.ptx, compilation.log
