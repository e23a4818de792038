"""The route follows the target and PTX version that a kernel is compiled for."""

import re

import pytest

from support.outputs import emit_selection
from support.python_kernels import Kernel
from support.python_languages import ON_A_HOPPER, Compiler, Refused

PAIR = "cvt_rn_satfinite_e4m3x2_f32"
HALVES = "cvt_rn_satfinite_e4m3x2_bf16x2"
FP4 = "cvt_rn_satfinite_e2m1x2_f32"
WITH_A_FENCE = f"""{ON_A_HOPPER}
    @cuda.jit(device=True)
    def fence():
        ptx.wgmma_fence_sync_aligned()
"""


def routes_in(ptx, record):
    """The names of the routes whose whole text is in the PTX."""

    def pattern(route):
        return re.sub(r"\\\$\d+", r"%\\w+", re.escape(route.asm.text))

    return [route.name for route in record.routes if re.search(pattern(route), ptx)]


@pytest.mark.parametrize("target", ["sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120a"])
def test_portable_takes_the_first_route_that_the_target_has(build, catalog, language, target):
    for record in (catalog.by_id[HALVES], catalog.by_id[FP4]):
        kernel = Kernel(language, [record], "ptx.portable")
        ptx = build(language, kernel.body, target, kernel.pointers)
        version = tuple(map(int, re.search(r"\.version (\d+)\.(\d+)", ptx).groups()))
        floors = ((route, route.gate.floors.get(target)) for route in record.routes)
        expected = next(route for route, floor in floors if floor and floor <= version)
        assert routes_in(ptx, record) == [expected.name]


@pytest.mark.parametrize("language", ["cute", "numba"])
@pytest.mark.parametrize(("target", "is_native"), [("sm_120", False), ("sm_120f", True)])
def test_a_family_feature_needs_a_suffix(build, catalog, language, target, is_native):
    record = catalog.by_id[HALVES]
    kernel = Kernel(language, [record], "ptx.portable")
    (route,) = routes_in(build(language, kernel.body, target, kernel.pointers), record)
    assert (route == "native") == is_native


def test_triton_follows_its_ptx_version_option(build, catalog):
    record = catalog.by_id[HALVES]
    portable, strict = Kernel("triton", [record], "ptx.portable"), Kernel("triton", [record])
    ptx = build("triton", portable.body, "sm_120a", portable.pointers, ptx_version=87)
    assert routes_in(ptx, record) == [record.fallbacks[0].name]
    with pytest.raises(Refused, match=r"needs PTX 9.1 \(CUDA 13.1\) on sm_120a, .* with PTX 8.7"):
        build("triton", strict.body, "sm_120a", strict.pointers, ptx_version=87)


@pytest.mark.parametrize("namespace", ["ptx", "ptx.portable"])
def test_a_ptxas_that_loses_constants_gets_the_fallback(build, catalog, namespace):
    record = catalog.by_id["add_s16x2"]
    kernel = Kernel("triton", [record], namespace)
    for version, route in (
        (87, record.fallbacks[0]),
        (90, record.fallbacks[0]),
        (91, record.native),
    ):
        ptx = build("triton", kernel.body, "sm_90a", kernel.pointers, ptx_version=version)
        assert routes_in(ptx, record) == [route.name]


def test_a_fault_that_no_route_avoids_is_a_warning(project, tmp_path):
    names = "atom_min_u64", "atom_shared_cluster_min_u64"
    package = emit_selection(project, tmp_path / "out", "python", names)
    strictly = "import warnings; warnings.simplefilter('error', RuntimeWarning)"
    rest = "sm_90a", {"remote": "u32", "values": "u64"}, strictly
    with Compiler("numba", package, tmp_path) as compiler:
        assert "atom.min.u64" in compiler.ptx("ptx.atom_min_u64(values, values[1])", *rest)
        with pytest.raises(Refused, match="plain load and store, in another CTA's shared memory"):
            compiler.ptx("ptx.atom_shared_cluster_min_u64(remote[0], values[1])", *rest)


def test_a_refusal_says_whether_portable_would_help(build, catalog, language):
    kernel = Kernel(language, [catalog.by_id[PAIR]])
    with pytest.raises(Refused, match=f"Use ptx_intrinsics.{language}.portable.{PAIR}"):
        build(language, kernel.body, "sm_80", kernel.pointers)
    kernel = Kernel(language, [catalog.by_id["mapa_u64"]], "ptx.portable")
    with pytest.raises(Refused, match=r"mapa_u64 needs .* It has no portable fallback here"):
        build(language, kernel.body, "sm_80", kernel.pointers)


@pytest.mark.parametrize(
    ("target", "message"),
    [("gfx942", "needs the cuda back end, not hip"), ("sm_130", "does not know sm_130a")],
)
def test_a_foreign_target_is_refused(build, catalog, target, message):
    kernel = Kernel("triton", [catalog.by_id[PAIR]], "ptx.portable")
    with pytest.raises(Refused, match=message):
        build("triton", kernel.body, target, kernel.pointers)


def test_numba_jit_builds_for_the_devices_own_features_but_compile_does_not(build):
    assert "wgmma.fence" in build("numba", "fence()", "sm_90a", {}, WITH_A_FENCE)
    with pytest.raises(Refused, match="compiled for sm_90 with"):
        build("numba", "ptx.wgmma_fence_sync_aligned()", "sm_90", {})
