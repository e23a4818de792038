"""The driver, the installed package and the xDSL example."""

import importlib
import subprocess
import sys
import zipfile

import pytest

from catalog_gen.model import PtxVersion
from support.dialect import PACKAGE, assemble, python
from support.projects import ROOT

EXAMPLE = ROOT / "examples/mlir/pack.mlir"
PIPELINE = "ptx-select,ptx-lower{target=sm_90 ptx=8.0}"


@pytest.fixture
def drive(dialect, capsys):
    """Gives the exit status and everything that was said."""

    def run(*arguments):
        status = 0
        try:
            importlib.import_module(f"{PACKAGE}.driver").main([*map(str, arguments)])
        except SystemExit as stop:
            status = stop.code
        said = "".join(capsys.readouterr())
        return (1, status) if isinstance(status, str) else (status, said)

    return run


def test_a_file_with_a_bom_and_crlf_gives_the_same_llvm_ir(drive, tmp_path):
    saved = tmp_path / "saved.mlir"
    saved.write_text(EXAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    status, ir = drive(EXAMPLE, "-p", PIPELINE, "-t", "ptx-llvm")
    assert status == 0
    assert "llc -mcpu=sm_90 -mattr=+ptx80" in ir.splitlines()[0]
    assert drive(saved, "-p", PIPELINE, "-t", "ptx-llvm", "-o", tmp_path / "out.ll") == (0, "")
    assert (tmp_path / "out.ll").read_text() == ir


def test_a_refusal_gives_the_line_and_leaves_the_output_file(drive, tmp_path):
    strict, output = tmp_path / "strict.mlir", tmp_path / "out.mlir"
    strict.write_text(EXAMPLE.read_text().replace(" {portable}", ""))
    output.write_text("earlier")
    status, said = drive(strict, "-p", PIPELINE, "-o", output)
    assert status == 1
    assert said.startswith(f"error: {strict}:5:3: ptx.cvt_rn_satfinite_e4m3x2_bf16x2 needs PTX 9.1")
    assert output.read_text() == "earlier"


def test_every_op_that_does_not_verify_is_reported(drive, tmp_path):
    path = tmp_path / "wrong.mlir"
    path.write_text("%a = ptx.sreg_tid_x : () -> f32\n\nptx.pmevent : () -> ()\n")
    first, second = drive(path)[1].splitlines()
    assert f"{path}:1:1: ptx.sreg_tid_x: `result` is u32" in first
    assert f"{path}:3:1: ptx.pmevent needs the i32 attribute `event`" in second


@pytest.mark.parametrize(
    ("content", "options", "status", "message"),
    [
        (b'"ptx.nothing"() : () -> ()', [], 1, "ptx.nothing is not registered"),
        ("".encode("utf-16"), [], 1, "not UTF-8"),
        (b'"builtin.module"() ({' * 2000, [], 1, "nested too deeply"),
        (b"", ["-p", "ptx-lower"], 2, 'requires argument "target"'),
        (b"", ["-p", "ptx-lower{"], 2, "Expected argument name"),
        (None, [], 2, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_message(drive, tmp_path, content, options, status, message):
    if content is not None:
        (tmp_path / "in.mlir").write_bytes(content)
    found, said = drive(tmp_path / "in.mlir", *options)
    assert found == status
    assert message in said


def test_a_dialect_name_that_xdsl_has_taken_is_refused(drive, monkeypatch):
    monkeypatch.setattr(importlib.import_module(f"{PACKAGE}.driver"), "DIALECT", "gpu")
    assert drive(EXAMPLE) == (2, "error: xDSL has a dialect gpu of its own; rename this one\n")


def test_the_wheel_brings_a_command_and_extends_xdsl_opt(generated, tmp_path):
    pytest.importorskip("hatchling")
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path]
    subprocess.run([*command, generated("xdsl")], check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")
    script = "from importlib.metadata import entry_points as e; e(name={!r})[{!r}].load()()"
    for name in ("ptx-opt", "xdsl-opt"):
        arguments = [EXAMPLE, "-p", PIPELINE, "-t", "ptx-llvm"]
        assert "ptx_kernel" in python(site, "-c", script.format(name, name), *arguments)


@pytest.mark.parametrize(
    ("target", "version", "is_native"), [("sm_120a", "8.7", True), ("sm_80", "7.0", False)]
)
def test_the_example_assembles(generated, target, version, is_native):
    ir = python(generated("xdsl"), ROOT / "examples/xdsl/quantise.py", target, version)
    ptx, _ = assemble(ir, target, PtxVersion.parse(version))
    assert ("cvt.rn.satfinite.e2m1x2.f32" in ptx) == is_native
