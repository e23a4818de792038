"""The Rust crate, through cargo, down to cubins."""

import re
import shutil

import pytest

from catalog_gen.model import PtxVersion
from catalog_gen.toolchain.ptxas import Ptxas
from support import rust
from support.batches import (
    BF16_PACKS,
    asm_blocks,
    by_target,
    missing_from,
    representatives,
)
from support.cuda import sass
from support.outputs import emit_selection
from support.projects import ROOT
from support.routes import portable_floors
from support.rust import calling_all, kernel


@pytest.fixture(scope="module")
def crate(generated):
    return generated("rust")


@pytest.fixture(scope="module")
def few(project, tmp_path_factory):
    """A crate of a few intrinsics, since each change of target builds it again."""
    out = tmp_path_factory.mktemp("few")
    patterns = ["packed_conversion", "bar_sync", "sreg_*id_x"]
    return emit_selection(project, out, "rust", [*patterns, "wgmma_wait_group_sync_aligned"])


def converting(path, name="kernel"):
    return kernel(f"*p = ptx_intrinsics::{path}(*p) as u32", name)


def assembled(ptx, target):
    assembly = Ptxas().assemble(ptx, target, ["-O0"])
    assert assembly.cubin, assembly.log
    return ptx


def built(*arguments, **options):
    build = rust.build(*arguments, **options)
    assert build.ptx, build.log
    return build


def test_the_crate_is_clean_under_rustfmt_clippy_and_rustdoc(project, crate, tmp_path):
    assert rust.cargo(crate, "fmt", "--check").stdout[:4000] == ""
    names = [record.id for record in representatives(project.catalog)]
    copy = emit_selection(project, tmp_path, "rust", names)
    nvptx = ["--target", rust.TRIPLE, "--", "-Dwarnings"]
    for result in (
        rust.cargo(copy, "fmt", "--check"),
        rust.cargo(copy, "clippy", "--offline", "--", "-Dwarnings"),
        rust.cargo(copy, "clippy", "--offline", *nvptx, flags=rust.nvptx_flags("sm_90a")),
        rust.cargo(copy, "doc", "--offline", RUSTDOCFLAGS="-Dwarnings"),
    ):
        assert result.returncode == 0, (result.stdout + result.stderr)[:4000]


def test_a_stub_is_its_instruction(project, newer_llvm, tmp_path):
    def path_of(record):
        return f"portable::{record.id}" if record.base else f"abi_v1::{record.abi_id}"

    newest = project.catalog.platform.newest_ptx
    for target, records in by_target(representatives(project.catalog)).items():
        crate = emit_selection(project, tmp_path / target, "rust", [r.id for r in records])
        flags = rust.nvptx_flags(target, newest, newer_llvm=True)
        ir = built(tmp_path, crate, calling_all(records, path_of), flags).ir
        assert not missing_from(assembled(newer_llvm.compile(ir, target, newest), target), records)


def test_portable_stubs_compile_for_the_oldest_target(project, tmp_path):
    chosen = representatives(project.catalog)
    records = [r for r in chosen if r.fallbacks and "sm_75" in portable_floors(project.catalog, r)]
    records = [record for record in records if record.fixed_bits is None]  # Those have no asm.
    crate = emit_selection(project, tmp_path / "out", "rust", [r.id for r in records])
    source = calling_all(records, lambda record: f"portable::{record.id}")
    ptx = built(tmp_path, crate, source, rust.nvptx_flags("sm_75", "7.0")).ptx
    # The others pin a convergent call, or convert a pointer.
    blocks = asm_blocks(assembled(ptx, "sm_75"))
    routes = [block for block in blocks if not re.fullmatch(r"(activemask|cvta)[^;]*;", block)]
    assert len(routes) == len(records)


def test_bf16_packs_are_one_cvt_each_through_a_newer_llvm(catalog, few, newer_llvm, tmp_path):
    source = "".join(converting(f"convert::{name}", name) for name in BF16_PACKS)
    ir = built(tmp_path, few, source, rust.nvptx_flags("sm_120a", "9.1", newer_llvm=True)).ir
    ptx = assembled(newer_llvm.compile(ir, "sm_120a", PtxVersion(9, 1)), "sm_120a")
    opcodes = [re.fullmatch(r"(\S+) %rs\d+, %r\d+;", block)[1] for block in asm_blocks(ptx)]
    assert sorted(opcodes) == sorted(catalog.by_id[name].opcode for name in BF16_PACKS)


