"""The cvt shards: which forms exist, and under which gates."""

import pytest

from catalog_gen.diagnostics import CatalogError
from catalog_gen.evidence.observations import Level
from catalog_gen.evidence.ptxas import stored
from catalog_gen.model import PtxVersion
from catalog_gen.project import lookup
from catalog_gen.semantics.description import unmodelled_reason
from catalog_gen.toolchain.process import run_tool
from catalog_gen.toolchain.ptxas import module_header
from catalog_gen.toolchain.wheels import wheel_file
from support.projects import edit, run
from support.routes import portable_floors, route_for

GATES = [
    ("cvt.rn.satfinite.e4m3x2.bf16x2", "sm_120a", "9.1", True),
    ("cvt.rn.satfinite.e4m3x2.bf16x2", "sm_120f", "9.1", True),
    ("cvt.rn.satfinite.e4m3x2.bf16x2", "sm_120", "9.1", False),
    ("cvt.rn.satfinite.e4m3x2.bf16x2", "sm_120a", "9.0", False),
    ("cvt.rn.satfinite.e4m3x2.bf16x2", "sm_90a", "9.1", False),
    ("cvt.rn.satfinite.e4m3x2.bf16x2", "sm_107a", "9.4", True),
    ("cvt.ftz.f32.bf16", "sm_80", "7.8", False),
    ("cvt.ftz.f32.bf16", "sm_90", "7.8", True),
    ("cvt.f32.bf16", "sm_80", "7.0", False),
    ("cvt.f32.bf16", "sm_80", "7.1", True),
    ("cvt.rn.bf16.s8", "sm_89", "8.0", False),
    ("cvt.rn.bf16.s8", "sm_90", "7.8", True),
    ("cvt.rn.satfinite.e4m3x2.f16x2", "sm_89", "8.0", False),
    ("cvt.rn.satfinite.e4m3x2.f16x2", "sm_89", "8.1", True),
    ("cvt.rn.satfinite.e4m3x2.f16x2", "sm_90", "7.8", True),
    ("cvt.rn.satfinite.e4m3x2.f16x2", "sm_86", "9.4", False),
    ("cvt.rn.satfinite.e2m1x2.f32", "sm_100", "8.8", False),
    ("cvt.rn.satfinite.e2m1x2.f32", "sm_120a", "8.7", True),
    ("cvt.rn.satfinite.e2m1x2.f32", "sm_121f", "8.8", True),
    ("cvt.rs.satfinite.e2m1x4.f32", "sm_100a", "8.6", False),
    ("cvt.rs.satfinite.e2m1x4.f32", "sm_100a", "8.7", True),
    ("cvt.rs.satfinite.e2m1x4.f32", "sm_100f", "8.8", False),
    ("cvt.rs.satfinite.e2m1x4.f32", "sm_120a", "8.8", False),
]


@pytest.fixture(scope="module")
def forms(catalog):
    return [record for record in catalog.intrinsics if record.opcode.startswith("cvt.")]


@pytest.fixture
def assemble(tmp_path):
    """Runs ptxas on a kernel that stores the 16-bit result of some statements."""
    try:
        ptxas = wheel_file("nvidia-cuda-nvcc", "bin/ptxas")
    except CatalogError:
        pytest.skip("ptxas is not installed")

    def run(statement, target, ptx):
        kernel = (
            ".visible .entry k(.param .u64 p) { .reg .b64 a; .reg .b32 x; .reg .b16 h; "
            f"ld.param.u64 a, [p]; ld.global.b32 x, [a]; {statement}; st.global.b16 [a], h; }}"
        )
        lines = [*module_header(target, PtxVersion.parse(ptx)), kernel]
        (tmp_path / "k.ptx").write_text("\n".join(lines))
        return run_tool([ptxas, "-arch", target, "k.ptx", "-o", "k.cubin"], cwd=tmp_path)

    return run


