"""The C++ headers, through NVRTC and nvcc, down to cubins."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from catalog_gen.gates.spellings import committed
from support import cuda
from support.batches import (
    BF16_PACKS,
    asm_blocks,
    by_kernel,
    by_target,
    immediates,
    missing_from,
    representatives,
)
from support.outputs import emit_selection
from support.projects import ROOT
from support.routes import portable_floors

HEADER = "#include <ptx_intrinsics.cuh>\nnamespace ptx = ptx_intrinsics;\n"
MEMORY = HEADER.replace(".cuh", "/load_store.cuh")
CONVERSIONS = HEADER.replace(".cuh", "/packed_conversion.cuh")
# Loads each argument and stores the result, whatever their types, so that nothing is dead.
CALLER = """
template <class T> struct Plain { using Type = T; };
template <class T> struct Plain<const T&> { using Type = T; };
template <class T> __device__ T next(char*& data) { return *reinterpret_cast<T*>(data += 1024); }
template <class... A> __device__ void call(void (*wrapper)(A...), char*& data) {
  wrapper(next<typename Plain<A>::Type>(data)...);
}
template <class R, class... A> __device__ void call(R (*wrapper)(A...), char*& data) {
  R result = wrapper(next<typename Plain<A>::Type>(data)...);
  *reinterpret_cast<R*>(data += 1024) = result;
}
"""
needs_host_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="nvcc needs g++")


@pytest.fixture(scope="module")
def include(generated):
    return generated("cuda") / "include"


def kernel(body, header=CONVERSIONS):
    return f'{header}extern "C" __global__ void kernel(unsigned* p) {{ {body}; }}\n'


def calling_all(records, namespace):
    kernels = [
        f'extern "C" __global__ void kernel{number}(char* data) {{\n'
        + "".join(f"call(&{namespace}::{r.id}<{', '.join(immediates(r))}>, data);\n" for r in group)
        + "}\n"
        for number, group in enumerate(by_kernel(records))
    ]
    return HEADER + CALLER + "".join(kernels)


def compiled(source, target, include, *options):
    """Without the warnings of known faults."""
    compilation = cuda.nvrtc(source, target, include, "-DPTX_INTRINSICS_PTXAS=0", *options)
    assert compilation.ptx
    assert compilation.log == ""
    assembly = cuda.Ptxas().assemble(compilation.ptx, target, ["-O0"])
    assert assembly.cubin, assembly.log
    return compilation.ptx


def test_a_strict_wrapper_is_its_instruction(catalog, include):
    for target, records in by_target(representatives(catalog)).items():
        assert not missing_from(compiled(calling_all(records, "ptx"), target, include), records)


def test_portable_wrappers_compile_for_the_oldest_target(catalog, include):
    records = [
        r
        for r in representatives(catalog)
        if r.fallbacks and "sm_75" in portable_floors(catalog, r)
    ]
    records = [record for record in records if record.fixed_bits is None]  # Those have no asm.
    ptx = compiled(calling_all(records, "ptx::portable"), "sm_75", include)
    assert len(asm_blocks(ptx)) == len(records)


def asserting_gates(catalog, target):
    gates = {route.gate for record in committed(catalog) for route in record.routes}
    newest = catalog.platform.newest_ptx
    details = "".join(f"#include <ptx_intrinsics/detail/{n}.cuh>\n" for n in ("support", "gates"))
    return details + "".join(
        f"#if PTX_INTRINSICS_GATE_{gate.name.upper()} != {int(gate.allows(target, newest))}\n"
        f"#error {gate.name} on {target}\n#endif\n"
        for gate in gates
    )


def test_gates_agree_with_the_catalog_on_every_target(catalog, include):
    for target in catalog.platform.pinned_targets:
        assert cuda.nvrtc(asserting_gates(catalog, target), target, include).log == ""


@pytest.mark.parametrize("target", ["sm_90a", "sm_100a", "sm_103a", "sm_110a", "sm_121a", "sm_121"])
def test_gates_agree_with_the_catalog_under_clang(catalog, include, tmp_path, target):
    source = asserting_gates(catalog, target)
    version = f"-DPTX_INTRINSICS_PTX={catalog.platform.newest_ptx.number}"
    assert (
        cuda.clang(tmp_path, source, target, include, version, "-E", "-nocudainc", "-w").log == ""
    )


def test_a_refusal_gives_each_target_its_own_floor(include):
    log = cuda.nvrtc(kernel("*p = ptx::cvt_rn_f16x2_e2m1x2(*p)", HEADER), "sm_90", include).log
    needs = re.findall(r"PTX (\S+) \(CUDA (\S+)\) on (.*?)(?:, or |;)", log)
    floors = {target: need[:2] for need in needs for target in re.findall(r"sm_\w+", need[2])}
    assert floors["sm_100a"] == ("8.6", "12.8")
    assert floors["sm_120a"] == ("8.7", "12.8")
    assert floors["sm_120f"] == ("8.8", "12.9")


@pytest.mark.parametrize("name", BF16_PACKS)
def test_bf16_pack_is_one_cvt_or_a_refusal_or_a_fallback(catalog, include, name):
    strict, portable = kernel(f"*p = ptx::{name}(*p)"), kernel(f"*p = ptx::portable::{name}(*p)")
    (block,) = asm_blocks(compiled(strict, "sm_120a", include))
    assert block.split()[0] == catalog.by_id[name].opcode
    assert block.count(";") == 1

    refusal = cuda.nvrtc(strict, "sm_90", include)
    assert refusal.ptx is None
    assert f"ptx_intrinsics::{name} needs PTX 9.1 (CUDA 13.1) on an f or a target" in refusal.log
    assert f"ptx_intrinsics::portable::{name} gives the same bits" in refusal.log
    assert missing_from(compiled(portable, "sm_90", include), [catalog.by_id[name]]) == [name]


def test_an_older_ptx_version_falls_back_on_a_target_that_has_the_instruction(include):
    name, older = BF16_PACKS[0], "-DPTX_INTRINSICS_PTX=90"
    assert cuda.nvrtc(kernel(f"*p = ptx::{name}(*p)"), "sm_120a", include, older).ptx is None
    portable = cuda.nvrtc(kernel(f"*p = ptx::portable::{name}(*p)"), "sm_120a", include, older)
    assert "e4m3x2.f32" in portable.ptx
    assert "e4m3x2.bf16x2" not in portable.ptx


@pytest.mark.parametrize("target", ["sm_90", "sm_120a"])
def test_wrappers_give_the_sass_of_hand_written_asm(include, tmp_path, target):
    cases = {
        "cvt_rn_satfinite_e4m3x2_f32": (
            "((float*)p)[0], ((float*)p)[1]",
            '"cvt.rn.satfinite.e4m3x2.f32 %0, %2, %1;" : "=h"(r) : '
            '"f"(((float*)p)[0]), "f"(((float*)p)[1])',
        ),
        "cvt_rn_satfinite_relu_e5m2x2_f16x2": (
            "*p",
            '"cvt.rn.satfinite.relu.e5m2x2.f16x2 %0, %1;" : "=h"(r) : "r"(*p)',
        ),
    }
    if target == "sm_120a":
        cases[BF16_PACKS[0]] = (
            "*p",
            '"cvt.rn.satfinite.e4m3x2.bf16x2 %0, %1;" : "=h"(r) : "r"(*p)',
        )
        cases["cvt_rn_satfinite_e2m1x2_f32"] = (
            "((float*)p)[0], ((float*)p)[1]",
            '"{ .reg .b8 t; cvt.rn.satfinite.e2m1x2.f32 t, %2, %1; cvt.u16.u8 %0, t; }" : '
            '"=h"(r) : "f"(((float*)p)[0]), "f"(((float*)p)[1])',
        )
    source = HEADER
    for name, (arguments, asm) in cases.items():
        bodies = {
            "strict": f"r = ptx::{name}({arguments})",
            "portable": f"r = ptx::portable::{name}({arguments})",
            "hand": f"asm({asm})",
        }
        for kind, body in bodies.items():
            source += f'extern "C" __global__ void {kind}_{name}(unsigned* p) '
            source += f"{{ unsigned short r; {body}; *p = r; }}\n"
    code = cuda.sass(tmp_path, cuda.cubin(source, target, include))
    for name in cases:
        assert any(line.startswith("F2FP") for line in code[f"hand_{name}"])
        assert code[f"strict_{name}"] == code[f"portable_{name}"] == code[f"hand_{name}"]


def test_a_fallback_gives_the_canonical_nan_for_a_constant(include, tmp_path):
    """ptxas folds some instructions on constants, and not always to what the GPU gives."""
    source = kernel("*(float*)p = ptx::portable::cvt_ftz_f32_bf16(0xFFC1)", HEADER)
    code = " ".join(cuda.sass(tmp_path, cuda.cubin(source, "sm_80", include))["kernel"])
    assert "0x7fffffff" in code or "FMUL.FTZ" in code


def test_a_form_that_crashes_ptxas_never_reaches_it(include):
    call = "cvt_rm_pzo_f16_f32(*(float*)p)"
    refusal = cuda.nvrtc(kernel(f"*p = ptx::{call}", HEADER), "sm_107a", include)
    assert "needs a ptxas that can compile it" in refusal.log
    assert ".pzo" not in compiled(kernel(f"*p = ptx::portable::{call}", HEADER), "sm_107a", include)


def test_an_immediate_is_checked_at_compile_time(include):
    source = kernel("ptx::wgmma_wait_group_sync_aligned<9999>()", HEADER)
    compilation = cuda.nvrtc(source, "sm_90a", include)
    assert compilation.ptx is None
    assert "must be from 0 to" in compilation.log


@pytest.mark.parametrize(
    ("type_", "compiles"),
    [("volatile short", True), ("Proxy", True), ("float", False), ("__half", False)],
)
def test_no_value_is_converted_where_bits_are_wanted(include, type_, compiles):
    header = HEADER.replace(".cuh", "/float_conversion.cuh") + (
        "#include <cuda_fp16.h>\n"
        "struct Proxy { short n; __device__ operator short() const { return n; } };\n"
    )
    source = kernel(f"*(float*)p = ptx::cvt_f32_bf16(*({type_}*)p)", header)
    compilation = cuda.nvrtc(source, "sm_90", include, cuda.headers_option())
    assert bool(compilation.ptx) == compiles
    assert ("use ptx_intrinsics::bit_cast" in compilation.log) != compiles


@needs_host_compiler
def test_nvcc_takes_a_suffixed_target_in_an_ordinary_build(include, tmp_path):
    source = kernel(f"*p = ptx::{BF16_PACKS[0]}(*p)")
    result = cuda.nvcc(tmp_path, source, include, "-arch=sm_120a", "-c", "-Werror=all-warnings")
    assert (result.returncode, result.stderr) == (0, "")


@needs_host_compiler
@pytest.mark.parametrize(
    ("target", "needs", "alternative"),
    [("sm_90", "needs PTX 9.1", "portable::"), ("sm_120", "needs_PTX_9_1", "use_portable_")],
)
def test_nvcc_names_what_is_needed(include, tmp_path, target, needs, alternative):
    source = kernel(f"*p = ptx::{BF16_PACKS[0]}(*p)")
    result = cuda.nvcc(tmp_path, source, include, f"-arch={target}", "-c")
    assert result.returncode
    assert needs in result.stderr
    assert alternative + BF16_PACKS[0] in result.stderr


def test_a_selection_is_one_small_header(project, tmp_path):
    (header,) = emit_selection(project, tmp_path, "cuda", ["cvt*e2m1x2*"]).rglob("*.cuh")
    assert "mma" not in header.read_text()
    body = "*p = ptx::portable::cvt_rn_satfinite_e2m1x2_f32(((float*)p)[0], ((float*)p)[1])"
    assert asm_blocks(compiled(kernel(body, HEADER), "sm_80", header.parent))


def test_two_selections_can_be_included_together(project, tmp_path):
    names = ["cvt_rn_f16x2_e4m3x2", "cvt_rn_f16x2_e5m2x2"]
    for name in names:
        emit_selection(project, tmp_path / name, "cuda", [name])
    header = "".join(f"#include <{name}/cuda/include/ptx_intrinsics.cuh>\n" for name in names)
    body = " + ".join(f"ptx_intrinsics::portable::{name}(*p)" for name in names)
    assert len(asm_blocks(compiled(kernel(f"*p = {body}", header), "sm_80", tmp_path))) == 2


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/cuda.md").read_text(), re.DOTALL)


def test_the_manuals_kernels_compile(include):
    ptx = compiled("".join(blocks("cpp")), "sm_80", include, cuda.headers_option())
    assert "mma.sync" in ptx
    assert "ld.acquire.gpu.global.u32" in ptx
    assert not re.search(r"cvt\.rzi|\.f16\.u16", ptx), "a value was converted"


def test_the_manuals_nvrtc_program_gives_a_cubin(include):
    (program,) = [block for block in blocks("python") if "nvrtcCreateProgram" in block]
    scope = {"source": blocks("cpp")[0]}
    exec(program.replace("generated/cuda/include", str(include)), scope)
    assert scope["cubin"].startswith(b"\x7fELF")


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
@pytest.mark.parametrize("way", ["in place", "installed", "fetched"])
def test_cmake_finds_the_package_as_the_manual_says(project, tmp_path, way):
    def cmake(*arguments):
        result = subprocess.run(["cmake", *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    prefix = emit_selection(project, tmp_path / "theirs/generated", "cuda", ["trap"])
    if way == "installed":
        cmake("-S", prefix, "-B", "package")
        cmake("--install", "package", "--prefix", prefix := tmp_path / "prefix")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(user NONE)\nadd_library(kernels INTERFACE)\n"
        + blocks("cmake")[way == "fetched"].replace("PRIVATE", "INTERFACE")
        + 'file(GENERATE OUTPUT folder CONTENT "'
        + '$<TARGET_PROPERTY:kernels,INTERFACE_INCLUDE_DIRECTORIES>")\n'
    )
    where = f"-DCMAKE_PREFIX_PATH={prefix}"
    if way == "fetched":
        where = f"-DFETCHCONTENT_SOURCE_DIR_PTX_INTRINSICS={tmp_path}/theirs"
    cmake("-S.", "-Bbuild", where, "-DURL=unused", "-DTAG=unused")
    folder = Path((tmp_path / "build/folder").read_text())
    assert folder.is_relative_to(prefix)
    assert (folder / "ptx_intrinsics.cuh").exists()


def test_a_guarded_store_is_predicated(include, tmp_path):
    source = kernel("if (threadIdx.x < 7) ptx::st_global_cg_b32(p, 1); p[1] = 2", MEMORY)
    code = cuda.sass(tmp_path, cuda.cubin(source, "sm_90", include))["kernel"]
    assert len([line for line in code if re.match(r"@!?P\d STG", line)]) == 1
    assert not [line for line in code if re.match(r"@!?P\d BRA", line)]


def test_a_sample_of_real_spellings_has_the_sass_of_hand_written_asm():
    command = [sys.executable, ROOT / "benchmarks/same_sass/run.py", "--every", "9"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
