"""Admission refuses a form that hides an effect, however it is written."""

import pytest

from support.errors import rules, succeeded
from support.projects import run, shard_project

UNARY = 'result = "b32"\narguments = ["a: b32"]'
HIDDEN_ADDRESS = 'opcode = "ld.global.b32"\nresult = "b32"\narguments = ["p: u64"]\n'
HIDDEN_ADDRESS += 'operands = "result, [p]"'
HIDDEN_BARRIER = f'opcode = "not.b32"\n{UNARY}\nbody = ["{{opcode}} result, a", "bar.sync 0"]'
HIDDEN_FENCE = HIDDEN_BARRIER.replace("bar.sync 0", "membar.gl")
VOTE = f'opcode = "vote.sync.ballot.b32"\n{UNARY}'
SAFE, UNSAFE = 'safe = "It is."', 'unsafe = "Take care."'
READS = 'effects = ["reads_memory"]'


@pytest.mark.parametrize(
    ("form", "refused", "rule", "admitted"),
    [
        (HIDDEN_ADDRESS, "", "undeclared-effect", "reads_memory"),
        (HIDDEN_ADDRESS, f'effects = ["volatile"]\n{UNSAFE}', "undeclared-effect", "reads_memory"),
        (HIDDEN_ADDRESS, f"{READS}\n{SAFE}", "undeclared-safety", "reads_memory"),
        (HIDDEN_BARRIER, f"{READS}\n{SAFE}", "undeclared-effect", 'convergent", "reads_memory'),
        (HIDDEN_FENCE, "", "undeclared-effect", "writes_memory"),
        (VOTE, f'effects = ["volatile"]\n{UNSAFE}', "undeclared-effect", "convergent"),
    ],
)
def test_a_form_is_refused_until_it_declares_its_effect(tmp_path, form, refused, rule, admitted):
    root = shard_project(tmp_path, "control.toml")

    def listing(effects):
        head = 'schema = 1\nfamily = "own"\n[[form]]\ngate = "everywhere"'
        (root / "overlay/control.toml").write_text(f"{head}\n{form}\n{effects}\n")
        return run(root, "list")

    assert rules(listing(refused)) == [rule]
    succeeded(listing(f'effects = ["{admitted}"]\n{UNSAFE}'))


@pytest.mark.parametrize(
    ("name", "effects", "safe"),
    [
        ("fma_rn_f32", [], True),
        ("sreg_tid_x", [], True),
        ("sreg_clock64", ["volatile"], True),
        ("ld_shared_b16_as_bf16", ["reads_memory"], False),
        ("st_b16_as_bf16", ["writes_memory"], False),
        ("shfl_sync_bfly_b32", ["convergent"], False),
        ("bar_sync", ["reads_memory", "writes_memory", "convergent"], False),
        ("fence_sc_gpu", ["reads_memory", "writes_memory"], True),
        ("trap", ["reads_memory", "never_returns"], True),
    ],
)
def test_each_kind_of_effect_is_on_its_record(catalog, name, effects, safe):
    record = catalog.by_id[name]
    assert (record.effects.names, record.safe) == (effects, safe)


def test_a_wait_passes_registers_through_and_names_them_all(catalog):
    record = catalog.by_id["wgmma_wait_group_sync_aligned_2xf16x2"]
    assert record.signature.constraints == "=r,=r,0,1,n"
    assert record.native.asm.text == "wgmma.wait_group.sync.aligned $4 /* {$0, $1} */;"
