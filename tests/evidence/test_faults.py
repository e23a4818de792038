"""The known faults of ptxas: their reproducers, and what wrappers and answers do about them."""

import json
import re

import numpy as np
import pytest

from catalog_gen.evidence.releases.faults import reproduce
from catalog_gen.evidence.run import Run
from catalog_gen.evidence.runtime.checks.variants import variants_of
from catalog_gen.toolchain.nvdisasm import disassemble
from catalog_gen.toolchain.ptxas import module_header
from support import cuda
from support.errors import rules, succeeded
from support.gpu import launch, play, require_gpu
from support.outputs import emit_selection
from support.projects import ROOT, edit, run, shard_project
from support.toolchains import release_ptxas

LOST_CONSTANT = re.compile(r"16x2 R\d+, R\d+, 0x0\b")
SUM = """#include <ptx_intrinsics.cuh>
extern "C" __global__ void kernel(unsigned* p) {
  *(unsigned short*)(p + 1) = (unsigned short)ptx_intrinsics::%s(p[0], 0x00070005);
}"""


@pytest.fixture(scope="module")
def include(project, tmp_path_factory):
    names = ["add_s16x2", "atom_shared_cluster_and_b64", "atom_and_b64"]
    return emit_selection(project, tmp_path_factory.mktemp("faults"), "cuda", names) / "include"


def cubin_of_the_sum(include, name, *options):
    compilation = cuda.old_nvrtc("12.4", SUM % name, "sm_90", include, *options)
    assert compilation.log == ""
    return release_ptxas("12.4").assemble(compilation.ptx, "sm_90").cubin


def test_each_fault_names_intrinsics_and_reproduces_with_some_of_them(catalog):
    opcodes = {record.opcode for record in catalog.intrinsics}
    for fault in catalog.platform.faults:
        tried = {opcode for each in fault.reproducers for opcode in each.opcodes}
        assert tried <= set(filter(fault.opcodes.fullmatch, opcodes)), fault.name


@pytest.mark.parametrize(("release", "showing"), [("12.0", 8), ("12.4", 2)])
def test_the_lost_constants_show_in_their_releases(project, catalog, release, showing):
    records = [catalog.by_id[name] for name in ("add_s16x2", "min_u16x2")]
    chosen = Run(catalog, project.evidence.store, records)
    trials = list(reproduce(chosen, catalog.platform.toolkits[release], release_ptxas(release)))
    assert len(trials) >= 8 and not any(surprise for _, surprise in trials)
    assert sum(shows for shows, _ in trials) == showing


def test_a_wrong_range_fails_the_replay(tmp_path):
    release_ptxas("12.4")
    root = shard_project(tmp_path, "arithmetic_integer.toml")
    edit(root / "catalog/faults.toml", 'last = "13.0"', 'last = "12.3"')
    replay = ["probe", "--intrinsic", "add_s16x2", "--stage", "releases", "--release", "12.4"]
    assert rules(run(root, *replay)) == ["fault-differs"]


@pytest.mark.parametrize(
    ("old", "new"), [("'add\\.[su]16x2'", "'add('"), ('last = "13.0"', 'last = "11.8"')]
)
def test_a_malformed_fault_is_refused(small, old, new):
    edit(small / "catalog/faults.toml", old, new)
    assert rules(run(small, "list")) == ["invalid-value"]


@pytest.mark.parametrize("name", ["add_s16x2", "portable::add_s16x2"])
def test_the_wrapper_keeps_its_constant_under_cuda_12_4(include, name):
    sass = disassemble(cubin_of_the_sum(include, name))["kernel"]
    assert re.search(r"ADD.* 0x5\b", sass) and not LOST_CONSTANT.search(sass)
    unguarded = cubin_of_the_sum(include, name, "-DPTX_INTRINSICS_PTXAS=0")
    assert LOST_CONSTANT.search(disassemble(unguarded)["kernel"])
    assert "add.s16x2" in cuda.nvrtc(SUM % name, "sm_90", include).ptx


def test_the_strict_wrapper_is_still_refused_where_the_instruction_is_missing(include):
    assert cuda.old_nvrtc("12.4", SUM % "add_s16x2", "sm_80", include).ptx is None


