"""`check-abi-history` on real git repositories."""

import pytest

from support.errors import errors, line_of, rules, succeeded
from support.git import commit, git
from support.ledgers import HEADING, LEDGER, entry, write_ledger
from support.projects import run

A, B, GONE, D = entry(1, "a"), entry(2, "b"), entry(3, "gone", "tombstone"), entry(7, "d")
BASE = [A, B, GONE, D]
NEW_GONE = entry(8, "e", "tombstone")


@pytest.fixture
def repo(tmp_path):
    root = tmp_path / "repo"
    write_ledger(root, *BASE)
    commit(root)
    git(root, "tag", "base")
    return root


def check(root, *flags, ref="base"):
    return run(root, "check-abi-history", "--base-ref", ref, "--ledger", LEDGER, *flags)


def commit_ledger(root, *entries):
    write_ledger(root, *entries)
    return commit(root)


def test_growth_and_retirement_are_counted(repo):
    write_ledger(repo, A, entry(2, "b", "tombstone"), GONE, D, entry(8, "e"), entry(10_000, "f"))
    assert succeeded(check(repo)) == "4 base entries preserved, 6 total (2 new, 1 retired)\n"


# The rule, the entries after the change, and the text of the line that must be blamed.
BREAKS = {
    "removed": ("abi-removed", [A, GONE, D], '[[entry]]\nabi_id = "i0003"'),
    "last removed": ("abi-removed", [A, B, GONE], '[[entry]]\nabi_id = "i0003"'),
    "tombstone removed": ("abi-removed", [A, B, D], '[[entry]]\nabi_id = "i0007"'),
    "reordered": ("abi-reordered", [B, A, GONE, D], "i0001"),
    "renumbered": ("abi-reordered", [A, B, GONE, entry(8, "d")], "i0008"),
    "renamed": ("abi-renamed", [A, entry(2, "new", key="op.b"), GONE, D], '"new"'),
    "another operation": ("abi-changed", [A, entry(2, "b", key="op.x"), GONE, D], "op.x"),
    "retyped": ("abi-retyped", [A, entry(2, "b", result="u16"), GONE, D], "u16"),
    "made unsafe": ("abi-retyped", [A, entry(2, "b", safe="false"), GONE, D], "false"),
    "tombstone retyped": ("abi-retyped", [A, B, GONE.replace('"u32" ', '"u8" '), D], "u8"),
    "revived": ("abi-revived", [A, B, entry(3, "gone"), D], 'status = "active"\ncatalog_id = "g'),
    "id reused": ("abi-reused", [A, B, entry(3, "new"), D], '"new"'),
    "id repeated": ("abi-reused", [*BASE, entry(7, "e").replace(" = ", "=")], '="i0007"'),
    "name reused": ("abi-reused", [*BASE, entry(8, "gone", key="x")], 'gone"\noperation_key = "x'),
    "tombstone moved": ("abi-reused", [A, B, D, entry(8, "gone")], "i0008"),
    "gap filled": ("abi-inserted", [A, B, GONE, entry(5, "e"), D], "i0005"),
    "born retired": ("abi-new-tombstone", [*BASE, NEW_GONE], 'tombstone"\ncatalog_id = "e'),
}


@pytest.mark.parametrize("is_committed", [False, True], ids=["edited", "committed"])
@pytest.mark.parametrize(("rule", "entries", "blamed"), BREAKS.values(), ids=BREAKS)
def test_a_break_is_refused_at_its_line(repo, rule, entries, blamed, is_committed):
    write_ledger(repo, *entries)
    if is_committed:
        commit(repo)
    found = [error[:2] for error in errors(check(repo))]
    assert found == [(rule, f"{LEDGER}:{line_of(repo / LEDGER, blamed)}")]


def test_all_breaks_are_reported_with_their_base_lines(repo):
    write_ledger(repo, entry(1, "a", result="u8"), entry(3, "gone"), D)
    assert errors(check(repo)) == [
        ("abi-retyped", f"{LEDGER}:9", f"base:{LEDGER}:9"),
        ("abi-removed", f"{LEDGER}:11", f"base:{LEDGER}:12"),
        ("abi-revived", f"{LEDGER}:13", f"base:{LEDGER}:20"),
    ]


def test_an_entry_may_be_added_and_retired_since_an_old_base(repo):
    commit_ledger(repo, *BASE, entry(8, "e"))
    commit_ledger(repo, *BASE, NEW_GONE)
    assert "5 total" in succeeded(check(repo, "--every-commit"))


def test_a_deleted_ledger_is_refused_and_the_remedy_restores_it(repo):
    git(repo, "rm", LEDGER)
    commit(repo)
    result = check(repo)
    assert rules(result) == ["ledger-deleted"]
    git(repo, *result.stderr.split("`")[1].split()[1:])
    succeeded(check(repo))


def test_an_emptied_ledger_is_refused(repo):
    write_ledger(repo)
    assert rules(check(repo)) == ["abi-removed"] * 4
    (repo / LEDGER).write_text("")
    assert rules(check(repo)) == ["missing-key"] * 2


def test_a_first_ledger_passes_and_a_mistyped_path_does_not(repo):
    arguments = ["check-abi-history", "--base-ref", "base", "--ledger", "other.toml"]
    assert rules(run(repo, *arguments), 2) == ["no-ledger"]
    (repo / "other.toml").write_text(HEADING + "".join(BASE))
    assert "0 base entries preserved, 4 total" in succeeded(run(repo, *arguments))


