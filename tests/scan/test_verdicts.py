"""`invalid` needs proof. Each verdict here is held against ptxas, on the statement as written."""

import pytest

from catalog_gen.project.scan import assembler
from catalog_gen.toolchain.process import missing_tool
from catalog_gen.toolchain.ptxas import Ptxas
from support.toolchains import real_ptxas

HEAD = """.version {}
.target {}
.address_size 64
.visible .entry k() {{ .reg .b32 r<5>; .reg .b64 l; .reg .b16 h; .reg .pred p;
"""
# Each with the verdict where ptxas is installed, and where it is not.
STATEMENTS = {
    "red.acquire.gpu.global.add.u32 [l], r1;": ("invalid", "invalid"),
    "cp.reduce.async.bulk.global.shared::cta.bulk_group.f32 [l], [r1], 16;": ("invalid", "invalid"),
    "cvt.f16.f32 h, r1;": ("invalid", "invalid"),
    "cvtt.rn.f16.f32 h, r1;": ("invalid", "uncatalogued"),
    "mbarrier.arrive.release.b64 l, [l];": ("invalid", "invalid"),
    "mbarrier.release.cta.arrive.b64 l, [l];": ("invalid", "ok"),
    "tex.1d.v4.f64.s32 {r1,r2,r3,r4}, [l, {r1}];": ("invalid", "uncatalogued"),
    "mbarrier.arrive.release.cta.b64 l, [l];": ("ok", "ok"),
    "ld.global.acquire.gpu.u32 r1, [l];": ("ok", "ok"),
    "mbarrier.try_wait.parity.shared::cta.b64 p, [r1], r2, r3;": ("ok", "ok"),
    "tex.1d.v4.f32.s32 {r1,r2,r3,r4}, [l, {r1}];": ("uncatalogued", "uncatalogued"),
    "vadd.u32.u32.u32 r1, r2, r3;": ("uncatalogued", "uncatalogued"),
    # The catalog holds the instruction whole, and ptxas takes this although the ISA does not.
    "wgmma.fence.sync;": ("uncatalogued", "uncatalogued"),
}


def module(statements, ptx="9.0", target="sm_90a"):
    return HEAD.format(ptx, target) + "\n".join(statements) + "\nret; }\n"


def verdicts(outcome):
    return [each.ruling.verdict for each in outcome.findings]


def test_invalid_is_what_ptxas_refuses(scanned):
    ptxas = Ptxas(real_ptxas())
    found = verdicts(scanned("a.ptx", module(STATEMENTS)))
    assert found == [verdict for verdict, _ in STATEMENTS.values()]
    refused = [ptxas.assemble(module([each]), "sm_90a").cubin is None for each in STATEMENTS]
    assert refused == [verdict == "invalid" for verdict in found]


def test_without_ptxas_only_a_whole_instruction_is_proof(scanned, monkeypatch):
    def missing(*_):
        raise missing_tool("ptxas", "toolchain")

    monkeypatch.setattr(assembler, "Ptxas", missing)
    outcome = scanned("a.ptx", module(STATEMENTS))
    assert verdicts(outcome) == [verdict for _, verdict in STATEMENTS.values()]
    assert [each.rule for each in outcome.warnings] == ["missing-tool"]


def test_operands_that_were_rebuilt_wrongly_prove_nothing(scanned):
    real_ptxas()
    source = 'llvm.inline_asm(None, [], "tex.1d.v4.f32.s32 {$0,$1,$2,$3}, [$4, {$5}];", unknown)'
    assert verdicts(scanned("a.py", source)) == ["uncatalogued"]


@pytest.mark.parametrize(
    ("statement", "ptx", "target", "fix"),
    [
        # Written out, a default or a synonym can need more than the form that it names.
        ("ld.shared::cta.u32 r1, [r2];", "7.0", "sm_80", "PTX 7.8"),
        ("mbarrier.arrive.release.cta.b64 l, [l];", "7.8", "sm_80", "PTX 8.0"),
        ("shfl.up.b32 r1, r2, 1, 0;", "8.0", "sm_80", ""),
        ("wgmma.fence.sync;", "8.0", "sm_90", "sm_90a"),
    ],
)
def test_ptxas_gates_what_the_evidence_does_not(scanned, statement, ptx, target, fix):
    text = module([statement], ptx, target)
    assert Ptxas(real_ptxas()).assemble(text, target).cubin is None
    (finding,) = scanned("a.ptx", text).findings
    assert finding.ruling.verdict == "unavailable" and fix in finding.ruling.ways_out[0]


def test_a_toolkit_answers_for_what_it_was_seen_to_do(scanned):
    def ruling(statement, target, cuda):
        return scanned("a.cu", f'asm("{statement}");', target, cuda).findings[0].ruling

    add, fence = "add.s16x2 %0, %1, %2;", "membar.proxy.async;"
    assert "adds 0" in ruling(add, "sm_90", "12.4").message
    assert not ruling(add, "sm_90", "12.4").fails and not ruling(add, "sm_90", "13.1").message
    assert ruling(fence, "sm_90", "12.4").fails and not ruling(fence, "sm_90", "13.4").fails


def test_dropped_and_renamed_targets(scanned):
    source = 'asm("nanosleep.u32 %0;" :: "r"(n));'
    outcome = scanned("a.cu", source, "sm_70", "13.0")
    assert "dropped in CUDA 13.0" in outcome.findings[0].ruling.message
    assert outcome.summary[0].startswith("lowest target: sm_70")
    assert "the lowest that it has is sm_75" in outcome.summary[1]
    (finding,) = scanned("a.cu", source, "sm_110a", "12.8").findings
    assert "compile for sm_101a, on the same card" in finding.ruling.ways_out