@pytest.mark.gpu
def test_the_sum_is_right_on_a_gpu_under_cuda_12_4(include):
    require_gpu(at_least=90)
    words = np.array([0x00010002, 0], np.uint32)
    assert launch(cubin_of_the_sum(include, "add_s16x2"), "kernel", words)[1] == 7


def test_only_an_atomic_that_may_be_remote_by_its_name_warns(include):
    def log(name, address, *options):
        source = (SUM % name).replace("p[0], 0x00070005", f"{address}, 1ull")
        compilation = cuda.nvrtc(source, "sm_90", include, *options)
        assert compilation.ptx, compilation.log
        return compilation.log

    remote = "atom_shared_cluster_and_b64"
    assert "a plain load and store" in log(remote, "p[0]")
    assert log(remote, "p[0]", "-DPTX_INTRINSICS_PTXAS=0") == ""
    assert log("atom_and_b64", "(unsigned long long*)p") == ""


@pytest.mark.parametrize("language", ["cuda", "rust", "mlir"])
def test_a_wrappers_documentation_names_its_fault(project, tmp_path, language):
    def has_note(name):
        folder = emit_selection(project, tmp_path / name, language, [name])
        return any(
            "Known fault: ptxas 12.0 to 13.0" in path.read_text() for path in folder.rglob("*.*")
        )

    assert has_note("add_s16x2") and not has_note("add_rn_f32")


def test_answers_name_a_fault_in_its_releases():
    def named(*options):
        result = run(ROOT, "resolve", "add.s16x2", *options, "--json")
        return [fault["name"] for fault in json.loads(result.stdout)["intrinsics"][0]["faults"]]

    assert named("--target", "sm_90", "--cuda", "12.4") == ["packed_add_constant"]
    assert named("--target", "sm_90", "--cuda", "13.1") == []
    assert named("--target", "sm_80", "--portable") == []
    assert "ptxas 12.0 to 13.0 adds 0" in run(ROOT, "resolve", "add.s16x2").stderr
    assert "remote_wide_atomic" in succeeded(run(ROOT, "explain", "atom.relaxed.gpu.min.u64"))


def test_the_variants_of_a_check_meet_the_fault(catalog):
    record = catalog.by_id["add_s16x2"]
    text = "\n".join(
        [*module_header("sm_90", "8.0"), variants_of(record, record.native).kernel("k")]
    )
    for release, is_faulty in (("12.4", True), ("13.5", False)):
        sass = disassemble(release_ptxas(release).assemble(text, "sm_90").cubin)["k"]
        assert bool(LOST_CONSTANT.search(sass)) == is_faulty


def test_a_release_that_crashes_on_newer_ptx_still_builds_a_bundle(small, tmp_path):
    options = ["--only", "cvt_rn_f16x2_e4m3x2", "--ptxas", release_ptxas("12.0").path]
    assert "bundled" in succeeded(run(small, "evidence", "bundle", tmp_path / "bundle", *options))


def test_a_descriptor_has_no_variants(catalog):
    """Its fields take only some values, so the model refuses seeded ones."""
    descriptors = [r for r in catalog.intrinsics if r.id.startswith("descriptor_")]
    assert {variants_of(r, route) for r in descriptors for route in r.routes} == {None}


def test_variants_are_judged_and_never_recorded(small, tmp_path):
    name, bundle = "cvt_rn_f16x2_e4m3x2", tmp_path / "bundle"
    options = ["--only", "cvt_rn_f16x2_*", "--variants", "--ptxas", release_ptxas("12.4").path]
    succeeded(run(small, "evidence", "bundle", bundle, *options))
    faults = {name: lambda output: output ^ (np.arange(len(output)) % 2).astype(output.dtype)}
    result = run(small, "evidence", "import", play(small, bundle, faults, check_of=variants_of))
    assert rules(result) == ["runtime-mismatch"]
    assert "passed 1, refused 1" in result.stdout and "each half used alone" in result.stderr
    assert not list((small / "evidence").rglob("runtime-*"))
