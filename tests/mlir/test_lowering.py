"""The importer and the lowering, through LLVM and ptxas."""

import re

import pytest

from catalog_gen.model import PtxVersion
from support.batches import (
    BF16_PACKS,
    asm_blocks,
    by_target,
    in_packages,
    missing_from,
    of_each_family,
)
from support.dialect import function_around, kernel, op_text
from support.routes import portable_floors, route_for

errors = pytest.importorskip("xdsl.utils.exceptions")


def calling(symbol, source="i32", result="i16"):
    return f"""
    llvm.func @{symbol}({source}) -> {result}
    llvm.func @pack(%out: !llvm.ptr<1>, %x: {source}) attributes {{nvvm.kernel}} {{
      %r = llvm.call @{symbol}(%x) : ({source}) -> {result}
      llvm.store %r, %out : {result}, !llvm.ptr<1>
      llvm.return
    }}"""


def packs(attributes=""):
    lines = []
    for n, name in enumerate(BF16_PACKS):
        lines += [
            f"%r{n} = ptx.{name} %x {attributes} : (vector<2xbf16>) -> i16",
            f"ptx.st_global_b16 %out, %r{n} : (!llvm.ptr<1>, i16) -> ()",
        ]
    return kernel("packs", "%out: !llvm.ptr<1>, %x: vector<2xbf16>", lines)


def conversions(ptx):
    return re.findall(r"\bcvt\.\S+", ptx)


def test_a_raw_symbol_becomes_exactly_its_instruction(dialect, catalog):
    record = catalog.by_id["cvt_rn_satfinite_e4m3x2_f16x2"]
    symbol = f"__ptx_intrinsics_abi_v1_{record.abi_id}"
    ptx = dialect.ptx(calling(symbol), "sm_89", "8.1")
    (block,) = asm_blocks(ptx)
    assert re.fullmatch(r"cvt\.rn\.satfinite\.e4m3x2\.f16x2 %rs\d+, %r\d+;", block)
    assert conversions(ptx) == [record.opcode]
    assert ".entry pack" in ptx
    assert symbol not in ptx


def test_the_bf16_packs_assemble_on_their_ten_targets(dialect, catalog):
    records = [catalog.by_id[name] for name in BF16_PACKS]
    targets = [name for name, ptx in records[0].gate.floors.items() if str(ptx) == "9.1"]
    assert len(targets) == 10
    for target in targets:
        ptx = dialect.ptx(packs(), target, "9.1")
        assert ".version 9.1" in ptx
        assert conversions(ptx) == [record.opcode for record in records]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("target=sm_90 ptx=9.1", "sm_120f families, and is not available on sm_90"),
        ("target=H100 ptx=9.1", "is not available on sm_90a"),
        ('target="GeForce RTX 4090" ptx=9.1', "is not available on sm_89"),
        ("target=12.0 ptx=9.1", "is not available on sm_120"),
        ("target=sm_120 ptx=9.1", "is not available on sm_120"),
        ("target=sm_120a ptx=9.0", "needs PTX 9.1 (CUDA 13.1, LLVM 23) on sm_120a, not PTX 9.0"),
        ("target=sm_101a ptx=9.1", "after PTX 8.8; it is now called sm_110a"),
        ("target=sm_91 ptx=9.1", "sm_91 is not a target"),
        ("target=sm_120a ptx=8.9", "8.9 is not a PTX version"),
        ("target=sm_87 ptx=7.0", "sm_87 needs PTX 7.4 (CUDA 11.4, LLVM 16)"),
        ("target=sm_120a ptx=8.0", "sm_120a needs PTX 8.7"),
    ],
)
def test_the_gate_is_enforced(dialect, options, message):
    with pytest.raises(errors.PassFailedException, match=re.escape(message)):
        dialect.run(packs(), f"ptx-lower{{{options}}}")


def test_a_refusal_names_every_op_and_changes_nothing(dialect):
    module = dialect.run(packs())
    before = str(module)
    with pytest.raises(errors.PassFailedException) as refusal:
        dialect.package.LowerPass("sm_90", "8.0").apply(dialect.context, module)
    assert re.findall(r"ptx\.(\w+) needs", str(refusal.value)) == BF16_PACKS
    assert str(module) == before


def test_a_sample_of_each_family_compiles_on_a_target_that_has_it(dialect, catalog):
    for target, records in by_target(of_each_family(catalog, 12)).items():
        assert missing_from(dialect.ptx_of_all(records, target), records) == []


