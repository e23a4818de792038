"""Files as editors, formatters and Windows checkouts leave them give the same output."""

import json
import shutil
import tomllib

import pytest

from support.errors import rules, succeeded
from support.ledgers import LEDGER, ids
from support.projects import edit, run, snapshot
from support.properties import toml_text
from support.refusals import SHARD, write_tiny_project


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return [reversed_keys(item) for item in value] if isinstance(value, list) else value


def reordered(path):
    if path.suffix == ".json":
        return json.dumps(reversed_keys(json.loads(path.read_text())), indent=4)
    return toml_text(reversed_keys(tomllib.loads(path.read_text())))


FORMS = {
    "BOM": lambda path: "\ufeff" + path.read_text(),
    "CRLF": lambda path: path.read_text().replace("\n", "\r\n"),
    "no last newline": lambda path: path.read_text().rstrip(),
    "reordered keys": reordered,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_input_saved_another_way(small, form):
    succeeded(run(small, "generate"))
    clean = snapshot(small / "generated")
    shutil.rmtree(small / "generated")
    for name in snapshot(small):
        (small / name).write_bytes(form(small / name).encode())
    ledger = (small / LEDGER).read_bytes()
    succeeded(run(small, "generate"))
    assert snapshot(small / "generated") == clean
    assert (small / LEDGER).read_bytes() == ledger


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_ledger_saved_another_way_still_grows_and_retires(tmp_path, unproved, form):
    root = write_tiny_project(tmp_path)
    succeeded(run(root, "generate", "--emit", "tables"))
    before = ids(root)
    (root / LEDGER).write_bytes(form(root / LEDGER).encode())
    edit(root / SHARD, '"e5m2x2"', '"e2m3x2"')
    succeeded(run(root, "ledger", "retire", "i0006", "i0008"))
    assert "2 new ABI ids" in succeeded(run(root, "generate", "--emit", "tables"))
    assert list(ids(root).items())[:8] == list(before.items())


def test_a_checkout_with_crlf_line_ends_is_up_to_date(small):
    succeeded(run(small, "generate"))
    for name, data in snapshot(small).items():
        (small / name).write_bytes(data.replace(b"\n", b"\r\n"))
    succeeded(run(small, "check"))
    assert "0 files written" in succeeded(run(small, "generate"))


def test_the_order_of_the_compact_shards_formats_does_not_matter(small):
    before = succeeded(run(small, "list", "--json"))
    compact = small / "overlay/packed_conversion_fp8_bf16x2.toml"
    edit(compact, '"e4m3x2", "e5m2x2"', '"e5m2x2", "e4m3x2"')
    assert succeeded(run(small, "list", "--json")) == before


def test_utf_16_is_refused_by_name(tmp_path):
    root = write_tiny_project(tmp_path)
    (root / SHARD).write_bytes((root / SHARD).read_text().encode("utf-16"))
    assert rules(run(root, "list")) == ["not-utf8"]


@pytest.mark.parametrize(
    ("line", "named"),
    [('gate\u00a0= "fp8"', "NO-BREAK SPACE in column 5"), ("gate = \u201cfp8\u201d", "QUOTATION")],
)
def test_a_pasted_lookalike_is_named(tmp_path, line, named):
    root = write_tiny_project(tmp_path)
    edit(root / SHARD, 'gate = "fp8"', line)
    assert named in run(root, "list").stderr


@pytest.mark.parametrize(("old", "new"), [('"tool"', '"tol"'), ('"schema": 1,', "<<<<<<< HEAD")])
def test_damaged_evidence_is_to_be_recorded_again_not_edited(tmp_path, old, new):
    root = write_tiny_project(tmp_path)
    edit(root / "evidence/packed_conversion/ptxas.json", old, new)
    assert rules(run(root, "generate")) == ["evidence-damaged"]
