"""Prints the LLVM IR of a kernel that packs two integers as FP4, for any target.

pip install generated/xdsl
python examples/xdsl/quantise.py sm_80 7.0
"""

import sys

import ptx_intrinsics_xdsl as ptx
from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, llvm
from xdsl.parser import Parser

KERNEL = """
func.func @quantise(%out: !llvm.ptr<1>, %a: i8, %b: i8) attributes {nvvm.kernel} {
  %lo = arith.sitofp %a : i8 to f32
  %hi = arith.uitofp %b : i8 to f32
  %pair = ptx.cvt_rn_satfinite_e2m1x2_f32 %lo, %hi {portable} : (f32, f32) -> vector<2xf4E2M1FN>
  ptx.generic_store %out, %pair : (!llvm.ptr<1>, vector<2xf4E2M1FN>) -> ()
  func.return
}
"""

target, version = sys.argv[1:]
context = Context()
for dialect in (builtin.Builtin, arith.Arith, func.Func, llvm.LLVM, ptx.dialect()):
    context.load_dialect(dialect)

module = Parser(context, KERNEL).parse_module()
module.verify()
ptx.SelectPass().apply(context, module)
ptx.LowerPass(target, version).apply(context, module)
print(ptx.to_llvm_ir(module))
