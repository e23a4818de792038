"""Packs pairs of float32 into FP4 with Triton, and prints the PTX. It needs no GPU.

python examples/triton/pack_fp4.py 120
"""

import sys

import ptx_intrinsics.triton.portable as ptx
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def pack_fp4(values, codes, count, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    lo = tl.load(values + 2 * i, mask=i < count)
    hi = tl.load(values + 2 * i + 1, mask=i < count)
    tl.store(codes + i, ptx.cvt_rn_satfinite_e2m1x2_f32(lo, hi), mask=i < count)


if __name__ == "__main__":
    signature = {"values": "*fp32", "codes": "*u8", "count": "i32", "BLOCK": "constexpr"}
    source = ASTSource(pack_fp4, signature, constexprs={"BLOCK": 128})
    capability = int(sys.argv[1]) if sys.argv[1:] else 120
    print(triton.compile(source, GPUTarget("cuda", capability, 32)).asm["ptx"])
