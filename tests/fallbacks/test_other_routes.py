"""Which instructions other than cvt have routes, and what is said of those that have none."""

from fnmatch import fnmatchcase

import pytest

from support import cuda
from support.errors import rules
from support.projects import ROOT, run
from support.routes import portable_floors

SERVED = [
    "atom_*add_noftz_bf16*",
    "red_global_add_*v[248]_*",
    "[am][adi][dnx]_*f16*",
    "m[ai][nx]_*f32*",
    "fma_r?_f32*",
    "redux_*",
    "elect_*",
    "stmatrix_*_b16",
    "cp_async_c[ag]_*",
    "cp_async_wait_*",
    "mma_sync_aligned_m16n8k*_s32_[su][48]_[su][48]_s32",
]
ATOMICS = """
#include <ptx_intrinsics/atomic.cuh>
namespace ptx = ptx_intrinsics;
extern "C" __global__ void kernel(unsigned short* p) { %s; }
"""


@pytest.mark.parametrize("pattern", SERVED)
def test_the_forms_in_common_use_work_on_every_target(catalog, pattern):
    records = [r for r in catalog.intrinsics if fnmatchcase(r.id, pattern) and not r.on_demand]
    records = [r for r in records if not (r.family == "atomic" and "::" in r.opcode)]
    assert records
    pinned = set(catalog.platform.pinned_targets)
    assert [r.id for r in records if not pinned <= portable_floors(catalog, r).keys()] == []


def test_no_floating_point_product_has_a_route_and_each_says_why(catalog):
    for record in catalog.families["mma_float"]:
        assert not record.fallbacks
        assert record.no_route or "sm_75" in record.gate.floors or ".m8n8k4." in record.opcode


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
            "closest is mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32: two of them round",
        ),
        (
            "atom.acquire.sys.global.add.noftz.bf16",
            "no fallback; without .acquire.sys, atom_global_add_noftz_bf16 has one",
        ),
    ],
)
def test_a_refusal_says_what_comes_closest(name, said):
    refused = run(ROOT, "resolve", name, "--target", "sm_75", "--portable")
    assert rules(refused) == ["unsupported-target"]
    assert said in " ".join(refused.stderr.split())


def test_a_loop_can_be_inlined_twice(generated):
    call = "p[2] = ptx::portable::atom_global_add_noftz_bf16(p, p[1])"
    ptx = cuda.nvrtc(ATOMICS % f"{call}; {call}", "sm_80", generated("cuda") / "include").ptx
    assert ptx.count("atom.global.cas.b16") == ptx.count("again0:") == 2
    assert cuda.Ptxas().assemble(ptx, "sm_80", []).cubin


@pytest.mark.parametrize("mnemonic", ["atom", "red"])
def test_a_portable_wrapper_never_drops_a_qualifier(generated, mnemonic):
    call = f"ptx::portable::{mnemonic}_global_add_noftz_bf16<ptx::qualifiers::sys>(p, p[1])"
    compilation = cuda.nvrtc(ATOMICS % call, "sm_80", generated("cuda") / "include")
    assert not compilation.ptx
    assert f"{mnemonic}_global_add_noftz_bf16" in compilation.log
