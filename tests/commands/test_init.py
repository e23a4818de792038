"""`init`, and a team's first steps in the catalog that it starts."""

import json

import pytest

from support.errors import rules, succeeded
from support.git import commit
from support.ledgers import ids
from support.projects import edit, run, snapshot


def init(folder, *options):
    return run(folder.parent, "init", folder, *options)


def test_a_new_catalog_generates_under_names_and_ids_of_its_own(tmp_path):
    root = tmp_path / "Acme GPU"
    assert f"cd '{root}'" in succeeded(init(root))
    assert not (root / "catalog").exists()
    assert "4 new ABI ids" in succeeded(run(root, "generate"))
    succeeded(run(root, "check"))
    assert list(ids(root).values()) == ["i0001", "i0002", "i0003", "i0004"]
    assert (root / "generated/cuda/include/acme_gpu_intrinsics.cuh").exists()
    table = json.loads((root / "generated/tables/lowering.json").read_text())
    assert table["intrinsics"][0]["symbol"] == "__acme_gpu_intrinsics_abi_v1_i0001"
    borrowed = [path for path, data in snapshot(root).items() if b"ptx_intrinsics" in data]
    assert borrowed == ["generated/schema/overlay.json"], "only as the schema's defaults"
    for path in (root / "overlay").iterdir():
        assert (path.parent / path.read_text().split()[1]).is_file()


def test_a_team_adds_an_instruction(tmp_path):
    pytest.importorskip("nvidia.cu13", reason="needs the toolchain extra")
    root = tmp_path / "team"
    succeeded(init(root))
    succeeded(run(root, "generate"))
    commit(root)
    (root / "overlay/bits.toml").write_text(
        'schema = 1\nfamily = "bits"\n[[form]]\nopcode = "popc.b32"\nresult = "u32"\n'
        'arguments = ["a: b32"]\ngate = "everywhere"\n'
    )
    assert rules(run(root, "generate")) == ["unlisted-shard"]
    edit(root / "overlay/overlay.toml", "\n]", '\n    "bits.toml",\n]')
    assert rules(run(root, "generate")) == ["evidence-missing"]
    succeeded(run(root, "evidence", "record"))
    succeeded(run(root, "generate"))
    report = succeeded(run(root, "check-abi-history", "--base-ref", "HEAD"))
    assert "4 base entries preserved, 5 total" in report


@pytest.mark.parametrize(
    ("folder", "options", "package"),
    [
        ("2027", [], "team_intrinsics"),
        ("class", [], "class_intrinsics"),
        ("my-intrinsics", [], "my_intrinsics"),
        ("x", ["--name", "acme_intrinsics"], "acme_intrinsics"),
    ],
)
def test_names(tmp_path, folder, options, package):
    succeeded(init(tmp_path / folder, *options))
    assert f'rust_crate = "{package}"' in (tmp_path / folder / "overlay/overlay.toml").read_text()


@pytest.mark.parametrize(
    ("name", "rule"), [("ptx", "reserved-name"), ('a"b', "invalid-name"), ("", "invalid-name")]
)
def test_a_bad_name_writes_nothing(tmp_path, name, rule):
    assert rules(init(tmp_path / "new", "--name", name), 2) == [rule]
    assert not (tmp_path / "new").exists()


def test_an_existing_repository_gains_a_catalog_once(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    succeeded(init(tmp_path))
    before = snapshot(tmp_path)
    assert before["README.md"] == b"mine"
    assert rules(init(tmp_path, "--name", "other")) == ["folder-taken"]
    assert snapshot(tmp_path) == before


def test_own_platform_facts_replace_the_bundled_ones(tmp_path):
    succeeded(init(tmp_path, "--own-platform"))
    edit(tmp_path / "catalog/gates.toml", "\nfp8 =", "\nours =")
    assert "unknown-gate" in rules(run(tmp_path, "list"))