def test_layout_comments_and_line_ends_are_no_change(repo):
    lines = A.strip().split("\n")
    shuffled = "\n".join(["", "# note", lines[0], *reversed(lines[1:]), ""]).replace('"', "'")
    text = "\ufeff" + HEADING + shuffled + B + GONE + D
    (repo / LEDGER).write_bytes(text.replace("\n", "\r\n").encode())
    succeeded(check(repo))
    commit_id = commit(repo)
    write_ledger(repo, *BASE)
    assert "4 base entries preserved" in succeeded(check(repo, ref=commit_id))


@pytest.mark.parametrize("ref", ["orign/main", "", "--help", "base\nHEAD", "base^{tree}", "a b"])
def test_an_unknown_ref_says_what_to_do(repo, ref):
    result = check(repo, ref=ref)
    assert rules(result, 2) == ["unknown-ref"]
    assert "git fetch" in result.stderr


def test_a_shallow_clone_says_what_to_do_and_that_works(repo, tmp_path):
    base = git(repo, "rev-parse", "base")
    commit_ledger(repo, *BASE, entry(8, "e"))
    git(tmp_path, "clone", "--depth=1", repo.as_uri(), "clone")
    result = check(tmp_path / "clone", ref=base)
    assert rules(result, 2) == ["shallow-clone"]
    assert "git fetch --unshallow" in result.stderr and "fetch-depth: 0" in result.stderr
    git(tmp_path / "clone", "fetch", "--unshallow")
    succeeded(check(tmp_path / "clone", ref=base))


@pytest.mark.parametrize("flag", ["--every-commit", "--merge-base"])
def test_a_shallow_clone_with_the_base_but_not_the_commits_between(repo, tmp_path, flag):
    commit(repo)
    commit(repo)
    clone = tmp_path / "clone"
    git(tmp_path, "clone", "--depth=1", repo.as_uri(), clone)
    git(clone, "fetch", "--depth=1", "origin", "tag", "base")
    succeeded(check(clone))
    assert rules(check(clone, flag), 2) == ["shallow-clone"]


def test_outside_a_repository(tmp_path):
    write_ledger(tmp_path, *BASE)
    assert rules(check(tmp_path), 2) == ["no-repository"]


def test_a_ledger_in_a_subfolder_of_a_linked_worktree(repo, tmp_path):
    write_ledger(repo / "deep er", A, B)
    commit(repo)
    git(repo, "worktree", "add", tmp_path / "linked")
    write_ledger(tmp_path / "linked/deep er", A)
    assert rules(check(tmp_path / "linked/deep er", ref="main")) == ["abi-removed"]


def test_a_branch_behind_its_base_is_told_so_and_merge_base_passes(repo):
    commit_ledger(repo, *BASE, entry(8, "e"))
    git(repo, "switch", "--create", "topic", "base")
    commit_ledger(repo, *BASE, entry(8, "f"))
    result = check(repo, ref="main")
    assert rules(result) == ["abi-reused"]
    assert "main is not merged" in result.stderr and "ledger rebase" in result.stderr
    assert "4 base entries preserved" in succeeded(check(repo, "--merge-base", ref="main"))
    write_ledger(repo, A, B, GONE)
    assert rules(check(repo, "--merge-base", ref="main")) == ["abi-removed"]


def test_merge_base_lets_a_first_commit_through(tmp_path):
    write_ledger(tmp_path, A)
    git(tmp_path, "init")
    assert "no commits yet" in succeeded(check(tmp_path, "--merge-base", ref="HEAD"))


@pytest.mark.parametrize(
    ("rule", "between"),
    [
        ("abi-retyped", [A, entry(2, "b", result="u16"), GONE, D]),
        ("abi-removed", [A, GONE, D]),
        ("abi-revived", [A, B, entry(3, "gone"), D]),
        ("toml-syntax", ["[[entry"]),
    ],
)
def test_every_commit_catches_a_change_that_was_changed_back(repo, rule, between):
    culprit = commit_ledger(repo, *between)
    commit_ledger(repo, *BASE)
    succeeded(check(repo))
    result = check(repo, "--every-commit")
    assert rules(result)[0] == rule
    assert culprit[:12] in result.stderr.splitlines()[0]


def test_every_commit_catches_a_retirement_that_was_undone(repo):
    commit_ledger(repo, A, entry(2, "b", "tombstone"), GONE, D)
    commit_ledger(repo, *BASE)
    assert rules(check(repo, "--every-commit")) == ["abi-revived"]


def test_every_commit_catches_a_ledger_deleted_for_a_while(repo):
    git(repo, "rm", LEDGER)
    commit(repo)
    commit_ledger(repo, *BASE)
    assert rules(check(repo, "--every-commit")) == ["ledger-deleted"]


def test_every_commit_looks_into_merged_branches(repo):
    git(repo, "switch", "--create", "topic")
    commit_ledger(repo, A, GONE, D)
    commit_ledger(repo, *BASE)
    git(repo, "switch", "main")
    git(repo, "merge", "--no-ff", "topic")
    assert "abi-removed" in rules(check(repo, "--every-commit"))
