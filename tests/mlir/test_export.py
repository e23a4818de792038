"""From a lowered module to LLVM IR."""

import re

import pytest

from support.dialect import kernel

errors = pytest.importorskip("xdsl.utils.exceptions")


def test_functions_calls_and_bf16_arithmetic_survive(dialect):
    text = """
    func.func private @both(%x: bf16) -> (bf16, i8) {
      %one = arith.constant 1.0 : bf16
      %sum = llvm.fadd %x, %one : bf16
      %n = arith.constant 200 : i8
      func.return %sum, %n : bf16, i8
    }
    func.func @k(%p: !llvm.ptr, %x: bf16) attributes {nvvm.kernel} {
      %sum, %n = func.call @both(%x) : (bf16) -> (bf16, i8)
      ptx.generic_store %p, %n : (!llvm.ptr, i8) -> ()
      func.return
    }"""
    ptx = dialect.ptx(text, "sm_90", "7.8")
    assert re.search(r"(?m)^\.func .* both\(", ptx)
    assert ".visible .entry k(" in ptx
    assert "0x3F80" in ptx
    assert "add.rn.bf16" in ptx


def test_a_pointer_is_indexed_in_its_own_address_space(dialect):
    lines = [
        "%at = llvm.getelementptr inbounds %p[3] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f64",
        "llvm.store %x, %at : f64, !llvm.ptr<1>",
    ]
    ptx = dialect.ptx(kernel("k", "%p: !llvm.ptr<1>, %x: f64", lines), "sm_80", "7.0")
    assert re.search(r"st\.global\.\w64\s+\[%rd\d+\+24\]", ptx)


def test_the_module_is_left_as_it_is(dialect):
    module = dialect.run(kernel("k", "%x: ui8", []))
    before = str(module)
    assert 'ptx_kernel void @"k"(i8 ' in dialect.package.to_llvm_ir(module)
    assert str(module) == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%r = ptx.sreg_tid_x : () -> i32", "needs the pass ptx-lower first"),
        ("%r = arith.sitofp %x : i32 to f32", "needs the pass ptx-select first"),
        ("%r = arith.addi %x, %x : i32", "arith.addi must be lowered to the llvm dialect"),
        ("%r = builtin.unrealized_conversion_cast %x : i32 to f32", "differ in LLVM"),
        ("%r = arith.constant dense<1> : tensor<2xi32>", "has no form in LLVM IR"),
        ("llvm.store volatile %x, %p : i32, !llvm.ptr", "would make this llvm.store a plain one"),
        (
            "%r = llvm.load %p atomic acquire : !llvm.ptr -> i32",
            "would make this llvm.load a plain",
        ),
    ],
)
def test_what_cannot_be_exported_faithfully_is_refused(dialect, line, message):
    module = dialect.run(kernel("k", "%p: !llvm.ptr, %x: i32", [line]))
    with pytest.raises(errors.PassFailedException, match=message):
        dialect.package.to_llvm_ir(module)
