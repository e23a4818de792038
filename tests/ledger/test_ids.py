"""How `generate` gives out ids, and how `ledger retire` takes them back."""

import json
import shutil

import pytest

from support.errors import errors, line_of, rules, succeeded
from support.git import commit
from support.ledgers import LEDGER, generate, ids, write_shard, write_synthetic
from support.projects import ROOT, edit, run, write_overlay

pytestmark = pytest.mark.usefixtures("unproved")

COMPACT = "packed_conversion_fp8_bf16x2.toml"
FOUR = {
    "cvt_rn_satfinite_e4m3x2_bf16x2": "i1030",
    "cvt_rn_satfinite_relu_e4m3x2_bf16x2": "i1031",
    "cvt_rn_satfinite_e5m2x2_bf16x2": "i1032",
    "cvt_rn_satfinite_relu_e5m2x2_bf16x2": "i1033",
}


@pytest.fixture
def root(tmp_path):
    write_synthetic(tmp_path, add=[1, 2], sub=[1])
    generate(tmp_path)
    return tmp_path


def test_the_four_follow_1029_entries_and_an_old_family_grows_at_the_end(tmp_path):
    write_synthetic(tmp_path, add=range(1, 1001), sub=range(1, 30))
    generate(tmp_path)
    base, old_text = commit(tmp_path), (tmp_path / LEDGER).read_text()

    shutil.copy(ROOT / "overlay" / COMPACT, tmp_path / "overlay")
    write_overlay(tmp_path, [COMPACT, "add.toml", "sub.toml"], "i0001")
    assert "4 new ABI ids" in generate(tmp_path)
    assert list(ids(tmp_path).items())[1029:] == list(FOUR.items())
    report = succeeded(run(tmp_path, "check-abi-history", "--base-ref", base))
    assert "1029 base entries preserved, 1033 total" in report

    before = ids(tmp_path)
    write_shard(tmp_path, "add", range(1001))
    generate(tmp_path)
    assert ids(tmp_path) == {**before, "add_s32_by0": "i1034"}
    assert (tmp_path / LEDGER).read_text().startswith(old_text)


def test_this_project_has_the_four_first(catalog):
    assert {record.id: record.abi_id for record in catalog.intrinsics[:4]} == FOUR


def test_an_entry_is_written_as_the_format_says(small):
    generate(small)
    assert (
        '\n[[entry]]\nabi_id = "i1030"\nstatus = "active"\n'
        'catalog_id = "cvt_rn_satfinite_e4m3x2_bf16x2"\n'
        'operation_key = "cvt.rn.satfinite.e4m3x2.bf16x2 r0, a0"\n'
        'raw_rust_signature = { safe = true, arguments = ["u32"], result = "u16" }\n'
    ) in (small / LEDGER).read_text()


def test_ids_go_past_four_digits(tmp_path):
    write_synthetic(tmp_path, "i9999", add=[1, 2])
    generate(tmp_path)
    commit(tmp_path)
    write_shard(tmp_path, "add", [0, 1, 2])
    generate(tmp_path)
    assert list(ids(tmp_path).values()) == ["i9999", "i10000", "i10001"]
    succeeded(run(tmp_path, "check-abi-history", "--base-ref", "HEAD"))
    assert "add_s32_by2" in succeeded(run(tmp_path, "list", "i10000"))


def test_order_gates_and_parameter_names_stay_out_of_the_ledger(root):
    before = (root / LEDGER).read_text()
    write_shard(root, "add", [2, 1], gate="fp8")
    write_overlay(root, ["sub.toml", "add.toml"], "i0500")
    edit(root / "overlay/sub.toml", '"a: s32"', '"minuend: s32"')
    edit(root / "overlay/sub.toml", "result, a, ", "result,minuend ,  ")
    generate(root)
    assert (root / LEDGER).read_text() == before


def test_swapped_lanes_are_a_break(small):
    generate(small)
    edit(small / "overlay/packed_conversion_fp8.toml", "result, hi, lo", "result, lo, hi")
    assert set(rules(run(small, "generate"))) == {"abi-changed"}


