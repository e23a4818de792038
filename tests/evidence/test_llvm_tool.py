"""The one interface over three real LLVMs."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from catalog_gen.diagnostics import CatalogError
from catalog_gen.model import PtxVersion
from catalog_gen.toolchain.llvm import Llc, Llvmlite, Triton

FP8 = """
declare i16 @llvm.nvvm.ff.to.e4m3x2.rn(float, float)
define i16 @pack(float %hi, float %lo) {
  %packed = call i16 @llvm.nvvm.ff.to.e4m3x2.rn(float %hi, float %lo)
  ret i16 %packed
}
"""


@pytest.fixture(scope="module")
def llvm(request):
    if request.param == "llc":
        return Llc(Path(shutil.which("llc-22") or pytest.skip("llc-22 is not installed")))
    pytest.importorskip(request.param)
    return {"llvmlite": Llvmlite, "triton": Triton}[request.param]()


every_llvm = pytest.mark.parametrize("llvm", ["llvmlite", "triton", "llc"], indirect=True)


@every_llvm
def test_it_compiles_for_the_target_and_version(llvm):
    with ThreadPoolExecutor(2) as pool:
        texts = pool.map(lambda sm: llvm.compile(FP8, sm, PtxVersion(8, 1)), ["sm_89", "sm_90a"])
    for target, ptx in zip(["sm_89", "sm_90a"], texts, strict=True):
        assert f".version 8.1\n.target {target}\n" in ptx
        assert "cvt.rn.satfinite.e4m3x2.f32" in ptx


@every_llvm
def test_an_abort_is_a_result_and_the_next_request_works(llvm):
    emission = llvm.emit(FP8, "sm_80", PtxVersion(8, 1))
    assert emission.ptx is None
    assert emission.error == "Cannot select: intrinsic %llvm.nvvm.ff.to.e4m3x2.rn"
    assert llvm.emit(FP8, "sm_89", PtxVersion(8, 1)).ptx


@every_llvm
def test_bad_ir_is_an_error_with_llvms_message(llvm):
    with pytest.raises(CatalogError, match="expected top-level entity"):
        llvm.compile("junk", "sm_80", PtxVersion(7, 0))


@pytest.mark.parametrize("llvm", ["llvmlite", "llc"], indirect=True)
def test_llvm_22_lowers_ptx_9_1_and_is_refused_for_it(llvm, project):
    assert llvm.major == 22
    assert "\n.version 8.8\n" in llvm.emit(FP8, "sm_120f", PtxVersion(9, 1)).ptx
    with pytest.raises(CatalogError, match=r"PTX 9\.1 needs LLVM 23 or newer.*\.version 8\.8"):
        llvm.compile(FP8, "sm_120f", PtxVersion(9, 1), project.admitted.platform)
    with pytest.raises(CatalogError, match="does not know sm_107f"):
        llvm.compile(FP8, "sm_107f", PtxVersion(9, 4))
