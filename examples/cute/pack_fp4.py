"""Packs pairs of BFloat16 into FP4 with CuTe DSL, and prints the PTX. It needs no GPU.

python examples/cute/pack_fp4.py sm_120a
"""

import sys
import tempfile

import cutlass
import ptx_intrinsics.cute.portable as ptx
from cutlass import cute
from cutlass.cute.runtime import make_fake_compact_tensor


@cute.kernel
def pack_fp4(values: cute.Tensor, codes: cute.Tensor):
    i = cute.arch.block_idx()[0] * 128 + cute.arch.thread_idx()[0]
    if i < cute.size(codes):
        lo = ptx.load(values.iterator + 2 * i).to(cutlass.Float32)
        hi = ptx.load(values.iterator + 2 * i + 1).to(cutlass.Float32)
        codes[i] = ptx.cvt_rn_satfinite_e2m1x2_f32(lo, hi)


@cute.jit
def launch(values: cute.Tensor, codes: cute.Tensor):
    pack_fp4(values, codes).launch(grid=[cute.ceil_div(cute.size(codes), 128)], block=[128])


if __name__ == "__main__":
    values = make_fake_compact_tensor(cutlass.BFloat16, (2048,))
    codes = make_fake_compact_tensor(cutlass.Uint8, (1024,))
    target = sys.argv[1] if sys.argv[1:] else "sm_120a"
    with tempfile.TemporaryDirectory() as folder:
        options = f"--gpu-arch {target} --keep-ptx --dump-dir {folder}"
        print(cute.compile(launch, values, codes, options=options).__ptx__)
