// Packs a pair of bf16 values as FP8, on any GPU. docs/mlir.md takes it from here to PTX.
// The ops are in generic form, which is the only one that MLIR reads for a dialect from IRDL.
llvm.func @pack(%out: !llvm.ptr<1>, %in: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %x = "ptx.generic_load"(%in) : (!llvm.ptr<1>) -> vector<2xbf16>
  %y = "ptx.cvt_rn_satfinite_e4m3x2_bf16x2"(%x) {portable} : (vector<2xbf16>) -> vector<2xf8E4M3FN>
  "ptx.generic_store"(%out, %y) : (!llvm.ptr<1>, vector<2xf8E4M3FN>) -> ()
  llvm.return
}
