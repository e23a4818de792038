"""`check-abi-history` compares targets with the base's lowering table."""

import json

import pytest

from support.errors import errors, rules, succeeded
from support.git import commit
from support.ledgers import generate, write_shard, write_synthetic
from support.projects import edit, run

pytestmark = pytest.mark.usefixtures("unproved")

TABLE = "generated/tables/lowering.json"


def set_gate(root, ptx, min_sm):
    write_shard(root, "add", [1, 2], gate="own")
    with (root / "overlay/add.toml").open("a") as shard:
        shard.write(f'\n[gates]\nown = [{{ ptx = "{ptx}", min_sm = {min_sm} }}]\n')


def give_reason(root, targets, intrinsics="add_*", more='reason = "ptxas miscompiles it"'):
    with (root / "overlay/overlay.toml").open("a") as overlay:
        overlay.write(f'[[narrowed]]\nintrinsics = ["{intrinsics}"]\ntargets = {targets}\n{more}\n')


def check(root):
    return run(root, "check-abi-history", "--base-ref", "HEAD")


@pytest.fixture
def root(tmp_path, unproved):
    write_synthetic(tmp_path, add=[1, 2])
    set_gate(tmp_path, "7.0", 80)
    generate(tmp_path)
    commit(tmp_path)
    return tmp_path


def test_a_wider_gate_passes(root):
    set_gate(root, "6.3", 75)
    assert "2 intrinsics compared: no target lost" in succeeded(check(root))


def test_a_lost_target_is_refused_even_after_generating(root):
    set_gate(root, "7.0", 87)
    generate(root)
    result = check(root)
    assert errors(result) == [("target-lost", "overlay/add.toml:5", "overlay/add.toml:15")]
    assert "no longer native on sm_80, sm_86" in result.stderr


def test_a_raised_floor_is_refused(root):
    set_gate(root, "7.1", 80)
    result = check(root)
    assert rules(result) == ["floor-raised"]
    assert "needs PTX 7.1, up from 7.0, to be native on sm_80" in result.stderr


def test_a_reason_excuses_what_it_names(root):
    set_gate(root, "7.0", 87)
    give_reason(root, ["SM80", "sm_86"])
    assert "gives a reason" in succeeded(check(root))


@pytest.mark.parametrize(
    ("targets", "intrinsics"), [(["sm_80"], "add_*"), (["sm_80", "sm_86"], "add_s32_by1")]
)
def test_a_reason_excuses_nothing_else(root, targets, intrinsics):
    set_gate(root, "7.0", 87)
    give_reason(root, targets, intrinsics)
    assert rules(check(root)) == ["target-lost"]


def test_a_reason_for_a_floor_excuses_no_higher_floor_and_no_loss(root):
    give_reason(root, ["sm_80", "sm_86"], more='ptx = "7.1"\nreason = "7.0 was a typo"')
    set_gate(root, "7.1", 80)
    succeeded(check(root))
    set_gate(root, "7.2", 80)
    assert set(rules(check(root))) == {"floor-raised"}
    set_gate(root, "7.1", 86)
    assert rules(check(root)) == ["target-lost"]


def test_a_blank_reason_is_none(root):
    set_gate(root, "7.0", 86)
    give_reason(root, ["sm_80"], more='reason = " "')
    assert rules(check(root)) == ["invalid-value"]


def test_a_lost_fallback_is_refused(root):
    table = json.loads((root / TABLE).read_text())
    table["gates"]["old"] = {"floors": {"sm_75": "6.3"}}
    table["intrinsics"][0]["routes"].append({"name": "by_hand", "gate": "old"})
    (root / TABLE).write_text(json.dumps(table))
    commit(root)
    result = check(root)
    assert rules(result) == ["target-lost"]
    assert "no longer portable on sm_75" in result.stderr


def test_a_base_without_a_table_says_so_and_a_damaged_one_fails(root):
    edit(root / TABLE, '"gates"', '"gate"')
    commit(root)
    assert rules(check(root)) == ["table-damaged"]
    (root / TABLE).unlink()
    commit(root)
    assert "targets not compared" in succeeded(check(root))