@pytest.mark.parametrize("name", ["sub_s32_by1", "i0003", " I0003 "])
def test_retiring_changes_one_word(root, name):
    edit(root / LEDGER, '"i0003"\nstatus = "active"', '"i0003"\nstatus = "active"  # why')
    before = (root / LEDGER).read_text()
    assert "retired i0003 sub_s32_by1" in succeeded(run(root, "ledger", "retire", name))
    after = before.replace('"active"  # why', '"tombstone"  # why')
    assert (root / LEDGER).read_text() == after
    assert "already retired" in succeeded(run(root, "ledger", "retire", name))
    assert (root / LEDGER).read_text() == after


def test_retiring_by_opcode(small):
    generate(small)
    retire = run(small, "ledger", "retire", "cvt.relu.satfinite.rn.e4m3x2.bf16x2")
    assert "retired i1031" in succeeded(retire)


def test_one_unknown_name_retires_nothing(root):
    before = (root / LEDGER).read_text()
    result = run(root, "ledger", "retire", "i0001", "sub_s32_bye1")
    assert rules(result) == ["unknown-intrinsic"]
    assert 'did you mean "sub_s32_by1"' in result.stderr
    assert (root / LEDGER).read_text() == before


def test_a_removed_form_is_retired_and_its_id_and_name_stay_taken(root):
    commit(root)
    write_shard(root, "sub", [2])
    site = f"{LEDGER}:{line_of(root / LEDGER, 'sub_s32_by1')}"
    assert errors(run(root, "generate")) == [("abi-orphaned", site)]
    succeeded(run(root, "ledger", "retire", "sub_s32_by1"))
    generate(root)
    assert ids(root)["sub_s32_by2"] == "i0004"
    assert "i0003" not in (root / "generated/tables/lowering.json").read_text()
    assert "1 new, 1 retired" in succeeded(run(root, "check-abi-history", "--base-ref", "HEAD"))
    write_shard(root, "sub", [1, 2])
    assert rules(run(root, "generate")) == ["abi-revived"]


def test_a_signature_is_corrected_by_following_the_errors(tmp_path):
    write_overlay(tmp_path, ["abs.toml"], "i0001")
    shard = tmp_path / "overlay/abs.toml"
    shard.write_text(
        'schema = 1\nfamily = "integer"\n[[form]]\nopcode = "abs.s32"\n'
        'result = "u32"\narguments = ["a: s32"]\ngate = "everywhere"\n'
    )
    generate(tmp_path)
    commit(tmp_path)
    edit(shard, 'result = "u32"', 'result = "s32"')
    assert rules(run(tmp_path, "generate")) == ["abi-retyped"]
    succeeded(run(tmp_path, "ledger", "retire", "abs.s32"))
    assert rules(run(tmp_path, "generate")) == ["abi-revived"]
    edit(shard, "gate =", 'suffix = "_v2"\ngate =')
    generate(tmp_path)
    assert ids(tmp_path) == {"abs_s32": "i0001", "abs_s32_v2": "i0002"}
    succeeded(run(tmp_path, "check-abi-history", "--base-ref", "HEAD"))
    answer = succeeded(run(tmp_path, "resolve", "abs.s32", "--target", "sm_90", "--json"))
    assert json.loads(answer)["intrinsics"][0]["abi_id"] == "i0002"


def test_a_renamed_form_is_refused(root):
    edit(root / "overlay/sub.toml", "_by{n}", "_minus{n}")
    assert rules(run(root, "generate")) == ["abi-orphaned"]


@pytest.mark.parametrize("command", ["generate", "check"])
def test_a_deleted_ledger_is_not_silently_started_again(root, command):
    (root / LEDGER).unlink()
    assert rules(run(root, command)) == ["ledger-deleted"]
    assert not (root / LEDGER).exists()


def test_entries_written_as_an_inline_array_can_still_grow(root):
    (root / LEDGER).write_text("schema = 1\nintrinsic_abi = 1\nentry = []\n")
    generate(root)
    assert len(ids(root)) == 3
