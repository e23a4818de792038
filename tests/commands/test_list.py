"""`list`."""

import json

import pytest

from support.errors import rules, succeeded
from support.projects import run
from support.refusals import SHARD, write_tiny_project

BYTES = """
[[form]]
opcode = "cvt.rni.sat.{dst}.f32"
axes = { dst = ["u8", "s8"] }
product_count = 2
result = "{dst}"
arguments = ["a: f32"]
gate = "everywhere"
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """1 to 4 pack from bf16x2 and 5 to 8 from f32; 9 and 10 give bytes."""
    root = write_tiny_project(tmp_path_factory.mktemp("tiny"))
    with (root / SHARD).open("a") as shard:
        shard.write(BYTES)
    return root


def rows(root, *arguments):
    return json.loads(succeeded(run(root, "list", *arguments, "--json")))


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ("", range(1, 11)),
        ("cvt*e5m2x2_bf16x2", [3, 4]),
        ("CVT.*.relu.*.f32", [7, 8]),
        ("rni", [9, 10]),
        ("i0007", [7]),
        ("cvt.relu.rn.satfinite.e4m3x2.f32", [7]),
        ("dst=ui8", [9]),
        ("DST=f8E4M3FN", [1, 2, 5, 7]),
        ("dst=f8E4M3FNx2 relu=true", [2, 7]),
        ("type=bfloat", [1, 2, 3, 4]),
        ("bfloat relu=false", [1, 3]),
        ("family=packed_conversion *s8*", [10]),
        ("--target sm89", range(5, 11)),
        ("--target sm_75", [9, 10]),
        ("type=f64", []),
        ("nothing", []),
    ],
)
def test_filters(root, filters, numbers):
    assert [int(row["abi_id"][1:]) for row in rows(root, *filters.split())] == list(numbers)


@pytest.mark.parametrize(
    ("text", "rule", "guess"),
    [("dts=u8", "unknown-axis", "dst"), ("relu=ture", "unknown-axis-value", "true")],
)
def test_a_mistyped_filter_is_not_an_empty_list(root, text, rule, guess):
    result = run(root, "list", text)
    assert rules(result, 2) == [rule]
    assert f'did you mean "{guess}"' in result.stderr


def test_a_json_row(root):
    (row,) = rows(root, "cvt_rn_satfinite_e4m3x2_f32")
    assert {key: row[key] for key in ("abi_id", "family", "opcode", "runtime_validation")} == {
        "abi_id": "i0005",
        "family": "packed_conversion",
        "opcode": "cvt.rn.satfinite.e4m3x2.f32",
        "runtime_validation": "unexecuted",
    }
    assert list(row["native"].items())[:3] == [
        ("sm_89", "8.1"),
        ("sm_90", "7.8"),
        ("sm_90a", "8.0"),
    ]
    assert row["portable"].keys() >= row["native"].keys()


def test_the_table_has_one_line_for_each_and_the_count_stays_out_of_pipes(root):
    result = run(root, "list", "rni", "--target", "sm_80")
    assert succeeded(result).splitlines() == [
        "i0009  cvt_rni_sat_u8_f32  PTX 7.0  (a: f32) -> u8",
        "i0010  cvt_rni_sat_s8_f32  PTX 7.0  (a: f32) -> s8",
    ]
    assert result.stderr == "2 intrinsics\n"


def test_every_conversion_has_a_source_and_a_destination_axis(catalog):
    conversions = [record for record in catalog.intrinsics if record.module == "convert"]
    assert [r.id for r in conversions if not {"src", "dst"} <= r.axes.keys()] == []
