"""`ledger rebase` after real merges of branches that claimed the same ids."""

import pytest

from support.errors import errors, line_of, rules, succeeded
from support.git import commit, git
from support.ledgers import LEDGER, generate, ids, write_shard, write_synthetic
from support.projects import edit, run

pytestmark = pytest.mark.usefixtures("unproved")

MERGED = {
    "add_s32_by1": "i0001",
    "sub_s32_by1": "i0002",
    "add_s32_by2": "i0003",
    "add_s32_by3": "i0004",
    "sub_s32_by2": "i0005",
    "sub_s32_by3": "i0006",
    "sub_s32_by4": "i0007",
}


@pytest.fixture
def root(tmp_path, unproved):
    """`main` and the checked-out `topic` have both given out i0003 and i0004."""
    write_synthetic(tmp_path, add=[1], sub=[1])
    generate(tmp_path)
    commit(tmp_path)
    git(tmp_path, "tag", "fork")
    write_shard(tmp_path, "add", [1, 2, 3])
    generate(tmp_path)
    commit(tmp_path)
    git(tmp_path, "switch", "--create", "topic", "fork")
    write_shard(tmp_path, "sub", [1, 2, 3, 4])
    generate(tmp_path)
    commit(tmp_path)
    return tmp_path


def rebase(root, ref="main"):
    return run(root, "ledger", "rebase", "--base-ref", ref)


def finish_and_check(root):
    generate(root)
    commit(root)
    for ref in ("main", "fork"):
        succeeded(run(root, "check-abi-history", "--base-ref", ref, "--every-commit"))
    assert "0 new ABI ids; 0 files written" in generate(root)


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("operation", ["merge", "rebase"])
def test_conflict_markers_are_repaired(root, operation, style):
    git(root, "-c", f"merge.conflictStyle={style}", operation, "main", status=1)
    result = run(root, "generate")
    assert errors(result) == [("merge-conflict", f"{LEDGER}:{line_of(root / LEDGER, '<<<<')}")]
    assert "ledger rebase" in result.stderr
    assert "4 released ids kept, 3 renumbered" in succeeded(rebase(root))
    assert list(ids(root).items()) == list(MERGED.items())
    assert (root / LEDGER).read_text().startswith(git(root, "show", f"main:{LEDGER}"))
    finish_and_check(root)


def test_merging_the_other_way_round(root):
    git(root, "switch", "main")
    git(root, "merge", "topic", status=1)
    succeeded(rebase(root))
    assert ids(root) == MERGED


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_a_conflict_resolved_by_taking_one_side(root, side):
    git(root, "merge", "main", status=1)
    git(root, "checkout", side, LEDGER)
    succeeded(rebase(root))
    finish_and_check(root)
    assert ids(root) == MERGED


def test_a_conflict_resolved_by_keeping_both(root):
    theirs = git(root, "show", f"main:{LEDGER}").split("\n\n")[-2:]
    ours = (root / LEDGER).read_text()
    git(root, "merge", "main", status=1)
    (root / LEDGER).write_text("\n".join([ours, *theirs]))
    assert "abi-reused" in rules(run(root, "generate"))
    succeeded(rebase(root))
    assert ids(root) == MERGED


def test_crlf_markers_and_a_second_run(root):
    git(root, "merge", "main", status=1)
    (root / LEDGER).write_bytes((root / LEDGER).read_bytes().replace(b"\n", b"\r\n"))
    succeeded(rebase(root))
    repaired = (root / LEDGER).read_bytes()
    assert "0 renumbered" in succeeded(rebase(root))
    assert (root / LEDGER).read_bytes() == repaired
    assert ids(root) == MERGED


def test_retirements_and_comments_survive(root):
    write_shard(root, "sub", [2, 3, 4])
    succeeded(run(root, "ledger", "retire", "sub_s32_by1"))
    edit(
        root / LEDGER, '[[entry]]\nabi_id = "i0005"', '# for the port\n[[entry]]\nabi_id = "i0005"'
    )
    generate(root)
    commit(root)
    git(root, "merge", "main", status=1)
    succeeded(rebase(root))
    text = (root / LEDGER).read_text()
    assert 'abi_id = "i0002"\nstatus = "tombstone"' in text
    assert '# for the port\n[[entry]]\nabi_id = "i0007"' in text
    finish_and_check(root)


def test_an_intrinsic_that_both_branches_added_keeps_its_released_id(root):
    write_shard(root, "add", [1, 2, 3])
    generate(root)
    assert ids(root)["add_s32_by2"] == "i0006"
    succeeded(rebase(root))
    assert ids(root) == MERGED


def test_one_name_with_two_meanings_is_left_to_the_author(root):
    write_shard(root, "add", [1, 2, 3])
    generate(root)
    edit(root / LEDGER, "add.s32 r0, a0, 2", "add.s32 r0, 2, a0")
    before = (root / LEDGER).read_text()
    assert rules(rebase(root)) == ["abi-changed"]
    assert (root / LEDGER).read_text() == before


def test_half_removed_markers_change_nothing(root):
    git(root, "merge", "main", status=1)
    edit(root / LEDGER, "=======\n", "")
    before = (root / LEDGER).read_text()
    assert rules(rebase(root)) == ["merge-conflict"]
    assert (root / LEDGER).read_text() == before


def test_a_base_that_has_neither_side_is_pointed_out(root):
    git(root, "merge", "main", status=1)
    assert "fork had neither side's ids" in succeeded(rebase(root, "fork"))


def test_every_commit_refuses_a_merge_that_moved_the_bases_ids(root):
    git(root, "merge", "main", status=1)
    succeeded(rebase(root, "topic"))
    generate(root)
    commit(root)
    succeeded(rebase(root))
    generate(root)
    succeeded(run(root, "check-abi-history", "--base-ref", "main"))
    assert "abi-reordered" in rules(
        run(root, "check-abi-history", "--base-ref", "main", "--every-commit")
    )


def test_the_pre_commit_hook_accepts_the_repair_and_nothing_else(root):
    hook = ["check-abi-history", "--merge-base", "--base-ref", "HEAD"]
    git(root, "merge", "main", status=1)
    succeeded(rebase(root))
    generate(root)
    succeeded(run(root, *hook))
    edit(root / LEDGER, '"add_s32_by1"', '"other"')
    assert "abi-renamed" in rules(run(root, *hook))


def test_a_new_symbol_prefix_is_a_break(root):
    edit(root / "overlay/overlay.toml", "schema = 1", 'schema = 1\nnames.symbol_prefix = "__other"')
    assert rules(run(root, "check-abi-history", "--base-ref", "HEAD")) == ["abi-symbol-changed"]


def test_a_retired_name_is_called_retired(root):
    succeeded(run(root, "ledger", "retire", "i0005"))
    write_shard(root, "sub", [1, 2, 3])
    assert "i0005 sub_s32_by4 was retired" in run(root, "explain", "i0005").stderr