def test_the_counts(forms):
    new = [r for r in forms if ".pzo" in r.opcode or ".scaled" in r.opcode]
    packs = [r for r in forms if r.opcode.startswith("cvt.pack")]
    assert (len(forms) - len(new) - len(packs), len(new), len(packs)) == (998, 274, 8)
    assert len({tuple(record.gate.checked.pinned_floors.items()) for record in forms}) == 16
    assert sum("sm_90" in record.gate.floors for record in forms) == 864


def test_ptxas_evidence_agrees_with_every_gate(project, catalog, forms):
    stored.require_agreement(project.evidence.store, forms, catalog.platform)


@pytest.mark.parametrize(("opcode", "target", "ptx", "accepted"), GATES)
def test_gate(catalog, opcode, target, ptx, accepted):
    assert lookup.find(catalog, opcode).gate.allows(target, PtxVersion.parse(ptx)) == accepted


def test_a_form_without_its_mandatory_modifier_is_not_admitted(catalog, assemble):
    assert "cvt_rn_e5m2x2_f16x2" not in catalog.by_id
    assert assemble("cvt.rn.e5m2x2.f16x2 h, x", "sm_90", "9.4").returncode != 0
    assert assemble("cvt.rn.satfinite.e5m2x2.f16x2 h, x", "sm_90", "9.4").returncode == 0


@pytest.mark.parametrize("rounding", ["rm", "rp"])
@pytest.mark.parametrize("result", ["f16", "bf16"])
def test_the_forms_that_crash_ptxas_always_fall_back(catalog, assemble, rounding, result):
    record = catalog.by_id[f"cvt_{rounding}_pzo_{result}_f32"]
    assert record.gate.floors == {}
    assert portable_floors(catalog, record).keys() == catalog.platform.targets.keys()
    crash = assemble(f"cvt.{rounding}.pzo.{result}.f32 h, x", "sm_107a", "9.4")
    assert "Internal compiler error" in crash.stderr


@pytest.mark.parametrize(
    ("claim", "rule"),
    [("crashes_ptxas = true", "no-crash"), ('ptxas_ignores = "relu"', "not-ignored")],
)
def test_a_false_claim_of_a_defect_is_refused(small, claim, rule):
    pytest.importorskip("nvidia.cu13", reason="needs the toolchain extra")
    edit(small / "overlay/packed_conversion_fp8.toml", "[defaults]", f"[defaults]\n{claim}")
    result = run(small, "probe", "--intrinsic", "cvt_rn_relu_f16x2_e4m3x2", "--stage", "ptxas")
    assert result.exit_code == 1
    assert f"error[{rule}]" in result.output


@pytest.mark.parametrize(("flush", "is_dropped"), [(".ftz", True), ("", False)])
def test_the_forms_whose_pzo_ptxas_drops_always_fall_back(
    catalog, assemble, tmp_path, flush, is_dropped
):
    cubins = []
    for pzo in ("", ".pzo"):
        assert assemble(f"cvt.rn{flush}{pzo}.bf16.f32 h, x", "sm_107a", "9.4").returncode == 0
        cubins.append((tmp_path / "k.cubin").read_bytes())
    assert (cubins[0] == cubins[1]) == is_dropped
    record = lookup.find(catalog, f"cvt.rn{flush}.pzo.bf16.f32")
    assert (
        route_for(catalog, record, "sm_107a", catalog.platform.newest_ptx).is_native != is_dropped
    )


def test_only_the_x4_stochastic_forms_are_unmodelled(forms):
    unmodelled = [record for record in forms if unmodelled_reason(record)]
    assert len(unmodelled) == 10
    for record in unmodelled:
        assert record.opcode.startswith("cvt.rs.")
        assert record.signature.results[0].type.lanes == 4
        assert "random bits" in record.semantics.parameters["unmodelled"]


def test_each_modelled_form_ran_on_hopper_or_else_matched_an_oracle(project, forms):
    def needed(record):
        return Level.EXECUTED if "sm_90" in record.gate.floors else Level.ORACLE

    modelled = [record for record in forms if not unmodelled_reason(record)]
    assert [r.id for r in modelled if needed(r) not in project.evidence.levels(r)] == []