def test_on_sm_90_the_strict_packs_are_refused_and_the_portable_ones_assemble(dialect):
    with pytest.raises(errors.PassFailedException, match=r"sm_90; add \{portable\} for the"):
        dialect.ptx(packs(), "sm_90", "8.0")
    fallback = conversions(dialect.ptx(packs("{portable}"), "sm_90", "8.0"))
    assert [opcode.rpartition(".")[2] for opcode in fallback] == ["f32"] * 4
    assert dialect.ptx(packs("{portable}"), "sm_120a", "9.1") == dialect.ptx(
        packs(), "sm_120a", "9.1"
    )


def test_a_portable_op_takes_the_route_of_the_catalog_on_every_target(dialect, project, catalog):
    by_gates = {
        tuple(r.gate for r in record.routes): record for record in in_packages(catalog.intrinsics)
    }
    firsts = {name: target.first_ptx for name, target in catalog.platform.targets.items()}
    records = [
        r for r in by_gates.values() if r.fallbacks and portable_floors(catalog, r) == firsts
    ]
    ops = [
        function_around(op_text(record, attributes=["portable"]), record.id) for record in records
    ]
    original = dialect.run("\n".join(ops))
    for target in catalog.platform.targets:
        versions = catalog.platform.versions_for(target)
        for version in {versions[0], versions[-1]}:
            module = original.clone()
            dialect.package.LowerPass(target, str(version)).apply(dialect.context, module)
            blocks = [op for op in module.walk() if op.name == "llvm.inline_asm"]
            for record, asm in zip(records, blocks, strict=True):
                route = route_for(catalog, record, target, version)
                has_run = project.evidence.runtime_validation(record, route) == "executed"
                assert asm.asm_string.data == route.asm.text
                assert ("ptx.fallback" in asm.attributes) != route.is_native
                assert ("ptx.unexecuted" in asm.attributes) != (route.is_native or has_run)


@pytest.mark.parametrize(("target", "version"), [("sm_75", "6.5"), ("sm_90", "7.8")])
def test_every_intrinsic_with_a_fallback_compiles_as_portable(dialect, catalog, target, version):
    records = [
        r for r in in_packages(catalog.intrinsics) if r.fallbacks and target not in r.gate.floors
    ]
    records = [r for r in records if route_for(catalog, r, target, PtxVersion.parse(version))]
    ptx = dialect.ptx_of_all(records, target, version, attributes=["portable"])
    assert len(asm_blocks(ptx)) == len(records)


def test_effects_reach_llvm(dialect):
    lines = [
        "%pure = ptx.cvt_rn_f32_s32 %x : (i32) -> f32",
        "%volatile = ptx.sreg_clock : () -> i32",
        "ptx.st_s32 %p, %x : (!llvm.ptr, i32) -> ()",
        "%convergent = ptx.vote_sync_all_pred %b, %x : (i1, i32) -> i1",
        "ptx.trap : () -> ()",
    ]
    text = kernel("k", "%p: !llvm.ptr, %x: i32, %b: i1", lines)
    ir = dialect.package.to_llvm_ir(dialect.run(text, "ptx-lower{target=sm_80 ptx=7.0}"))
    marks = r"sideeffect|~\{memory\}|convergent|noreturn|readnone"
    assert [re.findall(marks, line) for line in ir.splitlines() if " asm " in line] == [
        ["readnone"],
        ["sideeffect"],
        ["sideeffect", "~{memory}"],
        ["sideeffect", "convergent"],
        ["sideeffect", "~{memory}", "noreturn"],
    ]


def test_kernels_for_a_gpu_run_are_named_after_their_intrinsics(dialect, catalog):
    names = ["cvt_rn_satfinite_e4m3x2_bf16x2", "cvt_rn_satfinite_e2m1x2_f32"]
    cubin = dialect.elementwise_cubin([catalog.by_id[name] for name in names], "sm_90", "7.8")
    assert all(f".text.{name}".encode() in cubin for name in names)


def test_a_descriptor_refuses_a_constant_that_does_not_fit(dialect):
    def describing(offset):
        lines = [
            f"%offset = arith.constant {offset} : i32",
            "%zero = arith.constant 0 : i32",
            "%d = ptx.descriptor_wgmma %x, %offset, %zero, %zero, %zero {portable}"
            " : (i32, i32, i32, i32, i32) -> i64",
        ]
        return dialect.ptx(kernel("k", "%x: i32", lines), "sm_90a", "8.0")

    describing(16)
    with pytest.raises(errors.PassFailedException, match=r"leading_offset must be .*, not 24"):
        describing(24)
