"""Barriers, copies and their kin: spellings from the ISA are found, and have the ISA's gates."""

import json

import pytest

from support.projects import ROOT, run

BYTES = "mbarrier::complete_tx::bytes"
LOAD = f"cp.async.bulk.tensor.3d.shared::cluster.global.{BYTES}"
BULK = f"shared::cluster.global.{BYTES}"
FABRIC = "shared::cta.mbarrier::complete_tx::16B.mbarrier::report::fabric.relaxed.sys"

# A spelling as people write it, the oldest target that has it, and the PTX version there.
DEFINED = [
    ("barrier.red.popc.aligned.u32", "sm_75", "6.3"),
    ("membar.proxy.alias", "sm_75", "7.5"),
    ("%current_graph_exec", "sm_75", "8.0"),
    ("cp.async.cg.shared.global.L2::256B", "sm_80", "7.4"),
    ("mbarrier.init.b64", "sm_80", "7.0"),
    ("mbarrier.expect_tx.shared::cta.b64", "sm_90", "8.0"),
    ("mbarrier.arrive_drop.expect_tx.shared::cta.relaxed.cluster.b64", "sm_90", "8.6"),
    ("mbarrier.try_wait.parity.phase_type::conditional.b64", "sm_90", "9.3"),
    (f"st.async.weak.shared::cluster.{BYTES}.v4.u32", "sm_90", "8.1"),
    ("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f32", "sm_90", "9.4"),
    ("multimem.cp.async.bulk.global.shared::cta.bulk_group", "sm_90", "9.1"),
    (f"cp.async.bulk.relaxed.gpu.{BULK}.b128", "sm_90a", "9.3"),
    ("tensormap.replace.tile.global_dim.shared::cta.b1024.b32", "sm_90a", "8.3"),
    ("st.async.mmio.release.sys.global.u8", "sm_100", "8.7"),
    ("fabric.submit.op_restrict::fetching", "sm_100", "9.3"),
    (f"{LOAD}.im2col::w.cta_group::2", "sm_100a", "8.6"),
    (f"{LOAD}.multicast::cluster::32b", "sm_107a", "9.4"),
    (f"{LOAD}.override::global_address.override::global_dim_stride", "sm_107a", "9.4"),
    (f"fabric.try_atom.async.{FABRIC}.cas.b128", "sm_100", "9.4"),
    (f"fabric.try_red.async.tensor.2d.{FABRIC}.override::global_address.max", "sm_107a", "9.4"),
    ("createpolicy.range.fabric.L2::evict_last.L2::evict_first.b64", "sm_100", "9.4"),
    ("spdecompress.b8.b2.sp::2:4.x32", "sm_107a", "9.4"),
]
UNDEFINED = [
    "mbarrier.arrive.noComplete.relaxed.cta.b64",
    "mbarrier.test_wait.phase_type::conditional.b64",
    "st.async.mmio.release.gpu.u32",
    f"{LOAD}.override::global_dim_stride",
    f"fabric.try_atom.async.{FABRIC}.min.f32",
    f"cp.async.bulk.relaxed.gpu.{BULK}",
    f"cp.async.bulk.tensor.2d.shared::cta.global.im2col.{BYTES}",
    "cp.reduce.async.bulk.global.shared::cta.bulk_group.min.f32",
]


@pytest.fixture(scope="module")
def answers():
    names = [name for name, *_ in DEFINED] + UNDEFINED
    lines = run(ROOT, "resolve", "--batch", "-", stdin="\n".join(names)).stdout.splitlines()
    return {answer["name"]: answer for answer in map(json.loads, lines)}


@pytest.mark.parametrize(("name", "target", "ptx"), DEFINED)
def test_a_spelling_starts_where_the_isa_says(catalog, answers, name, target, ptx):
    floors = answers[name]["native"].items()
    assert next(f for f in floors if f[0] in catalog.platform.pinned_targets) == (target, ptx)


@pytest.mark.parametrize("name", UNDEFINED)
def test_a_spelling_that_the_isa_does_not_define_is_not_found(answers, name):
    assert answers[name]["id"] is None
