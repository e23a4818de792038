"""The runtime stage on a real GPU: it passes what is right, and fails what is not."""

from dataclasses import replace

import pytest

from catalog_gen.semantics import reference
from support.gpu import executed, matrix_project, require_gpu
from support.projects import edit, run

pytestmark = pytest.mark.gpu

PAIR = "cvt_rn_satfinite_e4m3x2_f32"
PRODUCT = "mma_sync_aligned_m16n8k32_row_col_s32_u8_u8_s32"


@pytest.fixture(autouse=True)
def gpu():
    require_gpu(at_least=89)


def record(root, *options):
    return run(root, "evidence", "record", "--stage", "runtime", *options)


def assert_fails(root, name):
    result = record(root, "--only", name, "--force")
    assert result.exit_code == 1
    assert f"error[runtime-mismatch]: {name} gave other bits" in result.stderr
    assert ": got 0x" in result.stderr
    assert name not in executed(root)
    print(result.stderr)


def test_recording_marks_what_ran_and_then_has_nothing_to_do(small):
    assert record(small).exit_code == 0
    assert PAIR in executed(small)
    assert "bundled 0" in record(small).stdout


def test_a_swapped_lane_fails(small):
    edit(small / "overlay/packed_conversion_fp8.toml", "result, hi, lo", "result, lo, hi")
    assert_fails(small, PAIR)


def test_a_model_that_rounds_ties_away_fails(small, monkeypatch):
    right = reference.evaluate

    def wrong(record, arguments):
        return right(replace(record, opcode=record.opcode.replace(".rn.", ".rna.")), arguments)

    monkeypatch.setattr(reference, "evaluate", wrong)
    assert_fails(small, PAIR)


def test_a_model_that_is_wrong_on_one_input_fails(small, monkeypatch):
    right = reference.evaluate

    def wrong(record, arguments):
        bits = right(record, arguments)
        bits[1_000_000] ^= 1
        return bits

    monkeypatch.setattr(reference, "evaluate", wrong)
    assert_fails(small, PAIR)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("catalog/fragments.toml", '"e0 e1 t0 t1 e3"', '"e1 e0 t0 t1 e3"'),
        ("catalog/types.toml", "u8 = { bits = 8, signed = false", "u8 = { bits = 8, signed = true"),
    ],
)
def test_a_wrong_layout_or_signedness_fails(tmp_path, file, old, new):
    root = matrix_project(tmp_path, with_runs=False)
    assert record(root, "--only", PRODUCT).exit_code == 0
    edit(root / file, old, new)
    assert_fails(root, PRODUCT)