@pytest.mark.parametrize(("target", "ptx"), [("sm_90", None), ("sm_120a", "9.1")])
def test_bf16_packs_are_refused_on_an_old_target_or_llvm(few, tmp_path, target, ptx):
    source = "".join(converting(f"convert::{name}", name) for name in BF16_PACKS)
    build = rust.build(tmp_path, few, source, rust.nvptx_flags(target, ptx))
    assert build.ptx is None
    assert build.log.count("error[E0277]: this intrinsic needs PTX 9.1 on an f or a target") == 4
    assert "needs LLVM 23" in build.log
    assert "`ptx_intrinsics::portable` gives the same bits" in build.log


@pytest.mark.parametrize("release", [True, False])
def test_portable_bf16_packs_assemble_on_hopper(few, tmp_path, release):
    source = "".join(converting(f"portable::{name}", name) for name in BF16_PACKS)
    ptx = built(tmp_path, few, source, rust.nvptx_flags("sm_90"), release=release).ptx
    assert [block.count("x2.f32") for block in asm_blocks(ptx)] == [1] * 4
    assert "x2.bf16x2" not in ptx
    if release:  # A debug build calls into core, which only a linker would bring.
        assembled(ptx, "sm_90")


@pytest.mark.parametrize(("ptx", "is_native"), [(None, False), ("8.1", True)])
def test_the_route_follows_the_ptx_version(few, tmp_path, ptx, is_native):
    source = converting("portable::cvt_rn_satfinite_e4m3x2_f16x2")
    text = assembled(built(tmp_path, few, source, rust.nvptx_flags("sm_89", ptx)).ptx, "sm_89")
    assert ("e4m3x2.f16x2" in text) == is_native


def test_an_immediate_is_checked_at_compile_time(few, tmp_path):
    source = kernel("ptx_intrinsics::portable::wgmma_wait_group_sync_aligned::<9999>()")
    build = rust.build(tmp_path, few, source, rust.nvptx_flags("sm_90a"))
    assert build.ptx is None
    assert "must be from 0 to" in build.log


def test_keeping_a_barrier_in_place_costs_no_instruction(few, tmp_path):
    body = """
        use ptx_intrinsics::portable::*;
        let leads = sreg_tid_x() == 0;
        if leads { p.write_volatile(1) }
        bar_sync(0);
        if leads { p.write_volatile(2) }
    """
    ptx = built(tmp_path, few, kernel(body), rust.nvptx_flags("sm_90")).ptx
    assert ptx.count("bar.sync") == 1
    (code,) = sass(tmp_path, Ptxas().assemble(ptx, "sm_90").cubin).values()
    assert not [line for line in code if "VOTE" in line]


def test_on_the_host_a_renamed_crate_type_checks_and_unsafe_is_required(few, tmp_path):
    def check(source):
        rust.write_package(tmp_path, few, source, name="cuda_device")
        return rust.cargo(tmp_path, "check", "--offline", RUSTC_BOOTSTRAP="-1")

    good = check(
        "use cuda_device::convert::cvt_rn_satfinite_e4m3x2_bf16x2;\n"
        "pub fn both(x: u32) -> [u16; 2] {\n"
        "    [cvt_rn_satfinite_e4m3x2_bf16x2(x), cuda_device::abi_v1::i1030(x)]\n}"
    )
    assert good.returncode == 0, good.stderr
    assert "E0308" in check("pub fn f() -> u32 { cuda_device::abi_v1::i1030(0) }").stderr
    assert "E0133" in check("pub fn f() { cuda_device::sync::bar_sync(0) }").stderr


def test_the_example_builds_as_the_manual_says(few, tmp_path):
    example = shutil.copytree(ROOT / "examples/rust", tmp_path / "examples/rust")
    shutil.copytree(few, tmp_path / "generated/rust")
    line = f"rustc --release --target {rust.TRIPLE} -- --emit=asm=pack_fp8.ptx"
    assert f"cargo {line}" in (ROOT / "docs/rust.md").read_text()
    result = rust.cargo(example, *line.split(), flags=rust.nvptx_flags("sm_90"))
    assert result.returncode == 0, result.stderr
    assert "warning" not in result.stderr
    assert "e4m3x2.f32" in assembled((example / "pack_fp8.ptx").read_text(), "sm_90")
